"""The range around a fix's estimate. Most of the doubt is in how far the programmer's edit goes."""

import math

from ncuinsight.perf.change import Change
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.predict import NOISE, PAST_THE_ROOF
from ncuinsight.perf.ranges import UNTESTED_GPU

# As logarithms: noise, and the compiler's other schedule for the new code.
LEAST_BELOW = 0.07
LEAST_ABOVE = 0.1
_CLEARLY_MATTERS = 1.25
_MOST_WIDENED = 0.45  # of a spread; beyond that the doubt is in the edit, whatever the GPU and the capture
_SPARSE_CAPTURE = 1.5  # widens both sides; a judgement, since few fixes can be sized from the default sections


def doubt_below(speedup: float) -> float:
    """The larger a gain, the more of the kernel's time it uncovers, and the likelier a limit that lay hidden."""
    return math.pow(max(0.0, math.log(speedup)), 0.75)


def doubt_above(speedup: float) -> float:
    """From 0 to 1. Once a fix matters at all, an edit may go further than the typical one."""
    return min(1.0, max(0.0, math.log(speedup, _CLEARLY_MATTERS)))


def lowest_of(limits: Limits, speedup: float, *, rebuilds: bool) -> float:
    """`rebuilds`: the fix reorganises the kernel, and brings costs that today's profile cannot show."""
    constants = limits.calibration.fixes
    spread = LEAST_BELOW + (constants.rebuilt_below if rebuilds else constants.edited_below) * doubt_below(speedup)
    low = speedup / math.exp(_widened(limits, spread))
    if limits.blind_spot:  # the unit that the file cannot show may be full
        return min(low, 1 / NOISE)
    return low


def range_of(limits: Limits, change: Change, speedup: float, *, rebuilds: bool) -> tuple[float, float]:
    constants = limits.calibration.fixes
    spread = LEAST_ABOVE + (constants.rebuilt_above if rebuilds else constants.edited_above) * doubt_above(speedup)
    high = min(speedup * math.exp(_widened(limits, spread)), PAST_THE_ROOF**2 * _ceiling(limits, change))
    return lowest_of(limits, speedup, rebuilds=rebuilds), max(speedup * NOISE, high)


def _widened(limits: Limits, spread: float) -> float:
    widening = 1.0 if limits.calibration.tested else UNTESTED_GPU
    if limits.workload is None or not limits.workload.detailed:
        widening *= _SPARSE_CAPTURE
    return spread + (widening - 1) * min(spread, _MOST_WIDENED)


def _ceiling(limits: Limits, change: Change) -> float:
    """The speedup at which DRAM would be full."""
    dram = limits.load_of("dram")
    return 1 / max(1e-3, dram.fullness * change.work.get("dram", 1.0) if dram else 0.0)
