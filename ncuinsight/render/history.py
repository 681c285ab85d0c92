"""A history as text and as a comment."""

from collections.abc import Iterator
from itertools import pairwise

from ncuinsight.explain import history as words
from ncuinsight.explain.totals import signed
from ncuinsight.model.history import History, KernelHistory, Series
from ncuinsight.model.quantities import counted, quantity
from ncuinsight.render import labels, sections
from ncuinsight.render.document import Block, Bullets, Heading, Strong, Table

_MOST_RUNS = 30
_MOST_ROWS = 10
_LONGEST_WARNING = 600


def subject(series: Series) -> str:
    return f"{counted(len(series.runs), 'run')}, {counted(len(series.kernels), 'kernel')}"


def list_blocks(history: History, *, with_warnings: bool) -> Iterator[Block]:
    series = history.series
    yield Heading(["ncuinsight", "·", subject(series)], level=1)
    yield from sections.answer(history.answer)
    if with_warnings and history.warnings:
        yield sections.warnings(history.warnings[:_MOST_ROWS], _LONGEST_WARNING)
        yield from sections.more(history.warnings, _MOST_ROWS, "warning")
    if len(series.slowdowns) > 1:
        yield Bullets(
            [
                (
                    Strong(f"{signed(slowdown.lasting_ns)} {words.place_text(series, slowdown)}:"),
                    words.explain_slowdown(series, slowdown).headline,
                )
                for slowdown in series.slowdowns
            ]
        )
    runs = [(sections.name(name), *row) for name, row in zip(series.runs, describe_runs(series), strict=True)]
    yield Table(("Run", "Kernel time", "Change", "Note"), runs[-_MOST_RUNS:], numeric=(1, 2))
    yield from sections.more(runs, _MOST_RUNS, "run")
    others = sorted(series.other_events, key=lambda event: -abs(event.delta_ns))
    if others:
        yield Bullets(
            [
                (Strong(f"{series.runs[event.run]}:"), event.comparison.answer.headline)
                for event in sorted(others[:_MOST_ROWS], key=lambda event: event.run)
            ]
        )
        yield from sections.more(others, _MOST_ROWS, "step")
    kernels = [
        (sections.name(kernel.short_name), *describe_kernel(series, kernel)) for kernel in series.kernels[:_MOST_ROWS]
    ]
    yield Table(("Kernel", "At first", "At last", "Trend", "Steps"), kernels, numeric=(1, 2))
    yield from sections.more(series.kernels, _MOST_ROWS, "kernel")


def describe_runs(series: Series) -> list[tuple[str, str, str]]:
    """Give each run's total, its change from the whole run before on its GPU, and what is special about it."""
    times = [time or 0.0 for time in series.total.times_ns]
    notes = dict.fromkeys(series.total.spikes, "spike") | dict.fromkeys(series.incomplete, "incomplete")
    notes |= {event.run: "step in a kernel" for event in series.events}
    notes |= {step.run: "step" for step in series.total.steps}
    changes, gpus = dict[int, str](), dict[int, str]()
    for gpu in series.gpus:
        changes |= {new: signed(times[new] - times[old]) for old, new in pairwise(gpu.runs)}
        gpus |= dict.fromkeys(gpu.runs, gpu.name if len(series.gpus) > 1 else "")
    return [
        (quantity(time, "ns"), changes.get(run, ""), ", ".join(filter(None, (gpus.get(run), notes.get(run)))))
        for run, time in enumerate(times)
    ]


def describe_kernel(series: Series, kernel: KernelHistory) -> tuple[str, str, str, str]:
    first, last = (labels.amount(time or None, "ns") for time in (kernel.trend.first_ns, kernel.trend.last_ns))
    steps = words.list_runs([step.run for step in kernel.trend.steps], series.runs)
    return first, last, words.trend_text(kernel.trend), steps
