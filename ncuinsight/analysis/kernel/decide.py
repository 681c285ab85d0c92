"""The one decision about a kernel: what limits it, what to do next, and how sure that is. It words nothing."""

from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.explain.advice import is_editable
from ncuinsight.fixes import debug_build, form_of
from ncuinsight.fixes.waste import waste_in
from ncuinsight.model.decision import Bound, Decision
from ncuinsight.model.estimates import CLEAR_GAIN, PAYS
from ncuinsight.model.findings import Confidence, Finding, least_sure
from ncuinsight.model.forecast import Forecast, WhatIf
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Opportunity, Together
from ncuinsight.perf.debug_build import is_debug_build
from ncuinsight.perf.run import Run
from ncuinsight.perf.saturation import blamed_unit
from ncuinsight.perf.way import is_worth_trying_first

_LAUNCH_FIXES = ("block-size", "fewer-warps")
_ODDS_OF_A_CONDITION = 0.7
_BOUNDS: dict[str, Bound] = {
    "dram": "dram",
    "memory": "dram",
    "l2": "cache",
    "l1": "cache",
    "shared": "cache",
    "atomic": "cache",
    "load-store": "cache",
    "tensor": "tensor",
}


def decide(
    run: Run,
    findings: Sequence[Finding],
    opportunities: Sequence[Opportunity],
    together: Together | None,
    *,
    capturable: bool,
) -> Decision:
    """`capturable`: another capture would collect more than this one has."""
    lead, with_others = _choose_lead(run, opportunities, together)
    if run.limits.blind_spot == "host-link" and not run.nearly_full:  # no estimate allows for the link
        lead, findings = None, [finding for finding in findings if finding.fix is None]
    cause = _choose_cause(findings, lead)
    decided = Decision(
        "ease-bound",
        _confidence_of_limit(run, cause),
        cause,
        bound=_find_bound(run, cause),
        waste=tuple(waste_in(run, run.loads[0])) if run.nearly_full else (),
    )
    if run.launch.kind != "kernel":
        return replace(decided, action="capture-kernels", asks_for_capture=True)
    if best := _warps_without_a_fix(run, opportunities):
        sure = run.forecast.confidence
        return replace(decided, action="add-warps", confidence=sure, estimate=best.estimate, leads_with_occupancy=True)
    if lead:
        # A fix that is likely to pay is worth making, whatever else a fuller capture would show.
        unsure = lead.estimate is None or lead.confidence == "possible"
        return replace(
            decided,
            action="fix-together" if with_others else "fix",
            confidence=_confidence_of_fix(lead, cause, with_others),
            fix=lead.fix,
            opportunity=lead,
            estimate=together.estimate if together and with_others else lead.estimate,
            asks_for_capture=capturable and unsure and bool(lead.missing),
            leads_with_occupancy=lead.pays and _is_the_forecasts_way(run.forecast, lead),
        )
    if cause and cause.advice:
        return replace(decided, action="follow-cause")
    if run.limits.blind_spot == "dram":
        return replace(decided, action="check-bandwidth")
    if capturable and _could_hide_a_flaw(run, decided.bound, opportunities):
        return replace(decided, action="capture", asks_for_capture=True)
    return decided


def _choose_lead(
    run: Run, opportunities: Sequence[Opportunity], together: Together | None
) -> tuple[Opportunity | None, bool]:
    """Give the fix to make first, and whether it pays only with others."""
    actionable = [one for one in opportunities if one.actionable]
    if actionable and actionable[0].fix == debug_build.ID:
        return actionable[0], False
    if paying := [one for one in actionable if one.pays]:
        return _choose_paying(run, paying), False
    if together and together.beats_each and len(actionable) == len(opportunities):
        return next(one for one in actionable if one.fix in together.fixes), True
    return next((one for one in actionable if one.estimate is None and not one.costs_nothing), None), False


