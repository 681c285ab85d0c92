"""The two CSVs of NVIDIA's nsight-python: a row for each metric of each run, or of each configuration's runs."""

import re
from collections import Counter
from collections.abc import Sequence

from ncuinsight.loaders.disclosure import quote_excerpt, show_cells
from ncuinsight.loaders.formats.reader import Contents, report_cut
from ncuinsight.loaders.formats.rows import has_open_quote, split_row
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import find_field, squeezed
from ncuinsight.loaders.values.headings import Identity
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.model.profile import NSIGHT_PYTHON, Trial
from ncuinsight.sanitise import clip, quoted

_IDENTITIES = {"Kernel": Identity.FUNCTION, "GPU": Identity.DEVICE, "Host": Identity.HOST}
_NOT_PARAMETERS = {"", "Annotation", "Value", "Metric", "Transformed", "Unit", "ComputeClock", "MemoryClock"}
_STATISTICS = {"AvgValue", "MinValue", "MaxValue", "StdDev", "RelativeStdDevPct", "NumRuns", "CI95_Lower", "CI95_Upper"}
_STATISTICS |= {"StableMeasurement", "Normalized", "NormalizationValue", "Geomean"}
_SPELLINGS = {squeezed(name): name for name in (*_IDENTITIES, *_NOT_PARAMETERS, *_STATISTICS) if name}
_COMPOUND = re.compile(r"[\[{(<]")
_ENTRY = re.compile(r"\b(\w+)['\"]? ?[:=] ?(?:[\[(][^\[\]()]*|[^,{}()]*)")
_LONGEST_VALUE = 60
_MOST_LINES_IN_A_ROW = 2000
Row = dict[str, str]
# Any other parameter is taken to change the problem: a size mistaken for a setting would promise a false gain.
_SETTING = re.compile(
    r"(num_?|n_?|max_?)?(warps|stages|ctas|threads|n?regs?|registers)(_?per_?\w+)?|tpb|b[mnk]"
    r"|(x|y|r\d*_?)?(block|tile|cluster|cta)(_?(size|dim|shape))?(_?[mnkxyzqd]|_kv)?|group(_size)?_m"
    r"|unroll\w*|split_?k|vec(tor)?_?(size|width)|(items|elements)_per_thread|warp_specialize|swizzle\w*",
    re.IGNORECASE,
)


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> "NsightPythonTable | None":
    header = _read_header(cells)
    if {"Annotation", "Metric", "Kernel"} <= set(header) and {"Value", "AvgValue"} & set(header):
        contents.tool = NSIGHT_PYTHON
        return NsightPythonTable(header, delimiter, contents)
    return None


def _read_header(cells: list[str]) -> list[str]:
    """Restore the tool's own spellings, unless they are there: then "kernel" or "value" is a parameter."""
    names = [cell.strip() for cell in cells]
    if "Annotation" in names and {"Value", "AvgValue"} & set(names):
        return names
    return [_SPELLINGS.get(squeezed(name), name) for name in names]


def _is_setting(name: str, values: Sequence[str]) -> bool:
    """By its name, or for a dict or a config object, by all its keys if nothing differs beside them."""
    keys = [key for value in values for key in _ENTRY.findall(value)]
    unkeyed = {tuple(re.findall(r"\w+", _ENTRY.sub("", value))) for value in values}
    return bool(_SETTING.fullmatch(name)) or (bool(keys) and all(map(_SETTING.fullmatch, keys)) and len(unkeyed) == 1)


def _show_values(name: str, values: Sequence[str]) -> dict[str, str]:
    """Give each value of a parameter a short form on one line, which no other has."""
    cells = show_cells(name, values)
    shown = {value: clip(" ".join(text.split()), _LONGEST_VALUE) for value, text in cells.items()}
    if len(set(shown.values())) < len(shown):
        return {value: f"{text} #{number}" for number, (value, text) in enumerate(shown.items(), 1)}
    return shown


