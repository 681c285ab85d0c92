"""Rejoins the lines of ncu and ptxas that a terminal, a mail program or an editor wrapped.

The width is that of the longest line that looks like a result. A line is joined to the next only where its kind shows
that it is unfinished, so text that was never wrapped passes unchanged.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from ncuinsight.loaders.sources.windows import take_windows

Tagged = tuple[str, str]  # the tag of a log's line, and its text

_NARROWEST, _WIDEST_TERMINAL = 40, 400
_FEWEST_CUTS = 3
_MOST_PIECES_OF_A_HEADING = 200
_RESULT = re.compile(r'  +\S|ptxas |nvlink |-----|\|| *Section: |.*","|ID,Process ID,|\d+,\d+,[^\d,]')
_RULER = re.compile(r" *-----[- ]*$")
_REST_OF_A_RULER = re.compile(r" ?-[- ]*$")
_BEGINS_A_LINE = re.compile(r"==[A-Z]+==|```|\[\d+\] \S+@|ptxas |nvlink | *Section: |  +-----")
_PROSE = re.compile(r"  +(?:Section: |Table Name : |Warning: |Note: |(?:OPT|WRN|INF|ERR)   )| {10}\S")
_END_OF_A_HEADING = re.compile(r", ?(?:Context ?\d+, ?Stream ?\d+|Device ?\d+, ?CC ?\d+\.\d|Invocations ?\d+)$")
_BUILD_LINE = re.compile(r"(?:.{0,80}[ >])?(?:(?:ptxas|nvlink) +info|\d+ bytes stack frame)")
_END_OF_A_BUILD_LINE = re.compile(r"(?:'sm_\w+'|':|loads|[sgl]mem|cmem\[\d+\]|barriers|registers|\d ?ms|size|\))$")
_BREAK_AT_A_SPACE = re.compile(r", (?:Context|Stream|Device|CC|Invocations)\n[\d(]|,\n[A-Za-z_]|\w\n[*&]|\nMetric ")
_ROW_OF_NCUS_CSV = re.compile(r'"(?:ID|Process ID|\d*)","')
_CSV_HEADER = re.compile(r'"?ID"?,"?Process ID')
_RESAVED_ROW = re.compile(r"ID,Process ID,|\d+,\d+,\d*[^\d,.]|,{9}")
_ENDS_IN_A_VALUE = re.compile(r"  [\d.,]+$")
_INDENT = re.compile(r"(?:  ){1,2}\n")
_NUMBER = re.compile(r" *[\d.,]+$")


class Rejoiner:
    """`unsure` says that figures were rejoined whose pieces may not fit together again."""

    def __init__(self) -> None:
        self.unsure = False
        self._width = 0
        self._between_words = self._prose_is_wrapped = self._csv_is_wrapped = False
        self._ruler: list[str] = []  # in pieces, while in a table that was wrapped
        self._above = ""

    def rejoin(self, lines: Iterable[Tagged]) -> Iterator[Tagged]:
        """Yield the lines as they were printed."""
        at = 0
        for window, following in pairwise(chain(take_windows(lines, lambda line: len(line[1])), [[]])):
            texts = [text for _, text in chain(window, following)]
            self._measure(texts)
            while at < len(window):
                text, pieces = self._join(texts, at) if 0 < self._width <= _WIDEST_TERMINAL else (texts[at], 1)
                self.unsure |= text.rstrip() == "    Metric Name"  # a table whose pieces were not found
                yield window[at][0], text
                at += pieces
            at -= len(window)

    def _measure(self, texts: list[str]) -> None:
        """Find the width, and whether lines were cut at it or between words."""
        results = [text.rstrip() for text in texts if _RESULT.match(text)]
        # A mail program lets a long word stick out.
        of_words = max((len(text) for text in results if " " in text.lstrip() or "," in text), default=0)
        self._width = max((len(text) for text in results if len(text) <= of_words + 1), default=0)
        if not 0 < self._width <= _WIDEST_TERMINAL:
            return
        full = [pair for pair in pairwise(map(str.rstrip, texts)) if self._was_full(*pair)]
        cuts = [
            len(text) < self._width - 1
            for text, following in full
            if _is_at_the_margin(following) and following[0] != '"' and _RESULT.match(text) and text[0] != "|"
        ]
        self._between_words = sum(cuts) > len(cuts) / 3
        # Unless most of ncu's advice is cut, what follows it is the program's output, which must not become part of it.
        prose = [_is_at_the_margin(following) for text, following in full if _PROSE.match(text)]
        self._prose_is_wrapped = sum(prose) >= max(_FEWEST_CUTS, len(prose) / 2)

    def _join(self, texts: list[str], at: int) -> tuple[str, int]:
        """Give the whole line that starts here, and the number of its pieces."""
        first = texts[at]
        goes_on = at + 1 < len(texts) and _is_at_the_margin(texts[at + 1])
        if goes_on and _INDENT.fullmatch(first) and self._was_full(first, texts[at + 1]):
            texts[at + 1] = first.rstrip("\n") + texts[at + 1]  # a word too long for the line left its indent behind
            text, taken = self._join(texts, at + 1)
            return text, taken + 1
        if at + 1 == len(texts) or not (self._ruler or goes_on or first.startswith(('"', "|"))):
            self._above = first
            return first, 1
        rest = (texts[place].rstrip() for place in range(at + 1, len(texts)))
        first = first.rstrip()
        if _CSV_HEADER.match(first):
            self._csv_is_wrapped = re.match(r'[ ,"]{0,3}[A-Za-z]', texts[at + 1]) is not None
        if _BUILD_LINE.match(first):
            pieces = _take(first, rest, self._continues_build_line)
        elif self._csv_is_wrapped and _RESAVED_ROW.match(first):  # only the next row shows where this one ends
            pieces = _take(first, rest, lambda _, piece: _is_at_the_margin(piece) and not _RESAVED_ROW.match(piece))
            self.unsure = True
        elif _RULER.match(first):
            pieces = _take(first, rest, self._continues_ruler)
            below_rows = bool(self._ruler) and not self._above.lstrip().startswith("Metric Name")
            closes = below_rows or first.lstrip().startswith("----- ")  # the line between two pieces of advice
            self._ruler = pieces if len(pieces) > 1 and not closes else []
        elif self._ruler and first.strip() and not _BEGINS_A_LINE.match(first):
            pieces = _take(first, rest, self._continues_row)
        else:
            self.unsure |= bool(self._ruler)  # a wrapped table breaks off
            self._ruler = []
            pieces = self._take_heading(texts, at) or _take(first, rest, self._continues_other)
        self._above = self._glue(pieces)
        if len(pieces) == 1:
            return texts[at], 1
        trimmed = first.startswith('"') and min(map(len, pieces[:-1])) < self._width - 1
        of_figures = bool(self._ruler) or first.startswith('"')
        self.unsure |= self._width < _NARROWEST or trimmed or (self._between_words and of_figures)
        return self._above + "\n" * texts[at + len(pieces) - 1].endswith("\n"), len(pieces)

    def _take_heading(self, texts: list[str], at: int) -> list[str]:
        """The pieces of the line that names a launch; empty if none starts here."""
        first = texts[at].rstrip()
        if not re.match(r"  \S|(?:void )?[\w:]+[<(]", first):
            return []
        pieces = _take(first, map(str.rstrip, texts[at + 1 : at + _MOST_PIECES_OF_A_HEADING]), self._continues_heading)
        return pieces if _END_OF_A_HEADING.search(self._glue(pieces[-3:])) else []

    def _continues_heading(self, pieces: list[str], piece: str) -> bool:
        ended = _END_OF_A_HEADING.search(self._glue(pieces[-3:])) and not re.match(r",|\d| ?Inv", piece)
        return not ended and _is_at_the_margin(piece) and self._was_full(pieces[-1], piece)

    def _continues_build_line(self, pieces: list[str], piece: str) -> bool:
        ended = _END_OF_A_BUILD_LINE.search("".join(pieces[-3:])) and not piece.startswith((",", ":"))
        return (
            not (ended or _BUILD_LINE.match(piece)) and _is_at_the_margin(piece) and self._was_full(pieces[-1], piece)
        )

    def _continues_ruler(self, pieces: list[str], piece: str) -> bool:
        return bool(_REST_OF_A_RULER.match(piece)) and piece != pieces[0] and self._was_full(pieces[-1], piece)

    def _continues_row(self, pieces: list[str], piece: str) -> bool:
        """Values are right-aligned, so a row has as many pieces as its ruler, unless it was wrapped between words."""
        has_value = _ENDS_IN_A_VALUE.search(f"  {pieces[-1]}") is not None
        enough = len(pieces) >= len(self._ruler)
        if _BEGINS_A_LINE.match(piece) or _RULER.match(piece) or (enough and has_value):
            return False
        indent = self._ruler[0].partition("-")[0]
        return not ((enough or has_value) and re.match(rf"{indent}[A-Za-z#]", piece))

    def _continues_other(self, pieces: list[str], piece: str) -> bool:
        """Advice, a row of ncu's CSV or of a Markdown table, or a value whose digits were parted."""
        first, whole = pieces[0], "".join(pieces)
        if (_PROSE.match(first) and not self._prose_is_wrapped) or len(piece) > self._width:
            return False
        at_a_space = self._between_words or first.startswith('"')
        full = self._was_full(pieces[-1], piece) if at_a_space else len(pieces[-1]) >= self._width - 1
        full |= self._csv_is_wrapped and first.startswith('"') and whole.count('"') % 2 == 1
        full |= first.startswith("|") and piece.endswith("|") and piece[0] != "|"  # its cells are padded
        return full and not _BEGINS_A_LINE.match(piece) and _is_unfinished(whole, piece)

    def _was_full(self, piece: str, following: str) -> bool:
        """Whether the next word would not have fitted."""
        return len(piece) + 1 + len(following.lstrip().partition(" ")[0]) >= self._width

    def _glue(self, pieces: list[str]) -> str:
        """Put back the spaces that were trimmed off the end of each piece."""
        if _BUILD_LINE.match(pieces[0]) and not any("(" in piece for piece in pieces):
            return "".join(pieces)  # a mangled name holds no space, and nothing else needs one
        parts = []
        some_end_early = not self._ruler and any(len(piece) < self._width - 1 for piece in pieces[:-1])
        for piece, following in pairwise(pieces):
            seam = piece.rpartition(" ")[2] + following.partition(" ")[0]
            in_a_word = not (self._between_words or some_end_early) or len(seam) > self._width
            at_a_space = _BREAK_AT_A_SPACE.search(f"{piece[-20:]}\n{following[:7]}")
            unit_then_value = self._ruler and re.match("[A-Za-z%]", piece[-1:]) and _NUMBER.match(following)
            if len(piece) >= self._width and in_a_word and not (unit_then_value or at_a_space):
                parts.append(piece)
            else:
                parts.append(piece + ("  " if self._ruler else " "))
        return "".join([*parts, pieces[-1]])


def _take(first: str, rest: Iterable[str], continues: Callable[[list[str], str], bool]) -> list[str]:
    pieces = [first]
    for piece in rest:
        if not continues(pieces, piece):
            break
        pieces.append(piece)
    return pieces


def _is_at_the_margin(text: str) -> bool:
    return not text.startswith("  ") and bool(text.strip()) and not _BEGINS_A_LINE.match(text)


def _is_unfinished(line: str, following: str) -> bool:
    if _ROW_OF_NCUS_CSV.match(line):
        if line.count('"') % 2:
            return not re.match(r'"\d+","\d+","', following)
        # A row of the details page ends in a comma, and the next names the same process.
        same_process = following.split('","', 3)[1:2] == line.split('","', 3)[1:2] != [""]
        return following.startswith(",") or (line.endswith(",") and following.startswith('"') and not same_process)
    if line.startswith("|"):
        return "|" in following and (not following.startswith("|") or not line.endswith("|"))
    if not _is_at_the_margin(following):
        return False
    if _PROSE.match(line):
        return following[0] in " 0123456789" or not line.endswith(".")
    return _NUMBER.match(following) is not None and _ENDS_IN_A_VALUE.search(line) is not None
