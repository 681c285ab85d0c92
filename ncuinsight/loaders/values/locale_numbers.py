"""Printed numbers in any locale, and the evidence that settles "1,234"."""

import math
import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

_SPACING = " '’`_\u00a0\u202f\u2009\u066c\ufffd"
_NUMBER = re.compile(rf"([-+]?)((?:\d|[.,]\d)(?:[\d.,]|[{_SPACING}](?=\d))*)(?:[eE]([-+]?\d{{1,3}}))?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:_\d{2,4})*_\d{3,4}")
_TO_UNDERSCORE = str.maketrans(dict.fromkeys(_SPACING, "_"))
_OTHER_MARK = {".": ",", ",": "."}
# What people put beside a value to stress it: emoji and their codes, arrows, daggers, and markup.
_MARKS = re.compile(
    r"(?<=[\w%*] )[↑↓⬆⬇▲▼🔺🔻🔥🚀✅]\ufe0f? ?[-+−]?[\d.]+ ?[%x×].*|"  # with the size of the change
    r"[\u200d†‡↑↓↗↘\u25a0-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff]+|:[a-z][a-z_\d]+:|^[*_`]+|[*_`!]{1,4}(?= |$)"
    r"|</?(?:b|i|u|strong|em|mark|code|br)/?>|\[\^?\w\]|<sup>\w</sup>|\s(?:<[-=]|←).*"
)
_LONGEST = 64
_LONGEST_CELL = 200
# With automatic units ncu prints six decimals after a point, whatever the locale.
_UNLOCALISED_STEP = 1e-6


class Number(NamedTuple):
    """`step` is the last digit's worth. `mark` is the decimal mark that the text shows or implies.

    An `ambiguous` number is read as if `mark` were decimal; were it grouping, the value is a thousand times that.
    """

    value: float
    step: float
    mark: str | None = None
    ambiguous: bool = False

    def as_grouped(self) -> "Number":
        return Number(float(round(self.value * 1000)), 1.0)


@lru_cache(maxsize=2**14)
def split_number(text: str) -> tuple[Number, str] | None:
    """The number that the text starts with, and the rest: "1.5 ms" gives 1.5 and "ms"."""
    if len(text) < _LONGEST_CELL and not text[:1].isalpha():
        text = _MARKS.sub("", text)
    text = text.strip().lstrip("~≈").replace("−", "-").replace("\u066b", ",")
    match = _NUMBER.match(text)
    if not match or match.end() > _LONGEST:
        return None
    sign, digits, exponent = match.groups()
    if not digits.isascii():
        digits = "".join(str(unicodedata.decimal(character, character)) for character in digits)
    number = _read_digits(digits.translate(_TO_UNDERSCORE))
    if number is None:
        return None
    if exponent:
        power = float(f"1e{exponent}")
        number = Number(float(f"{number.value * power:.15g}"), number.step * power, number.mark)
    if not math.isfinite(number.value) or not math.isfinite(number.step):
        return None
    return number._replace(value=-number.value) if sign == "-" else number, text[match.end() :].strip()


def _read_digits(digits: str) -> Number | None:
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0:
        return _assemble(digits, "", None)
    mark, whole, fraction = digits[last], digits[:last], digits[last + 1 :]
    if mark in whole:
        return _assemble(digits.replace(mark, "_"), "", _OTHER_MARK[mark])
    number = _assemble(whole.replace(_OTHER_MARK[mark], "_") or "0", fraction, mark)
    if number and len(fraction) == 3 and re.fullmatch(r"[1-9]\d{0,2}", whole):
        return number._replace(ambiguous=True)
    return number


def _assemble(whole: str, fraction: str, mark: str | None) -> Number | None:
    if not (whole.isdigit() or _GROUPED.fullmatch(whole)) or (fraction and not fraction.isdigit()):
        return None
    return Number(float(f"{whole.replace('_', '')}.{fraction}"), float(f"1e-{len(fraction)}"), mark)


def whole_numbers(text: str) -> list[int]:
    """The integers in a launch shape or a version, which no locale groups."""
    return [int(digits) for digits in re.findall(r"[0-9]{1,18}", text)]


class DecimalMarks:
    """The decimal marks that one file has shown, in each column and overall."""

    def __init__(self) -> None:
        self._by_column: defaultdict[str, set[str]] = defaultdict(set)
        self._in_file: set[str] = set()

    def observe(self, column: str, number: Number) -> None:
        if number.mark and not number.ambiguous:
            self._by_column[column].add(number.mark)
            if (number.mark, number.step) != (".", _UNLOCALISED_STEP):
                self._in_file.add(number.mark)

    def decimal_mark(self, column: str) -> str | None:
        """The mark that the column agrees on, else the one that the file agrees on, else None."""
        for marks in (self._by_column[column], self._in_file):
            if len(marks) == 1:
                return next(iter(marks))
        return None
