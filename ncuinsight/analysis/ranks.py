"""The spread of kernel time across a job's ranks. A job waits for its slowest rank, so a median hides what matters."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.repeats import Group
from ncuinsight.model.profile import Launch, Notice
from ncuinsight.model.ranks import RankSpread, RankTime
from ncuinsight.model.run_labels import order_runs, without_repeat_number

_NUMBERED = re.compile(r"(.*[^\W\d_].*?)\d{1,9}(\D*)")


def may_be_ranks(sources: Collection[str]) -> bool:
    """Whether files differ only in a bare number, as report_0 and report_1 do. Neither run1 nor v1 is bare."""
    names = [source.rpartition("/")[2] for source in sources]
    stems = {found and found.groups() for found in map(_NUMBERED.fullmatch, names)}
    if len(set(names)) < 2 or len(stems) > 1 or None in stems:
        return False
    return without_repeat_number(names[0]) == names[0] and not order_runs(names[:2])


def warn_of_bare_numbers(groups: Sequence[Group]) -> Iterator[Notice]:
    sources = sorted({launch.source for group in groups for launch in group.launches if not launch.rank})
    if may_be_ranks(sources):
        yield Notice(
            "numbered-files",
            f"Only a number tells {sources[0]} from {sources[1]}, so they may be ranks, runs or versions; name them "
            "rank0 and rank1, run1 and run2, or before and after.",
        )


def split_by_rank(groups: Sequence[Group]) -> dict[str | None, list[Group]]:
    ranks: dict[str | None, list[Group]] = defaultdict(list)
    for group in groups:
        for rank, launches in bucket(group.launches, lambda launch: launch.rank).items():
            ranks[rank].append(Group(tuple(launches)))
    return dict(ranks)


def rank_spreads(sides: Sequence[Sequence[Group]], short_names: Mapping[str, str]) -> tuple[RankSpread, ...]:
    """For each run on several ranks: its whole time, then each kernel that several ranks ran, the widest gap first."""
    runs: defaultdict[str | None, list[Launch]] = defaultdict(list)
    for side, groups in zip(("before", "after") if len(sides) == 2 else (None,), sides, strict=True):
        for launch in (launch for group in groups for launch in group.launches):
            if launch.rank and launch.get("duration_ns"):
                version = None if launch.version is None else f"version {launch.version + 1}"
                runs[side or launch.label or version].append(launch)
    return tuple(spread for run, launches in runs.items() for spread in _spreads_of(run, launches, short_names))


def _spreads_of(run: str | None, launches: list[Launch], short_names: Mapping[str, str]) -> Iterator[RankSpread]:
    whole = RankSpread(run, None, None, _times(launches))
    if len(whole.times) < 2:
        return
    yield whole
    by_kernel = bucket(launches, lambda launch: launch.kernel)
    spreads = (RankSpread(run, name, short_names[name], _times(found)) for name, found in by_kernel.items())
    yield from sorted((spread for spread in spreads if len(spread.times) > 1), key=lambda spread: -spread.gap_ns)


def _times(launches: Iterable[Launch]) -> tuple[RankTime, ...]:
    times = (
        RankTime(
            rank, sum(one["duration_ns"] * one.invocations for one in found), sum(one.invocations for one in found)
        )
        for rank, found in bucket(launches, lambda launch: launch.rank or "").items()
    )
    return tuple(sorted(times, key=lambda time: -time.total_ns))
