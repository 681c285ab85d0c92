"""Ranks by time: the annotations and settings of an nsight-python benchmark, or the versions of a kernel."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ncuinsight.analysis.configurations import telling_traits
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.sweeps import name_variants
from ncuinsight.analysis.variants import is_guess
from ncuinsight.explain.configurations import describe_traits
from ncuinsight.explain.contests import describe_contests
from ncuinsight.model.contests import Contest, Entrant
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.profile import NSIGHT_PYTHON
from ncuinsight.model.report import Results
from ncuinsight.model.results import KernelResult

_LEAST_NOISE_PCT = 3


class _Timing(NamedTuple):
    """The runs of one annotation that launched the same configurations, which are listed largest first."""

    annotation: str
    groups: tuple[Group, ...]
    times_ns: list[float]

    @property
    def duration_ns(self) -> float:
        return statistics.median(self.times_ns)

    @property
    def noise_pct(self) -> float:
        low, high = min(self.times_ns), max(self.times_ns)
        if len(self.times_ns) == 1 and len(self.groups) == 1:
            low, high = self.groups[0].duration_range_ns or (low, high)  # a row of averages states its range
        elif len(self.times_ns) >= 5:
            low, _, high = statistics.quantiles(self.times_ns)  # one cold start must not hide a difference
        return max(_LEAST_NOISE_PCT, 100 * (high - low) / self.duration_ns)


def is_benchmark(groups: Sequence[Group]) -> bool:
    return all(group.launches[0].trial for group in groups)


def tuning_sets(groups: Sequence[Group]) -> list[list[Group]]:
    """The configurations of one annotation's kernel on one problem, unless it ignores the settings."""
    sets = defaultdict(list)
    for group in groups:
        launch = group.run.launch
        if launch.trial and launch.get("duration_ns") and not library_of(group.name):
            sets[launch.trial.annotation, launch.problem_size, function_name(group.name)].append(group)
    return [variants for variants in sets.values() if _differ(variants)]


def _differ(variants: Sequence[Group]) -> bool:
    times = [group.run["duration_ns"] for group in variants]
    launches = {(group.run.launch.block, group.run.get("registers_per_thread")) for group in variants}
    return len(launches) > 1 or 100 * (max(times) / min(times) - 1) > _LEAST_NOISE_PCT


def rival_matches(groups: Sequence[Group]) -> list[tuple[Group, Group]]:
    """For each problem, the best of the second annotation and the best of all, where each is one kernel."""
    matches = []
    for timings in _timings(groups).values():
        winner, rival = timings[0], _rival(timings)
        if rival.annotation != winner.annotation and len(rival.groups) == len(winner.groups) == 1:
            matches.append((rival.groups[0], winner.groups[0]))
    return matches


def with_contests(results: Results, kernels: Mapping[Group, KernelResult], *, inferred: bool) -> Results:
    """The results with the benchmark's ranking, which gives the answer unless a single sweep says it all.

    `inferred` says that only their launches show several calls to solve one problem.
    """
    contests = tuple(_contest(problem, timings, kernels) for problem, timings in _timings(list(kernels)).items())
    if not contests:
        return results
    results = replace(results, contests=contests)
    one_annotation = len({entrant.annotation for contest in contests for entrant in contest.entrants}) == 1
    if one_annotation and len(contests) == len(results.sweeps) == 1:
        return replace(results, focus="sweep", answer=results.sweeps[0].answer, quoted=results.sweeps[0].explained)
    answer = describe_contests(contests, "likely" if inferred else "confirmed")
    if one_annotation and results.sweeps:
        return replace(results, focus="sweep", answer=answer)
    return replace(results, focus="comparison", answer=answer)


def rank_versions(results: Results, versions: Sequence[Group], kernels: Mapping[Group, KernelResult]) -> Results:
    """Answer with a ranking, for versions whose warps are not known and so make no sweep."""
    timings = [
        _Timing(name, (group,), [group.run["duration_ns"]])
        for group, name in zip(versions, name_variants(versions, kernels), strict=True)
    ]
    contest = _contest("", sorted(timings, key=lambda timing: timing.duration_ns), kernels)
    answer = describe_contests([contest], "likely" if is_guess(versions) else "confirmed")
    return replace(results, focus="comparison", contests=(contest,), answer=answer)


def _timings(groups: Sequence[Group]) -> dict[str, list[_Timing]]:
    """For each problem that has more than one, by time."""
    runs: dict[tuple[str, str, str, int], dict[Group, float]] = defaultdict(lambda: defaultdict(float))
    for group in groups:
        for launch in group.launches:
            if launch.trial and launch.get("duration_ns"):
                key = launch.problem_size or "", launch.trial.annotation, launch.source, launch.trial.run
                runs[key][group] += launch["duration_ns"]
    problems: dict[str, dict[tuple[str, frozenset[Group]], _Timing]] = defaultdict(dict)
    for (problem, annotation, _, _), times in runs.items():
        timing = _Timing(annotation, tuple(sorted(times, key=lambda group: -times[group])), [])
        problems[problem].setdefault((annotation, frozenset(times)), timing).times_ns.append(sum(times.values()))
    return {
        problem: sorted(timings.values(), key=lambda timing: timing.duration_ns)
        for problem, timings in problems.items()
        if len(timings) > 1 and not _hides_problems(list(timings.values()))
    }


def _hides_problems(timings: Sequence[_Timing]) -> bool:
    """One config of a CSV at two times is two problems that print alike, as large arrays do."""
    launches = [timing.groups[0].run.launch for timing in timings]
    configs = {(launch.source, launch.trial.annotation, launch.trial.settings) for launch in launches if launch.trial}
    return launches[0].capture.tool == NSIGHT_PYTHON and len(configs) < len(launches)


def _rival(timings: Sequence[_Timing]) -> _Timing:
    return next((timing for timing in timings if timing.annotation != timings[0].annotation), timings[-1])


def _contest(problem: str, timings: Sequence[_Timing], kernels: Mapping[Group, KernelResult]) -> Contest:
    settings = _settings(timings)
    entrants = tuple(
        Entrant(
            timing.annotation,
            settings[timing.groups],
            timing.duration_ns,
            timing.noise_pct,
            tuple(kernels[group] for group in timing.groups),
        )
        for timing in timings
    )
    winner, rival = entrants[0], entrants[timings.index(_rival(timings))]
    worst_tuned = [entrant for entrant in entrants if entrant.annotation == winner.annotation][-1]
    return Contest(problem, entrants, rival, _beats(winner, rival), _beats(winner, worst_tuned))


def _settings(timings: Sequence[_Timing]) -> dict[tuple[Group, ...], str]:
    """The config's own words, or where the input lacks them, what differs in the launch."""
    by_annotation = defaultdict(list)
    for timing in timings:
        by_annotation[timing.annotation].append(timing.groups)
    return {
        groups: describe_traits(traits)
        for alike in by_annotation.values()
        for groups, traits in zip(alike, telling_traits([groups[0] for groups in alike]), strict=True)
    }


def _beats(fast: Entrant, slow: Entrant) -> bool:
    return 100 * (slow.duration_ns / fast.duration_ns - 1) > max(fast.noise_pct, slow.noise_pct)
