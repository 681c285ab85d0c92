"""Follows the total, each kernel and each rank through a series of runs."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.analysis.history_gpus import changes_conditions, find_longest, keep_whole
from ncuinsight.analysis.history_lineup import Lineup, arrange_runs
from ncuinsight.analysis.history_runs import RunFiles
from ncuinsight.analysis.history_steps import list_events, list_slowdowns
from ncuinsight.analysis.ledger import jitter_ns
from ncuinsight.analysis.pairing import Match, pair_up
from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.reruns import find_runs
from ncuinsight.analysis.selection import Selection
from ncuinsight.analysis.trends import Tolerance, find_trend, measure_noise
from ncuinsight.explain.history import history_answer, list_warnings, name_gpus
from ncuinsight.model.history import Gpu, History, KernelHistory, Series, Trend
from ncuinsight.model.names.short import short_names
from ncuinsight.perf.pair import SINGLE_RUN_NOISE_PCT

_TOTAL_STEP = SINGLE_RUN_NOISE_PCT / 100
_KERNEL_STEP = 0.05  # above the total's, since among many kernels and runs some pass 3% by chance
_JITTERS = 2  # the same allowance, for kernels of a few microseconds

Times = Sequence[float | None]


class _Track(Struct, eq=False):
    """A kernel under all its names."""

    names: list[str]
    times: list[float | None]
    launches: list[float]


def trace_history(
    runs: Sequence[RunFiles], kernel: str | None, ignored_ns: float, *, listed: bool, keep_order: bool
) -> History:
    """A change in time of under `ignored_ns` counts as none. `listed` runs came as a list, and not from a folder."""
    lineup = arrange_runs(runs, kernel, listed=listed, keep_order=keep_order)
    series = _trace_series(lineup, ignored_ns)
    warnings = [*list_warnings(series), *lineup.warnings]
    return History(series, history_answer(series), tuple(dict.fromkeys(warnings)))


def _trace_series(runs: Lineup, ignored_ns: float) -> Series:
    selections = runs.selections
    whole = [keep_whole(selections, places) for places in runs.by_gpu]
    incomplete = set(range(len(selections))).difference(*whole)
    tracks = _follow_kernels(selections, incomplete)
    totals = [sum(track.times[run] or 0 for track in tracks) for run in range(len(selections))]
    least_ns = max(ignored_ns, jitter_ns(1))
    tolerance = Tolerance(_TOTAL_STEP, _TOTAL_STEP / 2, least_ns, _find_noise(totals, whole, _TOTAL_STEP) or 0)
    firsts = [places[0] for places in whole]
    branches = [runs.branches[run] for run in firsts]
    names = name_gpus([find_longest(selections[run]).launch for run in firsts], branches)
    gpus = [
        Gpu(name, tuple(places), find_trend(totals, places, tolerance))
        for name, places in zip(names, whole, strict=True)
    ]
    total = _join_trends(gpu.total for gpu in gpus)
    of_a_part = Tolerance(_KERNEL_STEP, _KERNEL_STEP, least_ns, tolerance.noise, frozenset(total.spikes))
    kernels = _trace_kernels(tracks, whole, replace(of_a_part, time_ns=ignored_ns))
    ranks = {
        rank: _trace_part(times, present, of_a_part)
        for rank, times in _follow_ranks(selections).items()
        if (present := [found for places in whole if (found := [run for run in places if times[run]])])
    }
    events = tuple(list_events(runs.names, selections, gpus, kernels, ranks, ignored_ns))
    latest = range(max(places[-1] for places in whole) + 1, len(selections))
    return Series(
        runs=runs.names,
        dates=runs.dates,
        order=runs.order,
        incomplete=tuple(sorted(incomplete)),
        unread_latest=runs.unread_latest,
        branches=tuple(filter(None, branches)),
        gpus=tuple(gpus),
        total=total,
        kernels=tuple(kernels),
        events=events,
        slowdowns=tuple(list_slowdowns(events, total, kernels, len(ranks))),
        suspects=tuple(place for place, kernel in enumerate(kernels) if _is_slower_in(kernel, latest, least_ns)),
        other_conditions=any(changes_conditions(selections, places) for places in whole),
    )


def _trace_kernels(tracks: Sequence[_Track], gpus: Sequence[Sequence[int]], least: Tolerance) -> list[KernelHistory]:
    noises = [noise for track in tracks if (noise := _find_noise(track.times, gpus, _KERNEL_STEP)) is not None]
    usual = statistics.median(noises or [0])  # one kernel's few runs may lie close by chance
    names = short_names(track.names[-1] for track in tracks)
    kernels = []
    for track in tracks:
        most = max(track.launches)
        time_ns = max(least.time_ns, _JITTERS * most * jitter_ns(most))
        trend = _trace_part(track.times, gpus, replace(least, time_ns=time_ns, noise=usual))
        kernels.append(KernelHistory(tuple(track.names), names[track.names[-1]], tuple(track.launches), trend))
    return sorted(kernels, key=lambda kernel: _measure_change(kernel.trend), reverse=True)


def _trace_part(times: Times, gpus: Sequence[Sequence[int]], least: Tolerance) -> Trend:
    tolerance = replace(least, noise=max(_find_noise(times, gpus, _KERNEL_STEP) or 0, least.noise))
    return _join_trends(find_trend(times, runs, tolerance) for runs in gpus)


def _find_noise(times: Times, gpus: Sequence[Sequence[int]], least: float) -> float | None:
    return measure_noise([time for runs in gpus for time in (*(times[run] for run in runs), None)], least)


def _join_trends(trends: Iterable[Trend]) -> Trend:
    """Take the ends from the GPU that fared worst, and the changes from all."""
    found = list(trends)
    worst = max(found, key=lambda one: (one.delta_ns * (one.direction != "steady"), one.first_ns + one.last_ns > 0))
    return replace(
        worst,
        steps=tuple(sorted((step for trend in found for step in trend.steps), key=lambda step: step.run)),
        drifts=tuple(sorted((drift for trend in found for drift in trend.drifts), key=lambda drift: drift.run)),
        spikes=tuple(sorted(run for trend in found for run in trend.spikes)),
    )


def _measure_change(trend: Trend) -> tuple[float, float]:
    moved = 0.0 if trend.direction == "steady" else abs(trend.delta_ns)
    return max([moved, *(abs(step.delta_ns) for step in trend.steps)]), trend.last_ns


def _is_slower_in(kernel: KernelHistory, runs: range, least_ns: float) -> bool:
    """Whether the launches that these runs kept take longer than as many did in the last whole run."""
    trend, usual = kernel.trend, kernel.launches[runs.start - 1]
    return bool(usual) and any(
        (trend.times_ns[run] or 0) - least_ns > trend.last_ns * (1 + trend.least_step_pct / 100) * share
        for run in runs
        if (share := min(1, kernel.launches[run] / usual))
    )


def _follow_kernels(selections: Sequence[Selection], incomplete: set[int]) -> list[_Track]:
    """Pair each run with the whole one before, so that a kernel keeps its track when it is renamed or misses a run."""
    tracks: list[_Track] = []
    latest: dict[str, _Track] = {}
    previous: list[Group] = []
    for run, selection in enumerate(selections):
        groups = [group for group in selection.groups if group.total_ns]
        by_name = bucket(groups, lambda group: group.name)
        renamed = previous and by_name.keys() != {group.name for group in previous}
        matches = _list_heirs(previous, groups) if renamed else []
        by_rising_claim = sorted(matches, key=lambda match: (match[0].name == match[1].name, match[1].total_ns))
        current = {new.name: latest[old.name] for old, new in by_rising_claim}
        claimed, repeats = set(current.values()), find_runs(groups)
        for name, found in by_name.items():
            if name not in current and name in latest and latest[name] not in claimed:
                current[name] = latest[name]
            elif name not in current:
                current[name] = _Track([], [None] * len(selections), [0] * len(selections))
                tracks.append(current[name])
            track = current[name]
            track.names = [*(known for known in track.names if known != name), name]
            track.times[run] = (track.times[run] or 0) + repeats.time_ns(found)
            track.launches[run] += repeats.launches(found)
        if run in incomplete and previous:
            latest = current | latest
        else:
            latest |= current
            previous = groups
    return tracks


def _list_heirs(before: Sequence[Group], after: Sequence[Group]) -> list[Match]:
    """Pair the kernels. Of those that others replaced, the longest lives on in the longest, and its losses with it."""
    pairing = pair_up(before, after)
    heirs = list(pairing.matches)
    olds, news = (set(side).difference(*heirs) for side in (before, after))
    for fusion in pairing.fusions:
        longest_first = sorted(fusion.groups, key=lambda group: group.total_ns or 0, reverse=True)
        heirs += islice(zip(*(filter(side.__contains__, longest_first) for side in (olds, news)), strict=False), 1)
    return heirs


def _follow_ranks(selections: Sequence[Selection]) -> dict[str, Times]:
    """A job waits for its slowest rank, which a sum or a mean over many would hide. Any file of several may be one."""
    times: dict[str, list[float | None]] = defaultdict(lambda: [None] * len(selections))
    for run, selection in enumerate(selections):
        by_rank = bucket(selection.launches, lambda launch: launch.rank or launch.source.rpartition("/")[2])
        if len(by_rank) > 1:
            for rank, found in by_rank.items():
                group = Group(tuple(found))
                times[rank][run] = (group.total_ns or 0) / len(group.sources)
    return {rank: found for rank, found in times.items() if sum(map(bool, found)) > 1}
