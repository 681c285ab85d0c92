"""Another block size as a Change: what fits, how the grid follows, and what barriers and each block's overhead cost."""

import math

from msgspec.structs import replace

from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.gpu.occupancy.limits import Demand, Fit, calculate
from ncuinsight.model.change import Change
from ncuinsight.perf.costs import l1_left
from ncuinsight.perf.grid_rule import holds_tile, shared_bytes, shares_a_tile
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.per_warp import PerWarp
from ncuinsight.perf.roofs import FULL, NEARLY_FULL, clamp
from ncuinsight.perf.rows import measure_rows
from ncuinsight.perf.unseen import held_in_l2
from ncuinsight.perf.workload import Workload

SIZES = (32, 64, *range(128, 1025, 128))

_PER_THREAD = 4  # bytes: a static array with a word for each thread is sized by the block
_USUAL_WARPS = 8  # the idle slots of a smaller block say little about a large one
_SHEDS_TRAFFIC = 0.8  # from here, the queues that today's misses make go too
_OWN_REGISTERS = 24  # of a Triton thread; the rest hold its share of the tile
_SPILLS_FROM = 168  # registers: a tile's estimate is too rough to go nearer the limit of 255
# Each takes as long for a part of a warp.
_PIPES = ("fp32", "fp16", "fp64", "special-function", "load-store", "l1", "shared")
_NEARLY_QUEUED = 0.07  # of the launch rate: over this span the estimate passes from one reading to the other
_CROWDS_L2 = 0.5
_MOST_OVERHEAD = 0.8  # of a warp's work


def fit_resized(limits: Limits, threads: int, *, grid_stays: bool) -> Fit | None:
    """None where such a block cannot launch, or cannot hold its tile.

    Shared memory follows the threads, unless it holds the block's row.
    """
    fit = limits.fit
    if fit is None or not fit.demand.registers:
        return None
    shared, now = fit.demand.shared_bytes or 0, fit.demand.block_size
    fixed = round(limits.launch.get("static_shared_bytes") or 0)
    if grid_stays and holds_tile(limits.launch):
        fixed = shared
    elif fixed >= _PER_THREAD * max(now, 2 * WARP_SIZE):
        fixed = 0
    shared = fixed + max(0, shared - fixed) * threads // now
    # The driver grows the carve-out rather than lose a block, so one that binds alone was chosen by the program.
    carve_out = fit.demand.carve_out_bytes if fit.occupancy.limiters == ("shared-memory",) else None
    registers = fit.demand.registers
    if shares_a_tile(limits.launch) and registers > _OWN_REGISTERS:
        registers = _OWN_REGISTERS + math.ceil((registers - _OWN_REGISTERS) * now / threads)
        if threads < now and registers > _SPILLS_FROM:
            return None
    resized = calculate(fit.sm, Demand(threads, registers, shared, fit.demand.barriers, carve_out))
    return resized if resized.occupancy.blocks_per_sm else None


def resized_change(limits: Limits, work: Workload, warp: PerWarp, fit: Fit, *, grid_stays: bool) -> Change:
    launch, blocks = limits.launch, limits.calibration.blocks
    now, warps, resident = work.shape.warps_per_block, fit.occupancy.warps_per_block, fit.occupancy.blocks_per_sm
    grid = 1.0 if grid_stays else _shrunken_grid(limits, fit.demand.block_size)
    units = ["issue", "compute", "integer"]
    if grid_stays:
        # Every warp finds its place and joins the block's reduction, however little of the row is its own.
        issued = _with_overhead(blocks.warp_instructions / warp.instructions, warps / now)
        latency = _with_overhead(blocks.warp_cycles / warp.stay_cycles, warps / now)
    else:
        issued = launch["block_size"] / now / (fit.demand.block_size / warps)  # lanes that a partial warp left empty
        units += _PIPES
        latency = grid * warps / now
    spread = _warp_spread(limits, work)
    latency *= (1 + spread * math.pow(warps, blocks.spread_growth)) / (1 + spread * math.pow(now, blocks.spread_growth))
    factors = dict.fromkeys(units, issued)
    l1_size = l1_left(limits, resident * (fit.demand.shared_bytes or 0))
    change = Change(resident, warps, grid, factors, compute_latency=latency, memory_latency=latency, l1_size=l1_size)
    if atomics := atomics_with_grid(limits, grid):
        change = replace(change, work=factors | atomics, rewrites="l2" in atomics and grid < 1)
    if not grid_stays:
        # Blocks that queued to start hid their own latency.
        if grid < 1 and limits.fullness < FULL:
            queued = clamp(1 - (NEARLY_FULL - (limits.launch_use or 0)) / _NEARLY_QUEUED)
            return replace(change, rewrites=max(change.rewrites, queued))
        return change
    change = replace(change, stragglers=now / warps)
    if _has_barriers(limits):
        return with_rows(limits, work, change, resident)
    return change


