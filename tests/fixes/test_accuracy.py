"""The gates, on the sets that the constants were fitted to. docs/opportunities.md has the held-out figures."""

import tarfile

import pytest

from benchmarks import fitting
from benchmarks.fixes import fit, score
from benchmarks.fixes.launches import FOR_FITTING
from ncuinsight.gpu.calibration import FALLBACK
from tests.paths import SHARED, needs_shared

# `tuning` falls short of the target for decisions, as the manual says. This keeps it from falling further.
DECISIONS = {"lab": 0.9, "tuning": 0.885}


def check(figures, name):
    assert figures["best_fix_first"] >= 0.93
    assert figures["median_error"] <= 0.12
    assert figures["p90_error"] <= 0.7
    assert figures["decision_right"] >= DECISIONS[name]
    assert figures["false_promises"] <= 0.03 * figures["steps"]
    assert figures["range_coverage"] >= 0.8
    assert figures["median_range_width"] <= 2
    assert figures["pair_names_fix"] >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("folder", FOR_FITTING, ids=lambda folder: folder.name)
def test_the_raw_page_and_the_default_sections(folder):
    scores, _ = score.score(folder)
    check(scores["fixes/raw"], folder.name)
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
    check(score.score(score.SETS["lab"], ["report"], tmp_path)[0]["fixes/report"], "lab")


@pytest.mark.slow
def test_the_calibration_is_what_the_fit_gives():
    shipped = fitting.stored(FALLBACK)
    changes, _ = fit.refit(FOR_FITTING, shipped)
    assert {path.removeprefix("fixes.") for path in changes} == shipped["fixes"].keys()
    assert fitting.differences(changes, shipped, tolerance=0.1) == {}


def test_the_figures_of_three_simple_steps():
    steps = [
        {"before": "a.none", "fix": "coalesce", "speedup": 2.0},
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
    assert (figures["best_fix_first"], figures["median_error"], figures["false_promises"]) == (0, 2, 2)
    assert figures["decision_right"] == figures["range_coverage"] == pytest.approx(1 / 3)
