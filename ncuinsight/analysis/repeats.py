"""Launches of one kernel that do the same work in one configuration become a group, with a median and a spread."""

import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.model.profile import Launch
from ncuinsight.perf.conditions import other_device
from ncuinsight.perf.pair import UNLIKE_REPEATS_PCT, Pair
from ncuinsight.perf.run import Run, ratio, within

_SHAPE = ("block_size", "grid_size", "cluster_size", "registers_per_thread", "theoretical_occupancy_pct", "sm_count")
_SIZES = ("static_shared_bytes", "dynamic_shared_bytes", "carve_out_bytes")
_SAME_SPEED = 1.1  # equal configurations from two files that differ by more are two versions, not repeats
_MOST_SAMPLED = 101  # the medians of more launches than this are no better
_SAME_WORK = 1.15  # busy cycles come from two replay passes, and differ this much for equal work
_FAR_LONGER = 1.5  # no repeat takes this much longer than the next one down, whatever the counters say
_LEAST_GAP_NS = 3000  # the shortest launches vary by half their time


class Group(Struct, frozen=True, eq=False, dict=True):
    launches: tuple[Launch, ...]
    traced: tuple[Launch, ...] | None = None  # the same launches as a tracer timed them, without ncu

    @property
    def counted(self) -> tuple[Launch, ...]:
        """The launches that the totals add up."""
        return self.launches if self.traced is None else self.traced

    @property
    def name(self) -> str:
        return self.launches[0].kernel

    @property
    def count(self) -> int:
        return sum(launch.invocations for launch in self.traced or self.launches)

    @cached_property
    def sources(self) -> frozenset[str]:
        return frozenset(launch.source for launch in self.launches)

    @cached_property
    def _timed(self) -> list[Launch]:
        return sorted(
            (launch for launch in self.launches if launch.has("duration_ns")), key=lambda one: one["duration_ns"]
        )

    @cached_property
    def total_ns(self) -> float | None:
        total_ns = sum((launch.get("duration_ns") or 0) * launch.invocations for launch in self.counted)
        return total_ns if self._timed or self.traced else None

    @cached_property
    def duration_range_ns(self) -> tuple[float, float] | None:
        ranges = [launch.duration_range_ns or (launch["duration_ns"],) * 2 for launch in self._timed]
        if len(ranges) < 2 and not any(launch.duration_range_ns and launch.invocations > 1 for launch in self._timed):
            return None
        return min(low for low, _ in ranges), max(high for _, high in ranges)

    @cached_property
    def run(self) -> Run:
        if len(self.launches) == 1:
            return Run(self.launches[0], self._spread_pct(self.launches[0].get("duration_ns")))
        middle = self._timed[(len(self._timed) - 1) // 2] if self._timed else self.launches[0]
        duration = statistics.median(launch["duration_ns"] for launch in self._timed) if self._timed else None
        spread = self._spread_pct(duration)
        if spread and spread >= UNLIKE_REPEATS_PCT:
            metrics = dict(middle.metrics)  # medians over unlike launches would describe no launch at all
        else:
            metrics = self._medians() | ({} if duration is None else {"duration_ns": duration})
        durations = [launch["duration_ns"] for launch in self._timed if launch["duration_ns"]]
        quartiles = statistics.quantiles(durations, method="inclusive") if len(durations) > 1 else ()
        return Run(replace(middle, metrics=metrics), spread, tuple(quartiles))

    def _medians(self) -> dict[str, float]:
        values = defaultdict(list)
        for launch in self.launches[:: len(self.launches) // _MOST_SAMPLED + 1]:
            for key, value in launch.metrics.items():
                values[key].append(value)
        return {key: statistics.median(found) for key, found in values.items()}

    def _spread_pct(self, median: float | None) -> float | None:
        """One cold start must not hide a real change, so outer launches are left out."""
        if self.duration_range_ns is None or not median:
            return None
        low, high = self.duration_range_ns
        times = [launch["duration_ns"] for launch in self._timed]
        if len(times) >= 5:
            outer = max(1, len(times) // 10)
            low, high = times[outer], times[-1 - outer]
        elif len(times) >= 3 and times[-1] - times[-2] > max(3 * (times[-2] - times[0]), (_SAME_SPEED - 1) * median):
            high = times[-2]
        return 100 * (high - low) / median


def count_per_file(groups: Sequence[Group]) -> float:
    return sum(group.count for group in groups) / len({source for group in groups for source in group.sources})


def configuration_key(launch: Launch) -> Hashable:
    """The launch shape and resources. Sizes are rounded as a details page rounds them."""
    get = launch.metrics.get
    sizes = [size and round(size / 128) for size in map(get, _SIZES)]
    return (
        launch.kind,
        launch.problem_size,
        launch.trial and (launch.trial.annotation, launch.trial.settings),
        launch.block,
        launch.grid,
        launch.compute_capability,
        *map(get, _SHAPE),
        *sizes,
    )


def group_repeats(launches: Iterable[Launch], *, reruns: bool = False) -> list[Group]:
    """Group the launches, in order of first appearance.

    With `reruns`, the files are runs of one program. A kernel's times in them are then repeats however far apart
    they lie, where otherwise they would be taken for two versions.
    """
    found: dict[Hashable, dict[Hashable, list[Launch]]] = {}
    places = {}
    for place, launch in enumerate(launches):
        run = launch.label, None if reruns else launch.version
        by_origin = found.setdefault((launch.kernel, run, configuration_key(launch)), {})
        by_origin.setdefault((launch.source, launch.device), []).append(launch)
        places[id(launch)] = place
    groups = []
    for by_origin in found.values():
        split = [_split_by_work(part) for part in by_origin.values()]
        groups += _merge_files(_pool_runs(split) if reruns else [part for parts in split for part in parts])
    return sorted(groups, key=lambda group: places[id(group.launches[0])])


def amount_of_work(launch: Launch) -> float | None:
    """Count the instructions, or else the cycles in which the SM's busiest unit worked. Neither follows the clock."""
    if instructions := launch.get("instructions"):
        return instructions
    if launch.has("compute_throughput_pct", "elapsed_cycles"):
        return launch["compute_throughput_pct"] * launch["elapsed_cycles"] / 100
    return None


def _split_by_work(launches: Sequence[Launch]) -> list[Group]:
    """Cut the launches of one configuration and file at each gap in their times; the shortest part comes first.

    A grid-stride or persistent kernel has one configuration for every problem size, and a median would lose all
    sizes but one.
    """
    if len(launches) == 1 or not all(launch.get("duration_ns") for launch in launches):
        return [Group(tuple(launches))]
    by_time = sorted(launches, key=lambda launch: launch["duration_ns"])
    parts = [[by_time[0]]]
    for shorter, longer in pairwise(by_time):
        if _does_other_work(shorter, longer, may_be_cold=longer is launches[0] and longer is by_time[-1]):
            parts.append([])
        parts[-1].append(longer)
    places = {id(launch): place for place, launch in enumerate(launches)}
    return [Group(tuple(sorted(part, key=lambda launch: places[id(launch)]))) for part in parts]


def _does_other_work(shorter: Launch, longer: Launch, *, may_be_cold: bool) -> bool:
    gap = longer["duration_ns"] / shorter["duration_ns"]
    rounding_ns = max(shorter.duration_step_ns, longer.duration_step_ns)
    if gap <= _SAME_SPEED or longer["duration_ns"] - shorter["duration_ns"] <= max(_LEAST_GAP_NS, rounding_ns):
        return False
    work = ratio(amount_of_work(longer), amount_of_work(shorter))
    if work is None:
        return gap > _FAR_LONGER
    if not within(work, _SAME_WORK):
        return True
    return gap > _FAR_LONGER and not may_be_cold


def _pool_runs(runs: Sequence[Sequence[Group]]) -> list[Group]:
    """Join the shortest part of each run, then the next, among runs on one GPU that have as many parts."""
    pools: dict[Hashable, list[Group]] = defaultdict(list)
    for parts in runs:
        for place, part in enumerate(parts):
            pools[part.launches[0].device, part.launches[0].rank, len(parts), place].append(part)
    return [_join(pool) for pool in pools.values()]


def _merge_files(parts: Sequence[Group]) -> list[Group]:
    clusters: list[list[Group]] = []
    for part in parts:
        cluster = next((cluster for cluster in clusters if _are_repeats(cluster[0], part)), None)
        if cluster is None:
            clusters.append([part])
        else:
            cluster.append(part)
    return [_join(cluster) for cluster in clusters]


def _join(parts: Sequence[Group]) -> Group:
    if len(parts) == 1:
        return parts[0]
    return Group(tuple(launch for part in parts for launch in part.launches))


def _are_repeats(first: Group, second: Group) -> bool:
    if first.sources & second.sources and first.launches[0].device == second.launches[0].device:
        return False  # they were split for their work
    pair = Pair(first.run, second.run)
    alike = pair.speedup is None or pair.timing == "unchanged" or within(pair.speedup, _SAME_SPEED)
    return alike and other_device(pair) is None
