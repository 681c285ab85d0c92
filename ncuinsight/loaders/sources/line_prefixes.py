"""Learns what a job's log puts before each line from what stands before ncu's own lines, and takes it off.

A prefix is a clock, which is thrown away, and a tag, which tells the output of one rank from another's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, pairwise

from msgspec import Struct

from ncuinsight.loaders.sources.windows import take_windows

# Text whose place in ncu's line is known. A group's name ends in the number of spaces that ncu puts before it.
_LANDMARK = re.compile(
    r"""(?P<opening0>==(?:PROF|WARNING|ERROR|\d+)==\ |"ID","Process\ ID"|"Process\ ID","Process\ Name"
                   |"Domain","Range|\[\d+\]\ [^@\s\[]+@\S+$)
      | (?P<section4>Section:\ [A-Z]|Metric\ Name\ +Metric\ Unit\ )
      | (?P<row4>(?<=\ \ )(?:[a-z\d]+__[\w.]+|Duration|Achieved\ Occupancy)\ \ +\S*\ +\d[\d.,]*\ *$)""",
    re.VERBOSE,
)
_LANDMARK_HINTS = ("==", '"Process', '"Domain', "@", "Section: ", "Metric Name", "__", "Duration", "Achieved O")
# What ncu prints only in the midst of its results.
_INSIDE_RESULTS = re.compile(r'"\d*","|"<| *(?:Section: |Metric Name |-{5})| +\S.*  \d[\d.,]* *$')
# Of those, what cannot come first.
_AFTER_A_HEADING = re.compile(r'"\d*","| *(?:Metric Name |-{5})| {4}\S.*  \d[\d.,]* *$')
_HEADING = re.compile(r'"(?:ID|Process ID|Domain)",| *Section: ')
_CHANNELS = "stdout|stderr|DEBUG|INFO|WARNING|WARN|ERROR"  # one process writes to several
_MONTHS_AND_DAYS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM"
_TOKEN = re.compile(
    rf"""(?P<address>\d+\.\d+\.\d+\.\d+)
       | (?P<clock>\d+[-/]\d\d[-/]\d+|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:[-+]\d\d:?\d\d)?(?!\d)|\d+\.\d+|\d{{9,}}
                  |(?<![\w-])\d+(?=m?s\b))
       | (?P<date>\b(?:{_MONTHS_AND_DAYS})\b(?:\ +\d\d?\b(?!:))?)
       | (?P<channel>{_CHANNELS}|(?<=\d\d)[OE]\b)
       | (?P<number>\d+) | (?P<space>\s+) | (?P<text>[^\W\d]+?(?=std(?:out|err))|[^\W\d]+|.)""",
    re.VERBOSE,
)
_WORD = r"[^\s\[\]<>(){}|,\"]+"
_PATTERNS = {
    "id": _WORD,
    "clock": r" *\d(?:[-+\d/:.,]*\d)?",
    "date": rf"(?:{_MONTHS_AND_DAYS})(?: +\d\d?\b(?!:))?",
    "channel": f"(?:{_CHANNELS}|O|E)",
    "space": r"\s+",
}
# Without a line of ncu's to learn from, as around a typed table, only these are known for a prefix.
_COMMON_PREFIX = re.compile(
    r"\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? |\[?(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(?:[.,]\d+)?\]? (?![ ,;|])"
    r"|\[\d+,\d+\]<std(?:out|err)>:|\d{1,4}: |(?:> ?)+"
)
_END_OF_A_WORD = re.compile(r'[\s"]')
_LONGEST_PREFIX = 300
_MOST_PREFIXES = 256


class _Prefix(Struct, frozen=True):
    """`pattern` has a group for each number. `tag` is a format for them, with none for those that count time."""

    pattern: re.Pattern[str]
    tag: str
    gap: int
    length: int

    def split(self, line: str) -> tuple[str, str] | None:
        if not (found := self.pattern.match(line)):
            return None
        rest = line[found.end() :]
        text = rest.lstrip(" \t")
        if not text.startswith(('"', "==")):
            text = rest[min(self.gap, len(rest) - len(text)) :]
        return self.tag.format(*found.groups()), text


def split_tags(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each line's tag, which is empty where it has none, and the line without its prefix."""
    known: dict[str, _Prefix] = {}
    longest_first: list[_Prefix] = []
    for window, following in pairwise(chain(map(_attach_pieces, take_windows(lines, len)), [[]])):
        if _learn(known, window, following):
            longest_first = sorted(known.values(), key=lambda prefix: -prefix.length)
        # Unless many lines begin so, ">" closes a template's arguments in a line that was wrapped.
        marks = "0123456789[" + ">" * (sum(line.startswith(">") for line in window) > len(window) / 20)
        for line in window:
            for prefix in longest_first:
                if parts := prefix.split(line):
                    yield parts
                    break
            else:
                common = _COMMON_PREFIX.match(line) if line[:1] in marks else None
                yield "", line[common.end() :] if common else line


