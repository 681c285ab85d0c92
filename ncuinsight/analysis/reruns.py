"""Tells which files of one side are runs of the same program, whose times are averaged, not added."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct, field
from msgspec.structs import replace

from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.repeats import Group, amount_of_work, configuration_key, group_repeats
from ncuinsight.analysis.selection import Selection
from ncuinsight.model.profile import Launch, Notice
from ncuinsight.model.quantities import listing, times
from ncuinsight.perf.measures import THREADS
from ncuinsight.perf.pair import SINGLE_RUN_NOISE_PCT, Pair
from ncuinsight.perf.run import Run, ratio, within
from ncuinsight.perf.work import IN_STEP, SAME_COUNT, compare_work

_SAME_PROGRAM = 0.5  # the share of their kernel names that two runs have in common, at least
WHOLE_RUN = 0.8  # a capture with a smaller share of the program's kernels was filtered or cut short
_ODD_RUN = 1.2  # a run this many times longer than another is worth a warning
_MOST_TRIED = 64  # programs that a file is tried against, so that thousands of unlike files stay linear
_FEW_RUNS = 3  # up to here, the range of the runs is the noise of their mean; beyond, the mean is surer than that


class Runs(Struct, frozen=True, dict=True):
    """Each of `parts` lists files that repeat each other. Other kernels, inputs or ranks are another part.

    A `partial` file repeats only some launches of a part, and maps to that part's first file.
    """

    parts: tuple[tuple[str, ...], ...]
    partial: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def count(self) -> int:
        """How often every part was run."""
        return min(map(len, self.parts))

    @cached_property
    def _part_of(self) -> Mapping[str, tuple[str, ...]]:
        return {source: part for part in self.parts for source in part}

    def launches(self, groups: Iterable[Group]) -> float:
        """Count the launches in a mean run."""
        return round(sum(launch.invocations / len(self._part_of[launch.source]) for launch in self.counted(groups)), 9)

    def time_ns(self, groups: Iterable[Group]) -> float:
        """Add up the time in a mean run."""
        return sum(_time_of(launch) / len(self._part_of[launch.source]) for launch in self.counted(groups))

    def list_totals(self, groups: Iterable[Group]) -> list[float]:
        """Add up the launches of each run, the fastest run first."""
        parts = []
        for first, files in self._split(groups).items():
            totals = sorted(sum(map(_time_of, found)) for found in files)
            parts.append([0.0] * (len(self._part_of[first]) - len(totals)) + totals)
        return [sum(run) for run in line_up(*parts)]

    def list_launch_times(self, groups: Iterable[Group], *, mean: bool = False) -> list[float]:
        """Give the median or the mean launch of each run that has any, the fastest first."""

        def summarise(launches: Sequence[Launch]) -> float:
            values = list(map(_duration_of, launches))
            if mean:
                return statistics.fmean(values, [launch.invocations for launch in launches])
            return statistics.median(values)

        parts = [sorted(map(summarise, files)) for files in self._split(groups).values()]
        return [statistics.fmean(run) for run in line_up(*parts)]

    def counted(self, groups: Iterable[Group]) -> Iterator[Launch]:
        """Yield the launches that have a duration, and are in a whole run."""
        launches = (launch for group in groups for launch in group.launches)
        return (launch for launch in launches if launch.source in self._part_of and _duration_of(launch))

    def _split(self, groups: Iterable[Group]) -> dict[str, list[list[Launch]]]:
        """For each part, by its first file, list each file's launches."""
        files = bucket(self.counted(groups), lambda launch: launch.source)
        return bucket(files.values(), lambda launches: self._part_of[launches[0].source][0])


def line_up(*series: Sequence[float]) -> Iterator[tuple[float, ...]]:
    """Zip sorted series, least with least and greatest with greatest. A short one repeats its values."""
    steps = max(map(len, series), default=0)
    for step in range(steps):
        yield tuple(values[round(step * (len(values) - 1) / max(steps - 1, 1))] for values in series)


def measure_spread(before: Sequence[float], after: Sequence[float]) -> float:
    """Estimate from the sorted runs of both sides how far the difference of their means could be off.

    However widely one side's runs lie, they cannot hide that all of them are clear of the other's.
    """
    spread = max((runs[-1] - runs[0]) * min(1.0, math.sqrt(_FEW_RUNS / len(runs))) for runs in (before, after))
    low, high = sorted((before, after), key=statistics.fmean)
    clearance = high[0] - low[-1] * (1 + SINGLE_RUN_NOISE_PCT / 100)
    return min(spread, statistics.fmean(high) - statistics.fmean(low) - clearance) if clearance > 0 else spread


def _duration_of(launch: Launch) -> float:
    return launch.metrics.get("duration_ns", 0.0)


def _time_of(launch: Launch) -> float:
    return _duration_of(launch) * launch.invocations


class _File(Struct, eq=False, dict=True):
    source: str
    launches: list[Launch]

    @cached_property
    def longest(self) -> dict[Hashable, Launch]:
        """Each kernel's longest launch."""
        by_time = sorted(self.launches, key=_duration_of)
        return {(launch.kernel, launch.rank): launch for launch in by_time}

    @cached_property
    def kernels(self) -> frozenset[Hashable]:
        return frozenset(self.longest)

    @cached_property
    def configurations(self) -> frozenset[Hashable]:
        return frozenset((launch.kernel, launch.rank, configuration_key(launch)) for launch in self.launches)


