"""A pair's answer names what the programmer did."""

import tarfile

import pytest

import ncuinsight
from ncuinsight.explain.changes import edit_gist, edit_summary
from ncuinsight.explain.opportunities import advice_text
from ncuinsight.model.quantities import times
from ncuinsight.render.labels import main_cause
from ncuinsight.rules import RULES
from tests.paths import FIXTURES, SHARED, needs_shared

RESIDUAL = {rule.id for rule in RULES if rule.role == "residual"}


def gist(edit, pair):
    return edit_gist(edit, pair.before.launch, pair.after.launch)


@pytest.mark.slow
def test_each_of_several_edits_has_its_factor(compared):
    (pair,) = compared("drift.none", "drift.coalesce+precision").results.comparisons
    assert {change.fix for change in pair.changes} == {"coalesce", "precision"}
    for change in pair.changes:
        assert f"{gist(change, pair)} ({times(change.factor)}" in pair.answer.headline


def test_an_edit_that_hurt_comes_with_the_way_back(compared):
    (pair,) = compared("transpose.bank-conflicts", "transpose.none").results.comparisons
    assert (pair.decision.edit.fix, pair.decision.edit.undone) == ("bank-conflicts", True)
    assert pair.answer.next_step.endswith(advice_text(pair.after.opportunities[0], pair.after.launch))


def test_an_edit_that_paid_leads_on_to_the_next_fix(compared):
    (pair,) = compared("drift.none", "drift.coalesce").results.comparisons
    assert pair.after.answer.fix == "precision"
    assert pair.answer.next_step.endswith(pair.after.answer.how)


def test_an_edit_in_vain_is_named_with_the_limit_and_without_a_factor(compared):
    (pair,) = compared("staged_copy.none", "staged_copy.bank-conflicts").results.comparisons
    (change,) = pair.changes
    assert pair.outcome == "unchanged"
    assert gist(change, pair) in pair.answer.headline
    assert pair.causes[0].gist in pair.answer.headline
    assert times(1 / change.factor) not in edit_summary(change, pair)


@pytest.mark.slow
def test_no_answer_is_vague_once_the_edit_is_known(exports, compared):
    checked = 0
    for path in exports.glob("*.raw.csv"):
        family, fixed = path.name.split(".")[:2]
        (pair,) = compared(f"{family}.none", f"{family}.{fixed}").results.comparisons
        if pair.changes and pair.outcome in ("faster", "slower"):
            checked += 1
            causes = [cause for cause in pair.causes if cause.rule not in RESIDUAL]
            reasons = [*(gist(change, pair) for change in pair.changes), *(cause.gist for cause in causes)]
            assert any(reason in pair.answer.headline for reason in reasons), path.name
            assert main_cause(pair) not in [rule.title for rule in RULES if rule.id in RESIDUAL]
    assert checked > 50


@pytest.mark.slow
def test_what_rules_a_cause_out_names_the_run_that_it_is_about():
    runs = [FIXTURES / "copy_scalar_w8.raw.csv", FIXTURES / "copy_scalar_w32.raw.csv"]
    there, back = (ncuinsight.compare(*order).results.comparisons[0] for order in (runs, runs[::-1]))
    reasons = [
        {entry.rule: entry.reason for entry in pair.checks.ruled_out}["compute-saturation"] for pair in (there, back)
    ]
    assert [reason.split()[0] for reason in reasons] == ["After", "Before"]
    assert reasons[0].split()[1:] == reasons[1].split()[1:]


@needs_shared
def test_a_rewrite_gets_no_chart_or_accounting_of_occupancy():
    files = (SHARED / "public" / f"rtx4090_sgemm_{name}_raw.csv" for name in ("smem", "2dtile"))
    (pair,) = ncuinsight.compare(*files).results.comparisons
    assert pair.decision.edit.fix == "reuse"
    assert not pair.is_about_occupancy
    assert pair.accounting_of_warps is None


def test_a_cap_that_paid_is_not_to_be_taken_back_for_its_spills(tmp_path):
    with tarfile.open(FIXTURES / "lab" / "exports.tar.xz") as tar:
        tar.extract("spill_wins.raw.csv", tmp_path, filter="data")
    (pair,) = ncuinsight.analyze(tmp_path / "spill_wins.raw.csv").results.comparisons
    spills = next(entry for entry in pair.after.opportunities if entry.fix == "local-memory")
    assert pair.outcome == "faster"
    assert advice_text(spills, pair.after.launch) not in pair.answer.next_step


@pytest.mark.slow
def test_the_registers_that_come_with_double_precision_are_not_the_reason():
    runs = (FIXTURES / "workloads" / f"inductor_{side}.csv.xz" for side in ("before", "after"))
    slower = [pair for pair in ncuinsight.compare(*runs).results.comparisons if pair.speedup < 0.5]
    assert len(slower) >= 3
    assert [
        pair.decision.edit.fix for pair in slower if pair.decision.edit and pair.decision.edit.fix != "precision"
    ] == []
