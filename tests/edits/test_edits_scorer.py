"""The scorer of the next step, on simple menus and on the stored sets."""

import math
import tarfile

import pytest

from benchmarks.edits import score as scorer


def edit(fix, speedup=1.0, applies="yes"):
    after = f"{fix}.csv" if applies == "yes" else ""
    return scorer.Edit(frozenset([fix]), speedup, applies, before="none.csv", after=after, lines=frozenset())


MENUS = {
    "strided": [edit("coalesce", 4.0), edit("reuse", 2.0)],
    "gather": [edit("coalesce", applies="no"), edit("reuse", 2.0)],
    "tuned": [edit("", applies="tuned")],
}


def test_one_promise_for_all_is_charged_where_it_cannot_be_kept():
    advice = scorer.Advice("coalesce", 2.0, 1.5, 3.0, listed=frozenset(["coalesce"]))
    changes = {made: ["reuse"] for menu in MENUS.values() for made in menu}
    assert scorer.score_advice(MENUS, dict.fromkeys(MENUS, advice), changes) == pytest.approx(
        {
            "gain_found": math.log(4) / math.log(8),
            "first_is_best": 1 / 2,
            "in_range": 0,
            "pair_named": 2 / 3,
            "median_error": 1,
            "impossible": 1,
            "in_vain": 2,
            "unmeasured": 0,
        }
    )


def test_the_fixed_answer_is_the_best_single_fix():
    menus = MENUS | {"tile": [edit("reuse", 2.0)]}
    fixed = scorer.score_fixed_answer(menus)
    assert (fixed["gain_found"], fixed["first_is_best"]) == pytest.approx((3 / 4, 2 / 3))


@pytest.mark.parametrize("name", scorer.SETS)
def test_every_edit_has_its_launches_and_none_is_a_binary_report(name):
    menus = scorer.read_menus(scorer.SETS[name])
    needed = {file for menu in menus.values() for made in menu for file in (made.before, made.after) if file}
    with tarfile.open(scorer.SETS[name] / "launches.tar.xz") as archive:
        stored = set(archive.getnames())
    assert needed <= stored
    assert [file for file in stored if ".ncu-rep" in file] == []
