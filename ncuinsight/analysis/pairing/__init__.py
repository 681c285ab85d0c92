"""Matches the kernels of a before with those of an after, from the surest evidence to the weakest."""

from collections.abc import Callable, Hashable, Sequence

from msgspec import Struct

from ncuinsight.analysis.pairing.declared import Declared
from ncuinsight.analysis.pairing.fusion import Fusion, find_fusions
from ncuinsight.analysis.pairing.matching import Match, bucket
from ncuinsight.analysis.pairing.renames import find_renames
from ncuinsight.analysis.pairing.shapes import match_shapes
from ncuinsight.analysis.pairing.words import without_serial_number
from ncuinsight.analysis.repeats import Group
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import family_key, function_name
from ncuinsight.model.names.spelling import name_key, parameter_key
from ncuinsight.model.totals import Basis

__all__ = ["Declared", "Fusion", "Match", "Pairing", "pair_up"]


class Pairing(Struct, frozen=True):
    """`matches` says how each was made. A group is in several where it is the baseline of several variants."""

    matches: dict[Match, tuple[Basis, ...]]
    fusions: list[Fusion]
    declared: Declared


def _loose_key(name: str) -> Hashable:
    """A library has one function for many operations, so its name alone says nothing."""
    return name if library_of(name) else function_name(name)


_NAME_KEYS: tuple[tuple[Basis, Callable[[str], Hashable]], ...] = (
    ("name", lambda name: (name_key(name), parameter_key(name))),
    ("signature", name_key),
    ("signature", family_key),
    ("signature", _loose_key),
)


def pair_up(before: Sequence[Group], after: Sequence[Group], declared: Declared | None = None) -> Pairing:
    """Match the user's pairs, then ever looser likenesses of name, then what was renamed. `declared` is resolved."""
    declared = declared or Declared()
    matches: dict[Match, tuple[Basis, ...]] = {}
    for names in declared.pairs:
        named = [[one for one in side if one.name == name] for side, name in zip((before, after), names, strict=True)]
        matches.update(dict.fromkeys(match_shapes(*named) if all(named) else (), ("user",)))

    def match_by(basis: Basis, key: Callable[[str], Hashable]) -> None:
        taken = {group for match in matches for group in match}
        settled = {(old.name, new.name) for old, new in matches}  # their other shapes were tried, and did not fit
        olds, news = (
            bucket((group for group in side if group not in taken), lambda group: key(group.name))
            for side in (before, after)
        )
        for name in olds:
            if name is not None and name in news:
                for old, new in match_shapes(olds[name], news[name]):
                    if (old.name, new.name) not in settled:
                        matches[old, new] = ("name" if old.name == new.name else basis,)

    match_by("renumbered", _renumbered_stems(before, after).get)
    for basis, key in _NAME_KEYS:
        match_by(basis, key)
    if all(len({group.name for group in side}) == 1 for side in (before, after)):
        match_by("only-kernel", lambda _: "")
        return Pairing(matches, find_fusions(before, after, list(matches), declared.fused), declared)
    # Where one file is both sides, what is left of the user's pair is that same pair, the wrong way round.
    chosen = {group.name for match, basis in matches.items() if basis == ("user",) for group in match}
    taken = {group for match in matches for group in match}
    before, after = ([one for one in side if one in taken or one.name not in chosen] for side in (before, after))
    went = {*declared.removed, *(part for part, _ in declared.fused)}
    matches.update(find_renames([one for one in before if one in taken or one.name not in went], after, list(matches)))
    before = [one for one in before if one in taken or one.name not in declared.removed]
    return Pairing(matches, find_fusions(before, after, list(matches), declared.fused), declared)


def _renumbered_stems(before: Sequence[Group], after: Sequence[Group]) -> dict[str, str]:
    """Map each generated name whose serial number cannot be trusted to its stem.

    One more kernel early in a graph shifts all later numbers, so an equal name may then be another kernel.
    """
    olds, news = (bucket({group.name for group in side}, without_serial_number) for side in (before, after))
    shifted = [stem for stem in olds if stem in news and set(olds[stem]) != set(news[stem])]
    return {name: stem for stem in shifted for name in (*olds[stem], *news[stem])}
