"""The source lines behind an opportunity, from a binary report's counters for each instruction."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ncuinsight.explain.advice import is_editable
from ncuinsight.fixes import Gain
from ncuinsight.model.opportunities import Location, opcode_of
from ncuinsight.model.profile import SampledInstruction
from ncuinsight.model.results import KernelResult

_MOST_SHOWN = 4
_LEAST_SHARE_PCT = 5

_Weights = Iterable[tuple[SampledInstruction, int]]


@dataclass(frozen=True, slots=True)
class _Locator:
    """Weighs each instruction whose opcode matches by one of its counts."""

    measure: str
    count: str
    opcodes: str = ".*"

    def __call__(self, instructions: Sequence[SampledInstruction]) -> tuple[str, _Weights]:
        matching = [one for one in instructions if re.fullmatch(self.opcodes, opcode_of(one.sass))]
        return self.measure, [(one, one.counts.get(self.count, 0)) for one in matching]


def _weigh_barriers(instructions: Sequence[SampledInstruction]) -> tuple[str, _Weights]:
    """A warp that waits at a barrier is sampled at the instruction after it."""
    weights, barrier = [], None
    for one in instructions:
        if barrier:
            weights.append((barrier, one.samples.get("barrier", 0)))
        if opcode_of(one.sass).startswith("BAR"):
            barrier = one
    return "waits at barriers", weights


_GLOBAL_LOADS = _Locator("global loads", "executed", r"(LDG|LDGSTS|LD)(\..*)?")
# By fix and form, or by fix alone.
_LOCATORS: dict[str, Callable[[Sequence[SampledInstruction]], tuple[str, _Weights]]] = {
    "coalesce": _Locator("excess sectors", "excess_sectors"),
    "coalesce/loads": _Locator("excess sectors of loads", "excess_sectors", r"LD.*"),
    "coalesce/stores": _Locator("excess sectors of stores", "excess_sectors", r"(?!LD).*"),
    "bank-conflicts": _Locator("excess wavefronts", "excess_wavefronts"),
    "divergence": _Locator("divergent branches", "divergent_branches"),
    "precision": _Locator(
        "FP64 instructions and conversions", "executed", r"D(ADD|MUL|FMA|SETP|MNMX).*|.*\.F64.*|MUFU\.\w+64H"
    ),
    "atomics": _Locator("atomic updates", "threads", r"(ATOM[GS]?|REDG?)(\..*)?"),
    "atomics/shared": _Locator("shared-memory atomics", "threads", r"ATOMS.*"),
    "wider-loads": _GLOBAL_LOADS,
    "reuse": _GLOBAL_LOADS,
    "reuse/shared": _Locator("shared-memory loads", "executed", r"LDS.*"),
    "local-memory": _Locator("local-memory accesses", "executed", r"(LDL|STL).*"),
    "barriers": _weigh_barriers,
    "fast-math": _Locator("special functions and their roundings", "executed", r"MUFU.*|F2I\.NTZ|FRND(\.TRUNC)?"),
    "tensor-cores": _Locator("multiply-adds", "executed", r"(FFMA|HFMA2|IDP)(?!\.MMA).*"),
}


def can_locate(kernel: KernelResult) -> bool:
    """Whether reading the kernel's instructions could give its user a line to edit."""
    return is_editable(kernel.launch) and any(entry.fix in _LOCATORS for entry in kernel.opportunities)


def locate(gain: Gain, instructions: Sequence[SampledInstruction]) -> tuple[Location, ...]:
    """Find the lines that hold most of the flaw, the largest share first."""
    locator = _LOCATORS.get(f"{gain.fix}/{gain.form}") or _LOCATORS.get(gain.fix)
    if locator is None:
        return ()
    measure, weights = locator(instructions)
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
