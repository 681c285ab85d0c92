"""Tables with a column for each launch: the GUI's raw export, and typed "Metric | Before | After" tables."""

import re
from collections.abc import Sequence

from ncuinsight.loaders.disclosure import quote_excerpt, show_cells
from ncuinsight.loaders.formats.reader import Contents, report_cut
from ncuinsight.loaders.formats.rows import ALIGNED, ARROW, has_open_quote, is_ruler, split_row
from ncuinsight.loaders.formats.user_tables import (
    METRIC_HEADINGS,
    apply_label,
    are_kernel_names,
    describes_launches,
    is_header,
    is_remark,
    read_whole_columns,
)
from ncuinsight.loaders.values.fields import Field, squeezed, words
from ncuinsight.loaders.values.headings import Column, Identity, column_of
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.loaders.values.units import parse_unit
from ncuinsight.model.run_labels import may_be_sizes, side_of

_CORNER = re.compile(r"(?:\w+ ){0,2}(?:metrics?|counters?|measure|quantity|parameter)(?: name)?|")
_UNIT = re.compile(r"(?:metric )?units?")
_NOT_A_LAUNCH = re.compile(r"(?:target|ideal|peak|limit|expected|max|maximum|min|minimum|%)?")
_GROUPINGS = frozenset({"", "#", "index", "unnamed 0", "section", "section name", "category", "group"})  # of rows
_MOST_LEADING = 4
_UNTITLED = "value"


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> "TransposedTable | None":
    if delimiter == ARROW:
        return _start_at_a_change(cells, contents)
    # Columns such as "Kernel" and "Section" may stand before that of the metrics.
    corner = next((at for at, cell in enumerate(cells[:_MOST_LEADING]) if squeezed(cell) in METRIC_HEADINGS), 0)
    titles = _titles(cells[corner:])
    from_gui = squeezed(cells[0]) == "id" and all(title.isdigit() for title in titles)
    if titles and (from_gui or _CORNER.fullmatch(words(cells[corner]))):
        if not from_gui and delimiter == "|":
            contents.tables_amid_output.append([cell.strip() for cell in cells if cell.strip()])
        return TransposedTable(titles, delimiter, contents, native=from_gui, leading=cells[:corner])
    if is_header(cells):
        contents.stray_headers[delimiter] = cells
    return _start_at_a_row(cells, delimiter, contents)


def _start_at_a_change(cells: list[str], contents: Contents) -> "TransposedTable | None":
    if not isinstance(column_of(cells[0]), Field):
        return None
    return _begin_with(cells, ["before", "after"], ARROW, contents)


def _start_at_a_row(cells: list[str], delimiter: str, contents: Contents) -> "TransposedTable | None":
    """Under a header in words that we do not know, a third number could be a difference: two are the most."""
    numeric = [split_number(cell) is not None for cell in cells[1:]]
    header = contents.stray_headers.get(delimiter, [])
    if delimiter == ALIGNED and len(header) == len(cells) - 1:  # its corner is blank
        header = ["", *header]
    elif delimiter == ALIGNED and len(header) == len(cells) - 2 and parse_unit(cells[1]):  # and the units' heading
        header = ["", "unit", *header]
    titles = _titles(header) if len(header) == len(cells) else []
    understood = bool(titles) and all(words(title).isascii() or is_remark(title) for title in titles)
    if not any(numeric) or (sum(numeric) > 2 and not understood) or column_of(cells[0]) is None:
        return None
    titles += [_UNTITLED] * (len(numeric) - len(titles))
    for at, cell in enumerate(cells[1:]):
        if not numeric[at]:
            titles[at] = "unit" if at == 0 and parse_unit(cell) else "notes"
    return _begin_with(cells, titles, delimiter, contents)


def _begin_with(cells: list[str], titles: list[str], delimiter: str, contents: Contents) -> "TransposedTable":
    table = TransposedTable(titles, delimiter, contents, native=False)
    if not contents.printed.builders:  # else the table will be left out, and is still a stray one
        table.unknown_rows += contents.stray_tables.take_rows()
    table.read_cells(cells)
    return table


def _is_new_header(cells: list[str], *, after_gap: bool) -> bool:
    return bool(_CORNER.fullmatch(words(cells[0]))) or (after_gap and is_header(cells))


def _titles(cells: list[str]) -> list[str]:
    titles = [cell.strip() for cell in cells[1:]]
    while titles and not (words(titles[-1]) or is_remark(titles[-1])):
        titles.pop()
    return titles


def _is_launch(title: str, earlier: list[str]) -> bool:
    """ "After the change" is one, although "change" is not. Nor is "Reduction" or "New/Old" after two that are."""
    if len(earlier) > 1 and (words(title) == "reduction" or set(map(str.strip, title.split("/"))) == set(earlier[-2:])):
        return False
    if is_remark(title):
        return side_of(title) is not None and not re.search(r"(?i)\bvs\b|/|speedup|ratio|diff|delta|[Δ∆%]", title)
    return not _NOT_A_LAUNCH.fullmatch(words(title))


def _name_kernels(titles: list[str]) -> bool:
    """Whether columns are headed by one kernel's name, or by those of kernels with not even a word in common."""
    if not titles or not all("_" in title and title.isidentifier() for title in titles):
        return False
    shared = set.intersection(*(set(words(title).split()) - {"kernel"} for title in titles))
    return len(titles) == 1 or (are_kernel_names(titles) and not shared)


