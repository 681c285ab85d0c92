"""Finds, among the kernels of one report, the configurations of one kernel that do the same work."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from ncuinsight.analysis.ranks import may_be_ranks
from ncuinsight.analysis.repeats import Group, configuration_key
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import family_key, function_name
from ncuinsight.model.names.spelling import parameter_key
from ncuinsight.model.names.versions import job_named_by, normalise_version, strip_bare_number
from ncuinsight.model.profile import UNNAMED_KERNEL
from ncuinsight.model.run_labels import (
    UNLABELLED,
    may_be_sizes,
    name_versions,
    names_a_setting,
    order_runs,
    side_of,
)
from ncuinsight.perf.conditions import other_device
from ncuinsight.perf.measures import FLOPS, SHARED_PER_BLOCK, THREADS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import within
from ncuinsight.perf.work import SAME_COUNT, Work, compare_work

_TUNED = ("block_size", "registers_per_thread", SHARED_PER_BLOCK, "carve_out_bytes", "theoretical_occupancy_pct")
# Where no counter shows that the work is the same, a larger change in time is taken for another job:
_LARGEST_GAIN = 100  # with as many threads
_LARGEST_GAIN_BY_SHAPE = 30  # with another number of threads
_HELPER_GAIN = 4  # under the very same name, where the threads fell too, by this factor or more:
_FAR_FEWER_THREADS = 16
_FEW_BLOCKS = 8
_MOST_TRIED = 32  # sets that a configuration is tried against, so that a kernel with many shapes stays linear


def variant_sets(groups: Sequence[Group]) -> list[list[Group]]:
    """Each set has two or more members: in the order that their labels give, or else in that of the input."""
    timed = [group for group in groups if group.run.get("duration_ns") and group.run.launch.kind == "kernel"]
    if len(groups) == len(timed) > 1 and _are_lone_runs(timed):
        return [_in_order(timed)]
    jobs = _find_shared_jobs({group.name for group in timed})
    if any(map(_is_called_baseline, timed)):
        jobs = {group.name: "versions" for group in timed}
    sets = _find_versions_by_work(timed, jobs)
    placed = {group for found in sets for group in found}
    families = defaultdict(list)
    for group in timed:
        if group not in placed:
            families[jobs.get(group.name) or family_key(group.name)].append(group)
    sets += [found for family in families.values() for found in _split(_in_order(family))]
    return [found for found in sets if len(found) > 1]


def is_guess(variants: Sequence[Group]) -> bool:
    """Whether it is only inferred that these do one job: neither one kernel's name nor the input's labels say so."""
    first, *others = variants
    if trial := first.run.launch.trial:
        return trial.settings is None  # a benchmark's report came without its configs
    labels = {re.sub(r"[\d.]+", "", group.run.launch.label or UNLABELLED) for group in variants}
    one_setting = len(labels) == 1 and all(label.startswith(UNLABELLED) or names_a_setting(label) for label in labels)
    named = first.name != UNNAMED_KERNEL or one_setting
    return not all(are_versions(first, other) or (named and _one_name(first, other)) for other in others)


def are_versions(first: Group, second: Group) -> bool:
    """Whether the input itself sets the two out as versions: "old" and "new", or side by side in a table."""
    versions = {first.run.launch.version, second.run.launch.version}
    return None not in versions and len(versions) == 2


def _are_lone_runs(groups: Sequence[Group]) -> bool:
    """Whatever their names: each is all that its run holds, and the labels or the arithmetic say that it is one job."""
    runs = {(group.sources, group.run.launch.version) for group in groups}
    return len(runs) == len(groups) and all(_do_one_job(*pair) for pair in pairwise(_in_order(groups)))


def _do_one_job(first: Group, second: Group) -> bool:
    pair, launches = _pair(first, second), (first.run.launch, second.run.launch)
    labels = [launch.label or launch.source for launch in launches]
    one_label = job_named_by(labels[0]) == job_named_by(labels[1])
    one_file = first.sources == second.sources
    if are_versions(first, second):
        if set(map(side_of, labels)) == {"before", "after"} or (launches[0].capture.tool == "table" and one_file):
            return True
        if name_versions(labels) and (one_file or one_label) and not _is_another_job(pair):
            return one_file or compare_work(pair).verdict != "different"
    # An add and a multiply do as much arithmetic, so the names must have something in common too.
    words = [set(job_named_by(function_name(group.name)).split()) for group in (first, second)]
    related = one_label or any(len(word) > 2 for word in words[0] & words[1])
    apart = _two_files(first, second) and not _two_ranks(first, second)
    return apart and related and compare_work(pair) == Work("same", (FLOPS,))


def _is_called_baseline(group: Group) -> bool:
    """Where a typed table calls a kernel just "naive" or "1: Baseline", the other rows are attempts at its job."""
    typed = group.run.launch.capture.tool == "table"
    return typed and side_of(group.name) == "before" and not re.search("[a-z]", job_named_by(group.name))


def _find_shared_jobs(names: Collection[str]) -> dict[str, str]:
    """Map the kernels whose names differ only in a version or a method, as gemm_v2 and gemm_tiled do, to the rest."""
    by_job = defaultdict(list)
    for name in names:
        if not library_of(name):
            types = tuple(re.findall(r"\w+", family_key(name).partition("<")[2]))
            by_job[job_named_by(function_name(name)), types].append(name)
    return {
        name: f"versions of {job}"
        for job, found in by_job.items()
        if len(set(map(function_name, found))) > 1
        for name in found
    }


def _find_versions_by_work(groups: Sequence[Group], named: Collection[str]) -> list[list[Group]]:
    """Find kernels that are numbered (reduce0, reduce1) or named like known versions, and whose work shows one job."""
    jobs = {group: job_named_by(function_name(group.name)) for group in groups if not library_of(group.name)}
    alike = defaultdict(list)
    for group, job in jobs.items():
        alike[job.partition(" ")[0], parameter_key(group.name)].append(group)
    sets = []
    for found in (found for found in alike.values() if len(found) > 1):
        stems = {strip_bare_number(jobs[group]) for group in found}
        numbered = len(stems) == 1 and None not in stems and not _skip_a_stage(found, jobs)
        joins_versions = 1 < sum(group.name in named for group in found) < len(found)
        if (numbered or joins_versions) and _try_one_job_in_turn(found):
            sets.append(_in_order(found))
    return sets


def _skip_a_stage(found: Sequence[Group], jobs: Mapping[Group, str]) -> bool:
    """Numbers count stages where a kernel between two of them has their stem, but takes other parameters."""
    stem, launched = strip_bare_number(jobs[found[0]]), list(jobs)
    between = launched[launched.index(found[0]) : launched.index(found[-1])]
    return any(group not in found and strip_bare_number(jobs[group]) == stem for group in between)


def _try_one_job_in_turn(groups: Sequence[Group]) -> bool:
    """Stages alternate in a loop, or run like code on other data. An MLP's two products have equal arithmetic."""
    if len({function_name(group.name) for group in groups}) < max(len(groups), 2):
        return False
    for first, second in pairwise(groups):
        if not _two_files(first, second) and first.launches[-1].index > second.launches[0].index:
            return False
    pairs = [_pair(first, second) for first, second in pairwise(groups)]
    same_input = all(within(pair.change("dram_read_bytes"), SAME_COUNT) for pair in pairs)
    same_work = len(pairs) > 1 and all(compare_work(pair).verdict == "same" for pair in pairs)
    other_code = any(
        not within(pair.change("instructions") or pair.change("duration_ns"), SAME_COUNT) for pair in pairs
    )
    return (same_input or same_work) and other_code and not any(map(other_device, pairs))


