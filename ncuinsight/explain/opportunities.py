"""The words for a kernel's opportunities: each one's flaw, its worth and its remedy."""

from collections.abc import Iterable

from ncuinsight.explain.advice import advise_on_flaw
from ncuinsight.explain.limits import limit_text
from ncuinsight.fixes import FIXES_BY_ID, form_of
from ncuinsight.model.decision import Decision
from ncuinsight.model.estimates import Estimate, Limit
from ncuinsight.model.opportunities import Opportunity
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import capitalised, estimate_text, listing, roughly

_MOST_OF_THE_FLAW_PCT = 70  # a sentence names lines until they hold this share
_MOST_LINES = 2


def title_of(fix: str) -> str:
    return FIXES_BY_ID[fix].title


def symptom_text(opportunity: Opportunity) -> str:
    return FIXES_BY_ID[opportunity.fix].describe(opportunity.flaw)


def summary_text(opportunity: Opportunity, decision: Decision) -> str:
    return f"{symptom_text(opportunity)} {worth_text(opportunity, decision)}".strip()


def advice_text(opportunity: Opportunity, launch: Launch) -> str:
    return (
        advise_on_flaw(opportunity.flaw, launch)
        or "This takes an edit inside the kernel, which its caller cannot make."
    )


def action_text(opportunity: Opportunity) -> str:
    """Give a phrase such as "coalescing the loads at add.cu:16"."""
    return form_of(opportunity.flaw).action + _place_text(opportunity)


def flaws_text(fixes: Iterable[str]) -> str:
    return listing(FIXES_BY_ID[fix].forms[""].flaw for fix in fixes)


def speedup_text(estimate: Estimate) -> str:
    return estimate_text(estimate.speedup, estimate.low, estimate.high)


def worth_text(opportunity: Opportunity, decision: Decision) -> str:
    """Say in a sentence what the fix alone is worth, and on what condition."""
    action, estimate = action_text(opportunity), opportunity.estimate
    condition = form_of(opportunity.flaw).condition if opportunity.flaw.conditional else ""
    if estimate is None:
        if opportunity.hidden_by:
            return f"What that costs will show only without {flaws_text(opportunity.hidden_by)}."
        if condition:
            return f"{capitalised(action)} is possible only if {condition}; this capture cannot tell."
        return f"This capture cannot tell how much {action} would give."
    if opportunity.pays:
        verb = "may" if opportunity.confidence == "possible" else "should"
        promise = f"{action} {verb} give {speedup_text(estimate)}"
        promise = f"If {condition}, {promise}" if condition else capitalised(promise)
        if opportunity.may_lose:
            return f"{promise}, so time it: it could also lose."
        if decision.opportunity and opportunity.fix in decision.opportunity.flaw.includes:
            return f"{promise}. The next step includes this."
        return f"{promise}; the limit is {_next_limit_text(opportunity, estimate.next_limit, decision)}."
    if opportunity.speedup_after:
        return (
            f"For now that is hidden behind {flaws_text(opportunity.hidden_by)}; with that fixed, {action} should give "
            f"another {roughly(opportunity.speedup_after)}{f', if {condition}' if condition else ''}."
        )
    return f"That costs next to nothing now, since without it the limit would be {limit_text(estimate.next_limit)}."


def _next_limit_text(opportunity: Opportunity, limit: Limit, decision: Decision) -> str:
    same = limit.unit is not None and decision.cause is not None and limit.unit == decision.cause.unit
    same = same or (opportunity.fix, limit.kind) == ("more-blocks", "grid")
    return f"{'still' if same else 'then'} {limit_text(limit)}"


def _place_text(opportunity: Opportunity) -> str:
    """A phrase such as " at add.cu:16", or nothing where no line of the user's is known."""
    places, share_pct = [], 0.0
    for location in opportunity.locations:
        if location.file and location.line:
            places.append(f"{location.file}:{location.line}")
            share_pct += location.share_pct
        if share_pct >= _MOST_OF_THE_FLAW_PCT or len(places) == _MOST_LINES:
            break
    if not places:
        return ""
    if share_pct < _MOST_OF_THE_FLAW_PCT:
        places.append("elsewhere")
    return f" at {listing(places)}"
