"""The grid leaves SMs or warp slots empty: it is too small, its last wave is, or a few blocks run long."""

import math

from msgspec.structs import replace

from ncuinsight.code import read_code
from ncuinsight.fixes import tiled
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Cause, Fix, Form, Variant
from ncuinsight.fixes.in_code import name_stretch
from ncuinsight.fixes.keep_in_registers import with_sum_in_register
from ncuinsight.fixes.phrases import at_warps
from ncuinsight.fixes.tally import read_figures
from ncuinsight.model.change import Change
from ncuinsight.model.code import Loop
from ncuinsight.model.findings import Confidence, Finding
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import counted, number, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.idle_time import blocks_per_sm, leaves_sms_empty
from ncuinsight.perf.measures import ACTIVE_PCT, WAVES
from ncuinsight.perf.next_limit import STRAGGLING
from ncuinsight.perf.pair import MATTERS, Pair
from ncuinsight.perf.run import Run, at_least, below, fade_in, ratio, within
from ncuinsight.perf.tiles import tiles_of

ID = "more-blocks"
FILLED = Threshold(0.88, "share of its waves' slots that a grid fills", "A fuller grid has too little to gain.")
MEASURES = ("grid_size", "sm_count", WAVES, ACTIVE_PCT, "achieved_occupancy_pct")
_SMOOTH_WAVES = 8  # after this many, the last one no longer shows
_UNROLLED = 2  # trips of the source in one that is counted: a short loop is seldom left as it is
_COMBINING_NS = 3000  # each block's first loads and its partial result, which no split shortens
_STRAGGLERS_LEFT = 0.25


def find(run: Run) -> Flaw | None:
    waves = count_waves(run)
    if waves is None:
        return _flaw(run, "small-grid", None, "likely") if leaves_sms_empty(run.launch) else None
    if waves < FILLED:
        return _split(run, 1 / waves)
    if waves / _whole(waves) < FILLED and waves < _SMOOTH_WAVES / 2:
        return _flaw(run, "last-wave", Change(grid=_SMOOTH_WAVES / waves, rewrites=True), "likely")
    strength = fade_in(run.limits.straggler_share, STRAGGLING, 1.25 * STRAGGLING)
    if strength and not run.limits.hot_spot and not run.at_roof:
        return replace(
            _flaw(run, "uneven", Change(stragglers=_STRAGGLERS_LEFT, rewrites=True), "possible"), strength=strength
        )
    return None


def _split(run: Run, wanted: float) -> Flaw:
    """The grid can grow by as much as each thread's work can be divided."""
    parts = run.code.parts if run.code else None
    if parts is not None and parts < 2:
        form = "serial" if run.code and run.code.loops else "small-grid"
        return replace(_flaw(run, form, Change(grid=wanted, rewrites=True), "likely"), feasible=False)
    grid = wanted if parts is None else min(wanted, _UNROLLED * parts)
    # The longest threads' loops are split too.
    change = Change(grid=grid, stragglers=1 / grid, added_ns=_COMBINING_NS * (1 - 1 / grid), rewrites=True)
    flaw = replace(_flaw(run, "small-grid", change, "likely"), conditional=parts is None)
    return with_sum_in_register(run, flaw) if parts else flaw


def count_waves(run: Run) -> float | None:
    """Clusters must fit a GPC whole, so fewer of their blocks are resident than the SMs alone would allow."""
    at_once = run.product("max_active_clusters", "cluster_size")
    if at_once:
        return ratio(run.get("grid_size"), at_once) or None
    return ratio(blocks_per_sm(run.launch, run.occupancy), run.blocks) or run.get(WAVES) or None


def _whole(waves: float) -> int:
    return math.ceil(waves - 1e-9)


def _flaw(run: Run, form: str, change: Change | None, sure: Confidence) -> Flaw:
    """The same job in `change.grid` times the blocks: one full wave, or enough waves to hide the last."""
    figures = read_figures(run, {"blocks": "grid_size", "sms": "sm_count", "active_pct": ACTIVE_PCT})
    if waves := count_waves(run):
        figures |= {"waves": waves, "filled_pct": 100 * waves}
    if change and change.grid != 1 and run.has("grid_size"):
        figures["wanted_blocks"] = round(run["grid_size"] * change.grid)
    return Flaw(ID, change, sure, form, figures, run.evidence(*MEASURES))


