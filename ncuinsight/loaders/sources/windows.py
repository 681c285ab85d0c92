"""Cuts a text into stretches that are long enough to learn its layout from, and short enough to hold in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_Line = TypeVar("_Line")
_MOST_LINES, _MOST_CHARACTERS = 2000, 2**20


def take_windows(lines: Iterable[_Line], length_of: Callable[[_Line], int]) -> Iterator[list[_Line]]:
    window: list[_Line] = []
    size = longest = 0
    for line in lines:
        window.append(line)
        size += (length := length_of(line))
        longest = max(longest, length)
        may_go_on = length == longest and len(window) < 2 * _MOST_LINES  # as a wrapped line does
        if (len(window) >= _MOST_LINES and not may_go_on) or size >= _MOST_CHARACTERS:
            yield window
            window, size = [], 0
    yield window
