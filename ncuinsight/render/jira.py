"""The same comment in Jira's wiki markup."""

import re
from collections.abc import Iterable
from itertools import groupby

from ncuinsight import defaults
from ncuinsight.model.report import Results
from ncuinsight.render.comment import fit_comment
from ncuinsight.render.document import Block, Bullets, Code, Command, Folded, Heading, Line, Paragraph, Strong, Table
from ncuinsight.sanitise import printable

_ESCAPABLE = re.compile(
    r"""
      [][{}|!#@]                                            # links, macros, tables, images, lists and mentions
    | \* | (?<![A-Za-z0-9])[-_^~+] | [-_^~+](?![A-Za-z0-9]) # effects, which cannot begin or end inside a word
    | (?<=[A-Z0-9])-(?=\d) | (?<=[:;])[()]                  # issue keys and smileys
    | \((?=(?:[ynix/?]|on|off|flag|flagoff)\))              # icons
    | \?(?=\?) | (?<=\?)\?                                  # citations
    """,
    re.VERBOSE,
)
# No backslash undoes these, and Cloud shows a character reference as it is. An unseen character breaks them up.
_UNESCAPABLE = re.compile(
    r"""
      \\(?![A-Za-z0-9]) | \{(?=[A-Za-z]) | &(?=\#?\w+;)     # line breaks, macros in a table, character references
    | :(?=//|[pPD](?![A-Za-z0-9])) | (?i:mailto(?=:)|www(?=\.))
    | ^(?:h\d|bq)(?=\.)
    """,
    re.VERBOSE,
)
_WORD_JOINER = "\u2060"
# Cloud finds the cells of a row before it undoes escapes. These become their full-width forms there.
_CROSSES_CELLS = re.compile(r"[|!]|\[(?![^]]*\])")
_FULL_WIDTH = 0xFEE0


def to_jira(results: Results, *, private: bool = False, limit: int = defaults.COMMENT_CHARACTERS) -> str:
    """The whole verdict within `limit` characters. It never holds source text."""
    return fit_comment(results, write, private=private, limit=limit)


def escape(text: str) -> str:
    """Text for one line of wiki markup, where it can become no markup, link or mention, on Cloud or Data Center."""
    broken_up = _UNESCAPABLE.sub(rf"\g<0>{_WORD_JOINER}", printable(text).strip())
    return _ESCAPABLE.sub(r"\\\g<0>", broken_up)


def write(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(line, level):
            return f"h{level + 2}. {_line(line)}"
        case Paragraph(line):
            return _line(line)
        case Bullets(lines):
            return "\n".join(f"* {_line(line)}" for line in lines)
        case Table(header, rows):
            return "\n".join([_row(header, "||"), *(_row(row, "|") for row in rows)])
        case Command(text):
            # Nothing is escaped inside the macro, so text that could close it stays outside one.
            if "{" in text:
                return _piece(Code(text))
            return f"{{noformat}}\n{printable(text)}\n{{noformat}}"
        case Folded(title, blocks):
            return write([Heading([title], 3), *blocks]).rstrip()


def _line(line: Line) -> str:
    return " ".join(filter(None, map(_piece, line)))


def _piece(piece: str) -> str:
    if isinstance(piece, Strong):
        return _strong(piece)
    text = escape(piece)
    if text and isinstance(piece, Code):
        return "{{" + text + "}}" + piece.stop
    return text


def _strong(text: str) -> str:
    """Cloud undoes the escapes in bold text and then reads it again, so words that need one are left unstressed."""
    runs = groupby(printable(text).split(), key=lambda word: escape(word) == word)
    return " ".join(f"*{' '.join(words)}*" if inert else escape(" ".join(words)) for inert, words in runs)


def _row(cells: Iterable[str], bar: str) -> str:
    return bar + bar.join(f" {_piece(_confine(cell))} " for cell in cells) + bar


def _confine(cell: str) -> str:
    return type(cell)(_CROSSES_CELLS.sub(lambda found: chr(ord(found[0]) + _FULL_WIDTH), cell))
