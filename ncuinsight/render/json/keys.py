"""How a key is declared and filled."""

import json
from typing import Any, TypeVar

import msgspec

from ncuinsight.model.threshold import Threshold

SCHEMA_VERSION = 1
ADDED = "Absent from what earlier releases wrote."

Json = dict[str, Any]
Shape = TypeVar("Shape", bound=msgspec.Struct)


def about(description: str) -> msgspec.Meta:
    """Describe a key that every document of this schema version has."""
    return msgspec.Meta(description=description)


def added(description: str | None = None) -> msgspec.Meta:
    """Describe a key that came later. The schema does not require it, so that stored documents stay valid."""
    return msgspec.Meta(description=description, extra_json_schema={"$comment": ADDED})


def project(result: object, shape: type[Shape], /, **given: object) -> Shape:
    """Fill a struct, and those inside it, from the result's attributes of the same names, but for the keys given."""
    found = {key: getattr(result, key) for key in shape.__struct_fields__ if key not in given}
    values = {key: float(value) if isinstance(value, Threshold) else value for key, value in (found | given).items()}
    return msgspec.convert(values, shape, from_attributes=True, strict=False)


def to_plain(document: msgspec.Struct) -> Json:
    """Give lists, dicts, strings and finite numbers. NaN and the infinities become None, as strict JSON has neither.

    msgspec's own encoder would refuse the name of a file that is not in UTF-8.
    """
    plain: Json = json.loads(json.dumps(msgspec.to_builtins(document)), parse_constant=lambda _: None)
    return plain


def to_indented(plain: Json) -> str:
    return json.dumps(plain, indent=2) + "\n"