class TransposedTable:
    def __init__(
        self, titles: list[str], delimiter: str, contents: Contents, *, native: bool, leading: Sequence[str] = ()
    ) -> None:
        self.native = native
        self._leading = leading
        self._subject: list[str] = []  # what the latest row holds in the leading columns
        self._parser = contents.printed if native else contents.typed
        self._parser.delimiter = self._delimiter = delimiter
        self._titles, self._width = titles, len(titles) + 1
        placed = list(enumerate(titles, 1))
        self._unit_at = next((at for at, title in placed if _UNIT.fullmatch(words(title))), None)
        self._places = [at for at, title in placed if at != self._unit_at and _is_launch(title, titles[: at - 1])]
        self._stray_tables = contents.stray_tables
        self._after_gap = self._ended = False
        self._begin_launches()

    def _begin_launches(self) -> None:
        self._builders = {at: self._parser.unlisted_builder() for at in self._places}
        self.unknown_rows: list[str] = []
        self._headings: list[str] = []
        self._columns: list[Column] = []
        self._under_new_header = False

    def feed(self, line: str) -> bool:
        if self._ended:
            return False
        if is_ruler(line):
            return True
        if len(self._places) == 1 and not self._headings and len(split_row(line, ARROW)) > 1:
            self._ended = True  # its one column holds two runs
            return False
        cells = split_row(line, self._delimiter)
        if self._delimiter == ALIGNED and self._unit_at and len(cells) == len(self._leading) + self._width - 1:
            cells.insert(len(self._leading) + self._unit_at, "")
        subject, cells = cells[: len(self._leading)], cells[len(self._leading) :]
        after_gap, self._after_gap = self._after_gap, len(cells) < 2 or not any(cells)
        if not self._headings and not any(map(words, cells)):
            return len(cells) == self._width  # a row of blanks under the header
        if not self.native and not self._after_gap and _is_new_header(cells, after_gap=after_gap):
            # People give each section a table of its own, under the same header.
            self._under_new_header = list(map(words, _titles(cells))) == list(map(words, self._titles))
            self._ended = not self._under_new_header
            return self._under_new_header
        if self.native and not line.endswith("\n") and self._is_cut(line, cells):
            report_cut(self._parser, drop_last=False)
            return True
        if len(cells) >= self._width:
            self._read_subject(subject)
        return self.read_cells(cells)

    def _read_subject(self, cells: list[str]) -> None:
        """Another kernel or case in the leading columns begins other launches. An empty cell repeats the one above."""
        above = self._subject or [""] * len(cells)
        subject = [cell.strip() or last for cell, last in zip(cells, above, strict=True)]
        subject = [
            cell * (words(heading) not in _GROUPINGS) for cell, heading in zip(subject, self._leading, strict=True)
        ]
        if subject == self._subject:
            return
        if self._headings:
            self.close()
            self._begin_launches()
        self._subject = subject
        for heading, cell in zip(self._leading, subject, strict=True):
            column = column_of(heading)
            self._columns.append(column)
            for builder in self._builders.values():
                if isinstance(column, Identity):
                    builder.identify(column, cell)
                elif cell:
                    builder.problem_size = ", ".join(filter(None, (builder.problem_size, cell)))

    def read_cells(self, cells: list[str]) -> bool:
        if len(cells) < self._width or squeezed(cells[0]) == "id":
            return False
        column = column_of(cells[0], cells[self._unit_at] if self._unit_at else "")
        if column is None or (self.native and squeezed(cells[0]) == "time"):  # the time of day
            if "__" in cells[0]:
                self._parser.observe(cells[1])
            elif any(map(split_number, cells[1:])) and not is_remark(cells[0]):
                self.unknown_rows.append(cells[0].strip())
            return any(map(split_number, cells[1:])) or (self.native and "__" in cells[0])
        if not self.native and is_header(cells) and any(map(column_of, cells[1:])):
            return False  # the header of another table
        self._read_row(column, cells)
        return True

    def close(self) -> None:
        if not self.native and not describes_launches(self._columns, self._headings):
            if self._headings or self.unknown_rows:
                self._stray_tables.add([*self._headings, *self.unknown_rows])
            return
        builders = [builder for builder in self._builders.values() if builder.metrics or builder.failed]
        if not self.native:
            read_whole_columns(builders, self._columns)
            self._label_columns()
            if self.unknown_rows:
                self._parser.warn_unused("unused-row", self.unknown_rows)
        self._parser.builders += builders

    def _label_columns(self) -> None:
        titles = {at: self._titles[at - 1] for at, builder in self._builders.items() if builder.metrics}
        if _name_kernels(list(titles.values())):
            for at, title in titles.items():
                self._builders[at].identify(Identity.LOOSE_NAME, title)
            return
        shown = show_cells("", list(titles.values()))
        for at, title in titles.items() if len(titles) > 1 else ():
            apply_label(self._builders[at], f"column {at}" if title == _UNTITLED else shown[title])
            self._builders[at].side_by_side = len(titles) == 2 and not may_be_sizes(list(titles.values()))

    def _is_cut(self, line: str, cells: list[str]) -> bool:
        """The GUI ends every line, and quotes few cells: a last number may be any part of the real one."""
        if len(cells) < self._width:
            return "__" in line
        return has_open_quote(line) or isinstance(column_of(cells[0]), Field)

    def _read_row(self, column: Field | Identity, cells: list[str]) -> None:
        if any(cell.strip() for cell in cells[self._width :]):
            message = f"the row {quote_excerpt(cells[0])} is left out: it has more cells than there are launches"
            self._parser.warn("damaged-row", message)
            return
        if self._under_new_header and cells[0] in self._headings:
            self.close()
            self._begin_launches()
        self._under_new_header = False
        self._headings.append(cells[0])
        self._columns.append(column)
        for at, builder in list(self._builders.items()):
            if isinstance(column, Identity):
                builder.identify(column, cells[at])
            elif not self.native and re.match(r" *[-+−±]\d", cells[at]):
                del self._builders[at]  # a column of differences, whatever its title
            else:
                self._parser.put(builder, column, cells[at])
