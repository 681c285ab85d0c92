"""The words for kernel time over a series of runs."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ncuinsight.explain.totals import WIDE_NOISE_PCT, reason_answer, signed, size_text
from ncuinsight.model.findings import CONFIDENCES, Evidence
from ncuinsight.model.history import Event, Gpu, LastingSlowdown, OrderBasis, OrderDoubt, Series, Trend
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.profile import Launch, Notice
from ncuinsight.model.quantities import counted, listing, percent, quantity
from ncuinsight.model.results import Answer, Comparison
from ncuinsight.model.totals import Application, Contribution
from ncuinsight.perf.conditions import GPU_DESCRIPTIONS
from ncuinsight.perf.pair import SINGLE_RUN_NOISE_PCT

_MOST_NAMED = 3
_NEARLY_ALL = 0.8
_MOST_SLOWDOWNS = 6  # in the headline; the list under it has all
_BASES: dict[OrderBasis, str] = {
    "capture-times": "by the times of their captures",
    "dates": "by the dates in their names",
    "numbers": "by the numbers in their names",
    "words": "by the words in their names",
    "file-times": "by the times of their files",
    "given": "as they were given",
}
_ORDER_DOUBTS: dict[OrderDoubt, str] = {
    "contradicted": "their names, the order given and their captures' times do not all agree",
    "ambiguous": "the names can be read in another way",
    "unknown": "neither their names nor their captures tell their age",
}
_SET_ORDER = "If that is wrong, list the runs oldest first, with --keep-order."


def history_answer(series: Series) -> Answer:
    """Say where the time stands now, then what made it so, then what could make that untrue."""
    if series.slowdowns:
        story = _await_confirmation(series, series.slowdowns[0].event, explain_slowdown(series, series.slowdowns[0]))
    else:
        story = _tell_of_the_rest(series)
    doubts = list(_list_doubts(series))
    steps = [doubt.next_step for doubt in doubts if doubt.next_step]
    if series.slowdowns or series.events or not steps:
        steps.append(story.next_step)
    sentences = [describe_standing(series), story.headline, *(doubt.headline for doubt in doubts)]
    return replace(
        story,
        headline=" ".join(filter(None, sentences)),
        confidence=max((answer.confidence for answer in (story, *doubts)), key=CONFIDENCES.index),
        next_step=" ".join(steps),
        proof=tuple(_prove(gpu, series) for gpu in series.gpus),
        occupancy="",
        gain="",
        how="",
    )


def _prove(gpu: Gpu, series: Series) -> Evidence:
    title = f"Kernel time on {gpu.name}" if len(series.gpus) > 1 else "Kernel time"
    return Evidence(title, gpu.total.last_ns, "ns", before=gpu.total.first_ns)


def describe_standing(series: Series) -> str:
    """Give the answer's first sentences: what the total did, and the slowdowns that have lasted."""
    sentences = [f"On {gpu.name}, kernel time {_describe_total(gpu)}." for gpu in series.gpus]
    if len(series.gpus) == 1:
        sentences = [f"Kernel time {_describe_total(series.gpus[0])}."]
    return " ".join([*sentences, _name_slowdowns(series)] if series.slowdowns else sentences)


def _describe_total(gpu: Gpu) -> str:
    total, over = gpu.total, f"over {counted(len(gpu.runs), 'run')}"
    first, last = quantity(total.first_ns, "ns"), quantity(total.last_ns, "ns")
    if len(gpu.runs) == 1:
        return f"was {last} in the one whole run"
    if total.direction != "steady":
        verb = "rose" if total.delta_ns > 0 else "fell"
        return f"{verb} {size_text(total.first_ns, total.last_ns)} {over}, from {first} to {last}"
    if _is_unsteady(gpu):
        low, *_, high = sorted(total.times_ns[run] or 0 for run in gpu.runs)
        return f"goes up and down between {quantity(low, 'ns')} and {quantity(high, 'ns')} {over}"
    return f"{'ended where it began,' if total.steps or total.drifts else 'held'} at {last} {over}"


