"""Tables with a row for each metric: ncu's details page, `--metrics`, the per-kernel summary, and nvprof's metrics."""

import re
import sys
from operator import itemgetter
from typing import Literal

from ncuinsight.errors import InputError
from ncuinsight.loaders.formats.nvprof_metrics import nvprof_field
from ncuinsight.loaders.formats.reader import Contents, RowHistory, report_cut
from ncuinsight.loaders.formats.rows import ALIGNED, has_open_quote, is_ruler, rejoin_brackets, split_row
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import Field, find_field, squeezed
from ncuinsight.loaders.values.headings import Identity, column_of
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.model.profile import NcuAdvice
from ncuinsight.model.run_labels import without_repeat_number

_Row = tuple[str, str, str, str]  # section, table, label and unit

_PARTS = {
    "label": ("metricname", "metric"),
    "unit": ("metricunit", "unit"),
    "value": ("metricvalue", "average", "avg", "value"),
    "minimum": ("minimum", "min"),
    "maximum": ("maximum", "max"),
    "section": ("sectionname", "section"),
    "table": ("bodyitemlabel",),
    "description": ("metricdescription",),
    "rule": ("rulename",),
    "sentence": ("ruledescription",),
    "scope": ("estimatedspeeduptype",),
    "estimate": ("estimatedspeedup",),
}
_ROW_NUMBERS = frozenset({"", "unnamed0", "index"})
_UNIQUE_TOGETHER = frozenset({Identity.ID, Identity.PROCESS, Identity.KERNEL})
_MOST_LINES_IN_A_CELL = 50
_SCOPES: dict[str, Literal["global", "local"]] = {"global": "global", "local": "local"}


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> "LongTable | None":
    names = [squeezed(cell) for cell in cells]
    parts = {part: names.index(name) for part, known in _PARTS.items() for name in reversed(known) if name in names}
    if "label" not in parts or "value" not in parts or delimiter == ALIGNED or names[0] == "metric":
        return None
    if "description" in parts:
        contents.tool = "nvprof"
    return LongTable(cells, parts, delimiter, contents, line)


