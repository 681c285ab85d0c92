"""What L1 and L2 keep when more warps share them, or when L1 shrinks.

A profile shows how much data a block touches and how often it hits, but not how long before a hit the data was last
used. So there are two readings. If blocks re-read their data over their whole lives, the hits go once the resident
blocks' data outgrows the cache. If the hits come soon after the miss, or from data that all blocks share, they fade
slowly. The counters make one reading or the other likelier.
"""

import math

from msgspec import Struct

from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.gpu.calibration import Calibration
from ncuinsight.gpu.occupancy import l1_bytes
from ncuinsight.model.estimates import Overflow, Traffic
from ncuinsight.model.profile import Launch
from ncuinsight.perf.roofs import clamp
from ncuinsight.perf.workload import AT_ROOF, Workload

_UNNOTICED = 0.05  # growth in misses that one profile cannot tell from none
_NEEDED = (
    "global_load_hit_sectors",
    "l2_to_l1_bytes",
    "l1_to_l2_bytes",
    "dram_read_bytes",
    "dram_write_bytes",
    "l2_size_bytes",
    "sm_count",
    "grid_size",
    "block_size",
)


class _Bytes(Struct, frozen=True):
    """Per block."""

    hits: float  # in L1
    misses: float
    from_dram: float
    to_dram: float
    to_l2: float
    written: float  # distinct bytes of global memory
    local: float  # distinct bytes of local memory

    @property
    def own(self) -> float:
        """What no other block had fetched before."""
        return min(self.from_dram, self.misses)

    @property
    def reusable(self) -> float:
        """The loads, less one hit a byte where little is written: that is the vector in a matrix-vector product."""
        only_reads = clamp(1 - 4 * (self.written + self.local) / self.own)
        return self.misses + max(0.0, self.hits - only_reads * self.own)


