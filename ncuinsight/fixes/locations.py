"""The source lines behind a flaw, from the counters of each instruction."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ncuinsight.model.opportunities import Location, opcode_of
from ncuinsight.model.profile import SampledInstruction
from ncuinsight.perf.run import Run

_MOST_SHOWN = 4
_LEAST_SHARE_PCT = 5

Weights = Iterable[tuple[SampledInstruction, int]]
Locator = Callable[[Sequence[SampledInstruction]], tuple[str, Weights]]  # what is weighed, and each one's weight


@dataclass(frozen=True, slots=True)
class ByOpcode:
    """Weighs each instruction whose opcode matches by one of its counts."""

    measure: str
    count: str
    opcodes: str = ".*"

    def __call__(self, instructions: Sequence[SampledInstruction]) -> tuple[str, Weights]:
        matching = [one for one in instructions if re.fullmatch(self.opcodes, opcode_of(one.sass))]
        return self.measure, [(one, one.counts.get(self.count, 0)) for one in matching]


GLOBAL_LOADS = ByOpcode("global loads", "executed", r"(LDG|LDGSTS|LD)(\..*)?")


def locate(locator: Locator | None, run: Run) -> tuple[Location, ...]:
    """Find the lines that hold most of the flaw, the largest share first."""
    if locator is None:
        return ()
    measure, weights = locator(run.instructions)
    places: dict[Hashable, list[tuple[SampledInstruction, int]]] = defaultdict(list)
    for one, weight in weights:
        if weight:
            places[(one.file, one.line) if one.line else one.offset].append((one, weight))
    total = sum(weight for place in places.values() for _, weight in place)
    locations = []
    for place in places.values():
        worst, _ = max(place, key=lambda entry: entry[1])
        share_pct = 100 * sum(weight for _, weight in place) / total
        if share_pct >= _LEAST_SHARE_PCT:
            locations.append(
                Location(measure, share_pct, worst.sass, worst.offset, worst.file, worst.line, worst.source_text)
            )
    return tuple(sorted(locations, key=lambda location: -location.share_pct)[:_MOST_SHOWN])
