"""What the totals of an application are made of, so that a reader can add them up again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.quantities import counted, percent
from ncuinsight.model.report import Results
from ncuinsight.model.totals import Application
from ncuinsight.model.triage import CPP_LAUNCH_NS, Advice, KernelTotal, Pattern, StepTime, Triage
from ncuinsight.render.triage import name_tracer

_DURATION = CATALOGUE["duration_ns"].ncu_names[0]
_MOST_TERMS = 6


class Sum(NamedTuple):
    note: str
    terms: Sequence[tuple[str, str]]


def list_sums(results: Results) -> list[Sum]:
    """Take apart the figures in an answer about a whole application."""
    if results.leading_total:
        return [_sum_sides(results.leading_total)]
    return list(_sum_program(results.triage)) if results.ranks_kernels and results.triage.kernels[0].total_ns else []


def write_ns(*times: float) -> str:
    return " → ".join(f"{time:,.0f}" for time in times) + " ns"


def sum_saving(pattern: Pattern, triage: Triage) -> Sum:
    """Say what a change to the whole program is taken to remove."""
    if not pattern.savings_by_kernel and triage.step:
        note = "A graph is taken to leave the GPU's busy time, a short gap for each launch, and the idle time that "
        return Sum(f"{note}launching does not explain.", _list_step_times(triage.step))
    saved = [(kernel, pattern.savings_by_kernel.get(kernel.shapes[0].launch.kernel)) for kernel in triage.kernels]
    note = "The saving: a launch that goes saves all its time, and one that stays saves what such kernels typically do."
    if pattern.remedy == "fuse":
        note += " A kernel of your own with counters saves the share of its bytes that it passes on or takes over."
    if triage.step and triage.step.wall_ns:
        note += " A step then takes about as long as the slower of the CPU and the GPU."
    return Sum(note, _list_savings(saved))


def _sum_sides(application: Application) -> Sum:
    times = _keep_first([(entry.short_name, entry.before_ns, entry.after_ns) for entry in application.contributions])
    means = ", as a mean of the runs" if max(application.before_runs, application.after_runs) > 1 else ""
    note = f"Kernel time is the sum of {_DURATION} over all launches{means}."
    return Sum(note, [(name, write_ns(*sides)) for name, *sides in times])


def _sum_program(triage: Triage) -> Iterator[Sum]:
    if triage.step and triage.step.wall_ns:
        yield Sum("The GPU is idle for the wall-clock time in which no kernel runs.", _list_step_times(triage.step))
    times = _keep_first([(kernel.short_name, kernel.total_ns or 0, kernel.launches) for kernel in triage.kernels])
    terms = [(name, f"{write_ns(time)} in {counted(count, 'launch', 'launches')}") for name, time, count in times]
    clock = f"{tracer}'s durations" if (tracer := name_tracer(triage)) else _DURATION
    yield Sum(f"Kernel time is the sum of {clock} over all launches.", terms)
    if isinstance(triage.first, Advice) and triage.first.pattern.estimate:
        yield sum_saving(triage.first.pattern, triage)
    if savings := _list_savings((kernel, kernel.saving_ns) for kernel in triage.kernels):
        yield Sum("Fixing your kernels saves what each one's own next step should.", savings)


def _list_savings(savings: Iterable[tuple[KernelTotal, float | None]]) -> list[tuple[str, str]]:
    terms = [(kernel.short_name, saved, kernel.total_ns) for kernel, saved in savings if saved and kernel.total_ns]
    largest = _keep_first(sorted(terms, key=lambda term: -term[1]))
    return [(name, f"{percent(100 * saved / total)} of {write_ns(total)}") for name, saved, total in largest]


def _list_step_times(step: StepTime) -> list[tuple[str, str]]:
    whole = "wall-clock time", write_ns(step.wall_ns or 0)
    assumed = "CPU time, assumed", f"{write_ns(CPP_LAUNCH_NS)} for each of {step.launches:,} launches"
    return [whole if step.wall_ns else assumed, ("GPU busy", write_ns(step.busy_ns))]


def _keep_first(terms: list[tuple[str, float, float]]) -> list[tuple[str, float, float]]:
    """Keep the first few, and add up the rest in one term."""
    rest = terms[_MOST_TERMS:]
    others = (counted(len(rest), "other kernel"), sum(term[1] for term in rest), sum(term[2] for term in rest))
    return [*terms[:_MOST_TERMS], others] if rest else terms
