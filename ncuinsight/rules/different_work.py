"""The runs are incomparable: they solved problems of different size."""

from ncuinsight.fixes.phrases import statement
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import times
from ncuinsight.perf.measures import FLOPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import within
from ncuinsight.perf.work import THRESHOLDS, compare_work
from ncuinsight.rules.rule import Rule

ID = "different-work"
_SAME_COUNT = 1.001
_SAME_INPUT = "Profile both versions on the same input, and the same launch of it."


def judge_pair(pair: Pair) -> Judgement:
    work = compare_work(pair)
    if work.verdict == "unknown":
        return None
    if not work.measures:
        sizes = f"the problem size went from {pair.before.launch.problem_size} to {pair.after.launch.problem_size}"
        return Finding(
            ID,
            "likely",
            f"By the table, {sizes}.",
            pair.evidence("duration_ns"),
            advice=_SAME_INPUT,
            gist=sizes,
            weight=1,
        )
    evidence = pair.evidence(*work.measures)
    if work.verdict == "same":  # operations are a rate times the cycles of another pass, but instructions are counted
        exact = "instructions" if within(pair.change("instructions"), _SAME_COUNT) else work.measures[0]
        return RuledOut(ID, f"{statement(pair, exact)}, as for one and the same job.")
    first = statement(pair, work.measures[0])
    per_unit = ""
    if pair.speedup:
        per_unit = f"; per unit of work it has {times(pair.speedup * work.scale)} the speed"
    return Finding(
        ID,
        confidence(measured=len(evidence) > 1, corroborated=FLOPS in work.measures and pair.same_code),
        f"{first}, so the second run did {times(work.scale)} the work{per_unit}.",
        evidence,
        advice=f"{_SAME_INPUT} If you did, the code now does another amount of work, and the "
        "times compare as they stand.",
        experiment="Run the first version on the second one's input.",
        gist=f"the second run did {times(work.scale)} the work",
        weight=1,
    )


RULE = Rule(
    ID,
    "Different work",
    "The runs are incomparable: the problem size differs. Another block size or tiling is not different work.",
    "Capture both runs on the same input.",
    needs=("instructions", "threads_per_instruction"),
    thresholds=THRESHOLDS,
    for_pair=judge_pair,
    overriding=True,
    role="incomparable",
)
