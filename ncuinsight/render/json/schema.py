"""The JSON Schema, made from the structs. Run this module to rewrite the copy that is installed with the package."""

import json
import re
from pathlib import Path
from typing import Literal

import msgspec

from ncuinsight.render.json.history import HistoryJson
from ncuinsight.render.json.keys import ADDED, Json, to_indented
from ncuinsight.render.json.report import ReportJson

INSTALLED_COPY = Path(__file__).parents[1] / "report.schema.json"
_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schema(kind: Literal["report", "history"] = "report") -> Json:
    """Give the JSON Schema that every report, or every history, follows."""
    _, components = msgspec.json.schema_components((ReportJson, HistoryJson))
    shapes: Json = json.loads(re.sub(r'\b((?:[A-Z][a-z]+)+)Json(?=")', _rename, json.dumps(components)))
    for shape in shapes.values():
        shape["required"] = [key for key in shape["required"] if shape["properties"][key].get("$comment") != ADDED]
        if "description" in shape:  # a docstring, with its line breaks
            shape["description"] = " ".join(shape["description"].split())
    report = shapes.pop("report")
    top = shapes["history"] if kind == "history" else report
    return {"$schema": _DIALECT, **top, "title": f"ncuinsight {kind}", "$defs": shapes}


def _rename(struct: re.Match[str]) -> str:
    """Give the schema's name for a struct: forecast_point for ForecastPointJson."""
    return re.sub(r"\B(?=[A-Z])", "_", struct[1]).lower()


if __name__ == "__main__":
    INSTALLED_COPY.write_text(to_indented(schema()), encoding="utf-8")
