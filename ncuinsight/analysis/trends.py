"""Tells the steps in a series of times from its spikes, its drifts and its noise.

The levels come from bottom-up segmentation, as in ruptures' BottomUp. That library and Apache Otava were tried: each
takes most of a second to import, ruptures 1.1.10 does not install on Python 3.14, and Otava pins numpy and brings
database clients. Both also leave to their caller what most of this file does: the noise, spikes, and step or drift.
"""

import heapq
import math
import statistics
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from msgspec import Struct

from ncuinsight.model.history import Direction, Shift, Trend

LEVEL_RUNS = 3  # so many runs make a level that one odd run cannot move
_FEWEST_FOR_NOISE = 5  # with fewer runs, one step would pass for the usual difference
_DEVIATIONS = 4.5  # among a hundred runs of fifty kernels, noise hardly ever goes this far
_SHARP = 0.1  # a change this large from one run to the next is a step, whatever the runs around it do


class Tolerance(Struct, frozen=True):
    """What is too small to count. `noise` is a run's standard deviation, as a share of its time."""

    share: float
    repeated_share: float  # where several runs on each side show the change
    time_ns: float
    noise: float
    disturbed: Collection[int] = ()  # runs that are spikes as a whole, and so need no proof in each part

    @property
    def one_run(self) -> float:
        """The share by which one run must differ from another."""
        return max(self.share, _DEVIATIONS * self.noise * math.sqrt(2))

    def tells_apart(self, first_ns: float, second_ns: float, share: float) -> bool:
        return abs(first_ns - second_ns) > max(share * min(first_ns, second_ns), self.time_ns)


class _Level(Struct, frozen=True):
    """Consecutive runs with one time, apart from noise."""

    runs: Sequence[int]
    time_ns: float
    abrupt: bool  # it was reached by a step


def measure_noise(times: Sequence[float | None], least: float) -> float | None:
    """Estimate a run's standard deviation, as a share of its time, from the differences between neighbours.

    Those beyond a wide gap in size are steps and spikes, and are left out. Noise also goes both ways, so it is no
    more than the largest rise, nor than the largest fall: a staircase has none.
    """
    changes = [math.log(new / old) for old, new in pairwise(times) if old and new]
    if len(changes) < _FEWEST_FOR_NOISE - 1:
        return None
    count, squares = 0, 0.0
    for size in sorted(map(abs, changes)):
        if 3 * count >= len(changes) - 1 and size > max(least, (3 + 6 / count) * math.sqrt(squares / count)):
            break
        count, squares = count + 1, squares + size**2
    return min(math.sqrt(squares / count / 2), max(0, *changes), -min(0, *changes))


def find_trend(times: Sequence[float | None], runs: Sequence[int], tolerance: Tolerance) -> Trend:
    """Find the trend in these runs, and ignore the others. A kernel that a run lacks takes no time there."""
    values = {run: times[run] or 0.0 for run in runs}
    spikes = set(_find_spikes(values, tolerance))
    levels = list(_find_levels({run: values[run] for run in runs if run not in spikes}, tolerance))
    lowest = list(accumulate((level.time_ns for level in reversed(levels)), min))[::-1]  # from each level on
    earlier = dict(zip(runs[1:], runs, strict=False))

    def differ(old: _Level, new: _Level, time_ns: float) -> bool:
        repeated = min(len(old.runs), len(new.runs)) > LEVEL_RUNS
        return tolerance.tells_apart(old.time_ns, time_ns, tolerance.repeated_share if repeated else tolerance.share)

    steps, drifts = list[Shift](), list[Shift]()
    for start, end in _list_moves(levels):
        old, new = levels[start], levels[end]
        if differ(old, new, new.time_ns):
            run = levels[start + 1].runs[0]
            if earlier[run] in spikes and (values[earlier[run]] > old.time_ns) == (new.time_ns > old.time_ns):
                run = earlier[run]  # it overshot the new level, and so it left the old one first
            elif not new.abrupt and run == new.runs[-1] and len(old.runs) > 1:
                run = old.runs[-1]  # no drift is one run long
            lasting_ns = max(0.0, lowest[end] - old.time_ns) if differ(old, new, lowest[end]) else 0.0
            shift = Shift(run, run if new.abrupt else new.runs[-1], old.time_ns, new.time_ns, lasting_ns)
            (steps if new.abrupt else drifts).append(shift)
    first, last = levels[0], levels[-1]
    moved = differ(first, last, last.time_ns) and not _could_be_noise(first, last, tolerance)
    return Trend(
        times_ns=tuple(times),
        first_ns=first.time_ns,
        last_ns=last.time_ns,
        direction=_name_direction(first.time_ns, last.time_ns) if moved else "steady",
        steps=tuple(steps),
        drifts=tuple(drifts),
        spikes=tuple(sorted(spikes)),
        least_step_pct=100 * tolerance.one_run,
    )


