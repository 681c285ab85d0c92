"""The range around an estimate, which should hold the truth nine times in ten."""

import math
from operator import attrgetter, mul

from msgspec.structs import replace

from ncuinsight.gpu.calibration import Spread
from ncuinsight.model.change import Change
from ncuinsight.model.estimates import Doubt, Estimate
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.workload import Workload

NOISE = 1.02  # between two runs of one configuration
_UNTESTED_GPU = 1.5  # widens both sides; a judgement, since only Hopper was measured
_MOST_WIDENED = 0.45  # of a spread; beyond that the doubt is in the change, whatever the GPU and the capture
_FEW_WAVES = 8  # fewer add no more doubt
_SHORTEST_NS = 1500  # of any launch
_weights_of = attrgetter(*Doubt._fields)


def with_range(
    limits: Limits, change: Change, estimate: Estimate, below: float, above: float, widening: float = 1.0
) -> Estimate:
    """Reach down and up by these logarithms from the readings that `estimate` spans, but not past a physical roof."""
    if not limits.calibration.tested:
        widening *= _UNTESTED_GPU
    if widening != 1:
        below, above = (spread + (widening - 1) * min(spread, _MOST_WIDENED) for spread in (below, above))
    roof = physical_roof(limits, change)
    speedup = min(estimate.speedup, roof)
    low, high = min(estimate.low, speedup) / math.exp(below), max(estimate.high, speedup) * math.exp(above)
    return replace(estimate, speedup=speedup, low=low, high=min(high, max(roof, NOISE)))


def exactly(estimate: Estimate, speedup: float) -> Estimate:
    """Give the estimate this speedup, and no range yet."""
    return replace(estimate, speedup=speedup, low=speedup, high=speedup)


def physical_roof(limits: Limits, change: Change) -> float:
    """The speedup at which DRAM would run at its nominal peak, or the launch would take no longer than an empty one."""
    roof = (limits.launch.get("duration_ns") or math.inf) / _SHORTEST_NS
    dram = limits.load_of("dram")
    if dram and (busy_pct := dram.load_pct * change.work.get("dram", 1.0)):
        roof = min(roof, 100 / busy_pct)
    return max(1.0, roof)


def doubt_of(limits: Limits, work: Workload, modelled: float, speedup: float, offered: float, held: float) -> Doubt:
    """`offered` is the factor on the resident warps, and `held` their data in blocks of today's size."""
    change, denied = abs(math.log(modelled)), abs(math.log(offered / modelled))
    if offered >= 1:
        change, denied = min(change, 1.0), min(denied, 1.0)  # beyond this, a larger gain is no less sure
    step = min(1.5, abs(math.log(offered)))
    knee = min(change, denied)
    crowding = work.hit_share * work.memory_share * step
    overflow = limits.caches.exposure(held) * step if limits.caches else 0.0
    queued = work.memory_share * (work.queued_share or 0) * step
    few_waves = step / max(work.shape.waves, _FEW_WAVES)
    scatter = limits.dram_scatter * min(1.0, step)
    return Doubt(change, denied, knee, crowding, overflow, queued, few_waves, scatter, math.log(modelled / speedup))


def spreads_of(limits: Limits, work: Workload, doubt: Doubt, *, fewer: bool) -> tuple[float, float]:
    """The fitted reach below and above a forecast for unchanged code, as logarithms."""
    ranges = limits.calibration.ranges
    if fewer:
        below, above = ranges.fewer_below, ranges.fewer_above
    elif work.detailed:
        below, above = ranges.full_below, ranges.full_above
    else:
        below, above = ranges.default_below, ranges.default_above
    return _weigh(doubt, below), _weigh(doubt, above)


def _weigh(doubt: Doubt, spread: Spread) -> float:
    return spread.floor + sum(map(mul, _weights_of(spread), doubt))
