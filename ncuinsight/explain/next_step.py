"""The words for what to do next about one kernel."""

from collections.abc import Sequence

from ncuinsight.explain.advice import advise_on_bound, cuda
from ncuinsight.explain.forecast import risk_text
from ncuinsight.explain.limits import AT_THE_ROOF, at_roof_text, busiest_text, limit_text
from ncuinsight.explain.opportunities import (
    action_text,
    advice_text,
    flaws_text,
    speedup_text,
    symptom_text,
    worth_text,
)
from ncuinsight.explain.reasons import way_text
from ncuinsight.fixes import form_of
from ncuinsight.fixes.fewer_warps import may_have_lost_reuse
from ncuinsight.model.decision import Decision
from ncuinsight.model.estimates import CLEAR_GAIN, PAYS, UnitLoad
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Opportunity, Together
from ncuinsight.model.quantities import capitalised, in_sentence, listing, percent, quantity, roughly
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import tiles_of
from ncuinsight.rules import RULES_BY_ID
from ncuinsight.rules.ceiling import ceilings_of_run

_MOST_NAMED = 2
_WHOLE_WORKLOADS = {
    "graph": "The graph was profiled as one workload (--graph-profiling=graph), which hides its kernels.",
    "range": "The range was profiled as one workload (--replay-mode=range), which hides its kernels.",
    "command-list": "The command list was profiled as one workload, which hides its kernels.",
}


def fix_step(
    run: Run, decision: Decision, lead: Opportunity, opportunities: Sequence[Opportunity], together: Together | None
) -> tuple[str, str]:
    """Say what the fix is worth; then how to make it, and what it is worth with the others."""
    actionable = [one for one in opportunities if one.actionable]
    others = [one for one in actionable if one is not lead and together and one.fix in together.fixes]
    worth, how = worth_text(lead, decision), [advice_text(lead, run.launch)]
    if decision.action == "fix-together" and decision.estimate:
        actions = capitalised(listing(map(action_text, (lead, *others))))
        worth = f"{actions} should give {speedup_text(decision.estimate)} together; each flaw hides the others."
        how.append(advice_text(others[0], run.launch))
    elif lead.estimate is None:
        worth = _join([symptom_text(lead), worth if lead.flaw.conditional else ""]) or worth
    elif actionable[0].speedup >= PAYS * lead.speedup:
        how.append(_larger_gain_text(actionable[0]))
    elif together and len(actionable) == len(opportunities):
        how.append(_total_text(lead, others, together))
    if decision.asks_for_capture:
        how.append(_ask_for_counters(run, "To be sure first" if lead.estimate else "To size the gain first"))
    return worth, _join(how)


def other_step(run: Run, decision: Decision, opportunities: Sequence[Opportunity]) -> str:
    """Word a next step that is no fix."""
    match decision.action:
        case "capture-kernels":
            return f"{_WHOLE_WORKLOADS[run.launch.kind]} Profile them one by one, as ncu does by default."
        case "add-warps" if best := run.forecast.best:
            step = f"Get to {best.warps_per_sm} warps per SM, which takes {way_text(best)}."
            return _join([step, risk_text(run.launch, best) or ""])
        case "follow-cause" if decision.cause:
            return decision.cause.advice
        case "check-bandwidth":
            return (
                "Divide the bytes that the kernel must move by its time, and compare that with the board's bandwidth."
            )
        case "capture":
            step = _ask_for_counters(run, "To see which fix would pay")
            if run.nearly_full:
                return f"This capture cannot show how much of the load on {run.loads[0].name} is waste. {step}"
            return step
    if decision.bound == "launch":
        return advise_on_bound("launch", run.launch)
    free = [one.fix for one in opportunities if one.costs_nothing and one.fix not in OCCUPANCY_FIXES]
    in_vain = f"Fixing {flaws_text(free)} would gain next to nothing." if free and not decision.waste else ""
    return _join([_roof_text(run, decision), in_vain, _what_is_left(run, decision), _lost_reuse_text(run, decision)])


