"""The source lines behind a flaw, from the counters of each instruction."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct

from ncuinsight.code import read_lines
from ncuinsight.model.code import Code, Executed
from ncuinsight.model.opportunities import Location
from ncuinsight.perf.run import Run

_MOST_SHOWN = 4
_LEAST_SHARE_PCT = 5

Weights = Iterable[tuple[Executed, int]]
Locator = Callable[[Code], tuple[str, Weights]]  # what is weighed, and each one's weight


class ByOpcode(Struct, frozen=True):
    """Weighs each instruction whose opcode matches by one of its counts."""

    measure: str
    count: str
    opcodes: str = ".*"

    def __call__(self, code: Code) -> tuple[str, Weights]:
        matching = [one for one in code.executed if re.fullmatch(self.opcodes, one.opcode)]
        return self.measure, [(one, getattr(one.instruction, self.count)) for one in matching]


GLOBAL_LOADS = ByOpcode("global loads", "executed", r"(LDG|LDGSTS|LD)(\..*)?")


def locate(locator: Locator | None, run: Run) -> tuple[Location, ...]:
    """Find the lines that hold most of the flaw, the largest share first."""
    code = read_lines(run.launch)
    if locator is None or code is None:
        return ()
    measure, weights = locator(code)
    places: dict[Hashable, list[tuple[Executed, int]]] = defaultdict(list)
    for one, weight in weights:
        if weight:
            places[one.source or one.instruction.offset].append((one, weight))
    total = sum(weight for place in places.values() for _, weight in place)
    locations = []
    for place in places.values():
        worst, _ = max(place, key=lambda entry: entry[1])
        share_pct = 100 * sum(weight for _, weight in place) / total
        if share_pct >= _LEAST_SHARE_PCT:
            row = worst.instruction
            locations.append(Location(measure, share_pct, row.sass, row.offset, *worst.source or ()))
    return tuple(sorted(locations, key=lambda location: -location.share_pct)[:_MOST_SHOWN])
