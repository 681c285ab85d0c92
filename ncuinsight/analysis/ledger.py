"""Books every launch of a before and an after to one kernel's account, so that the accounts add up to the totals."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct, field

from ncuinsight.analysis.pairing import Fusion, Match, Pairing
from ncuinsight.analysis.pairing.matching import take_best
from ncuinsight.analysis.pairing.renames import are_strangers
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.reruns import Runs, find_runs, has_other_input, measure_spread
from ncuinsight.perf.measures import THREADS
from ncuinsight.perf.pair import LEAST_NOISE_PCT, SINGLE_RUN_NOISE_PCT, Pair
from ncuinsight.perf.run import within
from ncuinsight.perf.work import SAME_COUNT

_JITTER_NS = 500  # one launch of an unchanged kernel of a few microseconds differs by up to this between captures


def jitter_ns(launches: float) -> float:
    """Give the noise in the typical time of so many launches that does not shrink with their length."""
    return _JITTER_NS / math.sqrt(max(launches, 1))


class Tally(Struct, frozen=True):
    """The time and the launches of some groups in a mean run."""

    time_ns: float
    launches: float

    @property
    def each_ns(self) -> float:
        return self.time_ns / self.launches


class Entry(Struct, eq=False):
    """Matched launches: one pair of groups, and any others that were split from them or are their variants."""

    matches: list[Match]
    before: list[Group]
    after: list[Group]


class Account(Struct, eq=False):
    """A kernel, or a kernel and its new name. `before` and `after` hold all its groups, matched or not."""

    before: list[Group] = field(default_factory=list)
    after: list[Group] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_renamed(self) -> bool:
        return bool(self.before and self.after) and self.before[0].name != self.after[0].name


class Ledger(Struct, frozen=True, dict=True):
    """Groups that add no time to a mean run are on no account, and neither are their counterparts."""

    before: Sequence[Group]
    after: Sequence[Group]
    pairing: Pairing
    _tallies: dict[Account | Entry, tuple[Tally, Tally]] = field(default_factory=dict)

    @cached_property
    def before_runs(self) -> Runs:
        return find_runs(self.before)

    @cached_property
    def after_runs(self) -> Runs:
        return find_runs(self.after)

    @property
    def is_repeated(self) -> bool:
        return min(self.before_runs.count, self.after_runs.count) > 1

    @cached_property
    def entries(self) -> dict[Group, Entry]:
        timed = [match for match in self.pairing.matches if self._timeless.isdisjoint(match)]
        entries = {}
        for old, new in take_best(timed):
            entries[old] = entries[new] = Entry([(old, new)], [old], [new])
        for old, new in timed:
            if old not in entries and old.name == entries[new].before[0].name:
                entries[old] = entries[new]
                entries[old].before.append(old)
                entries[old].matches.append((old, new))
            elif new not in entries and new.name == entries[old].after[0].name:
                entries[new] = entries[old]
                entries[new].after.append(new)
                entries[new].matches.append((old, new))
        return entries

    @cached_property
    def _timeless(self) -> set[Group]:
        sides = (self.before, self.before_runs), (self.after, self.after_runs)
        return {group for groups, runs in sides for group in groups if not runs.time_ns([group])}

    @cached_property
    def unbooked(self) -> set[Group]:
        partners = {group for match in self.pairing.matches if not self._timeless.isdisjoint(match) for group in match}
        return self._timeless | (partners - self.entries.keys())

    @cached_property
    def accounts(self) -> list[Account]:
        accounts: dict[tuple[str | None, str | None], Account] = {}
        for entry in dict.fromkeys(self.entries.values()):
            account = accounts.setdefault((entry.before[0].name, entry.after[0].name), Account())
            account.entries.append(entry)
            account.before += entry.before
            account.after += entry.after
        # A shape that one side lacks is a launch more or less of its kernel, where that has an account.
        olds, news = (
            [group for group in side if group not in self.entries and group not in self.unbooked]
            for side in (self.before, self.after)
        )
        on_both_sides = {group.name for group in olds} & {group.name for group in news}
        keys = [*((name, name) for name in on_both_sides), *sorted(accounts, key=lambda key: key[0] == key[1])]
        by_old_name, by_new_name = ({key[side]: key for key in keys} for side in (0, 1))
        for group in olds:
            accounts.setdefault(by_old_name.get(group.name, (group.name, None)), Account()).before.append(group)
        for group in news:
            accounts.setdefault(by_new_name.get(group.name, (None, group.name)), Account()).after.append(group)
        return list(accounts.values())

    @cached_property
    def whole(self) -> Account:
        return Account(
            before=[group for account in self.accounts for group in account.before],
            after=[group for account in self.accounts for group in account.after],
        )

    @cached_property
    def regrouped(self) -> list[tuple[Fusion, Account]]:
        """Each fusion, with its groups by side."""
        olds = set(self.before)
        return [
            (fusion, Account([one for one in groups if one in olds], [one for one in groups if one not in olds]))
            for fusion in self.pairing.fusions
            if self.unbooked.isdisjoint(groups := fusion.groups)
        ]

    @cached_property
    def other_work(self) -> set[Match]:
        """The pairs that seem to have had another input or job, but for those that the user named as one."""
        return {
            (old, new)
            for (old, new), basis in self.pairing.matches.items()
            if old in self.entries and new in self.entries and basis != ("user",)
            if (has_other_input(Pair(old.run, new.run)) and not self.is_batched(self.entries[old]))
            or ("only-kernel" in basis and are_strangers((old, new)))
        }

    @cached_property
    def removed(self) -> set[Group]:
        """The groups of the kernels that the user launches less often on purpose."""
        names = set(self.pairing.declared.removed)
        return {group for group in self.before if group.name in names}

    @cached_property
    def lost(self) -> dict[Account, float]:
        """The kernels that are launched less often or not at all, and the time that this takes off the total.

        A capture that misses launches looks just the same, so it takes the names or the user to show that they went.
        """
        accounted = set(self.removed)
        shares: dict[Group, float] = {}
        for fusion, together in self.regrouped:
            before, after = self.tally(together)
            if fusion.kind != "replaced" or after.launches >= before.launches:
                accounted.update(together.before)
            else:  # what came in their place took over some of their time
                shares |= dict.fromkeys(together.before, max(0.0, 1 - after.time_ns / before.time_ns))
        lost = {}
        for account in self.accounts:
            before, after = self.tally(account)
            gone = [group for group in account.before if group not in accounted and group not in self.entries]
            lost_ns = sum(self.before_runs.time_ns([group]) * shares.get(group, 1) for group in gone)
            fewer = [
                (old.launches - new.launches) * old.each_ns
                for entry in account.entries
                if accounted.isdisjoint(entry.before) and not self.is_batched(entry)
                for old, new in [self.tally(entry)]
                if new.launches < old.launches
            ]
            if after.launches < before.launches and (gone or fewer):
                lost[account] = lost_ns + sum(fewer)
        return lost

    def is_batched(self, entry: Entry) -> bool:
        """Whether fewer, larger launches start as many threads in all."""
        before, after = self.tally(entry)
        times_fewer = before.launches / after.launches
        growth = Pair(entry.before[0].run, entry.after[0].run).change(THREADS) or 1
        return times_fewer > 1 and not within(growth, SAME_COUNT) and within(growth / times_fewer, SAME_COUNT)

    def tally(self, part: Account | Entry) -> tuple[Tally, Tally]:
        if part not in self._tallies:
            self._tallies[part] = (
                Tally(self.before_runs.time_ns(part.before), self.before_runs.launches(part.before)),
                Tally(self.after_runs.time_ns(part.after), self.after_runs.launches(part.after)),
            )
        return self._tallies[part]

    def from_duration_ns(self, entry: Entry) -> float:
        """Give the time that the later launches gained or lost by each taking another time."""
        before, after = self.tally(entry)
        return (after.each_ns - before.each_ns) * after.launches

    def added_ns(self, match: Match) -> float:
        """Give the time that the typical launch gained, over all the launches that the two groups have in common."""
        old, new = match
        launches = min(self.before_runs.launches([old]), self.after_runs.launches([new]))
        return (new.run["duration_ns"] - old.run["duration_ns"]) * launches

    def launch_noise_ns(self, entry: Entry) -> float:
        """Give how far a rerun could move the mean time of these launches.

        The spread within a run plays no part: launches of many sizes vary widely, and their sum does not.
        """
        before, after = self.tally(entry)
        one_pct_ns = min(before.each_ns, after.each_ns) / 100
        spread_ns = measure_spread(
            self.before_runs.list_launch_times(entry.before, mean=True),
            self.after_runs.list_launch_times(entry.after, mean=True),
        )
        least_ns = SINGLE_RUN_NOISE_PCT * one_pct_ns
        if self.is_repeated:  # a few runs may lie close by chance, and among many kernels some do
            least_ns = min(least_ns, LEAST_NOISE_PCT * one_pct_ns + 2 * spread_ns)
        rounding_ns = Pair(entry.before[0].run, entry.after[0].run).rounding_pct * one_pct_ns
        return max(least_ns, rounding_ns, jitter_ns(min(before.launches, after.launches)), spread_ns)

    @cached_property
    def drift_ns(self) -> dict[Account, float]:
        """For each account, the sum of its differences that are each within their noise."""

        def is_noise(entry: Entry) -> bool:
            before, after = self.tally(entry)
            return round(abs(after.each_ns - before.each_ns), 6) <= round(self.launch_noise_ns(entry), 6)

        return {one: sum(map(self.from_duration_ns, filter(is_noise, one.entries))) for one in self.accounts}

    def spread_ns(self, account: Account) -> float:
        before, after = self.before_runs.list_totals(account.before), self.after_runs.list_totals(account.after)
        return measure_spread(before or [0.0], after or [0.0])

    @cached_property
    def noise_ns(self) -> float:
        """How far the total could move in a rerun.

        Several runs a side show it. Otherwise the kernels that changed beyond their own noise must move the total by
        the least drift between two processes, whatever the others add up to.
        """
        least_ns = LEAST_NOISE_PCT * self.tally(self.whole)[0].time_ns / 100
        if not self.is_repeated:
            least_ns += abs(sum(self.drift_ns.values()))
        return max(least_ns, self.spread_ns(self.whole))
