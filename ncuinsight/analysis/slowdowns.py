"""Measures for the gates how much longer the total and each kernel take, on each rank and by every fair reading."""

import statistics
from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from ncuinsight.analysis.configurations import configurations
from ncuinsight.analysis.ledger import Account, Entry, Ledger, jitter_ns
from ncuinsight.analysis.pairing import pair_up
from ncuinsight.analysis.pairing.matching import bucket, is_one_configuration
from ncuinsight.analysis.ranks import split_by_rank
from ncuinsight.analysis.repeats import Group, configuration_key
from ncuinsight.analysis.reruns import line_up
from ncuinsight.model.totals import Reading, Slowdown, percent_longer
from ncuinsight.perf.pair import SINGLE_RUN_NOISE_PCT, Pair
from ncuinsight.perf.run import within

_SAME_CLOCK = 1.01  # a steady clock reads this far apart in two captures
_TYPICAL_OF = 3  # launches, at the least
_ODD = 0.5  # of a typical launch; less is the launches' ordinary spread
_Readings = dict[Reading, tuple[float, ...]]


def measure_ranks(
    ledger: Ledger, names: Mapping[str, str], ignored_ns: float
) -> tuple[tuple[Slowdown, ...], tuple[Slowdown, ...]]:
    """Give the slowdowns of the totals and of the kernels. A job waits for its slowest rank, so none is pooled."""

    def label(groups: Sequence[Group], shapes: Mapping[Group, str]) -> tuple[str, ...]:
        if len(groups) == 1 and shapes[groups[0]]:
            return (f"{names[groups[0].name]} ({shapes[groups[0]]})",)
        return tuple(dict.fromkeys(names[group.name] for group in groups))

    totals, slowdowns = [], []
    for rank, part in _split_ledger(ledger):
        if part.whole.before and part.whole.after:
            totals.append(replace(_measure_total(part, ignored_ns), rank=rank))
        olds, news = configurations(part.before), configurations(part.after)
        for groups, slowdown in _measure_kernels(part, ignored_ns):
            before, after = label(groups.before, olds), label(groups.after, news)
            slowdowns.append(replace(slowdown, rank=rank, before=before, after=after))
    return tuple(totals), tuple(slowdowns)


def _split_ledger(ledger: Ledger) -> Iterator[tuple[str | None, Ledger]]:
    """Set each rank against its namesake, and the others, such as numbered processes, in order of their time."""
    olds, news = split_by_rank(ledger.before), split_by_rank(ledger.after)
    if len(olds) == 1 or len(news) == 1:
        yield None, ledger
        return
    others = (
        sorted((rank for rank in side if rank not in other), key=lambda rank: runs.time_ns(side[rank]))
        for side, other, runs in ((olds, news, ledger.before_runs), (news, olds, ledger.after_runs))
    )
    for old, new in (*((rank, rank) for rank in olds if rank in news), *zip(*others, strict=False)):
        yield new, Ledger(olds[old], news[new], pair_up(olds[old], news[new], ledger.pairing.declared))


def _measure_total(ledger: Ledger, ignored_ns: float) -> Slowdown:
    before = ledger.tally(ledger.whole)[0]
    total = _measure_together(ledger, ledger.whole, ignored_ns)
    less_work_ns = -sum(min(ledger.added_ns(match), 0) for match in ledger.other_work)
    unproven_pct = 100 * (sum(ledger.lost.values()) + less_work_ns) / before.time_ns
    worst_pct = max(total.pct, *(pct for found in total.readings.values() for pct in found))
    readings: _Readings = {**total.readings, "removed": (round(worst_pct + unproven_pct, 9),)}
    if disturbed_ns := sum(_count_disturbed_ns(ledger, entry) for entry in dict.fromkeys(ledger.entries.values())):
        readings["median"] = (percent_longer(before.time_ns - disturbed_ns, before.time_ns * (1 + total.pct / 100)),)
    return replace(total, readings=readings, noise_pct=100 * ledger.noise_ns / before.time_ns)