class LongTable:
    def __init__(self, header: list[str], parts: dict[str, int], delimiter: str, contents: Contents, line: str) -> None:
        self._source, self._captions = contents.source, contents.captions
        self._above_header = self._captions.take(), self._captions.block
        names = list(map(squeezed, header))
        # Ranks that share one log each print the header, amid the others' rows.
        self._header_line = line if names[:2] == ["id", "processid"] else None
        self._may_be_misaligned = names[3:6] == ["device", "cc", "kernelname"] and "section" not in parts
        self._unknown_rows: dict[str, None] = {}
        self.native = squeezed(header[parts["label"]]) == "metricname"
        self._parser = contents.printed if self.native else contents.typed
        self._parser.delimiter = self._delimiter = delimiter
        self._parts, self._width = parts, len(header)
        columns = enumerate(map(column_of, header))
        self._identities = [(at, role) for at, role in columns if isinstance(role, Identity)]
        self._id_at = next((at for at, role in self._identities if role is Identity.ID), None)
        key_columns = {at for at, role in self._identities if self._id_at is None or role in _UNIQUE_TOGETHER}
        if self._id_at is None and "processid" not in map(squeezed, header):  # someone's own column may name the run
            key_columns |= {at for at in range(min(parts.values())) if squeezed(header[at]) not in _ROW_NUMBERS}
        named = {at for at, _ in self._identities} | {*parts.values()}
        self._labels_at = [] if self.native else sorted(key_columns - named)
        self._key_of = itemgetter(*key_columns, self._width)
        # A part that the table lacks reads from the empty cell that each row is padded with.
        self._metric_of = itemgetter(*(parts.get(p, self._width) for p in ("section", "table", "label", "unit")))
        self._launches: dict[object, tuple[LaunchBuilder, _Row]] = {}
        self._history = RowHistory()
        self._last_id = self._open_row = ""
        self._cut_id: str | None = None
        self._launch_cells = ""  # how the current launch's lines begin, where they are quoted as ncu writes them
        self._launch: tuple[LaunchBuilder, _Row] | None = None
        self._known_rows: dict[str, _Row] = {}
        self._first_part = min(parts.values())
        identities_first = all(at < self._first_part for at, _ in self._identities)
        self._in_ncus_order = self.native and identities_first and parts.get("unit") == parts["value"] - 1

    def feed(self, line: str) -> bool:
        if self._open_row:
            line = self._continued(line)
        elif self._read_known_row(line):
            return True
        if line == self._header_line:
            self._above_header = self._captions.take(), self._captions.block
            return True
        cells = self._cells(line)
        if self._may_be_misaligned and len(cells) > 5 and "__" in cells[5] and not cells[1]:
            cause = "this is `--print-summary per-gpu` with `--page raw --csv`, whose rows ncu itself misaligns"
            raise InputError(self._source, cause, "use `--print-summary per-kernel`, or leave the summary out")
        if self._id_at is None or self._id_at >= len(cells):
            row_id = ""
        else:
            row_id = cells[self._id_at].strip().removesuffix(".0")
        if not line.endswith("\n") and self._is_cut(line, cells, row_id):
            self._cut_id = row_id
            return True
        if len(cells) <= self._parts["value"] or (self._id_at is not None and not row_id.isdigit()):
            if self.native and row_id.isdigit() and line.startswith('"') and has_open_quote(line):
                message = f"a row of launch {row_id} breaks off, and is left out"
                self._parser.warn("damaged-row", message)
            return is_ruler(line)
        cells += [""] * (self._width + 1 - len(cells))
        cells[self._width] = ""
        label = cells[self._parts["label"]].strip()
        if not label:
            return self._read_rule(line, cells)
        if self._id_at is None and squeezed(label) in _PARTS["label"]:
            return False
        if not self.native and not split_number(self._cell(cells, "value")):
            return False
        self._last_id = row_id
        row = self._metric_of(cells)
        builder = self._builder_of(cells, row)
        field = self._read_metric(builder, row, cells[self._parts["value"]])
        if field and "minimum" in self._parts:
            self._parser.put_duration_range(builder, field, self._cell(cells, "minimum"), self._cell(cells, "maximum"))
        if self._in_ncus_order:
            self._remember(line, cells, row)
        return True

    def close(self) -> None:
        if self._unknown_rows and any(builder.metrics for builder, _ in self._launches.values()):
            self._parser.warn_unused("unused-row", list(self._unknown_rows))
        if self._history.stops_early and self.native:
            report_cut(self._parser, drop_last=True)
        elif self._cut_id is not None:
            in_last_launch = self._cut_id == self._last_id and not self._history.matches_previous
            report_cut(self._parser, drop_last=in_last_launch and bool(self._launches))

    def _cells(self, line: str) -> list[str]:
        cells = split_row(line, self._delimiter)
        if self._delimiter != "," or '"' in line:
            return cells
        # Without quotes, the commas in names, shapes and numbers all split cells.
        cells, at = rejoin_brackets(cells, ","), self._parts["value"]
        if (sentence := self._parts.get("sentence")) and len(cells) > self._width and not cells[at]:
            end = sentence + len(cells) - self._width + 1
            cells[sentence:end] = [",".join(cells[sentence:end])]
        elif "minimum" not in self._parts and at + 1 in {self._width, self._parts.get("rule")}:
            while len(cells) > at + 1 and re.fullmatch(r"\d+(\.\d+)?", cells[at + 1].strip()):
                cells[at : at + 2] = [f"{cells[at]},{cells[at + 1]}"]
        elif any(cells[self._width :]):
            self._parser.warn("damaged-row", "rows with more cells than headings are left out: they have lost quotes")
            return []
        return cells

    def _is_cut(self, line: str, cells: list[str], row_id: str) -> bool:
        if not line.startswith('"') and not (row_id.isdigit() and len(cells) > 2):
            return False
        unfinished = line.endswith(self._delimiter) and len(cells) == self._parts["value"] + 1
        return has_open_quote(line) or len(cells) <= self._parts["value"] or unfinished

    def _continued(self, line: str) -> str:
        """A rule's sentence may run over several lines."""
        begun, self._open_row = self._open_row, ""
        if re.match(r'"\d+"', line) or begun.count("\n") > _MOST_LINES_IN_A_CELL:
            return line
        return begun + line

    def _cell(self, cells: list[str], part: str) -> str:
        return cells[self._parts.get(part, self._width)].strip()

    def _remember(self, line: str, cells: list[str], row: _Row) -> None:
        starts = [f'"{cell}",' for cell in cells[: self._parts["value"]]]
        if line.startswith("".join(starts)):
            self._launch_cells = "".join(starts[: self._first_part])
            self._known_rows["".join(starts[self._first_part :])] = row

    def _read_known_row(self, line: str) -> bool:
        """Most lines are this launch's cells, those of a row seen before, and a value: they need no splitting."""
        if not (self._launch and self._launch_cells and line.startswith(self._launch_cells)):
            return False
        row_cells, _, value = line[len(self._launch_cells) :].rstrip(",\n")[:-1].rpartition('"')
        row = self._known_rows.get(row_cells)
        if row is None or row[:3] == self._launch[1][:3] or not line.endswith(('",\n', '"\n')):
            return False
        self._read_metric(self._launch[0], row, value)
        return True

    def _read_metric(self, builder: LaunchBuilder, row: _Row, value: str) -> Field | None:
        _, table, label, unit = row
        repeat = self._history.add(label)
        if "description" in self._parts:
            field = nvprof_field(label)
        else:
            field = find_field(label, unit, table, repeat)
        if field is None and not self.native:
            column = column_of(label, unit)
            field = None if isinstance(column, Identity) else column
            if column is None:
                self._unknown_rows[label] = None
        elif field is None and "__" in label:
            self._parser.note_unknown(label)
        self._parser.put(builder, field, value)
        return field

    def _read_rule(self, line: str, cells: list[str]) -> bool:
        rule = self._cell(cells, "rule")
        if rule and has_open_quote(line):
            self._open_row = line
        elif rule:
            estimate = split_number(self._cell(cells, "estimate"))
            scope = self._cell(cells, "scope").casefold()
            advice = NcuAdvice(
                sys.intern(rule),
                sys.intern(" ".join(self._cell(cells, "sentence").split())),
                estimate[0].value if estimate else None,
                _SCOPES.get(scope),
            )
            self._builder_of(cells, None).advice.append(advice)
        return bool(rule)

    def _builder_of(self, cells: list[str], row: _Row | None) -> LaunchBuilder:
        """Runs that were appended to one file can share every identifying cell; then a first row comes again."""
        key = self._key_of(cells)
        launch = self._launches.get(key)
        if launch is None or (row and row[:3] == launch[1][:3]):
            launch = self._launches[key] = self._parser.new_builder(), row or ("", "", "", "")
            for at, role in self._identities:
                launch[0].identify(role, sys.intern(cells[at]))
            launch[0].caption, launch[0].block_number = self._above_header  # what stands amid rows is the program's
            launch[0].label = without_repeat_number(", ".join(cells[at].strip() for at in self._labels_at))
            self._history.begin_launch()
        if launch is not self._launch:
            self._launch, self._launch_cells = launch, ""
        return launch[0]
