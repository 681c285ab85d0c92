"""The words for a change in an application's kernel time."""

from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.explain.causes import needs_hedge
from ncuinsight.explain.changes import edit_gist
from ncuinsight.explain.doubts import describe_doubt, describe_excess, list_names
from ncuinsight.model.findings import Evidence
from ncuinsight.model.names.families import converts_for_cudnn
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.quantities import counted, listing, number, percent, quantity, times
from ncuinsight.model.results import Answer, Comparison
from ncuinsight.model.totals import Application, Basis, Contribution, Regrouping
from ncuinsight.perf.pair import LEAST_NOISE_PCT

_BASES: dict[Basis, str] = {
    "user": "--pair",
    "name": "name",
    "signature": "name, with other arguments",
    "renumbered": "name, with another number",
    "only-kernel": "being the only kernel",
    "similar-name": "similar name",
    "order": "launch order",
    "shape": "shape",
}
WIDE_NOISE_PCT = 10  # more than any steady machine shows, and enough to hide a change that matters
_LIBRARY_CHOSE = (
    "A library picks its kernel by the data types, sizes, strides and alignment of the call, by settings such as TF32, "
    "and by its own version: find which of them changed."
)


def comparison_answer(application: Application | None, comparisons: Sequence[Comparison]) -> Answer:
    """Answer with the total where several kernels or shapes make it up, and otherwise with the main pair."""
    if not comparisons:
        return _nothing_in_common(application)
    if application and application.leads:
        return lead_with_total(application, reason_answer(application, comparisons))
    answer, main = _pair_answer(comparisons), comparisons[0]
    if application is None or main.outcome == "incomparable":
        return answer
    if application.doubt and application.doubt.kind in ("incomplete", "missing-rank"):
        return _qualify(answer, *describe_doubt(application.doubt))
    if application.hidden and main.outcome != "slower":
        return _qualify(answer, *describe_excess(application.hidden))
    if len(comparisons) > 1 or not _differ_in_count(application, main):
        return answer
    counts = f"{number(application.before_launches)} before and {number(application.after_launches)} after"
    if main.outcome == "unchanged" and not main.causes:
        step = "If both captures cover the same steps, look at the host code that launches it."
        return Answer(f"{answer.headline} Only the launches differ: {counts}.", answer.confidence, step, answer.proof)
    return replace(answer, headline=f"{answer.headline} The launches differ too: {counts}.")


def _differ_in_count(application: Application, pair: Comparison) -> bool:
    if pair.before.launches == pair.after.launches:
        return False
    return application.outcome != "unchanged" and application.before_launches != application.after_launches


def _qualify(answer: Answer, but: str, step: str) -> Answer:
    """Add what could overturn an answer. Settling that goes before any advice."""
    return Answer(f"{answer.headline} But {but}.", "possible", step, answer.proof, answer.occupancy)


def total_sentence(application: Application) -> str:
    """Say what the total did, with no full stop."""
    span = f"from {quantity(application.before_ns, 'ns')} to {quantity(application.after_ns, 'ns')}"
    if application.outcome == "incomparable":
        return f"Kernel time went {span}, but the two do not compare"
    if application.outcome != "unchanged":
        size = size_text(application.before_ns, application.after_ns)
        return f"Kernel time {'rose' if application.delta_ns > 0 else 'fell'} {size}, {span}"
    if quantity(application.before_ns, "ns") == quantity(application.after_ns, "ns"):
        return f"Kernel time stayed at {quantity(application.after_ns, 'ns')}"
    if abs(application.change_pct) > application.noise_pct:
        return f"Kernel time went {span}, less than the {quantity(application.ignored_ns, 'ns')} to be ignored"
    return f"Kernel time went {span}, within its noise of {percent(application.noise_pct)}"


def noise_note(application: Application) -> str:
    runs = ""
    if max(application.before_runs, application.after_runs) > 1:
        runs = (
            f"Times are means of {counted(application.before_runs, 'run')} before and {application.after_runs} after. "
        )
    return (
        f"{runs}A difference in the total under {percent(application.noise_pct)} could be noise. "
        "Kernel time leaves out the gaps between launches."
    )