def _is_unsteady(gpu: Gpu) -> bool:
    spikes = len(gpu.total.spikes)
    return gpu.total.least_step_pct > WIDE_NOISE_PCT or (spikes > 1 and 3 * spikes >= len(gpu.runs))


def _name_slowdowns(series: Series) -> str:
    slowdowns = series.slowdowns
    if len(slowdowns) > 1:
        places = [f"{place_text(series, one)} ({signed(one.lasting_ns)})" for one in slowdowns[:_MOST_SLOWDOWNS]]
        if more := len(slowdowns) - len(places):
            places.append(counted(more, "smaller one"))
        return f"{len(slowdowns)} slowdowns have lasted, the largest first: {listing(places)}."
    (main,) = slowdowns
    lead = "A" if series.total.direction == "slower" else "But a"
    lasted = "" if _is_latest(series, main.event) else ", and has lasted"
    size, place = quantity(main.lasting_ns, "ns"), place_text(series, main)
    if main.event and main.lasting_ns < _NEARLY_ALL * main.event.delta_ns:
        return f"{lead} slowdown came {place}, and {size} of it has lasted."
    return f"{lead} slowdown of {size} came {place}{lasted}."


def place_text(series: Series, slowdown: LastingSlowdown) -> str:
    if slowdown.event is None:
        return f"as a drift from {series.runs[slowdown.run]} to {series.runs[slowdown.until]}"
    rank = f" on {slowdown.rank}" if slowdown.rank else ""
    return f"with {series.runs[slowdown.run]}{rank}"


def explain_slowdown(series: Series, slowdown: LastingSlowdown) -> Answer:
    """Give the step's own reason, unless that is about a gain in the same run, or a loss that was undone."""
    event, place = slowdown.event, slowdown.kernel
    if event is None:
        (runs,) = (gpu.runs for gpu in series.gpus if slowdown.run in gpu.runs)
        ends = series.runs[runs[runs.index(slowdown.run) - 1]], series.runs[slowdown.until]
        most = "" if place is None else f"; {series.kernels[place].short_name} drifted most"
        return Answer(f"No one run is to blame{most}.", "likely", _advise_compare(*ends))
    if place is None or event.application.doubt:
        return event.reason
    kernel, step, main = series.kernels[place], event.kernels[place], event.application.main
    if main and main.after in kernel.names and main.delta_ns > 0:
        return event.reason
    span = f"from {quantity(step.before_ns, 'ns')} to {quantity(step.after_ns, 'ns')}"
    advice = _advise_compare(series.runs[event.previous], series.runs[event.run])
    return Answer(f"{kernel.short_name} {f'went {span}' if step.before_ns else 'is new'}.", "likely", advice)


def _advise_compare(before: str, after: str) -> str:
    return f"Run compare on {before} and {after} for the cause."


