"""The diagnoses on the measured pairs that shaped the rules."""

from functools import cache

import pytest

from benchmarks.diagnosis.score import SETS, VIEWS, score, table_row
from tests.paths import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("view", VIEWS),
    pytest.mark.parametrize("name", ["lab", "tuning"]),
]


@pytest.fixture(scope="module")
def figures(files):
    return cache(lambda name, view: score(SETS[name], files, view))


def test_the_targets_are_met(figures, name, view):
    total = figures(name, view)
    assert total.pairs - total.cause_right <= (1 if view == "basic" else 0), total.misses
    assert total.outcome_right >= total.cause_right, total.misses
    assert total.extra_causes <= 0.1 * total.pairs
    assert total.confirmed_but_wrong == 0


def test_the_manual_has_the_figures(figures, name, view):
    assert table_row(name, view, figures(name, view)) in (ROOT / "benchmarks/accuracy.md").read_text(encoding="utf-8")
