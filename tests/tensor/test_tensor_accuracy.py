"""The next step on the tuning sets. The held-out ones are scored only to be published."""

import pytest

from benchmarks.edits.score import SETS, score


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "gain_found", "median_error", "pair_named", "in_vain"),
    [
        ("tensor", 0.85, 0.2, 0.85, 1 / 25),
        ("matrix", 0.85, 0.2, 0.85, 1 / 25),
        ("calls", 0.9, 0.35, 0.8, 0),
        ("shapes", 0.9, 0.35, 0.8, 0),
    ],
)
def test_the_next_step_pays(name, gain_found, median_error, pair_named, in_vain):
    figures, _, _ = score(SETS[name], machine_code=name == "matrix")  # `tensor` is held to its raw pages
    assert figures["gain_found"] >= gain_found
    assert figures["median_error"] <= median_error
    assert figures["pair_named"] >= pair_named
    assert figures["impossible"] == 0
    assert figures["in_vain"] <= in_vain * figures["kernels"]
