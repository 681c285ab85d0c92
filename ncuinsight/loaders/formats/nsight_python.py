"""The two CSVs of NVIDIA's nsight-python: a row for each metric of each run, or of each configuration's runs."""

import re
from collections import Counter

from ncuinsight.loaders.disclosure import quote_excerpt
from ncuinsight.loaders.formats.reader import Contents, report_cut
from ncuinsight.loaders.formats.rows import split_row
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import find_field
from ncuinsight.loaders.values.headings import Identity
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.model.profile import NSIGHT_PYTHON, Trial
from ncuinsight.sanitise import quoted

_IDENTITIES = {"Kernel": Identity.FUNCTION, "GPU": Identity.DEVICE, "Host": Identity.HOST}
_NOT_PARAMETERS = {"", "Annotation", "Value", "Metric", "Transformed", "Unit", "ComputeClock", "MemoryClock"}
# Any other parameter is taken to change the problem: a size mistaken for a setting would promise a false gain.
_SETTING = re.compile(
    r"(num_?|n_?|max_?)?(warps|stages|ctas|threads|n?regs?|registers)(_?per_?\w+)?|tpb|b[mnk]"
    r"|(x|y|r\d*_?)?(block|tile|cluster|cta)(_?(size|dim|shape))?(_?[mnkxyzqd]|_kv)?|group(_size)?_m"
    r"|unroll\w*|split_?k|vec(tor)?_?(size|width)|(items|elements)_per_thread|warp_specialize|swizzle\w*",
    re.IGNORECASE,
)


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> "NsightPythonTable | None":
    header = [cell.strip() for cell in cells]
    if {"Annotation", "Metric", "Kernel"} <= set(header) and {"Value", "AvgValue"} & set(header):
        contents.tool = NSIGHT_PYTHON
        return NsightPythonTable(header, delimiter, contents)
    return None


class NsightPythonTable:
    native = True

    def __init__(self, header: list[str], delimiter: str, contents: Contents) -> None:
        self._header, self._delimiter, self._parser = header, delimiter, contents.printed
        self._averaged = "AvgValue" in header
        # The benchmark's own parameters come before the statistics, or else last.
        candidates = header[: header.index("AvgValue")] if self._averaged else header
        self._parameters = [name for name in candidates if name not in _NOT_PARAMETERS and name not in _IDENTITIES]
        self._launches: dict[tuple[tuple[str, ...], int], LaunchBuilder] = {}
        self._rows = Counter[tuple[tuple[str, ...], str]]()
        self._runs = Counter[str]()

    def feed(self, line: str) -> bool:
        cells = [cell.strip() for cell in split_row(line, self._delimiter)]
        if cells == self._header:
            return True
        if len(cells) != len(self._header):
            if not line.endswith("\n") and len(cells) > 1:
                report_cut(self._parser, drop_last=False)
            elif len(cells) > len(self._header) // 2:
                self._parser.warn(
                    "damaged-row", f"the row that starts {quote_excerpt(cells[0])} does not fit its headings"
                )
            return False
        row = dict(zip(self._header, cells, strict=True))
        config = (row["Annotation"], *(row[name] for name in self._parameters))
        # Each metric comes once a run, so its count says which run a row belongs to.
        run = self._rows[config, row["Metric"]]
        self._rows[config, row["Metric"]] += 1
        if (config, run) not in self._launches:
            self._launches[config, run] = self._new_launch(row)
        self._read_value(self._launches[config, run], row)
        return True

    def close(self) -> None:
        pass

    def _new_launch(self, row: dict[str, str]) -> LaunchBuilder:
        builder, annotation = self._parser.new_builder(), row["Annotation"]
        for name, role in _IDENTITIES.items():
            builder.identify(role, row.get(name, ""))
        if self._averaged:
            builder.identify(Identity.INVOCATIONS, row.get("NumRuns", ""))
        builder.python, builder.nvtx = True, (annotation,)
        builder.problem_size = self._assignments(row, settings=False)
        builder.trial = Trial(annotation, self._assignments(row, settings=True), self._runs[annotation])
        self._runs[annotation] += 1
        return builder

    def _assignments(self, row: dict[str, str], *, settings: bool) -> str | None:
        names = (name for name in self._parameters if bool(_SETTING.fullmatch(name)) == settings)
        return ", ".join(f"{name}={row[name]}" for name in names) or None

    def _read_value(self, builder: LaunchBuilder, row: dict[str, str]) -> None:
        metric = row["Metric"]
        if row.get("Transformed", "False") != "False" or " " in metric:
            # Older versions keep the metric's name on a value that was derived from it, or divided by another.
            self._parser.warn("unknown-unit", f"{quoted(metric)} holds a derived figure, and is left out", metric)
            return
        field = find_field(metric) if "__" in metric else None
        if field is None or builder.ranks.get(field.key, field.rank) < field.rank:
            return
        value = self._number(row, "AvgValue" if self._averaged else "Value")
        if value is not None and row.get("Normalized", "False").casefold() != "false":
            reference = self._number(row, "NormalizationValue")
            value = None if reference is None else value * reference
        if value is None:
            return
        builder.metrics[field.key], builder.ranks[field.key] = value, field.rank
        if field.key == "duration_ns":
            builder.duration_step_ns = 1.0
            low, high = self._number(row, "MinValue"), self._number(row, "MaxValue")
            if self._averaged and low is not None and high is not None:
                builder.metrics.update(duration_min=low, duration_max=high)

    def _number(self, row: dict[str, str], column: str) -> float | None:
        """Values are in base units, as Python prints them."""
        text = row.get(column, "")
        parts = split_number(text)
        if parts and not parts[1] and parts[0].value >= 0:
            return parts[0].value
        if text and text.casefold() != "nan":
            message = f"{quote_excerpt(text, 40)} for {quoted(row['Metric'])} is not a number, and is left out"
            self._parser.warn("unreadable-value", message, row["Metric"])
        return None
