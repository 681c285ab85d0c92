"""The words for the results' codes and figures, the same in every format."""

from ncuinsight.explain.opportunities import speedup_text, title_of
from ncuinsight.model.catalogue import CATALOGUE, STALL_TITLES
from ncuinsight.model.findings import Confidence, Evidence, Finding, Undecided
from ncuinsight.model.forecast import Verdict, WhatIf
from ncuinsight.model.names.short import function_name
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Location, opcode_of
from ncuinsight.model.quantities import (
    capitalised,
    counted,
    in_sentence,
    listing,
    percent,
    quantity,
    roughly,
    span_text,
    speed_change,
)
from ncuinsight.model.report import Results
from ncuinsight.model.results import Answer, Comparison, HotSpot, KernelResult, Sweep, SweepPoint
from ncuinsight.rules import RULES_BY_ID

MISSING = "–"
SHARES_NOTE = "Shares are of kernel time, and leave out the gaps between launches."

VERDICTS: dict[Verdict, str] = {
    "will-help": "will help",
    "wont-help": "won't help",
    "may-hurt": "may hurt",
    "low-by-design": "low by design",
    "at-maximum": "at maximum",
    "unknown": "cannot tell",
}
CONFIDENCES: dict[Confidence, str] = {
    "confirmed": "independent signals agree",
    "likely": "the evidence points this way, but is not complete",
    "possible": "this fits the numbers, but so could something else",
}
# What the answer is about comes first.
PART_ORDER = {
    "comparison": ("comparisons", "sweeps", "kernels"),
    "sweep": ("sweeps", "comparisons", "kernels"),
    "kernel": ("kernels", "sweeps", "comparisons"),
    "application": ("kernels", "sweeps", "comparisons"),
}


def amount(value: float | None, unit: str = "") -> str:
    return MISSING if value is None else quantity(value, unit)


def rule_title(rule: str) -> str:
    return RULES_BY_ID[rule].title


def label(kernel: KernelResult) -> str:
    return f"{kernel.short_name} ({kernel.configuration})" if kernel.configuration else kernel.short_name


def pair_name(comparison: Comparison) -> str:
    return " → ".join(dict.fromkeys((comparison.before.short_name, comparison.after.short_name)))


def pair_runs(comparison: Comparison) -> tuple[str, str]:
    """What tells the two runs apart: their files, or else their configurations or names."""
    before, after = comparison.before, comparison.after
    for names in ((before.origin, after.origin), (before.configuration, after.configuration)):
        if names[0] != names[1]:
            return names
    if before.short_name != after.short_name:
        return before.short_name, after.short_name
    return before.origin, after.origin


def pair_configuration(comparison: Comparison) -> str:
    """Nothing where only their files tell the runs apart."""
    sides = (run.configuration for run in (comparison.before, comparison.after) if run.configuration != run.origin)
    return " → ".join(dict.fromkeys(filter(None, sides)))


def subject(results: Results) -> str:
    """What the answer is about, in a few words."""
    if application := results.leading_total:
        return f"{counted(len(application.contributions), 'kernel')}, before and after"
    if results.contests:
        runs = dict.fromkeys(entrant.annotation for entrant in results.contests[0].entrants)
        return ", ".join(runs) if len(runs) <= 4 else counted(len(runs), "version")
    if results.focus == "comparison" and results.comparisons:
        pairs = results.comparisons
        return pair_name(pairs[0]) if len(pairs) == 1 else counted(len(pairs), "comparison")
    if results.focus == "sweep" and results.sweeps:
        return sweep_name(results.sweeps[0])
    if results.focus == "kernel" and results.kernels:
        return results.kernels[0].short_name
    launches = sum(kernel.launches for kernel in results.kernels)
    names = {kernel.launch.kernel for kernel in results.kernels}
    return f"{counted(len(names), 'kernel')}, {counted(launches, 'launch', 'launches')}"


def duration(kernel: KernelResult) -> str:
    return amount(kernel.launch.get("duration_ns"), "ns")


def occupancy(kernel: KernelResult) -> str:
    """Theoretical occupancy, or achieved where the file has nothing else."""
    theoretical, measured = kernel.theoretical_pct, kernel.launch.get("achieved_occupancy_pct")
    return f"{percent(measured)} achieved" if theoretical is None and measured else amount(theoretical, "%")


def achieved(value: float | None) -> str:
    """Keep a decimal, as theoretical occupancy does: 12.46% beside 12.5% is not 12%, nor 66.6% beside 66.7% 67%."""
    text = amount(value, "%")
    return text if value is None or "." in text else f"{round(value, 1):g}%"


def pair_occupancy(comparison: Comparison) -> str:
    return " → ".join(dict.fromkeys((occupancy(comparison.before), occupancy(comparison.after))))


def saving(kernel: KernelResult) -> str:
    return quantity(kernel.saving_ns, "ns") if kernel.saving_ns else kernel.why_no_saving or MISSING