def size_text(before: float, after: float) -> str:
    """Write a change as a percentage, or as a factor once it has doubled."""
    if after >= 2 * before:
        return times(after / before)
    return percent(100 * abs(after - before) / before)


def signed(time_ns: float) -> str:
    """Write a difference in microseconds, so that a column of them can be added by eye."""
    text = number(abs(round(time_ns / 1000, 2)))
    if text == "0":
        return "0 µs"
    return f"{'+' if time_ns > 0 else '-'}{text} µs"


def launches_text(before: float, after: float) -> str:
    return " → ".join(dict.fromkeys(map(number, (before, after))))


def basis_text(paired_by: Sequence[Basis]) -> str:
    if paired_by:
        return listing(_BASES[basis] for basis in paired_by)
    return ""


def change_text(application: Application, entry: Contribution) -> str:
    """Say in a few words what happened to a kernel."""
    if entry.regrouping is not None and (kind := application.regroupings[entry.regrouping].kind) != "replaced":
        return kind
    if entry.before is None or entry.after is None:
        return "new" if entry.after else "removed"
    if entry.change in ("slower", "faster"):
        if entry.from_duration_ns:
            ratio = (entry.before_ns + entry.from_launches_ns) / entry.after_ns
        else:
            ratio = 0
        if ratio > 0:
            return f"{times(max(ratio, 1 / ratio))} {entry.change}"
        return "other shapes"
    return entry.change.replace("-", " ")


def regrouping_sentence(application: Application, regrouping: Regrouping) -> str:
    members = [application.contributions[place] for place in regrouping.members]
    before = list_names([entry.former_short_name or entry.short_name for entry in members if entry.before])
    after = list_names([entry.short_name for entry in members if entry.after])
    span = f"{quantity(regrouping.before_ns, 'ns')} to {quantity(regrouping.after_ns, 'ns')}"
    if regrouping.kind == "replaced":
        return f"{before} gave way to {after}, in the same place or for the same kind of work: {span}."
    verb = "were fused into" if regrouping.kind == "fused" else "was split into"
    return f"{before} {verb} {after}: {span} together."


def _proof(application: Application) -> tuple[Evidence, ...]:
    return (
        Evidence("Kernel time", application.after_ns, "ns", before=application.before_ns),
        Evidence("Launches", application.after_launches, before=application.before_launches),
    )


def _nothing_in_common(application: Application | None) -> Answer:
    headline = "The two inputs have no kernel in common."
    step = "Name the two kernels to compare, with --pair BEFORE AFTER."
    if application is None:
        return Answer(headline, "confirmed", step)
    if application.regroupings:
        return lead_with_total(application, reason_answer(application, ()))
    return Answer(f"{headline} {total_sentence(application)}.", "confirmed", step, _proof(application))


def _pair_answer(comparisons: Sequence[Comparison]) -> Answer:
    main = comparisons[0]
    if len(comparisons) == 1:
        return main.answer
    changed = sum(comparison.outcome in ("faster", "slower") for comparison in comparisons)
    things = "configurations"
    if len({comparison.after.short_name for comparison in comparisons}) > 1:
        things = "kernels"
    lead = f"{changed or 'None'} of {len(comparisons)} {things} changed in speed. {main.after.short_name}"
    return replace(main.answer, headline=f"{lead}: {main.answer.headline}")


def lead_with_total(application: Application, reason: Answer) -> Answer:
    return replace(reason, headline=f"{total_sentence(application)}. {reason.headline}", proof=_proof(application))


