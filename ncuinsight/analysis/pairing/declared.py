"""What the user says became of the kernels."""

from collections.abc import Sequence

from msgspec import Struct

from ncuinsight.analysis.repeats import Group
from ncuinsight.analysis.selection import match_names
from ncuinsight.errors import InputError
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.spelling import name_key


class Declared(Struct, frozen=True):
    pairs: Sequence[tuple[str, str]] = ()  # a kernel, and its new name
    fused: Sequence[tuple[str, str]] = ()  # a kernel, and the one that took over its work
    removed: Sequence[str] = ()  # kernels that are launched less often, or not at all

    def resolve(self, before: Sequence[Group], after: Sequence[Group]) -> "Declared":
        """Put whole names for what the user typed. Raises InputError where that fits no kernel, or several."""
        pairs, fused = (
            [(_find_named(before, old), _find_named(after, new)) for old, new in named]
            for named in (self.pairs, self.fused)
        )
        names, source = [group.name for group in before], before[0].launches[0].source
        removed = {name for pattern in self.removed for name in match_names(names, pattern, "--removed", source)}
        return Declared(pairs, fused, sorted(removed))


def _find_named(groups: Sequence[Group], wanted: str) -> str:
    names = list(dict.fromkeys(group.name for group in groups))
    found = (
        [name for name in names if wanted == name or name_key(wanted) == name_key(name)]
        or [name for name in names if wanted == function_name(name)]
        or [name for name in names if wanted in name]
    )
    if len(found) != 1:
        cause = f"{len(found) or 'no'} kernels match {wanted!r}"
        choices = ", ".join(name_key(name)[:80] for name in (found or names)[:8])
        raise InputError(groups[0].launches[0].source, cause, f"name one of {choices}")
    return found[0]
