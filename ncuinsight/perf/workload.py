"""One launch as the queueing model sees it: blocks per SM, and how full they keep each kind of unit."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from ncuinsight.gpu.calibration import Calibration
from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.profile import Launch
from ncuinsight.perf.fetch import HALF_FULL_SHARE, fetch_share
from ncuinsight.perf.roofs import FULL, active_share, clamp, dram_write_share, l2_is_streaming, working_share
from ncuinsight.perf.stalls import QUEUE_STALLS

Station = Literal["scheduler", "l1", "l2", "dram", "launch"]

AT_ROOF = 0.97  # a station's use at its practical roof; its queue is endless at 1

_ABSURD = 1e30  # no counter gets here, and products of such figures overflow
_STATIONS: dict[str, Station] = {
    "dram": "dram",
    "l2": "l2",
    "atomic": "l2",
    "memory": "l2",
    "l1": "l1",
    "shared": "l1",
    "load-store": "l1",
}


class Shape:
    """The grid as one SM sees it. The model reads these figures so often that they are worked out up front."""

    def __init__(self, blocks: float, resident: int, warps_per_block: int, schedulers: int) -> None:
        self.blocks = blocks  # that the average SM runs
        self.resident, self.warps_per_block, self.schedulers = resident, warps_per_block, schedulers
        self.most_blocks = math.ceil(blocks - 1e-9)  # on the SM that gets the most
        self.fits_at_once = self.most_blocks <= resident
        self.filled = self.most_blocks if self.fits_at_once else resident  # the blocks resident on the fullest SM
        self.waves = self.count_waves(resident)

    def count_waves(self, resident: int) -> int:
        return math.ceil(self.most_blocks / resident)


class Demand(Struct, frozen=True):
    """One reading of how long a station is busy, as a share of the measured duration."""

    unit: str
    station: Station
    use: float
    fullness: float  # 1 where the unit alone would stop any gain
    load: UnitLoad | None = None  # None for a queue that only the stalls or the waits show


class Workload(Struct, frozen=True):
    """Shares are of the measured duration. `use` runs from 0 to 1 at the measured speed."""

    shape: Shape
    demands: tuple[Demand, ...]
    use: dict[Station, float]
    memory_share: float  # of a warp's unqueued time, spent waiting for global or local memory
    write_share: float
    hit_share: float
    queued_share: float | None  # of a warp's time, seen to be spent in queues
    ramp_share: float
    straggler_share: float
    detailed: bool  # the capture has stall reasons and the pipes' counters

    @property
    def dram_use(self) -> float:
        """By DRAM's own counter."""
        return max((demand.use for demand in self.demands if demand.unit == "dram"), default=0.0)

    @property
    def roof_speedup(self) -> float:
        """The speedup that would bring the fullest unit to its roof."""
        return self.roof_after({})

    def roof_after(self, factors: Mapping[str, float]) -> float:
        """The same, once each unit's work is scaled by its factor."""
        return 1 / max(1e-3, *[demand.fullness * factors.get(demand.unit, 1.0) for demand in self.demands])

    def use_after(self, factors: Mapping[str, float], contention: float) -> dict[Station, float]:
        """Each station's busy time, once each unit's work is scaled by its factor."""
        changed = _add_up_use(self.demands, factors, contention)
        if max(self.use.values()) < 1:
            return changed
        measured = _add_up_use(self.demands, {}, contention)
        return {station: share / max(1.0, measured[station]) for station, share in changed.items()}


def workload_of(
    launch: Launch,
    calibration: Calibration,
    shape: Shape,
    counters: Sequence[UnitLoad],
    ramp_share: float,
    straggler_share: float,
    launch_use: float,
    *,
    hot_spot: bool,
) -> Workload | None:
    units = {load.unit for load in counters}
    shows_sm = any(station_of(unit) == "scheduler" or unit == "load-store" for unit in units)
    if not shows_sm or not any(station_of(unit) in ("dram", "l2") for unit in units):
        return None
    if max(map(abs, launch.metrics.values())) > _ABSURD:
        return None
    detailed = launch.has("stall_not_selected", "stall_long_scoreboard", "pipe_fp32_pct")
    demands = [
        *_counted_demands(launch, calibration, counters, detailed),
        Demand("launch", "launch", launch_use, launch_use),
    ]
    if detailed:
        demands.append(Demand("l1", "l1", _throttled(launch, calibration), 0.0))
        overdue = _overdue_share(launch, calibration)
        demands.append(Demand("l2", "l2", overdue / (overdue + calibration.queues.overdue_share), 0.0))
    if starved := fetch_share(launch):
        fullness = starved / (starved + HALF_FULL_SHARE)
        demands.append(Demand("fetch", "scheduler", AT_ROOF * fullness, fullness))
    if hot_spot:
        demands.append(Demand("atomic", "l2", AT_ROOF, AT_ROOF))
    use = station_use(demands, calibration.queues.pipe_contention)
    writes = dram_write_share(launch)
    return Workload(
        shape=shape,
        demands=tuple(demands),
        use=use,
        memory_share=_memory_share(launch, use),
        write_share=calibration.uncounted.write_share if writes is None else min(0.5, writes),
        hit_share=_hit_share(launch, use, detailed),
        queued_share=_queued_share(launch, shape, calibration),
        ramp_share=ramp_share,
        straggler_share=straggler_share,
        detailed=detailed,
    )