def _count_disturbed_ns(ledger: Ledger, entry: Entry) -> float:
    """Give the earlier time in odd launches that the after does not repeat. That is no proven saving."""
    before, after = ledger.tally(entry)
    if before.launches < _TYPICAL_OF or not all(map(is_one_configuration, entry.matches)):
        return 0.0
    old_ns = statistics.median(ledger.before_runs.list_launch_times(entry.before))
    new_ns = statistics.median(ledger.after_runs.list_launch_times(entry.after))
    odd_ns = before.launches * ((before.each_ns - old_ns) - max(0.0, after.each_ns - new_ns))
    return odd_ns if odd_ns > _ODD * old_ns > 0 else 0.0


def _measure_kernels(ledger: Ledger, ignored_ns: float) -> Iterator[tuple[Account | Entry, Slowdown]]:
    """Measure each regrouping as a whole, then each pair, then what came against what went elsewhere."""
    regrouped = set[Group]()
    for fusion, together in ledger.regrouped:
        regrouped.update(fusion.groups)
        measure = _measure_replacement if fusion.kind == "replaced" else _measure_together
        yield together, measure(ledger, together, ignored_ns)
    olds, news = (bucket(side, _identify) for side in (ledger.whole.before, ledger.whole.after))
    for entry in dict.fromkeys(ledger.entries.values()):
        if not regrouped.isdisjoint(entry.before):
            continue
        if ledger.is_batched(entry):
            yield entry, _measure_together(ledger, Account(entry.before, entry.after), ignored_ns)
            continue
        # Launches that only one side splits for their work are one pair; the variants of a baseline are several.
        were_split = len(entry.matches) > 1 and all(map(is_one_configuration, entry.matches))
        for pair in [entry] if were_split else [Entry([match], [match[0]], [match[1]]) for match in entry.matches]:
            alike = Account(olds[_identify(pair.before[0])], news[_identify(pair.after[0])])
            yield pair, _measure_pair(ledger, pair, alike, ignored_ns)
    settled = {*regrouped, *ledger.entries, *ledger.removed}
    for account in ledger.accounts:
        before, after = ledger.tally(account)
        if account.entries and after.launches <= before.launches and not settled.issuperset(account.after):
            # Launches moved to another shape, which may come from another input.
            slowdown = _measure_together(ledger, account, ignored_ns)
            yield account, replace(slowdown, readings={**slowdown.readings, "work": (min(slowdown.pct, 0),)})
    gone, come = ([one for one in side if one not in settled] for side in (ledger.whole.before, ledger.whole.after))
    if gone and come:
        left = Account(gone, come)
        yield left, _measure_replacement(ledger, left, ignored_ns, in_place=False)


def _identify(group: Group) -> Hashable:
    return group.name, configuration_key(group.launches[0])


def _measure_pair(ledger: Ledger, pair: Entry, alike: Account, ignored_ns: float) -> Slowdown:
    """Go by the median launch, which a cold start does not move. `alike` is all of the pair's configurations."""
    before, after = ledger.tally(pair)
    runs = Pair(pair.before[0].run, pair.after[0].run)
    medians = runs.before["duration_ns"], runs.after["duration_ns"]
    mean = len(pair.matches) > 1 or not all(medians)
    old_ns, new_ns = (before.each_ns, after.each_ns) if mean else medians
    pct = percent_longer(old_ns, new_ns)
    olds = ledger.before_runs.list_launch_times(pair.before, mean=mean)
    readings = _read_runs(ledger, pair, olds, ledger.after_runs.list_launch_times(pair.after, mean=mean))
    old, new = ledger.tally(alike)
    if old.launches == new.launches > 1:  # a few launches may be slower, and the median not
        totals = line_up(ledger.before_runs.list_totals(alike.before), ledger.after_runs.list_totals(alike.after))
        readings["launches"] = (max([pct, *(percent_longer(*run) for run in totals if run[0])]),)
    if len(pair.matches) > 1:  # one disturbed launch before may outweigh all the others
        typical = ledger.before_runs.list_launch_times(pair.before), ledger.after_runs.list_launch_times(pair.after)
        readings["median"] = (max(pct, percent_longer(*map(statistics.median, typical))),)
    if pair.matches[0] in ledger.other_work and not is_one_configuration(pair.matches[0]):
        readings["work"] = (0,)
    noise_pct = 100 * ledger.launch_noise_ns(pair) / before.each_ns
    if not mean and ledger.before_runs.count == ledger.after_runs.count == 1:
        noise_pct = max(noise_pct, runs.noise_pct)
    launches = min(before.launches, after.launches)
    return Slowdown(pct, readings, noise_pct, 100 * max(jitter_ns(launches), ignored_ns / launches) / old_ns)


