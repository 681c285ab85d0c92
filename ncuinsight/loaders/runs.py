"""Marks each launch with the run, the version and the rank that it belongs to, so that no two are mixed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from ncuinsight.gpu.products import product_in
from ncuinsight.loaders.disclosure import find_own_words, show_captions
from ncuinsight.loaders.launch_builder import LaunchBuilder
from ncuinsight.model.profile import Launch
from ncuinsight.model.run_labels import (
    UNLABELLED,
    is_bare_label,
    name_versions,
    order_runs,
    problem_in,
    rank_in,
    side_of,
    without_rank,
    without_run_words,
)

_LAST_NUMBER = re.compile(r"(.*?)(\d{1,9})(\D*)")
_RANK_VARIABLE = re.compile(r"%q\{\w*(?:RANK|PROCID|LOCALID)\w*\}")


def label_runs(builders: Sequence[LaunchBuilder], *, typed: bool) -> None:
    """Keeps, of the captions and labels in one file, those that tell its runs apart, and orders the runs by them."""
    captions = {builder.caption for builder in builders}
    blocks = {(builder.caption, builder.block_number) for builder in builders}
    shared = set.intersection(*map(set, captions)) if captions else set()
    own_words = find_own_words({builder.kernel for builder in builders}, (part for own in captions for part in own))
    telling = [", ".join(part for part in builder.caption if part not in shared) for builder in builders]
    shown = show_captions(dict.fromkeys(telling), own_words)
    for builder, caption in zip(builders, telling, strict=True):
        builder.label = ", ".join(part for part in (shown[caption], builder.label) if part and part not in shared)
    _label_by_program(builders, own_words)
    _read_circumstances(builders)
    if len(blocks) > len(captions) or not any(builder.kernel or builder.label for builder in builders):
        _label_by_place(builders)
    by_job = defaultdict(list)
    by_name = typed and order_runs([builder.label for builder in builders]) is None
    for builder in builders:
        by_job[without_run_words(builder.kernel) if by_name else ""].append(builder)
    for job in by_job.values():
        _order_versions(job, by_name=by_name)
    if len({builder.label for builder in builders}) == 1:
        # A lone "Before:" tells nothing apart here, but it may among several files.
        sides = show_captions([part for part in sorted(shared) if is_bare_label(part)], own_words).values()
        for builder in builders:
            builder.label = ", ".join(sides)


def _label_by_program(builders: Sequence[LaunchBuilder], own_words: Collection[str]) -> None:
    """As when one job profiles ./scan_old and ./scan_new."""
    programs = list(dict.fromkeys(builder.program for builder in builders))
    if name_versions(programs) and order_runs([builder.label for builder in builders]) is None:
        shown = show_captions(programs, own_words)
        for builder in builders:
            builder.label = shown[builder.program]


def _read_circumstances(builders: Sequence[LaunchBuilder]) -> None:
    """Labels that name different ranks, GPUs or problems say that the runs are no versions of one job."""
    labels = {builder.label for builder in builders}
    gpus, problems, ranks = (_telling(labels, read) for read in (product_in, problem_in, rank_in))
    if not {"rank 0", "rank 1", "GPU 0", "GPU 1"} & set(ranks.values()):
        ranks = {}  # a matrix has a rank too
    for builder in builders:
        builder.device = builder.device or gpus.get(builder.label)
        builder.problem_size = builder.problem_size or problems.get(builder.label)
        if ranks:
            builder.rank, builder.label = builder.rank or ranks[builder.label], without_rank(builder.label)


def _telling(labels: Collection[str], read: Callable[[str], str | None]) -> dict[str, str]:
    """What each label says, if all say something and they differ."""
    found = {label: said for label in labels if (said := read(label))}
    if len(found) == len(labels) and len(set(found.values())) > 1:
        return found
    return {}


def _label_by_place(builders: Sequence[LaunchBuilder]) -> None:
    """Separate pastes of one kernel are separate runs, and so are two excerpts that name no kernel."""
    alike = defaultdict(list)
    for builder in builders:
        shape = builder.block, builder.grid, builder.metrics.get("registers_per_thread"), builder.problem_size
        alike[builder.kernel, builder.label, builder.rank, shape].append(builder)
    for (kernel, label, *_), found in alike.items():
        blocks = [builder.block_number for builder in found]
        if not kernel and len(found) == 2:
            blocks = [0, 1]
        places = {block: place for place, block in enumerate(dict.fromkeys(blocks), 1)}
        for builder, block in zip(found, blocks, strict=True) if len(places) > 1 else ():
            builder.label = ", ".join(filter(None, (label, f"{UNLABELLED} {places[block]}")))


def _order_versions(builders: Sequence[LaunchBuilder], *, by_name: bool) -> None:
    """Labels beat order. In a typed table, a kernel's name may be the label."""
    names = [f"{builder.kernel} {builder.label}" if by_name else builder.label for builder in builders]
    places = order_runs(names)
    if len({"duration_ns" in builder.metrics for builder in builders}) > 1 and not name_versions(names):
        places = None  # "Default sections" and "A few counters" are two captures of one version
    cases = defaultdict(set)
    for builder, place in zip(builders, places or (), strict=False):
        cases[without_run_words(builder.label)].add(place)
    if len(cases) > 1 and all(len(found) > 1 for found in cases.values()):
        # As in "fp16 old", "fp16 new", "fp32 old" and "fp32 new": the rest of a label says which case it measures.
        for builder in builders:
            builder.problem_size = builder.problem_size or without_run_words(builder.label) or None
    elif all(builder.side_by_side for builder in builders):
        # They are versions in any case. What the labels leave open, their order settles.
        first_seen = {name: at for at, name in enumerate(dict.fromkeys(names))}
        keys = [(place, first_seen[name]) for place, name in zip(places or [0] * len(names), names, strict=True)]
        ranked = {key: place for place, key in enumerate(sorted(set(keys)))}
        places = [ranked[key] for key in keys] if len(ranked) > 1 else None
    for builder, place in zip(builders, places or (), strict=False):
        builder.version = place


