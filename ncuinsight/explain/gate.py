"""The lines in which the CI gates report their verdict."""

from collections.abc import Iterator

from ncuinsight.explain.doubts import describe_doubt, describe_excess
from ncuinsight.explain.totals import change_text, signed, total_sentence
from ncuinsight.model.quantities import counted
from ncuinsight.model.report import Results
from ncuinsight.model.totals import Application, Gate

_MOST_LISTED = 10
_MOST_BLAMED = 3


def describe_gate(gate: Gate, results: Results, kernel_pct: float | None, total_pct: float | None) -> Iterator[str]:
    """Say what the total did, what is or may be over its limit, and what would settle each doubt."""
    application = results.application
    if application is None:
        yield "Gate cannot tell: a side has no durations. Capture both with ncu's default sections."
        return
    yield f"Gate: {total_sentence(application)} ({signed(application.delta_ns)})."
    opening = "Gate cannot tell" if gate.verdict == "cannot-tell" else "Gate, unsure"
    steps = []
    if not results.comparisons and gate.verdict != "pass":
        steps.append("Name the kernels that do one job with --pair BEFORE AFTER.")
        yield f"{opening}: no kernel has a counterpart."
    elif gate.doubt:
        sign, step = describe_doubt(gate.doubt)
        steps.append(step)
        yield f"{opening}: {sign}."
    for excess in gate.excesses[:_MOST_LISTED]:
        sign, step = describe_excess(excess)
        yield f"{opening if excess.unsure else 'Gate failed'}: {sign}, and {excess.limit_pct:g}% is allowed."
        if excess.unsure:
            steps.append(step)
        elif not excess.slowdown.after and excess is gate.excesses[0]:
            yield from _blame(application)
    if len(gate.excesses) > _MOST_LISTED:
        yield f"Gate: and {len(gate.excesses) - _MOST_LISTED} more."
    if gate.verdict == "fail" and any(entry.change == "removed" for entry in application.contributions):
        steps.append("If a slower kernel took over the work of one that went, say so with --fused BEFORE AFTER.")
    yield from (f"Gate: {step}" for step in dict.fromkeys(steps))
    if gate.verdict == "pass" and kernel_pct is not None:
        if results.unmatched:
            yield f"Gate: not checked: {counted(len(results.unmatched), 'kernel')} on one side only."
        yield f"Gate passed: {counted(len(results.comparisons), 'kernel')} compared, none over {kernel_pct:g}% slower."
    if gate.verdict == "pass" and total_pct is not None:
        yield f"Gate passed: the total is not over {total_pct:g}% slower."


def _blame(application: Application) -> Iterator[str]:
    for entry in [entry for entry in application.changed if entry.delta_ns > 0][:_MOST_BLAMED]:
        yield f"  {signed(entry.delta_ns)}  {entry.short_name}: {change_text(application, entry)}"
