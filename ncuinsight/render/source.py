"""A kernel's source with what each line costs, and the sources of a pair side by side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import count, groupby, pairwise, takewhile

from markupsafe import Markup
from msgspec import Struct, field

from ncuinsight.model.code import Access, Code, Executed, Loop
from ncuinsight.model.instructions import SourceLine
from ncuinsight.model.opportunities import Location, Opportunity
from ncuinsight.model.results import KernelResult
from ncuinsight.sanitise import clip, printable

_LEAST_SAMPLES = 100  # with fewer, the ranking is chance
_MOST_LINES = 300
_MOST_BARE_INSTRUCTIONS = 16
_MOST_INSTRUCTIONS_OF_A_LINE = 32
_MOST_NOTES = 60  # loops, and as many accesses
_LONGEST_LINE = 200
_LONGEST_GAP = 8  # lines that became no code, such as comments, between two that did
_OUTSIDE = re.compile(r"[\w}]")  # a line that is not indented starts or ends another function
_CONSTANT = re.compile(r"(?:#\s*define\s+(\w+)\s+|(?:static )?const(?:expr)? (?:\w+ )+(\w+) ?= ?)[\d(]")

_Place = tuple[str, int]  # a file and a line; or, without line information, no file and an instruction's offset


class Line(Struct):
    """A line of source. Where the code has no line information, it is one instruction."""

    file: str
    number: int
    text: str = ""
    html: Markup = field(default_factory=Markup)
    share_pct: float = 0.0
    executed: list[Executed] = field(default_factory=list)
    listed: list[Executed] = field(default_factory=list)  # the costliest of those
    loops: list[Loop] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    flaws: list[tuple[Opportunity, Location]] = field(default_factory=list)

    @property
    def stalls(self) -> list[tuple[str, int]]:
        """The samples that it caused, by reason, the most first."""
        total = Counter[str]()
        for one in self.executed:
            total.update(one.caused)
        return (+total).most_common()

    @property
    def depth(self) -> int:
        """The loops around its most executed instruction."""
        busiest = max(self.executed, key=lambda one: one.instruction.executed, default=None)
        return len(busiest.loop.nest) if busiest and busiest.loop else 0


class Listing(Struct, frozen=True):
    lines: Sequence[Line]
    samples: int  # of the whole kernel; 0 where they are too few, and the shares are of the instructions executed
    duration_ns: float | None

    def time_of(self, line: Line | None) -> float:
        return (self.duration_ns or 0) * line.share_pct / 100 if line else 0.0

    def find(self, spot: Location) -> Line | None:
        return next((line for line in self.lines if any(spot is one for _, one in line.flaws)), None)

    def share_of(self, fix: str | None) -> float | None:
        """Add up the lines that have this fix's flaw; None if none has."""
        shares = [line.share_pct for line in self.lines if any(entry.fix == fix for entry, _ in line.flaws)]
        return sum(shares) if shares else None

    @property
    def left_out_pct(self) -> float:
        return 100 - sum(line.share_pct for line in self.lines)


def list_source(kernel: KernelResult, *, with_text: bool, most_instructions: int) -> Listing | None:
    """List the kernel's own lines, or the costliest of them. The rest of its files, such as host code, stays out."""
    code, table = kernel.code, kernel.launch.table
    if code is None or table is None:
        return None
    samples = sum(sum(one.caused.values()) for one in code.executed)
    samples = samples if samples >= _LEAST_SAMPLES else 0
    weights = {one: sum(one.caused.values()) if samples else one.instruction.executed for one in code.executed}
    lines = _annotate(kernel, code, weights)
    ranked = sorted(lines, key=lambda place: (not lines[place].flaws, -lines[place].share_pct))
    bare = [place for place in ranked if not place[0]][:_MOST_BARE_INSTRUCTIONS]
    own = [place for place in ranked if place[0]]
    texts = table.sources if with_text else {}
    context = _find_context(own[:_MOST_LINES], texts)
    places = sorted({*bare, *[*own, *context][:_MOST_LINES]})
    shown = [lines.get(place) or Line(*place) for place in places]
    _add_text(shown, texts)
    costliest = sorted((one for line in shown for one in line.executed), key=lambda one: -weights[one])
    for one in costliest if with_text else ():
        listed = lines[_locate(one.source, one.instruction.offset)].listed
        if most_instructions and len(listed) < _MOST_INSTRUCTIONS_OF_A_LINE:
            listed.append(one)
            most_instructions -= 1
    return Listing(shown, samples, kernel.launch.get("duration_ns"))