def _measure_together(ledger: Ledger, part: Account, ignored_ns: float) -> Slowdown:
    before, after = ledger.tally(part)
    olds, news = ledger.before_runs.list_totals(part.before), ledger.after_runs.list_totals(part.after)
    return Slowdown(
        pct=percent_longer(before.time_ns, after.time_ns),
        readings=_read_runs(ledger, part, olds, news),
        noise_pct=max(SINGLE_RUN_NOISE_PCT, 100 * ledger.spread_ns(part) / before.time_ns),
        least_pct=100 * max(jitter_ns(after.launches) * after.launches, ignored_ns) / before.time_ns,
    )


def _measure_replacement(ledger: Ledger, part: Account, ignored_ns: float, *, in_place: bool = True) -> Slowdown:
    """Let no kernel that went cover for one that came, since which stands for which is not known.

    Unless they are in one place, they may also have nothing to do with each other.
    """
    slowdown = _measure_together(ledger, part, ignored_ns)
    olds = sorted(ledger.before_runs.time_ns([group]) for group in part.before)
    news = sorted(ledger.after_runs.time_ns([group]) for group in part.after)
    worst_pct = max(slowdown.pct, *(percent_longer(*times) for times in line_up(olds, news)))
    return replace(slowdown, readings={**slowdown.readings, "replaced": (worst_pct,) if in_place else (0, worst_pct)})


def _read_runs(ledger: Ledger, part: Account | Entry, olds: Sequence[float], news: Sequence[float]) -> _Readings:
    """Set the runs against each other in order of their time, and count them in cycles too if the clock differs.

    At equal clocks, the change would lie between the one in time and the one in cycles.
    """
    ratios = [new / old for old, new in line_up(olds, news) if old]
    ends, clock = (min(ratios), max(ratios)), _compare_clocks(ledger, part)
    readings: _Readings = {"runs": tuple(percent_longer(1, ratio) for ratio in ends)}
    if not within(clock, _SAME_CLOCK):
        readings["clock"] = tuple(percent_longer(1, ratio * clock) for ratio in ends)
    return readings


def _compare_clocks(ledger: Ledger, part: Account | Entry) -> float:
    """Divide the later SM clock by the earlier, kernel by kernel: one that draws more power runs at a lower one."""
    longest = max(part.before, key=lambda group: group.total_ns or 0)
    formers = [ledger.entries[group].before[0] if group in ledger.entries else longest for group in part.after]
    weights = [(group.total_ns or 0) * (group in ledger.entries) for group in part.after]
    ratios = [_compare_clock(Pair(old.run, new.run)) for old, new in zip(formers, part.after, strict=True)]
    return statistics.fmean(ratios, weights if any(weights) else None)


def _compare_clock(pair: Pair) -> float:
    if pair.has("sm_clock_hz"):
        return pair.change("sm_clock_hz") or 1
    cycles = pair.change("elapsed_cycles")
    return cycles * pair.speedup if cycles and pair.speedup else 1
