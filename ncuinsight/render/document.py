"""Content without markup. Every string in it is plain text, which each markup's writer escapes."""

from collections.abc import Sequence
from dataclasses import dataclass


class Strong(str):
    """Text to stress."""


class Code(str):
    """A name, to show exactly as it is. `stop` is the punctuation that follows it with no space."""

    stop = ""


Line = Sequence[str]  # pieces to join with spaces; empty ones are dropped


@dataclass(frozen=True, slots=True)
class Heading:
    line: Line
    level: int = 2


@dataclass(frozen=True, slots=True)
class Paragraph:
    line: Line


@dataclass(frozen=True, slots=True)
class Bullets:
    lines: Sequence[Line]


@dataclass(frozen=True, slots=True)
class Table:
    """`numeric` holds the places of the columns that align right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command on one line, already quoted."""

    text: str


@dataclass(frozen=True, slots=True)
class Folded:
    """Detail that stays closed where the markup can fold it. The title is ours, never a user's."""

    title: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Bullets | Table | Command | Folded
