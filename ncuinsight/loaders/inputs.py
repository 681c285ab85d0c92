"""Loads any number of inputs into one Profile."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from io import IOBase
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ncuinsight.errors import (
    CAPTURE,
    COPY_AGAIN,
    MORE_MEMORY,
    NSYS_SUMMARY,
    InputError,
    MachineFault,
    OwnOutput,
    UnrelatedInput,
)
from ncuinsight.loaders.binary.container import MAGIC
from ncuinsight.loaders.binary.report import BinaryReport
from ncuinsight.loaders.binary.worker_pool import Workers
from ncuinsight.loaders.extra_counters import join_extra_counters
from ncuinsight.loaders.formats import torch_trace
from ncuinsight.loaders.formats.build_log import join_builds
from ncuinsight.loaders.formats.source_page import SourcePage, is_source_page
from ncuinsight.loaders.machine_code import join_source_pages, read_tables
from ncuinsight.loaders.own_output import is_own_output
from ncuinsight.loaders.runs import mark_files
from ncuinsight.loaders.same_capture import find_views
from ncuinsight.loaders.sources.decoding import read_lines
from ncuinsight.loaders.sources.files import Input, InputFile, Scratch, files_of, unreadable
from ncuinsight.loaders.sources.names import telling_names
from ncuinsight.loaders.text import read_text
from ncuinsight.loaders.timings import join_surveys, take_timeline
from ncuinsight.loaders.trials import join_trials
from ncuinsight.model.profile import Launch, Notice, Profile
from ncuinsight.model.quantities import listing
from ncuinsight.sanitise import quoted

Progress = Callable[[str, int, int], None]

_NOT_READ = {
    b"NVIDIA Tegra Profiler Report": (
        "this is an Nsight Systems report, of which we read only the summary of kernels",
        NSYS_SUMMARY,
    ),
    b"SQLite format 3": ("this is a database of Nsight Systems or nvprof, which we do not read", CAPTURE),
    b"7z\xbc\xaf": ("this is a 7-Zip archive, which we do not unpack", "pack the files as zip or tar"),
    b"Rar!\x1a": ("this is a RAR archive, which we do not unpack", "pack the files as zip or tar"),
    b"\xd0\xcf\x11\xe0": ("this is a spreadsheet or office document", "save the table as CSV"),
}
_BINARY = re.compile(rb"\0{4}[^\0]")  # zeros at the end alone are those of a file that was cut short
_MOST_UNRELATED_NAMED = 10


class OpenInputs:
    """A profile, and access to what is read from its reports only on request."""

    def __init__(self, profile: Profile, reports: dict[str, BinaryReport]) -> None:
        self.profile, self.reports = profile, reports

    def read_code(self, groups: Sequence[Sequence[Launch]] = ()) -> Profile:
        """Give the profile with the machine code of the user's kernels that matter, of all or of these repeats."""
        launches = self.profile.launches
        groups = groups or [(launch,) for launch in launches]
        return replace(self.profile, launches=read_tables(launches, groups, self.reports))


def load(path: Input | Iterable[Input], progress: Progress | None = None, *, machine_code: bool = True) -> Profile:
    """Reads files, folders and archives; "-" is standard input. Raises InputError if nothing in them is usable."""
    with open_inputs(path, progress) as inputs:
        return inputs.read_code() if machine_code else inputs.profile


@contextmanager
def open_inputs(
    paths: Input | Iterable[Input], progress: Progress | None = None, beside: Iterable[Input] = ()
) -> Iterator[OpenInputs]:
    """As `load`, but keeps what was unpacked until the block ends. The files are named apart from those `beside`."""
    distinct = {path if path == "-" else os.path.realpath(path): path for path in list_inputs(paths)}.values()
    names = telling_names([*distinct, *beside])
    with read_files({path: names.get(path) for path in distinct}, progress) as (contents, reports, _):
        yield OpenInputs(combine(contents), reports)


@contextmanager
def read_files(
    names: Mapping[Input, str | None], progress: Progress | None
) -> Iterator[tuple[list[Profile | InputError], dict[str, BinaryReport], dict[str, Path]]]:
    """Read each file of these inputs by itself. Give the contents, and by name the reports and where the files lie."""
    with ExitStack() as stack:
        scratch = Scratch()
        stack.callback(scratch.remove)
        files = _named_apart(file for path, name in names.items() for file in files_of(path, scratch, name))
        with Workers() as workers:
            # Every report is handed to the workers first, so that they run while text is being read.
            opened = [_open(file, scratch, workers) if isinstance(file, InputFile) else file for file in files]
            results = [one if isinstance(one, InputError) else _read(*one, progress or _no_progress) for one in opened]
        pairs = [item for item in opened if not isinstance(item, InputError)]
        reports = {file.name: report for file, report in pairs if report}
        yield results, reports, {file.name: file.path for file, _ in pairs}


def list_inputs(paths: Input | Iterable[Input]) -> list[Input]:
    """An open file is iterable too, and its lines would pass for paths."""
    given: list[Any] = [paths]
    if isinstance(paths, Iterable) and not isinstance(paths, str | bytes | os.PathLike | IOBase):
        given = list(paths)
    for path in given:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"An input is a file's path, or a list of paths, and not a {type(path).__name__} object.")
    return given


def _no_progress(name: str, done: int, total: int) -> None:
    pass


def _named_apart(files: Iterable[InputFile | InputError]) -> list[InputFile | InputError]:
    named: list[InputFile | InputError] = []
    taken: set[str] = set()
    copies: defaultdict[str, int] = defaultdict(lambda: 1)
    for file in files:
        if isinstance(file, InputFile):
            name = file.name
            while name in taken:
                copies[file.name] += 1
                name = f"{file.name} ({copies[file.name]})"
            taken.add(name)
            file = replace(file, name=name)
        named.append(file)
    return named


