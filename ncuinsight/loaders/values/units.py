"""Unit spellings, from ncu old and new, from nvprof and from people."""

import re
from functools import lru_cache
from typing import NamedTuple

COUNT = ""


class Unit(NamedTuple):
    """`base` is one of the catalogue's base units, and `scale` converts to it."""

    base: str
    scale: float = 1.0


_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15}
_PREFIXES |= {"kilo": 1e3, "mega": 1e6, "giga": 1e9, "tera": 1e12}
_PREFIXES |= {"ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30, "ti": 2.0**40}
_TIME_PREFIXES = {"": 1e9, "m": 1e6, "milli": 1e6, "u": 1e3, "micro": 1e3, "n": 1.0, "nano": 1.0}
_MULTIPLES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_COUNTED = "cycle|inst|instruction|warp|block|thread|sector|request|register|reg|sm|pass|passes|wavefront|cluster"

_TIME = re.compile(rf"({'|'.join(_TIME_PREFIXES)})(?:s|secs?|seconds?)")
_AMOUNT = re.compile(rf"({'|'.join(_PREFIXES)})(b|byte|hz|{_COUNTED})s?")
_NO_UNIT = frozenset({"", "-", "nan", "none", "n/a", "count", "ratio", "#"})


def is_blank_unit(text: str) -> bool:
    return text.strip().casefold() in _NO_UNIT


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit | None:
    """None for what is no unit. Prefixes are decimal, as in ncu, unless spelled like KiB."""
    text = "".join(re.sub("[μ\ufffd]", "u", text.casefold()).replace(" per ", "/").split())
    if text in _NO_UNIT:
        return Unit(COUNT)
    if text in {"%", "pct", "percent", "percentage"}:
        return Unit("%")
    if text in _MULTIPLES:
        return Unit(COUNT, _MULTIPLES[text])
    if time := _TIME.fullmatch(text):
        return Unit("ns", _TIME_PREFIXES[time[1]])
    above, _, below = re.sub(r"(?<=b)ps$", "/s", text).partition("/")
    amount = _AMOUNT.fullmatch(above)
    if not amount:
        return None
    scale, noun = _PREFIXES[amount[1]], amount[2]
    base = {"b": "byte", "byte": "byte", "hz": "hz"}.get(noun, COUNT)
    if time := _TIME.fullmatch(below):
        rate = {"b": "byte/s", "byte": "byte/s", "cycle": "hz"}.get(noun, "1/s")
        return Unit(rate, scale * 1e9 / _TIME_PREFIXES[time[1]])
    if not below or _AMOUNT.fullmatch(below):
        return Unit(base, scale)
    return None
