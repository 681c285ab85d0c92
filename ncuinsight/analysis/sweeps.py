"""Three or more configurations of one kernel: where the gain ends, and which is fastest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ncuinsight.analysis.configurations import telling_traits
from ncuinsight.analysis.repeats import Group
from ncuinsight.explain.configurations import describe_traits
from ncuinsight.explain.sweeps import ShapeKind, SweepShape, describe_sweep
from ncuinsight.gpu.architectures import architecture_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.results import Comparison, KernelResult, Sweep, SweepPoint

_USERS_OWN = {"label", "settings", "ranges"}
_PLATEAU = 1.05  # the knee is the fewest warps that come this near the best time


def by_warps(variants: Sequence[Group]) -> list[Group]:
    """The variants whose occupancy is known, by rising warps and then block size."""
    known = [group for group in variants if _warps(group)]
    return sorted(known, key=lambda group: (_warps(group), group.run.get("block_size") or 0))


def telling_pair(points: Sequence[Group]) -> tuple[Group, Group]:
    """The step that explains the curve. One of its ends is the point to use."""
    _, start, end = _telling_step(points)
    return start, end


def sweep_of(groups: Sequence[Group], results: Mapping[Group, KernelResult], explained: Comparison) -> Sweep:
    """`explained` is the comparison of the telling pair."""
    names = _find_own_names(groups, results)
    settings = names or _describe_settings(groups, results)
    points = {
        group: SweepPoint(_warps(group), _duration(group), results[group], setting)
        for group, setting in zip(groups, settings, strict=True)
    }
    kind, start, end = _telling_step(groups)
    shape = SweepShape(kind, points[start], points[end])
    answer = describe_sweep(list(points.values()), shape, explained, named=bool(names))
    knee, best = points[_knee(groups)], points[min(groups, key=_duration)]
    return Sweep(tuple(points.values()), knee, best, answer, shape.choice, explained)


def _telling_step(points: Sequence[Group]) -> tuple[ShapeKind, Group, Group]:
    """A loss past the fastest point, or else a plateau, unless another block size is far worse; or else the rise."""
    knee, best, slowest = _knee(points), min(points, key=_duration), max(points, key=_duration)
    near_best = _PLATEAU * _duration(best)
    past_best = points[points.index(best) + 1 :]
    resized = slowest.run.get("block_size") != best.run.get("block_size") and _duration(slowest) > near_best
    if resized and slowest not in past_best:
        return "rises", slowest, best
    worst = max(past_best, key=_duration, default=best)
    if _duration(worst) > near_best:
        return "falls", best, worst
    past_knee = points[points.index(knee) + 1 :]
    if past_knee and all(_duration(point) <= near_best for point in past_knee):
        return "levels", knee, past_knee[-1]
    return "rises", slowest, best


def name_variants(groups: Sequence[Group], results: Mapping[Group, KernelResult]) -> list[str]:
    """Give each variant the name that its user knows it by, or else what sets it apart."""
    return _find_own_names(groups, results) or [describe_traits(traits) for traits in telling_traits(groups)]


def _find_own_names(groups: Sequence[Group], results: Mapping[Group, KernelResult]) -> list[str]:
    """The labels, functions or files that name each variant; empty where they do not."""
    telling = telling_traits(groups)
    if all(traits and traits.keys() <= _USERS_OWN for traits in telling):
        return [describe_traits(traits) for traits in telling]
    names = [[function_name(group.name) for group in groups]]
    if len({group.run.launch.version for group in groups} - {None}) == len(groups):
        names.append([results[group].origin for group in groups])
    return next((found for found in names if len(set(found)) == len(groups)), [])


def _describe_settings(groups: Sequence[Group], results: Mapping[Group, KernelResult]) -> list[str]:
    """What tells each point from the others beside its warps."""
    by_name = defaultdict(list)
    for group in groups:
        by_name[group.name].append(group)
    settings = {}
    for siblings in by_name.values():
        for group, traits in zip(siblings, telling_traits(siblings), strict=True):
            traits.pop("warps", None)
            name = results[group].short_name if len(by_name) > 1 else ""
            settings[group] = ", ".join(filter(None, (name, describe_traits(traits))))
    return [settings[group] for group in groups]


def _knee(points: Sequence[Group]) -> Group:
    fastest = min(map(_duration, points))
    return next(point for point in points if _duration(point) <= _PLATEAU * fastest)


def _warps(group: Group) -> int:
    """The warps that fit; for a table that does not say, those that were resident."""
    run = group.run
    if warps := run.warps or run.get("achieved_warps_per_sm"):
        return round(warps)
    if run.launch.trial and run.has("achieved_occupancy_pct") and (architecture := architecture_of(run.launch)):
        return round(architecture.max_warps * run["achieved_occupancy_pct"] / 100)
    return 0


def _duration(group: Group) -> float:
    return group.run["duration_ns"]
