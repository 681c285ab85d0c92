"""Notices the tables that no reader takes, so that none is dropped in silence."""

from ncuinsight.loaders.disclosure import quote_excerpt
from ncuinsight.loaders.formats.rows import ALIGNED, delimiters_of, split_row
from ncuinsight.loaders.formats.user_tables import is_header
from ncuinsight.loaders.values.fields import Field
from ncuinsight.loaders.values.headings import column_of
from ncuinsight.loaders.values.locale_numbers import split_number
from ncuinsight.model.quantities import listing
from ncuinsight.sanitise import quoted

HEADINGS_THAT_WORK = "`kernel`, `time (ms)`, `occupancy (%)` and `registers`"
_MOST_NAMED = 8
_LONGEST_LINE = 2000


def quote_heading(text: str) -> str:
    """A heading that we know is shown whole, and so is a metric's name, which often differs only at its end."""
    if "__" in text:
        return quote_excerpt(text, 120)
    return quoted(text, 60) if isinstance(column_of(text), Field) else quote_excerpt(text, 60)


def quote_all(texts: list[str]) -> str:
    shown = [quote_heading(text) for text in texts[:_MOST_NAMED]]
    return listing(shown + [f"{len(texts) - _MOST_NAMED} more"] * (len(texts) > _MOST_NAMED))


class StrayTables:
    """A table is a row of words, and right under it a row of as many cells that holds a number."""

    def __init__(self) -> None:
        self.headers: list[list[str]] = []
        self._header: list[str] = []
        self._delimiter = ""
        self._rows: list[str] = []  # the first cell of each row under `_header`

    def feed(self, line: str) -> None:
        if len(line) > _LONGEST_LINE or len(self.headers) > _MOST_NAMED:
            return
        cells = split_row(line, self._delimiter) if self._header else []
        spare = len(cells) - len(self._header)
        if self._header and spare in {0, self._delimiter == ALIGNED} and any(map(split_number, cells)):
            if not self._rows:
                self.add(self._header)
            self._rows.append(cells[0].strip())
            return
        self.interrupt()
        if (delimiter := next(delimiters_of(line), None)) and not line.rstrip().endswith((";", "{", ",", ".")):
            cells = split_row(line, delimiter)
            self._header, self._delimiter = cells if is_header(cells) else [], delimiter

    def add(self, header: list[str]) -> None:
        self.headers.append([cell.strip() for cell in header if cell.strip()])

    def take_rows(self) -> list[str]:
        """For a reader that knows a table only by a later row: the rows that it has missed."""
        rows = self._rows
        if rows:
            self.headers.pop()
        self.interrupt()
        return rows

    def interrupt(self) -> None:
        self._header, self._rows = [], []