def _open(file: InputFile, scratch: Scratch, workers: Workers) -> tuple[InputFile, BinaryReport | None] | InputError:
    try:
        return file, BinaryReport(file.name, file.path, scratch, workers) if file.head.startswith(MAGIC) else None
    except InputError as error:
        return error
    except OSError as error:
        return unreadable(file.name, error)


def _read(file: InputFile, report: BinaryReport | None, progress: Progress) -> Profile | InputError:
    advance = partial(progress, file.name)
    try:
        profile = report.profile(advance) if report else _read_text_file(file, advance)
    except InputError as error:
        if file.cut and (isinstance(error, UnrelatedInput) or not file.head):
            return InputError(file.name, "the archive is cut short before any launch", COPY_AGAIN)
        return error
    except OSError as error:
        return unreadable(file.name, error)
    except MemoryError:
        return MachineFault(file.name, "there is not enough memory to read it", MORE_MEMORY)
    return replace(profile, warnings=(*profile.warnings, *_file_notices(file, profile)))


def _read_text_file(file: InputFile, progress: Callable[[int, int], None]) -> Profile:
    for signature, (cause, remedy) in _NOT_READ.items():
        if file.head.startswith(signature):
            raise InputError(file.name, cause, remedy)
    if _BINARY.search(file.head):
        raise UnrelatedInput(file.name, "this is not an Nsight Compute report or any other profiler output", CAPTURE)
    if torch_trace.is_trace(file.path):
        return torch_trace.read_trace(file.path, file.name)
    if is_own_output(file.path):
        raise OwnOutput(file.name, "this is a report by ncuinsight", "give the profiles that it was made from")
    if is_source_page(read_lines(file.path, file.name)):
        raise SourcePage(file.name, read_lines(file.path, file.name))
    progress(0, 1)
    profile = read_text(read_lines(file.path, file.name), file.name, cut=file.cut)
    progress(1, 1)
    return profile


def _file_notices(file: InputFile, profile: Profile) -> Iterator[Notice]:
    if file.cut and not any(notice.code == "truncated" for notice in profile.warnings):
        yield Notice("truncated", f"{file.name}: the archive is cut short; what comes before the cut is kept.")
    if failed := [launch for launch in profile.launches if launch.failed]:
        message = f"{len(failed)} of {len(profile.launches)} launches failed, first {quoted(failed[0].kernel, 80)}"
        yield Notice("failed-launch", f"{file.name}: {message}; a failed launch has no values.")


def combine(results: Sequence[Profile | InputError]) -> Profile:
    """Make one Profile of files that were read apart. Raises InputError if none is usable."""
    profiles = [result for result in results if isinstance(result, Profile)]
    if not profiles:
        raise _best_refusal([result for result in results if isinstance(result, InputError)])
    builds = tuple(build for profile in profiles for build in profile.builds)
    sources = tuple(name for profile in profiles for name in profile.sources)
    profiles, timeline, untimed = take_timeline(profiles)
    profiles, unconfigured = join_trials(join_surveys(profiles))
    views = find_views(profiles)
    launches = mark_files(
        [launch for at, profile in enumerate(profiles) if at not in views for launch in profile.launches]
    )
    launches, undecided = join_builds(join_extra_counters(launches), builds)
    launches, unjoined = join_source_pages(launches, [one for one in results if isinstance(one, SourcePage)])
    warnings = [
        *_warnings([one for one in results if not isinstance(one, SourcePage)]),
        *unjoined,
        *untimed,
        *unconfigured,
    ]
    for kept in dict.fromkeys(views.values()):
        names = [profiles[view].sources[0] for view in sorted(views) if views[view] == kept]
        shown = listing(names[:_MOST_UNRELATED_NAMED] + ["more"] * (len(names) > _MOST_UNRELATED_NAMED))
        message = f"The capture in {profiles[kept].sources[0]} is also in {shown}; it is counted once."
        warnings.append(Notice("same-capture", message))
    warnings += [
        Notice("ambiguous-build", f"Several builds of {quoted(kernel, 80)} fit its launch, so none is used.")
        for kernel in undecided
    ]
    return Profile(launches, builds, tuple(warnings), sources, timeline)


def _warnings(results: Sequence[Profile | InputError]) -> Iterator[Notice]:
    unrelated = 0
    for result in results:
        if isinstance(result, OwnOutput) and "/" in result.source:  # saved in the folder beside its inputs
            continue
        unrelated += isinstance(result, UnrelatedInput)
        if isinstance(result, Profile):
            yield from result.warnings
        elif unrelated <= _MOST_UNRELATED_NAMED or not isinstance(result, UnrelatedInput):
            yield Notice("unreadable", str(result), stray=isinstance(result, UnrelatedInput))
    if unrelated > _MOST_UNRELATED_NAMED:
        yield Notice(
            "unreadable", f"{unrelated - _MOST_UNRELATED_NAMED} more files are not profiler output.", stray=True
        )


def _best_refusal(errors: list[InputError]) -> InputError:
    """A damaged profile says more than the source files beside it."""
    if not errors:
        return InputError("input", "no file was given", CAPTURE)
    error = next((error for error in errors if not isinstance(error, UnrelatedInput)), errors[0])
    if len(errors) == 1:
        return error
    return type(error)(error.source, f"{error.cause} (none of the {len(errors)} files is usable)", error.remedy)
