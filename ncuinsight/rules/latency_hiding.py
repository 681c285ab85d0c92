"""Warps were waiting on latency, so more of them helped, or would."""

import math

from ncuinsight.fixes.phrases import at_warps, either, naming_run
from ncuinsight.model.catalogue import STALL_TITLES
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import counted, percent, times
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import COMPUTE_BUSY, RESIDENCY, WARPS, WAVES
from ncuinsight.perf.pair import MATTERS, Pair
from ncuinsight.perf.roofs import FULL
from ncuinsight.perf.run import Run, at_least, below, within
from ncuinsight.perf.saturation import AGREES
from ncuinsight.rules.ceiling import already_full
from ncuinsight.rules.rule import Rule

ID = "latency-hiding"
SAME_CODE = Threshold(
    1.25, "instruction ratio", "With more of a change, the new code may be the reason and not the warps."
)

_LATENCY_STALLS = (
    "long_scoreboard",
    "short_scoreboard",
    "wait",
    "barrier",
    "branch_resolving",
    "no_instruction",
    "imc_miss",
    "drain",
)


def judge_run(run: Run) -> Judgement:
    if run.at_roof:
        return already_full(ID, run)
    best = run.forecast.best or run.forecast.costly
    waiting = run.stall_share(*_LATENCY_STALLS)
    if run.forecast.verdict == "low-by-design":
        return None  # its warps take turns on purpose, so their stalls do not show idle hardware
    if not run.loads or (best is None and (not at_least(waiting, AGREES) or run.nearly_full)):
        return None
    if run.limits.blind_spot:
        return None  # a unit may be full that no load shows
    return Finding(
        ID,
        confidence(
            measured=at_least(waiting, AGREES), corroborated=best is not None and run.forecast.confidence == "confirmed"
        ),
        f"{_waiting(run)}.",
        run.evidence(*_stall_keys(run), run.against_roof(run.loads[0]), "eligible_warps"),
        experiment="Halve the resident blocks with unused dynamic shared memory: the time should rise sharply.",
        gist=f"the kernel is latency-bound, waiting for {_longest_wait(run)}",
        label="Latency",
        weight=(0.7 if best else 0.35) * (waiting or 0.7),
        stalls=_longest(run),
    )


def judge_pair(pair: Pair) -> Judgement:
    low = pair.low
    if pair.resized:
        return None  # the rule on block sizes says why the resident warps changed
    if pair.expected == 1:
        if low.warps or low.theoretical_pct:
            return RuledOut(ID, f"Both runs have {at_warps(low)}.")
        return None
    if not pair.more_warps_won:
        return RuledOut(ID, f"The run with {times(pair.expected)} the warps is not the faster one.")
    step = pair.towards_high
    executed = step.growth("instructions") or 1
    # What fewer instructions, or more than the warps' own ratio, brought is not the warps' doing.
    arrived = max(step.growth(RESIDENCY) or pair.expected, 1)
    by_warps = min(
        arrived, pair.gain * min(executed, 1) ** 0.5 if within(executed, SAME_CODE**2) else pair.gain, pair.gain
    )
    share = max(0.0, math.log(max(by_warps, 1)) / math.log(pair.gain))
    if pair.beat_a_roof:
        return naming_run(pair, low, already_full(ID, low))
    if share < MATTERS or (share < 0.5 and not pair.has_counters):
        return RuledOut(ID, f"The resident warps grew {times(arrived)}, too little for {times(pair.gain)} the speed.")
    waiting = low.stall_share(*_LATENCY_STALLS)
    alike = within(step.growth("instructions", COMPUTE_BUSY), SAME_CODE)
    state = _waiting(low) if low.loads else "These files hold no counters"
    return Finding(
        ID,
        confidence(
            measured=alike or at_least(waiting, AGREES),
            corroborated=alike
            and at_least(waiting, AGREES)
            and share > 0.8
            and pair.missed_share < 0.5
            and not low.at_roof,
        ),
        f"{state}; the run with {times(pair.expected)} the warps is {times(pair.gain)} as fast.",
        pair.evidence(WARPS, *_stall_keys(low), *(load.key for load in low.loads[:1]), "eligible_warps"),
        experiment=(
            "Hold the faster build at the lower occupancy with unused dynamic shared memory: the gain should go."
        ),
        gist=either(
            step,
            f"the extra warps hide the wait for {_longest_wait(low)}",
            f"too few warps are left to hide the wait for {_longest_wait(low)}",
        ),
        weight=max((1 - pair.missed_share) * min(share, 0.98), MATTERS if pair.gain >= PAYS else 0),
        stalls=_longest(low),
    )


def _waiting(run: Run) -> str:
    load = run.loads[0]
    warps = at_warps(run)
    if below(run.get(WAVES), 1) and run.has("achieved_warps_per_sm"):
        warps = f"about {counted(max(1, round(run['achieved_warps_per_sm'])), 'warp')} resident per SM"
    idle = f"the busiest unit, {load.name}, runs at {percent(load.load_pct)} of its peak"
    if share := run.stall_share(*_longest(run)):
        return (
            f"With {warps}, warps spend {percent(100 * share)} of their time waiting for {_longest_wait(run)} "
            f"while {idle}"
        )
    return f"With {warps} {idle}, so the time seems to go to latency"


def _longest(run: Run) -> tuple[str, ...]:
    longest = max(_LATENCY_STALLS, key=lambda reason: run.stall(reason) or 0)
    return (longest,) if run.stall(longest) else ()


def _longest_wait(run: Run) -> str:
    return next((STALL_TITLES[reason] for reason in _longest(run)), "earlier results")


def _stall_keys(run: Run) -> list[str]:
    return [f"stall_{reason}" for reason in _longest(run)]


RULE = Rule(
    ID,
    "Latency hiding",
    "Latency-bound: warps stall with no unit saturated, so more of them helped, or would.",
    "Raise occupancy, or give each thread more independent work.",
    needs=("memory_throughput_pct", "compute_throughput_pct", "instructions", "stall_long_scoreboard", "stall_wait"),
    thresholds=(FULL, AGREES, SAME_CODE),
    for_run=judge_run,
    about_threads=True,
    for_pair=judge_pair,
    follows_from=(
        "too-short",
        "launch-rate",
        "atomic-contention",
        "small-grid",
        "tail-effect",
        "load-imbalance",
        "instruction-fetch",
    ),
    role="wants-warps",
)
