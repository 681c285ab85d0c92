"""Triage of a whole application: its totals, what to do first, and the time in each NVTX range."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ncuinsight.analysis.application.patterns import find_patterns
from ncuinsight.analysis.application.real_time import time_of
from ncuinsight.analysis.application.sizing import whole_ns
from ncuinsight.analysis.capture_command import advice_command
from ncuinsight.analysis.families import total_by_family, total_by_kernel
from ncuinsight.analysis.repeats import Group
from ncuinsight.explain.application import describe_application, describe_pattern
from ncuinsight.model.findings import CONFIDENCES, Confidence
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.results import Answer, KernelResult, RangeTotal
from ncuinsight.model.triage import Advice, Conclusion, KernelTotal, StepTime, Triage

_WORTH_THE_WORK_PCT = 2  # of kernel time
_WORTH_LISTING_PCT = 0.5
_WORTH_READING_PCT = 5  # a kernel of the user's own with this share goes before a larger one of a library
_DETAILED_SAVERS = _CAPTURED = 3
_WORTH_CAPTURING_PCT = 10
_OUTSIDE = "(outside any range)"


def triage_of(entries: Mapping[Group, KernelResult], step: StepTime | None) -> Triage:
    """Add up one input, and rank its fixes. With a `step`, those to the program as a whole are among them."""
    kernels = total_by_kernel(entries.values())
    total_ns = sum(kernel.total_ns or 0 for kernel in kernels)
    savers = [kernel for kernel in kernels if 100 * kernel.saving_ns > _WORTH_LISTING_PCT * total_ns]
    advice = [describe_pattern(pattern, step) for pattern in find_patterns(entries, step)] if step else []
    ranking: list[Advice | KernelTotal] = [*advice, *savers]
    ranking.sort(key=_worth_ns, reverse=True)
    return Triage(kernels, total_by_family(kernels), tuple(ranking), _first_step(kernels, ranking), step)


def detail_weights(groups: Sequence[Group]) -> dict[Group, float]:
    """A kernel's largest shape counts for the whole kernel, so that one with many small shapes gets detail too."""
    weights = {group: group.total_ns or 0.0 for group in groups}
    by_name = defaultdict(list)
    for group in groups:
        by_name[group.name].append(group)
    for shapes in by_name.values():
        weights[max(shapes, key=weights.__getitem__)] = sum(weights[shape] for shape in shapes)
    return weights


def best_savers(entries: Mapping[Group, KernelResult], most: int) -> list[Group]:
    """The entries that the answer may send the reader to, however small they are."""
    saving = [group for group, entry in entries.items() if entry.saving_ns]
    return sorted(saving, key=lambda group: -entries[group].saving_ns)[: min(most, _DETAILED_SAVERS)]


def application_answer(triage: Triage) -> Answer:
    return describe_application(triage, _conclude(triage))


def _conclude(triage: Triage) -> Conclusion:
    entries = [shape for kernel in triage.kernels for shape in kernel.shapes]
    total_ns = sum(entry.total_ns or 0 for entry in entries)
    saving_ns = sum(entry.saving_ns for entry in entries)
    share_pct = sum(entry.share_pct or 0 for entry in entries)  # under 100 where --kernel chose some
    unjudged_ns = sum(entry.total_ns or 0 for entry in entries if entry.forecast.verdict == "unknown")
    judged = total_ns > 0 and unjudged_ns <= total_ns / 2
    worthwhile, first = _worth_the_work(triage.kernels), triage.first or triage.kernels[0]
    occupancy_helps = _occupancy_helps(entries, total_ns)
    if isinstance(first, Advice):
        confidence = first.pattern.confidence
    elif worthwhile:
        confidence = _confidence_of_saving(first.most_promising)
    elif judged and occupancy_helps is not None:
        of_step = _confidence_of_saving(first.most_promising)
        confidence = max(_prevailing_confidence(entries, total_ns), of_step, key=CONFIDENCES.index)
    else:
        confidence = "possible"
    return Conclusion(
        total_ns=total_ns or None,
        launches=sum(entry.launches for entry in entries),
        saving_pct=share_pct * saving_ns / total_ns if judged or worthwhile else None,
        worthwhile=worthwhile,
        occupancy_helps=occupancy_helps,
        first=first,
        confidence=confidence,
        first_speedup=_speedup_of(first, triage.step) if worthwhile and isinstance(first, KernelTotal) else None,
        command=_capture_largest(triage.kernels),
        only_timed_pct=sum(kernel.share_pct or 0 for kernel in _left_out(triage.kernels)),
        unseen=_unseen(triage.kernels, first),
    )


def _is_only_timed(kernel: KernelTotal) -> bool:
    return not any(shape.launch.has("compute_throughput_pct") or shape.saving_ns for shape in kernel.shapes)