def reason_answer(application: Application, comparisons: Sequence[Comparison]) -> Answer:
    """Say what moved the total or that nothing did, and what could overturn that."""
    doubt = application.doubt
    if application.outcome == "incomparable" and doubt:
        if pair := find_quoted_pair(application, comparisons):
            return pair.answer  # it is about the GPU, whichever kernel showed it
        sign, step = describe_doubt(doubt)
        return Answer(f"{sign[0].upper()}{sign[1:]}.{_split_by_count(application)}", "possible", step)
    answer = _explain_total(application, comparisons)
    if doubt and doubt.side:
        return _qualify(answer, *describe_doubt(doubt))
    if application.hidden is None:
        return answer
    but, step = describe_excess(application.hidden)
    if application.main is None:
        return Answer(f"But {but}.", "possible", step)
    if application.outcome == "slower":
        return replace(answer, headline=f"{answer.headline} {but[0].upper()}{but[1:]}.")
    return _qualify(answer, but, step)


def _split_by_count(application: Application) -> str:
    rest_ns = sum(entry.from_duration_ns for entry in application.contributions)
    if application.doubt and application.doubt.side and abs(100 * rest_ns / application.after_ns) > LEAST_NOISE_PCT:
        return f" The launches that both have changed by {signed(rest_ns)}."
    return ""


def _explain_total(application: Application, comparisons: Sequence[Comparison]) -> Answer:
    if pair := find_quoted_pair(application, comparisons):
        return replace(pair.answer, headline=f"{pair.after.short_name}: {pair.answer.headline}")
    if application.doubt and application.doubt.kind == "all-alike" and application.outcome != "unchanged":
        step = describe_doubt(application.doubt)[1]
        return Answer(f"Nearly every kernel is {application.outcome}, by about the same factor.", "likely", step)
    main = application.main
    if main is None:
        if application.outcome == "unchanged" and _is_too_noisy(application):
            step = "Capture more runs, on a GPU that nothing else uses, and check that each covers the same steps."
            return Answer("The runs differ too much among themselves to tell.", "possible", step)
        small = abs(application.change_pct) <= LEAST_NOISE_PCT or abs(application.delta_ns) < application.ignored_ns
        if application.outcome == "unchanged" and small:
            return Answer("No kernel changed.", "confirmed", "There is no difference to explain.")
        step = "Compare several runs of each side, and check that the clocks were the same."
        return Answer("That is the sum of changes that are each within their noise.", "possible", step)
    if application.is_like_a_rerun:
        largest = percent(max(round(abs(entry.change_pct), 1) for entry in application.changed))
        step = "If that matters, compare several runs of each side."
        return Answer(f"No kernel's time changed by more than {largest}.", "likely", step)
    if main.new_operations and main.change == "slower" and main.regrouping is None:
        return _new_operations_answer(application, main)
    story = _tell_of(application, main, comparisons)
    return replace(story, headline=f"{_opening(application, main)} {story.headline}.")


def _is_too_noisy(application: Application) -> bool:
    return application.noise_pct > WIDE_NOISE_PCT and max(application.before_runs, application.after_runs) > 1


def find_quoted_pair(application: Application, comparisons: Sequence[Comparison]) -> Comparison | None:
    """Find the pair whose own answer says more than any contribution.

    That is one that tells why the runs cannot be compared, or where the total stayed, one whose occupancy moved: a
    gain that did not come is no contribution, yet it is the question.
    """
    if application.doubt and application.doubt.kind == "other-conditions":
        return next((pair for pair in comparisons if pair.outcome == "incomparable"), None)
    if application.outcome == "unchanged" and comparisons and comparisons[0].outcome != "incomparable":
        occupancies = {comparisons[0].before.theoretical_pct, comparisons[0].after.theoretical_pct} - {None}
        return comparisons[0] if len(occupancies) == 2 else None
    return None


def name_says_more(entry: Contribution, pair: Comparison) -> bool:
    """Whether the operations that an Inductor kernel gained explain it better than a guess from its counters."""
    return bool(entry.new_operations) and entry.change == "slower" and pair.answer.confidence == "possible"