def align(before: Listing, after: Listing) -> list[tuple[Line | None, Line | None]]:
    """Match the lines of two sources by their text, as a diff does. Empty unless both have text."""
    old, new = ([line for line in side.lines if line.text.strip()] for side in (before, after))
    if not (old and new):
        return []
    old_texts, new_texts = ([" ".join(line.text.split()) for line in side] for side in (old, new))
    matcher = SequenceMatcher(None, old_texts, new_texts, autojunk=False)
    rows: list[tuple[Line | None, Line | None]] = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            rows += zip(old[start:end], new[new_start:new_end], strict=True)
        else:
            rows += [(line, None) for line in old[start:end]] + [(None, line) for line in new[new_start:new_end]]
    return rows


def _locate(source: SourceLine | None, offset: int) -> _Place:
    return (source.file, source.line) if source else ("", offset)


def _annotate(kernel: KernelResult, code: Code, weights: Mapping[Executed, int]) -> dict[_Place, Line]:
    lines: dict[_Place, Line] = {}

    def line_at(place: _Place) -> Line:
        return lines.get(place) or lines.setdefault(place, Line(*place))

    total = sum(weights.values())
    for one, weight in weights.items():
        line = line_at(_locate(one.source, one.instruction.offset))
        line.executed.append(one)
        line.share_pct += 100 * weight / total
    for loop in code.loops[:_MOST_NOTES]:
        line_at(_locate(loop.source, loop.offset)).loops.append(loop)
    for access in sorted(code.accesses, key=lambda access: -access.stalls_pct)[:_MOST_NOTES]:
        line_at(_locate(access.source, access.instructions[0].offset)).accesses.append(access)
    for entry in kernel.opportunities:
        for spot in entry.locations:
            source = SourceLine(spot.file, spot.line) if spot.file and spot.line else None
            line_at(_locate(source, spot.offset)).flaws.append((entry, spot))
    return lines


def _find_context(places: Iterable[_Place], texts: Mapping[str, Mapping[int, str]]) -> list[_Place]:
    """Find the constants that these lines use, the short stretches between them, and the braces that close them."""
    numbers: dict[str, list[int]] = defaultdict(list)
    for file, number in sorted(places):
        numbers[file].append(number)
    context = []
    for file, known in numbers.items():
        text = texts.get(file, {})
        gaps = (range(start + 1, end) for start, end in pairwise(known) if end - start <= _LONGEST_GAP + 1)
        between = [one for gap in gaps if not any(_OUTSIDE.match(text.get(one, "")) for one in gap) for one in gap]
        closing = [one for number in known for one in _find_closing(text, number)]
        words = set(re.findall(r"\w+", " ".join(text.get(number, "") for number in (*known, *between))))
        defined = ((number, _CONSTANT.match(line[:_LONGEST_LINE])) for number, line in text.items())
        constants = [number for number, found in defined if found and (found[1] or found[2]) in words]
        context += [(file, number) for number in (*constants, *between, *closing) if number in text]
    return context


def _find_closing(text: Mapping[int, str], number: int) -> Iterable[int]:
    return takewhile(lambda one: text.get(one, "").strip() == "}", count(number + 1))


def _add_text(lines: Sequence[Line], texts: Mapping[str, Mapping[int, str]]) -> None:
    for file, group in groupby(lines, key=lambda line: line.file):
        if file in texts:
            from ncuinsight.render.highlight import highlight

            part = list(group)
            for line in part:
                text = texts[file].get(line.number, "").rstrip().expandtabs(4)
                line.text = printable(clip(text, _LONGEST_LINE, keep_end=False))
            for line, html in zip(part, highlight([line.text for line in part], file), strict=True):
                line.html = html