def _choose_paying(run: Run, paying: list[Opportunity]) -> Opportunity:
    """Take the largest gain that surely applies, unless a safer or a smaller edit has most of it.

    Where the machine code shows nothing against a fix, it may lead by a gain that makes up for the doubt.
    """
    sure = [one for one in paying if not one.flaw.conditional]
    if any(one.estimate and one.estimate.low >= 1 for one in sure):
        bold = run.code is not None and paying[0].speedup ** _ODDS_OF_A_CONDITION > sure[0].speedup
        paying = paying if bold else sure
    most = paying[0].speedup
    if most >= CLEAR_GAIN:  # among small gains, the ranges differ by the kind of fix alone
        paying = sorted(paying, key=lambda one: not (one.worth_trying and PAYS * one.speedup > most))
    if language_of(run.launch) == "triton":  # which compiles another kernel for each launch shape
        return paying[0]
    for one in paying:
        # Fewer warps cure the misses that a rewrite for reuse would, with the code as it is.
        if (one.fix, paying[0].fix) == ("fewer-warps", "reuse") and one.speedup >= CLEAR_GAIN:
            return one
        is_smaller = one.fix in _LAUNCH_FIXES or (one.fix in paying[0].flaw.includes and not form_of(one.flaw).rebuilds)
        if is_smaller and one.estimate and is_worth_trying_first(one.speedup, one.estimate.low, most):
            return one
    return paying[0]


def _choose_cause(findings: Sequence[Finding], lead: Opportunity | None) -> Finding | None:
    """Take the cause that the lead removes, if it has one; else the main one that is about the speed."""
    own = (finding for finding in findings if lead and finding.fix == lead.fix)
    return next(own, None) or next((finding for finding in findings if finding.role != "hurt-by-warps"), None)


def _warps_without_a_fix(run: Run, opportunities: Sequence[Opportunity]) -> WhatIf | None:
    """Give the forecast's best point, where that gains more than any fix and none of them leads there."""
    best = run.forecast.best
    if best is None or language_of(run.launch) not in ("cuda", "numba"):
        return None
    outdone = any(one.pays and (one.fix in OCCUPANCY_FIXES or one.speedup >= best.speedup) for one in opportunities)
    return None if outdone or is_debug_build(run.launch) else best


def _is_the_forecasts_way(forecast: Forecast, lead: Opportunity) -> bool:
    if lead.fix == "fewer-warps":
        return forecast.best is None
    best = forecast.best
    return best is not None and (best.fix, best.warps_per_sm) == (lead.fix, lead.flaw.count("warps_per_sm"))


def _find_bound(run: Run, cause: Finding | None) -> Bound:
    if cause and cause.role == "launch":
        return "launch"
    if not run.nearly_full:
        return "latency"
    return _BOUNDS.get(blamed_unit(run.launch, run.loads[0])[0], "compute")


def _could_hide_a_flaw(run: Run, bound: Bound, opportunities: Sequence[Opportunity]) -> bool:
    """At DRAM's or the tensor cores' roof no edit gains much, nor in a tiny launch, and a caller can make none."""
    if bound == "launch" or (run.loads and not is_editable(run.launch)):
        return False
    return any(one.missing for one in opportunities) or not (run.at_roof and bound in ("dram", "tensor"))


def _confidence_of_limit(run: Run, cause: Finding | None) -> Confidence:
    if cause:
        return cause.confidence
    return (
        "likely" if run.limits.workload and run.limits.workload.detailed and not run.limits.blind_spot else "possible"
    )


def _confidence_of_fix(lead: Opportunity, cause: Finding | None, with_others: bool) -> Confidence:
    """An answer is no surer than its gain, nor than the limit that it names. It hedges a limit that is a guess."""
    limit: Confidence = "likely" if cause and cause.confidence != "confirmed" else "confirmed"
    return least_sure(lead.confidence, limit, "likely" if with_others else "confirmed")
