"""Every number that was fitted to measurements, by architecture.

calibration.json holds the values, and the fit scripts under benchmarks/ write it. An architecture without an entry
borrows Hopper's, and is marked as untested.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from msgspec import Struct
from msgspec.structs import fields, replace

from ncuinsight.gpu.fix_constants import Fixes

PATH = Path(__file__).with_suffix(".json")
FALLBACK = "Hopper"


class Roofs(Struct, frozen=True):
    """The most that a unit sustains, in percent of its nominal peak, and what lowers that."""

    dram: float
    l2: float
    l2_output: float
    l2_streaming: float  # the link between L2's partitions, while it passes DRAM's traffic on
    l1: float
    pipe: float
    unnamed: float  # compute or memory throughput, where the file does not name the unit
    hot_atomic: float  # the atomic unit of one slice that takes most of the updates
    hot_line: float  # one slice that takes most of the reads, which all go to one line
    scatter_cost: float  # of DRAM's roof, when every access opens another row
    scattered_write_cost: float  # on top of that, when half the bytes are written
    l2_write_cost: float  # of L2's roof, when it sees only writes and atomics
    dispatch_cost: float  # issue slots lost to each cycle of stalled dispatch


class Timings(Struct, frozen=True):
    """Read off kernels that were built to show each."""

    ramp_ns: float  # starting and draining a kernel, whatever its occupancy
    block_start_cycles: float  # the whole GPU starts one block in this time
    block_swap_cycles: float  # from a block's end to its successor's start
    l1_cycles: float  # unloaded latencies of a load
    l2_cycles: float
    dram_cycles: float
    longest_wait_cycles: float  # per operation of the busiest SM unit, that latency alone can explain


class Queues(Struct, frozen=True):
    """Each queue's wait when half used: an SM's own in service times of one warp, memory's in memory latencies."""

    scheduler: float
    l1: float
    l2: float
    dram: float
    dram_turnaround: float  # the further wait, for each share of the bytes that is written
    back_pressure: float  # in service times of one block: even warps that never wait for a load feel a full unit
    drift: float  # queueing draws blocks out of step, which blurs whole waves
    drifted_tail: float  # the tail then, in block latencies
    pipe_contention: float  # issue and the busiest pipe add as this norm: both near full is worse than either
    streaming_slack: float  # the link between L2's partitions packs its transfers better as it fills
    throttle_share: float  # of warp time spent at a full global-memory queue, when L1 is half used
    overdue_share: float  # of warp time spent waiting for loads beyond DRAM's latency, when memory is half used


class CacheCurves(Struct, frozen=True):
    """`half_lost` is the resident data, in cache sizes, at which half the reuse is gone on a log scale."""

    l1_half_lost: float
    l1_sharpness: float
    l2_half_lost: float
    l2_sharpness: float
    l2_write_room: float  # what a written byte takes up, against one that is read
    fade_from: float  # short-range misses grow from this many L1 sizes of resident data
    fade: float  # and as this power of it
    partial_lines: float  # how likely re-reading is for blocks that fetch parts of lines, as stencils do
    gathered: float  # and for those whose lanes read far apart: their hits need a whole table to stay


class Uncounted(Struct, frozen=True):
    """What stands in for the counters that the default sections lack."""

    contention: float  # what is left of a roof when the file shows only the busiest counter
    write_share: float  # of DRAM's bytes
    reuse_hazard: float  # perf/unseen.py has the formulas
    reuse_fills_l2: float
    reuse_l1_per_dram: float
    scatter_hazard: float
    scatter_dram_per_sm: float
    scatter_l1_per_dram: float
    update_link_roof: float
    update_l2_per_dram: float
    arithmetic_wait_cycles: float
    memory_wait_cycles: float


class Spread(Struct, frozen=True):
    """One side of a range, as a logarithm: a floor, and a coefficient for each source of doubt."""

    floor: float
    change: float  # the speedup forecast
    denied: float  # how far saturation cuts the ideal gain
    knee: float  # the lesser of those two, which is large where the curve bends
    crowding: float  # reliance on cache hits, while more warps share the cache
    overflow: float  # reused data that comes near the size of L2
    few_waves: float
    scatter: float  # scattered DRAM access, whose roof is only estimated
    queued: float  # warps that already queue, and get more company
    withheld: float  # the gain that a limit which the capture cannot show may take


class Ranges(Struct, frozen=True):
    """Below and above the estimate: for more warps, from a full and from a default capture, and for fewer warps."""

    full_below: Spread
    full_above: Spread
    default_below: Spread
    default_above: Spread
    fewer_below: Spread
    fewer_above: Spread


class Caps(Struct, frozen=True):
    """What a register cap costs. Cycles are an SM's, for one warp's spill instruction."""

    slack: float  # the registers that the compiler frees without spilling much
    stores_per_register: float  # spill stores in the code, for each register that is cut
    busy_spills: float  # and with the utilisation of the busiest unit
    executed: float  # the share of the spill instructions that a warp runs
    unrolled: float  # a warp with fewer instructions than this runs straight through
    loop_body: float  # instructions in a hot loop, for each register that the kernel uses
    in_loop: float  # a spill runs as often as this power of the loop's trips
    busy_in_loop: float  # plus this, times the utilisation of the busiest unit
    lost_ilp: float  # the growth of waits for arithmetic, with the share of the values that lose their register
    l1_cycles: float
    l2_store_cycles: float  # L1 writes every store through
    burst_cycles: float  # for which a spill store starves every other unit
    logged_doubt: float  # how far spill traffic may differ, as a logarithm, with a ptxas log
    guessed_doubt: float  # and how much further without one
    loop_doubt: float  # how far `in_loop` may differ
    floor: float  # the least doubt, as a logarithm
    gain_doubt: float  # and the doubt for the gain of unchanged code


class Blocks(Struct, frozen=True):
    """What another block size costs."""

    barrier_spread: float  # a block with barriers waits for its slowest warp: the further stay for each warp
    seen_spread: float  # and for the idle warps that the profile shows
    spread_growth: float  # the spread grows as this power of the block's warps
    rows_half_lost: float  # resident rows, in L2 sizes, at which half of the later passes miss
    rows_sharpness: float
    rows_in_l2: float  # L2's work grows as this power of DRAM's
    warp_instructions: float  # that a warp runs, and
    warp_cycles: float  # that it stays, however small its part of a row
    floor: float  # the least doubt, as a logarithm
    size_doubt: float  # and the doubt for each doubling of the block
    change_doubt: float  # and for the change in speed
    rows_doubt: float  # and for each doubling, where the resident blocks' rows may not fit in L2


class Calibration(Struct, frozen=True):
    roofs: Roofs
    timings: Timings
    queues: Queues
    caches: CacheCurves
    uncounted: Uncounted
    ranges: Ranges
    caps: Caps
    blocks: Blocks
    fixes: Fixes
    tested: bool = True


@cache
def calibration_for(family: str | None) -> Calibration:
    stored = json.loads(PATH.read_text(encoding="utf-8"))
    return replace(parse_calibration(stored.get(family, stored[FALLBACK])), tested=family in stored)


def parse_calibration(values: dict[str, Any]) -> Calibration:
    calibration: Calibration = _build(Calibration, values)
    return calibration


def _build(record: Any, values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    types = get_type_hints(record)
    return record(
        **{one.name: _build(types[one.name], values[one.name]) for one in fields(record) if one.name in values}
    )
