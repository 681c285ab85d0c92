"""Tells which files make up each run of a history."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from ncuinsight.analysis.history_order import Clues, are_dated_apart
from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.repeats import group_repeats
from ncuinsight.analysis.reruns import find_runs
from ncuinsight.errors import InputError
from ncuinsight.loaders.history_files import File, Parts
from ncuinsight.loaders.inputs import combine
from ncuinsight.model.history import count_shared
from ncuinsight.model.profile import Launch, Profile
from ncuinsight.model.run_labels import without_rank

_FEWEST_NIGHTS = 3  # two folders with the same files may as well be two GPUs or branches
_REPEATS_AGREE = 1.05  # files that differ by more are followed one by one, since their mean could hide a step
ENDINGS = re.compile(r"(?:\.(?:raw|details|basic|full|csv|tsv|txt|log|out|md|ncu-repz?|[gx]z|bz2|zst|zip|t[ag][rz]))+$")


class RunFiles(Struct, frozen=True, dict=True):
    """A file or a folder, or several files that belong together, under the path of the first."""

    path: Parts
    files: Sequence[File]

    @cached_property
    def content(self) -> Profile | InputError:
        try:
            return combine([file.content for file in self.files])
        except InputError as error:
            return error

    @property
    def launches(self) -> Sequence[Launch]:
        return self.content.launches if isinstance(self.content, Profile) else ()

    @cached_property
    def repeats(self) -> list[list[float]]:
        """For each part of the program that several files hold, its time in each."""
        by_file = bucket(self.launches, lambda launch: launch.source)
        if len(by_file) < 2:
            return []
        runs = find_runs(group_repeats(self.launches))
        parts = [*(part for part in runs.parts if len(part) > 1), *runs.partial.items()]
        return [[sum(one.get("duration_ns") or 0 for one in by_file[source]) for source in part] for part in parts]

    def list_clues(self, hidden: int = 0) -> Clues:
        """`hidden` is the number of folders that all runs share."""
        captured = min((file.captured for file in self.files if file.captured), default=None)
        modified = max((file.modified for file in self.files if file.modified), default=None)
        return Clues(ENDINGS.sub("", "/".join(self.path[hidden:])), captured, modified)


def gather_runs(inputs: Sequence[RunFiles]) -> list[RunFiles]:
    """Each input is a run, and a lone one holds the runs, unless the files in them show otherwise."""
    if len(inputs) == 1 and not _is_one_capture(inputs[0]):
        found = list(_split(inputs[0].files, lone=True))
    else:
        found = list(_divide(inputs, lone=False))
    hidden = count_shared_folders(found)
    found = _join(found, lambda run: run.list_clues(hidden).path)
    return _join(found, lambda run: tuple(re.findall(r"\d+", without_rank(run.list_clues(hidden).path))))


def _is_one_capture(given: RunFiles) -> bool:
    """`ncuinsight capture` packs a survey, the counters of a few kernels, and a timeline."""
    return len(given.files) <= 3 and any(launch.profiled_as for launch in given.launches)


def count_shared_folders(runs: Sequence[RunFiles]) -> int:
    return count_shared(run.path[:-1] for run in runs)


def _split(files: Sequence[File], *, lone: bool) -> Iterator[RunFiles]:
    """Make a run of each entry of the deepest folder that holds all these files."""
    profiles = [file for file in files if isinstance(file.content, Profile)] or files
    depth = count_shared(file.path[:-1] for file in profiles)
    entries = bucket(files, lambda file: file.path[: depth + 1])
    return _divide([RunFiles(path, held) for path, held in entries.items()], lone=lone)


def _divide(entries: Sequence[RunFiles], *, lone: bool) -> Iterator[RunFiles]:
    """Keep each folder as one run, unless it is a month's or a week's, whose files are runs of their own.

    The ranks or repeats of a night have the same names every night. Failing that, they agree in time, and are fewer
    than the nights.
    """
    layouts = [frozenset(file.path[len(entry.path) :] for file in entry.files) for entry in entries]
    recurrences = Counter(layouts)
    for entry, layout in zip(entries, layouts, strict=True):
        apart = bool(entry.repeats) and recurrences[layout] < (_FEWEST_NIGHTS if lone else 2)
        disagree = any(max(times) > _REPEATS_AGREE * min(times) for times in entry.repeats)
        many = lone and any(len(times) > len(entries) for times in entry.repeats)
        if (apart and (disagree or many)) or (entry.repeats and _spans_days(entry)):
            yield from _split(entry.files, lone=lone)
        else:
            yield entry


def _spans_days(folder: RunFiles) -> bool:
    profiles = [RunFiles(file.path, [file]) for file in folder.files if isinstance(file.content, Profile)]
    return are_dated_apart([run.list_clues(len(folder.path) - 1) for run in profiles])


def _join(runs: Sequence[RunFiles], key: Callable[[RunFiles], Hashable]) -> list[RunFiles]:
    """Join what has one key and repeats nothing: the exports of one capture, or the ranks or parts of one night."""
    keys = [key(run) or place for place, run in enumerate(runs)]
    alike = bucket(range(len(runs)), keys.__getitem__)
    joined = dict(enumerate(runs))
    for places in alike.values() if len(alike) > 1 else ():
        members = sorted((runs[place] for place in places), key=lambda run: not run.launches)
        if len({run.path for run in members}) == len(members) > 1:
            whole = RunFiles(members[0].path, [file for run in members for file in run.files])
            if not whole.repeats:
                joined[places[0]] = whole
                for place in places[1:]:
                    del joined[place]
    return list(joined.values())


def name_runs(runs: Sequence[RunFiles], *, listed: bool) -> list[str]:
    """Keep of each path the fewest last parts that tell the runs apart, so that no report shows more folders.

    A folder that is only a number, as in 12/03.csv, is part of a date, and stays. So do those inside a lone input.
    """
    paths, depth = [run.path for run in runs], 1
    while len({path[-depth:] for path in paths}) < len(set(paths)) or _differ_in_a_number(paths, depth):
        depth += 1
    start = -depth if listed else count_shared_folders(runs)
    names = ["/".join(path[start:]) for path in paths]
    namesakes = bucket(names, str)
    return [name if len(namesakes[name]) == 1 else f"{name} (run {run})" for run, name in enumerate(names, 1)]


def _differ_in_a_number(paths: Sequence[Parts], depth: int) -> bool:
    folders = {path[-depth - 1] if len(path) > depth else "" for path in paths}
    return len(folders) > 1 and all(folder.isdigit() for folder in folders)
