"""Which launches to capture in full, and the filter that makes ncu find them in a second run."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from ncuinsight.analysis.repeats import Group, group_repeats
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.profile import Launch

_LEAST_SHARE = 0.02  # of the kernel time
_LIBRARY_WEIGHT = 0.5  # a library's kernel has a fix less often than the user's own
_LAUNCHES_A_KERNEL = 2  # each takes a second or two


class Choice(Struct, frozen=True):
    """ncu takes one list of names and one of invocation numbers, so `launches` can be more than were wanted."""

    groups: tuple[Group, ...]
    kernel_id: str
    launches: int


def choose_launches(survey: Sequence[Launch], top: int) -> Choice:
    """Choose a typical launch of each of the `top` kernels that matter, but for those that would bring many others."""
    groups = group_repeats(launch for launch in survey if launch.has("duration_ns"))
    least_ns = _LEAST_SHARE * sum(group.total_ns or 0 for group in groups)
    groups.sort(key=lambda group: -(group.total_ns or 0) * (_LIBRARY_WEIGHT if library_of(group.name) else 1))
    counts, number_of = Counter[str](), {}
    for launch in survey:  # ncu numbers the launches of each name, over all shapes and processes
        counts[_name(launch)] += 1
        number_of[launch.index] = counts[_name(launch)]

    def choice_of(chosen: Sequence[Group]) -> Choice:
        names = sorted({_name(group.launches[0]) for group in chosen})
        matches = Counter(number for name in names for number in range(1, counts[name] + 1))
        numbers = _cover([{number_of[launch.index] for launch in _typical(group)} for group in chosen], matches)
        expression = "|".join(re.sub(r"\W", ".", name) for name in names)
        kernel_id = f"::regex:^({expression})$:^({'|'.join(map(str, numbers))})$"
        return Choice(tuple(chosen), kernel_id, sum(matches[number] for number in numbers))

    choice = choice_of(groups[:1])
    for group in groups[1:]:
        if len(choice.groups) < top and (group.total_ns or 0) >= least_ns:
            wider = choice_of([*choice.groups, group])
            choice = wider if wider.launches <= _LAUNCHES_A_KERNEL * top else choice
    return choice


def _name(launch: Launch) -> str:
    return launch.mangled or launch.kernel


def _typical(group: Group) -> list[Launch]:
    """Give the launches near the median time. The first, which may be a warm-up, has no say in what that is."""
    later = group.launches[1:] or group.launches
    middle_ns = sorted(launch["duration_ns"] for launch in later)[(len(later) - 1) // 2]
    return [launch for launch in group.launches if abs(launch["duration_ns"] - middle_ns) <= 0.1 * middle_ns]


def _cover(wanted: list[set[int]], matches: Counter[int]) -> list[int]:
    """Pick numbers until each set has one: first those that serve the most sets for the launches that they match."""
    numbers = []
    while wanted:
        served = Counter(number for options in wanted for number in options)
        numbers.append(best := max(served, key=lambda number: (served[number] / matches[number], number > 1, -number)))
        wanted = [options for options in wanted if best not in options]
    return sorted(numbers)