def find_runs(groups: Sequence[Group]) -> Runs:
    by_source = bucket((launch for group in groups for launch in group.launches), lambda launch: launch.source)
    files = {source: _File(source, launches) for source, launches in by_source.items()}
    if len(files) == 1:
        return Runs((tuple(files),))
    by_ranks: dict[Hashable, list[list[_File]]] = defaultdict(list)
    for file in sorted(files.values(), key=lambda file: (-len(file.kernels), -len(file.launches))):
        programs = by_ranks[min(launch.rank or "" for launch in file.launches)]
        program = next((program for program in programs[-_MOST_TRIED:] if _repeats(file, program[0])), None)
        if program is None:
            programs.append([file])
        else:
            program.append(file)
    parts, partial = [], dict[str, str]()
    for program in (program for programs in by_ranks.values() for program in programs):
        whole = dict.fromkeys(file.source for file in _keep_whole(program))
        parts.append(tuple(whole))
        partial |= {file.source: parts[-1][0] for file in program if file.source not in whole}
    return Runs(tuple(parts), partial)


def _repeats(file: _File, fullest: _File) -> bool:
    """Whether the file holds the other's kernels, or some of its launches, and mostly on the same input."""
    shared = file.kernels & fullest.kernels
    alike = len(shared) >= _SAME_PROGRAM * len(file.kernels | fullest.kernels)
    if not alike and not file.configurations <= fullest.configurations:
        return False
    pairs = [(fullest.longest[kernel], file.longest[kernel]) for kernel in shared]
    other_ns = sum(_time_of(first) for first, second in pairs if has_other_input(Pair(Run(first), Run(second))))
    other_input = 2 * other_ns > sum(_time_of(first) for first, _ in pairs)
    return not other_input or file.configurations < fullest.configurations  # a filter may miss the longest launches


def has_other_input(pair: Pair) -> bool:
    """Whether the counters show other work, or say nothing while the same code starts another number of threads."""
    old, new = pair.before.launch, pair.after.launch
    work = ratio(amount_of_work(new), amount_of_work(old))
    if within(work, IN_STEP) and configuration_key(old) == configuration_key(new):
        return False  # as in nearly every pair of reruns, and far quicker to see
    verdict = compare_work(pair).verdict
    if verdict != "unknown" or not pair.same_code or pair.change("block_size") != 1:
        return verdict == "different"
    return not within(pair.change(THREADS) or 1, SAME_COUNT)


def _keep_whole(files: Sequence[_File]) -> list[_File]:
    """Leave out the files that lack many of the kernels, or of the configurations, that a run usually has."""
    lack_kernels = _find_lacking([file.kernels for file in files])
    files = [file for file in files if file.kernels not in lack_kernels]
    lack_configurations = _find_lacking([file.configurations for file in files])
    return [file for file in files if file.configurations not in lack_configurations]


def _find_lacking(contents: Sequence[frozenset[Hashable]]) -> set[frozenset[Hashable]]:
    fullest_first = sorted(contents, key=len, reverse=True)
    usual = statistics.mode(found for found in fullest_first if len(found) >= _SAME_PROGRAM * len(fullest_first[0]))
    return {found for found in contents if found < usual and len(found) < WHOLE_RUN * len(usual)}


def pool_reruns(selection: Selection) -> Selection:
    """Make one group of a kernel's launches in all the runs, so that their spread becomes its noise."""
    runs = find_runs(selection.groups)
    repeated = {source: part[0] for part in runs.parts if len(part) > 1 for source in part}
    if not repeated and not runs.partial:
        return selection
    repeated |= {source: first for partial, first in runs.partial.items() for source in (partial, first)}
    launches = selection.launches
    places = {id(launch): place for place, launch in enumerate(launches)}
    by_part = bucket(launches, lambda launch: repeated.get(launch.source))
    groups = [group for part, found in by_part.items() for group in group_repeats(found, reruns=part is not None)]
    groups.sort(key=lambda group: places[id(group.launches[0])])
    warnings = dict.fromkeys((*selection.profile.warnings, *_warn_of_unlike_runs(runs, groups)))
    return replace(selection, groups=groups, profile=replace(selection.profile, warnings=tuple(warnings)))


def _warn_of_unlike_runs(runs: Runs, groups: Sequence[Group]) -> Iterator[Notice]:
    for source, whole in runs.partial.items():
        yield Notice("partial-run", f"{source} repeats only some launches of {whole}, so the total leaves it out.")
    totals: dict[str, float] = defaultdict(float)
    for launch in runs.counted(groups):
        totals[launch.source] += _time_of(launch)
    for part in runs.parts:
        fast, slow = min(part, key=totals.__getitem__), max(part, key=totals.__getitem__)
        if totals[slow] > _ODD_RUN * totals[fast] > 0:
            yield Notice(
                "odd-run",
                f"{slow} takes {times(totals[slow] / totals[fast])} as long as {fast}, and both count as runs of one "
                "program. Capture a disturbed run again, name ranks rank0, rank1 and so on, and compare other inputs "
                "by themselves.",
            )


def warn_of_added_runs(groups: Sequence[Group]) -> Iterator[Notice]:
    """Triage adds up all its files, which is no step of a program that is in several of them."""
    runs = find_runs(groups)
    repeats = [*(source for part in runs.parts if len(part) > 1 for source in part), *runs.partial]
    if repeats:
        files = list(dict.fromkeys([*runs.partial.values(), *repeats]))
        named = listing(files if len(files) <= _FEW_RUNS else [*files[:2], f"{len(files) - 2} more files"])
        remedy = "To set them against each other, use compare or history"
        yield Notice("runs-added", f"{named} hold the same program, and their times are added. {remedy}.")
