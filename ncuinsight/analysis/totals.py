"""The change in an application's kernel time, and each kernel's contribution to it."""

import math
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ncuinsight.analysis.doubts import find_doubt, is_damaged
from ncuinsight.analysis.ledger import Account, Ledger
from ncuinsight.analysis.pairing import Match
from ncuinsight.analysis.pairing.words import find_new_operations
from ncuinsight.analysis.selection import Selection
from ncuinsight.analysis.slowdowns import measure_ranks
from ncuinsight.model.names.short import family_key, short_names
from ncuinsight.model.results import Outcome
from ncuinsight.model.totals import Application, CaptureDoubt, Contribution, Movement, Regrouping

_SHORT = ("incomplete", "missing-rank", "ends-early")


def rank_accounts(ledger: Ledger) -> list[Account]:
    """Sort the accounts by their effect on the total, the largest first."""

    def effect(account: Account) -> float:
        before, after = ledger.tally(account)
        return abs(after.time_ns - before.time_ns)

    return sorted(ledger.accounts, key=effect, reverse=True)


def find_main_match(ledger: Ledger, account: Account) -> Match | None:
    """Find the pair that accounts for most of the change in the time that the kernel's launches take."""
    if not account.entries:
        return None
    effects = {entry: ledger.from_duration_ns(entry) for entry in account.entries}
    direction = math.copysign(1, sum(effects.values()))
    entry = max(effects, key=lambda entry: direction * effects[entry])
    return max(entry.matches, key=lambda match: direction * ledger.added_ns(match))


def add_up(
    ledger: Ledger, selections: Sequence[Selection], ignored_ns: float, matches: Sequence[Match] = ()
) -> Application | None:
    """Give the totals, or None where a side has no durations. `matches` are those of the report, in its order."""
    if not ledger.whole.before or not ledger.whole.after:
        return None
    accounts = rank_accounts(ledger)
    places = {match: place for place, match in enumerate(matches)}
    names = short_names(group.name for group in (*ledger.before, *ledger.after))
    contributions = [_make_contribution(ledger, account, names, places, ignored_ns) for account in accounts]
    regroupings = list(_list_regroupings(ledger, accounts))
    for place, regrouping in enumerate(regroupings):
        for member in regrouping.members:
            contributions[member] = replace(contributions[member], regrouping=place)
    before, after = (tally.time_ns for tally in ledger.tally(ledger.whole))
    doubt = find_doubt(ledger, *selections)
    totals, slowdowns = measure_ranks(ledger, names, ignored_ns)
    return Application(
        before_ns=before,
        after_ns=after,
        noise_pct=100 * ledger.noise_ns / before,
        outcome=_name_outcome(after - before, ledger.noise_ns, ignored_ns, doubt),
        contributions=tuple(contributions),
        regroupings=tuple(regroupings),
        before_runs=ledger.before_runs.count,
        after_runs=ledger.after_runs.count,
        complete=not any(map(is_damaged, selections)) and (doubt is None or doubt.kind not in _SHORT),
        leads=not _is_one_kernel(ledger.whole, len(accounts)) or (doubt is not None and doubt.kind == "missing-rank"),
        doubt=doubt,
        ignored_ns=ignored_ns,
        totals=totals,
        slowdowns=slowdowns,
    )


def _name_outcome(delta_ns: float, noise_ns: float, ignored_ns: float, doubt: CaptureDoubt | None) -> Outcome:
    """Under a doubt the totals do not compare, unless the after is slower though it holds too little."""
    outcome: Outcome = "slower" if delta_ns > 0 else "faster"
    if round(abs(delta_ns), 6) <= round(noise_ns, 6) or abs(delta_ns) < ignored_ns:
        outcome = "unchanged"
    if doubt is None or doubt.kind == "all-alike" or (doubt.side == "after" and outcome == "slower"):
        return outcome
    return "incomparable"


def _is_one_kernel(whole: Account, accounts: int) -> bool:
    """Whether one configuration faces others of its kernel or template, which are alternatives, not parts of a run."""
    if min(len(whole.before), len(whole.after)) > 1:
        return False
    return accounts == 1 or len({family_key(group.name) for group in (*whole.before, *whole.after)}) == 1


def _make_contribution(
    ledger: Ledger,
    account: Account,
    names: Mapping[str, str],
    places: Mapping[Match, int],
    ignored_ns: float,
) -> Contribution:
    before, after = ledger.tally(account)
    first, last = (side[0] for side in (account.before or account.after, account.after or account.before))
    main = find_main_match(ledger, account)
    contribution = Contribution(
        before=account.before[0].name if account.before else None,
        after=account.after[0].name if account.after else None,
        short_name=names[last.name],
        former_short_name=names[first.name] if names[first.name] != names[last.name] else None,
        before_ns=before.time_ns,
        after_ns=after.time_ns,
        before_launches=before.launches,
        after_launches=after.launches,
        from_launches_ns=after.time_ns - before.time_ns - sum(map(ledger.from_duration_ns, account.entries)),
        change="unchanged",
        paired_by=ledger.pairing.matches[main] if main else (),
        new_operations=find_new_operations(first.name, last.name),
        comparison=places.get(main) if main else None,
    )
    if abs(contribution.from_launches_ns) < 1e-6 * before.time_ns:  # floating-point residue
        contribution = replace(contribution, from_launches_ns=0.0)
    noise_ns = max(abs(ledger.drift_ns[account]), ledger.spread_ns(account)) + 1e-6 * before.time_ns
    if abs(contribution.delta_ns) < ignored_ns or (main and abs(contribution.delta_ns) <= noise_ns):
        return contribution
    return replace(contribution, change=_name_change(contribution))


def _name_change(entry: Contribution) -> Movement:
    if entry.before is None:
        return "added"
    if entry.after is None:
        return "removed"
    if entry.before_launches != entry.after_launches and abs(entry.from_launches_ns) > abs(entry.from_duration_ns):
        if entry.after_launches > entry.before_launches:
            return "more-launches"
        return "fewer-launches"
    return "slower" if entry.delta_ns > 0 else "faster"


def _list_regroupings(ledger: Ledger, accounts: Sequence[Account]) -> Iterator[Regrouping]:
    places = {group: place for place, account in enumerate(accounts) for group in (*account.before, *account.after)}
    for fusion in ledger.pairing.fusions:
        if all(group in places for group in fusion.groups):
            members = sorted({places[group] for group in fusion.groups})
            befores, afters = zip(*(ledger.tally(accounts[place]) for place in members), strict=True)
            before_ns, after_ns = (sum(tally.time_ns for tally in side) for side in (befores, afters))
            yield Regrouping(fusion.kind, tuple(members), before_ns, after_ns)
