"""Sorts a ticket's documents into runs of the program, and picks the runs to compare."""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct, field

from ncuinsight.model.names.spelling import name_key
from ncuinsight.model.profile import NSYS, TORCH_PROFILER, Launch
from ncuinsight.model.run_labels import Side, is_bare_label, order_runs
from ncuinsight.tickets.intake.collect import Document
from ncuinsight.tickets.intake.duplicates import drop_duplicates, is_same_capture
from ncuinsight.tickets.intake.file_names import words_of
from ncuinsight.tickets.intake.uploads import came_together

_OF_ANY_PROFILE = frozenset({"ncu", "profile", "report", "results", "output", "pasted", "text"})


class Version(Struct, eq=False):
    """The profiles of one version of the program, and its build logs and traces."""

    profiles: list[Document]
    logs: list[Document] = field(default_factory=list)

    @property
    def side(self) -> Side | None:
        return self.profiles[0].side

    @property
    def label(self) -> str:
        return self.profiles[0].label

    @property
    def launches(self) -> list[Launch]:
        return [launch for document in self.profiles for launch in document.profile.launches]


class Pairing(Struct, frozen=True):
    before: Version
    after: Version
    by_name: bool  # or else by the order of the uploads


class GroupedFiles(Struct, frozen=True):
    """The runs, from the earliest to the latest.

    `duplicates` and `replaced` pair a document with the one that stands for it, or that has taken its place.
    """

    runs: list[Version] = field(default_factory=list)
    duplicates: list[tuple[Document, Document]] = field(default_factory=list)
    replaced: list[tuple[Document, Document]] = field(default_factory=list)
    stray_logs: list[Document] = field(default_factory=list)
    partial_profiles: list[Document] = field(default_factory=list)


def sort_into_runs(documents: list[Document]) -> GroupedFiles:
    """A later upload is the later run, unless it replaces the first or its name plainly puts it earlier."""
    timed = [document for document in documents if document.profile.launches]
    profiles = [document for document in timed if not _is_trace(document)] or timed
    outdated = {old for old in profiles if any(_replaces(new, old) for new in profiles)}
    kept, duplicates = drop_duplicates(profiles, outdated)
    logs, copied_logs = drop_duplicates([document for document in documents if document not in profiles], ())
    files = GroupedFiles(duplicates=duplicates + copied_logs)
    for document in sorted(_by_arrival(kept), key=lambda document: not _is_full(document)):
        _place(document, files)
    for duplicate, original in duplicates:  # one file may serve both sides, for the kernels that did not change
        if {duplicate.side, original.side} == {"before", "after"}:
            for run in files.runs:
                run.profiles += [duplicate] if _belongs(duplicate, run) else []
    for log in logs:
        owners = _owners(log, files.runs)
        for run in owners:
            run.logs.append(log)
        if not owners:
            files.stray_logs.append(log)
    return files


def pairings(runs: list[Version]) -> list[Pairing]:
    """The newest run against the first and, from three runs on, against the one before it."""
    earlier = [*runs[:-1][:1], *runs[1:-1][-1:]]
    return [Pairing(run, runs[-1], _is_named_earlier(run.label, runs[-1].label)) for run in earlier]


def _by_arrival(documents: list[Document]) -> Iterator[Document]:
    """The files of one archive arrive at once, so their names order them."""
    for _, group in groupby(documents, key=lambda document: document.upload):
        members = list(group)
        places = order_runs([member.label for member in members]) or [0] * len(members)
        yield from sorted(members, key=dict(zip(members, places, strict=True)).__getitem__)


def _place(document: Document, files: GroupedFiles) -> None:
    runs = files.runs
    full_runs = sum(_is_full(run.profiles[0]) for run in runs)
    if run := next((run for run in reversed(runs) if any(_replaces(document, old) for old in run.profiles)), None):
        _replace(run, document, files)
    elif run := next((run for run in reversed(runs) if _belongs(document, run)), None):
        run.profiles.append(document)
    elif not _is_full(document) and full_runs >= (1 if _is_typed(document) else 2):
        files.partial_profiles.append(document)
    else:
        later = (at for at, run in enumerate(runs) if _goes_before(document, run, runs))
        runs.insert(next(later, len(runs)), Version([document]))


def _replace(run: Version, document: Document, files: GroupedFiles) -> None:
    """A corrected baseline, or a file of the wrong program, is withdrawn. Any other run stays, as the step before."""
    runs = files.runs
    gone = [old for old in run.profiles if _replaces(document, old) or _is_uploaded_again(document, old)]
    successor = Version([*(old for old in run.profiles if old not in gone), document])
    is_baseline = run is runs[0] and (len(runs) > 1 or run.side == "before")
    is_half_replaced = run.profiles[-1] not in gone and came_together(document.source, run.profiles[-1].source)
    withdrawn = is_baseline or _other_kernels(document, gone)
    if withdrawn or len(runs) > 1:
        files.replaced.extend((old, document) for old in gone)
    if withdrawn or (is_half_replaced and not came_together(document.source, gone[0].source)):
        runs[runs.index(run)] = successor
    else:
        runs.append(successor)


