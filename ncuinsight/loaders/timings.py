"""Joins files that time every launch to those that hold the counters of a few."""

import math
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from ncuinsight.model.catalogue import launch as launch_metrics
from ncuinsight.model.profile import NSYS, Launch, Notice, Profile, Timeline
from ncuinsight.model.run_labels import order_runs

_OF_A_SURVEY = {metric.key for metric in launch_metrics.METRICS}
_SAME_WORK = 1.5  # two runs of one launch differ by less, or else by under the next
_LEAST_GAP_NS = 3000
_SAME_GRID = 0.2


def take_timeline(profiles: Sequence[Profile]) -> tuple[list[Profile], Timeline | None, list[Notice]]:
    """Set a tracer's launches apart from ncu's, or the program would count twice. Alone, they are the profile."""
    timelines = [_timeline_of(profile) for profile in profiles]
    profiled = [profile for profile, timeline in zip(profiles, timelines, strict=True) if not timeline]
    found = [timeline for timeline in timelines if timeline]
    found = [timeline for timeline in found if timeline.launches] or found
    if not any(profile.launches for profile in profiled):
        return list(profiles), found[0] if len(found) == 1 else None, []
    if len(found) > 1 and found[0].launches and not all(timeline.step_ns for timeline in found):
        return profiled, None, [Notice("unused-trace", "Of several traces none is used; give one beside a profile.")]
    return profiled, found[0] if len(found) == 1 else None, []


def _timeline_of(profile: Profile) -> Timeline | None:
    if profile.launches and profile.launches[0].capture.tool == NSYS:
        return Timeline(profile.launches)
    return profile.timeline


def join_surveys(profiles: Sequence[Profile]) -> list[Profile]:
    """Lend the counters of each profiled launch to those like it in a survey, which has times and shapes alone."""
    folders = defaultdict(list)
    for place, profile in enumerate(profiles):
        if profile.launches:
            folders[profile.sources[0].rpartition("/")[0]].append(place)
    joined = dict(enumerate(profiles))
    for places in folders.values():
        surveys = [place for place in places if all(map(_is_surveyed, profiles[place].launches))]
        if len(surveys) != 1 or order_runs([profiles[place].sources[0] for place in places]):
            continue
        survey = profiles[surveys[0]]
        for place in sorted({*places} - {*surveys}):
            if lent := _lend(profiles[place].launches, survey.launches):
                joined[surveys[0]] = survey = replace(survey, launches=lent)
                del joined[place]
    return list(joined.values())


def _is_surveyed(launch: Launch) -> bool:
    return launch.failed or (
        launch.has("duration_ns", "grid_size", "waves_per_sm") and launch.metrics.keys() <= _OF_A_SURVEY
    )


def _lend(profiled: Sequence[Launch], survey: Sequence[Launch]) -> tuple[Launch, ...]:
    """Give the survey with the counters in it, or nothing if the two have no launch in common."""
    by_name = defaultdict(list)
    for launch in profiled:
        if launch.has("duration_ns"):
            by_name[launch.kernel].append(launch)
    shapes, lent = {(launch.kernel, launch.grid) for launch in survey}, []
    for launch in survey:
        alike = [other for other in by_name[launch.kernel] if _are_alike(launch, other)]
        # A grid that follows the data may differ between two runs, and then no launch has it.
        alike = [other for other in alike if other.grid == launch.grid or (other.kernel, other.grid) not in shapes]
        if alike and not launch.profiled_as:
            launch = launch.with_counters_of(alike)
        lent.append(launch)
    return tuple(lent) if any(new is not old for new, old in zip(lent, survey, strict=True)) else ()


def _are_alike(surveyed: Launch, profiled: Launch) -> bool:
    if surveyed.failed or surveyed.block != profiled.block:
        return False
    if not math.isclose(surveyed["grid_size"], profiled.get("grid_size") or 0, rel_tol=_SAME_GRID):
        return False
    shorter, longer = sorted((surveyed["duration_ns"], profiled["duration_ns"]))
    same_build = surveyed.get("registers_per_thread") == profiled.get("registers_per_thread")
    return same_build and longer <= max(_SAME_WORK * shorter, shorter + _LEAST_GAP_NS)
