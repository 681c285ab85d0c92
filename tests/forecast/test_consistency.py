"""No report on a stored launch, or on a stored pair of them, contradicts itself."""

import copy
import pickle
from functools import cache
from itertools import pairwise

import pytest
from msgspec.structs import replace

import ncuinsight
from benchmarks.edits.score import SETS as EDIT_SETS
from benchmarks.fixes.launches import SETS as FIX_SETS
from benchmarks.fixes.launches import exports, load_launch
from benchmarks.fixes.score import read_steps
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
from benchmarks.ladders.score import read_rungs, rung_name
from ncuinsight.analysis.assemble import Side
from ncuinsight.analysis.contrast import contrast
from ncuinsight.analysis.selection import select
from ncuinsight.analysis.triage import triage
from ncuinsight.fixes import form_of
from ncuinsight.model.profile import Profile
from ncuinsight.perf.measured import inform
from ncuinsight.perf.run import Run
from tests.paths import FIXTURES, ROOT

pytestmark = pytest.mark.slow

SATURATION = {"bandwidth-saturation", "compute-saturation", "shared-memory-cost"}
OF_ANOTHER_BUILD = {"different-work", "different-conditions", "register-spill", "other-change"}
LADDERS = sorted(ROOT.glob("benchmarks/ladders/*/rungs.tsv"))
EVERY_SET = [(data, view) for data in (*FOR_FITTING, HELD_OUT, HARD_HELD_OUT) for view in ("raw", "basic")]


def side_of(launch):
    return Side(select(Profile((launch,)), None))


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


def saturation_in(findings):
    return SATURATION & {finding.rule for finding in findings if finding.fix is None}


def pair_against_its_runs(pair):
    main = pair.causes[0] if pair.causes else None
    saturated = saturation_in(pair.causes)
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
    if pair.speedup >= 1.1 and saturation_in(pair.before.findings):
        yield "more warps helped a run that is called saturated"


def headline_against_findings(kernel):
    forecast = kernel.forecast
    if forecast.verdict == "will-help" and saturation_in(kernel.findings):
        yield "more warps should help, yet only queue"
    if rules_in(kernel.findings) & rules_in(kernel.checks.ruled_out):
        yield "a finding is also ruled out"
    caches = {finding.unit.upper() for finding in kernel.findings if finding.rule == "cache-pressure"}
    if caches and {name for name in ("L1", "L2") if f"outgrow {name}" in kernel.answer.occupancy} - caches:
        yield "the headline and the finding name different caches"
    if kernel.in_flight and not forecast.best and "More warps can" in kernel.in_flight_summary:
        yield "more warps will not help, yet can supply the bytes"


def causes_against_fixes(kernel):
    decision, ruled_out = kernel.decision, rules_in(kernel.checks.ruled_out)
    listed = {entry.fix: entry for entry in kernel.opportunities}
    for entry in listed.values():
        if cause_of(entry.flaw) in ruled_out:
            yield f"{entry.fix} is listed, yet its cause is ruled out"
    for finding in kernel.findings:
        found = listed.get(finding.fix)
        if found and found.costs_nothing:
            yield f"{finding.rule} is blamed, yet its fix gives nothing"
        if found and finding.confidence == "confirmed" and found.speedup < 2:
            yield f"{finding.rule} is confirmed, yet its fix would leave most of the time"
    lead = decision.opportunity
    if lead and lead.speedup >= 3 and cause_of(lead.flaw) not in (None, decision.cause and decision.cause.rule):
        yield f"{lead.fix} would take most of the time away, yet the answer names another limit"
    if kernel.answer.fix != (lead and lead.fix) or (lead and not lead.actionable):
        yield "the answer's fix is not the one decided on"
    if decision.waste and "its roof" in kernel.answer.next_step:
        yield "a unit that is busy with waste is at its roof"
    if "occupancy" in kernel.answer.headline.split()[:3] and not (decision.leads_with_occupancy and kernel.saving_ns):
        yield "the headline opens with occupancy, which would not pay"
    if "ccupancy" not in kernel.answer.headline + kernel.answer.occupancy:
        yield "the first screen does not say whether more occupancy would help"


def changes_against_causes(pair):
    ruled_out = rules_in(pair.checks.ruled_out)
    for edit in pair.changes:
        if cause_of(edit.flaw) in ruled_out and edit.flaw.evidence:
            yield f"{edit.fix} changed, yet its cause is ruled out"
    lead = pair.after.decision.opportunity
    if lead and pair.answer.fix == lead.fix and cause_of(lead.flaw) in ruled_out:
        yield f"{lead.fix} is advised, yet its cause is ruled out"
    if any(cause.confidence == "confirmed" and cause.weight < 0.5 for cause in pair.causes):
        yield "a cause is confirmed that accounts for little"


