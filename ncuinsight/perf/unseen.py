"""Limits that the default sections only hint at, and how far a gain from more warps can be trusted to go.

Each hint gives a hazard: the rate, per unit of log gain, at which such a kernel meets that limit. The gain that is
promised stops at one over the sum of the hazards. The range still reaches up to the gain without them.
"""

import math

from msgspec import Struct

from ncuinsight.gpu.calibration import Uncounted
from ncuinsight.model.estimates import Suspect
from ncuinsight.perf.idle_time import wait_cycles
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.workload import Workload

_SHARPNESS = 4
_LINK_SHOWS = 1.05  # two passes' readings of one counter differ by less
_LEAST_PCT = 0.05  # the printed figures stop at two decimals
# A GPU's L2 holds what its DRAM delivers in about this many cycles: 30,000 on an H100, 40,000 on an A100.
_L2_FILL_CYCLES = 30_000


class Hazard(Struct, frozen=True):
    rate: float
    suspect: Suspect  # the largest part of it

    def trusted(self, speedup: float) -> float:
        gain = math.log(speedup)
        return math.exp(gain / math.pow(1 + (gain * self.rate) ** _SHARPNESS, 1 / _SHARPNESS))


def hazard_of(limits: Limits, work: Workload, resident: float) -> Hazard | None:
    """At `resident` blocks of today's size per SM. None where the capture counts these things."""
    launch, fitted = limits.launch, limits.calibration.uncounted
    keys = ("compute_throughput_pct", "l1_throughput_pct", "dram_throughput_pct")
    if limits.caches is not None or not launch.has(*keys):
        return None
    sm, l1, dram = (max(launch[key], _LEAST_PCT) for key in keys)
    rates: dict[Suspect, float] = {
        "reuse": _reuse(limits, work, fitted, resident, l1, dram),
        "scatter": _scatter(fitted, sm, l1, dram),
        "queue": _queue(limits, work, fitted, (l1 + dram) / sm) + _updates(limits, fitted, sm, dram),
    }
    return Hazard(sum(rates.values()), max(rates, key=rates.__getitem__))


def held_in_l2(limits: Limits, work: Workload, resident: float) -> float:
    """The DRAM traffic of the blocks that are resident at once, in L2 sizes. The default sections are enough."""
    dram, cycles = (limits.launch.get(key) or 0 for key in ("dram_throughput_pct", "elapsed_cycles"))
    return dram / 100 * cycles / _L2_FILL_CYCLES * resident / work.shape.blocks


def _reuse(limits: Limits, work: Workload, fitted: Uncounted, resident: float, l1: float, dram: float) -> float:
    """L1 is busier than one pass over the data would make it, and the resident blocks' data is about to fill L2."""
    held = held_in_l2(limits, work, resident)
    return fitted.reuse_hazard * _past(held, fitted.reuse_fills_l2) * _past(l1 / dram, fitted.reuse_l1_per_dram)


def _scatter(fitted: Uncounted, sm: float, l1: float, dram: float) -> float:
    """Each instruction moves much data, and L1 works harder for it than wide, coalesced loads would make it."""
    return (
        fitted.scatter_hazard
        * _past(dram / sm, fitted.scatter_dram_per_sm)
        * _past(l1 / dram, fitted.scatter_l1_per_dram)
    )


def _queue(limits: Limits, work: Workload, fitted: Uncounted, memory_per_sm: float) -> float:
    """Warps take longer for each operation than latency would explain, given how much memory they use."""
    cycles = wait_cycles(limits.launch, work.shape.schedulers)
    if cycles is None or cycles <= 0 or work.detailed:
        return 0.0
    explained = fitted.arithmetic_wait_cycles + fitted.memory_wait_cycles * memory_per_sm
    return math.pow(min(cycles / explained, 10), _SHARPNESS)


def _updates(limits: Limits, fitted: Uncounted, sm: float, dram: float) -> float:
    """The link between L2's partitions is busier than DRAM's traffic makes it: atomics cross it, and fill it early.

    That link is the one part of L2's throughput that memory throughput leaves out.
    """
    l2, memory = limits.launch.get("l2_throughput_pct"), limits.launch.get("memory_throughput_pct")
    if not l2 or not memory or l2 < _LINK_SHOWS * memory or l2 < 2 * sm:
        return 0.0
    return _past((l2 / dram / fitted.update_l2_per_dram) ** 3, 1) / max(0.02, math.log(fitted.update_link_roof / l2))


def _past(value: float, threshold: float) -> float:
    """From 0 well under the threshold to 1 well over it."""
    return 1 / (1 + math.pow(threshold / max(value, 1e-9), 1.5 * _SHARPNESS))
