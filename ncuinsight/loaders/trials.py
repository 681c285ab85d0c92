"""Makes one benchmark of the files that nsight-python writes: its report has the counters, its CSVs the configs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.profile import NSIGHT_PYTHON, Launch, Notice, Profile, Trial

_SAME_VALUE = 0.006  # ncu's own CSV rounds to three digits
_SAME_TIME = 1.15
_SAME_TRAFFIC = 1.35
_STREAMS_PCT = 5  # with less DRAM load, the traffic is no measure of the problem

Round = list[Launch]  # the launches of every annotation in one call of the benchmark


def join_trials(profiles: Sequence[Profile]) -> tuple[list[Profile], list[Notice]]:
    """Each measurement once, in the fullest file that has it, with its config where any file states that."""
    found = {at: [launch for launch in profile.launches if launch.trial] for at, profile in enumerate(profiles)}
    kept: dict[int, list[Launch]] = {}
    configured, absorbed = set(), set()
    for at in sorted((at for at in found if found[at]), key=lambda at: _detail_rank(found[at])):
        if _is_table(found[at]):
            fuller = {other: joined for other in kept if (joined := _with_configs(kept[other], found[at]))}
            kept |= fuller
            configured |= {at, *fuller}
            if fuller:
                absorbed.add(at)
                continue
        kept[at] = found[at]
    notices = []
    for at in sorted(kept.keys() - configured):
        kept[at] = _with_inferred_problems(kept[at])
        if any(launch.problem_size for launch in kept[at]):
            notices.append(_no_configs(kept[at][0].source))
    remaining = [_updated(profile, kept.get(at, ())) for at, profile in enumerate(profiles) if at not in absorbed]
    return remaining, notices


def _updated(profile: Profile, launches: Sequence[Launch]) -> Profile:
    newer = {launch.index: launch for launch in launches}
    return replace(profile, launches=tuple(newer.get(launch.index, launch) for launch in profile.launches))


def _is_table(trials: Sequence[Launch]) -> bool:
    return trials[0].capture.tool == NSIGHT_PYTHON


def _detail_rank(trials: Sequence[Launch]) -> tuple[bool, bool]:
    """The report, then the table of runs, then that of averages."""
    return _is_table(trials), any(launch.duration_range_ns or launch.invocations > 1 for launch in trials)


def _by_annotation(trials: Sequence[Launch]) -> dict[str, list[Launch]]:
    found = defaultdict(list)
    for launch in trials:
        found[_trial(launch).annotation].append(launch)
    return found


def _trial(launch: Launch) -> Trial:
    return launch.trial or Trial("")


def _with_configs(launches: Sequence[Launch], table: Sequence[Launch]) -> list[Launch]:
    """The launches with the table's configs; empty unless the table holds these same measurements."""
    ours, theirs = _by_annotation(launches), _by_annotation(table)
    if ours.keys() != theirs.keys():
        return []
    configured = []
    for annotation, rows in theirs.items():
        kernels_per_run, rest = divmod(len(ours[annotation]), sum(row.invocations for row in rows))
        if rest or not kernels_per_run:
            return []
        at = 0
        for row in rows:
            covered = ours[annotation][at : at + kernels_per_run * row.invocations]
            if not _measures_agree(covered, row):
                return []
            for launch in covered:
                trial = replace(_trial(row), run=at // kernels_per_run)
                configured.append(replace(launch, trial=trial, problem_size=row.problem_size))
                at += 1
    return sorted(configured, key=lambda launch: launch.index)


def _measures_agree(launches: Sequence[Launch], row: Launch) -> bool:
    """A row holds the mean over its runs of the sum over each run's kernels."""
    key = "duration_ns" if row.has("duration_ns") else next(iter(row.metrics), None)
    if key is None:
        return row.failed
    if not all(launch.has(key) for launch in launches):
        return False
    exact = all(launch.duration_step_ns <= 1 for launch in launches) and key == "duration_ns"
    mean = sum(launch[key] for launch in launches) / row.invocations
    return math.isclose(mean, row[key], rel_tol=1e-9 if exact else _SAME_VALUE)


def _with_inferred_problems(launches: Sequence[Launch]) -> list[Launch]:
    """A report does not say which calls solved one problem. They count as one only where the launches show it."""
    rounds = _rounds(launches)
    if not rounds:
        return [replace(launch, trial=None) for launch in launches]
    problems: list[Round] = []
    numbers = []
    for current in rounds:
        known = (number for number, first in reversed(list(enumerate(problems, 1))) if _same_problem(first, current))
        numbers.append(next(known, len(problems) + 1))
        if numbers[-1] > len(problems):
            problems.append(current)
    return [
        replace(
            launch,
            trial=replace(_trial(launch), run=run),
            problem_size=f"problem {number}" if len(problems) > 1 else None,
        )
        for run, (current, number) in enumerate(zip(rounds, numbers, strict=True))
        for launch in current
    ]


def _rounds(launches: Sequence[Launch]) -> list[Round]:
    """Empty where one annotation holds several kernels, as nothing then marks the end of a call."""
    if len(_by_annotation(launches)) == 1:
        one_kernel = len({function_name(launch.kernel) for launch in launches}) == 1
        return [[launch] for launch in launches] if one_kernel else []
    rounds: list[Round] = []
    for annotation, stretch in groupby(launches, key=lambda launch: _trial(launch).annotation):
        if not rounds or annotation in _by_annotation(rounds[-1]):
            rounds.append([])
        rounds[-1] += stretch
    return rounds


def _same_problem(first: Round, second: Round) -> bool:
    """Some launch must speak for it, and none against."""
    if len(first) != len(second):
        return False
    signs = [sign for pair in zip(first, second, strict=True) for sign in _signs_of_one_problem(*pair)]
    return bool(signs) and all(signs)


def _signs_of_one_problem(first: Launch, second: Launch) -> Iterator[bool]:
    if _launch_key(first) == _launch_key(second):
        yield _close(first.get("duration_ns"), second.get("duration_ns"), _SAME_TIME)
    elif library_of(first.kernel):
        yield False  # a library picks its launch from the problem alone
    elif (before := _traffic(first)) and (after := _traffic(second)):
        yield _close(before, after, _SAME_TRAFFIC)
    elif "(" in first.kernel and first.block != second.block:
        # In CUDA C++ a thread usually stands for an element. In Triton it does not.
        yield _close(_threads(first), _threads(second), 1.02)


def _launch_key(launch: Launch) -> tuple[object, ...]:
    resources = map(launch.get, ("registers_per_thread", "static_shared_bytes", "dynamic_shared_bytes"))
    return launch.kernel, launch.block, launch.grid, *resources


def _traffic(launch: Launch) -> float | None:
    """In proportion to the bytes that DRAM moved."""
    load = launch.get("dram_throughput_pct") or 0
    return load * launch["duration_ns"] if load >= _STREAMS_PCT and launch.has("duration_ns") else None


def _threads(launch: Launch) -> float | None:
    return launch["grid_size"] * launch["block_size"] if launch.has("grid_size", "block_size") else None


def _close(first: float | None, second: float | None, factor: float) -> bool:
    if not first or not second:
        return False
    return max(first, second) <= factor * min(first, second)


def _no_configs(source: str) -> Notice:
    return Notice(
        "no-configs",
        f"{source}: nsight-python's report does not hold the benchmark's configs, so its problems are told apart by "
        "their launches, and numbered. Add the CSV that `output_csv=True` writes.",
    )