def cause_of(flaw):
    cause = form_of(flaw).cause
    return cause and cause.id


def check_kernel(kernel):
    return (*headline_against_findings(kernel), *badge_against_headline(kernel), *causes_against_fixes(kernel))


def check_pair(pair):
    return (*changes_against_causes(pair), *check_kernel(pair.before), *check_kernel(pair.after))


def fix_pairs(folder, view):
    for step in read_steps(folder):
        yield step["after"], [load_launch(folder, step[side], view) for side in ("before", "after")]


def ladder_pairs(folder, view):
    rungs = [rung for rung in read_rungs(folder) if f"{rung_name(rung)}.{view}.csv" in exports(folder)]
    bases = {rung["ladder"]: rung for rung in rungs if rung["is_base"] == "yes"}
    for rung in rungs:
        if (base := bases.get(rung["ladder"], rung)) is not rung:
            yield rung_name(rung), [load_launch(folder, rung_name(one), view) for one in (base, rung)]


@pytest.mark.parametrize("view", ["raw", "basic"])
@pytest.mark.parametrize(
    ("list_pairs", "folder"),
    [*((fix_pairs, folder) for folder in FIX_SETS.values()), *((ladder_pairs, path.parent) for path in LADDERS)],
    ids=lambda value: getattr(value, "__name__", None) or value.name,
)
def test_no_report_on_a_measured_edit_contradicts_itself(list_pairs, folder, view):
    pairs = dict(list_pairs(folder, view))
    assert len(pairs) >= 30
    assert [f"{name}: {fault}" for name, runs in pairs.items() for fault in check_pair(compared(*runs))] == []


@pytest.mark.parametrize("folder", EDIT_SETS.values(), ids=EDIT_SETS)
def test_no_report_on_a_program_or_a_library_call_contradicts_itself(folder):
    kernels = ncuinsight.analyze(folder / "launches.tar.xz").results.kernels
    assert [f"{kernel.origin}: {fault}" for kernel in kernels for fault in check_kernel(kernel)] == []


def test_atomics_that_take_most_of_the_time_are_the_cause_and_the_fix():
    kernel = triage(side_of(load_launch(FIX_SETS["tuning"], "deposit_charge.none")), 0).kernels[0]
    assert (kernel.decision.cause.rule, kernel.answer.fix) == ("atomic-contention", "atomics")
    assert "atomic-contention" not in rules_in(kernel.checks.ruled_out)


def test_a_small_spill_is_not_blamed_where_dram_reads_rose():
    """Four spilled words a thread, beside half as much again from DRAM and in time."""
    before = sweep_launches(LAB, "raw")["l2_reuse"][2]
    spilled = 4 * before["grid_size"] * before["block_size"] / 32
    local = {f"local_{access}_requests": spilled for access in ("load", "store")}
    local |= {f"local_{access}_sectors": 4 * spilled for access in ("load", "store")}
    grown = {key: 1.5 * before[key] for key in ("dram_read_bytes", "duration_ns", "elapsed_cycles", "sm_active_cycles")}
    grown |= {key: value / 1.5 for key, value in before.metrics.items() if key.endswith("_per_cycle")}
    after = replace(before, metrics={**before.metrics, **local, **grown, "registers_per_thread": 24.0})
    pair = compared(before, after)
    assert pair.outcome == "slower"
    assert "register-spill" not in rules_in(pair.causes)
    assert "local-memory" not in [edit.fix for edit in pair.changes]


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
        found += [f"{name}: {fault}" for fault in (*pair_against_its_runs(pair), *check_pair(pair))]
    found += [f"{name} alone: {fault}" for name, kernel in alone(data, view).items() for fault in check_kernel(kernel)]
    assert len(pairs) >= 40
    assert found == []


def test_the_checks_above_have_cases_to_judge():
    pairs = neighbours(TUNING, "raw").values()
    kernels = [*(pair.before for pair in pairs), *alone(TUNING, "raw").values()]
    assert any(saturation_in(pair.causes) for pair in pairs)
    assert any("outgrow L" in kernel.answer.occupancy for kernel in kernels)
    assert any(kernel.in_flight and "More warps can" in kernel.in_flight_summary for kernel in kernels)
    assert any(kernel.overruled for kernel in kernels)


def test_a_unit_that_is_still_climbing_is_not_called_saturated():
    pair = neighbours(TUNING, "raw")["filter7x7_h100 2"]
    assert pair.after.forecast.verdict == "will-help"  # 48 warps measured 1.19x
    assert not saturation_in(pair.causes)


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
