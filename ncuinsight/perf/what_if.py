"""Each real way to another occupancy, and what it gives once its costs are paid. benchmarks/models.md says how."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ncuinsight.model.change import Change
from ncuinsight.model.estimates import Estimate
from ncuinsight.model.forecast import Costs, OccupancyFix, WhatIf
from ncuinsight.model.occupancy import Needs, Step
from ncuinsight.perf.costs import costed_change, costs_of
from ncuinsight.perf.fetch import fetch_share
from ncuinsight.perf.grid_rule import EVEN, odds_that_grid_stays, shared_bytes, shares_a_tile
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.per_warp import PerWarp, measure_warp
from ncuinsight.perf.predict import PLAUSIBLE, predict
from ncuinsight.perf.ranges import exactly, with_range
from ncuinsight.perf.resize import SIZES, fit_resized, may_crowd_l2, resized_change, with_rows
from ncuinsight.perf.tried import follow_measurements
from ncuinsight.perf.workload import Workload

_FEWER_MISSES = 0.9


def find_ways(limits: Limits, points: Sequence[tuple[Step, Estimate]]) -> tuple[WhatIf, ...]:
    """`points` are the forecast for unchanged code. Steps come first, by rising warps, then block sizes."""
    work = limits.workload
    if work is None:
        return ()
    warp = measure_warp(limits, work)
    ways = [*find_step_ways(limits, work, warp, points)]
    if warp:
        ways += find_block_ways(limits, work, warp)
    if limits.measurements:
        return follow_measurements(limits, ways, work.shape.resident * work.shape.warps_per_block)
    return tuple(ways)


def find_step_ways(
    limits: Limits, work: Workload, warp: PerWarp | None, points: Sequence[tuple[Step, Estimate]]
) -> Iterator[WhatIf]:
    threads = round(limits.launch["block_size"])
    fixes = [_fix_for(limits, work, step) for step, _ in points]
    # A cap lands on the highest step that it allows.
    landings = {step.max_registers: step for (step, _), fix in zip(points, fixes, strict=True) if fix == "register-cap"}
    for (step, ideal), fix in zip(points, fixes, strict=True):
        if step.blocks_per_sm == work.shape.resident or (
            fix == "register-cap" and landings[step.max_registers] is not step
        ):
            continue
        if fix == "fewer-warps" and not _was_run(limits, step):
            if fewer := _with_fewer_warps(limits, work, warp, step, ideal):
                yield WhatIf(fix, threads, step, fewer, ideal=ideal.speedup)
            continue
        costs = costs_of(limits, step)
        if fix == "less-shared-memory" and step.max_shared_bytes and not step.needs.shared_options[0].carve_out_bytes:
            costs = replace(costs, l1_bytes=None)  # smaller blocks fit today's carve-out
        if costs == Costs():
            estimate = ideal
        else:
            estimate = _costed(limits, work, warp, step, costs, ideal)
        yield WhatIf(fix, threads, step, estimate, costs, ideal.speedup, measured=_was_run(limits, step))


def _was_run(limits: Limits, step: Step) -> bool:
    return any(one.same_code and one.warps_per_sm == step.warps_per_sm for one in limits.measurements)


def _with_fewer_warps(
    limits: Limits, work: Workload, warp: PerWarp | None, step: Step, ideal: Estimate
) -> Estimate | None:
    """None unless they relieve a cache. What they seem to gain by rounding the waves does not come true."""
    caches = limits.caches
    if caches is None:
        return None
    if (
        caches.rereads >= PLAUSIBLE
        and caches.overflowing(min(step.blocks_per_sm, work.shape.filled)).l2 < _FEWER_MISSES
    ):
        return ideal
    if warp is None or not shared_bytes(limits.launch) or odds_that_grid_stays(limits, work, warp) <= EVEN:
        return None
    change = with_rows(limits, work, Change(step.blocks_per_sm), step.blocks_per_sm)
    if change.work.get("dram", 1) >= _FEWER_MISSES or (estimate := predict(limits, change)) is None:
        return None
    return replace(estimate, low=min(estimate.low, ideal.low))  # the further loads may be other arrays, and no reuse


def _fix_for(limits: Limits, work: Workload, step: Step) -> OccupancyFix | None:
    if step.blocks_per_sm < work.shape.resident:
        return "fewer-warps"
    needs = step.needs
    if needs.max_barriers is not None or needs.unsized:
        return None
    bound_by_registers = limits.occupancy is not None and "registers" in limits.occupancy.limiters
    # The driver grows the carve-out by itself for blocks that the registers let in.
    if needs.max_registers and bound_by_registers and (not needs.shared_options or step.carve_out_bytes):
        return "register-cap"
    if needs.shared_options:
        return "less-shared-memory"
    return None


def _costed(
    limits: Limits, work: Workload, warp: PerWarp | None, step: Step, costs: Costs, ideal: Estimate
) -> Estimate:
    def with_luck(luck: float) -> Estimate:
        return predict(limits, costed_change(limits, work, warp, step, costs, luck)) or ideal

    likely = with_luck(0)
    if costs.spills is None:
        return likely if likely.speedup < ideal.speedup else ideal
    caps = limits.calibration.caps
    spread = caps.floor + caps.gain_doubt * abs(math.log(ideal.speedup))
    speedup = min(likely.speedup, ideal.speedup)  # costs never help, whatever a blind spot hides
    low = high = speedup
    if fetch_share(limits.launch):
        low = speedup = min(speedup, 1.0)  # each further warp is at another place in the code, and adds misses
    if caps.loop_doubt and costs.spills.store_bytes + costs.spills.load_bytes:
        low, high = min(low, with_luck(-1).speedup), max(high, with_luck(1).speedup)
    return with_range(limits, Change(), replace(likely, speedup=speedup, low=low, high=high), spread, spread)


def find_block_ways(limits: Limits, work: Workload, warp: PerWarp, sizes: Sequence[int] = SIZES) -> Iterator[WhatIf]:
    odds = odds_that_grid_stays(limits, work, warp)
    if shares_a_tile(limits.launch):
        sizes = [threads for threads in sizes if threads.bit_count() == 1]  # num_warps is a power of two
    tried = {one.block_size for one in limits.measurements if one.block_size}
    for threads in sorted({*sizes, *tried} - {round(limits.launch["block_size"])}):
        if way := _block_way(limits, work, warp, threads, odds, ran=threads in tried):
            yield way


def _block_way(limits: Limits, work: Workload, warp: PerWarp, threads: int, odds: float, *, ran: bool) -> WhatIf | None:
    stays = odds > EVEN
    fit = fit_resized(limits, threads, grid_stays=stays)
    if fit is None and ran:
        fit = fit_resized(limits, threads, grid_stays=not stays)
    fits = [(fit, stays)]
    if min(odds, 1 - odds) >= PLAUSIBLE:
        fits.append((fit_resized(limits, threads, grid_stays=not stays), not stays))
    changes = [resized_change(limits, work, warp, one, grid_stays=kept) for one, kept in fits if one]
    readings = [(change, reading) for change in changes if (reading := predict(limits, change))]
    if not (fit and readings):
        return None
    likelier = readings[0][1]
    speedup = likelier.speedup
    otherwise = readings[1][1].speedup if readings[1:] else None
    assumed = None
    if otherwise and odds == EVEN:
        assumed, speedup = speedup, math.sqrt(speedup * otherwise)
    if limits.blind_spot:
        speedup = min(speedup, 1.0)  # the unseen unit may have no room
    blocks, occupancy = limits.calibration.blocks, fit.occupancy
    crowded = stays and may_crowd_l2(limits, work, fit)
    if crowded and limits.caches is None and occupancy.blocks_per_sm > work.shape.resident:
        speedup = min(speedup, 1.0)  # more rows at once may outgrow L2, which this capture cannot show
    for_each_doubling = blocks.size_doubt + blocks.rows_doubt * crowded
    doublings = abs(math.log2(occupancy.warps_per_block / work.shape.warps_per_block))

    def ranged(change: Change, reading: Estimate) -> Estimate:
        spread = blocks.floor + for_each_doubling * doublings + blocks.change_doubt * abs(math.log(reading.speedup))
        return with_range(limits, change, exactly(reading, reading.speedup), spread, spread)

    ends = [ranged(*reading) for reading in readings]
    low, high = min(speedup, *(one.low for one in ends)), max(speedup, *(one.high for one in ends))
    step = Step(occupancy.blocks_per_sm, occupancy.warps_per_sm, occupancy.theoretical_pct, Needs())
    estimate = replace(likelier, speedup=speedup, low=low, high=high)
    way = WhatIf("block-size", fit.demand.block_size, step, estimate, grid_stays=stays, otherwise=otherwise)
    roundabout = (fit.demand.shared_bytes or 0) > (fit.demand.carve_out_bytes or math.inf)
    return replace(way, assumed=assumed, roundabout=roundabout)
