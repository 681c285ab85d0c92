"""A kernel that multiplies tiles on the tensor cores: its shape, and what its time goes to.

Its few warps wait by design, so their occupancy and stalls say little. It runs at the pace of the tensor cores, of what
feeds them, or of the gaps between tiles, and an edit is sized by the busy times that it leaves.
"""

import math
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.code.matrix import Feed, MatrixLoop, read_matrix_loop
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.model.change import Change
from ncuinsight.model.estimates import Estimate, Limit, Times, Workings
from ncuinsight.model.names.libraries import library_of
from ncuinsight.perf.by_design import TUNED_LIBRARIES
from ncuinsight.perf.measures import SHARED_PER_BLOCK
from ncuinsight.perf.ranges import with_range
from ncuinsight.perf.roofs import active_share, sm_elapsed_cycles
from ncuinsight.perf.run import Derived, Run
from ncuinsight.perf.tensor import UNCOUNTED_PCT, matrix_pct, multiplies_asynchronously, throughput_of

Kind = Literal["tiles", "call"]

_SHAPE = ("duration_ns", "grid_size", "block_size", "sm_count", "l2_to_l1_bytes", "elapsed_cycles")
_LOADS = ("pipe_tensor_pct", "issue_active_pct", "dram_throughput_pct", "l1_throughput_pct")
_NEEDS = (*_SHAPE, *_LOADS, "sm_active_cycles", "l1_to_l2_bytes")
_PORT_BYTES = 58  # that an SM takes from L2 in a cycle, of a nominal 64
_ISSUE_COST = 0.9  # with its loads hidden, tensor time and issue time were measured to add up to about the whole
_SHARPNESS = 6  # two equally busy units take 12% longer than either alone
_SETS_THE_PACE = 0.7  # of the time
_SAME_INTENSITY = 1.12
# A range's reach, as a logarithm: the least, and more for each unit of the gain's.
_BELOW, _ABOVE = (0.12, 0.25), (0.12, 0.15)

TFLOPS = Derived("Tensor cores, TFLOP/s", "", lambda run: work.tflops if (work := throughput_of(run.launch)) else None)
TENSOR_PCT = Derived(
    "Tensor cores against their peak", "%", lambda run: work.peak_pct if (work := throughput_of(run.launch)) else None
)


def kind_of(run: Run) -> Kind | None:
    """Tell the kernels that advice about single threads does not suit: a tuned library's, and products of tiles."""
    if library_of(run.launch.kernel) in TUNED_LIBRARIES:
        return "call"
    staged = (matrix_pct(run.launch) or 0) >= UNCOUNTED_PCT and run.get(SHARED_PER_BLOCK) and run.has(*_NEEDS)
    return "tiles" if staged or multiplies_asynchronously(run.launch) else None


class Busy(NamedTuple):
    """The share of today's duration for which each part works; all but L2 and DRAM, in an SM that has blocks."""

    tensor: float
    issue: float
    port: float
    l1: float
    l2: float
    dram: float
    tcgen05: float  # runs the products and the copies into tensor memory, one after another

    def scale(self, **factors: float) -> "Busy":
        return self._replace(**{part: getattr(self, part) * factor for part, factor in factors.items()})

    def spread(self, factor: float) -> "Busy":
        """Share the SMs' work out among this many times as many."""
        return self.scale(**dict.fromkeys(("tensor", "issue", "port", "l1", "tcgen05"), 1 / factor))

    def by_unit(self) -> dict[str, float]:
        in_turn = self.tensor + _ISSUE_COST * self.issue
        pipe = "tcgen05" if self.tcgen05 > in_turn else "tensor" if self.tensor > self.issue / 2 else "issue"
        return {pipe: max(in_turn, self.tcgen05), "l2": max(self.port, self.l2), "l1": self.l1, "dram": self.dram}

    def overlapped(self, *others: float) -> float:
        """Give the time that it takes when all work at once."""
        return blend(*self.by_unit().values(), *others)

    def split(self, time: float, ramp: float) -> Times:
        """Say what goes into a duration that has these busy times, and of which `time` follows the start-up."""
        rest = (1 - ramp) * time
        busiest, all_units = min(rest, max(self.by_unit().values())), min(rest, self.overlapped())
        return Times(ramp, busiest=busiest, overlap=all_units - busiest, waits=rest - all_units)


def blend(*times: float) -> float:
    """Give a little more than the longest, as work on several units never overlaps fully."""
    return math.pow(sum(math.pow(time, _SHARPNESS) for time in times), 1 / _SHARPNESS)


