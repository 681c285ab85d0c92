"""Tells which runs of a history can be set against each other: the whole ones on one kind of GPU."""

from collections.abc import Mapping, Sequence

from ncuinsight.analysis.doubts import doubt_between, is_damaged
from ncuinsight.analysis.reruns import find_runs
from ncuinsight.analysis.selection import Selection
from ncuinsight.analysis.trends import LEVEL_RUNS
from ncuinsight.perf.conditions import other_device
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run


def sort_by_gpu(selections: Mapping[int, Selection]) -> list[list[int]]:
    """List the runs on each kind of GPU."""
    longest = {run: find_longest(selection) for run, selection in selections.items()}
    gpus: list[list[int]] = []
    for run, own in longest.items():
        if same := next((runs for runs in gpus if other_device(Pair(longest[runs[-1]], own)) is None), None):
            same.append(run)
        else:
            gpus.append([run])
    return gpus


def find_longest(selection: Selection) -> Run:
    """The longest launch has the truest clocks."""
    return max((group.run for group in selection.groups), key=lambda run: run.get("duration_ns") or 0)


def keep_whole(selections: Sequence[Selection], runs: Sequence[int]) -> list[int]:
    """Leave out each run that falls short of the last whole one, unless several in a row agree on it."""
    launches = {run: find_runs(selections[run].groups).launches(selections[run].groups) for run in runs}
    damaged = {run: is_damaged(selections[run]) for run in runs}
    whole, short = [runs[0]], list[int]()
    for run in runs[1:]:
        usual = whole[-1]
        as_before = [launches[earlier] for earlier in whole[-3:-1]] == [launches[run]] * 2  # the last was the odd one
        if launches[run] < launches[usual] and not as_before and _falls_short(selections[run], selections[usual]):
            short = [*short, run] if short and launches[short[-1]] == launches[run] else [run]
            enough = len(short) >= LEVEL_RUNS or (len(short) > 1 and run == runs[-1])
            if enough and (damaged[usual] or not any(damaged[other] for other in short)):
                whole, short = whole + short, []
        else:
            if len(whole) < LEVEL_RUNS:
                whole = [first for first in whole if not damaged[first] or launches[first] >= launches[run]]
            whole.append(run)
            short = []
    if len(whole) > 2 and launches[whole[0]] < launches[whole[1]]:
        doubt = doubt_between(selections[whole[0]], selections[whole[1]])
        if doubt and doubt.kind in ("ends-early", "missing-rank"):
            del whole[0]
    return whole


def _falls_short(run: Selection, usual: Selection) -> bool:
    doubt = doubt_between(usual, run)
    return is_damaged(run) or (doubt is not None and doubt.side == "after")


def changes_conditions(selections: Sequence[Selection], runs: Sequence[int]) -> bool:
    """Whether the last of these runs had other clocks or settings than the first."""
    doubt = doubt_between(selections[runs[0]], selections[runs[-1]])
    return doubt is not None and doubt.kind == "other-conditions"