def mark_files(launches: Sequence[Launch]) -> tuple[Launch, ...]:
    """Adds what the files' names and the launches' devices tell: before.csv, profile_rank3.ncu-rep, device 1."""
    launches = _label_by_range(launches)
    devices = defaultdict(set)
    for launch in launches:
        devices[launch.source, launch.label].add((launch.capture.host, launch.device_index))
    sources = list(dict.fromkeys(source for source, _ in devices))
    ranks = _ranks_of_files(launches)
    # A file of a few counters is no version of the program, unless its name says so.
    timed = {launch.source for launch in launches if launch.has("duration_ns")}
    sources = [source for source in sources if source in timed or side_of(source)]
    labels = {launch.source: launch.label or "" for launch in launches}
    places = order_runs(sources) or order_runs([labels[source] for source in sources])
    versions = dict(zip(sources, places or (), strict=False))
    if any(launch.version is not None for launch in launches):
        versions = {}
    marked = []
    for launch in launches:
        rank = launch.rank or ranks.get(launch.source) or _gpu_of(launch, devices[launch.source, launch.label])
        version = versions.get(launch.source, launch.version)
        if (rank, version) != (launch.rank, launch.version):
            launch = replace(launch, rank=rank, version=version)
        marked.append(launch)
    return tuple(marked)


def _label_by_range(launches: Sequence[Launch]) -> Sequence[Launch]:
    """A program may run both versions itself, in NVTX ranges called "baseline" and "optimized"."""
    ranges = dict.fromkeys(name for launch in launches if not launch.trial for name in launch.nvtx)
    names = [name for name in ranges if side_of(name) and is_bare_label(name)]
    versions = dict(zip(names, order_runs(names) or (), strict=False))
    if not versions or any(launch.label for launch in launches):
        return launches
    labelled = []
    for launch in launches:
        name = next((name for name in launch.nvtx if name in versions), None)
        labelled.append(replace(launch, label=name, version=versions[name]) if name else launch)
    return labelled


def _ranks_of_files(launches: Sequence[Launch]) -> dict[str, str]:
    """A bare number, as in report_3, is a rank's if ncu took it from the rank or the files are of different GPUs."""
    firsts = {launch.source: launch for launch in reversed(launches)}
    ranks = {source: rank for source in firsts if (rank := rank_in(source))}
    if len(set(ranks.values())) > 1:
        return ranks
    numbered = {source: found for source in firsts if (found := _LAST_NUMBER.fullmatch(source))}
    if len(firsts) < 2 or len(numbered) < len(firsts) or len({found.group(1, 3) for found in numbered.values()}) > 1:
        return {}
    from_rank = all(_RANK_VARIABLE.search(launch.capture.command_line or "") for launch in firsts.values())
    own_gpus = len({launch.device_index for launch in firsts.values()} - {None}) > 1
    if from_rank or (own_gpus and order_runs(list(firsts)) is None):
        return {source: f"rank {int(found[2])}" for source, found in numbered.items()}
    return {}


def _gpu_of(launch: Launch, devices: set[tuple[str | None, int | None]]) -> str | None:
    """Host names are private, so hosts are numbered."""
    if launch.device_index is None or sum(index is not None for _, index in devices) < 2:
        return None
    hosts = sorted({host for host, _ in devices if host})
    if len(hosts) > 1 and launch.capture.host:
        return f"GPU {launch.device_index} of host {hosts.index(launch.capture.host) + 1}"
    if len({index for _, index in devices} - {None}) > 1:
        return f"GPU {launch.device_index}"
    return None
