"""How a whole application's kernel time changed, and which kernels changed it. Times and counts are per run."""

import math
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

# What a pair of kernels rests on. A renamed kernel has one or more of the last three.
Basis = Literal["user", "name", "signature", "renumbered", "only-kernel", "similar-name", "order", "shape"]
Movement = Literal["slower", "faster", "more-launches", "fewer-launches", "added", "removed", "unchanged"]
DoubtKind = Literal[
    "other-conditions", "other-input", "incomplete", "missing-rank", "other-span", "ends-early", "all-alike"
]
# Other ways to read one change: run by run, in cycles, by the mean or the median launch, without what launches that
# went have saved, each new kernel against those that went, and as a larger input.
Reading = Literal["runs", "clock", "launches", "median", "removed", "replaced", "work"]
RegroupingKind = Literal["fused", "split", "replaced"]

BY_CHANCE_PCT = 5  # among many kernels, a few pass their noise by chance, but not this


class Contribution(Struct, frozen=True):
    """One kernel's part in the change of the total, over all its shapes. A name is None where the side lacks it."""

    before: str | None
    after: str | None
    short_name: str  # the later one, if it has two
    former_short_name: str | None  # where it was renamed
    before_ns: float
    after_ns: float
    before_launches: float
    after_launches: float
    from_launches_ns: float  # the launches gained or lost, at the earlier time of each
    change: Movement
    paired_by: tuple[Basis, ...] = ()
    new_operations: str = ""  # what an Inductor kernel's name gained, such as to_copy
    regrouping: int | None = None  # the place of the regrouping that it is part of
    comparison: int | None = None  # the place of the comparison that explains most of `from_duration_ns`

    @property
    def delta_ns(self) -> float:
        return self.after_ns - self.before_ns

    @property
    def change_pct(self) -> float:
        if self.before_ns:
            return percent_longer(self.before_ns, self.after_ns)
        return math.inf

    @property
    def from_duration_ns(self) -> float:
        """The rest of the difference: each launch takes another time."""
        return self.delta_ns - self.from_launches_ns


class Regrouping(Struct, frozen=True):
    """Kernels that became one, several, or others. `members` are places in the contributions."""

    kind: RegroupingKind
    members: tuple[int, ...]
    before_ns: float
    after_ns: float

    @property
    def delta_ns(self) -> float:
        return self.after_ns - self.before_ns


class CaptureDoubt(Struct, frozen=True):
    """Why a change in the total may come from the captures, and not from the code."""

    kind: DoubtKind
    side: Literal["before", "after"] | None = None  # the one that holds too little
    lacking: tuple[str, ...] = ()  # the kernels of which that side lacks a whole shape


class Slowdown(Struct, frozen=True):
    """How much longer a kernel or a total takes, in percent. Negative figures are gains."""

    pct: float
    readings: Mapping[Reading, tuple[float, ...]]
    noise_pct: float  # a rerun could make this much
    least_pct: float  # this much is under the timer's jitter, or the user ignores it
    rank: str | None = None
    before: tuple[str, ...] = ()  # the kernels concerned; none for a total
    after: tuple[str, ...] = ()

    def find_excess(self, limit_pct: float) -> "Excess | None":
        """Give None only if every reading is within the limit."""
        bound = max(limit_pct, self.least_pct)
        over = self.pct > bound
        for reading, found in self.readings.items():
            if any((pct > bound) != over for pct in found):
                return Excess(self, limit_pct, reading)
        return Excess(self, limit_pct, "noise" if self.pct <= round(self.noise_pct, 6) else None) if over else None


class Excess(Struct, frozen=True):
    """A slowdown of which some reading is over a limit. `unsure` says why it may be under it all the same."""

    slowdown: Slowdown
    limit_pct: float
    unsure: Reading | Literal["noise"] | None


class Gate(Struct, frozen=True):
    verdict: Literal["pass", "fail", "cannot-tell"]
    excesses: tuple[Excess, ...] = ()  # the certain ones first, then by size
    doubt: CaptureDoubt | None = None  # one that forbids a pass


class Application(Struct, frozen=True):
    """The kernel time of a before and an after. `contributions` add up to the difference, the largest first."""

    before_ns: float
    after_ns: float
    noise_pct: float
    outcome: Literal["faster", "slower", "unchanged", "incomparable"]
    contributions: tuple[Contribution, ...]
    regroupings: tuple[Regrouping, ...]
    before_runs: int
    after_runs: int
    complete: bool  # no side crashed, lacks files, ranks or durations, or seems cut short
    leads: bool  # the answer is about the total; for one kernel, it is about the pair
    doubt: CaptureDoubt | None = None
    ignored_ns: float = 0.0
    totals: tuple[Slowdown, ...] = ()  # one for each rank
    slowdowns: tuple[Slowdown, ...] = ()  # of the kernels, on each rank

    @property
    def delta_ns(self) -> float:
        return self.after_ns - self.before_ns

    @property
    def change_pct(self) -> float:
        return percent_longer(self.before_ns, self.after_ns)

    @property
    def hidden(self) -> Excess | None:
        """The rank or the reading that is clearly worse than the total, so that no answer reassures past it."""
        excesses = (total.find_excess(max(self.change_pct, 0) + BY_CHANCE_PCT) for total in self.totals)
        return max(filter(None, excesses), key=lambda excess: excess.slowdown.pct, default=None)

    @property
    def before_launches(self) -> float:
        return sum(entry.before_launches for entry in self.contributions)

    @property
    def after_launches(self) -> float:
        return sum(entry.after_launches for entry in self.contributions)

    @property
    def changed(self) -> list[Contribution]:
        return [entry for entry in self.contributions if entry.change != "unchanged"]

    @property
    def is_like_a_rerun(self) -> bool:
        """Whether the total stayed, and the kernels that passed their noise did so narrowly, as a few of many will."""
        return self.outcome == "unchanged" and all(abs(entry.change_pct) < BY_CHANCE_PCT for entry in self.changed)

    def net_ns(self, entry: Contribution) -> float:
        """Give a kernel's effect; for one that was fused, split or replaced, that of all the kernels concerned."""
        if entry.regrouping is None:
            return entry.delta_ns
        return self.regroupings[entry.regrouping].delta_ns

    @property
    def main(self) -> Contribution | None:
        """The changed kernel that moved the total most in the way that it went, or in any way if it stayed."""
        if self.outcome in ("faster", "slower"):
            direction = 1 if self.delta_ns > 0 else -1
            return max(self.changed, key=lambda entry: direction * self.net_ns(entry), default=None)
        return max(self.changed, key=lambda entry: (abs(self.net_ns(entry)), entry.delta_ns), default=None)


def percent_longer(before: float, after: float) -> float:
    """Rounded, so that exactly 10% longer does not pass a limit of 10 through floating-point error."""
    return round(100 * after / before - 100, 9)
