"""The time that a program takes without ncu, from a trace, a summary or the user's clock."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from ncuinsight.analysis.application.cold_launches import ADDED_BY_NCU_NS, times_without_ncu
from ncuinsight.analysis.repeats import Group, group_repeats
from ncuinsight.analysis.selection import Selection
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.operations import operation_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.spelling import kernel_name, name_key
from ncuinsight.model.profile import Launch, Notice, Timeline
from ncuinsight.model.quantities import counted, percent, quantity
from ncuinsight.model.triage import StepTime

_FARTHEST = 3  # cold caches and locked clocks make a launch no more than this many times as long, but for a short one
_SHORT_NS = 5000
_SAME_GRID = 0.2
_INFLATED = 1.2
_OVERLAP = 1.15  # a step may be this much shorter than its kernels' time before something is amiss
_FILTER = re.compile(r" (-k|--kernel-(name|id|regex)[ =]|--filter-mode[ =]+per-launch)")


def with_real_times(selection: Selection, step_ns: float | None, *, whole: bool) -> Selection:
    """Give each group the launches that a tracer saw of it. With `whole`, those that ncu left out become groups."""
    profile, groups = selection.profile, selection.groups
    timeline = profile.timeline or Timeline()
    timeline = replace(timeline, step_ns=step_ns or timeline.step_ns)
    if not timeline.launches or timeline.launches[0].source == profile.launches[0].source:
        return replace(selection, profile=replace(profile, timeline=timeline))
    traced, left = defaultdict[Group, list[Launch]](list), list(timeline.launches)
    for spelling in (_exact_names, _loose_names):
        left = list(_assign(left, [group for group in groups if group not in traced], spelling, traced))
    source, absent = timeline.launches[0].source, [group for group in groups if group not in traced]
    absent_pct = 100 * sum(group.total_ns or 0 for group in absent) / (sum(g.total_ns or 0 for g in groups) or 1)
    notices = []
    if not traced:
        notices = [Notice("unused-trace", f"{source} has none of the profiled kernels, so its times are not used.")]
        timeline = Timeline(step_ns=timeline.step_ns)
    else:
        if absent_pct >= 1:
            lacks = f"{source} lacks {counted(len(absent), 'kernel')} with {percent(absent_pct)} of ncu's time"
            notices = [Notice("not-in-trace", f"{lacks}; they count for nothing. Trace the step that was profiled.")]
        # They are more launches of the profiled run, and no second version of it.
        home = profile.launches[0].source
        others = [replace(launch, source=home, profiled_as=(source, launch.index)) for launch in left if whole]
        groups = [*(replace(group, traced=tuple(traced.get(group, ()))) for group in groups), *group_repeats(others)]
        selection = replace(selection, groups=groups, input_ns=time_of(timeline.launches))
    return replace(selection, profile=replace(profile, timeline=timeline, warnings=(*profile.warnings, *notices)))


def measure_step(selection: Selection) -> tuple[StepTime | None, list[Notice]]:
    """Set the kernels' time against the clock, and say where either cannot be trusted."""
    timeline = selection.profile.timeline or Timeline()
    launches = timeline.launches or [launch for launch in selection.profile.launches if launch.get("duration_ns")]
    if not selection.input_ns:
        return None, []
    tool, kernel_ns, notices = launches[0].capture.tool, selection.input_ns, []
    busy_ns = least_busy_ns = timeline.busy_ns or kernel_ns
    if tool == "ncu":
        busy_ns, least_busy_ns = map(sum, zip(*map(times_without_ncu, launches), strict=True))
    wall_ns = timeline.step_ns and timeline.step_ns * timeline.steps
    cut = not timeline.launches and any(notice.code == "truncated" for notice in selection.profile.warnings)
    if wall_ns and (cut or any(map(is_filtered, launches))):
        cause = "the input holds only some of the launches; add a trace, or capture them all"
        wall_ns, notices = None, [Notice("unused-step-time", f"The step time is not used, since {cause}.")]
    elif wall_ns and least_busy_ns > _OVERLAP * wall_ns:
        cause = f"the kernels alone take {quantity(busy_ns, 'ns')}. Either the input holds more than that step"
        cause += ", or its kernels really overlap, find their data in L2 or run at a higher clock than under ncu"
        wall_ns, notices = None, [Notice("unused-step-time", f"The step time is not used, since {cause}.")]
    elif wall_ns:
        busy_ns = min(busy_ns, max(wall_ns, least_busy_ns))
    count = sum(launch.invocations for launch in launches)
    if tool == "ncu" and kernel_ns > _INFLATED * busy_ns and len({launch.kernel for launch in launches}) > 1:
        message = (
            f"ncu adds about {quantity(ADDED_BY_NCU_NS, 'ns')} to each launch, so this total is some "
            f"{percent(100 * (kernel_ns / busy_ns - 1))} too high, and the short kernels' shares too large. For the "
            "real times, add a torch.profiler trace or Nsight Systems' kernel summary."
        )
        notices.append(Notice("inflated-times", message))
    python = any(launch.capture.python or library_of(launch.kernel) == "PyTorch" for launch in launches)
    traced = not wall_ns and timeline.span_ns is not None
    wall_ns, wait = wall_ns or timeline.span_ns, timeline.longest_wait
    step = StepTime(kernel_ns, busy_ns, least_busy_ns, count, tool, python, wall_ns, traced, timeline.steps, wait)
    return step, notices


