"""The one decision about a before and an after: why they differ, and what to do. It words nothing."""

from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.fixes import debug_build
from ncuinsight.model.decision import Action, Decision
from ncuinsight.model.estimates import PAYS, Estimate, Limit
from ncuinsight.model.findings import Finding
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Edit
from ncuinsight.model.results import Outcome
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import within
from ncuinsight.rules import RULES_BY_ID

_LITTLE_COST = 1.05


def decide_pair(
    pair: Pair,
    outcome: Outcome,
    causes: Sequence[Finding],
    changes: Sequence[Edit],
    after: Decision,
    *,
    capturable: bool,
) -> Decision:
    """`after` is the decision about the later run by itself."""
    cause = causes[0] if causes else None
    if outcome == "incomparable":
        return Decision("follow-cause", cause.confidence, cause) if cause else Decision("capture", "confirmed")
    if outcome == "unchanged" and not within(pair.speedup, PAYS) and not pair.is_within_rounding:
        return Decision("repeat", "possible")
    if changes and _is_told_by_edit(pair, cause, changes[0]):
        return _follow_edit(pair, changes[0], after)
    if cause:
        return _choose_action(pair, Decision("move-on", cause.confidence, cause), after)
    if changes:
        return _choose_action(pair, Decision("move-on", changes[0].confidence), after)
    if outcome == "unchanged" and pair.expected == 1:
        return Decision(_settle_no_change(pair) or "nothing", pair.surest)
    action = _settle_no_change(pair) or ("capture" if capturable else "isolate")
    return Decision(action, "possible", asks_for_capture=action == "capture")


def _is_told_by_edit(pair: Pair, cause: Finding | None, edit: Edit) -> bool:
    """Where the occupancy moved, the cause says why the speed did or did not follow, and that comes first."""
    if pair.timing == "unchanged":
        return False
    if cause is None or RULES_BY_ID[cause.rule].overriding:
        return True
    if pair.resized:
        return False
    if cause.role == "residual":
        # New code takes other registers and shared memory, which are then no reason beside the work that it does.
        return cause.hedged or edit.fix not in ("register-cap", "less-shared-memory")
    if edit.fix in OCCUPANCY_FIXES:
        return False
    helped = pair.timing == "faster" and edit.factor > 1
    return helped or pair.warps_ratio <= 1 or edit.fix == debug_build.ID or cause.confidence == "possible"


def _follow_edit(pair: Pair, edit: Edit, after: Decision) -> Decision:
    decided = Decision("go-back", edit.confidence, edit=edit)
    if edit.fix == debug_build.ID and not edit.undone:
        return replace(decided, action="rebuild", fix=edit.fix)
    if edit.factor > 1:
        return _keep(pair, decided, after)
    fix = edit.fix if edit.undone or edit.fix == "block-size" else None
    return replace(decided, fix=fix, estimate=_measured(pair, 1 / edit.factor) if fix else None)


def _choose_action(pair: Pair, decided: Decision, after: Decision) -> Decision:
    cause = decided.cause
    if action := _settle_no_change(pair):
        return replace(decided, action=action)
    if cause and cause.advice:
        return replace(decided, action="follow-cause")
    if pair.timing == "unchanged" or (cause and RULES_BY_ID[cause.rule].overriding):
        return _then(decided, after)
    if pair.timing == "faster":
        return _keep(pair, decided, after)
    fix = "block-size" if pair.resized else cause.fix if cause else None
    return replace(
        decided, action="go-back", fix=fix, estimate=_measured(pair, 1 / (pair.speedup or 1)) if fix else None
    )


def _settle_no_change(pair: Pair) -> Action | None:
    if pair.is_within_rounding:
        return "add-digits"
    if pair.warps_ratio < 1 and within(pair.speedup, _LITTLE_COST):
        return "leave"
    return None


def _keep(pair: Pair, decided: Decision, after: Decision) -> Decision:
    """Spills that came with a register cap go only if the cap does, and the pair has measured that."""
    if after.fix == "local-memory" and (pair.change("registers_per_thread") or 1) < 1 < pair.warps_ratio:
        return replace(decided, action="keep-with-spills")
    return _then(replace(decided, action="keep"), after)


def _then(decided: Decision, after: Decision) -> Decision:
    """The reader's next question is what to do with the new version."""
    return replace(decided, fix=after.fix, estimate=after.estimate, asks_for_capture=after.asks_for_capture)


def _measured(pair: Pair, speedup: float) -> Estimate:
    noise = 1 + pair.noise_pct / 100
    return Estimate(speedup, speedup / noise, speedup * noise, Limit("unseen"))
