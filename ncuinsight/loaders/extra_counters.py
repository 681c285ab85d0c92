"""Joins what a second ncu run collected, such as a few --metrics, to the launches of the first."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from ncuinsight.loaders.same_capture import agree, share_fingerprint
from ncuinsight.model.profile import UNNAMED_KERNEL, Launch

_IN_EVERY_RUN = frozenset({"block_size", "grid_size", "duration_ns"})
_SAME_RUN = 0.1  # two profiles of one launch differ by less


def join_extra_counters(launches: Sequence[Launch]) -> tuple[Launch, ...]:
    """The launches, where those that only add counters to another, or show it in another form, are merged into it."""
    alike: defaultdict[Hashable, list[int]] = defaultdict(list)
    for place, one in enumerate(launches):
        if not one.failed and (one.kernel != UNNAMED_KERNEL or one.label):
            # A caption such as "And the counters:" parts no runs. A table's label does, and so does a version.
            label = one.label if one.kernel == UNNAMED_KERNEL or one.capture.tool == "table" else None
            alike[one.kernel, one.block, one.grid, one.problem_size, label, one.version, one.rank].append(place)
    joined = dict(enumerate(launches))
    for places in alike.values():
        if len(places) > 1:
            _join_captures(joined, places)
    return tuple(joined.values())


def _join_captures(joined: dict[int, Launch], places: list[int]) -> None:
    """A capture is the launches of one file that have the same label and metrics."""
    found: defaultdict[Hashable, list[int]] = defaultdict(list)
    for place in places:
        found[joined[place].source, joined[place].label, frozenset(joined[place].metrics)].append(place)
    captures = sorted(found.values(), key=lambda capture: _fullness(joined[capture[0]]), reverse=True)
    if _fullness(joined[captures[0][0]]) == _fullness(joined[captures[-1][0]]) and len(captures) > 2:
        return
    kept: list[list[int]] = []
    for extra in captures:
        first = joined[extra[0]]
        fitting = [base for base in kept if _adds_to(first, joined[base[0]])]
        fitting = [base for base in fitting if joined[base[0]].source == first.source] or fitting
        fitting = [base for base in fitting if joined[base[0]].label == first.label] or fitting
        if len(fitting) != 1 or not _merge(joined, fitting[0], extra):
            kept.append(extra)


def _fullness(launch: Launch) -> tuple[bool, int]:
    return launch.has("duration_ns"), len(launch.metrics)


def _adds_to(extra: Launch, base: Launch) -> bool:
    """A second version or a repeat measures the same things again; a second run for counters measures others."""
    if len({extra.compute_capability, base.compute_capability} - {None}) > 1:
        return False
    if extra.source == base.source and share_fingerprint(extra, base):
        return agree(extra, base)
    if extra.label != base.label and extra.has("duration_ns"):  # another run, unless it is the same one quoted again
        return len(extra.metrics.keys() - _IN_EVERY_RUN) > 1 and extra.metrics.items() <= base.metrics.items()
    own = extra.metrics.keys() - _IN_EVERY_RUN
    shared = extra.metrics.keys() & base.metrics.keys()
    if not all(math.isclose(extra[key], base[key], rel_tol=_SAME_RUN) for key in shared):
        return False
    return bool(own) and (len(own - shared) > len(own & shared) or not extra.has("duration_ns"))


def _merge(joined: dict[int, Launch], base: list[int], extra: list[int]) -> bool:
    """Launch by launch. With another number of launches, only where it cannot matter which goes with which."""
    sources = [joined[place] for place in extra]
    if len(extra) != len(base):
        if not (_are_alike(sources) and _are_alike([joined[place] for place in base])):
            return False
        sources = [sources[0]] * len(base)
    for place, source in zip(base, sources, strict=True):
        launch = joined[place]
        joined[place] = replace(
            launch, metrics={**source.metrics, **launch.metrics}, advice=launch.advice or source.advice
        )
    for place in extra:
        del joined[place]
    return True


def _are_alike(launches: Sequence[Launch]) -> bool:
    first = launches[0]
    keys = first.metrics.keys() & {"duration_ns", "registers_per_thread"} or first.metrics.keys()
    return all(
        math.isclose(launch.metrics.get(key, 0), first[key], rel_tol=_SAME_RUN) for launch in launches for key in keys
    )
