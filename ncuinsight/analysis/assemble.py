"""The steps that every kind of report shares: judge the kernels, judge the matches, gather the results."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.analysis.application import application_answer, best_savers, detail_weights, triage_of
from ncuinsight.analysis.application.real_time import measure_step
from ncuinsight.analysis.configurations import configurations
from ncuinsight.analysis.hot_spots import hot_spots
from ncuinsight.analysis.input_warnings import notices_on
from ncuinsight.analysis.kernel import kernel_result
from ncuinsight.analysis.kernel.pair import comparison_of
from ncuinsight.analysis.pairing import Match
from ncuinsight.analysis.ranks import rank_spreads, warn_of_bare_numbers
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.selection import Selection
from ncuinsight.code import read_lines
from ncuinsight.explain.configurations import describe_origin
from ncuinsight.gpu.occupancy import curves_of
from ncuinsight.model.code import Code
from ncuinsight.model.findings import Confidence
from ncuinsight.model.names.short import short_names
from ncuinsight.model.profile import Notice
from ncuinsight.model.report import Results
from ncuinsight.model.results import Comparison, KernelResult
from ncuinsight.perf.measured import inform
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run


class Details(Struct, frozen=True):
    """What the pairs need from the kernels' analysis: each run with its updated limits, and the code to show."""

    runs: Mapping[Group, Run]
    shown_code: Mapping[Group, Code | None]


class Side(Struct, frozen=True):
    """An input's launches, and whether to show the lines where their warps stall."""

    selection: Selection
    hot_spots: bool = True


def total_time(groups: Sequence[Group]) -> float:
    return sum(group.total_ns or 0 for group in groups)


def choose_detailed(matches: Sequence[Match], groups: Sequence[Group], top: int) -> set[Group]:
    weights = detail_weights(groups)
    largest = sorted(groups, key=lambda group: -weights[group])[:top]
    return {*largest, *(group for match in matches[: min(top, 1)] for group in match)}


def judge_kernels(
    sides: Sequence[Side], detailed: set[Group], variants: Sequence[Sequence[Group]]
) -> tuple[dict[Group, KernelResult], Details]:
    groups = [group for side in sides for group in side.selection.groups]
    names, labels = short_names(group.name for group in groups), configurations(groups)
    runs = {group: group.run for group in groups}
    for siblings in variants:
        runs.update(zip(siblings, inform([runs[group] for group in siblings]), strict=True))
    several_files = len(sides) > 1 or len({source for group in groups for source in group.sources}) > 1
    results, shown_code = dict[Group, KernelResult](), dict[Group, Code | None]()
    for side in sides:
        for group in side.selection.groups:
            origin = describe_origin(group.launches) if several_files else ""
            name, input_ns = names[group.name], side.selection.input_ns
            results[group] = kernel_result(group, runs[group], name, labels[group], origin, input_ns)
            shown_code[group] = read_lines(runs[group].launch) if side.hot_spots else None
    savers = best_savers(results, len(detailed)) if len(sides) == 1 else []
    for group in {*detailed, *savers} & results.keys():
        result = results[group]
        spots = hot_spots(result.findings, shown_code[group])
        results[group] = replace(result, detailed=True, curves=curves_of(result.launch), hot_spots=spots)
    return results, Details(runs, shown_code)


def judge_matches(
    matches: Sequence[Match],
    kernels: Mapping[Group, KernelResult],
    details: Details,
    top: int,
    surest: Callable[[Match], Confidence] = lambda _: "confirmed",
) -> list[Comparison]:
    """`surest` says how sure it is that a match's kernels do one job."""
    comparisons = []
    for place, (before, after) in enumerate(matches):
        pair = Pair(details.runs[before], details.runs[after], surest((before, after)))
        found = comparison_of(pair, kernels[before], kernels[after])
        if place < top:
            found = replace(found, detailed=True, hot_spots=hot_spots(found.causes, details.shown_code[after]))
        comparisons.append(found)
    return comparisons


def gather_results(
    sides: Sequence[Side], kernels: Mapping[Group, KernelResult], notices: Iterable[Notice] = ()
) -> Results:
    ranked = sorted(kernels, key=lambda group: -(group.total_ns or 0))
    profiles = [side.selection.profile for side in sides]
    warnings = [*(notice for profile in profiles for notice in profile.warnings), *notices, *notices_on(ranked)]
    if len(sides) == 1:
        warnings += warn_of_bare_numbers(ranked)
    names = {group.name: kernels[group].short_name for group in kernels}
    latest = sides[-1].selection
    step, untrusted = measure_step(latest) if len(sides) == 1 else (None, [])
    warnings += untrusted
    triage = triage_of({group: kernels[group] for group in latest.groups}, step)
    return Results(
        focus="application",
        answer=application_answer(triage),
        triage=triage,
        ranks=rank_spreads([side.selection.groups for side in sides], names),
        sources=tuple(source for profile in profiles for source in profile.sources),
        kernels=tuple(kernels[group] for group in ranked),
        failed=tuple(launch for side in sides for launch in side.selection.failed),
        warnings=tuple(dict.fromkeys(warnings)),
    )
