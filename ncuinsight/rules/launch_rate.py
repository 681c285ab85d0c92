"""Blocks end faster than the GPU can start them."""

from msgspec.structs import replace

from ncuinsight.fixes.phrases import against, either, naming_run
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import number, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import BLOCKS_PER_SM, RESIDENCY
from ncuinsight.perf.pair import MATTERS, Pair
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.perf.run import Derived, Run, at_least, ratio
from ncuinsight.rules.rule import Rule

ID = "launch-rate"
SLOTS_USED = Threshold(
    0.6, "warp slots used", "If starting blocks were not the limit, waiting blocks would fill the slots."
)

_MENDED = "there are fewer blocks to start, each with more work"

INTERVAL = Derived(
    "Cycles between block starts on an SM", "cycle", lambda run: run.per("elapsed_cycles", BLOCKS_PER_SM)
)


def judge_pair(pair: Pair) -> Judgement:
    """It is the cause where the time follows the number of blocks, or where the extra room for warps stayed empty."""
    step = pair.contrasts[0]
    found = _detect(pair, step.costly)
    if (
        isinstance(found, Finding)
        and pair.timing != "unchanged"
        and step.share_of_slowdown(step.growth("grid_size")) > 0.5
    ):
        return replace(
            found,
            summary=f"The time follows the number of blocks, {against(step, 'grid_size')}. {found.summary}",
            gist=either(step, "there are more blocks than the GPU can start in the old time", _MENDED),
            weight=1,
        )
    found = _detect(pair, pair.high)
    if not isinstance(found, Finding):
        return naming_run(pair, pair.high, found)
    if pair.missed_share < MATTERS:
        return None
    # Warps that did become resident, and still brought nothing, were held up by something else.
    return replace(found, weight=pair.missed_share * (0.57 if pair.warps_arrived else 1))


def _detect(subject: Run | Pair, run: Run) -> Judgement:
    interval = run.get(INTERVAL)
    if interval is None:
        return None
    if not run.limits.launch_bound:
        full = ""
        if run.at_roof and at_least(run.limits.launch_use, NEARLY_FULL):
            full = f", and {run.loads[0].name} is saturated"
        return RuledOut(ID, f"Each SM starts a block every {number(interval)} cycles{full}.")
    used = ratio(run.get(RESIDENCY), run.theoretical_pct, 100)
    empty = ""
    if used is not None and used < SLOTS_USED:
        empty = f", and only {percent(100 * used)} of the warp slots are in use"
    tested = run.limits.calibration.tested
    return Finding(
        ID,
        confidence(measured=bool(empty) or tested, corroborated=bool(empty) and tested),
        f"Each SM starts a block every {number(interval)} cycles, about as fast as the GPU can{empty}.",
        subject.evidence(INTERVAL, "grid_size", "achieved_occupancy_pct"),
        experiment="Handle four elements per thread with a quarter of the blocks.",
        gist="blocks end faster than the GPU can start them",
        weight=0.95,
    )


RULE = Rule(
    ID,
    "Launch rate",
    "Blocks end faster than the GPU can start them, so warp slots stay empty.",
    "Give each block more work: larger blocks, or a grid-stride loop over a smaller grid.",
    needs=("grid_size", "sm_count", "elapsed_cycles"),
    thresholds=(NEARLY_FULL, SLOTS_USED),
    for_run=lambda run: _detect(run, run),
    for_pair=judge_pair,
)
