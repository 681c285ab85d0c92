"""Which launches of an input are analysed, and what the user must hear about the rest."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.analysis.repeats import Group, group_repeats
from ncuinsight.errors import CAPTURE, InputError
from ncuinsight.explain.kernel import SHAPE_KEYS
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.spelling import without_parameters
from ncuinsight.model.profile import Launch, Notice, Profile
from ncuinsight.model.quantities import counted, listing
from ncuinsight.perf.conditions import GPU_DESCRIPTIONS

_MOST_GPUS_NAMED = 6


class Selection(Struct, frozen=True):
    """`input_ns` is the time of all launches, also of those that the kernel filter left out."""

    profile: Profile
    groups: Sequence[Group]
    failed: tuple[Launch, ...]
    input_ns: float

    @property
    def launches(self) -> list[Launch]:
        """Those of the groups, in the profile's order."""
        wanted = {id(launch) for group in self.groups for launch in group.launches}
        return [launch for launch in self.profile.launches if id(launch) in wanted]


def select(profile: Profile, kernel: str | None) -> Selection:
    """Raises InputError where nothing is left to analyse."""
    source = ", ".join(profile.sources[:3]) + (", ..." if len(profile.sources) > 3 else "")
    good = [launch for launch in profile.launches if not launch.failed]
    if not good:
        raise _no_launches(profile, source)
    wanted = _matching(profile.launches, kernel, source)
    groups = group_repeats(launch for launch in wanted if not launch.failed)
    if not any(launch.metrics.keys() - SHAPE_KEYS for group in groups for launch in group.launches):
        launches = counted(len(wanted), "launch", "launches")
        cause = f"we find no duration, occupancy or counter that we know in its {launches}"
        unused = [notice.message for notice in profile.warnings if notice.code.startswith("unused-")]
        raise InputError(source, f"{cause} ({unused[0].rstrip('.')})" if unused else cause, CAPTURE)
    input_ns = sum((launch.get("duration_ns") or 0) * launch.invocations for launch in good)
    profile = replace(profile, warnings=(*profile.warnings, *_warn_of_several_gpus(groups)))
    return Selection(profile, groups, tuple(launch for launch in wanted if launch.failed), input_ns)


def _warn_of_several_gpus(groups: Sequence[Group]) -> Iterator[Notice]:
    launches = [group.launches[0] for group in groups]
    for describe in GPU_DESCRIPTIONS:
        gpus = {gpu: launch.source for launch in reversed(launches) if (gpu := describe(launch))}
        if len(gpus) > 1:
            named = listing(f"{gpu} in {source}" for gpu, source in sorted(gpus.items())[:_MOST_GPUS_NAMED])
            remedy = "their times do not add up to one run, so give each GPU's profiles by themselves"
            yield Notice("mixed-gpus", f"The launches come from {len(gpus)} kinds of GPU ({named}); {remedy}.")
            return


def _no_launches(profile: Profile, source: str) -> InputError:
    if profile.launches:
        names = ", ".join(list(dict.fromkeys(function_name(launch.kernel) for launch in profile.launches))[:3])
        cause = f"every launch in it failed ({names}), so it holds no measurements"
        return InputError(
            source, cause, "run the program under compute-sanitizer to find the fault, then profile it again"
        )
    cause = f"it is a build log with the registers of {len(profile.builds)} kernel(s), and holds no launches or times"
    return InputError(source, cause, f"{CAPTURE}, or run ncuinsight occupancy on it with --block")


def _matching(launches: Sequence[Launch], pattern: str | None, source: str) -> Sequence[Launch]:
    if pattern is None:
        return launches
    matched = match_names([launch.kernel for launch in launches], pattern, "--kernel", source)
    return [launch for launch in launches if launch.kernel in matched]


def match_names(kernels: Sequence[str], pattern: str, option: str, source: str) -> set[str]:
    """Find the names that an option's regular expression matches. Raises InputError if there is none."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise InputError(option, f"{pattern!r} is not a regular expression ({error})", "escape its brackets") from None
    names = dict.fromkeys(kernels)
    matched = {name for name in names if any(map(search, (name, without_parameters(name), function_name(name))))}
    if not matched:
        known = ", ".join(list(dict.fromkeys(map(function_name, names)))[:8])
        raise InputError(source, f"no kernel matches {pattern!r}", f"choose among {known}")
    return matched
