"""The report on one set of inputs: its kernels, and the variants and sweeps among them."""

from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.analysis.application import range_totals
from ncuinsight.analysis.assemble import Side, choose_detailed, gather_results, judge_kernels, judge_matches, total_time
from ncuinsight.analysis.contests import is_benchmark, rank_versions, rival_matches, tuning_sets, with_contests
from ncuinsight.analysis.contrast import contrast
from ncuinsight.analysis.input_warnings import notices_on_order, notices_on_pairing
from ncuinsight.analysis.pairing import Match
from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.reruns import warn_of_added_runs
from ncuinsight.analysis.sweeps import by_warps, sweep_of, telling_pair
from ncuinsight.analysis.variants import are_versions, is_guess, variant_sets
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.versions import job_named_by
from ncuinsight.model.profile import UNNAMED_KERNEL, Launch, Profile
from ncuinsight.model.report import Results

_LEAST_VARIANT_SHARE = 0.6  # variants that take this share of the kernel time are what the input is about


def triage(side: Side, top: int) -> Results:
    groups = side.selection.groups
    benchmark = is_benchmark(groups)
    if benchmark:
        sets = tuning_sets(groups)
    else:
        sets = sorted(variant_sets(groups), key=lambda found: -total_time(found))
        if sides := _split_versions(side, sets):
            return contrast(*sides, top)
    swept = [points for variants in sets if len(points := by_warps(variants)) > 2]
    rivals = rival_matches(groups) if benchmark else []
    tuned = [_match_in(variants) for variants in sets]
    matches = rivals + tuned
    known = [variants for variants in sets if not is_guess(variants)]
    kernels, samples = judge_kernels([side], choose_detailed(matches, groups, top), known)
    guessed = set(filter(is_guess, tuned))
    judged = judge_matches(matches, kernels, samples, top, lambda match: "likely" if match in guessed else "confirmed")
    comparisons = dict(zip(matches, judged, strict=True))
    sweeps = tuple(sweep_of(points, kernels, comparisons[telling_pair(points)]) for points in swept)
    notices = [*notices_on_pairing(_named_apart(tuned), (), by_user=False), *notices_on_order(tuned)]
    results = gather_results([side], kernels, notices)
    results = replace(results, comparisons=tuple(comparisons.values()), sweeps=sweeps, ranges=range_totals(kernels))
    if len(groups) == 1 and not any(advice.pattern.estimate for advice in results.triage.advice):
        return replace(results, focus="kernel", answer=results.kernels[0].answer)
    if benchmark:
        return with_contests(results, kernels, inferred=len(known) < len(sets))
    if not sets or sum(map(total_time, sets)) < _LEAST_VARIANT_SHARE * total_time(groups):
        return replace(results, warnings=(*results.warnings, *warn_of_added_runs(groups)))
    if swept and swept[0][0] in sets[0]:
        return replace(results, focus="sweep", answer=sweeps[0].answer, quoted=sweeps[0].explained)
    if len(sets[0]) > 2:
        return rank_versions(results, sets[0], kernels)
    main = results.comparisons[0]
    if main.outcome == "unchanged" and not main.causes and len(results.sources) == 1 and not are_versions(*matches[0]):
        return results  # two instances of a template that happen to take as long
    return replace(results, focus="comparison", answer=main.answer, quoted=main)


def _split_versions(side: Side, sets: Sequence[Sequence[Group]]) -> tuple[Side, Side] | None:
    """Part an input that sets out two versions whose kernels do not pair off, as only their totals compare."""
    whole = side.selection
    versions = {group.run.launch.version for group in whole.groups}
    if versions != {0, 1} or sum(map(len, sets)) == len(whole.groups):
        return None

    def take(version: int, profile: Profile, failed: tuple[Launch, ...]) -> Side:
        groups = [group for group in whole.groups if group.run.launch.version == version]
        launches = tuple(launch for launch in profile.launches if launch.version == version)
        input_ns = sum((launch.get("duration_ns") or 0) * launch.invocations for launch in launches)
        part = replace(whole, profile=replace(profile, launches=launches), groups=groups, input_ns=input_ns)
        return replace(side, selection=replace(part, failed=failed))

    return take(0, whole.profile, ()), take(1, replace(whole.profile, sources=()), whole.failed)


def _named_apart(matches: Sequence[Match]) -> list[Match]:
    """Those whose names differ by more than a version."""
    named = [match for match in matches if UNNAMED_KERNEL not in {group.name for group in match}]
    return [match for match in named if len({job_named_by(function_name(group.name)) for group in match}) > 1]


def _match_in(variants: Sequence[Group]) -> Match:
    points = by_warps(variants)
    if len(points) > 2:
        return telling_pair(points)
    return variants[0], min(variants[1:], key=lambda group: group.run["duration_ns"])
