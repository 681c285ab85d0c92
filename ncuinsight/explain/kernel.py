"""The first screen for one kernel: what limits it and what to do, then whether more occupancy would help."""

from collections.abc import Sequence

from ncuinsight.explain.advice import is_editable
from ncuinsight.explain.causes import distinct, needs_hedge, occupancy_evidence
from ncuinsight.explain.limits import busiest_text
from ncuinsight.explain.next_step import fix_step, other_step
from ncuinsight.explain.opportunities import title_of
from ncuinsight.explain.verdict import occupancy_headline, verdict_text
from ncuinsight.fixes import debug_build, form_of
from ncuinsight.model.counters import CounterReading
from ncuinsight.model.decision import Decision
from ncuinsight.model.findings import Evidence
from ncuinsight.model.opportunities import Opportunity, Together
from ncuinsight.model.quantities import capitalised, number, percent, roughly
from ncuinsight.model.results import Answer
from ncuinsight.model.tensor import TensorWork
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import throughput_of
from ncuinsight.rules import RULES_BY_ID

_BUSY = 0.6  # of its roof: naming an idler unit as the limit would mislead
_MOST_COUNTERS = 8
_ESSENTIALS = ("duration_ns", "achieved_occupancy_pct", "theoretical_occupancy_pct", "registers_per_thread")
SHAPE_KEYS = frozenset({"block_size", "grid_size"})  # which the line with a kernel's name gives


def kernel_answer(
    run: Run,
    decision: Decision,
    opportunities: Sequence[Opportunity],
    together: Together | None,
    counters: Sequence[CounterReading],
    command: tuple[str, ...],
) -> Answer:
    """`command` is the ncu call that would collect more than this capture has, or empty."""
    lead, gain, how = decision.opportunity, "", ""
    if lead:
        gain, how = fix_step(run, decision, lead, opportunities, together)
    headline, occupancy = _headline(run, decision, counters), verdict_text(run)
    if decision.leads_with_occupancy:
        headline, occupancy = occupancy_headline(run, lead), ""
    return Answer(
        f"{headline} {_throughput_text(run)}".strip(),
        decision.confidence,
        f"{gain} {how}" if lead else f"{_cleared_text(run, counters)}{other_step(run, decision, opportunities)}",
        _proof(run, decision),
        occupancy,
        decision.asks_for_capture,
        command if decision.asks_for_capture else (),
        decision.fix,
        decision.estimate if decision.fix else None,
        gain,
        how,
    )


def holds_only_counters(run: Run) -> bool:
    return not run.has_counters and not any(map(run.has, _ESSENTIALS))


def no_saving_label(run: Run, opportunities: Sequence[Opportunity]) -> str:
    """Give a few words for a table, where there is a gain and yet nothing can be saved."""
    if not is_editable(run.launch):
        return "library code" if run.forecast.best or any(one.pays for one in opportunities) else ""
    if run.forecast.costly and run.forecast.costly.costs.registers:
        return "lost to spills"
    return ""


def bottleneck_label(run: Run, decision: Decision) -> str:
    """Give a few words for a table."""
    if decision.fix == debug_build.ID:
        return title_of(decision.fix)
    if cause := decision.cause:
        label, work = cause.label or RULES_BY_ID[cause.rule].title, throughput_of(run.launch)
        return f"{label}, {_rate_text(work)}" if work else label
    if not run.loads:
        return "Not captured"
    if run.limits.fullness < _BUSY:
        return f"No unit over {percent(max(load.load_pct for load in run.loads))}"
    return f"{run.loads[0].title}, {percent(run.loads[0].load_pct)}"


def _headline(run: Run, decision: Decision, counters: Sequence[CounterReading]) -> str:
    lead, estimate = decision.opportunity, decision.estimate
    if holds_only_counters(run) and decision.bound != "launch":
        shown = f"shows {counters[0].phrase}, but holds" if counters else "holds a few counters, but"
        return f"This capture {shown} no time or occupancy, so it cannot tell what limits the speed."
    limit = capitalised(_limit_text(run, decision))
    if lead is None:
        return f"{limit}."
    action = form_of(lead.flaw).action
    if estimate is None:
        return f"{limit}; {action} may help."
    if decision.action == "fix-together":
        action = f"{action}, with the other fixes below,"
    if lead.flaw.conditional:
        return f"{limit}; {action} may help, if the code allows it."
    verb = "may" if lead.confidence == "possible" else "should"
    return f"{limit}; {action} {verb} give about {roughly(estimate.speedup)}."


def _throughput_text(run: Run) -> str:
    work = throughput_of(run.launch)
    if work is None:
        return ""
    of_peak = (
        f", {percent(round(work.peak_pct, 0 if work.peak_pct >= 10 else 1))} of the {work.type} peak at this clock"
        if work.peak_pct
        else ""
    )
    return f"It runs at {_rate_text(work)}{of_peak}."


def _rate_text(work: TensorWork) -> str:
    return f"{number(work.tflops)} {'TOP/s' if work.type == 'INT8' else 'TFLOP/s'}"


def _limit_text(run: Run, decision: Decision) -> str:
    if decision.fix == debug_build.ID:
        return "this looks like a debug build (-G), which says little about the real kernel"
    cause = decision.cause
    if cause and (cause.confidence != "possible" or decision.confidence == "possible"):
        return f"perhaps {cause.gist}" if needs_hedge(cause) else cause.gist
    if not run.loads or not run.has("compute_throughput_pct", "memory_throughput_pct") or run.limits.blind_spot:
        return "this capture does not show what limits the kernel"
    if run.nearly_full:
        return busiest_text(run.loads[0])
    return f"no unit is saturated, and {busiest_text(run.loads[0])}"


def _proof(run: Run, decision: Decision) -> tuple[Evidence, ...]:
    if holds_only_counters(run):
        return run.evidence(*[key for key in run.launch.metrics if key not in SHAPE_KEYS][:_MOST_COUNTERS])
    cause = decision.cause.evidence[:1] if decision.cause else ()
    flaw = decision.opportunity.flaw.evidence[:1] if decision.opportunity else ()
    return distinct((*run.evidence("duration_ns"), *cause, *flaw, *occupancy_evidence(run)))


def _cleared_text(run: Run, counters: Sequence[CounterReading]) -> str:
    """Someone who captured a few counters had a suspicion, which may be settled."""
    if holds_only_counters(run) and counters and all(reading.flawed is False for reading in counters):
        return "These counters show nothing to fix. "
    return ""
