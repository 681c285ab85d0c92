"""Scores the next step that a user is given against the edits that were measured, beside the best fixed answer.

A menu is the edits that were tried on one launch. benchmarks/edits/README.md defines the figures.
"""

import math
from dataclasses import dataclass

PAYS = 1.15
NO_GAIN = 1.05
NEARLY_THE_BEST = 0.8


@dataclass(frozen=True)
class Edit:
    """`fixes` are the ids that describe it. One that cannot be made has a speedup of 1."""

    fixes: frozenset[str]
    speedup: float
    applies: str = "yes"


def find_edit(menu, fix):
    """Return the best edit that makes this fix; None if none was tried."""
    return max((edit for edit in menu if fix in edit.fixes), key=lambda edit: edit.speedup, default=None)


def best_speedup(menu):
    return max((edit.speedup for edit in menu if edit.applies == "yes"), default=1.0)


def is_nearly_best(menu, fix):
    edit = find_edit(menu, fix)
    return edit is not None and edit.speedup >= max(NO_GAIN, NEARLY_THE_BEST * best_speedup(menu))


def score_choices(menus, advised):
    """Score the fix that is `advised` for each menu. Advice that was not measured counts as no gain."""
    followed = [find_edit(menu, advised[name]) for name, menu in menus.items()]
    got = sum(math.log(edit.speedup) for edit in followed if edit and edit.applies == "yes")
    right = [is_nearly_best(menu, advised[name]) for name, menu in menus.items() if best_speedup(menu) >= PAYS]
    return {
        "gain_found": got / sum(math.log(max(1, best_speedup(menu))) for menu in menus.values()),
        "first_is_best": sum(right) / len(right),
    }


def score_fixed_choices(menus):
    """Score each fix as the answer for every menu."""
    fixes = sorted({fix for menu in menus.values() for edit in menu for fix in edit.fixes})
    return {fix: score_choices(menus, dict.fromkeys(menus, fix)) for fix in fixes}


def score_best_fixed_choice(menus):
    """Return, for each figure, the most that one answer for all reaches. It is chosen with the results in view."""
    scores = score_fixed_choices(menus).values()
    return {key: max(figures[key] for figures in scores) for key in ("gain_found", "first_is_best")}


def estimate_error(estimate, measured):
    return max(estimate / measured, measured / estimate) - 1


def format_beside(figures, baseline):
    """Write each figure, with the baseline's in brackets."""
    return "  ".join(
        f"{key}={value:.3g}" + (f" ({baseline[key]:.3g})" if key in baseline else "") for key, value in figures.items()
    )