def outcome(comparison: Comparison) -> str:
    if comparison.outcome in ("faster", "slower") and comparison.speedup:
        return speed_change(comparison.speedup)
    return comparison.outcome


def main_cause(comparison: Comparison) -> str:
    if edit := comparison.decision.edit:
        return title_of(edit.fix)
    if not comparison.causes:
        return MISSING
    return finding_title(comparison.causes[0])


def finding_title(finding: Finding) -> str:
    return finding.label or rule_title(finding.rule)


def shown_advice(finding: Finding, stated: Answer) -> str:
    """Give a finding's own advice, unless that is the next step."""
    return "" if finding.advice == stated.next_step else finding.advice


def other_findings(kernel: KernelResult) -> list[Finding]:
    """List the causes, less those of flaws that are shown with their fixes and have no doubt to add."""
    shown = {entry.fix for entry in kernel.opportunities}
    return [finding for finding in kernel.findings if finding.fix not in shown or finding.doubts]


def other_causes(pair: Comparison) -> list[Finding]:
    """List the causes. Beside a named edit, "something else changed" adds nothing, nor does a guess beside a fact."""
    edit = pair.decision.edit
    if edit is None:
        return list(pair.causes)
    guesses = ("possible",) if edit.confidence == "confirmed" else ()
    return [cause for cause in pair.causes if cause.role != "residual" and cause.confidence not in guesses]


def sweep_name(sweep: Sweep) -> str:
    kernel = sweep.choice.kernel
    one_name = all(point.kernel.short_name == kernel.short_name for point in sweep.points)
    name = kernel.short_name if one_name else function_name(kernel.launch.kernel)
    return f"{name} at {kernel.launch.problem_size}" if kernel.launch.problem_size else name


def point_names(sweep: Sweep) -> list[list[str]]:
    """For each point, what tells it from the others beside its warps: its file and its setting."""
    several_files = len({point.kernel.origin for point in sweep.points}) > 1
    names = [(point.kernel.origin if several_files else "", point.setting) for point in sweep.points]
    return [list(filter(None, ("" if origin in setting else origin, setting))) for origin, setting in names]


def standing(sweep: Sweep, point: SweepPoint) -> str:
    """How a point compares with the one to use."""
    if point is sweep.choice:
        return "use this"
    return speed_change(sweep.choice.duration_ns / point.duration_ns)


def band(point: WhatIf) -> str:
    return span_text(point.estimate.low, point.estimate.high)


def way_name(way: WhatIf) -> str:
    if way.fix == "register-cap":
        return f"{way.max_registers} registers"
    if way.fix == "block-size":
        return f"{way.block_size:,} threads"
    return "fewer blocks" if way.fix == "fewer-warps" else "less shared memory"


def estimates(kernel: KernelResult) -> str:
    """Nsight Compute's estimate for more occupancy beside ours, or nothing where it gives none."""
    if kernel.ncu_speedup is None:
        return ""
    theirs = f"Nsight Compute estimates {roughly(kernel.ncu_speedup)} from more occupancy"
    if best := kernel.forecast.best:
        sized = (entry.estimate for entry in kernel.opportunities if entry.fix in OCCUPANCY_FIXES and entry.pays)
        return f"{theirs}; we forecast {speedup_text(next(sized, None) or best.estimate)}."
    return f"{theirs}; our verdict is “{VERDICTS[kernel.forecast.verdict]}”."


def evidence_value(evidence: Evidence) -> str:
    values = (evidence.value,) if evidence.before is None else (evidence.before, evidence.value)
    return " → ".join(figure_text(evidence, value) for value in values)


def figure_text(evidence: Evidence, value: float) -> str:
    """Give either of its values."""
    return achieved(value) if evidence.title == "Achieved occupancy" else quantity(value, evidence.unit)


def missing_metrics(undecided: Undecided) -> str:
    stalls = [key for key in undecided.missing if key.startswith("stall_")]
    titles = [in_sentence(CATALOGUE[key].title) for key in undecided.missing if key not in stalls]
    return listing(dict.fromkeys([*titles, *(["stall reasons"] if stalls else [])] or ["more metrics"]))


def stall_title(reason: str) -> str:
    return capitalised(STALL_TITLES[reason])


def stall_text(spot: HotSpot) -> str:
    return f"{spot.stall_pct:.0f}% wait for {STALL_TITLES[spot.stall]}"


def in_flight(kernel: KernelResult) -> str:
    """Bytes in flight are beside the point where another unit, the launch's size or another flaw sets the speed."""
    flight, decision = kernel.in_flight, kernel.decision
    if flight is None or flight.another_unit_first or decision.fix not in (None, "wider-loads", *OCCUPANCY_FIXES):
        return ""
    return kernel.in_flight_summary if decision.bound in ("dram", "latency") else ""


def place(spot: HotSpot | Location) -> str:
    """Where a hot spot is, with none of the user's code: file and line, or else the opcode and its offset."""
    if spot.file and spot.line:
        return f"{spot.file}:{spot.line}"
    return f"{opcode_of(spot.sass) or MISSING} +{spot.offset:#x}"
