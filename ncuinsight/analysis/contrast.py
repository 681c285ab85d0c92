"""The report on a before and an after."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ncuinsight.analysis.assemble import Side, choose_detailed, gather_results, judge_kernels, judge_matches, total_time
from ncuinsight.analysis.input_warnings import notices_on_pairing
from ncuinsight.analysis.ledger import Ledger, jitter_ns
from ncuinsight.analysis.pairing import Declared, Match, Pairing, pair_up
from ncuinsight.analysis.pairing.renames import are_strangers
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.reruns import pool_reruns
from ncuinsight.analysis.totals import add_up
from ncuinsight.explain.totals import comparison_answer, find_quoted_pair
from ncuinsight.model.findings import Confidence
from ncuinsight.model.profile import Notice
from ncuinsight.model.report import Results
from ncuinsight.model.results import Comparison, Unmatched
from ncuinsight.model.totals import Application, Basis
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.work import compare_work


def contrast(
    before: Side,
    after: Side,
    top: int,
    declared: Declared | None = None,
    ignored_ns: float = 0.0,
    *,
    only_changed: bool = False,
) -> Results:
    """A change in time of under `ignored_ns` counts as none.

    Judging a kernel is most of the work. With `only_changed`, the others are in the totals alone.
    """
    sides = [replace(side, selection=pool_reruns(side.selection)) for side in (before, after)]
    old, new = (side.selection.groups for side in sides)
    pairing = pair_up(old, new, declared and declared.resolve(old, new))
    matches = sorted(pairing.matches, key=_importance, reverse=True)
    matched = {group for match in matches for group in match}
    ledger, selections = Ledger(old, new, pairing), [side.selection for side in sides]
    if only_changed:
        moved = {match[0].name for match in matches if _has_moved(ledger, match)}
        matches = [match for match in matches if match is matches[0] or match[0].name in moved]
        unjudged = matched.difference(*matches)
        old, new = ([group for group in groups if group not in unjudged] for groups in (old, new))
        sides = [
            replace(side, selection=replace(side.selection, groups=groups))
            for side, groups in zip(sides, (old, new), strict=True)
        ]
    kernels, samples = judge_kernels(sides, choose_detailed(matches, [*old, *new], top), matches)
    judged = judge_matches(matches, kernels, samples, top, lambda match: _trust(match, pairing.matches[match]))
    comparisons = {
        match: replace(one, paired_by=pairing.matches[match]) for match, one in zip(matches, judged, strict=True)
    }
    unmatched = {group: Unmatched("before", kernels[group]) for group in old if group not in matched}
    unmatched |= {group: Unmatched("after", kernels[group]) for group in new if group not in matched}
    results = gather_results(sides, kernels, _warn_of_pairing(pairing, unmatched))
    application = add_up(ledger, selections, ignored_ns, matches)
    return replace(
        results,
        focus="comparison" if comparisons else results.focus,
        answer=comparison_answer(application, list(comparisons.values())),
        comparisons=tuple(comparisons.values()),
        unmatched=tuple(unmatched.values()),
        application=application,
        quoted=_find_quoted(application, list(comparisons.values())),
    )


def _has_moved(ledger: Ledger, match: Match) -> bool:
    if (entry := ledger.entries.get(match[0])) is None:
        return False
    before, after = ledger.tally(entry)
    return abs(after.each_ns - before.each_ns) > ledger.launch_noise_ns(entry)


def _trust(match: Match, basis: tuple[Basis, ...]) -> Confidence:
    """Say how sure it is that the two are versions of one kernel."""
    if "only-kernel" in basis and are_strangers(match):
        return "possible"
    return "likely" if {"order", "shape"}.issuperset(basis) else "confirmed"


def _find_quoted(application: Application | None, comparisons: Sequence[Comparison]) -> Comparison | None:
    if application and application.leads:
        return find_quoted_pair(application, comparisons)
    return next(iter(comparisons), None)


def _warn_of_pairing(pairing: Pairing, unmatched: Mapping[Group, Unmatched]) -> Iterator[Notice]:
    """--pair is of no use for a kernel that was fused, or for another shape of one that has its counterpart."""
    placed = {group.name for match in pairing.matches for group in match}
    placed |= {group.name for fusion in pairing.fusions if fusion.kind != "replaced" for group in fusion.groups}
    placed |= set(pairing.declared.removed)
    lost = [entry for group, entry in unmatched.items() if group.name not in placed]
    lone = [match for match, basis in pairing.matches.items() if "only-kernel" in basis]
    return notices_on_pairing(lone, lost, by_user=False)


def _importance(match: Match) -> tuple[int, float]:
    """Pairs in which something happened come first, by the time at stake, and then those of two problem sizes."""
    before, after = match
    pair = Pair(before.run, after.run)
    if pair.speedup is None:
        return 0, total_time(match)
    gained = abs(before.run["duration_ns"] - after.run["duration_ns"])
    if pair.same_configuration and (pair.timing == "unchanged" or gained <= jitter_ns(min(before.count, after.count))):
        return 0, total_time(match)
    if not pair.same_configuration and compare_work(pair).verdict == "different":
        return 1, gained * after.count
    missed = pair.missed_share * pair.low["duration_ns"] * (1 - 1 / pair.expected)
    return 2, (gained + missed) * after.count
