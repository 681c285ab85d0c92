"""Finds the kernels that were renamed, from similar names, launch order and shape."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from msgspec import Struct

from ncuinsight.analysis.pairing.matching import Match, take_best
from ncuinsight.analysis.pairing.order import Loose, find_loose
from ncuinsight.analysis.pairing.shapes import match_shapes, shape_of
from ncuinsight.analysis.pairing.words import Vocabulary
from ncuinsight.analysis.repeats import Group, amount_of_work, configuration_key
from ncuinsight.model.names.families import interchangeable_family
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.profile import UNNAMED_KERNEL
from ncuinsight.model.run_labels import order_runs
from ncuinsight.model.totals import Basis
from ncuinsight.perf.measures import THREADS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import ratio, within
from ncuinsight.perf.work import SAME_COUNT, compare_work

_SAME_NAME = 0.65  # about one name inside the other, as `eos` is in `eos_v2`: enough alone
_SIMILAR_NAME = 0.4  # enough with the order or the shape
_MAIN_SHARE = 0.8
_MOST_SHARING = 36  # a trait that more pairs than this share picks out none of them


class _Likeness(Struct, frozen=True):
    name: float
    order: bool  # they have a matched neighbour in common
    place: bool  # and lie equally far from it
    stands_in: bool  # each is alone between the same two neighbours, and they are launched as often
    shape: bool
    resources: bool  # the whole configuration is equal

    @property
    def score(self) -> float:
        return self.name + 0.25 * (self.order + self.shape) + 0.05 * (self.place + self.resources)

    @property
    def basis(self) -> tuple[Basis, ...]:
        signs: dict[Basis, bool] = {
            "similar-name": self.name >= _SIMILAR_NAME,
            "order": self.order,
            "shape": self.shape,
        }
        return tuple(basis for basis, present in signs.items() if present)


def find_renames(
    before: Sequence[Group], after: Sequence[Group], matched: Sequence[Match]
) -> dict[Match, tuple[Basis, ...]]:
    """Match in two rounds. Similar names go first, and then serve as neighbours for names that share nothing."""
    vocabulary = Vocabulary(group.name for group in (*before, *after))
    found: dict[Match, tuple[Basis, ...]] = {}
    for by_name_only in (True, False):
        olds, news = (find_loose(side, [*matched, *found]) for side in (before, after))
        settled = {(old.name, new.name) for old, new in (*matched, *found)}
        likely = {}
        for old, new in _list_candidates(olds, news, vocabulary):
            if (old.name, new.name) in settled:
                continue
            likeness = _compare(old, new, vocabulary)
            if _named_alike(old, new, likeness) or (not by_name_only and _launched_alike(old, new, likeness)):
                likely[old, new] = likeness
        for old, new in take_best(sorted(likely, key=lambda candidate: -likely[candidate].score)):
            found.update(dict.fromkeys(match_shapes(old.groups, new.groups), likely[old, new].basis))
    old_main, new_main = (_find_main_kernels(find_loose(side, [*matched, *found])) for side in (before, after))
    for family in sorted(old_main.keys() & new_main.keys()):
        if old_main[family].launches == new_main[family].launches:
            found.update(
                dict.fromkeys(match_shapes(old_main[family].groups, new_main[family].groups), ("only-kernel",))
            )
    return found


def _find_main_kernels(kernels: Sequence[Loose]) -> dict[str, Loose]:
    """Give the library kernel that does nearly all of a family's work. Another back end brings other helpers."""
    times: dict[str, dict[Loose, float]] = defaultdict(dict)
    for kernel in kernels:
        if kernel.whole and library_of(kernel.name) and (family := interchangeable_family(kernel.name)):
            times[family][kernel] = sum(group.total_ns or 0 for group in kernel.groups)
    return {
        family: kernel
        for family, members in times.items()
        for kernel, ns in members.items()
        if ns > _MAIN_SHARE * sum(members.values())
    }


def are_strangers(match: Match) -> bool:
    """Whether neither a word of their names nor their counters tie two kernels to one job."""
    old, new = match
    if UNNAMED_KERNEL in (old.name, new.name):
        return False
    pair = Pair(old.run, new.run)
    alike = Vocabulary((old.name, new.name)).similarity(old.name, new.name) or order_runs([old.name, new.name])
    return not alike and compare_work(pair).verdict != "same"


def _list_candidates(
    before: Sequence[Loose], after: Sequence[Loose], vocabulary: Vocabulary
) -> list[tuple[Loose, Loose]]:
    """List the pairs that share a rare trait, in launch order. Their number grows only as the kernels' does."""
    sharing: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, kernels in enumerate((before, after)):
        for place, kernel in enumerate(kernels):
            for trait in set(_list_traits(kernel, vocabulary)):
                sharing[trait][side].append(place)
    places = set[tuple[int, int]]()
    for olds, news in sharing.values():
        if len(olds) * len(news) <= _MOST_SHARING:
            places.update(product(olds, news))
    return [(before[old], after[new]) for old, new in sorted(places)]


def _list_traits(kernel: Loose, vocabulary: Vocabulary) -> Iterator[Hashable]:
    words = vocabulary.words[kernel.name]
    yield from words
    yield words
    yield from (words - {word} for word in words)  # meets the name that has one word less
    yield from kernel.distances
    yield from kernel.places
    yield from map(shape_of, kernel.groups)


def _compare(old: Loose, new: Loose, vocabulary: Vocabulary) -> _Likeness:
    shapes = [{shape_of(group) for group in kernel.groups if group.run.has(THREADS)} for kernel in (old, new)]
    configurations = [{configuration_key(group.launches[0]) for group in kernel.groups} for kernel in (old, new)]
    return _Likeness(
        name=vocabulary.similarity(old.name, new.name),
        order=not old.distances.keys().isdisjoint(new.distances),
        place=not old.places.isdisjoint(new.places),
        stands_in=old.places == new.places and list(old.distances.values()) == [0, 0] and old.launches == new.launches,
        shape=not shapes[0].isdisjoint(shapes[1]),
        resources=configurations[0] == configurations[1],
    )


def _named_alike(old: Loose, new: Loose, likeness: _Likeness) -> bool:
    """A library's names share most words whatever they do, and a kernel that still runs was hardly renamed."""
    if library_of(old.name) or library_of(new.name) or not (old.whole and new.whole):
        if likeness.name >= _SAME_NAME and likeness.shape and likeness.resources and old.whole and new.whole:
            return True
        return likeness.name >= _SIMILAR_NAME and likeness.order
    if likeness.name >= _SIMILAR_NAME and (likeness.order or likeness.shape):
        return True
    return likeness.name >= _SAME_NAME


def _launched_alike(old: Loose, new: Loose, likeness: _Likeness) -> bool:
    """With no help from the names, it takes the same shape and work, and the same place or resources.

    A GEMM that stands in for a GEMM needs none of that: a library's kernels for one call have little in common.
    """
    if not (old.whole and new.whole):
        return False
    family = interchangeable_family(old.name)
    if likeness.stands_in and family and family == interchangeable_family(new.name):
        return True
    if not likeness.shape:
        return False
    pair = Pair(old.groups[0].run, new.groups[0].run)
    if not pair.has_counters:
        return likeness.stands_in or (likeness.place and likeness.resources)
    work = ratio(amount_of_work(pair.after.launch), amount_of_work(pair.before.launch))
    return (likeness.place or likeness.resources) and (within(work, SAME_COUNT) or compare_work(pair).verdict == "same")
