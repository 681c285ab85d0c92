"""Signs that a change in the total comes from the captures, and not from the code."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile

from ncuinsight.analysis.ledger import Account, Ledger
from ncuinsight.analysis.pairing import pair_up
from ncuinsight.analysis.pairing.matching import bucket, is_one_configuration
from ncuinsight.analysis.ranks import may_be_ranks
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.reruns import Runs
from ncuinsight.analysis.selection import Selection
from ncuinsight.model.names.families import converts_for_cudnn
from ncuinsight.model.profile import Launch
from ncuinsight.model.totals import CaptureDoubt
from ncuinsight.perf.conditions import GPU_DESCRIPTIONS, has_other_clock, other_caches, other_device
from ncuinsight.perf.pair import Pair

_FEWEST_FOR_A_TREND = 4  # among fewer kernels, "most of them changed" is no sign of another capture
_NEARLY_ALL = 0.8  # of the kernel time
_DAMAGE = frozenset(
    {"unreadable", "truncated", "damaged-row", "program-failed", "profiler-error", "missing-rank", "mixed-ranks"}
)
_SETTINGS: tuple[Callable[[Launch], Hashable], ...] = (*GPU_DESCRIPTIONS, lambda launch: launch.capture.cache_control)


def doubt_between(before: Selection, after: Selection) -> CaptureDoubt | None:
    """Find the doubt between two sides whose reruns are pooled, without judging any kernel."""
    ledger = Ledger(before.groups, after.groups, pair_up(before.groups, after.groups))
    return find_doubt(ledger, before, after)


def find_doubt(ledger: Ledger, before: Selection, after: Selection) -> CaptureDoubt | None:
    """Give the gravest doubt. One about the before goes first, since it leaves a slower after unproven too."""
    if _ran_under_other_conditions(ledger):
        return CaptureDoubt("other-conditions")
    if _had_other_input(ledger):
        return CaptureDoubt("other-input")
    partial = _list_partial(ledger.before, ledger.before_runs), _list_partial(ledger.after, ledger.after_runs)
    if is_damaged(before) or partial[0] - partial[1]:
        return CaptureDoubt("incomplete", "before")
    if _lacks_ranks(ledger.before, ledger.after):
        return CaptureDoubt("missing-rank", "before")
    if is_damaged(after) or partial[1] - partial[0]:
        return CaptureDoubt("incomplete", "after")
    if _lacks_ranks(ledger.after, ledger.before):
        return CaptureDoubt("missing-rank", "after")
    return _find_short_after(ledger) or _find_short_before(ledger) or _find_all_alike(ledger)


def is_damaged(selection: Selection) -> bool:
    """Whether the input itself shows that launches are missing: a crash, a cut, a lost file or a lost duration."""
    if selection.failed or any(one.code in _DAMAGE and not one.stray for one in selection.profile.warnings):
        return True
    launches = [launch for group in selection.groups for launch in group.launches]
    timed_files = {launch.source for launch in launches if launch.get("duration_ns")}
    untimed = any(launch.source in timed_files and not launch.get("duration_ns") for launch in launches)
    return untimed or not all(group.total_ns for group in selection.groups)


def _list_partial(groups: Sequence[Group], runs: Runs) -> set[str]:
    """Name the kernels in the files that repeat only some launches. A closer look at both sides' is no damage."""
    return {group.name for group in groups if not runs.partial.keys().isdisjoint(group.sources)}


def _list_ranks(groups: Sequence[Group]) -> set[str | None]:
    return {launch.rank for group in groups for launch in group.launches}


def _lacks_ranks(side: Sequence[Group], other: Sequence[Group]) -> bool:
    """Names of ranks may be a run's own, as its process numbers are; then only their number counts."""
    ranks, others = _list_ranks(side), _list_ranks(other)
    if len(ranks) != len(others):
        return len(ranks) < len(others)
    if ranks != others and all(rank and rank.startswith("rank ") for rank in ranks | others):
        return True
    files, fuller = ({source for group in groups for source in group.sources} for groups in (side, other))
    names, all_names = ({source.rpartition("/")[2] for source in found} for found in (files, fuller))
    return names < all_names and may_be_ranks(fuller)


def _ran_under_other_conditions(ledger: Ledger) -> bool:
    """Whether the captures state other GPUs or caches, or most of the time is in pairs that show other conditions."""
    for setting in _SETTINGS:
        olds, news = (
            {setting(launch) for group in side for launch in group.launches} - {None}
            for side in (ledger.before, ledger.after)
        )
        if olds and news and olds != news:
            return True
    pairs = {old: Pair(old.run, new.run) for old, new in ledger.pairing.matches}
    spoilt = [old for old, pair in pairs.items() if other_device(pair) or has_other_clock(pair) or other_caches(pair)]
    return 2 * ledger.before_runs.time_ns(spoilt) > ledger.before_runs.time_ns(ledger.before)