def _new_operations_answer(application: Application, main: Contribution) -> Answer:
    """Nobody edits an Inductor kernel: its name points at the line of the model that changed."""
    gained = main.new_operations
    alike = [entry for entry in application.changed if entry.new_operations == gained and entry.change == "slower"]
    slower = f"{main.short_name} is {change_text(application, main)}"
    headline = f"{_opening(application, main)} {slower}, and its name gained {gained}."
    if len(alike) > 1:
        together = sum(entry.delta_ns for entry in alike)
        headline = (
            f"{len(alike)} kernels whose names gained {gained} account for {signed(together)}. "
            f"The largest part is {signed(main.delta_ns)}: {slower}."
        )
    step = f"Inductor names a kernel after its operations, so find the edit to the model that brought in {gained}"
    if gained == "to_copy":
        step += ": a change of dtype, such as .double(), .float() or .to()"
    return Answer(headline, "likely", f"{step}.")


def _opening(application: Application, main: Contribution) -> str:
    effect, others = signed(application.net_ns(main)), len(application.changed) - 1
    if application.outcome == "unchanged":
        return f"The {'largest' if others else 'only'} change is {effect}:"
    if others:
        return f"The largest part is {effect}:"
    return f"One kernel accounts for {effect}:"


def _undo(regrouping: Regrouping, entry: Contribution) -> str:
    if regrouping.kind != "replaced":
        return f"Undo that {'fusion' if regrouping.kind == 'fused' else 'split'}, or run report on the new code."
    if library_of(entry.after or entry.before or ""):
        return _LIBRARY_CHOSE
    return "If the new code does the job of the old, name the two with --pair to learn why it is slower."


def _tell_of(application: Application, entry: Contribution, comparisons: Sequence[Comparison]) -> Answer:
    """Give the clause that says what happened to a kernel, with its confidence and next step."""
    name, lost = entry.short_name, application.net_ns(entry) > 0
    if entry.regrouping is not None:
        regrouping = application.regroupings[entry.regrouping]
        step = _undo(regrouping, entry) if lost else "Keep that change."
        return Answer(regrouping_sentence(application, regrouping).removesuffix("."), "likely", step)
    if entry.before is None:
        step = f"Find what launches {name}, and whether it is needed. If it is an old kernel renamed, use --pair."
        return Answer(f"{name} is new", "confirmed", step)
    if entry.after is None and converts_for_cudnn(entry.before):
        return Answer(f"{name} is gone, as the tensors are now in channels_last", "likely", "Keep that change.")
    if entry.after is None:
        return Answer(f"{name} is no longer launched", "likely", f"Check that the work of {name} is not missing.")
    if entry.change in ("more-launches", "fewer-launches"):
        step = f"Look at the host code that launches {name}, such as a loop's bound or a test for convergence."
        counts = f"{counted(entry.after_launches, 'time')} in place of {number(entry.before_launches)}"
        if entry.after_launches == 1:
            counts = f"once in place of {counted(entry.before_launches, 'time')}"
        return Answer(f"{name} is launched {counts}", "confirmed", step)
    if entry.comparison is None or not entry.from_duration_ns:
        return Answer(f"{name} is launched in other shapes", "confirmed", "Check that both runs had the same input.")
    pair = comparisons[entry.comparison]
    clause = f"{name} is {change_text(application, entry)}"
    if pair.outcome == "unchanged":
        step = f"Compare the launches of {name} one by one: its typical launch is within its noise."
        return Answer(clause, "possible", step)
    if entry.change == "slower" and entry.former_short_name and library_of(entry.before) and library_of(entry.after):
        return Answer(f"{clause} than {entry.former_short_name}, which it replaced", "likely", _LIBRARY_CHOSE)
    if pair.after.configuration and pair.after.launches < entry.after_launches * application.after_runs:
        clause += f", mostly at {pair.after.configuration}"  # the cause that follows is that shape's
    if change := pair.decision.edit:
        gist = edit_gist(change, pair.before.launch, pair.after.launch)
        clause += f", {'perhaps ' if change.confidence == 'possible' else ''}because {gist}"
    elif pair.causes:
        clause += f"; {'perhaps ' if needs_hedge(pair.causes[0]) else ''}{pair.causes[0].gist}"
    return replace(pair.answer, headline=clause)
