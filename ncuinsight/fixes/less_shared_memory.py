"""Shared memory holds occupancy down."""

from msgspec.structs import replace

from ncuinsight.fixes import tiled
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.occupancy_ways import as_flaw, keeps_code_and_block, room_for_warps
from ncuinsight.fixes.sizing import with_rewrite_range
from ncuinsight.model.change import Change
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.perf.measures import SHARED_PER_BLOCK, WARPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.ranges import exactly
from ncuinsight.perf.run import Run, below
from ncuinsight.perf.way import best_way

ID = "less-shared-memory"
MEASURES = (SHARED_PER_BLOCK, WARPS, "achieved_warps_per_sm")


def find(run: Run) -> Flaw | None:
    way = best_way(run.forecast, ID)
    if way is None:
        return None
    sizes = {"shared_bytes": way.step.max_shared_bytes, "carve_out_bytes": way.step.carve_out_bytes}
    if way.step.max_shared_bytes is not None and not way.measured:  # a smaller tile may take other code
        edited = with_rewrite_range(run.limits, Change(), exactly(way.estimate, way.speedup), rebuilds=False)
        low = min(way.estimate.low, edited.low)
        way = replace(way, estimate=replace(way.estimate, low=low))
    return as_flaw(ID, run, way, {name: size for name, size in sizes.items() if size is not None}, SHARED_PER_BLOCK)


def was_made(pair: Pair) -> bool:
    occupancy = pair.before.occupancy
    if occupancy and "shared-memory" not in occupancy.limiters:
        return False
    return below(pair.change(SHARED_PER_BLOCK), 1) and room_for_warps(pair) > 1 and keeps_code_and_block(pair)


def _advise(flaw: Flaw, launch: Launch) -> str:
    size = flaw.count("shared_bytes")
    target = "less shared memory" if size is None else f"at most {size:,} bytes of shared memory"
    return (
        f"Use {target} per block: shrink the tile, reuse one buffer for several phases, or pass the launch only the "
        "dynamic size that the kernel needs."
    )


FIX = Fix(
    ID,
    "Shared memory per block",
    "Use less shared memory in each block, so that more blocks fit an SM.",
    forms={
        "": Form(
            action="using less shared memory",
            flaw="the shared memory per block",
            done="less shared memory lets more warps fit",
            undone="more shared memory lets fewer warps fit",
            symptoms=(
                "With {shared_bytes:byte} of shared memory per block, {warps_per_sm} warps would fit each SM.",
                "With a larger carve-out for shared memory, {warps_per_sm} warps would fit each SM.",
            ),
            advice=_advise,
        )
    },
    find=find,
    was_made=was_made,
    for_tiles=tiled.SPARE_STAGES,
    measures=MEASURES,
)