def _find_spikes(values: dict[int, float], tolerance: Tolerance) -> Iterator[int]:
    """Yield each run that lies well above, or well below, both the last usual run and the next one."""
    previous = next(iter(values.values()))
    for (run, value), (_, following) in pairwise(list(values.items())[1:]):
        low, high = sorted((previous, following))
        near, far = (high, low) if value > high else (low, high)
        other = far if abs(value - near) > high - low else near  # where the two agree, either will do
        suspect = run in tolerance.disturbed and abs(value - near) > tolerance.share * near
        if not low <= value <= high and (suspect or tolerance.tells_apart(value, other, tolerance.one_run)):
            yield run
        else:
            previous = value


def _find_levels(values: dict[int, float], tolerance: Tolerance) -> Iterator[_Level]:
    """Cut the runs at each sharp change, and each stretch between those into levels.

    Noise breaks a slope into chance steps, so one of several moves in one direction needs more proof of being abrupt.
    """
    stretches = [[next(iter(values))]]
    for old, new in pairwise(values):
        if tolerance.tells_apart(values[old], values[new], max(_SHARP, tolerance.one_run)):
            stretches.append([])
        stretches[-1].append(new)
    for runs in stretches:
        logs = [math.log1p(values[run]) for run in runs]
        bounds = _merge_neighbours(logs, tolerance.one_run**2 / 2)
        times = [statistics.median(values[run] for run in runs[start:end]) for start, end in pairwise(bounds)]
        rises = [None, *(new > old for old, new in pairwise(times)), None]
        for place, (start, end) in enumerate(pairwise(bounds)):
            reach = max(LEVEL_RUNS, min(start - bounds[place - 1], end - start))
            on_a_slope = rises[place] in (rises[place - 1], rises[place + 1])
            margin = (_DEVIATIONS**2 if on_a_slope else _DEVIATIONS) * tolerance.noise**2
            abrupt = not place or _is_step(logs[max(0, start - reach) : start], logs[start : start + reach], margin)
            yield _Level(runs[start:end], times[place], abrupt)


def _merge_neighbours(values: Sequence[float], most_cost: float) -> list[int]:
    """Join neighbouring segments, the most alike first, while that adds little squared error. Give the bounds left."""
    sums = [0.0, *accumulate(values)]
    around = {bound: (bound - 1, bound + 1) for bound in range(1, len(values))}

    def cost_of(bound: int) -> float:
        start, end = around[bound]
        gap = (sums[end] - sums[bound]) / (end - bound) - (sums[bound] - sums[start]) / (bound - start)
        return gap**2 * (end - bound) * (bound - start) / (end - start)

    queue = sorted((cost_of(bound), bound) for bound in around)
    while queue and queue[0][0] < most_cost:
        cost, bound = heapq.heappop(queue)
        if bound in around and cost == cost_of(bound):
            start, end = around.pop(bound)
            if start in around:
                around[start] = around[start][0], end
                heapq.heappush(queue, (cost_of(start), start))
            if end in around:
                around[end] = start, around[end][1]
                heapq.heappush(queue, (cost_of(end), end))
    return [0, *around, len(values)]


def _is_step(before: Sequence[float], after: Sequence[float], margin: float) -> bool:
    """Whether two flat levels account for more of these values' variation than one slope does, and leave little.

    A short series tells its noise badly, so what the levels leave unexplained counts as noise too.
    """
    values = [*before, *after]
    count = len(values)
    by_step = (statistics.fmean(after) - statistics.fmean(before)) ** 2 * len(before) * len(after) / count
    by_slope = statistics.linear_regression(range(count), values).slope ** 2 * count * (count**2 - 1) / 12
    mean = statistics.fmean(values)
    left = sum((value - mean) ** 2 for value in values) - by_step
    return count == 2 or by_step > by_slope + max(margin, _DEVIATIONS * left / (count - 2))


def _list_moves(levels: Sequence[_Level]) -> Iterator[tuple[int, int]]:
    """Yield the places of the levels at both ends of each step, and of each gradual move in one direction."""

    def kind_of(place: int) -> tuple[int, bool]:
        return place if levels[place].abrupt else 0, levels[place].time_ns > levels[place - 1].time_ns

    for _, found in groupby(range(1, len(levels)), kind_of):
        places = list(found)
        yield places[0] - 1, places[-1]


def _could_be_noise(first: _Level, last: _Level, tolerance: Tolerance) -> bool:
    share = _DEVIATIONS * tolerance.noise * math.sqrt(1 / len(first.runs) + 1 / len(last.runs))
    return not tolerance.tells_apart(first.time_ns, last.time_ns, share)


def _name_direction(first: float, last: float) -> Direction:
    if not first:
        return "added"
    if not last:
        return "removed"
    return "slower" if last > first else "faster"