def _replaces(new: Document, old: Document) -> bool:
    """Whether it is a later capture of the same name, or of the same role and kernels."""
    if new.upload <= old.upload or not _is_full(new):
        return False
    if _is_uploaded_again(new, old):
        alike = new.name.partition("/")[2] == old.name.partition("/")[2]
    else:
        same_role = bool(_role(new)) and _role(new) == _role(old) and new.part in (None, old.part)
        same_role = same_role and not _may_name_a_change(new, old)
        only_role = same_role and all(is_bare_label(each.name.partition(".")[0]) for each in (new, old))
        alike = same_role and (only_role or not _other_kernels(new, [old])) and not _are_versions(new, old)
    return alike and not is_same_capture(new, old)


def _is_uploaded_again(new: Document, old: Document) -> bool:
    return new.upload != old.upload and not new.pasted and new.source.name == old.source.name


def _role(document: Document) -> Side | None:
    """Names such as main and ref are a baseline's too. One such as without_unroll is another try."""
    if "without" in document.name.casefold():
        return None
    return document.side or ("before" if _is_named_earlier(document.label, "current") else None)


def _may_name_a_change(document: Document, first: Document) -> bool:
    """Whether its role is in doubt: old_block_size and rebased_on_main are no baselines, as before_rerun is."""
    if re.search("(?i)before|after|baseline", document.name) or (document.side and _role(first) != document.side):
        return False
    kernels = {word for launch in document.profile.launches for word in words_of(_function(launch.kernel))}
    return not words_of(document.source.name) <= words_of(first.source.name) | kernels | _OF_ANY_PROFILE


def _are_versions(one: Document, other: Document) -> bool:
    """As main_v1 and main_v2 are: their names differ in their version numbers alone."""
    names = [document.name for document in (one, other)]
    numbers = ["".join(filter(str.isdigit, name)) for name in names]
    words = {"".join(filter(str.isalpha, name.partition(".")[0])) for name in names}
    return not one.side and len(words) == 1 and numbers[0] != numbers[1] and order_runs(names) is not None


def _goes_before(document: Document, run: Version, runs: list[Version]) -> bool:
    """A baseline or a lower version does. Of just two that came together, so does any that is not called new itself."""
    first = run.profiles[0]
    if not _is_named_earlier(document.label, run.label):
        return False
    in_a_pair = len(runs) == 1 and came_together(document.source, first.source)
    if in_a_pair and not _is_named_earlier("", document.label):
        return True
    is_baseline = _role(document) == "before" and not _may_name_a_change(document, runs[0].profiles[0])
    return is_baseline or _are_versions(document, first)


def _is_named_earlier(label: str, other: str) -> bool:
    return order_runs([label, other]) == [0, 1]


def _is_trace(document: Document) -> bool:
    """A tracer's times go with a profile, as a build log does. They are no run to compare it with."""
    return document.profile.launches[0].capture.tool in (NSYS, TORCH_PROFILER)


def _is_typed(document: Document) -> bool:
    return document.pasted and document.profile.launches[0].capture.tool == "table"


def _is_full(document: Document) -> bool:
    """Unlike a table typed into the discussion, or lines with no duration, which must not displace a profile."""
    return any(launch.has("duration_ns") for launch in document.profile.launches) and not _is_typed(document)


def _belongs(document: Document, run: Version) -> bool:
    """An archive holds one run a side; so do its ranks or cases, and files such as before_gemm and before_conv."""
    last = run.profiles[-1]
    if document.side != run.side:
        return False
    other_kernels = _other_kernels(document, run.profiles)
    if document.upload == last.upload:
        return bool(run.side) or order_runs([document.name, last.name]) is None or other_kernels
    parts = [each.part for each in (document, *run.profiles)]
    another_part = all(parts) and parts[0] not in parts[1:] and order_runs([document.name, last.name]) is None
    return another_part or (bool(run.side) and other_kernels)


def _other_kernels(document: Document, others: list[Document]) -> bool:
    kernels = {_function(launch.kernel) for other in others for launch in other.profile.launches}
    return kernels.isdisjoint(_function(launch.kernel) for launch in document.profile.launches)


def _owners(log: Document, runs: list[Version]) -> list[Version]:
    """The runs that a build log describes. With another build's log, the registers would tell a false story."""
    candidates = [run for run in runs if run.side == log.side] if log.side else []
    candidates = candidates or runs
    built = {
        (name_key(build.kernel), count)
        for build in log.profile.builds
        for count in (build.registers, build.linked_registers)
        if count is not None
    }
    agreeing = [
        run
        for run in candidates
        if any((name_key(launch.kernel), launch.get("registers_per_thread")) in built for launch in run.launches)
    ]
    in_its_archive = [run for run in candidates if run.profiles[0].upload == log.upload]
    in_its_post = [run for run in candidates if log.source.post and run.profiles[0].source.post == log.source.post]
    namesakes = [run for run in candidates if run.profiles[0].path.name.split(".")[0] == log.path.name.split(".")[0]]
    return agreeing or next(
        (found for found in (candidates, namesakes, in_its_archive, in_its_post) if len(found) == 1), []
    )


def _function(kernel: str) -> str:
    """Instances of one template are versions of one kernel."""
    return name_key(kernel).partition("<")[0]
