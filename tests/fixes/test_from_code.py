"""Advice that rests on the machine code, and what is said without it."""

import re
import tarfile
from functools import cache

import pytest
from msgspec.structs import replace

import ncuinsight
from benchmarks.edits import score
from benchmarks.source_pages import load_blind, read_pages
from ncuinsight.explain.opportunities import advice_text
from ncuinsight.model.names.languages import language_of
from ncuinsight.perf.run import Run
from tests.fixes.runs import by_fix, run_of

CLASSIC = score.SETS["classic"]


@cache
def load(name, code=True):
    with tarfile.open(CLASSIC / "launches.tar.xz") as archive:
        return load_blind(archive.extractfile(f"{name}.raw.csv").read(), read_pages(CLASSIC)[name] if code else None)


def judge(name, code=True):
    report = ncuinsight.analyze(load(f"{name}.none", code)).to_dict()
    return report["answer"], report["kernels"][0]


@pytest.mark.slow
def test_the_kernels_on_which_ratios_mislead():
    figures, _, _ = score.score(CLASSIC)
    assert figures["gain_found"] >= 0.9
    assert figures["median_error"] <= 0.25
    assert min(figures["line_right"], figures["pair_named"]) >= 0.85
    assert figures["impossible"] == figures["in_vain"] == 0


@pytest.mark.parametrize(("name", "fix"), [("gain_control", "more-blocks"), ("order_totals", "coalesce")])
def test_an_edit_that_cannot_be_made_is_not_listed_and_without_the_code_is_only_possible(name, fix):
    with_code, without = ({one["fix"]: one for one in judge(name, code)[1]["opportunities"]} for code in (True, False))
    assert fix not in with_code
    assert without[fix]["confidence"] == "possible"


def test_a_fix_that_surely_applies_leads_a_larger_one_that_may_not():
    answer, kernel = judge("gain_control", code=False)
    assert kernel["opportunities"][0]["fix"] == "more-blocks" != answer["fix"]


def test_a_small_grid_stays_a_cause_where_it_cannot_grow():
    _, kernel = judge("gain_control")
    assert "small-grid" in [finding["rule"] for finding in kernel["findings"]]
    assert [one["fix"] for one in kernel["opportunities"]] == ["wider-loads"]


def test_a_warp_for_each_row_also_fills_the_gpu():
    answer, _ = judge("row_energy")
    assert answer["fix"] == "coalesce"
    assert answer["low"] <= 367712 / 34464 <= answer["high"]


def test_few_looping_blocks_also_cut_the_atomics():
    (atomics,) = (one for one in judge("residual")[1]["opportunities"] if one["fix"] == "atomics")
    assert atomics["speedup"] > 1.8


def test_independent_chains_are_sized_by_the_loop():
    (entry,) = (one for one in judge("orbits")[1]["opportunities"] if one["fix"] == "ilp")
    assert entry["low"] <= 143584 / 39104 <= entry["high"]
    assert entry["locations"][0]["line"] == 11


def test_the_advice_has_the_kernels_own_stride_and_index():
    (kernel,) = ncuinsight.analyze(ncuinsight.Profile((run_of("jacobi.none", "code").launch,))).to_dict()["kernels"]
    assert all(part in kernel["answer"]["next_step"] for part in ("jacobi.cu:8", "16,384 bytes", "threadIdx.y is"))


def test_a_loop_that_carries_only_a_generator_can_be_split():
    assert by_fix(run_of("heston_paths.none", "code"))["more-blocks"].flaw.conditional is False


def test_threads_that_walk_rows_gain_from_vectors():
    assert by_fix(run_of("tone_detect.none", "code"))["wider-loads"].flaw.form == "rows"


@pytest.mark.slow
def test_fewer_instructions_with_no_other_sign_are_less_work():
    with tarfile.open(score.SETS["programs"] / "launches.tar.xz") as archive:
        menu = score.read_menus(score.SETS["programs"])["ntt"]
        (edit,) = (edit for edit in menu if edit.applies == "unseen")
        sides = [load_blind(archive.extractfile(name).read()) for name in (edit.before, edit.after)]
    assert score.read_changes(ncuinsight.compare(*sides).to_dict()) == ["less-work"]


@pytest.mark.parametrize("suffix", [".F90", ".jl"])
def test_fortran_and_julia_get_no_c(suffix):
    for name in ("jacobi.none", "gemv.none", "softmax.none", "sensor_histogram.none", "median_filter.none"):
        run = Run(replace(run_of(name, "code").launch, source_suffixes=(suffix,)))
        advice = " ".join(advice_text(one, run.launch) for one in by_fix(run).values())
        assert advice
        assert not re.search(r"__\w|float4|threadIdx|atomicAdd|#pragma|\w\[", advice), advice


def test_a_source_page_tells_that_a_kernel_is_tritons():
    assert language_of(run_of("triton_swiglu.none", "code").launch) == "triton"


def test_a_loop_that_carries_a_sum_is_split_with_no_condition():
    (kernel,) = ncuinsight.analyze(ncuinsight.Profile((run_of("inner_product.none", "code").launch,))).results.kernels
    assert (kernel.answer.fix, kernel.opportunities[0].flaw.conditional) == ("more-blocks", False)
