"""A few microseconds: launch cost and noise decide, not occupancy."""

from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import quantity
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import ACTIVE_PCT, SHORT_NS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below
from ncuinsight.rules.rule import Rule

ID = "too-short"
RAMPING_PCT = Threshold(80, "SMs active, %", "SMs that stand idle for the rest show the start-up cost in the counters.")


def judge_run(run: Run) -> Judgement:
    return _judge(run, run) if run.has("duration_ns") else None


def judge_pair(pair: Pair) -> Judgement:
    if pair.speedup is None or (pair.same_configuration and pair.timing == "unchanged"):
        return None
    return _judge(pair, max(pair.before, pair.after, key=lambda run: run["duration_ns"]))


def _judge(subject: Run | Pair, longest: Run) -> Judgement:
    duration = quantity(longest["duration_ns"], "ns")
    if longest["duration_ns"] >= SHORT_NS:
        return RuledOut(ID, f"At {duration}, a launch's overhead of 2 to 3 µs hardly counts.")
    return Finding(
        ID,
        confidence(measured=True, corroborated=below(longest.get(ACTIVE_PCT), RAMPING_PCT)),
        f"The kernel is over in {duration}, of which starting and draining the grid take about 2 to 3 µs, "
        "so launch cost and noise decide its time.",
        subject.evidence(("duration_ns", SHORT_NS), (ACTIVE_PCT, RAMPING_PCT)),
        experiment="Time it on ten times the data: it should take far less than ten times as long.",
        gist="the kernel is over in microseconds, so launch overhead and noise set its time",
        weight=1,
    )


RULE = Rule(
    ID,
    "Too short",
    "The kernel takes a few microseconds: launch cost and noise decide, not occupancy.",
    "Batch, fuse, or launch from a CUDA graph.",
    needs=("duration_ns",),
    thresholds=(SHORT_NS, RAMPING_PCT),
    for_run=judge_run,
    for_pair=judge_pair,
    overriding=True,
    role="launch",
)