def _find_in_tiles(run: Run) -> Flaw | None:
    return tiled.find_unequal_tiles(run) or run.once(tiled.find_few_tiles)


def _find_in_call(run: Run) -> Flaw | None:
    return _find_in_tiles(run) if tiles_of(run) else find(run)


def was_made(pair: Pair) -> bool:
    """More blocks that are no smaller, or so many more that the threads grew too."""
    flaw = pair.before.once(find)
    if flaw and flaw.form == "uneven" and pair.change("block_size") == 1:
        return below(pair.after.limits.straggler_share, STRAGGLING / 2)
    # One full wave has no flaw to show, though its shorter blocks may leave their slots empty.
    one_wave = (
        below(count_waves(pair.before), 1.01) and pair.timing == "faster" and within(pair.change("instructions"), 1.25)
    )
    if not (flaw or one_wave) or not at_least(pair.change("grid_size"), 1.1):
        return False
    return not below((pair.change("grid_size") or 1) * (pair.change("block_size") or 1), 1.1)


def grid_target_text(flaw: Flaw) -> str:
    """Give a phrase such as "at least 1,056 blocks"."""
    wanted = flaw.count("wanted_blocks")
    return f"at least {wanted:,} blocks" if wanted else "several blocks for each SM"


def _advise_on_grid(flaw: Flaw, launch: Launch) -> str:
    launching = f"Launch {grid_target_text(flaw)}"
    code = read_code(launch)
    if code is None or flaw.conditional or not isinstance(code.hottest, Loop):
        return (
            f"{launching}: give each thread fewer elements, or split its loop over blocks and combine the partial "
            "results with one atomicAdd per block."
        )
    loop = code.hottest.nest[-1]
    if loop.carries == "nothing":
        return f"{launching}, and share out the trips of {name_stretch(loop)} among them: none needs another's result."
    seeds = " Give each part a seed of its own." if loop.generates else ""
    return (
        f"{launching}, and split {name_stretch(loop)} over them: it only accumulates a result. Keep each part "
        f"in a register, and combine them by an atomic update of a zeroed result, or in a block by shuffles.{seeds}"
    )


def _rule_out_small_grid(run: Run) -> str | None:
    waves = count_waves(run)
    if waves is None or not run.has("grid_size"):
        return None
    return f"The grid of {counted(run['grid_size'], 'block')} makes {counted(waves, 'wave')}."


def _rule_out_tail(run: Run) -> str | None:
    waves = count_waves(run)
    if waves is None or (1 < waves <= _SMOOTH_WAVES / 2 and not run.at_roof):
        return None  # the last wave is well filled, but more room may still not save one
    if waves < FILLED and (ratio(run.get("grid_size"), run.get("sm_count")) or 0) > 1:
        return None  # all blocks start at once, but the SMs that get one more end later
    if waves <= 1:
        return f"At {counted(waves, 'wave')}, all blocks start at once."
    empty = percent(100 * (1 - waves / _whole(waves)))
    return f"At {counted(waves, 'wave')}, the last one leaves {empty} of all block slots empty."


def _rule_out_stragglers(run: Run) -> str | None:
    if run.has(ACTIVE_PCT) and below(run.limits.straggler_share, STRAGGLING):
        return f"An average SM has work for {percent(run[ACTIVE_PCT])} of the time, about what equal blocks would give."
    return None


def _suspect_whole_waves(pair: Pair) -> Finding | None:
    """Even a well-filled last wave explains a missing gain, if the whole waves allow no more than was measured."""
    low, high = count_waves(pair.low), count_waves(pair.high)
    if not (low and high and low > high >= FILLED) or pair.missed_share < MATTERS or pair.high.nearly_full:
        return None
    allowed = _whole(low) / _whole(high)
    if allowed >= pair.expected**0.5 or not within(pair.gain / allowed, 1.15):
        return None
    whole = f"both take {_whole(low)}" if allowed == 1 else f"they take {_whole(low)} and {_whole(high)}"
    return Finding(
        _TAIL.id,
        "likely",
        f"The grid makes {counted(low, 'wave')} with {at_warps(pair.low)} and {number(high)} with "
        f"{at_warps(pair.high)}; a part-filled wave takes as long as a full one, so {whole}.",
        pair.evidence(WAVES, "grid_size", "achieved_occupancy_pct"),
        gist=_TAIL.gist,
        weight=pair.missed_share,
    )


