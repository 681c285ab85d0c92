"""`what_if` against the ladders that it was fitted to. The held-out ones gate nothing."""

from functools import cache

import pytest

from benchmarks.ladders.score import FIELD, TUNING, predict_steps, score, table_row
from tests.paths import ROOT

pytestmark = pytest.mark.slow

SCORED = ("registers/raw", "registers/logs", "registers/basic", "block/raw", "block/basic")
sets = pytest.mark.parametrize("data", [FIELD, TUNING], ids=lambda data: data.name)


@cache
def scores(data):
    return {view: score(steps) for view, steps in predict_steps(data).items()}


@sets
@pytest.mark.parametrize("view", SCORED)
def test_the_manual_has_the_figures(data, view):
    assert table_row(data.name, view, scores(data)[view]) in (ROOT / "benchmarks/accuracy.md").read_text(
        encoding="utf-8"
    )


@sets
@pytest.mark.parametrize(("view", "losses", "lost"), [("raw", 0.85, 0), ("logs", 0.85, 0), ("basic", 0.8, 1)])
def test_caps_foresee_their_losses_and_the_advised_ones_do_not_lose(data, view, losses, lost):
    total = scores(data)[f"registers/{view}"]
    assert total.mean_error < scores(data)["registers/no-change"].mean_error / 2
    assert total.range_coverage >= 0.85
    assert total.losses_foreseen >= losses
    assert total.advised_but_lost <= lost < total.advised


@sets
def test_block_sizes_meet_their_targets(data):
    total = scores(data)["block/raw"]
    assert total.mean_error <= 0.6 * scores(data)["block/no-change"].mean_error
    assert total.range_coverage >= 0.8
    assert total.median_range_width <= 1.7
    assert total.losses_foreseen >= 0.6
    assert total.gains_found >= 0.5
    assert total.advised_but_lost <= total.advised / 10