def _in_order(variants: Sequence[Group]) -> list[Group]:
    by_name = order_runs(_version_names(variants)) or [0] * len(variants)
    places = {group: (group.run.launch.version or 0, place) for group, place in zip(variants, by_name, strict=True)}
    return sorted(variants, key=places.__getitem__)


def _version_names(groups: Sequence[Group]) -> list[str]:
    return [normalise_version(function_name(group.name)) for group in groups]


def _split(family: list[Group]) -> list[list[Group]]:
    if len(family) == 2 and _two_files(*family) and _one_name(*family) and not _two_ranks(*family):
        return [family]  # attached side by side: if they cannot be compared, the user must hear why
    if sets := _by_version(family):
        return sets
    for group in family:
        for found in sets[-_MOST_TRIED:]:
            if _are_variants(found[0], group) or (len(found) > 1 and _are_variants(found[-1], group)):
                found.append(group)
                break
        else:
            sets.append([group])
    return sets


def _by_version(family: list[Group]) -> list[list[Group]]:
    """Where every version has one launch of each size, or as many excerpts without a name, these go together."""
    versions: dict[int | None, list[Group]] = defaultdict(list)
    for group in family:
        versions[group.run.launch.version].append(group)
    counts = {len(found) for found in versions.values()}
    if None in versions or len(versions) < 2 or len(counts) > 1:
        return []
    if counts == {1} and (_one_name(family[0], family[-1]) or family[0].run.launch.capture.tool == "table"):
        return [family]
    columns = [list(column) for column in zip(*versions.values(), strict=True)]
    same_sizes = all(len({group.run.launch.problem_size for group in column}) == 1 for column in columns)
    if family[0].name == UNNAMED_KERNEL and same_sizes:
        return columns
    return []


