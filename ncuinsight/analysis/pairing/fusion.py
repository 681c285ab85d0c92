"""Finds kernels that were fused into one, split into several (the same, read backwards) or replaced by others.

A fusion or a split excuses a slower kernel, so the names must show it or the user declare it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from msgspec import Struct

from ncuinsight.analysis.pairing.matching import Match, bucket
from ncuinsight.analysis.pairing.order import Loose, find_loose
from ncuinsight.analysis.pairing.words import Vocabulary, without_serial_number
from ncuinsight.analysis.repeats import Group
from ncuinsight.model.names.families import OPTIMISER, are_siblings, family_of, interchangeable_family
from ncuinsight.model.names.languages import inductor_kind
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.totals import RegroupingKind

_MOST_PARTS = 12  # a longer stretch of kernels that went is another program, not a fusion


class Fusion(Struct, frozen=True):
    kind: RegroupingKind
    groups: tuple[Group, ...]  # of both sides


def find_fusions(
    before: Sequence[Group], after: Sequence[Group], matches: Sequence[Match], declared: Sequence[tuple[str, str]]
) -> list[Fusion]:
    """`declared` names each part, and the kernel that it went into."""
    vocabulary = Vocabulary(group.name for group in (*before, *after))
    fusions, taken = [], set[Group]()
    fused = [Fusion("fused", groups) for groups in _find_merges(before, after, matches, vocabulary)]
    backwards = [(new, old) for old, new in matches]
    split = [Fusion("split", groups) for groups in _find_merges(after, before, backwards, vocabulary)]
    declared = [*declared, *_list_optimiser_passes(before, after)]
    for fusion in (*_list_declared(before, after, matches, declared), *fused, *split):
        if taken.isdisjoint(fusion.groups):
            fusions.append(fusion)
            taken.update(fusion.groups)
    if not matches:
        return fusions  # two other programs
    return fusions + _find_replacements(find_loose(before, matches), find_loose(after, matches), taken)


def _list_optimiser_passes(before: Sequence[Group], after: Sequence[Group]) -> list[tuple[str, str]]:
    """Name each kernel of PyTorch's default optimiser that went, with the fused one that came."""
    olds, news = ({group.name for group in side if family_of(group.name) == OPTIMISER} for side in (before, after))
    return [(old, new) for new in sorted(news - olds) if "Fused" in new for old in sorted(olds - news)]


def _list_declared(
    before: Sequence[Group], after: Sequence[Group], matches: Sequence[Match], declared: Sequence[tuple[str, str]]
) -> Iterator[Fusion]:
    """Join the declarations that share a kernel: one part may have gone into two."""
    joined: list[set[str]] = []
    for names in map(set, declared):
        names |= {group.name for old, new in matches if names & {old.name, new.name} for group in (old, new)}
        joined = [*(other for other in joined if not other & names), names.union(*filter(names.intersection, joined))]
    for names in joined:
        olds, news = ([group for group in side if group.name in names] for side in (before, after))
        if olds and news:
            yield Fusion("fused", (*olds, *news))


def _find_replacements(gone: Sequence[Loose], come: Sequence[Loose], taken: set[Group]) -> list[Fusion]:
    """Set the kernels that went against those that came to do the same kind of work, or between the same neighbours."""
    keys: tuple[Callable[[Loose], Hashable], ...] = (
        lambda kernel: interchangeable_family(kernel.name),
        lambda kernel: frozenset(kernel.distances),
    )
    found, taken = [], set(taken)
    for key in keys:
        free = ([kernel for kernel in side if kernel.whole and kernel.groups[0] not in taken] for side in (gone, come))
        olds, news = (bucket(side, key) for side in free)
        for common in olds:
            if common and common in news:
                groups = tuple(group for kernel in (*olds[common], *news[common]) for group in kernel.groups)
                found.append(Fusion("replaced", groups))
                taken.update(groups)
    return found


def _find_merges(
    several: Sequence[Group], one: Sequence[Group], matches: Sequence[Match], vocabulary: Vocabulary
) -> Iterator[tuple[Group, ...]]:
    """Yield the groups of each kernel of `one` that took over neighbouring kernels of `several`, and theirs."""
    gone = [kernel for kernel in find_loose(several, matches) if kernel.whole]
    beside: dict[tuple[int, Match | None], list[Loose]] = defaultdict(list)
    for kernel in gone:
        for neighbour in kernel.distances:
            beside[neighbour].append(kernel)

    def gone_beside(*neighbours: tuple[int, Match | None]) -> list[Loose]:
        stretches = [beside[neighbour] for neighbour in neighbours if len(beside[neighbour]) <= _MOST_PARTS]
        return list(dict.fromkeys(kernel for stretch in stretches for kernel in stretch))

    for match in matches:
        old, new = match
        if without_serial_number(old.name) != without_serial_number(new.name):
            near = gone_beside((1, match), (-1, match))
            if parts := [part for part in near if _took_over(new.name, old.name, part.name, vocabulary)]:
                yield (old, new, *(group for part in parts for group in part.groups))
    for kernel in find_loose(one, matches):
        if not kernel.whole:
            continue
        near = gone_beside(*kernel.distances) if matches else gone[: _MOST_PARTS + 1]
        parts = [part for part in near if _took_over(kernel.name, None, part.name, vocabulary)]
        if 2 <= len(parts) <= _MOST_PARTS:
            yield (*kernel.groups, *(group for part in parts for group in part.groups))


def _took_over(name: str, former: str | None, part: str, vocabulary: Vocabulary) -> bool:
    """Whether the name gained a word of the part, as `bias_relu` did, or is its stem, as `sort` is of `sort_pass2`.

    All the words of a new kernel are gained, so it must have half of the part's.
    """
    words = vocabulary.words
    if former and _drops_what_set_apart(name, former, part, vocabulary):
        return True
    gained = words[name] - words[former] if former else words[name]
    telling = former or 2 * len(words[name] & words[part]) >= len(words[part])
    if telling and any(word.isalpha() and len(word) > 2 for word in gained & words[part]):
        return True
    return bool(words[name]) and words[name] <= words[part] and function_name(name) != function_name(former or "")


def _drops_what_set_apart(name: str, former: str, part: str, vocabulary: Vocabulary) -> bool:
    """As `flux_xyz` does for `flux_x` and `flux_y`; `flux_x_v2` is still only the first of them."""
    if library_of(name) or inductor_kind(name):
        return False  # their names all start alike
    if function_name(former) == function_name(part):
        return False  # two instances of a template
    siblings = are_siblings(name, former) and are_siblings(name, part)
    telling = vocabulary.words[former] - vocabulary.words[part]
    return siblings and bool(telling) and telling.isdisjoint(vocabulary.words[name])
