"""DRAM, L2 or L1 is at its practical roof; more warps only queue."""

from ncuinsight.fixes.phrases import naming_run
from ncuinsight.model.findings import Finding, Judgement
from ncuinsight.model.quantities import in_sentence, quantity, times
from ncuinsight.perf.blind_spots import host_bytes_per_second
from ncuinsight.perf.measures import WARPS
from ncuinsight.perf.pair import NO_GAIN, Pair
from ncuinsight.perf.run import Run
from ncuinsight.perf.saturation import MEMORY_UNITS, STREAMING
from ncuinsight.rules.ceiling import THRESHOLDS, Ceiling, added_warps, below_its_roof, ceilings_of
from ncuinsight.rules.rule import Rule

ID = "bandwidth-saturation"

_NAMES = {"dram": "DRAM", "l2": "L2", "l1": "L1", "memory": "The memory system"}


def judge(subject: Run | Pair) -> Judgement:
    run = subject if isinstance(subject, Run) else subject.high
    if isinstance(subject, Pair) and not subject.has_counters:
        return _candidate(subject)
    for ceiling in ceilings_of(subject):
        if ceiling.unit in MEMORY_UNITS:
            return _finding(subject, run, ceiling)
    unexplained = isinstance(subject, Run) or (subject.expected > 1 and subject.missed_share >= NO_GAIN)
    if unexplained and not run.nearly_full and (rate := host_bytes_per_second(run.launch)):
        return _host_link(subject, run, rate)
    if run.limits.blind_spot == "dram":
        return None
    return naming_run(subject, run, below_its_roof(ID, run, run.load_of(*MEMORY_UNITS)))


def _host_link(subject: Run | Pair, run: Run, rate: float) -> Finding:
    return Finding(
        ID,
        "likely" if run.mostly_waits_on("long_scoreboard", "lg_throttle") else "possible",
        f"The kernel moves {quantity(rate, 'byte/s')} to or from host memory, over a link far slower than DRAM; no "
        "unit on the GPU is full, and the profile does not show how full that link is.",
        subject.evidence("host_memory_sectors", "duration_ns", "stall_long_scoreboard"),
        advice="Keep the data on the GPU: copy it there first, or prefetch it if it is managed memory.",
        experiment="Run the same kernel on a copy of the data in device memory: the time should fall sharply.",
        gist="it waits for host memory",
        label="Host memory",
        weight=0.8,
        stalls=("long_scoreboard", "lg_throttle"),
    )


def _finding(subject: Run | Pair, run: Run, ceiling: Ceiling) -> Finding:
    name = _NAMES[ceiling.unit]
    label = "Memory bandwidth" if ceiling.unit == "memory" else f"{name} bandwidth"
    path = ceiling.load.title if ceiling.unit == "l2" else name
    if (ceiling.unit, ceiling.load.unit) == ("dram", "l2"):
        path = f"{ceiling.load.title}, which DRAM's traffic passes through,"
    queue = ", so extra warps only queue" if added_warps(subject) else ""
    return Finding(
        ID,
        ceiling.confidence,
        f"{ceiling.sentence(subject, path)}.",
        ceiling.evidence(subject) + subject.evidence("dram_bytes_per_second" if ceiling.unit == "dram" else WARPS),
        unit=None if ceiling.unit == "memory" else ceiling.unit,
        experiment="Halve the bytes per element and keep the rest: the time should fall by about as much.",
        gist=f"the kernel is memory-bound, limited by {in_sentence(label)}{queue}",
        label=label,
        weight=ceiling.weight,
        stalls=("long_scoreboard", "lg_throttle"),
    )


def _candidate(pair: Pair) -> Finding | None:
    if pair.expected == 1 or pair.missed_share < NO_GAIN:
        return None
    return Finding(
        ID,
        "possible",
        f"{times(pair.expected)} the warps gave {times(pair.gain)} the speed; the commonest reason is that memory "
        "bandwidth is nearly used up, but these files hold no counters to show it.",
        pair.evidence(WARPS, "duration_ns"),
        experiment="Divide the bytes that the kernel must move by its time, and compare with the GPU's bandwidth.",
        gist="memory bandwidth may be the limit",
        hedged=True,
        weight=0.5 * pair.missed_share,
    )


RULE = Rule(
    ID,
    "Bandwidth saturation",
    "Memory-bound: DRAM, L2 or L1 bandwidth is saturated, so more warps only queue.",
    "Move fewer bytes: coalesce, reuse data on chip, fuse kernels or use narrower types.",
    needs=("memory_throughput_pct", "l2_throughput_pct", "l1_throughput_pct", "stall_long_scoreboard"),
    thresholds=(*THRESHOLDS, STREAMING),
    for_run=judge,
    for_pair=judge,
    follows_from=("atomic-contention", "register-spill"),
)
