"""The gates, on the sets that the constants were fitted to. benchmarks/accuracy.md has the held-out figures."""

import tarfile

import pytest

from benchmarks.fixes import score
from benchmarks.fixes.launches import FOR_FITTING, SETS
from tests.paths import SHARED, needs_shared

TARGETS = {"p90_error": 0.7, "decision_right": 0.9, "range_coverage": 0.8}
# `tuning` misses these targets, as benchmarks/fixes/README.md says. This keeps it from falling further.
SHORTFALLS = {
    ("tuning", "code"): {"decision_right": 0.84},
    ("tuning", "raw"): {"p90_error": 0.8, "decision_right": 0.82, "range_coverage": 0.78},
}


def check(scores, view, name):
    bounds = TARGETS | SHORTFALLS.get((name, view), {})
    figures, fixed = scores[f"fixes/{view}"], scores["fixes/fixed"]
    assert figures["gain_found"] > fixed["gain_found"]
    assert figures["first_is_best"] > fixed["first_is_best"]
    assert figures["median_error"] < fixed["median_error"]
    assert figures["median_error"] <= 0.12
    assert figures["p90_error"] <= bounds["p90_error"]
    assert figures["decision_right"] >= bounds["decision_right"]
    assert figures["false_promises"] <= 0.03 * figures["steps"]
    assert figures["range_coverage"] >= bounds["range_coverage"]
    assert figures["median_range_width"] <= 2
    assert figures["pair_names_fix"] >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("folder", FOR_FITTING, ids=lambda folder: folder.name)
def test_the_machine_code_the_raw_page_and_the_default_sections(folder):
    scores, _ = score.score(folder, ["code", "raw", "basic"])
    check(scores, "code", folder.name)
    check(scores, "raw", folder.name)
    assert scores["fixes/basic"]["false_promises"] <= 0.03 * scores["fixes/basic"]["steps"]


@pytest.mark.slow
@pytest.mark.parametrize("folder", FOR_FITTING, ids=lambda folder: folder.name)
def test_half_the_error_of_nsight_compute_on_the_same_steps(folder):
    scores, _ = score.score(folder, ["raw"], ncu_steps=True)
    assert scores["fixes/raw"]["steps"] == scores["fixes/ncu"]["steps"] < len(score.read_steps(folder))
    assert scores["fixes/raw"]["median_error"] < scores["fixes/ncu"]["median_error"] / 2


@pytest.mark.slow
@needs_shared
def test_binary_reports(tmp_path):
    with tarfile.open(SHARED / "lab" / "fixes" / "data" / "launches.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    check(score.score(SETS["lab"], ["report"], tmp_path)[0], "report", "lab")


def test_the_figures_of_three_simple_steps():
    steps = [
        {"before": "a.none", "after": "a.coalesce", "fix": "coalesce", "speedup": 2.0},
        {"before": "a.none", "fix": "precision", "speedup": 1.0},
        {"before": "a.precision", "fix": "coalesce", "speedup": 4.0},
    ]
    listed = {
        "a.none": [
            {"fix": "precision", "speedup": 3.0, "low": 2.0, "high": 4.0},
            {"fix": "coalesce", "speedup": 2.0, "low": 1.5, "high": 3.0},
        ],
        "a.precision": [{"fix": "precision", "speedup": 1.5, "low": 1.0, "high": 2.0}],
    }
    figures = score.score_estimates(steps, listed, [])
    assert (figures["median_error"], figures["false_promises"]) == (2, 2)
    assert figures["decision_right"] == figures["range_coverage"] == pytest.approx(1 / 3)


def test_a_next_step_that_was_not_measured_earns_nothing():
    steps = [
        {"before": "a.none", "after": "a.coalesce", "fix": "coalesce", "speedup": 2.0},
        {"before": "b.none", "after": "b.coalesce", "fix": "coalesce", "speedup": 2.0},
        {"before": "c.none", "after": "c.atomics", "fix": "atomics", "speedup": 4.0},
    ]
    figures = score.score_next_steps(steps, {"a.none": "coalesce", "b.none": "reuse", "c.none": None}, [])
    assert figures == pytest.approx({"gain_found": 1 / 4, "first_is_best": 1 / 3, "unmeasured": 1})
    fixed = score.score_fixed_answer(steps)
    assert (fixed["gain_found"], fixed["first_is_best"]) == pytest.approx((1 / 2, 2 / 3))
