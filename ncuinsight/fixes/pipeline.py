"""The tensor cores wait for tiles that were not loaded early enough."""

from msgspec.structs import replace

from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tiled import flaw_of, loads_narrowly, spills
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.perf.measures import SHARED_PER_BLOCK
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, at_least, within
from ncuinsight.perf.tiles import TENSOR_PCT, Tiles, tiles_of

ID = "pipeline"
ENOUGH = 3  # stages, where other blocks work while one waits
_TRIPS_PER_STAGE = 4  # a shorter loop ends before a deeper pipeline has filled
_UNSTAGED = 0.6  # of L1's work is left when tiles no longer pass through it and the registers
_ALONE = 1.25  # a lone block whose warps both load and multiply leaves gaps, with any number of stages
_FEEDS = ("registers", "cp.async", "TMA")


def find(run: Run) -> Flaw | None:
    tiles = tiles_of(run)
    if tiles is None or spills(run) or loads_narrowly(run) or (run.launch.compute_capability or (8, 0)) < (8, 0):
        return None
    present = tiles.stages or ENOUGH - 1
    stages = _choose_stages(tiles, present)
    if stages <= present:
        return None
    left = tiles.busy.scale(l1=_UNSTAGED) if tiles.feed == "registers" else tiles.busy
    if tiles.blocks_per_sm == 1 and not tiles.has_producer:
        left = left.scale(tensor=_ALONE, issue=_ALONE)
    time = left.overlapped(max(1, present - 1) / (stages - 1) if present > 1 else 1 / stages)
    if present >= ENOUGH or tiles.stages is None:  # only the waits show that these are too few
        time = max(time, 1 - (run.stall_share("long_scoreboard") or 0))
    figures = {"stages": stages} | ({"present_stages": present} if tiles.stages else {})
    flaw = flaw_of(ID, tiles, time, left, "" if tiles.feed == "registers" else "deeper", figures)
    return flaw and replace(flaw, conditional=tiles.stages is None)


def _choose_stages(tiles: Tiles, present: int) -> int:
    """Give a block that has its SM to itself more, but no more than fit; and take no room from a neighbour for more."""
    alone = tiles.blocks_per_sm == 1
    wanted = max(ENOUGH + 1, present + 2) if alone else ENOUGH
    if not (tiles.loop and tiles.stage_bytes):
        return ENOUGH
    if present >= ENOUGH and tiles.loop.loop.trips < _TRIPS_PER_STAGE * wanted:
        return present
    others = max(0.0, (tiles.run.get(SHARED_PER_BLOCK) or 0) - present * tiles.stage_bytes)
    if tiles.query_rows:  # its queries stay in shared memory, and are about as large as a stage's keys
        others = max(others, tiles.stage_bytes / 2)
    return min(wanted, int((tiles.most_shared_bytes - others) / tiles.stage_bytes))


def was_made(pair: Pair) -> bool:
    before, after = tiles_of(pair.before), tiles_of(pair.after)
    if not (before and after):
        return False
    if _FEEDS.index(after.feed) > _FEEDS.index(before.feed):
        return True
    if before.stages and after.stages:
        return after.stages > before.stages
    return within(pair.change("grid_size"), 1.01) and at_least(pair.change(SHARED_PER_BLOCK), 1.2)


def _advise(flaw: Flaw, launch: Launch) -> str:
    keep = (
        f"Keep {flaw.count('stages') or ENOUGH} tiles in shared memory; over 48 KiB it must be dynamic, and allowed by "
        "cudaFuncAttributeMaxDynamicSharedMemorySize."
    )
    if flaw.form == "deeper":
        return f"{keep} Start each one's copy as soon as its buffer is free."
    return (
        f"{keep} Copy each with cp.async (__pipeline_memcpy_async, 16 bytes at a time) while the earlier ones are "
        "multiplied, and wait only for the oldest, by __pipeline_wait_prior."
    )


_FORM = Form(
    action="loading the tiles further ahead",
    flaw="the waits for tiles",
    done="it loads its tiles further ahead",
    undone="it loads its tiles less far ahead",
    symptoms=("Its tiles pass through registers, so the tensor cores wait while each one loads.",),
    advice=_advise,
    condition="it has fewer than three stages, and shared memory has room for another",
    locate=ByOpcode("loads of tiles", "executed", r"(LDG|LDGSTS|UTMALDG)(\..*)?"),
)
_DEEPER = (
    "With {present_stages:stage}, the tensor cores finish a tile before the next has arrived.",
    "Its warps wait for tiles to arrive.",
)
FIX = Fix(
    ID,
    "Pipelining",
    "Load tiles ahead of the matrix instructions: more stages, cp.async or TMA.",
    forms={"": _FORM, "deeper": replace(_FORM, symptoms=_DEEPER)},
    measures=(TENSOR_PCT, SHARED_PER_BLOCK, "stall_long_scoreboard"),
    for_tiles=Variant(
        find,
        was_made,
        assumes="Waits shrink as more tiles are in flight, and tiles that bypass the registers take work off L1. "
        "Where a lone block's warps both load and multiply, the gaps that no depth closes are added to its "
        "tensor time.",
    ),
    brings=(*NEW_RESOURCES, "coalesce", "bank-conflicts"),
)