class NsightPythonTable:
    native = True

    def __init__(self, header: list[str], delimiter: str, contents: Contents) -> None:
        self._header, self._delimiter, self._parser = header, delimiter, contents.printed
        self._averaged = "AvgValue" in header
        self._rows: list[Row] = []
        self._open_row = ""

    def feed(self, line: str) -> bool:
        line, self._open_row = self._open_row + line, ""
        cells = [cell.strip() for cell in split_row(line, self._delimiter)]
        begun = len(cells) > 1 and has_open_quote(line) and _COMPOUND.search(cells[-1])
        if begun and line.endswith("\n") and line.count("\n") < _MOST_LINES_IN_A_ROW:
            self._open_row = line  # an array is printed over several lines
            return True
        if len(cells) != len(self._header):
            if not line.endswith("\n") and len(cells) > 1:
                report_cut(self._parser, drop_last=False)
            elif len(cells) > len(self._header) // 2:
                message = f"the row that starts {quote_excerpt(cells[0])} does not fit its headings"
                self._parser.warn("damaged-row", message)
            return False
        row = dict(zip(self._header, cells, strict=True))
        if _read_header(cells) != self._header and row["Metric"]:  # a spreadsheet's row of totals names no metric
            self._rows.append(row)
        return True

    def close(self) -> None:
        if self._open_row:
            report_cut(self._parser, drop_last=False)
        shown = {name: _show_values(name, [row[name] for row in self._rows]) for name in self._find_parameters()}
        settings = {name for name, values in shown.items() if _is_setting(name, list(values))}
        launches: dict[tuple[tuple[str, ...], int], LaunchBuilder] = {}
        rows, runs = Counter[tuple[tuple[str, ...], str]](), Counter[str]()
        for row in self._rows:
            annotation = row["Annotation"]
            config = (annotation, *(row[name] for name in shown))
            # Each metric comes once a run, so its count says which run a row belongs to.
            run = rows[config, row["Metric"]]
            rows[config, row["Metric"]] += 1
            if (config, run) not in launches:
                builder = launches[config, run] = self._new_launch(row)
                texts = {name: f"{name}={values[row[name]]}" for name, values in shown.items()}
                tuning = [texts.pop(name) for name in shown if name in settings]
                if self._averaged and run:  # another config that prints alike, as large arrays do
                    texts[""] = f"problem {run + 1}"
                builder.problem_size = ", ".join(texts.values()) or None
                builder.trial = Trial(annotation, ", ".join(tuning) or None, runs[annotation])
                runs[annotation] += 1
            self._read_value(launches[config, run], row)

    def _find_parameters(self) -> list[str]:
        """Among averages, plain parameters stand first; lists and objects come later, amid the info collectors."""
        names = [name for name in self._header if name and name not in _SPELLINGS.values()]
        if not self._averaged:
            return names
        first = self._header[: self._header.index("AvgValue")]
        sure = [name for name in names if name in first or any(_COMPOUND.search(row[name]) for row in self._rows)]
        configs = {tuple(row[name] for name in ("Annotation", "Metric", *sure)) for row in self._rows}
        return sure if len(configs) == len(self._rows) else names

    def _new_launch(self, row: Row) -> LaunchBuilder:
        builder = self._parser.new_builder()
        for name, role in _IDENTITIES.items():
            builder.identify(role, row.get(name, ""))
        if self._averaged:
            builder.identify(Identity.INVOCATIONS, row.get("NumRuns", ""))
        builder.python, builder.nvtx = True, (row["Annotation"],)
        return builder

    def _read_value(self, builder: LaunchBuilder, row: Row) -> None:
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

    def _number(self, row: Row, column: str) -> float | None:
        """Values are in base units, as Python prints them."""
        text = row.get(column, "")
        parts = split_number(text)
        if parts and not parts[1] and parts[0].value >= 0:
            return parts[0].value
        if text and text.casefold() != "nan":
            message = f"{quote_excerpt(text, 40)} for {quoted(row['Metric'])} is not a number, and is left out"
            self._parser.warn("unreadable-value", message, row["Metric"])
        return None
