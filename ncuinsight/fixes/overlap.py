"""With one block on each SM, nothing keeps the tensor cores busy while it waits, starts or ends."""

from msgspec.structs import replace

from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.pipeline import ENOUGH
from ncuinsight.fixes.tile_order import UNQUEUED
from ncuinsight.fixes.tiled import flaw_of, spills
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below, ratio, within
from ncuinsight.perf.tiles import TENSOR_PCT, tiles_of

ID = "overlap"
_FIRST_TILE_NS = 1100  # from one block's end until the next has its first tile


def find(run: Run) -> Flaw | None:
    tiles = tiles_of(run)
    if not (tiles and tiles.loop and run.blocks == 1) or tiles.softmax or spills(run) or below(tiles.stages, ENOUGH):
        return None
    waves, figures = run["grid_size"] / run["sm_count"], {"sms": run["sm_count"]}
    if tiles.loop.serialised and (waves > 1 or language_of(run.launch) != "triton"):
        return flaw_of(
            ID, tiles, max(tiles.busy.overlapped(), tiles.busy.dram / UNQUEUED), tiles.busy, "serialised", figures
        )
    time = max(1 - int(waves - 1) * _FIRST_TILE_NS / run["duration_ns"], tiles.busy.overlapped())
    return flaw_of(ID, tiles, time, tiles.busy, "", figures | {"tile_us": run["duration_ns"] / waves / 1000})


def was_made(pair: Pair) -> bool:
    before, after = tiles_of(pair.before), tiles_of(pair.after)
    if not (before and after and within(ratio(before.reuse, after.reuse), 1.1)):
        return False
    if before.loop and after.loop and before.loop.serialised and not after.loop.serialised:
        return before.stages == after.stages and before.warps == after.warps
    at_once = pair.after["sm_count"] * (pair.after.blocks or 1)
    return pair.after["grid_size"] <= at_once < pair.before["grid_size"]


_PERSISTENT = Form(
    action="overlapping one tile with the next",
    flaw="the gaps between tiles",
    done="it now overlaps one tile with the next",
    undone="it no longer overlaps one tile with the next",
    symptoms=(
        "Each SM holds one block, and its tensor cores idle whenever a new one starts, every {tile_us} µs.",
        "Each SM holds one block, and its tensor cores idle whenever a new one starts.",
    ),
    advice="Make the kernel persistent: launch one block for each SM and let it loop over the tiles, so that the next "
    "tile's loads start during this one's epilogue.",
    rebuilds=True,
)
FIX = Fix(
    ID,
    "Overlap",
    "Keep the tensor cores fed between tiles: a persistent kernel, and no wait after each wgmma.",
    forms={
        "": _PERSISTENT,
        "serialised": replace(
            _PERSISTENT,
            symptoms=("Its code waits for each wgmma before it starts the next, and no other block fills the gaps.",),
            advice="Issue all of a tile's wgmma before one wgmma.commit_group, and touch no accumulator until the "
            "wgmma.wait_group. If the source does so already, ptxas has serialised them, and its warning C7510 or one "
            "near it says why.",
            locate=ByOpcode("waits for a wgmma", "executed", r"WARPGROUP\.DEPBAR.*"),
        ),
    },
    measures=(TENSOR_PCT, "grid_size"),
    for_tiles=Variant(
        find,
        was_made,
        assumes="The tensor cores work on through the gaps that they now leave.",
    ),
    brings=(*NEW_RESOURCES, "more-blocks", "tile-order"),
)
