"""The forecast against the sweeps that it was fitted to, through the public API."""

from functools import cache
from itertools import combinations

import pytest

from benchmarks.forecast import score as scorer
from benchmarks.forecast.sweeps import FOR_FITTING, HARD, HARD_HELD_OUT, HELD_OUT, LAB, TUNING
from tests.paths import ROOT


def name_of(value):
    return getattr(value, "name", None)


@cache
def figures(sweeps, view):
    return scorer.score(scorer.our_steps(sweeps, view))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sweeps", "view", "median", "p90", "right", "false_share", "inside", "width"),
    [
        (LAB, "raw", 0.03, 0.20, 0.93, 0.01, 0.88, 1.25),
        (LAB, "basic", 0.06, 0.55, 0.87, 0.02, 0.88, 1.9),
        (TUNING, "raw", 0.05, 0.25, 0.92, 0.01, 0.90, 1.4),
        (TUNING, "basic", 0.08, 0.55, 0.87, 0.02, 0.90, 2.0),
        # No target is met on the hard kernels. These rows keep them from getting worse.
        (HARD, "raw", 0.07, 0.50, 0.87, 0.045, 0.83, 1.5),
        (HARD, "basic", 0.11, 1.05, 0.78, 0.05, 0.85, 2.2),
    ],
    ids=name_of,
)
def test_the_forecast_meets_its_targets(sweeps, view, median, p90, right, false_share, inside, width):
    score = figures(sweeps, view)
    assert score.median_error <= median
    assert score.p90_error <= p90
    assert score.decisions_right >= right
    assert score.verdicts_right >= right - 0.03
    assert score.false_promises / score.steps <= false_share
    assert score.inside_range >= inside
    assert score.median_width <= width


@pytest.mark.slow
@pytest.mark.parametrize("view", ["raw", "basic"])
@pytest.mark.parametrize("sweeps", FOR_FITTING, ids=name_of)
def test_the_manual_gives_the_current_figures(sweeps, view):
    row = scorer.table_row(sweeps, f"ours, {view}", figures(sweeps, view))
    assert row in (ROOT / "benchmarks/accuracy.md").read_text(encoding="utf-8")


def test_the_scorer_reproduces_the_known_figures_of_nsight_computes_formula():
    score = scorer.score(scorer.ncu_steps(LAB))
    assert (score.steps, score.false_promises, round(score.median_error, 3)) == (290, 44, 0.113)


def test_each_kernel_has_a_sweep_and_none_is_in_two_sets():
    sets = []
    for data in (TUNING, HARD, HELD_OUT, HARD_HELD_OUT):
        swept = {start["family"].rpartition("_")[0] for start, _ in scorer.sweep_pairs(data)}
        assert swept == {source.stem for source in (data / "kernels").glob("*.cu")}
        sets.append(swept)
    assert not any(one & other for one, other in combinations(sets, 2))
