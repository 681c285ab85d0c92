"""Little's law for one SM, with latency that rises under load.

A block stays resident for its own latency plus its waits at five stations. Each wait grows as use / (1 - use), and
use grows with the rate at which blocks finish, so the rate that balances them is the root of one equation.
Times are in units of the measured duration.
"""

import math
from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from ncuinsight.gpu.calibration import Queues
from ncuinsight.model.estimates import Times, UnitLoad
from ncuinsight.perf.workload import Shape, Station, Workload

# At a roof, any small latency gives the measured duration, so the profile cannot show it. These floors are judgements.
_LEAST_LATENCY = 0.05  # of a block's stay
_LEAST_OF_UNQUEUED = 0.5  # of the time outside visible queues
_LEAST_OF_STAY = 0.3  # when the file shows no queues


class Scenario(Struct, frozen=True):
    """A way to run the kernel. `use` is each station's busy time; the latencies are factors on a block's own."""

    shape: Shape
    use: Mapping[Station, float]
    compute_latency: float = 1.0
    memory_latency: float = 1.0
    bursts: float | None = None  # as in a Change


class Pace(Struct, frozen=True):
    """`use` holds each station's use during a full wave."""

    speedup: float
    use: Mapping[Station, float]
    times: Times


class Network:
    """A workload's stations, with the block latency that reproduces its measured duration."""

    def __init__(self, work: Workload, queues: Queues) -> None:
        self._work, self._queues = work, queues
        self._as_measured = Scenario(work.shape, work.use)
        self._busy = (1 - work.ramp_share) * (1 - work.straggler_share)
        queueing = max(_LEAST_LATENCY, 1 - (work.queued_share or 0))
        self._unqueued = queueing * self._busy / max(1.0, work.shape.blocks / work.shape.resident)

    def pace(self, scenario: Scenario, *, exposes_latency: bool = False, stragglers: float = 1.0) -> Pace:
        """`exposes_latency`: the change takes away warps or queues that hid it. `stragglers` scales their time."""
        latency, measured = self._floored_baseline if exposes_latency else self._baseline
        duration, stay, own, memory = self._duration(latency, scenario)
        return self._pace(scenario, duration / measured, stay, stragglers, own / measured, memory / measured)

    @cached_property
    def times_now(self) -> dict[bool, Times]:
        """Today's, by whether a change exposes latency."""
        return {exposed: self.pace(self._as_measured, exposes_latency=exposed).times for exposed in (False, True)}

    @cached_property
    def counted(self) -> tuple[tuple[str, UnitLoad, float], ...]:
        return tuple((one.unit, one.load, one.fullness) for one in self._work.demands if one.load and one.fullness)

    def _pace(
        self, scenario: Scenario, relative_duration: float, stay: float, stragglers: float, own: float, memory: float
    ) -> Pace:
        """`own` is the part of the duration that is left without queues, and `memory` the waits for memory in that."""
        work, shape = self._work, scenario.shape
        # Long blocks set the end whenever they start, so the more idle time they cause, the less else matters.
        movable = self._busy * (1 - work.straggler_share)
        waiting = 1 - work.ramp_share - movable
        rate = min(shape.resident, shape.blocks) / stay / shape.blocks
        use = {station: rate * share for station, share in scenario.use.items()}
        parts = (movable * (own - memory), movable * memory, movable * (relative_duration - own))
        times = Times(work.ramp_share, stragglers * waiting, *parts)
        return Pace(1 / (work.ramp_share + stragglers * waiting + movable * relative_duration), use, times)

    def dram_latency(self, use: float) -> float:
        """Under this load, over the unloaded latency."""
        return 1 + self._dram_wait * use / (1 - use)

    @cached_property
    def _dram_wait(self) -> float:
        return self._queues.dram * (1 + self._queues.dram_turnaround * self._work.write_share)

    @cached_property
    def _baseline(self) -> tuple[float, float]:
        """A block's latency, and the duration that the model gives for it."""
        stay = self._busy / self._work.shape.waves
        low, high = _LEAST_LATENCY * stay, 1.3 * stay
        too_short, too_long = (self._duration(end, self._as_measured)[0] - self._busy for end in (low, high))
        latency = low if too_short >= 0 else high
        for _ in range(5 if too_short < 0 < too_long else 0):
            latency = (low * too_long - high * too_short) / (too_long - too_short)
            excess = self._duration(latency, self._as_measured)[0] - self._busy
            if excess < 0:
                low, too_short, too_long = latency, excess, too_long / 2
            else:
                high, too_long = latency, excess
        latency = min(latency, self._unqueued)
        return latency, self._duration(latency, self._as_measured)[0]

    @cached_property
    def _floored_baseline(self) -> tuple[float, float]:
        """Without a floor, a kernel at a roof would be promised full speed from a single block."""
        if self._work.queued_share is None:
            least = _LEAST_OF_STAY
        else:
            least = _LEAST_OF_UNQUEUED
        latency = max(self._baseline[0], least * self._unqueued)
        return latency, self._duration(latency, self._as_measured)[0]

    def _duration(self, latency: float, scenario: Scenario) -> tuple[float, float, float, float]:
        """The kernel's duration; a block's stay in a full wave; the duration without queues; its waits for memory."""
        shape, share = scenario.shape, self._work.memory_share
        memory = latency * share * scenario.memory_latency
        own = latency * (1 - share) * scenario.compute_latency + memory
        resident, full = shape.filled, shape.waves - 1
        last = shape.most_blocks - full * resident
        last_stay = self._stay(own, memory, scenario, last, (shape.blocks - full * resident) / last)
        if not full:
            return last_stay, last_stay, own, memory
        stay = self._stay(own, memory, scenario, resident, 1.0)
        in_step = math.pow(min(1.0, own / stay), self._queues.drift)
        drifted = shape.blocks / resident * stay + self._queues.drifted_tail * own
        rounds = in_step * (full + 1) + (1 - in_step) * (shape.blocks / resident + self._queues.drifted_tail)
        return in_step * (full * stay + last_stay) + (1 - in_step) * drifted, stay, rounds * own, rounds * memory

    def _stay(self, latency: float, memory: float, scenario: Scenario, resident: int, crowd: float) -> float:
        """A block's time on an SM that holds `resident`, while the average SM holds `crowd` times as many."""
        queues, shape, use = self._queues, scenario.shape, scenario.use
        blocks, warps = shape.blocks, resident * shape.warps_per_block
        per_scheduler = shape.warps_per_block / shape.schedulers
        least, stations = 1e-12 * latency, []
        if (issue := use["scheduler"] / blocks) > least:
            wait = queues.scheduler * issue / per_scheduler * _others(warps / shape.schedulers)
            stations.append((resident * issue, wait))
        if (l1 := use["l1"] / blocks) > least:
            stations.append((resident * l1, queues.l1 * l1 / shape.warps_per_block * _others(warps)))
        if (l2 := crowd * use["l2"] / blocks) > least:
            stations.append((resident * l2, queues.l2 * memory + queues.back_pressure * l2))
        if (dram := crowd * use["dram"] / blocks) > least:
            stations.append((resident * dram, self._dram_wait * memory + queues.back_pressure * dram))
        if (start := crowd * use["launch"] / blocks) > least:
            stations.append((resident * start, queues.back_pressure * start / 4))
        return _balance(latency, stations)


def _others(customers: float) -> float:
    """A warp does not queue behind itself."""
    return 1.001 - (1 / customers if customers > 1 else 1)


def _balance(latency: float, stations: list[tuple[float, float]]) -> float:
    """Solve t = latency + sum(wait * busy / (t - busy)), where busy / t is a station's use."""
    if not stations:
        return latency
    # The busiest station alone gives a quadratic, whose root is too small; Newton's steps climb from there.
    busy, wait = max(stations)
    stay = max((latency + busy + math.hypot(latency - busy, 2 * math.sqrt(wait * busy))) / 2, busy * (1 + 1e-9))
    for _ in range(20):
        excess, slope = latency - stay, 1.0
        for busy, wait in stations:
            idle = stay - busy
            queued = wait * busy / idle
            excess += queued
            slope += queued / idle
        if excess < 1e-4 * stay:
            break
        stay += excess / slope
    return stay
