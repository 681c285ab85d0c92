"""Another block size fits more warps, starts fewer blocks or waits less."""

from msgspec.structs import replace

from ncuinsight.code import read_code
from ncuinsight.fixes import tiled, wider_loads
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.occupancy_ways import as_flaw
from ncuinsight.fixes.tally import has_2d_blocks
from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.model.forecast import WhatIf
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import times
from ncuinsight.perf.measures import WARPS, WAVES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below, within
from ncuinsight.perf.way import best_way

ID = "block-size"
MEASURES = ("block_size", "grid_size", WARPS, "achieved_warps_per_sm")
_SAME_ANSWER = 1.1


def find(run: Run) -> Flaw | None:
    """Triton compiles other code for each num_warps, so only a run in the input tells what one gives."""
    way = best_way(run.forecast, ID)
    if way is None or (language_of(run.launch) == "triton" and not way.measured):
        return None
    figures = {"block_size": float(way.block_size), "grid_stays": float(_grid_stays(run, way))}
    figures["present_block_size"] = run["block_size"]
    if run.warps and way.warps_per_sm > run.warps:
        figures["present_warps"] = run.warps
    if way.otherwise is not None and not within(way.otherwise / way.speedup, _SAME_ANSWER):
        figures["speedup_otherwise"] = way.otherwise
        figures |= {"speedup_assumed": way.assumed} if way.assumed else {}
    flaw = as_flaw(ID, run, way, figures, "block_size")
    return replace(flaw, conditional=_splits_unseen_loops(run, way))


def _splits_unseen_loops(run: Run, way: WhatIf) -> bool:
    """Larger blocks in a grid that is too small gain only by sharing out what each thread does."""
    spreads = way.block_size > run["block_size"] and below(run.get(WAVES), 1)
    return spreads and not way.measured and not (run.code and run.code.parts)


def _grid_stays(run: Run, way: WhatIf) -> bool:
    """A run at that block size in the input settles it."""
    grids = {one.grid_size for one in run.limits.measurements if one.block_size == way.block_size and one.grid_size}
    if grids:
        return run.get("grid_size") in grids
    return way.grid_stays


def was_made(pair: Pair) -> bool:
    """Either way round: no block size is the fixed one."""
    if pair.change("grid_size") == 1 and any(map(wider_loads.was_made, (pair, Pair(pair.after, pair.before)))):
        return False  # the same tile, with more elements for each of fewer threads
    shapes = {pair.before.launch.block, pair.after.launch.block}
    return pair.change("block_size") not in (None, 1) or (None not in shapes and len(shapes) == 2)


def _advise(flaw: Flaw, launch: Launch) -> str:
    threads, now = flaw.count("block_size") or 256, flaw.count("present_block_size")
    opening = f"Launch blocks of {threads:,} threads" + (f" in place of {now:,}" if now else "")
    if flaw.count("grid_stays"):
        advice = f"{opening}, with the same grid and any per-block arrays sized to match."
        assumed, other = "each block owns a row or strides over the data", "the grid must follow the block size"
    else:
        advice = f"{opening}, with the grid and any per-block arrays sized to match."
        assumed, other = "the grid follows the block size", "the grid stays, as with a block for each row"
    if has_2d_blocks(launch):
        advice += f" Give them {min(threads, WARP_SIZE)} threads along {_find_contiguous_axis(launch)}."
    if (otherwise := flaw.figures.get("speedup_otherwise")) is None:
        return advice
    reading = f"That assumes that {assumed}"
    if first := flaw.figures.get("speedup_assumed"):
        reading = f"If {assumed}, expect about {times(first)}"
    return (
        f"{advice} {reading}; if {other}, expect about {times(otherwise)}. "
        "A profile at any other block size would settle it."
    )


def _find_contiguous_axis(launch: Launch) -> str:
    """Give the thread index along which the busiest accesses are contiguous. Most programs make that x."""
    code = read_code(launch)
    return next((one.contiguous_axis for one in code.accesses if one.contiguous_axis), "x") if code else "x"


FIX = Fix(
    ID,
    "Block size",
    "Launch the same code with another number of threads per block.",
    forms={
        "": Form(
            action="changing the block size",
            flaw="the block size",
            done="its block size changed",
            undone="its block size changed",
            symptoms=(
                "Blocks of {block_size} threads fit {warps_per_sm} warps per SM; those of {present_block_size} fit "
                "{present_warps}.",
                "The estimate is for blocks of {block_size} threads in place of {present_block_size}.",
            ),
            advice=_advise,
            condition="more threads can share the steps of each thread's loop",
        )
    },
    find=find,
    was_made=was_made,
    for_tiles=tiled.IDLE_WARPGROUP,
    measures=MEASURES,
    brings=(*NEW_RESOURCES, "barriers", "fast-math"),
)
