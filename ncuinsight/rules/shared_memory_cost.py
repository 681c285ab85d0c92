"""Shared memory's pipe is full, or values moved there cost time. Bank conflicts are judged as their fix sizes them."""

from msgspec.structs import replace

from ncuinsight.fixes import bank_conflicts
from ncuinsight.fixes.phrases import either, naming_run, quote, went
from ncuinsight.fixes.sizing import opportunity_of
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import COMPUTE_BUSY, L1_BUSY, L2_BUSY, SHARED_ACCESSES, SHARED_PER_BLOCK, THREADS
from ncuinsight.perf.pair import NO_GAIN, Contrast, Pair
from ncuinsight.perf.roofs import FULL
from ncuinsight.perf.run import Run, at_least, below, within
from ncuinsight.perf.saturation import AGREES, SHARED_DOMINATES
from ncuinsight.perf.stalls import SHARED_STALLS
from ncuinsight.rules.ceiling import Ceiling, below_its_roof, ceilings_of
from ncuinsight.rules.flaws import FlawJudge, rule_for

_CONFLICTS = FlawJudge(bank_conflicts.FIX, bank_conflicts.CAUSE)
ID = bank_conflicts.CAUSE.id
MORE_TRAFFIC = Threshold(1.3, "shared-memory traffic ratio", "Smaller rises come with any change of tile shape.")
BUSY_PCT = Threshold(
    30, "shared-memory utilisation, %", "Below this, shared memory adds its latency but little queueing."
)


def judge_run(run: Run) -> Judgement:
    conflicts = _CONFLICTS.judge_run(run)
    return conflicts if isinstance(conflicts, Finding) else _judge_saturation(run, run)


def judge_pair(pair: Pair) -> Judgement:
    conflicts = _CONFLICTS.judge_pair(pair)
    if isinstance(conflicts, Finding):
        return conflicts
    if not pair.has_counters:
        return _candidate(pair)
    for step in pair.contrasts:
        if finding := _added_traffic(pair, step):
            return finding
    judged = naming_run(pair, pair.high, _judge_saturation(pair, pair.high))
    return judged if isinstance(judged, Finding) or not any(map(_has_conflicts, (pair.before, pair.after))) else None


def _has_conflicts(run: Run) -> bool:
    return opportunity_of(run, bank_conflicts.FIX) is not None


def _judge_saturation(subject: Run | Pair, run: Run) -> Judgement:
    for ceiling in ceilings_of(subject):
        if ceiling.unit == "shared":
            return _saturated(subject, ceiling)
    if _has_conflicts(run) or run.get("pipe_tcgen05_pct"):
        return None  # what tcgen05 reads from shared memory is not in its counter
    if reason := bank_conflicts.CAUSE.rule_out(run):
        return RuledOut(ID, reason)
    return below_its_roof(ID, run, run.load_of("shared") or run.load_of("l1"))


def _saturated(subject: Run | Pair, ceiling: Ceiling) -> Finding:
    return Finding(
        ID,
        ceiling.confidence,
        f"{ceiling.sentence(subject, 'The pipe that serves shared memory and L1')}.",
        ceiling.evidence(subject)
        + subject.evidence(SHARED_ACCESSES if ceiling.load.unit == "shared" else "shared_pipe_pct"),
        unit="shared",
        experiment="Compute two outputs per thread from the same shared values.",
        gist="the kernel is limited by shared-memory bandwidth",
        weight=ceiling.weight,
        stalls=SHARED_STALLS,
    )


def _added_traffic(pair: Pair, step: Contrast) -> Finding | None:
    counted = pair.has("shared_wavefronts", "shared_pipe_pct")
    traffic = "shared_wavefronts" if counted else L1_BUSY
    load = step.costly.get("shared_pipe_pct" if counted else "l1_throughput_pct")
    if not (
        at_least(step.growth(traffic), MORE_TRAFFIC) and at_least(load, BUSY_PCT) and step.costly.get(SHARED_PER_BLOCK)
    ):
        return None
    busier = at_least(step.costly.per("compute_throughput_pct", "l1_throughput_pct"), 1.2)
    if busier and at_least(step.growth(COMPUTE_BUSY), (step.growth(traffic) or 1) / 1.1):
        return None  # it does more of everything, and another unit is busier
    waits = step.costly.mostly_waits_on(*SHARED_STALLS, "barrier")
    # L1's load rose: from shared memory only if the global traffic behind it did not.
    global_too = at_least(step.growth(L2_BUSY), MORE_TRAFFIC) and at_least(step.costly.get("l2_throughput_pct"), 15)
    if not (counted or waits) and (step.costly.launch.stalls or global_too):
        return None
    moved = (
        at_least(step.rise(SHARED_PER_BLOCK), 1)
        and within(step.growth(THREADS) or 1, 1.05)
        and below(step.growth("registers_per_thread"), 1)
    )
    if moved:
        cause = "The slower run keeps in shared memory what the other keeps in registers"
        gist = either(
            step,
            "values moved from registers to shared memory, which is far slower",
            "values moved from shared memory to registers",
        )
    else:
        cause = "The slower run has more shared-memory traffic"
        gist = either(step, "it has more shared-memory traffic", "it has less shared-memory traffic")
    lost_ns = step.rise("duration_ns") or 0
    if lost_ns > 0:
        share = min(1, max(0.1, 1.5 * (step.rise(L1_BUSY) or lost_ns) / lost_ns))
    else:
        share = 1
    pipe = step.costly.load_of("shared" if counted else "l1")
    busy = f", and {pipe.name} runs at {percent(pipe.load_pct)} of its peak" if pipe else ""
    return Finding(
        ID,
        confidence(measured=counted or waits, corroborated=counted and waits and share == 1),
        f"{cause} ({quote(step, traffic)}){busy}.",
        pair.evidence(
            traffic,
            "shared_pipe_pct",
            SHARED_PER_BLOCK,
            "stall_mio_throttle",
            "stall_short_scoreboard",
        ),
        unit="shared",
        experiment="Change the shared-memory use alone, at the same occupancy, and compare.",
        gist=gist,
        weight=step.stake * share * (1 if moved else 0.9),
        stalls=SHARED_STALLS,
    )


def _candidate(pair: Pair) -> Finding | None:
    step = pair.towards_high
    moved = at_least(step.rise(SHARED_PER_BLOCK), 1) and below(step.growth("registers_per_thread"), 1)
    if not moved or (pair.more_warps_won and pair.missed_share < NO_GAIN):
        return None
    return Finding(
        ID,
        "possible",
        f"Registers went {went(pair, 'registers_per_thread')} while shared memory per block went "
        f"{went(pair, SHARED_PER_BLOCK)}; a value moved there costs an instruction and some 25 cycles at each use.",
        pair.evidence("registers_per_thread", SHARED_PER_BLOCK),
        experiment="Run the shared-memory version at the old occupancy: what it loses there is the cost of the move.",
        gist="values moved to shared memory may cost what the warps gain",
        hedged=True,
        weight=0.4,
    )


RULE = replace(
    rule_for(bank_conflicts.FIX, bank_conflicts.CAUSE),
    advice="Read shared memory less: keep the inner loop's values in registers, and load 16 bytes at a time.",
    thresholds=(FULL, SHARED_DOMINATES, MORE_TRAFFIC, BUSY_PCT, AGREES),
    for_run=judge_run,
    for_pair=judge_pair,
)
