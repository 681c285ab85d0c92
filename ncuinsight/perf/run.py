"""One kernel in one configuration, with the quantities that rules derive from its counters."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

from msgspec import Struct

from ncuinsight.code import read_code
from ncuinsight.gpu.occupancy import occupancy_of
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.code import Code
from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.findings import Evidence
from ncuinsight.model.forecast import Forecast
from ncuinsight.model.occupancy import Occupancy
from ncuinsight.model.profile import Launch
from ncuinsight.perf.forecast import forecast_of
from ncuinsight.perf.limits import Limits, limits_of
from ncuinsight.perf.roofs import FULL, NEARLY_FULL

_Value = TypeVar("_Value")


class Derived(Struct, frozen=True, eq=False):
    """A quantity computed from the counters; None where the file lacks them."""

    title: str
    unit: str
    compute: Callable[["Run"], float | None]

    def __post_init__(self) -> None:
        DERIVED[self.title] = self


DERIVED: dict[str, Derived] = {}  # by title, which leads from a figure back to its formula
Measure = str | Derived  # a string is a catalogue key


class Remembering:
    """Rules, fixes and the decision ask a run or a pair the same things, which are worked out once."""

    def once(self, compute: Callable[[Self], _Value]) -> _Value:
        if compute not in self._known:
            self._known[compute] = compute(self)
        known: _Value = self._known[compute]
        return known

    @cached_property
    def _known(self) -> dict[object, Any]:
        return {}


class Run(Remembering, Struct, frozen=True, dict=True):
    """`spread_pct` is how far the repeats' durations lie apart, or None without repeats."""

    launch: Launch
    spread_pct: float | None = None
    quartiles_ns: tuple[float, ...] = ()  # of the repeats' durations
    informed: Limits | None = None  # with what other runs in the input measured

    def get(self, measure: Measure) -> float | None:
        if isinstance(measure, str):
            return self.launch.get(measure)
        return self.once(measure.compute)

    def __getitem__(self, measure: Measure) -> float:
        value = self.get(measure)
        if value is None:
            raise KeyError(measure)
        return value

    def has(self, *measures: Measure) -> bool:
        for measure in measures:  # noqa: SIM110  # as in Launch.has
            if self.get(measure) is None:
                return False
        return True

    def total(self, *measures: Measure) -> float | None:
        if self.has(*measures):
            return sum(self[measure] for measure in measures)
        return None

    def product(self, *measures: Measure) -> float | None:
        if self.has(*measures):
            return math.prod(self[measure] for measure in measures)
        return None

    def per(self, measure: Measure, divisor: Measure, scale: float = 1.0) -> float | None:
        return ratio(self.get(measure), self.get(divisor), scale)

    def evidence(self, *items: Measure | tuple[Measure, float]) -> tuple[Evidence, ...]:
        """The measures that the run has; a tuple adds the threshold that was applied."""
        found = []
        for item in items:
            measure, threshold = item if isinstance(item, tuple) else (item, None)
            if (value := self.get(measure)) is not None:
                entry = CATALOGUE[measure] if isinstance(measure, str) else measure
                name = CATALOGUE[measure].ncu_names[0] if isinstance(measure, str) else None
                if (share := self._share_of_kernel(measure)) is not None:
                    value, threshold, name = value * share, threshold and threshold * share, None
                found.append(Evidence(entry.title, value, entry.unit, None, threshold and float(threshold), name))
        return tuple(found)

    def shown(self, measure: Measure) -> float | None:
        """Give the measure as a reader sees it everywhere."""
        value = self.get(measure)
        return value and value * (self._share_of_kernel(measure) or 1)

    def _share_of_kernel(self, measure: Measure) -> float | None:
        """ncu rates some units over their active cycles. Every figure of ours for a unit covers the whole kernel."""
        loads = (load for load in self.limits.counters if load.key == measure and load.load_pct != self[measure])
        return next((load.load_pct / self[measure] for load in loads), None)

    @property
    def code(self) -> Code | None:
        """What its machine code does; None where the input has none."""
        return read_code(self.launch)

    @cached_property
    def limits(self) -> Limits:
        return self.informed or limits_of(self.launch)

    @cached_property
    def forecast(self) -> Forecast:
        return forecast_of(self.limits)

    @cached_property
    def occupancy(self) -> Occupancy | None:
        return occupancy_of(self.launch)

    @property
    def loads(self) -> tuple[UnitLoad, ...]:
        return self.limits.loads

    def load_of(self, *units: str) -> UnitLoad | None:
        """The fullest of these units."""
        return self.limits.load_of(*units)

    def against_roof(self, load: UnitLoad) -> tuple[str, float]:
        """For evidence: the load's metric, and the value at which that metric would count as full."""
        return load.key, FULL * (self[load.key] / load.fullness if load.fullness else load.roof_pct)

    @property
    def at_roof(self) -> bool:
        return self.limits.fullness >= FULL

    @property
    def nearly_full(self) -> bool:
        return self.limits.fullness >= NEARLY_FULL

    @property
    def has_counters(self) -> bool:
        return bool(self.loads or self.launch.stalls)

    @property
    def warps(self) -> float | None:
        """The warps per SM that the kernel's resources allow."""
        if self.occupancy:
            return self.occupancy.warps_per_sm
        return self.get("theoretical_warps_per_sm")

    @property
    def blocks(self) -> int | None:
        """The blocks per SM that the kernel's resources allow."""
        if self.occupancy:
            return self.occupancy.blocks_per_sm
        return None

    @property
    def theoretical_pct(self) -> float | None:
        reported = self.get("theoretical_occupancy_pct")
        if reported is None and self.occupancy:
            return self.occupancy.theoretical_pct
        return reported

    def stall(self, *reasons: str) -> float | None:
        """Cycles per instruction spent on these reasons. A partial list holds the largest, so the rest count as 0."""
        stalls = self.launch.stalls
        if stalls:
            return sum(stalls.get(reason, 0.0) for reason in reasons)
        return None

    def stall_share(self, *reasons: str) -> float | None:
        whole = self.get("cycles_per_instruction")
        if self.has("stall_selected"):
            whole = sum(self.launch.stalls.values())
        return ratio(self.stall(*reasons), whole)

    def mostly_waits_on(self, *reasons: str) -> bool:
        """Whether these reasons outweigh all others that the file lists."""
        return 2 * (self.stall(*reasons) or 0) > sum(self.launch.stalls.values())


def ratio(value: float | None, divisor: float | None, scale: float = 1.0) -> float | None:
    if value is not None and divisor:
        return scale * value / divisor
    return None


def at_least(value: float | None, threshold: float) -> bool:
    """False for a missing value, which is neither large nor small."""
    return value is not None and value >= threshold


def below(value: float | None, threshold: float) -> bool:
    return value is not None and value < threshold


def within(change: float | None, factor: float) -> bool:
    """Whether a ratio is known and lies between 1/factor and factor."""
    return change is not None and 1 / factor <= change <= factor


def fade_in(value: float | None, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`, and 0 for a missing value. An estimate that follows it does not jump."""
    if value is None:
        return 0.0
    return min(1.0, max(0.0, (value - start) / (end - start)))