_TAIL = Cause(
    "tail-effect",
    "Tail effect",
    "Blocks run in waves. A part-filled last wave takes as long as a full one, so more occupancy helps only if it "
    "saves a wave.",
    gist="a part-filled last wave of blocks leaves much of the GPU idle",
    needs=("waves_per_sm",),
    rule_out=_rule_out_tail,
    experiment="Cut the grid to a whole number of waves: the time should drop by a whole wave.",
    outlasts_warps=False,
    suspect=_suspect_whole_waves,
)
_SMALL_GRID = Form(
    action="splitting the work over more blocks",
    flaw="the SMs' idle time",
    done="its grid now fills more of the GPU",
    undone="its grid now fills less of the GPU",
    symptoms=(
        "The grid has {blocks:block} for {sms} SMs, which is {filled_pct:%} of the blocks that they could hold.",
        "The grid has {blocks:block}, which leaves SMs idle.",
        "The grid does not fill the GPU.",
    ),
    advice=_advise_on_grid,
    condition="the steps of each thread's loop are independent, or carry no more than a sum",
    cause=Cause(
        "small-grid",
        "Small grid",
        "The grid has too few blocks to fill the GPU, whatever the theoretical occupancy.",
        gist="the grid has too few blocks to fill the GPU",
        needs=("grid_size", "sm_count"),
        rule_out=_rule_out_small_grid,
        experiment="Double the input and the grid: the time should grow by much less than double.",
        role="launch",
        follows_from=("block-size",),
    ),
    rebuilds=True,
)
_UNEVEN = replace(
    _SMALL_GRID,
    action="balancing the blocks' work",
    done="its blocks' work is now more even",
    undone="its blocks' work is now less even",
    symptoms=(
        "An average SM has work for only {active_pct:%} of the time: a few long blocks run on alone.",
        "A few long blocks run on while the other SMs idle.",
    ),
    advice="Even out the blocks' work: split the long items over several blocks, or start the longest first.",
    cause=Cause(
        "load-imbalance",
        "Load imbalance",
        "A few long blocks set the duration, while the other SMs idle.",
        gist="a few long blocks set the duration",
        needs=("sm_active_cycles", "elapsed_cycles"),
        rule_out=_rule_out_stragglers,
        experiment="Run it on an input whose items are all of average size.",
        follows_from=("atomic-contention", "block-size"),
    ),
)
FIX = Fix(
    ID,
    "Grid size",
    "Divide the work so that every SM has blocks to run until the end.",
    forms={
        "": _SMALL_GRID,
        "serial": replace(
            _SMALL_GRID,
            symptoms=(
                "The grid has {blocks:block} for {sms} SMs, and each thread's loop is a recurrence, which cannot be "
                "split.",
                *_SMALL_GRID.symptoms,
            ),
        ),
        "last-wave": replace(
            _SMALL_GRID,
            action="evening out the last wave",
            done="its last wave now leaves fewer SMs idle",
            undone="its last wave now leaves more SMs idle",
            symptoms=("The grid makes {waves:wave}, so the last leaves SMs idle.", "The last wave is partial."),
            advice="Split the work into more and shorter blocks, or launch exactly as many as the GPU holds "
            "(cudaOccupancyMaxActiveBlocksPerMultiprocessor times the SMs) with a grid-stride loop.",
            cause=_TAIL,
        ),
        "uneven": _UNEVEN,
        "longest-first": replace(
            _UNEVEN,
            action="starting the longest tiles first",
            symptoms=(
                "Its tiles take unequal times, and an average SM has work for {active_pct:%} of the duration.",
                "Its tiles take unequal times.",
            ),
            advice="Give the longest tiles the lowest block numbers. In causal attention those are the last queries: "
            "put the heads on the grid's x axis, and count the tiles of queries backwards along y.",
        ),
    },
    find=find,
    was_made=was_made,
    for_tiles=replace(tiled.FEW_TILES, find=_find_in_tiles),
    for_calls=Variant(_find_in_call),
    measures=MEASURES,
    thresholds=(FILLED, STRAGGLING),
    counted=True,
    brings=(*NEW_RESOURCES, "atomics"),
    assumes="The same work is shared more evenly among the SMs.",
)