def is_filtered(launch: Launch) -> bool:
    """Tell whether ncu picked launches by name or shape. An export does not say."""
    return _FILTER.search(launch.capture.command_line or "") is not None


def may_be_filtered(launch: Launch) -> bool:
    """Tell whether unseen launches may lie between those that are seen: in an export, or between NVTX ranges."""
    command = launch.capture.command_line
    return launch.capture.tool == "ncu" and (not command or re.search("--nvtx-(in|ex)clude", command) is not None)


def time_of(launches: Iterable[Launch]) -> float:
    return sum((launch.get("duration_ns") or 0) * launch.invocations for launch in launches)


def _exact_names(launch: Launch) -> set[Hashable]:
    """A tracer demangles as c++filt does, and ncu in its own way."""
    return {name_key(launch.kernel), name_key(kernel_name(launch.mangled or launch.kernel))}


def _loose_names(launch: Launch) -> set[Hashable]:
    """For names that a table cut short, or that hold lambdas, which no two demanglers spell alike."""
    return {(function_name(launch.kernel), operation_of(launch.kernel))}


def _assign(
    launches: Sequence[Launch],
    groups: Sequence[Group],
    spelling: Callable[[Launch], set[Hashable]],
    traced: defaultdict[Group, list[Launch]],
) -> Iterator[Launch]:
    """Add each launch to the group that it is most like, and yield those that are like none."""
    by_name = defaultdict(list)
    for group in groups:
        for name in spelling(group.launches[0]):
            by_name[name].append(group)
    for launch in launches:
        named = [*dict.fromkeys(group for name in spelling(launch) for group in by_name[name])]
        if launch.grid is None and named:
            for group, part in _share_out(launch, named):
                traced[group].append(part)
            continue
        shaped = [group for group in named if group.launches[0].grid in (None, launch.grid)]
        shaped = shaped or [group for group in named if _has_a_like_grid(group.launches[0], launch)]
        nearest = min(shaped, key=lambda group: _distance(group, launch), default=None)
        if nearest and _distance(nearest, launch) <= math.log(_FARTHEST):
            traced[nearest].append(launch)
        else:
            yield launch


def _has_a_like_grid(profiled: Launch, traced: Launch) -> bool:
    """A grid may grow from step to step, as with a cache of keys and values."""
    return math.isclose(math.prod(profiled.grid or ()), math.prod(traced.grid or ()), rel_tol=_SAME_GRID)


def _distance(group: Group, launch: Launch) -> float:
    profiled_ns = group.run.get("duration_ns") or launch["duration_ns"]
    return abs(math.log((profiled_ns + _SHORT_NS) / (launch["duration_ns"] + _SHORT_NS)))


def _share_out(row: Launch, shapes: Sequence[Group]) -> Iterator[tuple[Group, Launch]]:
    """A summary's row covers all shapes of a kernel, so divide it as ncu's launches and times divide."""
    count, total_ns = sum(shape.count for shape in shapes), sum(shape.total_ns or 1 for shape in shapes)
    for shape in shapes:
        launches = max(1, round(row.invocations * shape.count / count))
        each_ns = time_of([row]) * (shape.total_ns or 1) / total_ns / launches
        yield shape, replace(row, invocations=launches, metrics={"duration_ns": each_ns})