def station_of(unit: str) -> Station:
    return _STATIONS.get(unit, "scheduler")


def station_use(demands: Sequence[Demand], contention: float) -> dict[Station, float]:
    """Each station's busy time. None can have been busy for more than the whole duration."""
    return {station: min(share, 1.0) for station, share in _add_up_use(demands, {}, contention).items()}


def _add_up_use(demands: Sequence[Demand], factors: Mapping[str, float], contention: float) -> dict[Station, float]:
    use: dict[Station, float] = {"scheduler": 0.0, "l1": 0.0, "l2": 0.0, "dram": 0.0, "launch": 0.0}
    issue = pipe = 0.0
    for demand in demands:
        share = demand.use * factors.get(demand.unit, 1.0)
        if share > use[demand.station]:
            use[demand.station] = share
        if demand.unit == "issue":
            issue = max(issue, share)
        elif share > pipe and demand.station == "scheduler" and _holds_up_issue(demand):
            pipe = share
    use["scheduler"] = max(use["scheduler"], math.pow(issue**contention + pipe**contention, 1 / contention))
    return use


def _holds_up_issue(demand: Demand) -> bool:
    """The FP32 pipe takes an instruction a cycle, so only its slower half can."""
    return demand.unit != "compute" and demand.load is not None and demand.load.key != "pipe_fp32_pct"


def _counted_demands(
    launch: Launch, calibration: Calibration, counters: Sequence[UnitLoad], detailed: bool
) -> list[Demand]:
    working, streaming = working_share(launch, calibration), l2_is_streaming(launch)
    demands = []
    for load in counters:
        unit, fullness = load.unit, load.fullness
        station = station_of(unit)
        if streaming and load.key == "l2_throughput_pct":
            station = "dram"
            fullness *= 1 - calibration.queues.streaming_slack * clamp(1 - (fullness / FULL) ** 6)
        use = AT_ROOF * fullness * working
        if not detailed and station != "dram":
            use /= calibration.uncounted.contention
        demands.append(Demand(unit, station, use, fullness, load))
    return demands


def _hit_share(launch: Launch, use: dict[Station, float], detailed: bool) -> float:
    """L1's hit rate; in a coarse capture, by how much the caches are busier than DRAM."""
    if detailed and (hit_rate := launch.get("l1_hit_rate_pct")) is not None:
        return clamp(hit_rate / 100)
    return clamp(1 - use["dram"] / max(use["l1"], use["l2"], 1e-9))


def _throttled(launch: Launch, calibration: Calibration) -> float:
    """Warps meet a full queue into L1 only once the path behind it is close to full."""
    stalled, cycles = launch.get("stall_lg_throttle"), launch.get("cycles_per_instruction")
    if not stalled or not cycles or min(stalled, cycles) < 0:
        return 0.0
    return (active_share(launch) or 1.0) * stalled / (stalled + calibration.queues.throttle_share * cycles)


def _queue_cycles(launch: Launch) -> float:
    return sum(launch.metrics.get(f"stall_{reason}", 0) for reason in QUEUE_STALLS)


def _memory_share(launch: Launch, use: dict[Station, float]) -> float:
    waiting, cycles = launch.get("stall_long_scoreboard"), launch.get("cycles_per_instruction")
    if waiting is None or cycles is None:
        memory = max(use["dram"], use["l2"])
        return clamp(2 * memory / max(use["scheduler"], memory, 1e-9))
    # A warp at a barrier waits for others, which spend their time as it does.
    return clamp(waiting / max(1.0, cycles - (launch.get("stall_barrier") or 0) - _queue_cycles(launch)))


def _queued_share(launch: Launch, shape: Shape, calibration: Calibration) -> float | None:
    """Stalls at full queues, and whatever each load waits beyond DRAM's latency."""
    cycles, warps = launch.get("cycles_per_instruction"), launch.get("achieved_warps_per_sm")
    if not cycles or not warps or not launch.has("stall_not_selected"):
        return None
    queued = _queue_cycles(launch) / cycles + _overdue_share(launch, calibration)
    return clamp(queued) * clamp(warps / (shape.resident * shape.warps_per_block))


def _overdue_share(launch: Launch, calibration: Calibration) -> float:
    """The share of a warp's time by which its loads take longer than if each went to an idle DRAM, one at a time."""
    cycles, instructions = launch.get("cycles_per_instruction"), launch.get("instructions")
    if not cycles or not instructions or not launch.has("stall_long_scoreboard", "global_load_requests"):
        return 0.0
    loads = launch["global_load_requests"] + (launch.get("local_load_sectors") or 0)
    return clamp((launch["stall_long_scoreboard"] - calibration.timings.dram_cycles * loads / instructions) / cycles)
