"""The first screen for a before and an after."""

from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.explain.advice import advise_on_flaw, is_editable
from ncuinsight.explain.causes import CAPTURE_MORE, because, distinct, occupancy_evidence
from ncuinsight.explain.changes import edit_gist
from ncuinsight.explain.opportunities import advice_text
from ncuinsight.explain.pair_facts import facts_text, setting_text
from ncuinsight.fixes import FIXES_BY_ID
from ncuinsight.fixes.sizing import opportunity_of
from ncuinsight.model.decision import Action, Decision
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import Evidence, Finding
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Edit
from ncuinsight.model.quantities import in_sentence, listing, percent, quantity, roughly, speed_change
from ncuinsight.model.results import Answer, Outcome
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import within
from ncuinsight.rules import RULES_BY_ID

_MOST_CHANGES = 3
_STEPS: dict[Action, str] = {
    "keep-with-spills": "Keep the change: it pays for its spills.",
    "leave": "The lost occupancy cost little or nothing, so do not spend time on winning it back.",
    "rebuild": "Build both versions without -G, and compare them again.",
    "repeat": "Profile more launches of each, all on the same input.",
    "add-digits": "Measure again with more digits, and several launches of each.",
    "isolate": "Change one thing at a time, and compare again.",
    "nothing": "There is no difference to explain.",
    "capture": CAPTURE_MORE,
}


def comparison_answer(
    pair: Pair,
    outcome: Outcome,
    decision: Decision,
    causes: Sequence[Finding],
    changes: Sequence[Edit],
    after: Answer,
    command: tuple[str, ...],
) -> Answer:
    """`after` is the later run's own answer; `command` is the ncu call that would collect more, or empty."""
    if outcome == "incomparable":
        headline, step = _incomparable(decision.cause)
    else:
        headline, step = _headline(pair, decision, causes, changes), _next_step(pair, decision, changes, after)
    occupancy = [
        replace(later, before=earlier.value)
        for earlier in occupancy_evidence(pair.before)
        for later in occupancy_evidence(pair.after)
        if earlier.title == later.title
    ]
    shown = decision.edit or decision.cause or next(iter(changes), None)
    return Answer(
        headline,
        decision.confidence,
        step,
        distinct(
            (*pair.evidence("duration_ns"), *_changed(shown.evidence if shown else ())[:2], *_changed(occupancy)[-1:])
        ),
        occupancy=_steady_occupancy_text(pair) if outcome != "incomparable" else "",
        asks_for_capture=decision.asks_for_capture,
        command=(after.command or command) if decision.asks_for_capture else (),
        fix=decision.fix,
        estimate=decision.estimate if decision.fix else None,
    )


def _changed(figures: Sequence[Evidence]) -> list[Evidence]:
    """A figure that reads the same in both runs proves nothing."""
    return [
        one for one in figures if one.before is None or quantity(one.before, one.unit) != quantity(one.value, one.unit)
    ]


def _incomparable(cause: Finding | None) -> tuple[str, str]:
    if cause is None:
        step = "Capture both with ncu's default sections, which include the duration."
        return "These runs cannot be compared: one of them has no duration.", step
    cannot = "probably cannot" if cause.confidence == "possible" else "cannot"
    return f"These runs {cannot} be compared: {cause.gist}.", cause.advice


def _steady_occupancy_text(pair: Pair) -> str:
    before, after = pair.before.theoretical_pct, pair.after.theoretical_pct
    if before and after and pair.warps_ratio == 1 and pair.before.blocks == pair.after.blocks:
        return f"Occupancy stayed at {percent(after)}."
    return ""


def _headline(pair: Pair, decision: Decision, causes: Sequence[Finding], changes: Sequence[Edit]) -> str:
    facts, cause = facts_text(pair), decision.cause
    if decision.action in ("repeat", "add-digits"):  # there may be no difference to give a cause for
        return f"{facts}."
    if edit := decision.edit:
        notable = _notable(changes)
        reasons = _gist(pair, edit)
        if len(notable) > 1:
            reasons = listing(f"{_gist(pair, one)} ({speed_change(one.factor)})" for one in notable[:_MOST_CHANGES])
        return f"{facts}{', perhaps because' if edit.confidence == 'possible' else ':'} {reasons}."
    if changes and pair.timing == "unchanged" and changes[0].fix not in OCCUPANCY_FIXES:
        facts = f"{facts}, although {_gist(pair, changes[0])}"
    if cause is None:
        return (
            f"{facts}."
            if changes or (pair.timing, pair.expected) == ("unchanged", 1)
            else f"{facts}; these counters do not show why."
        )
    # Where the warps helped only in part, the reader's next question is what stopped them.
    limits = [one for one in causes[1:] if one.confidence != "possible" and one.role != "residual"]
    if limits and cause.role == "wants-warps" and pair.warps_ratio > 1:
        return f"{facts}{because(cause)}; beyond that, {limits[0].gist}."
    return f"{facts}{because(cause)}."


def _gist(pair: Pair, edit: Edit) -> str:
    return edit_gist(edit, pair.before.launch, pair.after.launch)


def _notable(changes: Sequence[Edit]) -> list[Edit]:
    return [changes[0], *(edit for edit in changes[1:] if not within(edit.factor, PAYS))]


def _next_step(pair: Pair, decision: Decision, changes: Sequence[Edit], after: Answer) -> str:
    match decision.action:
        case "follow-cause" if decision.cause:
            return decision.cause.advice
        case "keep":
            kept = setting_text(pair, pair.after) if pair.resized and is_editable(pair.after.launch) else "the change"
            return f"Keep {kept}. " + (f"Next, {in_sentence(after.next_step)}" if after.gain else after.next_step)
        case "move-on":
            return after.next_step
        case "go-back" if edit := decision.edit:
            return _undo_text(pair, edit, several=len(_notable(changes)) > 1)
        case "go-back":
            return _go_back_text(pair, decision.cause)
    return _STEPS[decision.action]


def _undo_text(pair: Pair, edit: Edit, *, several: bool) -> str:
    step = "Undo that change."
    if several:
        step = f"Undo the first of these, which should give about {roughly(1 / edit.factor)}."
    if not edit.undone or edit.fix in OCCUPANCY_FIXES:  # for those, the earlier launch is the remedy
        return step
    return f"{step} {advise_on_flaw(edit.flaw, pair.after.launch) or ''}".strip()


def _go_back_text(pair: Pair, cause: Finding | None) -> str:
    launch = pair.after.launch
    if not is_editable(launch):
        return "Look at what changed in the call that launches it: the shapes, dtypes and layout of its inputs."
    step = f"Go back to {setting_text(pair, pair.before) or 'the earlier version'}."
    if cause is None or pair.resized or cause.role == "wants-warps":
        return step
    if cause.fix and (found := opportunity_of(pair.after, FIXES_BY_ID[cause.fix])):
        return f"{step} {advice_text(found, launch)}"
    return f"{step} {RULES_BY_ID[cause.rule].advice}" if language_of(launch) == "cuda" else step