def _are_variants(first: Group, second: Group) -> bool:
    """Whether there is evidence that the two do the same job."""
    versions = are_versions(first, second)
    apart = versions or _two_files(first, second) or _two_labels(first, second)
    if library_of(first.name) and not apart:
        return False  # a library picks its configuration from the shape of the problem
    pair = _pair(first, second)
    work = compare_work(pair)
    if work.verdict == "different" or other_device(pair) or _two_ranks(first, second):
        return False
    if work.verdict != "same" and _is_another_job(pair):
        return False
    if not _one_name(first, second):
        names = _version_names([first, second])
        if versions or name_versions(names) or work == Work("same", (FLOPS,)):
            return True
        return order_runs(names) is not None and (work.verdict == "same" or pair.change(THREADS) == 1)
    if not apart and work.verdict != "same" and _may_be_other_instances(pair):
        return False
    tuned = any(pair.change(measure) not in (None, 1) for measure in _TUNED)
    if not tuned and not apart:
        # Another grid alone is usually another problem size, unless the kernel strides over the same data.
        return work.verdict == "same" and not within(pair.change(THREADS), 1.5) and not _tiny(pair)
    if first.name == UNNAMED_KERNEL and not (tuned or versions or _two_files(first, second)):
        return work.verdict == "same" or names_a_setting(first.run.launch.label or "")
    return work.verdict == "same" or within(pair.change(THREADS) or 1, 1.1) or (tuned and not pair.same_code)


def _may_be_other_instances(pair: Pair) -> bool:
    """Whether one launch shape runs other code under a name that ncu printed without its template arguments."""
    launch = pair.before.launch
    bare = launch.capture.tool == "ncu" and launch.kernel.isidentifier()
    same_launch = all(pair.change(measure) in (None, 1) for measure in ("block_size", SHARED_PER_BLOCK))
    return bare and same_launch and not pair.same_code and pair.has("instructions")


def _is_another_job(pair: Pair) -> bool:
    """A compiler's helper, such as the last step of a reduction, can have its kernel's name and other registers."""
    time, threads = pair.change("duration_ns") or 1, pair.change(THREADS)
    if threads is None or within(threads, 1.1):
        return not within(time, _LARGEST_GAIN)
    # A few blocks cannot do a whole GPU's work in less time, whichever instance of a template they run.
    few_blocks = min(run.get("grid_size") or math.inf for run in (pair.before, pair.after)) <= _FEW_BLOCKS
    same_name = few_blocks or pair.before.launch.kernel == pair.after.launch.kernel
    shrank_together = not within(threads, _FAR_FEWER_THREADS) and (threads < 1) == (time < 1)
    return not within(time, _HELPER_GAIN if same_name and shrank_together else _LARGEST_GAIN_BY_SHAPE)


def _tiny(pair: Pair) -> bool:
    """Fixed costs make the counters of any two very short launches look alike."""
    return not pair.has("instructions") and min(pair.before["duration_ns"], pair.after["duration_ns"]) < 20_000


def _pair(first: Group, second: Group) -> Pair:
    return Pair(first.run, second.run)


def _two_files(first: Group, second: Group) -> bool:
    return first.sources.isdisjoint(second.sources)


def _two_labels(first: Group, second: Group) -> bool:
    labels = [group.run.launch.label or "" for group in (first, second)]
    return labels[0] != labels[1] and (labels[0].startswith(UNLABELLED) or not may_be_sizes(labels))


def _two_ranks(first: Group, second: Group) -> bool:
    """Ranks share a job out; none is a later version of another."""
    launches = first.run.launch, second.run.launch
    if may_be_ranks(first.sources | second.sources) and len(set(map(configuration_key, launches))) == 1:
        return True
    ranks = [{launch.rank for launch in group.launches} for group in (first, second)]
    return None not in ranks[0] | ranks[1] and ranks[0].isdisjoint(ranks[1])


def _one_name(first: Group, second: Group) -> bool:
    return family_key(first.name) == family_key(second.name)
