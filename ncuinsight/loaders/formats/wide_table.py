"""Tables with a row for each launch: ncu's raw page, nvprof's trace, Visual Profiler's export, and typed tables."""

import re
import sys

from ncuinsight.loaders.disclosure import quote_excerpt
from ncuinsight.loaders.formats.other_columns import Row, read_other_columns
from ncuinsight.loaders.formats.reader import Contents, report_cut
from ncuinsight.loaders.formats.rows import (
    ALIGNED,
    ARROW,
    has_open_quote,
    is_ruler,
    rejoin_brackets,
    split_row,
    split_under,
)
from ncuinsight.loaders.formats.user_tables import (
    METRIC_HEADINGS,
    OCCUPANCIES,
    describes_launches,
    find_totals,
    is_header,
    is_problem_size,
    is_remark,
    is_summary,
    label_by_occupancy,
    launches_in,
    read_whole_columns,
    split_sides,
    tell_occupancies_apart,
)
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.loaders.values.fields import Field, squeezed
from ncuinsight.loaders.values.headings import Column, Identity, column_of
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.loaders.values.units import Unit, parse_unit
from ncuinsight.loaders.values.value_parser import ValueParser

_COPY = re.compile(r"\[CUDA |\[Unified Memory |Mem(?:cpy|set)\b")
_NVPROF_LAUNCH_NUMBER = re.compile(r" \[\d+\]$")
_FEW_COLUMNS = 40
_LONGEST_HEADING = 80
_OF_A_GPU = (*OCCUPANCIES, "registers_per_thread")


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> "WideTable | None":
    if delimiter == ARROW:
        return None
    if delimiter == ALIGNED:
        cells, line = _part_headings(cells, line)
    if is_header(cells):
        contents.stray_headers[delimiter] = cells
    headings = [cell.strip() for cell in cells if cell.strip()]
    cells, sides = split_sides(cells)
    if sides and METRIC_HEADINGS.intersection(map(squeezed, cells)):
        return None  # a row for each metric
    columns = [column_of(cell) for cell in cells]
    if not describes_launches(columns, cells) or any(_is_value(cell) for cell in cells):
        return None
    native = Identity.ID in columns and Identity.KERNEL in columns and any("__" in cell for cell in cells)
    names = {squeezed(cell) for cell in cells}
    if "gridx" in names and names & {"start", "starttimens"}:
        contents.tool = "nvprof" if "start" in names else "nvvp"
    elif names >= {"device", "context", "stream", "kernel"} and not native:
        contents.tool = "nvprof"
    of_a_gpu = any(getattr(column, "key", "") in _OF_A_GPU for column in columns)
    if not native and contents.tool == "ncu" and (of_a_gpu or delimiter == "|"):
        contents.tables_amid_output.append(headings)
    return WideTable(cells, sides, delimiter, contents.printed if native else contents.typed, contents.tool, line)


def _part_headings(cells: list[str], line: str) -> tuple[list[str], str]:
    """pandas may leave one space between two headings. The line gets a second one, and keeps its right edges."""
    parted: list[str] = []
    for cell in cells:
        halves = [(cell[: gap.start()], cell[gap.end() :]) for gap in re.finditer(" ", cell[:_LONGEST_HEADING])]
        if column_of(cell):
            known = []
        else:
            known = [pair for pair in halves if all(map(column_of, pair))]
        parted += known[0] if known else [cell]
        if known:
            line = line.replace(cell, f"{known[0][0]}  {known[0][1][1:]}", 1)
    return parted, line


def _is_no_launch(name: str) -> bool:
    return bool(_COPY.match(name.strip())) or is_summary(name)


def _is_value(cell: str) -> bool:
    """A row such as `Duration, us, 258.14` names a metric, but heads nothing."""
    parts = split_number(cell)
    return parts is not None and parse_unit(parts[1]) is not None


