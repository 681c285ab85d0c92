"""The runs are incomparable: another GPU, or clocks or cache settings that account for the difference."""

from ncuinsight.fixes.phrases import statement, went
from ncuinsight.model.findings import Confidence, Finding, Judgement, RuledOut
from ncuinsight.model.quantities import times
from ncuinsight.perf.conditions import (
    CLOCK_BLUR_NS,
    CLOCK_CHANGE,
    CLOCK_EXPLAINS,
    CLOCK_JUMP,
    WARM,
    has_other_clock,
    other_caches,
    other_device,
)
from ncuinsight.perf.measures import DRAM_BYTES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure
from ncuinsight.rules.rule import Rule

ID = "different-conditions"


def judge_pair(pair: Pair) -> Judgement:
    if finding := _other_gpu(pair) or _other_clock(pair) or _other_cache_state(pair):
        return finding
    if pair.has("sm_clock_hz"):
        return RuledOut(ID, f"{statement(pair, 'sm_clock_hz')}, which does not decide the outcome.")
    return None


def _other_gpu(pair: Pair) -> Finding | None:
    match other_device(pair):
        case None:
            return None
        case "product":
            what = f"The runs come from different GPUs, {pair.before.launch.device} and {pair.after.launch.device}"
        case "compute-capability":
            what = "The runs come from GPUs of different compute capability"
        case "sm-count":
            what = f"The number of SMs went {went(pair, 'sm_count')}, so the GPU or its partition differs"
        case "dram-clock":
            what = f"The DRAM clock went {went(pair, 'dram_clock_hz')}, so the GPU or its settings differ"
    advice = "Profile both versions on one GPU, with the same clock settings."
    return _finding(pair, "confirmed", what, "the GPU or its settings differ", advice, "sm_count", "dram_clock_hz")


def _other_clock(pair: Pair) -> Finding | None:
    if not has_other_clock(pair):
        return None
    in_cycles = (pair.speedup or 1) / (pair.change("sm_clock_hz") or 1)
    settings = {run.launch.capture.clock_control for run in (pair.before, pair.after)}
    return _finding(
        pair,
        "confirmed" if pair.same_configuration or (len(settings) == 2 and None not in settings) else "likely",
        f"The SM clock went {went(pair, 'sm_clock_hz')}, and counted in cycles the second run has {times(in_cycles)} "
        "the speed",
        "the GPU ran at another clock",
        "Profile both versions with --clock-control=base. If the clock falls only for one, that code draws more power.",
        "sm_clock_hz",
        "elapsed_cycles",
    )


def _other_cache_state(pair: Pair) -> Finding | None:
    sign = other_caches(pair)
    advice = "Profile both versions with the same --cache-control setting."
    gist = "one run found its data in the caches"
    if sign == "stated":
        what = "One run was captured with --cache-control=none, the other with caches emptied before each pass"
        return _finding(pair, "confirmed", what, gist, advice, DRAM_BYTES)
    if sign == "inferred":
        what = f"The launches are identical, yet DRAM reads went {went(pair, 'dram_read_bytes')}, as with a warm L2"
        return _finding(pair, "likely", what, gist, advice, "dram_read_bytes", "l2_hit_rate_pct")
    return None


def _finding(pair: Pair, confidence: Confidence, what: str, gist: str, advice: str, *measures: Measure) -> Finding:
    return Finding(
        ID,
        confidence,
        f"{what}; the times do not compare the code.",
        pair.evidence(*measures),
        advice=advice,
        experiment="Profile one unchanged build under both conditions: it should show the same difference.",
        gist=gist,
        weight=1,
    )


RULE = Rule(
    ID,
    "Different conditions",
    "The runs are incomparable: another GPU, or clocks or cache settings that account for the difference.",
    "Capture both runs on one GPU with the same ncu options.",
    needs=("sm_clock_hz",),
    thresholds=(CLOCK_CHANGE, CLOCK_JUMP, CLOCK_BLUR_NS, CLOCK_EXPLAINS, WARM),
    for_pair=judge_pair,
    overriding=True,
    role="incomparable",
)