def _attach_pieces(lines: list[str]) -> list[str]:
    """Where a terminal wrapped a log, its longest lines go on in lines that lack the first word of all the others."""
    width = max(map(len, lines), default=0)
    goes_on = [False, *(len(line) == width for line in lines[:-1])]
    if sum(goes_on) < 2:
        return lines
    starts = [re.sub(r"\d+", "0", _END_OF_A_WORD.split(line, 1)[0]) for line in lines]
    ((usual, count),) = Counter(start for start, cut in zip(starts, goes_on, strict=True) if not cut).most_common(1)
    pieces = [cut and start != usual for start, cut in zip(starts, goes_on, strict=True)]
    if len(usual) < 2 or not re.search(r"[0:\]]", usual) or count < 0.8 * goes_on.count(False) or sum(pieces) < 2:
        return lines
    for line, following, start in zip(lines, lines[1:], starts[1:], strict=False):
        if start != usual and len(line) < width <= len(line) + len(following.partition(" ")[0]):
            return lines  # it was wrapped between words, or trimmed, and its spaces must be put back too
    joined: list[str] = []
    for line, is_piece in zip(lines, pieces, strict=True):
        joined.append(joined.pop().rstrip("\n") + line if is_piece else line)
    return joined


def name_tags(tags: Sequence[str]) -> list[str]:
    """The words in which each tag differs from the others. They may name hosts."""
    words = [re.findall(r"[^\s\[\]<>()|:,/]+", tag) for tag in tags]
    return [
        " ".join(word for at, word in enumerate(own) if any(other[at : at + 1] != [word] for other in words))
        for own in words
    ]


def _learn(known: dict[str, _Prefix], window: list[str], following: list[str]) -> bool:
    count, tried = len(known), set(known)
    ids = cache(lambda layout: _find_ids(layout, [*window, *following]))
    for line in window:
        if len(tried) < _MOST_PREFIXES and (text := _text_before_landmark(line)):
            tokens = _take_tokens(text, ids)
            pattern = ("" if tokens[0][0] == "id" else r"\s*") + "".join(_pattern_of(*token) for token in tokens)
            if tokens[-1][0] == "number":
                pattern += r"(?=\s|$)"
            if pattern not in tried:
                tried.add(pattern)
                gap = len(text) - len(text.rstrip())
                if prefix := _confirm(re.compile(pattern), tokens, gap, [*window, *following]):
                    known[pattern] = prefix
    return len(known) > count


def _take_tokens(text: str, find_ids: Callable[[str], Collection[int]]) -> list[tuple[str, str]]:
    pieces = re.split(f"({_WORD})", text.strip())  # every second one is a word
    gaps = (re.sub(r"(?:\\\s)+", r"\\s+", re.escape(gap)) for gap in pieces[::2])
    layout = f"({_WORD})".join(gaps) + r"[ \t]?" * (len(text) - len(text.rstrip()))
    ids = {2 * word + 1 for word in find_ids(layout)}
    tokens = []
    for is_id, run in groupby(enumerate(pieces), key=lambda piece: piece[0] in ids):
        found = _TOKEN.finditer("".join(piece for _, piece in run))
        tokens += [("id", "")] if is_id else [(token.lastgroup or "", token[0]) for token in found]
    return tokens


