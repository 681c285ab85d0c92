"""The queueing network for code that sheds work.

More warps keep a block's latency and lengthen the queues. A fix does the opposite: it empties a queue, and what counts
then is the latency that the queue hid. At a roof the duration does not show that, so it is built up from the
instructions and loads.
"""

import math
from functools import cached_property

from msgspec.structs import replace

from ncuinsight.code import read_code
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.gpu.calibration import Calibration
from ncuinsight.model.profile import Launch
from ncuinsight.perf.queueing import Network, Pace, Scenario
from ncuinsight.perf.roofs import NEARLY_FULL, clamp, distance_from_memory
from ncuinsight.perf.unloaded import unloaded_of
from ncuinsight.perf.workload import Demand, Shape, Station, Workload, station_of, station_use

_ROOF_SHARPNESS = 6  # how fast, as a station fills, the duration stops showing the latency
_SLOWEST_SECTOR_CYCLES = 2.5  # of an L2 slice: a scattered write that crosses to the other partition
_USUALLY_PRESENT = 0.9  # of the slots hold a warp; the swap of blocks is part of their latency
_COINCIDES_PCT = 0.5
_BLURRED = 0.2  # of the load
_BURSTY: tuple[Station, ...] = ("scheduler", "l1", "l2")


class RewrittenNetwork(Network):
    """Where latency and loads leave part of the duration unexplained, warps queued in bursts that averages hide."""

    def __init__(self, launch: Launch, work: Workload, calibration: Calibration) -> None:
        constants = calibration.fixes
        self._most = self._typical = None  # shares of a block's stay that are not queueing
        memory_share = work.memory_share
        if unloaded := unloaded_of(launch, calibration.timings):
            most = min(unloaded.waiting, unloaded.serial_loads)
            code = read_code(launch)
            in_flight = (code and code.loads_in_flight) or max(1.0, min(constants.loads_in_flight, unloaded.loads))
            overlapped = min(most, unloaded.serial_loads / in_flight)
            present = _share_present(launch, work)
            self._most = present * (unloaded.own + most)
            self._typical = present * (constants.unqueued_own * unloaded.own + overlapped)
            memory_share = most / (unloaded.own + most)
        # A demand that is inferred from the stalls is a symptom of another unit's queue, and goes when that does.
        counted = (_unthrottled(demand, calibration) for demand in work.demands if demand.load or demand.fullness)
        demands = tuple(part for demand in counted for part in _attribute(launch, _credible(launch, demand), work))
        use = station_use(demands, calibration.queues.pipe_contention)
        self.work = replace(work, demands=demands, use=use, memory_share=memory_share)
        super().__init__(self.work, calibration.queues)

    def pace(self, scenario: Scenario, *, exposes_latency: bool = False, stragglers: float = 1.0) -> Pace:
        latency, explained = self._unloaded_baseline
        duration, stay, own, memory = self._duration(latency, scenario)
        bursts = max(0.0, self._busy - explained)
        left = scenario.bursts
        if left is None:
            station = max(_BURSTY, key=self.work.use.__getitem__)
            left = min(1.0, scenario.use[station] / max(self.work.use[station], 1e-9))
        # They are spread over more SMs, and further warps work through them.
        left *= min(1.0, _crowding(scenario.shape) / _crowding(self.work.shape))
        left *= min(1.0, _warps(self.work.shape) / _warps(scenario.shape))
        duration += bursts * left
        today = explained + bursts
        relative = duration / today
        # The long blocks run the new code too. More blocks of the old code do not shorten them.
        if scenario.shape.blocks <= self.work.shape.blocks:
            stragglers *= relative
        return self._pace(scenario, relative, stay, stragglers, own / today, memory / today)

    @cached_property
    def _unloaded_baseline(self) -> tuple[float, float]:
        """A block's latency, and the duration that the model gives for it."""
        if self._most is None or self._typical is None:
            return self._floored_baseline
        shape, use = self.work.shape, self.work.use
        stay = self._busy / max(1.0, shape.blocks / shape.resident)
        seen = min(self._baseline[0], self._most * stay)
        fullest = max(*use.values(), _crowding(shape) * max(use["scheduler"], use["l1"]))
        at_roof = min(1.0, fullest) ** _ROOF_SHARPNESS
        typical = self._typical * stay
        latency = math.pow(max(seen, typical), 1 - at_roof) * math.pow(typical, at_roof)
        return latency, self._duration(latency, self._as_measured)[0]


def _share_present(launch: Launch, work: Workload) -> float:
    """The stalls are shares of a warp's own time, which is less than its slot's where blocks queue to start.

    Slots that wait for their block's slowest warp are empty too, but that wait is latency.
    """
    achieved, shape = launch.get("achieved_warps_per_sm"), work.shape
    if not achieved or achieved < 0:
        return 1.0
    empty = clamp(1 - achieved / (_USUALLY_PRESENT * _warps(shape)))
    return 1 - empty * clamp(work.use["launch"] / NEARLY_FULL)


def _warps(shape: Shape) -> int:
    return shape.filled * shape.warps_per_block


def _crowding(shape: Shape) -> float:
    """The fullest SM's work over the average one's."""
    return shape.most_blocks / shape.blocks


def _unthrottled(demand: Demand, calibration: Calibration) -> Demand:
    """Warps that queue for L1 show that its pipe is full, but not that shared memory's part of it would be alone."""
    if demand.unit not in ("shared", "load-store") or demand.load is None or not demand.fullness:
        return demand
    left = min(1.0, demand.load.load_pct / calibration.roofs.unnamed / demand.fullness)
    return replace(demand, use=demand.use * left, fullness=demand.fullness * left)


def _credible(launch: Launch, demand: Demand) -> Demand:
    """Another process can busy L2 during one pass. That hardly matters until a fix has emptied the other units."""
    keys = ("l2_to_l1_bytes", "l1_to_l2_bytes", "l2_elapsed_cycles_total")
    if demand.unit != "l2" or not launch.has(*keys) or (launch.get("l2_atomic_max_pct") or 0) >= 1:
        return demand
    read, written, cycles = (launch[key] for key in keys)
    most = _SLOWEST_SECTOR_CYCLES * (read + written) / SECTOR_BYTES / max(cycles, 1.0)
    if demand.fullness <= most or demand.station == "dram":
        return demand
    return replace(demand, use=demand.use * most / demand.fullness, fullness=most)


def _attribute(launch: Launch, demand: Demand, work: Workload) -> list[Demand]:
    """Share compute throughput of no known pipe between arithmetic and the load and store pipe, as either may be it.

    A fix relieves the two differently, so a sharp line between them would make its estimate jump.
    """
    if demand.load is None or demand.load.key != "compute_throughput_pct":
        return [demand]
    distance = distance_from_memory(launch, (one.load for one in work.demands if one.load))
    arithmetic = clamp((distance - _COINCIDES_PCT) / (_COINCIDES_PCT + _BLURRED * demand.load.load_pct))
    shares = {"compute": min(1.0, 2 * arithmetic), "load-store": min(1.0, 2 * (1 - arithmetic))}
    return [
        Demand(unit, station_of(unit), share * demand.use, share * demand.fullness, demand.load)
        for unit, share in shares.items()
        if share
    ]
