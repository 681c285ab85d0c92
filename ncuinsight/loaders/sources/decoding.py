"""Bytes to clean lines, a few at a time."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import webencodings

from ncuinsight.errors import EXPORT_AGAIN, InputError
from ncuinsight.loaders import limits

# What a terminal hides and click leaves: a title or link, Buildkite's timestamps and Jenkins's notes.
_HIDDEN = re.compile(r"\x1b[\]_][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[8m[^\x1b]*")
_TO_PLAIN: dict[int, str] = dict.fromkeys((0, 0xFEFF, 0x200B), "")
# A table drawn with box characters becomes one drawn with bars and dashes.
_TO_PLAIN |= {box: "|" if chr(box) in "│┃║" else "-" for box in range(0x2500, 0x2571)}
# Normalising would make a footnote's mark or a power one more digit of its number.
_TO_PLAIN |= {ord(raised): f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}


def open_text(path: Path) -> TextIO:
    """Open a file as UTF-8, or as the UTF-16 that its byte-order mark names."""
    with path.open("rb") as stream:
        _, encoding = webencodings.decode(stream.read(3), "utf-8")
    return path.open(encoding=encoding.name, errors="replace")


def read_lines(path: Path, source: str) -> Iterator[str]:
    with open_text(path) as stream:
        while line := stream.readline(limits.LINE_CHARACTERS + 1):
            if len(line) > limits.LINE_CHARACTERS:
                cause = f"a line is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
                raise InputError(source, cause, EXPORT_AGAIN)
            yield line


def cleaned(lines: Iterable[str]) -> Iterator[str]:
    """Without colour codes and invisible characters, and with full-width forms and odd spaces made plain."""
    from click import unstyle

    for line in lines:
        if "\0" in line or not line.isascii():
            line = unicodedata.normalize("NFKC", line.translate(_TO_PLAIN))
        if "\x1b" in line:
            line = unstyle(_HIDDEN.sub("", line))
        yield line