class Tiles(Struct, frozen=True):
    """What needs the machine code is None without it."""

    run: Run
    busy: Busy
    active: float  # the share of the time for which an average SM has blocks
    element_bytes: float
    reuse: float | None  # the side of a square tile that loads as much for each product
    feed: Feed
    loop: MatrixLoop | None
    stage_bytes: float | None

    @property
    def warps(self) -> int:
        return math.ceil(self.run["block_size"] / WARP_SIZE)

    @property
    def blocks_per_sm(self) -> float:
        """Count those that are resident, which a small grid makes fewer than fit."""
        return min(self.run.blocks or 1, math.ceil(self.run["grid_size"] / self.run["sm_count"]))

    @property
    def softmax(self) -> bool:
        return self.loop is not None and self.loop.softmax

    @property
    def has_producer(self) -> bool:
        """Whether some warps only load, for others that multiply."""
        return self.loop.ahead is None if self.loop else self.feed == "TMA"

    @property
    def stages(self) -> int | None:
        """Where a producer warp loads, its buffers are the stages. A tile that TMA stores has one of its own."""
        if self.loop and self.loop.ahead is not None:
            return self.loop.ahead + 1
        if self.loop and self.loop.accumulators and self.stage_bytes:
            output = self.loop.accumulators * self.element_bytes * (not self.run.get("global_store_sectors"))
            return max(1, int(((self.run.get(SHARED_PER_BLOCK) or 0) - output) / self.stage_bytes))
        return 1 if self.feed == "registers" else None

    @property
    def sides(self) -> tuple[int, int] | None:
        """Give a product's rows and columns: the powers of two that have its accumulators and its reuse."""
        area = self.loop and not self.loop.softmax and self.loop.accumulators
        if not (area and self.loop and self.reuse):
            return None
        for small in (2**power for power in range(4, 9)):
            large = area // small
            if large >= small and 1 / _SAME_INTENSITY < reuse_of(small, large) / self.reuse < _SAME_INTENSITY:
                return (large, small) if self.loop.columns == small and large <= 16 * 2 * self.warps else (small, large)
        return None

    @property
    def query_rows(self) -> int | None:
        """Attention loads keys and values alone, and each serves all of a block's queries."""
        return 2 ** math.floor(math.log2(_SAME_INTENSITY * self.reuse / 2)) if self.softmax and self.reuse else None

    @property
    def most_shared_bytes(self) -> float:
        sm = self.run.limits.sm
        return sm.max_shared_bytes - sm.reserved_shared_bytes if sm and sm.max_shared_bytes else 48 * 1024

    def fill(self, blocks: float) -> float:
        """Give the share of the SMs' time that so many equal blocks use."""
        waves = blocks / self.run["sm_count"]
        return waves / math.ceil(waves)

    def estimate(self, time: float, left: Busy) -> Estimate:
        """`time` is the share of today's duration that an edit leaves, and `left` its busy times."""
        ramp = self.run.limits.ramp_share
        unit, longest = max(left.by_unit().items(), key=lambda entry: entry[1])
        limit = Limit("unit", unit, self.run.load_of(unit)) if longest > _SETS_THE_PACE * time else Limit("latency")
        dram = left.dram / self.busy.dram if self.busy.dram else 1.0
        busy = zip(("tensor", "l2", "l1", "dram"), self.busy.by_unit().values(), left.by_unit().values(), strict=True)
        workings = Workings(self.busy.split(1.0, ramp), left.split(time, ramp), busy=tuple(busy))
        return replace(estimate_of(self.run, 1 / (ramp + (1 - ramp) * time), limit, dram), workings=workings)


def reuse_of(rows: float, columns: float) -> float:
    return 2 * rows * columns / (rows + columns)


def estimate_of(run: Run, speedup: float, limit: Limit, dram: float = 1.0) -> Estimate:
    """Put a range around a speedup. `dram` is the factor on DRAM's traffic."""
    gain = abs(math.log(speedup))
    below, above = (least + slope * gain for least, slope in (_BELOW, _ABOVE))
    return with_range(run.limits, Change(work={"dram": dram}), Estimate(speedup, speedup, speedup, limit), below, above)


def tiles_of(run: Run) -> Tiles | None:
    """Give None unless the capture has the counters of a matrix kernel."""
    return run.once(_read_tiles)


def _read_tiles(run: Run) -> Tiles | None:
    active, cycles = active_share(run.launch), sm_elapsed_cycles(run.launch)
    if not (run.once(kind_of) and run.has(*_NEEDS) and active and cycles and matrix_pct(run.launch)):
        return None
    if min(run[key] for key in _SHAPE) <= 0 or min(run[key] for key in _LOADS) < 0:
        return None
    loads = {load.key: load.fullness for load in run.limits.counters}
    tensor = max(load.fullness for load in run.loads if load.unit == "tensor")  # a GeForce's roof may be at half
    busy = Busy(
        tensor=tensor * run.limits.calibration.roofs.pipe / 100,
        issue=run["issue_active_pct"] / 100 * active,
        port=run["l2_to_l1_bytes"] / run["sm_count"] / cycles / _PORT_BYTES,
        l1=loads["l1_throughput_pct"],
        l2=loads.get("l2_output_pct", 0.0),
        dram=loads["dram_throughput_pct"],
        tcgen05=queued.load_pct / 100 if (queued := run.load_of("tcgen05")) else 0.0,
    ).spread(active)
    feed: Feed = "TMA" if run.get("tma_read_bytes") else "cp.async" if run.get("async_copies") else "registers"
    tiles = Tiles(run, busy, active, 2, None, feed, None, None)
    loop = run.code and read_matrix_loop(run.code, run["grid_size"], tiles.warps)
    loaded = run.get("tma_read_bytes") or min(run["l2_to_l1_bytes"], _count_global_bytes(run))
    if loop:
        stage_bytes = loop.loaded_bytes or loaded * loop.share / loop.block_trips
        loaded = stage_bytes * loop.block_trips / loop.share
        tiles = replace(tiles, loop=loop, feed=loop.feed, stage_bytes=stage_bytes)
    if (work := throughput_of(run.launch)) and loaded:
        reuse = work.operations / loaded * work.element_bytes
        tiles = replace(tiles, element_bytes=work.element_bytes, reuse=reuse)
    return tiles


def _count_global_bytes(run: Run) -> float:
    """Spills add to what comes from L2, and are no part of the tiles."""
    return SECTOR_BYTES * (run.get("global_load_sectors") or math.inf)
