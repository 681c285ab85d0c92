"""A comment for GitHub, Gitea and GitLab."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from ncuinsight import defaults
from ncuinsight.model.report import Results
from ncuinsight.render.comment import fit_comment
from ncuinsight.render.document import Block, Bullets, Code, Command, Folded, Heading, Line, Paragraph, Strong, Table
from ncuinsight.render.labels import MISSING
from ncuinsight.sanitise import printable

_LETTER = r"(?:[A-Za-z0-9]|[^\x00-\x7f])"
_PROSE = re.compile(rf"""[("']*(?:[+-](?=\d))?{_LETTER}+(?:(?:[-/']|(?<=\d)[.,](?=\d)){_LETTER}+)*%?[)"'.,;:?!]*""")
_REFERENCE = re.compile(r"[0-9a-fA-F]{7}|(?:[A-Z][A-Z0-9]+|[Gg][Hh])-\d|www\.")  # a commit, a ticket key, a site
_CALL, _ROW = r"\w[\w.]*\([^\s()]+(?:, [^\s()]+)+\)", r"\[+[^\[\]]*]+"
_WORD = re.compile(rf"{_CALL}\S*|[^\s\[]*{_ROW}(?:,? {_ROW})*\S*|\S+")  # a call is one word, and so is an array
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_PHONE_CHARACTERS, _CELL_PADDING = 39, 4


def to_markdown(results: Results, *, private: bool = False, limit: int = defaults.COMMENT_CHARACTERS) -> str:
    """The whole verdict within `limit` characters. It never holds source text."""
    return fit_comment(results, write, private=private, limit=limit)


def escape(text: str) -> str:
    """Text for one line of Markdown, where it can become no markup, link, mention, reference or quick action.

    Trackers find mentions and references after undoing backslashes, but never inside code. So every run of words
    that is not plain prose becomes a code span.
    """
    runs = groupby(_WORD.findall(printable(text)), key=_is_prose)
    line = " ".join(" ".join(words) if prose else _code_before_punctuation(" ".join(words)) for prose, words in runs)
    return _LIST_NUMBER.sub(r"\1\\\2", line)


def code(text: str) -> str:
    """A code span that nothing in `text` can end."""
    text = printable(text).strip()
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    if text:
        return f"{fence}{padding}{text}{padding}{fence}"
    return ""


def write(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _is_prose(word: str) -> bool:
    return bool(_PROSE.fullmatch(word)) and not _REFERENCE.search(word)


def _code_before_punctuation(text: str) -> str:
    ends_a_clause = text[-1] in ".,;:" and len(text.split()[-1]) > 1
    text, stop = (text[:-1], text[-1]) if ends_a_clause else (text, "")
    if aside := re.fullmatch(r"\(([^\s()]+)\)", text):
        return f"({code(aside[1])}){stop}"
    return code(text) + stop


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _block(block: Block) -> str:
    match block:
        case Heading(line, level):
            return f"{'#' * (level + 2)} {_line(line)}"
        case Paragraph(line):
            return _line(line)
        case Bullets(lines):
            return "\n".join(f"- {_line(line)}" for line in lines)
        case Table(header, rows) if not _fits_a_phone(block):
            # Another marker than that of bullets keeps the list apart from one that follows.
            items = "".join(f"\n* {_line(_list_cells(block, row))}" for row in rows)
            return f"{_line([f'{header[0]}:' if header[0] else ''])}\n{items}"
        case Table(header, rows, numeric):
            rule = "|" + "|".join(" ---: " if place in numeric else " --- " for place in range(len(header))) + "|"
            return "\n".join([_row(header), rule, *map(_row, rows)])
        case Command(text):
            return f"{_fence(text, 3)}sh\n{printable(text)}\n{_fence(text, 3)}"
        case Folded(title, blocks):
            return f"<details><summary>{title}</summary>\n\n{write(blocks)}\n</details>"


def _fits_a_phone(table: Table) -> bool:
    """A tracker breaks a cell's text only between words, and cuts off a table that is still too wide."""
    columns = zip(table.header, *table.rows, strict=True)
    widths = (max(map(len, re.split(r"\s|-(?=[a-z])", " ".join(column)))) for column in columns)
    return sum(width + _CELL_PADDING for width in widths) <= _PHONE_CHARACTERS


def _list_cells(table: Table, row: Sequence[str]) -> Line:
    """A row as a line of text, which wraps at any width. Its first figure is stressed."""
    pieces = [row[0]]
    for place, cell in enumerate(row[1:], 1):
        if cell not in ("", MISSING):
            title = f"{table.header[place]}:" if table.header[place] else ""
            pieces += ["·", title, Strong(cell) if place in table.numeric[:1] and not isinstance(cell, Code) else cell]
    return pieces if row[0] else pieces[2:]


def _line(line: Line) -> str:
    return " ".join(filter(None, map(_piece, line)))


def _piece(piece: str) -> str:
    if isinstance(piece, Code):
        return code(piece) + piece.stop
    text = escape(piece)
    if text and isinstance(piece, Strong):
        return f"**{text}**"
    return text


def _row(cells: Sequence[str]) -> str:
    # A bar ends a cell even inside code, and parsers disagree on one that follows two backslashes.
    return "| " + " | ".join(_piece(cell).replace("\\|", "\\ |").replace("|", "\\|") for cell in cells) + " |"
