"""Joins a fuller capture of a few kernels, as our advice asks for, to the capture of the program that it follows."""

import math
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.repeats import configuration_key, group_repeats
from ncuinsight.analysis.reruns import WHOLE_RUN
from ncuinsight.model.names.short import function_name
from ncuinsight.model.profile import Launch, Notice, Profile
from ncuinsight.model.run_labels import side_of

_MORE_DETAIL = 1.2  # times the metrics
_SAME_TIME, _TIMER_NOISE_NS = 0.1, 500


def join_recaptures(profile: Profile) -> Profile:
    """Give the program's launches the fuller counters, so that their kernels do not count twice."""
    files = bucket(profile.launches, lambda launch: launch.source)
    if len(files) < 2:
        return profile
    names = {source: {function_name(launch.kernel) for launch in launches} for source, launches in files.items()}
    whole = max(files, key=lambda source: len(names[source]))
    notices = []
    for part, own in names.items():
        if not len(own - names[whole]) < len(own & names[whole]) < WHOLE_RUN * len(names[whole]) or side_of(part):
            continue
        is_shared = bucket(files[part], lambda launch: function_name(launch.kernel) in names[whole])
        if lent := _lend(is_shared[True], files[whole]):
            files[whole], files[part] = lent, is_shared.get(False, [])  # the program's capture may end before those
            message = f"{part} is taken to repeat some launches of {whole}, so it gives them its counters but no time"
            notices.append(Notice("partial-run", f"{message}. If it is a new version, use compare."))
    if not notices:
        return profile
    launches = [launch for found in files.values() for launch in found]
    if len({launch.version for launch in launches}) == 1:  # the name "default" makes a file a before
        launches = [replace(launch, version=None) for launch in launches]
    return replace(profile, launches=tuple(launches), warnings=(*profile.warnings, *notices))


def _lend(part: Sequence[Launch], whole: Sequence[Launch]) -> list[Launch]:
    """Give the whole with the part's counters, or nothing if any kernel of the part has another build or time."""
    gpus = {launch.device for launch in (*part, *whole)} - {None}
    if len(gpus) > 1 or not all(launch.has("duration_ns") for launch in part):
        return []
    typical = [group.run.launch for group in group_repeats(part)]
    lenders, used, lent = bucket(typical, _key), set[int](), []
    for launch in whole:
        alike = [other for other in lenders.get(_key(launch), ()) if _details(other, launch)]
        if alike:
            launch = launch.with_counters_of(alike)
            used.update(map(id, alike))
        lent.append(launch)
    return lent if len(used) == len(typical) else []


def _key(launch: Launch) -> Hashable:
    """ncu drops the namespaces that a report's kernels share, so two captures spell one name differently."""
    return function_name(launch.kernel), launch.rank, configuration_key(launch)


def _details(fuller: Launch, launch: Launch) -> bool:
    if not launch.has("duration_ns") or len(fuller.metrics) < _MORE_DETAIL * len(launch.metrics):
        return False
    return math.isclose(fuller["duration_ns"], launch["duration_ns"], rel_tol=_SAME_TIME, abs_tol=_TIMER_NOISE_NS)
