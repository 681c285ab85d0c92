"""The form of a rule."""

from collections.abc import Callable

from msgspec import Struct

from ncuinsight.model.findings import Judgement, Role
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run


class Rule(Struct, frozen=True):
    """One cause.

    `advice` is the general lesson, in the terms of CUDA C++.
    `needs` are the catalogue metrics that settle it; without them its findings are never `confirmed`.
    `role` tells the later stages how its findings bear on the answer, so that they need not know the rule.
    A finding of an `overriding` rule is the whole answer for a pair.
    `follows_from` names the rules whose findings would produce this one's symptoms too.
    """

    id: str
    title: str
    meaning: str
    advice: str
    needs: tuple[str, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    for_run: Callable[[Run], Judgement] | None = None
    for_pair: Callable[[Pair], Judgement] | None = None
    role: Role = "limit"
    overriding: bool = False
    about_threads: bool = False  # it says nothing about a matrix kernel, whose warps wait by design
    follows_from: tuple[str, ...] = ()
