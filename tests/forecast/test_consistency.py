"""No report on two neighbouring launches of a stored sweep contradicts itself."""

import copy
import pickle
from functools import cache
from itertools import pairwise

import pytest

import ncuinsight
from benchmarks.forecast.sweeps import (
    FOR_FITTING,
    HARD_HELD_OUT,
    HELD_OUT,
    LAB,
    TUNING,
    one_launch,
    sweep_launches,
    sweep_rows,
)
from ncuinsight.analysis.assemble import Side
from ncuinsight.analysis.contrast import contrast
from ncuinsight.analysis.selection import select
from ncuinsight.analysis.triage import triage
from ncuinsight.model.profile import Profile
from ncuinsight.perf.measured import inform
from ncuinsight.perf.run import Run
from tests.paths import FIXTURES

pytestmark = pytest.mark.slow

SATURATION = {"bandwidth-saturation", "compute-saturation", "shared-memory-cost"}
OF_ANOTHER_BUILD = {"different-work", "different-conditions", "register-spill", "other-change"}
EVERY_SET = [(data, view) for data in (*FOR_FITTING, HELD_OUT, HARD_HELD_OUT) for view in ("raw", "basic")]


def side_of(launch):
    return Side(select(Profile((launch,)), None), lambda launches: [()] * len(launches))


def compared(before, after):
    return contrast(side_of(before), side_of(after), 0, ()).comparisons[0]


@cache
def neighbours(data, view):
    return {
        f"{family} {place}": compared(*launches)
        for family, sweep in sweep_launches(data, view).items()
        for place, launches in enumerate(pairwise(sweep))
    }


@cache
def alone(data, view):
    launches = {
        f"{family} {place}": one
        for family, sweep in sweep_launches(data, view).items()
        for place, one in enumerate(sweep)
    }
    return {name: triage(side_of(launch), 0).kernels[0] for name, launch in launches.items()}


def rules_in(entries):
    return {entry.rule for entry in entries}


def pair_against_its_runs(pair):
    main = pair.causes[0] if pair.causes else None
    saturated = SATURATION & rules_in(pair.causes)
    if saturated and pair.after.forecast.verdict == "will-help":
        yield "saturated, yet more warps should help"
    if saturated & rules_in(pair.after.checks.ruled_out):
        yield "the after run rules the saturation out"
    if main and main.rule in rules_in(pair.before.checks.ruled_out) & rules_in(pair.after.checks.ruled_out):
        yield f"both runs rule {main.rule} out"
    if OF_ANOTHER_BUILD & rules_in(pair.causes):
        yield "the code is the same, yet a change to it is blamed"
    aim = pair.before.forecast.best
    if aim and aim.warps_per_sm == pair.after.occupancy.warps_per_sm and pair.speedup < 1.1:
        yield "the before run is promised what the after run did not get"
    if pair.speedup >= 1.1 and pair.before.forecast.verdict in ("wont-help", "may-hurt"):
        yield "more warps helped, yet the before run says that they will not"
    if pair.speedup >= 1.1 and SATURATION & rules_in(pair.before.findings):
        yield "more warps helped a run that is called saturated"


def headline_against_findings(kernel):
    forecast = kernel.forecast
    if forecast.verdict == "will-help" and SATURATION & rules_in(kernel.findings):
        yield "more warps should help, yet only queue"
    if rules_in(kernel.findings) & rules_in(kernel.checks.ruled_out):
        yield "a finding is also ruled out"
    caches = {finding.unit.upper() for finding in kernel.findings if finding.rule == "cache-pressure"}
    if {name for name in ("L1", "L2") if f"outgrow {name}" in kernel.answer.occupancy} - caches:
        yield "the headline and the finding name different caches"
    if kernel.in_flight and not forecast.best and "More warps can" in kernel.in_flight_summary:
        yield "more warps will not help, yet can supply the bytes"


def badge_against_headline(kernel):
    promises = (kernel.answer.occupancy or kernel.answer.headline).startswith(
        ("More occupancy should help", "More occupancy helps")
    )
    if promises != (kernel.forecast.verdict == "will-help"):
        yield f"{kernel.forecast.verdict} stands over {kernel.answer.headline!r}"


@pytest.mark.parametrize(("data", "view"), EVERY_SET, ids=lambda value: getattr(value, "name", value))
def test_no_report_contradicts_itself(data, view):
    pairs, found = neighbours(data, view), []
    for name, pair in pairs.items():
        found += [f"{name}: {fault}" for fault in pair_against_its_runs(pair)]
        for kernel in (pair.before, pair.after):
            found += [
                f"{name}: {fault}" for fault in (*headline_against_findings(kernel), *badge_against_headline(kernel))
            ]
    for name, kernel in alone(data, view).items():
        found += [
            f"{name} alone: {fault}" for fault in (*headline_against_findings(kernel), *badge_against_headline(kernel))
        ]
    assert len(pairs) >= 40
    assert found == []


def test_the_checks_above_have_cases_to_judge():
    pairs = neighbours(TUNING, "raw").values()
    kernels = [*(pair.before for pair in pairs), *alone(TUNING, "raw").values()]
    assert any(SATURATION & rules_in(pair.causes) for pair in pairs)
    assert any("outgrow L" in kernel.answer.occupancy for kernel in kernels)
    assert any(kernel.in_flight and "More warps can" in kernel.in_flight_summary for kernel in kernels)
    assert any(kernel.overruled for kernel in kernels)


def test_a_unit_that_is_still_climbing_is_not_called_saturated():
    pair = neighbours(TUNING, "raw")["filter7x7_h100 2"]
    assert pair.after.forecast.verdict == "will-help"  # 48 warps measured 1.19x
    assert not SATURATION & rules_in(pair.causes)


def test_the_finding_names_the_cache_that_the_model_sees_overflow():
    obstacle = Run(sweep_launches(TUNING, "raw")["covariance_h100"][4]).forecast.obstacle
    findings = alone(TUNING, "raw")["covariance_h100 4"].findings
    assert [finding.unit for finding in findings if finding.rule == "cache-pressure"] == [obstacle.overflow.cache]


def test_a_measured_plateau_reaches_both_runs():
    pair = neighbours(LAB, "basic")["fma_chain 2"]  # flat at 51% of peak, for a reason that this view hides
    assert pair.causes[0].rule == "compute-saturation"
    for kernel in (pair.before, pair.after):
        assert kernel.findings[0].rule == "compute-saturation"
        assert kernel.loads[0].fullness > 0.9


def test_a_withdrawn_promise_leaves_nothing_behind():
    before = neighbours(TUNING, "raw")["dot_product_h100 4"].before
    assert (before.forecast.verdict, before.forecast.best) == ("wont-help", None)
    assert before.forecast.points[-1].speedup < 1.1


def test_a_report_is_plain_data(tmp_path):
    rows = sweep_rows(LAB)["bank_conflict"]
    for name, row in (("a", rows[0]), ("b", rows[4])):
        (tmp_path / f"{name}.csv").write_bytes(one_launch(LAB, row, "raw"))
    report = ncuinsight.compare(tmp_path / "a.csv", tmp_path / "b.csv").to_dict()
    assert copy.deepcopy(report) == pickle.loads(pickle.dumps(report)) == report


def test_a_run_is_held_against_one_run_of_each_shape_however_many_there_are():
    runs = [Run(launch) for launch in ncuinsight.load(FIXTURES / "faults/configs1000.csv.xz").launches]
    shapes = {(run.warps, run["block_size"]) for run in runs}
    assert len(runs) == 1000
    assert max(len(run.limits.measurements) for run in inform(runs)) < len(shapes)
