"""Turns the HTML tables of notebooks, wikis and ticket posts into rows of cells."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import count

from msgspec import Struct

_START = re.compile(r"(?i)<table[\s>]")
# The Markdown for what changes a value's meaning: a footnote's mark is no digit, nor is a value that is struck out.
_OPENING = {"br": " ", "sup": "[^", "del": "~~", "s": "~~", "strike": "~~", "pre": "\n```\n"}
_CLOSING = _OPENING | {"br": "", "sup": "]"}
_LONGEST_TABLE = 2**24
_WIDEST_SPAN = 100


class _Cell(Struct):
    is_heading: bool
    rows: int
    columns: int
    text: str = ""


class _Rows(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.inside = False
        self._cells: list[_Cell] = []
        self._from_above: dict[int, _Cell] = {}  # by column, the cells that span down into the next row
        self._header: list[str] = []
        self._header_is_written = False
        self._text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in {"table", "tr"}:
            self.end_row()
            self.inside = True
        elif tag in {"td", "th"}:
            self._cells.append(_Cell(tag == "th", _span(attrs, "rowspan"), _span(attrs, "colspan")))
        else:
            self.handle_data(_OPENING.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag in {"table", "tr"}:
            self.end_row()
        if tag == "table":
            self._write_header()
            self.lines.append("\n")
            self.inside, self._header, self._from_above = False, [], {}
        elif self._cells:
            self.handle_data(_CLOSING.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if self._cells:
            self._cells[-1].text += data
        else:
            self._text += data

    def end_row(self) -> None:
        if self._text.strip():  # a caption
            self.lines.append(f"{' '.join(self._text.split()).rstrip(':')}:\n")
        if self._cells:
            self._add(self._placed())
        self._cells, self._text = [], ""

    def _placed(self) -> list[_Cell]:
        """The row, with a cell that spans several places in each of them."""
        row = dict(self._from_above)
        free = (column for column in count() if column not in row)
        for cell in self._cells:
            for _ in range(cell.columns):
                row[next(free)] = cell
        for cell in {id(cell): cell for cell in row.values()}.values():
            cell.rows -= 1
        self._from_above = {column: cell for column, cell in row.items() if cell.rows}
        return [row[column] for column in sorted(row)]

    def _add(self, row: list[_Cell]) -> None:
        texts = [" ".join(cell.text.replace("|", "/").split()) for cell in row]
        if any("```" in cell.text for cell in row):  # pastes side by side: each goes under its heading
            self._header_is_written = True
            for at, cell in enumerate(row):
                self.lines += [f"{heading}:\n" for heading in self._header[at : at + 1]]
                self.lines += f"{cell.text}\n".splitlines(keepends=True)
        elif not all(cell.is_heading for cell in row):
            self._write_header()
            self._write(texts)
        elif len(self._header) == len(texts) and not self._header_is_written:  # "Time" above "before" and "after"
            self._header = [" ".join(dict.fromkeys(pair)).strip() for pair in zip(self._header, texts, strict=True)]
        else:
            self._write_header()
            self._header, self._header_is_written = texts, False

    def _write_header(self) -> None:
        if self._header and not self._header_is_written:
            self._write(self._header)
        self._header_is_written = True

    def _write(self, texts: list[str]) -> None:
        if len(set(texts)) == 1 < len(texts):  # a title across the table
            self.lines.append(f"{texts[0]}:\n")
        else:
            self.lines.append("|" + "|".join(f" {text} " for text in texts) + "|\n")


def _span(attrs: list[tuple[str, str | None]], name: str) -> int:
    text = dict(attrs).get(name) or ""
    if text.isdecimal():
        return max(1, min(int(text[:9]), _WIDEST_SPAN))
    return 1


def with_plain_tables(lines: Iterable[str]) -> Iterator[str]:
    """The lines, with each HTML table written as a Markdown one."""
    rows: _Rows | None = None
    for line in lines:
        if rows is None and "<" in line and not line.startswith('"') and _START.search(line):
            rows, size = _Rows(), 0
        if rows is None:
            yield line
            continue
        rows.feed(line)
        size += len(line)
        yield from rows.lines
        rows.lines.clear()
        if not rows.inside or size > _LONGEST_TABLE:
            rows = None
    if rows:
        rows.close()
        rows.end_row()
        yield from rows.lines
