"""Content without markup. Every string in it is plain text, which each markup's writer escapes."""

from collections.abc import Sequence

from msgspec import Struct


class Strong(str):
    """Text to stress."""


class Code(str):
    """A name, to show exactly as it is. `stop` is the punctuation that follows it with no space."""

    stop = ""


Line = Sequence[str]  # pieces to join with spaces; empty ones are dropped


class Heading(Struct, frozen=True):
    line: Line
    level: int = 2


class Paragraph(Struct, frozen=True):
    line: Line


class Bullets(Struct, frozen=True):
    lines: Sequence[Line]


class Table(Struct, frozen=True):
    """`numeric` holds the places of the columns that align right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: tuple[int, ...] = ()


class Command(Struct, frozen=True):
    """A shell command on one line, already quoted."""

    text: str


class Folded(Struct, frozen=True):
    """Detail that stays closed where the markup can fold it. The title is ours, never a user's."""

    title: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Bullets | Table | Command | Folded