def _find_ids(layout: str, lines: list[str]) -> set[int]:
    """Find the words of a prefix that change in the midst of results, as a request's id does and a rank's name not."""
    pattern = re.compile(layout)
    rows = [(found.groups(), line[found.end() :]) for line in lines if (found := pattern.match(line))]
    ids = set()
    for place in range(pattern.groups):
        by_value = defaultdict(list)
        for values, text in rows:
            by_value[values[place]].append(text)
        never_return = len(list(groupby(values[place] for values, _ in rows))) < 1.1 * len(by_value)
        varied = never_return and len({re.sub(r"\d+", "0", value) for value in by_value}) > 2
        if varied and 0 < _share_with_a_heading(by_value.values()) <= 0.5:
            ids.add(place)
    return ids


def _text_before_landmark(line: str) -> str:
    """Empty unless it could be a prefix, unlike a table's cell, a diff's mark or a program's unfinished line."""
    head = line[: 2 * _LONGEST_PREFIX]
    if line[:1] in '"|' or not any(map(head.__contains__, _LANDMARK_HINTS)) or not (found := _LANDMARK.search(head)):
        return ""
    text = line[: found.start()].removesuffix(" " * int(str(found.lastgroup)[-1]))
    bare = text.strip()
    if bare in {"", "+", "-"} or len(text) > _LONGEST_PREFIX or text[-1] not in " \t:|]>)":
        return ""
    if found.lastgroup == "row4" and bare.replace(" ", "").isalpha():
        return ""
    return text


def _pattern_of(kind: str, text: str) -> str:
    if kind == "number":
        return r" *(\d+)"  # srun pads its labels to the width of the last rank's
    return _PATTERNS.get(kind) or re.escape(text)


def _confirm(pattern: re.Pattern[str], tokens: list[tuple[str, str]], gap: int, lines: list[str]) -> _Prefix | None:
    """A prefix stands before several lines, and before ncu's results, not only its messages."""
    rows = [(found.groups(), line[found.end() + gap :]) for line in lines if (found := pattern.match(line))]
    if len(rows) < 2 or not any(_INSIDE_RESULTS.match(text) for _, text in rows):
        return None
    tag, place = "", 0
    for kind, text in tokens:
        if kind == "number":
            tag += "" if _counts_time([(int(numbers[place][:18]), rest) for numbers, rest in rows]) else f"{{{place}}}"
            place += 1
        elif kind in {"text", "address", "space"}:
            tag += " " if kind == "space" else text.replace("{", "{{").replace("}", "}}")
    return _Prefix(pattern, tag if re.search(r"\w", tag) else "", gap, len(tokens))


def _counts_time(rows: list[tuple[int, str]]) -> bool:
    """A clock or a line number moves on in the midst of results. Ranks all begin alike."""
    by_value = defaultdict(list)
    for value, text in rows:
        by_value[value].append(text)
    if any(later < earlier for (earlier, _), (later, _) in pairwise(rows)):  # ranks, unless it is a clock's seconds
        return 0 < _share_with_a_heading(by_value.values()) < 0.5
    firsts = [texts[0] for texts in by_value.values()]
    if len({re.sub(r"[\d\s.,]", "", text) for text in firsts}) == 1 and (0 in by_value or len(rows) > len(firsts)):
        return False
    return any(_INSIDE_RESULTS.match(text) for text in firsts[1:])


def _share_with_a_heading(outputs: Iterable[list[str]]) -> float:
    """Of these sets of lines, the share that begin as results do, and not in their midst."""
    begun = [begins for texts in outputs if (begins := _begins_with_a_heading(texts)) is not None]
    return sum(begun) / len(begun) if begun else 0


def _begins_with_a_heading(texts: list[str]) -> bool | None:
    """None if the lines hold no results."""
    for text in texts:
        if _HEADING.match(text):
            return True
        if _AFTER_A_HEADING.match(text):
            return False
    return None