class Caches:
    """`rereads` is how likely it is that blocks re-read their data over their whole lives.

    `resident` is the data on an SM in blocks of today's size, and `l1_scale` the size of L1 over today's.
    """

    def __init__(self, launch: Launch, work: Workload, calibration: Calibration, l1_size: float) -> None:
        self._launch, self._work, self._calibration, self._curves = launch, work, calibration, calibration.caches
        self._bytes = data = _per_block(launch)
        self._reusable = data.reusable
        self._now = work.shape.filled
        self._also_in_l1 = data.written + data.local
        self.l1_size, self.l2_size = l1_size, launch["l2_size_bytes"]
        self.footprint = self._first_touches()
        sectors = (launch.get("l2_read_sectors") or 0) / (launch.get("l2_read_requests") or 1)
        self._live = self._live_share()
        whole_lines, private = clamp(sectors - 2.7), clamp((data.own / self.footprint - 0.2) / 0.6)
        gathered = _gathered_share(launch)
        partial_lines = clamp(gathered * self._curves.gathered + (1 - gathered) * self._curves.partial_lines)
        self.rereads = (whole_lines + (1 - whole_lines) * private * partial_lines) * self._live

    def overflowing(self, resident: float, l1_scale: float = 1.0) -> Traffic:
        """The traffic if blocks re-read their data."""
        data, curves = self._bytes, self._curves
        missed_now = self._misses(self.footprint, self._now * self._live)
        growth = self._misses(self.footprint, resident * self._live / l1_scale) / missed_now
        misses = min(self._reusable, data.misses * growth)
        lost_now = _lost(self._l2_pressure(self._now), curves.l2_half_lost, curves.l2_sharpness)
        lost = _lost(self._l2_pressure(resident), curves.l2_half_lost, curves.l2_sharpness)
        newly_lost = clamp((lost - lost_now) / (1.000001 - lost_now))
        return self._traffic(misses, data.from_dram * math.pow(max(1.0, misses / data.own), newly_lost))

    def fading(self, resident: float, l1_scale: float = 1.0) -> Traffic:
        """The traffic if the reuse is short-range or shared."""
        data, curves = self._bytes, self._curves
        size = (data.misses + self._also_in_l1) / self.l1_size
        crowding = max(resident * size / l1_scale, curves.fade_from) / max(self._now * size, curves.fade_from)
        if crowding == 1:
            return Traffic()
        exposed = data.hits / (data.hits + data.misses) * clamp(2 * data.own / data.misses)
        added = min(data.hits, data.misses * (math.pow(crowding, curves.fade) - 1))
        return self._traffic(data.misses + exposed * added, data.from_dram)

    def overflow(self, resident: float) -> Overflow:
        requested, likely = self._bytes.hits + self._bytes.misses, self.rereads > 0.5
        if self._l2_pressure(resident) > self._curves.l2_half_lost:
            return Overflow("l2", self._bytes.own, requested / self._bytes.own, likely)
        return Overflow("l1", self.footprint, requested / self.footprint, likely)

    def exposure(self, resident: float) -> float:
        """From 0 to 1: how much reuse there is to lose, and how nearly the resident data fills L2."""
        return min(1.0, self._l2_pressure(resident)) * min(1.0, math.log(self._reach(self.footprint)) / 2)

    def _l2_pressure(self, resident: float) -> float:
        data = self._bytes
        held = self._live * (data.from_dram + self._curves.l2_write_room * data.written + data.local)
        return resident * self._launch["sm_count"] * held / self.l2_size

    def _reach(self, footprint: float) -> float:
        """The factor by which misses grow when L1 keeps nothing."""
        return max(1.0001, self._reusable / footprint)

    def _misses(self, footprint: float, resident: float) -> float:
        pressure = resident * (footprint + self._also_in_l1) / self.l1_size
        lost = _lost(pressure, self._curves.l1_half_lost, self._curves.l1_sharpness)
        return footprint * math.pow(self._reach(footprint), lost)

    def _first_touches(self) -> float:
        """The distinct bytes that a block reads: today's misses, less the capacity misses."""
        low, high = self._bytes.own, self._bytes.misses
        for _ in range(14):
            middle = math.sqrt(low * high)
            if self._misses(middle, self._now) < self._bytes.misses:
                low = middle
            else:
                high = middle
        return low

    def _live_share(self) -> float:
        """The most of a block's data that can be in use at once, given how little has overflowed so far."""
        seen = math.log(self._bytes.misses / self.footprint) + _UNNOTICED
        lost = min(0.999, seen / math.log(self._reach(self.footprint)))
        pressure = self._curves.l1_half_lost * math.pow(lost / (1 - lost), 1 / self._curves.l1_sharpness)
        return min(1.0, pressure * self.l1_size / (self._now * (self.footprint + self._also_in_l1)))

    def _traffic(self, misses: float, from_dram: float) -> Traffic:
        data, launch, use, roofs = self._bytes, self._launch, self._work.use, self._calibration.roofs
        output = (launch.get("l2_output_pct") or 0) / roofs.l2_output * misses / data.misses
        tags = (launch.get("l2_tags_pct") or 0) / roofs.l2 * (misses + data.to_l2) / (data.misses + data.to_l2)
        dram = self._work.dram_use * (from_dram + data.to_dram) / (data.from_dram + data.to_dram)
        l2 = max(AT_ROOF * max(output, tags), use["l2"] * min(1.0, misses / data.misses))
        return Traffic(
            l2=l2 / max(use["l2"], 1e-9),
            dram=max(1.0, dram / max(use["dram"], 1e-9)),
            latency=self._latency(misses, from_dram) / self._latency(data.misses, data.from_dram),
        )

    def _latency(self, misses: float, from_dram: float) -> float:
        timings, loads = self._calibration.timings, self._bytes.hits + self._bytes.misses
        past_l1, past_l2 = clamp(misses / loads), clamp(min(misses, from_dram) / loads)
        to_l2, to_dram = timings.l2_cycles - timings.l1_cycles, timings.dram_cycles - timings.l2_cycles
        return timings.l1_cycles + to_l2 * past_l1 + to_dram * past_l2


def caches_of(launch: Launch, work: Workload, calibration: Calibration) -> Caches | None:
    """None without the memory tables of a full capture."""
    if not launch.has(*_NEEDED) or any(launch[key] < 0 for key in _NEEDED):
        return None
    l1_size = l1_bytes(launch)
    if not (l1_size and launch["l2_size_bytes"] and launch["grid_size"]):
        return None
    return Caches(launch, work, calibration, l1_size)


def _gathered_share(launch: Launch) -> float:
    """0 up to the 8 sectors that a warp's coalesced doubles take, and 1 from 12."""
    sectors = (launch.get("global_load_sectors") or 0) / (launch.get("global_load_requests") or 1)
    return clamp((sectors - 8) / 4)


def _lost(pressure: float, half: float, sharpness: float) -> float:
    return 1 / (1 + math.pow(half / min(max(pressure, 1e-6), 1e6), sharpness))


def _per_block(launch: Launch) -> _Bytes:
    grid = launch["grid_size"]

    def sectors(key: str) -> float:
        return SECTOR_BYTES * max(0.0, launch.get(key) or 0) / grid

    local = sectors("local_store_sectors")
    if launch.build and launch.build.stack_bytes:
        local = min(local, launch.build.stack_bytes * launch["block_size"])
    return _Bytes(
        hits=sectors("global_load_hit_sectors") + sectors("local_load_hit_sectors"),
        misses=(launch["l2_to_l1_bytes"] + 1) / grid,
        from_dram=(launch["dram_read_bytes"] + 1) / grid,
        to_dram=launch["dram_write_bytes"] / grid,
        to_l2=launch["l1_to_l2_bytes"] / grid,
        written=min(launch["dram_write_bytes"] / grid, sectors("global_store_sectors")),
        local=local,
    )
