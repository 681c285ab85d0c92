"""A history as text and as a comment."""

from collections.abc import Iterator

from ncuinsight.explain import history as words
from ncuinsight.explain.totals import signed
from ncuinsight.model.history import History, KernelHistory
from ncuinsight.model.quantities import counted, quantity
from ncuinsight.render import labels, sections
from ncuinsight.render.document import Block, Bullets, Heading, Strong, Table

_MOST_RUNS = 30
_MOST_ROWS = 10
_LONGEST_WARNING = 600


def subject(history: History) -> str:
    return f"{counted(len(history.runs), 'run')}, {counted(len(history.kernels), 'kernel')}"


def list_blocks(history: History, *, with_warnings: bool) -> Iterator[Block]:
    yield Heading(["ncuinsight", "·", subject(history)], level=1)
    yield from sections.answer(history.answer)
    if with_warnings and history.warnings:
        yield sections.warnings(history.warnings[:_MOST_ROWS], _LONGEST_WARNING)
        yield from sections.more(history.warnings, _MOST_ROWS, "warning")
    runs = [(sections.name(name), *describe_run(history, run)) for run, name in enumerate(history.runs)]
    yield Table(("Run", "Kernel time", "Change", "Note"), runs[-_MOST_RUNS:], numeric=(1, 2))
    yield from sections.more(runs, _MOST_RUNS, "run")
    largest = sorted(history.events, key=lambda event: -abs(event.delta_ns))[:_MOST_ROWS]
    if largest:
        yield Bullets(
            [
                (Strong(f"{history.runs[event.run]}:"), event.comparison.answer.headline)
                for event in sorted(largest, key=lambda event: event.run)
            ]
        )
        yield from sections.more(history.events, _MOST_ROWS, "step")
    kernels = [
        (sections.name(kernel.short_name), *describe_kernel(history, kernel)) for kernel in history.kernels[:_MOST_ROWS]
    ]
    yield Table(("Kernel", "At first", "At last", "Trend", "Steps"), kernels, numeric=(1, 2))
    yield from sections.more(history.kernels, _MOST_ROWS, "kernel")


def describe_run(history: History, run: int) -> tuple[str, str, str]:
    """Give a run's total, its change from the run before, and what is special about it."""
    times = [time or 0.0 for time in history.total.times_ns]
    note = ""
    if any(step.run == run for step in history.total.steps):
        note = "step"
    elif any(event.run == run for event in history.events):
        note = "step in a kernel"
    elif run in history.total.spikes:
        note = "spike"
    return quantity(times[run], "ns"), signed(times[run] - times[run - 1]) if run else "", note


def describe_kernel(history: History, kernel: KernelHistory) -> tuple[str, str, str, str]:
    first, last = (labels.amount(time or None, "ns") for time in (kernel.trend.first_ns, kernel.trend.last_ns))
    return first, last, words.trend_text(kernel.trend), words.steps_text(kernel.trend, history.runs)