def _tell_of_the_rest(series: Series) -> Answer:
    """No slowdown stands, so tell of the largest loss that was undone, or of the largest gain."""
    total, runs = series.total, series.runs
    if total.direction == "faster" and 4 * sum(step.delta_ns for step in total.steps) > total.delta_ns:
        return Answer("It fell little by little, and no slowdown has lasted.", "likely", "There is nothing to mend.")
    if total.direction == "slower":
        return Answer("No one run is to blame.", "possible", _advise_compare(runs[0], runs[-1]))
    if not series.events:
        if any(len(gpu.runs) > 1 and _is_unsteady(gpu) for gpu in series.gpus):
            return Answer("That could hide a step.", "possible", "Capture on a GPU that nothing else uses.")
        if all(len(gpu.runs) == 1 for gpu in series.gpus):
            return Answer("No two runs can be compared.", "possible", "Capture a second whole run on the same GPU.")
        if round(total.least_step_pct) > SINGLE_RUN_NOISE_PCT:
            hidden = f"a change of under {percent(round(total.least_step_pct))} in the latest run would pass for noise"
            return Answer(f"No slowdown has lasted, but {hidden}.", "likely", "There is nothing to mend yet.")
        headline = f"No slowdown of over {percent(SINGLE_RUN_NOISE_PCT)} has lasted."
        return Answer(headline, "likely" if total.spikes else "confirmed", "There is nothing to mend.")
    loss = max(series.events, key=lambda event: event.delta_ns)
    gain = min(series.events, key=lambda event: (event.run < loss.run and total.direction == "steady", event.delta_ns))
    if total.direction == "steady" and loss.delta_ns > 0 and gain.run > loss.run:
        step = "" if _is_latest(series, gain) else "There is nothing left to mend."
        undone = f"The slowdown of {runs[loss.run]} was undone with {runs[gain.run]}."
        return _await_confirmation(series, gain, Answer(undone, "confirmed", step))
    headline = f"No lasting slowdown shows. The main step came with {runs[gain.run]}. {gain.reason.headline}"
    return _await_confirmation(series, gain, replace(gain.reason, headline=headline))


def _is_latest(series: Series, event: Event | None) -> bool:
    return event is not None and any(gpu.runs[-1] == event.run for gpu in series.gpus)


def _await_confirmation(series: Series, event: Event | None, answer: Answer) -> Answer:
    if not _is_latest(series, event) or len(series.runs) == 2:
        return answer
    step = f"No later run confirms it yet, so capture it once more. {answer.next_step}".rstrip()
    return replace(answer, confidence="likely" if answer.confidence == "confirmed" else "possible", next_step=step)


def _list_doubts(series: Series) -> Iterator[Answer]:
    """Yield what the reader must know before acting, each with the most confidence that it leaves."""
    runs, last = series.runs, len(series.runs) - 1
    if spikes := sorted({*series.total.spikes} - {step.run for step in series.total.steps}):
        verb = "was a spike" if len(spikes) == 1 else "were spikes"
        yield Answer(f"{list_runs(spikes, runs)} {verb}.", "confirmed", "")
    if series.unread_latest:
        yield Answer(f"The latest run, {series.unread_latest}, cannot be read.", "possible", "Capture it again.")
    if last in series.incomplete:
        slower = list_runs(series.suspects, [kernel.short_name for kernel in series.kernels])
        seen = f", and shows {slower} slower" if slower else ""
        step = "Capture the latest run again, whole."
        yield Answer(f"The latest run, {runs[last]}, is incomplete{seen}.", "possible", step)
    if 0 in series.incomplete:
        step = f"If {runs[0]} is whole, run compare on it and {runs[1]}."
        yield Answer(f"{runs[0]} is incomplete, unless the program has grown since.", "possible", step)
    if earlier := [run for run in series.incomplete if 0 < run < last]:
        verb = "is" if len(earlier) == 1 else "are"
        yield Answer(f"{list_runs(earlier, runs)} {verb} incomplete.", "likely", "")
    if series.branches:
        latest = listing(runs[gpu.runs[-1]] for gpu in series.gpus[:2])
        step = "" if series.slowdowns else f"To set one against the other, run compare on {latest}."
        yield Answer("Each branch is set only against its own earlier runs.", "likely", step)
    elif len(series.gpus) > 1 and any(len(gpu.runs) > 1 for gpu in series.gpus):
        first, later = min(gpu.runs[-1] for gpu in series.gpus), max(gpu.runs[0] for gpu in series.gpus)
        if first < later:
            step = f"Capture the code of {runs[first]} on the GPU of {runs[later]}."
            yield Answer("A change that came with the change of GPU would not show.", "possible", step)
    if breaks := [event.run for event in series.events if event.application.outcome == "incomparable"]:
        yield Answer(f"Times before and since {list_runs(breaks, runs)} may not compare.", "possible", "")
    if series.other_conditions:
        step = "Capture every run with the same --clock-control and --cache-control."
        yield Answer("The clocks or ncu's settings changed along the way.", "possible", step)
    if series.order.doubt:
        yield Answer("The order of the runs is in doubt.", "possible", "Check the order of the runs first.")


