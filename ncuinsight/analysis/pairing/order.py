"""Where the kernels that have no counterpart yet lie among those that have one."""

from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct, field

from ncuinsight.analysis.pairing.matching import Match
from ncuinsight.analysis.repeats import Group, count_per_file


class Loose(Struct, eq=False):
    """A kernel's unmatched groups.

    A neighbour is a direction and the match that comes next that way, or None at the end of the capture. `distances`
    counts the unmatched groups between the kernel and each neighbour.
    """

    name: str
    whole: bool  # none of the kernel's groups is matched
    groups: list[Group] = field(default_factory=list)
    distances: dict[tuple[int, Match | None], int] = field(default_factory=dict)

    @property
    def places(self) -> set[Hashable]:
        return set(self.distances.items())

    @property
    def launches(self) -> float:
        return count_per_file(self.groups)


def find_loose(groups: Sequence[Group], matches: Sequence[Match]) -> list[Loose]:
    """List one side's unmatched kernels, in launch order. With no match at all, order says nothing."""
    match_of: Mapping[Group, Match] = {group: match for match in reversed(matches) for group in match}
    matched_names = {group.name for group in groups if group in match_of}
    loose: dict[str, Loose] = {}
    for group in groups:
        if group not in match_of:
            loose.setdefault(group.name, Loose(group.name, group.name not in matched_names)).groups.append(group)
    for direction in (1, -1) if matches else ():
        neighbour, distance = None, 0
        for group in groups[::direction]:
            if group in match_of:
                neighbour, distance = match_of[group], 0
            else:
                loose[group.name].distances.setdefault((direction, neighbour), distance)
                distance += 1
    return list(loose.values())
