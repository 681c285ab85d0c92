"""A pipe, instruction issue or dispatch is full."""

from ncuinsight.fixes.phrases import naming_run
from ncuinsight.model.findings import Finding, Judgement
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from ncuinsight.perf.saturation import is_compute
from ncuinsight.rules.ceiling import PLAINLY_FULL_PCT, THRESHOLDS, added_warps, below_its_roof, ceilings_of
from ncuinsight.rules.rule import Rule

ID = "compute-saturation"

_NAMES = {
    "fp32": "The FP32 pipe",
    "fp16": "The FP16 pipe",
    "fp64": "The FP64 pipe",
    "integer": "The integer pipe",
    "special-function": "The special-function pipe",
    "tensor": "The tensor pipe",
    "tcgen05": "The tcgen05 pipe",
    "issue": "Instruction issue",
}


def judge(subject: Run | Pair) -> Judgement:
    run = subject if isinstance(subject, Run) else subject.high
    ceiling = next((ceiling for ceiling in ceilings_of(subject) if is_compute(ceiling.unit)), None)
    if ceiling is None and run.limits.blind_spot == "tensor":
        return None
    if ceiling is None:
        busiest = next((load for load in run.loads if is_compute(load.unit)), None)
        return naming_run(subject, run, below_its_roof(ID, run, busiest))
    name = _NAMES.get(ceiling.unit, "The SM's busiest pipe")
    if ceiling.unit == "issue" and ceiling.load.roof_pct < PLAINLY_FULL_PCT:
        name = "Instruction dispatch"  # its stalls are what holds the roof so low
    queue = ", so extra warps only wait their turn" if added_warps(subject) else ""
    return Finding(
        ID,
        ceiling.confidence,
        f"{ceiling.sentence(subject, name)}.",
        ceiling.evidence(subject) + subject.evidence("eligible_warps"),
        unit=ceiling.unit if ceiling.unit in _NAMES else None,
        experiment="Leave out half of the arithmetic and keep the memory accesses: the time should nearly halve.",
        gist=f"the kernel is compute-bound, limited by {name[0].lower()}{name[1:]}{queue}",
        label=ceiling.load.title,
        weight=ceiling.weight,
        stalls=tuple(reason for reason in ceiling.stalls if reason != "selected"),
    )


RULE = Rule(
    ID,
    "Compute saturation",
    "Compute-bound: a pipe (FP32, FP64, integer, special-function, tensor), issue or dispatch is saturated.",
    "Execute fewer or cheaper instructions on the saturated pipe.",
    needs=("compute_throughput_pct", "pipe_fp32_pct", "issue_active_pct", "stall_not_selected"),
    thresholds=THRESHOLDS,
    for_run=judge,
    for_pair=judge,
)