def may_crowd_l2(limits: Limits, work: Workload, fit: Fit) -> bool:
    """Whether the resident blocks' rows come near L2's size, at today's block size or at this one."""
    resident = min(max(work.shape.resident, fit.occupancy.blocks_per_sm), work.shape.most_blocks)
    return _has_barriers(limits) and held_in_l2(limits, work, resident) > _CROWDS_L2


def with_rows(limits: Limits, work: Workload, change: Change, resident: int) -> Change:
    """The change with what `resident` blocks, each passing over its own row, do to L2. As it is if no row shows."""
    rows, now = measure_rows(limits, work.shape.filled), work.shape.filled
    if rows is None:
        return change
    filled = min(resident, work.shape.most_blocks)
    traffic = rows.traffic(filled, now)
    # L2 passes DRAM's traffic on, but serves the hits as well.
    factors = {"dram": traffic.dram, "l2": math.pow(traffic.dram, limits.calibration.blocks.rows_in_l2)}
    return replace(
        change,
        work={**change.work, **factors},
        memory_latency=change.memory_latency * traffic.latency,
        footprint=now / filled,  # the crowding is counted above
        rewrites=traffic.dram < _SHEDS_TRAFFIC,
    )


def atomics_with_grid(limits: Limits, grid: float) -> dict[str, float]:
    """The factors on the units' work where each block makes one atomic update, and the blocks change in number."""
    if not has_an_atomic_per_block(limits):
        return {}
    if limits.fullness >= FULL and limits.loads[0].unit == "atomic":
        return {"atomic": grid, "l2": grid}  # L2's load includes its atomics
    return {"atomic": grid}


def _shrunken_grid(limits: Limits, threads: int) -> float:
    share, grid = limits.launch["block_size"] / threads, limits.launch.get("grid_size")
    return math.ceil(grid * share) / grid if grid else share


def _with_overhead(share: float, warps: float) -> float:
    share = min(_MOST_OVERHEAD, share)
    return 1 - share + share * warps


def _has_barriers(limits: Limits) -> bool:
    counted = limits.launch.get("barrier_count")
    return bool(shared_bytes(limits.launch) if counted is None else counted)


def has_an_atomic_per_block(limits: Limits) -> bool:
    launch = limits.launch
    atomics = (launch.get("global_atomic_requests") or 0) + (launch.get("global_reduction_requests") or 0)
    return _has_barriers(limits) and 0 < atomics <= (launch.get("grid_size") or 0)


def _warp_spread(limits: Limits, work: Workload) -> float:
    """How much longer a block holds its slots as its warps grow, since it waits for the slowest.

    The profile shows the wait at barriers, and the slots that finished warps left empty.
    """
    launch, blocks, shape = limits.launch, limits.calibration.blocks, work.shape
    usual = blocks.barrier_spread if _has_barriers(limits) else 0.0
    idle = 0.0
    if launch.get("cycles_per_instruction") and launch.has("stall_barrier"):
        idle = clamp(launch["stall_barrier"] / launch["cycles_per_instruction"])
    achieved = launch.get("achieved_warps_per_sm")
    if achieved and shape.waves > 2 and (limits.launch_use or 0) < 0.5:
        filled = shape.blocks / (shape.blocks + shape.resident / 2)
        idle = 1 - (1 - idle) * clamp(achieved / (filled * shape.resident * shape.warps_per_block))
    idle = min(idle, _MOST_OVERHEAD)
    return usual + blocks.seen_spread * idle / (1 - idle) / math.pow(
        max(shape.warps_per_block, _USUAL_WARPS), blocks.spread_growth
    )
