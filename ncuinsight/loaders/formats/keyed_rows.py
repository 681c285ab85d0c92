"""Rows that name each of their values, as a benchmark prints them: `block 64 | time 0.41 ms`."""

import re

from ncuinsight.loaders.formats import wide_table
from ncuinsight.loaders.formats.reader import Contents
from ncuinsight.loaders.formats.rows import split_row
from ncuinsight.loaders.formats.user_tables import describes_launches
from ncuinsight.loaders.values.headings import column_of

_CELL = re.compile(r"([A-Za-z][A-Za-z_ ]{0,40}?)(?: *[:=] *| +(?=\d))(\S+(?: [\w/%]+)?)")


def start(cells: list[str], delimiter: str, contents: Contents, line: str) -> "KeyedRows | None":
    row = _split_cells(cells)
    if describes_launches(list(map(column_of, row)), list(row)):
        return KeyedRows(row, delimiter, contents)
    return None


def _split_cells(cells: list[str]) -> dict[str, str]:
    found = [_CELL.fullmatch(cell.strip()) for cell in cells]
    return {cell[1]: cell[2] for cell in found if cell} if all(found) else {}


class KeyedRows:
    """Reads them as a table, from the second row on: one alone may be someone's sentence."""

    native = False

    def __init__(self, first: dict[str, str], delimiter: str, contents: Contents) -> None:
        self._first, self._delimiter, self._contents = first, delimiter, contents
        self._table: wide_table.WideTable | None = None

    def feed(self, line: str) -> bool:
        row = _split_cells(split_row(line, self._delimiter))
        if list(row) != list(self._first):
            return False
        if self._table is None:
            self._table = wide_table.WideTable(list(row), {}, "|", self._contents.typed, self._contents.tool, "")
            self._table.feed("|".join(self._first.values()) + "\n")
        return self._table.feed("|".join(row.values()) + "\n")

    def close(self) -> None:
        if self._table:
            self._table.close()
