"""The resident blocks' data outgrows a cache."""

from ncuinsight.fixes import barriers, coalesce, effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.occupancy_ways import as_flaw, keeps_code_and_block
from ncuinsight.fixes.tally import LINE_BYTES, count
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.gpu.occupancy import l1_bytes
from ncuinsight.model.change import Change
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.perf.measures import DRAM_BUSY, DRAM_BYTES, L2_BUSY, L2_BYTES, WARPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, at_least, below, fade_in, ratio
from ncuinsight.perf.way import best_way

ID = "fewer-warps"
MEASURES = ("achieved_warps_per_sm", WARPS, DRAM_BYTES, L2_BYTES)
_FEWER = 0.85
_FEWER_MISSES = 0.9
_REFETCHED = 1.6  # times what the loads need comes from L2
_STILL_REFETCHED = 1.25
_USABLE_L1 = 0.7  # of its size: beyond that, lines meet in their sets
_MOSTLY_READS = 4  # bytes for each one written
_LOOP_BARRIERS = 16  # more than a final reduction takes


def find(run: Run) -> Flaw | None:
    way = best_way(run.forecast, ID)
    if language_of(run.launch) == "triton" and not (way and way.measured):
        return None  # it has no setting for the resident blocks alone
    if way:
        return as_flaw(ID, run, way, {}, "l1_hit_rate_pct", "l2_hit_rate_pct")
    return _find_by_walked_rows(run)


def _find_by_walked_rows(run: Run) -> Flaw | None:
    """Each thread that walks a row keeps a line of L1. With too many, sectors go before they are used up."""
    (needed, walking), work, l1 = coalesce.find_walked_rows(run), run.limits.workload, l1_bytes(run.launch)
    strength = walking * fade_in(ratio(run.get("l2_to_l1_bytes"), needed), _REFETCHED, 1.1 * _REFETCHED)
    if not (strength and work and l1):
        return None
    shape = work.shape
    held = shape.warps_per_block * LINE_BYTES * (run.per("global_lines", "global_load_requests") or WARP_SIZE)
    blocks = min(shape.filled // 2, int(_USABLE_L1 * l1 / max(held, 1)))
    if blocks < 1:
        return None
    read, lookups = _STILL_REFETCHED * needed, tally.global_cycles(run)
    traffic = effects.less_traffic(run, read, count(run, "l1_to_l2_bytes"))
    # Each missing sector of a scattered request takes L1 a cycle of its own.
    traffic["l1"] = (lookups + read / SECTOR_BYTES) / (lookups + run["l2_to_l1_bytes"] / SECTOR_BYTES)
    figures = {"blocks_per_sm": float(blocks), "warps_per_sm": float(blocks * shape.warps_per_block)}
    evidence = run.evidence("l1_hit_rate_pct", L2_BYTES, DRAM_BYTES, "achieved_warps_per_sm")
    return Flaw(ID, Change(blocks, work=traffic, rewrites=True), "possible", "", figures, evidence, strength=strength)


def may_have_lost_reuse(run: Run) -> bool:
    """Whether the resident blocks read more than L2 holds. Data that they read twice then looks like a stream.

    A grid that is resident all at once, and passes no barrier in its loop, is the usual stream.
    """
    work, read = run.limits.workload, count(run, "dram_read_bytes")
    if work is None or not run.has("l2_size_bytes") or read < _MOSTLY_READS * count(run, "dram_write_bytes"):
        return False
    if work.shape.fits_at_once and not at_least(run.get(barriers.PER_WARP), _LOOP_BARRIERS):
        return False
    return read * min(1.0, work.shape.filled / work.shape.blocks) > run["l2_size_bytes"]


def was_made(pair: Pair) -> bool:
    """The same code with fewer warps resident, which was faster and missed the caches less."""
    if pair.timing != "faster" or not keeps_code_and_block(pair):
        return False
    traffic = (pair.change(DRAM_BYTES, DRAM_BUSY), pair.change(L2_BYTES, L2_BUSY))
    missed_less = any(below(change, _FEWER_MISSES) for change in traffic)
    return missed_less and below(pair.change("achieved_occupancy_pct", WARPS), _FEWER)


def _advise(flaw: Flaw, launch: Launch) -> str:
    blocks, sms = flaw.count("blocks_per_sm"), launch.get("sm_count")
    if blocks and sms:
        return f"Launch only {round(blocks * sms):,} blocks, {blocks} for each SM, and let each loop over the work."
    return "Launch fewer blocks than the GPU holds, and let each loop over the work."


FIX = Fix(
    ID,
    "Fewer warps",
    "Keep fewer blocks resident, so that the data that they reuse stays in the caches.",
    forms={
        "": Form(
            action="running fewer warps at once",
            flaw="the warps' competition for the caches",
            done="fewer warps now share each SM",
            undone="more warps now share each SM",
            symptoms=("With {warps_per_sm} warps per SM, more of the data that they reuse would stay in the caches.",),
            advice=_advise,
        )
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    brings=(*NEW_RESOURCES, "more-blocks"),
    assumes="The work stays, but fewer resident warps share the caches, so that they miss less.",
)
