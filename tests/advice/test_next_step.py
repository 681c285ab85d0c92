"""The next step for one kernel, on the measured families."""

import pytest

import ncuinsight
from ncuinsight.explain.limits import limit_text
from ncuinsight.explain.opportunities import advice_text, speedup_text
from ncuinsight.model.quantities import estimate_text, percent, quantity, roughly
from ncuinsight.render.labels import in_flight
from tests.paths import FIXTURES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("drift.none", "coalesce"),
        ("payoff.none", "precision"),
        ("payoff.precision", "divergence"),
        ("total.none", "atomics"),
        ("transpose.none", "bank-conflicts"),
        ("moments.none", "local-memory"),
    ],
)
def test_it_is_the_best_fix_with_its_gain_range_next_limit_and_how_to(judged, name, fix):
    kernel = judged(name)
    answer, best = kernel.answer, kernel.opportunities[0]
    assert answer.fix == best.fix == fix
    assert speedup_text(best.estimate) in answer.gain
    assert limit_text(best.estimate.next_limit) in answer.gain
    assert answer.how.startswith(advice_text(best, kernel.launch))
    assert answer.next_step == f"{answer.gain} {answer.how}"
    assert answer.command == ()


def test_a_hidden_flaw_brings_the_gain_of_both(judged):
    kernel = judged("drift.none")
    together = kernel.together
    assert kernel.opportunities[1].hidden_by == ("coalesce",)
    assert estimate_text(together.estimate.speedup, together.estimate.low, together.estimate.high) in kernel.answer.how


def test_without_a_gain_it_gives_the_load_of_the_unit_that_the_finding_names(judged, report_on):
    kernel = judged("staged_copy.none")
    assert kernel.opportunities
    assert (kernel.answer.fix, kernel.saving_ns, kernel.answer.command) == (None, 0, ())
    assert percent(kernel.findings[0].evidence[0].value) in kernel.answer.next_step
    text = " ".join(report_on("staged_copy.none").to_text().split())
    assert not [entry.fix for entry in kernel.opportunities if advice_text(entry, kernel.launch) in text]


def test_a_debug_build_comes_first_and_hides_the_causes(judged):
    kernel = judged("life.none")
    assert kernel.answer.fix == "debug-build"
    assert kernel.findings == ()


def test_a_flaw_that_the_default_sections_cannot_size_asks_for_a_full_capture(judged):
    answer = judged("multiply.none", "basic").answer
    assert " ".join(answer.command[:8]) == "ncu --set full --import-source yes -k multiply -f"


@pytest.mark.parametrize("name", ["triad_w64.basic.csv", "copy_scalar_w8.basic.csv"])
def test_no_capture_is_asked_for_at_drams_roof_or_for_a_fix_that_will_pay(name):
    (kernel,) = ncuinsight.analyze(FIXTURES / name).results.kernels
    assert kernel.checks.undecided
    assert kernel.answer.command == ()


@pytest.mark.slow
def test_no_full_capture_asks_for_another_or_shows_what_is_beside_the_point(exports, judged):
    names = [path.name.removesuffix(".raw.csv") for path in exports.glob("*.none.raw.csv")]
    assert len(names) > 30
    for name in names:
        kernel, rough = judged(name), judged(name, "basic")
        assert not (kernel.answer.asks_for_capture or kernel.checks.short_command), name
        for entry in (*kernel.findings, *(one.flaw for one in kernel.opportunities), *rough.findings):
            assert all((one.threshold or 0) <= 100 for one in entry.evidence if one.unit == "%"), name
        if any(finding.rule == "compute-saturation" for finding in kernel.findings):
            assert not in_flight(kernel), name


@pytest.mark.parametrize(
    ("ratio", "text"), [(0.46, "0.5x"), (1.04, "1.05x"), (1.43, "1.4x"), (6.8, "7x"), (0.04, "0.04x")]
)
def test_an_estimate_has_no_more_digits_than_a_model_can_give(ratio, text):
    assert roughly(ratio) == text


def test_a_step_that_is_not_the_largest_gain_names_the_larger_one():
    (kernel,) = ncuinsight.analyze(FIXTURES / "l1_reuse_w64.raw.csv").results.kernels
    assert (kernel.answer.fix, kernel.opportunities[0].fix) == ("fewer-warps", "reuse")
    assert roughly(kernel.opportunities[0].speedup) in kernel.answer.next_step


def test_a_block_that_gains_by_forcing_a_larger_carve_out_is_not_advised():
    (kernel,) = ncuinsight.analyze(FIXTURES / "copy_scalar_w8.raw.csv").to_dict()["kernels"]
    assert max(way["speedup"] for way in kernel["what_if"] if way["fix"] == "block-size") > 2
    assert [entry["fix"] for entry in kernel["opportunities"]] == ["less-shared-memory", "wider-loads"]


@pytest.mark.parametrize(("name", "may_reread"), [("power_iteration.none", True), ("staged_copy.none", False)])
def test_at_drams_roof_it_gives_the_bytes_read_where_l2_may_have_lost_them(judged, name, may_reread):
    kernel = judged(name)
    assert (quantity(kernel.launch["dram_read_bytes"], "byte") in kernel.answer.next_step) == may_reread


def test_a_flaws_cause_has_its_own_fixs_advice_whatever_the_next_step(report_on):
    kernels = (report_on(name).to_dict()["kernels"][0] for name in ("gemv.none", "inner_product.none"))
    for kernel in kernels:
        advice = {entry["fix"]: entry["advice"] for entry in kernel["opportunities"]}
        assert {one["advice"] for one in kernel["findings"] if one["rule"] == "small-grid"} == {advice["more-blocks"]}