class WideTable:
    def __init__(
        self, header: list[str], sides: dict[str, set[int]], delimiter: str, parser: ValueParser, tool: str, line: str
    ) -> None:
        self._header_line = line
        self._rows: list[tuple[str, list[str]]] = []  # of a typed table: each launch's side and cells
        while not header[-1].strip():
            header = header[:-1]
        self._header, self._delimiter, self._parser, self._tool = header, delimiter, parser, tool
        self.native = parser.native
        parser.delimiter = delimiter
        self._builders: list[LaunchBuilder] = []
        self._sides = sides
        # nvprof's "Size" is that of a copy.
        self._sizes_at = [at for at, heading in enumerate(header) if tool == "ncu" and is_problem_size(heading)]
        self._above_rows = True
        self._after_gap = self._ended = False
        self._set_columns([""] * len(header))

    def _set_columns(self, units: list[str]) -> None:
        self._columns = [column_of(heading, unit) for heading, unit in zip(self._header, units, strict=False)]
        self._columns = tell_occupancies_apart(self._columns)
        if self._tool != "ncu":
            self._columns = [_legacy_column(column) for column in self._columns]
        placed = list(enumerate(self._columns))
        self._fields = [(at, column) for at, column in placed if isinstance(column, Field)]
        self._identities = [(at, column) for at, column in placed if isinstance(column, Identity)]
        self._others = [at for at, column in placed if column is None][:_FEW_COLUMNS]
        self._id_at = self._columns.index(Identity.ID) if self.native else None

    def feed(self, line: str) -> bool:
        if self._ended:
            return False
        if is_ruler(line):
            return True
        if not line.strip(f' \n"{self._delimiter}'):
            self._after_gap = True
            return True
        if self._above_rows and self._has_named_index(line):
            self._add_index_column()
        cells = self._cells(line)
        if self._above_rows and self._is_units_row(cells):
            self._set_columns(cells)
            return True
        if self._above_rows and self._sides and cells and isinstance(column_of(cells[0]), Field):
            self._ended = True  # "Kernel | Before | After" heads a table with a row for each metric
            return False
        if not self._is_launch_row(cells):
            # Else the rows of whatever table comes next would be read under our headings.
            self._ended = not self.native and self._after_gap and is_header(cells)
            if not self.native and not self._after_gap and self._is_own_row(cells):
                message = f"the row {quote_excerpt(line)} is left out: it has no figures under headings that we read"
                self._parser.warn("unused-row", message, cells[0])
                return True
            self._after_gap |= len(cells) < 2
            return False
        short = len(cells) < len(self._header)
        if not line.endswith("\n") and (has_open_quote(line) or short or line.endswith('",')):
            report_cut(self._parser, drop_last=False)
        elif len(cells) > len(self._header) or (short and self.native and line.startswith('"')):
            self._parser.warn(
                "damaged-row",
                f"the row that starts {quote_excerpt(cells[0])} is left out: it has {len(cells)} cells under"
                f" {len(self._header)} headings, as when commas in names or numbers have lost their quotes",
            )
        else:
            if line[-1].isdigit() and self._lacks_decimals(cells[-1]):
                self._parser.warn("truncated", f"the file ends in {cells[-1]}, which may have lost digits")
            cells += [""] * (len(self._header) - len(cells))
            for side, row in ({"": cells} if self.native else launches_in(cells, self._sides)).items():
                self._read_row(row, side)
        self._above_rows = self._after_gap = False
        return True

    def close(self) -> None:
        if not self.native:
            read_whole_columns(self._builders, self._columns)
            if self._tool == "ncu" and self._rows:
                rows = [Row(builder, *row) for builder, row in zip(self._builders, self._rows, strict=True)]
                if unused := read_other_columns(self._header, self._columns, rows):
                    self._parser.warn_unused("unused-column", unused)
                for total in find_totals(self._builders):
                    self._parser.discard(total)
                label_by_occupancy(self._builders)
            timed_by = [squeezed(field.title) for _, field in self._fields if field.key == "duration_ns"]
            if timed_by == ["time"] and any(builder.invocations > 1 for builder in self._builders):
                message = 'the time could be that of all calls or of each; read as each. Head it "time per call"'
                self._parser.warn("ambiguous-number", message)

    def _lacks_decimals(self, cell: str) -> bool:
        """Whether a last cell is a whole number, under several that all have decimals."""
        above = (row[-1] for _, row in self._rows)
        return cell.strip().isdigit() and len(self._rows) > 1 and all(re.search(r"\d[.,]\d", one) for one in above)

    def _has_named_index(self, line: str) -> bool:
        """pandas prints the rows' names under no heading."""
        if self._delimiter != ALIGNED or not self._header_line.startswith(ALIGNED) or not line[:1].isalpha():
            return False
        return len(split_row(line, ALIGNED)) == len(self._header) + 1

    def _add_index_column(self) -> None:
        self._header = ["", *self._header]
        self._sides = {name: {0, *(at + 1 for at in places)} for name, places in self._sides.items()}
        self._sizes_at = [at + 1 for at in self._sizes_at]
        self._set_columns([""] * len(self._header))

    def _is_own_row(self, cells: list[str]) -> bool:
        """Such as a run that failed. The header of the next table is not."""
        if self._tool != "ncu" or len(cells) < 2 or any(map(column_of, cells)) or not self._rows:
            return False
        if self._delimiter == ALIGNED:
            return len(cells) == len(self._header) or any(map(split_number, cells[1:]))
        return len(cells) == len(self._header) and not (_is_no_launch(cells[0]) or is_remark(cells[0]))

    def _cells(self, line: str) -> list[str]:
        cells = split_row(line, self._delimiter)
        if self._delimiter == ALIGNED and len(cells) == len(self._header) + 1 and cells[0].isdigit():
            return cells[1:]  # pandas prints its index with no heading
        if self._delimiter == ALIGNED and len(cells) < len(self._header):
            cut = split_under(self._header_line, line)
            if cut and all(split_number(cut[at]) for at, _ in self._fields if at < len(cut)):
                return cut
            return cells
        if len(cells) > len(self._header) and '"' not in line:
            cells = rejoin_brackets(cells, self._delimiter)
        while len(cells) > len(self._header) and not cells[-1].strip():
            cells.pop()
        return cells

    def _is_units_row(self, cells: list[str]) -> bool:
        texts = [cells[at].strip() for at, _ in self._fields if at < len(cells)]
        if len(cells) != len(self._header) or any(split_number(text) and text != "1/s" for text in texts):
            return False
        if self._id_at is not None:
            return not cells[self._id_at].strip().isdigit()
        return any(text and parse_unit(text) for text in map(str.strip, cells))

    def _is_launch_row(self, cells: list[str]) -> bool:
        if self._id_at is not None:
            return len(cells) > self._id_at and re.fullmatch(r"\d+(\.0)?", cells[self._id_at].strip()) is not None
        if self._delimiter == ALIGNED and len(cells) != len(self._header):
            return False
        return len(cells) > 1 and any(at < len(cells) and split_number(cells[at]) for at, _ in self._fields)

    def _read_row(self, cells: list[str], side: str) -> None:
        builder = self._parser.unlisted_builder()
        if self.native and self._builders:  # what stands amid ncu's rows is the program's
            builder.caption, builder.block_number = self._builders[0].caption, self._builders[0].block_number
        for at, role in self._identities:
            builder.identify(role, sys.intern(cells[at]))
        if not self.native:
            if _is_no_launch(builder.kernel) or _is_no_launch(cells[0]):
                return
            builder.kernel = _NVPROF_LAUNCH_NUMBER.sub("", builder.kernel)
            if not builder.kernel and self._builders:  # a name is typed once for the rows below it
                builder.kernel = self._builders[-1].kernel
            builder.problem_size = "×".join(filter(None, (cells[at].strip() for at in self._sizes_at))) or None
            self._rows.append((side, cells))
        self._parser.builders.append(builder)
        self._builders.append(builder)
        for at, field in self._fields:
            self._parser.put(builder, field, cells[at])
        for at in self._others:
            if not self.native or "__" in self._header[at]:
                self._parser.put(builder, None, cells[at])


def _legacy_column(column: Column) -> Column:
    """Old tools use some of ncu's labels for other quantities, so only the sure ones are read."""
    sure = {"duration_ns", "registers_per_thread", "ipc", "instructions", "branch_efficiency_pct", *OCCUPANCIES}
    if isinstance(column, Field):
        if column.key.endswith("shared_bytes"):
            scale = 1024.0 if column.unit == Unit("byte", 1e3) else (column.unit or Unit("byte")).scale  # nvprof's KB
            return column._replace(unit=Unit("byte", scale), unit_text=column.unit_text or "B")
        if column.key not in sure and not column.key.startswith(("block_", "grid_")):
            return None
    return column