def _larger_gain_text(larger: Opportunity) -> str:
    more = f"{action_text(larger)} should give more, about {roughly(larger.speedup)}"
    if larger.flaw.conditional:
        return f"This comes first as the surer edit; if {form_of(larger.flaw).condition}, {more}."
    return f"This comes first as the smaller edit; {more}."


def _total_text(lead: Opportunity, others: Sequence[Opportunity], together: Together) -> str:
    if (
        lead.fix not in together.fixes
        or not together.beats_each
        or together.estimate.speedup < CLEAR_GAIN * lead.speedup
    ):
        return ""
    rest = listing(map(action_text, others)) if len(others) <= _MOST_NAMED else f"making the other {len(others)} fixes"
    more = f"{rest} as well should bring the total to {speedup_text(together.estimate)}."
    if any(lead.fix in other.hidden_by for other in others):
        return f"This flaw hides another: {more}"
    return capitalised(more)


def _what_is_left(run: Run, decision: Decision) -> str:
    """CUDA C++ has advice for each pipe and each cause; other languages have it for each kind of bound."""
    cause = decision.cause
    if cause and language_of(run.launch) == "cuda" and not tiles_of(run):
        if cause.unit in cuda.PIPES:
            return cuda.PIPES[cause.unit]
        if cause.role == "limit" and not run.nearly_full:
            return RULES_BY_ID[cause.rule].advice
    return advise_on_bound(decision.bound, run.launch)


def _roof_text(run: Run, decision: Decision) -> str:
    if not run.loads or (tiles_of(run) and not run.nearly_full):
        return ""
    load = next((ceiling.load for ceiling in ceilings_of_run(run)), run.loads[0])
    if not run.nearly_full:
        return f"No unit is saturated: {busiest_text(load)}."
    if decision.waste:
        return _waste_text(run.loads[0], decision.waste)
    level = in_sentence(at_roof_text(load))
    if load.unit == "l2" and decision.bound == "dram":
        level = f"{level}; DRAM's traffic passes through it"
    if load.fullness > AT_THE_ROOF:
        return f"It is at its roof: {level}."
    return f"It is within {percent(round(100 * (1 - load.fullness)))} of its roof: {level}."


def _waste_text(load: UnitLoad, waste: Sequence[Opportunity]) -> str:
    busy = (
        f"{capitalised(load.name)} is at {percent(load.load_pct)} of its peak, much of it because of "
        f"{flaws_text(one.fix for one in waste)}"
    )
    most = max(waste, key=lambda one: one.speedup)
    if not most.actionable:
        return f"{busy}, which only an edit inside the kernel would remove."
    if most.estimate is None:
        return f"{busy}."
    return (
        f"{busy}. {capitalised(action_text(most))} alone should give only {speedup_text(most.estimate)}, as "
        f"{limit_text(most.estimate.next_limit)} is close behind."
    )


def _lost_reuse_text(run: Run, decision: Decision) -> str:
    """Only the user knows how large the inputs are, which tells a stream from data that is read again."""
    if decision.bound != "dram" or language_of(run.launch) != "cuda" or not may_have_lost_reuse(run):
        return ""
    return (
        f"It reads {quantity(run['dram_read_bytes'], 'byte')} from DRAM; if its inputs are much smaller than that, "
        "L2 drops them before they are read again, so try a third as many resident blocks."
    )


def _ask_for_counters(run: Run, purpose: str) -> str:
    """The details page of a full capture has these figures, and leaves out the counters behind them."""
    if run.has("cycles_per_instruction", "l1_hit_rate_pct"):
        return (
            f"{purpose}, analyse the .ncu-rep itself: this page of it leaves out counters. If you kept none, make one."
        )
    return f"{purpose}, capture it again with --set=full, and analyse the .ncu-rep."


def _join(sentences: Sequence[str]) -> str:
    return " ".join(filter(None, sentences))
