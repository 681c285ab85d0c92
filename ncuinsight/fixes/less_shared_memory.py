"""Shared memory holds occupancy down. Figures: `shared_bytes` (per block), `blocks_per_sm`, `warps_per_sm`."""

from dataclasses import replace

from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.occupancy_ways import as_flaw, best_way, keeps_code_and_block, room_for_warps
from ncuinsight.fixes.ranges import lowest_of
from ncuinsight.perf.measures import SHARED_PER_BLOCK, WARPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below

FIX = "less-shared-memory"
MEASURES = (SHARED_PER_BLOCK, WARPS, "achieved_warps_per_sm")
FIGURES = {"shared_bytes": SHARED_PER_BLOCK, "warps_per_sm": WARPS}


def find(run: Run) -> Flaw | None:
    way = best_way(run, FIX)
    if way is None:
        return None
    sizes = {"shared_bytes": way.step.max_shared_bytes, "carve_out_bytes": way.step.carve_out_bytes}
    if way.step.max_shared_bytes is not None and not way.measured:  # a smaller tile may take other code
        low = min(way.estimate.low, lowest_of(run.limits, way.speedup, rebuilds=False))
        way = replace(way, estimate=replace(way.estimate, low=low))
    return as_flaw(run, way, {name: size for name, size in sizes.items() if size is not None}, SHARED_PER_BLOCK)


def was_made(pair: Pair) -> bool:
    occupancy = pair.before.occupancy
    if occupancy and "shared-memory" not in occupancy.limiters:
        return False
    return below(pair.change(SHARED_PER_BLOCK), 1) and room_for_warps(pair) > 1 and keeps_code_and_block(pair)