def _left_out(kernels: Sequence[KernelTotal]) -> list[KernelTotal]:
    """Give the kernels that are only timed, where others have counters."""
    timed = list(filter(_is_only_timed, kernels))
    return timed if len(timed) < len(kernels) else []


def _unseen(kernels: Sequence[KernelTotal], first: Advice | KernelTotal) -> tuple[KernelTotal, ...]:
    """Give the user's own kernels that a capture left out, and that take longer than the first step saves."""
    own = (kernel for kernel in _left_out(kernels) if not library_of(kernel.shapes[0].launch.kernel))
    large = (kernel for kernel in own if (kernel.share_pct or 0) >= _WORTH_READING_PCT)
    return tuple(kernel for kernel in large if (kernel.total_ns or 0) > _worth_ns(first))


def _worth_ns(entry: Advice | KernelTotal) -> float:
    return entry.pattern.worth_ns if isinstance(entry, Advice) else entry.saving_ns


def _capture_largest(kernels: Sequence[KernelTotal]) -> tuple[str, ...]:
    """Give the ncu call for the largest kernels, where the input only times them."""
    if not all(map(_is_only_timed, kernels)):
        return ()
    largest = [kernel for kernel in kernels[:_CAPTURED] if (kernel.share_pct or 0) >= _WORTH_CAPTURING_PCT]
    return advice_command([kernel.shapes[0].launch for kernel in largest or kernels[:1]])


def _speedup_of(kernel: KernelTotal, step: StepTime | None) -> float | None:
    """Give what the fix that the answer names does for the whole program, over all the shapes that need it."""
    if step is None:
        return None
    fix = kernel.most_promising.answer.fix
    saving_ns = sum(shape.saving_ns for shape in kernel.shapes if shape.answer.fix == fix)
    if step.wall_ns:
        saving_ns *= step.busy_ns / step.kernel_ns
    return whole_ns(step) / (whole_ns(step) - saving_ns)


def _confidence_of_saving(entry: KernelResult) -> Confidence:
    """A kernel's own answer may be sure of its limit, and only guess at the fix."""
    of_fix = (found.confidence for found in entry.opportunities if found.fix == entry.answer.fix)
    return max((entry.answer.confidence, *of_fix), key=CONFIDENCES.index)


def _first_step(kernels: Sequence[KernelTotal], ranking: Sequence[Advice | KernelTotal]) -> Advice | KernelTotal:
    """Give what saves most; failing that, the largest kernel."""
    worthwhile = _worth_the_work(kernels)
    if first := next((entry for entry in ranking if worthwhile or isinstance(entry, Advice)), None):
        return first
    if worthwhile:
        return max(kernels, key=lambda kernel: kernel.saving_ns)
    own = (kernel for kernel in kernels if not library_of(kernel.shapes[0].launch.kernel))
    return next((kernel for kernel in own if (kernel.share_pct or 0) >= _WORTH_READING_PCT), kernels[0])


def _worth_the_work(kernels: Sequence[KernelTotal]) -> bool:
    saving_ns = sum(kernel.saving_ns for kernel in kernels)
    return 100 * saving_ns > _WORTH_THE_WORK_PCT * sum(kernel.total_ns or 0 for kernel in kernels)


def _occupancy_helps(entries: Sequence[KernelResult], total_ns: float) -> bool | None:
    own = [entry for entry in entries if not library_of(entry.launch.kernel)]
    if any(entry.forecast.best or entry.forecast.costly for entry in own):
        return True
    unjudged_ns = sum(entry.total_ns or 0 for entry in own if entry.forecast.verdict == "unknown")
    if 100 * unjudged_ns > _WORTH_READING_PCT * total_ns:
        return None
    return False


def _prevailing_confidence(kernels: Sequence[KernelResult], total: float) -> Confidence:
    """The highest level that the verdicts on three quarters of the time reach."""
    covered = 0.0
    for level in CONFIDENCES:
        covered += sum(kernel.total_ns or 0 for kernel in kernels if kernel.forecast.confidence == level)
        if covered >= 0.75 * total:
            return level
    return "possible"


def range_totals(results: Mapping[Group, KernelResult]) -> tuple[RangeTotal, ...]:
    times: dict[str, dict[Group, float]] = defaultdict(lambda: defaultdict(float))
    for group in results:
        scale = (group.total_ns or 0) / (time_of(group.launches) or 1)  # to a tracer's times
        for launch in group.launches:
            times["/".join(launch.nvtx) or _OUTSIDE][group] += scale * time_of([launch])
    whole = sum(sum(by_group.values()) for by_group in times.values())
    if set(times) == {_OUTSIDE} or not whole:
        return ()
    totals = []
    for name, by_group in times.items():
        kernels = tuple((results[group], time) for group, time in sorted(by_group.items(), key=lambda item: -item[1]))
        total = sum(by_group.values())
        totals.append(RangeTotal(name, total, 100 * total / whole, kernels))
    return tuple(sorted(totals, key=lambda entry: -entry.total_ns))
