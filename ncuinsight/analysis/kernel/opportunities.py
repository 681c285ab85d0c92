"""A launch's flaws, ranked by what fixing each would give."""

from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.explain.advice import advise_on_flaw
from ncuinsight.fixes import FIXES, FIXES_BY_ID, debug_build
from ncuinsight.fixes.sizing import estimate_rewrite, join, opportunity_of
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import CONFIDENCES
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Opportunity, Together
from ncuinsight.perf.predict import predict
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import kind_of

_UNHIDDEN = 1.2  # what a fix must give behind others, to be called hidden by them


def list_opportunities(run: Run) -> tuple[Opportunity, ...]:
    """List the largest gain first, then the flaws that cannot be sized, then those that cost nothing now.

    A debug build comes before all else. Where two flaws have one remedy, the first stands for both.
    """
    ranked = sorted((found for fix in FIXES if (found := opportunity_of(run, fix)) and found.flaw.feasible), key=_rank)
    if debug := opportunity_of(run, debug_build.FIX):
        lasting = (one for one in ranked if one.fix in debug_build.LASTING_FIXES)
        ranked = [debug, *(replace(one, confidence="possible", hidden_by=(debug.fix,)) for one in lasting)]
    else:
        ranked = [_with_hider(run, one, ranked) if one.estimate and not one.pays else one for one in ranked]
    by_edit: dict[str, Opportunity] = {}
    for one in ranked:
        if one.costs_nothing and not one.hidden_by and not _is_waste(one):
            continue
        edit = advise_on_flaw(one.flaw, run.launch)
        if edit or run.once(kind_of) != "call":  # a tuned library's trade-offs are no flaws
            by_edit.setdefault(edit or one.fix, one if edit else replace(one, actionable=False))
    return tuple(by_edit.values())


def combine(run: Run, opportunities: Sequence[Opportunity]) -> Together | None:
    """Estimate all the sized fixes at once; None if there is none.

    Of the fixes that set the occupancy only the best counts, and a fix that adds nothing to better ones is left out.
    So is one that may not apply, unless it comes first, since a total states no conditions.
    """
    sized = [one for place, one in enumerate(opportunities) if one.estimate and not (place and one.flaw.conditional)]
    if not sized or not (best := sized[0].estimate):
        return None
    fixes, change = [sized[0].fix], sized[0].flaw.change
    for one in sorted(sized[1:], key=lambda one: not _is_waste(one)):  # waste can make another fix lose
        if not (change and one.flaw.change) or (one.fix in OCCUPANCY_FIXES and change.blocks_per_sm):
            continue
        if one.fix in sized[0].flaw.includes:
            fixes.append(one.fix)
            continue
        joined = join(change, one.flaw.change)
        estimate = estimate_rewrite(run.limits, joined, rebuilds=True)
        if estimate is None or (estimate.speedup <= best.speedup and not _is_waste(one)):
            continue
        change = joined
        fixes.append(one.fix)
        if estimate.speedup > best.speedup:
            best = replace(estimate, low=max(estimate.low, best.low), high=max(estimate.high, best.high))
    alone = max(1.0, *(one.speedup for one in opportunities))
    return Together(tuple(fixes), best, beats_each=best.speedup >= PAYS * alone)


def _is_waste(opportunity: Opportunity) -> bool:
    return FIXES_BY_ID[opportunity.fix].removes_waste


def _rank(opportunity: Opportunity) -> tuple[int, float]:
    if opportunity.expected is None:
        return 1, CONFIDENCES.index(opportunity.confidence) - len(CONFIDENCES) * _is_waste(opportunity)
    return (2 if opportunity.costs_nothing else 0), -opportunity.expected


def _with_hider(run: Run, hidden: Opportunity, ranked: Sequence[Opportunity]) -> Opportunity:
    """Name the first other fix, by rank, after which this one would pay."""
    for other in ranked:
        if other is hidden or other.estimate is None or not (hidden.flaw.change and other.flaw.change):
            continue
        if not (_is_waste(other) or (other.pays and _is_waste(hidden))):
            continue
        both = predict(run.limits, join(other.flaw.change, hidden.flaw.change))
        if both and both.speedup >= _UNHIDDEN * max(1.0, other.speedup):
            return replace(hidden, hidden_by=(other.fix,), speedup_after=both.speedup / max(1.0, other.speedup))
    return hidden