def _had_other_input(ledger: Ledger) -> bool:
    """Whether a stated problem is gone, most pairs do other work, or most of the time is in those that do less."""
    olds, news = ({group.launches[0].problem_size for group in side} for side in (ledger.before, ledger.after))
    if olds - news and None not in olds | news:
        return True
    less = {old for old, new in ledger.other_work if new.run["duration_ns"] < old.run["duration_ns"]}
    most_time = 2 * ledger.before_runs.time_ns(less) > ledger.before_runs.time_ns(ledger.before)
    return most_time or 2 * len(ledger.other_work) > len(ledger.pairing.matches)


def _find_short_after(ledger: Ledger) -> CaptureDoubt | None:
    """Take launches that went from the middle for an edit, and those at either end, or of most kernels, for a cut."""
    if not ledger.lost:
        return None
    gone = [group for account in ledger.lost for group in account.before if group not in ledger.entries]
    ranks = _list_ranks(ledger.after)
    gone += [one.before[0] for one in ledger.lost if ranks & _list_ranks(one.before) - _list_ranks(one.after) - {None}]
    lacking = tuple(dict.fromkeys(group.name for group in gone))
    paired = [account for account in ledger.accounts if account.entries]
    if _are_most(sum(account in ledger.lost for account in paired), len(paired)):
        return CaptureDoubt("other-span", "after", lacking)
    most = _are_most(len(ledger.lost), sum(bool(account.before) for account in ledger.accounts))
    if most or any(account in ledger.lost for account in _list_ends(ledger)):
        return CaptureDoubt("ends-early" if lacking else "other-span", "after", lacking)
    return None


def _list_ends(ledger: Ledger) -> set[Account]:
    """Find the kernels with which the before's files begin and end.

    Those that the user took out are passed over, and so are renamed ones: what seems their new name may be that of a
    kernel further in. So are cuDNN's conversions, which go once the tensors are in channels_last.
    """
    launches = [
        (launch, account)
        for account in ledger.accounts
        if account in ledger.lost or not account.is_renamed
        for group in account.before
        if group not in ledger.removed and not converts_for_cudnn(group.name)
        for launch in group.launches
    ]
    files = bucket(launches, lambda found: (found[0].source, found[0].rank)).values()
    return {end(found, key=lambda one: one[0].index)[1] for found in files for end in (min, max)}


def _find_short_before(ledger: Ledger) -> CaptureDoubt | None:
    """A few more launches are what a gate is for. More of most kernels, or many new ones at the end, are more steps."""
    counts = [ledger.tally(account) for account in ledger.accounts if account.entries]
    more = sum(new.launches > old.launches for old, new in counts)
    if more == len(counts) > 1 or _are_most(more, len(counts)):
        return CaptureDoubt("other-span", "before")
    placed = {*ledger.entries, *ledger.unbooked, *(group for one in ledger.pairing.fusions for group in one.groups)}
    known = {group.name for group in ledger.before}
    last = takewhile(lambda group: group not in placed, reversed(ledger.after))
    lacking = tuple(dict.fromkeys(group.name for group in last if group.name not in known))[::-1]
    return CaptureDoubt("ends-early", "before", lacking) if len(lacking) >= _FEWEST_FOR_A_TREND else None


def _are_most(some: int, kernels: int) -> bool:
    return kernels >= _FEWEST_FOR_A_TREND and 2 * some > kernels


def _find_all_alike(ledger: Ledger) -> CaptureDoubt | None:
    """See whether nearly all the time is in launches that kept their configuration, and changed as the total did."""
    before_ns, after_ns = (tally.time_ns for tally in ledger.tally(ledger.whole))
    change = math.log(after_ns / before_ns) if before_ns and after_ns else 0
    kernels, alike_ns = set(), 0.0
    for entry in dict.fromkeys(ledger.entries.values()):
        before, after = ledger.tally(entry)
        in_step = abs(math.log(after.each_ns / before.each_ns) - change) < abs(change) / 2
        if in_step and is_one_configuration(entry.matches[0]):
            kernels.add(entry.before[0].name)
            alike_ns += before.time_ns
    return (
        CaptureDoubt("all-alike")
        if len(kernels) >= _FEWEST_FOR_A_TREND and alike_ns > _NEARLY_ALL * before_ns
        else None
    )