def list_warnings(series: Series) -> Iterator[Notice]:
    span = f"{order_text(series)}, from {series.runs[0]} to {series.runs[-1]}"
    if series.order.doubt:
        yield Notice("order-in-doubt", f"{span}, but {_ORDER_DOUBTS[series.order.doubt]}. {_SET_ORDER}")
    elif series.order.overruled:
        yield Notice("reordered", f"{span}, and not as given. {_SET_ORDER}")
    gpus = listing(f"{gpu.name} ({counted(len(gpu.runs), 'run')})" for gpu in series.gpus)
    if series.branches:
        message = f"The names show series side by side, each with its own trend: {gpus}. {_SET_ORDER}"
        yield Notice("several-branches", message)
    elif len(series.gpus) > 1:
        message = f"The runs come from {len(series.gpus)} kinds of GPU: {gpus}. Each has its own trend."
        yield Notice("mixed-gpus", message)
    for run in series.incomplete:
        message = f"{series.runs[run]} lacks launches that the other runs have, so no trend rests on it."
        yield Notice("incomplete-run", message)


def order_text(series: Series) -> str:
    return f"The runs are ordered {_BASES[series.order.basis]}"


def name_gpus(launches: Sequence[Launch], branches: Sequence[str]) -> list[str]:
    """Tell apart the series of these launches by their branches, and by the first description of the GPU that does."""
    if all(branches) and len(set(branches)) == len(branches):
        return list(branches)
    for describe in GPU_DESCRIPTIONS:
        names = [f"{branch} {describe(launch)}".strip() for launch, branch in zip(launches, branches, strict=True)]
        if all(map(describe, launches)) and len(set(names)) == len(names):
            return names
    return [f"{branch} GPU {number}".strip() for number, branch in enumerate(branches, 1)]


def explain_step(application: Application, comparisons: Sequence[Comparison], before: str, after: str) -> Answer:
    """Give a step's answer without its sentence on the total. It advises none of `compare`'s options."""
    reason, main = reason_answer(application, comparisons), application.main
    if application.doubt and application.doubt.side:
        step = f"Check that {before} and {after} cover the same steps, and that the program finished in both."
    elif application.doubt and application.doubt.kind == "other-input":
        step = f"Check that {before} and {after} had the same input."
    elif main and _came_or_went(application, main):
        verb = "brought in" if main.after else "took out"
        step = f"Find the change between {before} and {after} that {verb} {main.short_name}."
    elif not comparisons or (application.hidden and application.hidden.unsure in ("removed", "replaced", "work")):
        step = _advise_compare(before, after)
    else:
        return reason
    return Answer(reason.headline, reason.confidence, step, reason.proof, reason.occupancy)


def _came_or_went(application: Application, entry: Contribution) -> bool:
    """A regrouping that gained time needs no search, and neither does a library's own choice of kernel."""
    if entry.regrouping is not None and (
        application.net_ns(entry) < 0 or library_of(entry.after or entry.before or "")
    ):
        return False
    return not (entry.before and entry.after)


def trend_text(trend: Trend) -> str:
    if trend.direction in ("slower", "faster"):
        return f"{'up' if trend.delta_ns > 0 else 'down'} {size_text(trend.first_ns, trend.last_ns)}"
    if trend.direction == "steady" and trend.steps:
        return "back as before"
    if trend.direction == "added":
        return "new"
    return trend.direction


def list_runs(places: Sequence[int], runs: Sequence[str]) -> str:
    names = [runs[place] for place in places[:_MOST_NAMED]]
    if len(places) > _MOST_NAMED:
        names.append(f"{len(places) - _MOST_NAMED} more")
    return listing(names) if names else ""
