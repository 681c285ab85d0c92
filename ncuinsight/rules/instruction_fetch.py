"""The code outgrows the instruction caches, and more warps only add misses."""

from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.fetch import STARVED_CYCLES, fetch_share
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from ncuinsight.rules.ceiling import already_full
from ncuinsight.rules.rule import Rule

ID = "instruction-fetch"
FETCH_SHARE = Threshold(0.2, "share of stalls", "Any long kernel misses the instruction caches now and then.")
DECIDES = Threshold(
    0.4, "share that confirms it", "With this much of the warps' time, instruction fetch is the bottleneck."
)


def judge_run(run: Run) -> Judgement:
    return _judge(run, run, 1.0)


def judge_pair(pair: Pair) -> Judgement:
    """It is why the extra warps brought little, or why they cost time."""
    if pair.expected == 1 or pair.warps_ratio < 1:
        return None
    stake = pair.missed_share if pair.more_warps_won else 1.0
    return _judge(pair, pair.high, stake)


def _judge(subject: Run | Pair, run: Run, stake: float) -> Judgement:
    if not run.has("stall_no_instruction"):
        return None
    share = fetch_share(run.launch)
    if share < FETCH_SHARE:
        return RuledOut(ID, f"Instruction-cache misses in long code take {percent(100 * share)} of the warps' time.")
    if run.at_roof:
        return already_full(ID, run)
    return Finding(
        ID,
        confidence(measured=True, corroborated=share >= DECIDES),
        f"Warps spend {percent(100 * share)} of their time waiting for instructions: the code outgrows the "
        "instruction caches, and more warps only add misses.",
        subject.evidence("stall_no_instruction", "cycles_per_instruction"),
        experiment="Put #pragma unroll 1 on the largest loop: the stalls for no instruction should fall.",
        gist="its warps wait for instruction fetch, which more warps do not cure",
        weight=stake * min(1.0, share / DECIDES),
        stalls=("no_instruction",),
    )


RULE = Rule(
    ID,
    "Instruction fetch",
    "The code outgrows the instruction caches, so warps wait for instructions, and more of them only add misses.",
    "Make the code shorter: unroll less, keep large functions out of line with __noinline__, or split the kernel.",
    needs=("stall_no_instruction", "cycles_per_instruction", "instructions"),
    thresholds=(STARVED_CYCLES, FETCH_SHARE, DECIDES),
    for_run=judge_run,
    for_pair=judge_pair,
)
