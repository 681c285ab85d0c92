"""The tiles that run together share too few operands, so L2 drops each before its next use."""

import math

from msgspec.structs import replace

from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.fixes.tiled import flaw_of, rereads_from_dram
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.measures import DRAM_BYTES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below, within
from ncuinsight.perf.tiles import TENSOR_PCT, tiles_of

ID = "tile-order"
UNQUEUED = 0.67  # of DRAM's roof: beyond it, loads take longer than a few stages cover


def find(run: Run) -> Flaw | None:
    """A product with a few rows of tiles reads as much from DRAM, and must. Only its sizes tell the two apart."""
    tiles = tiles_of(run)
    if tiles is None or tiles.busy.dram <= UNQUEUED or not rereads_from_dram(tiles):
        return None
    left = tiles.busy.scale(dram=1 / math.sqrt(run["sm_count"]) * run["l2_to_l1_bytes"] / run["dram_read_bytes"])
    time = max(UNQUEUED / tiles.busy.dram, tiles.busy.tensor, tiles.busy.port)
    flaw = flaw_of(ID, tiles, time, left, "", {"dram_bytes": run["dram_read_bytes"]})
    return flaw and replace(flaw, conditional=True)


def was_made(pair: Pair) -> bool:
    return within(pair.change("l2_to_l1_bytes"), 1.1) and below(pair.change("dram_read_bytes"), 0.6)


FIX = Fix(
    ID,
    "Tile order",
    "Order the tiles so that those which run together share their operands in L2.",
    forms={
        "": Form(
            action="ordering the tiles in groups",
            flaw="the order of the tiles",
            done="tiles that run together now share more in L2",
            undone="tiles that run together now share less in L2",
            symptoms=(
                "It reads {dram_bytes:byte} from DRAM, much of what its tiles load.",
                "DRAM supplies much of what its tiles load.",
            ),
            advice="Map consecutive blocks to 8 rows of tiles, column by column, in place of one whole row.",
            condition="its operands are much smaller than what it reads",
        )
    },
    measures=(DRAM_BYTES, "l2_hit_rate_pct", TENSOR_PCT),
    for_tiles=Variant(
        find,
        was_made,
        assumes="DRAM supplies only what a square group of tiles needs.",
    ),
)
