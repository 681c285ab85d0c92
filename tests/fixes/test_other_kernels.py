"""Kernels that no constant was fitted to: other people's, whole programs, and tuned ones."""

from functools import cache

import pytest

import ncuinsight
from benchmarks.forecast.sweeps import TUNING, family_launches
from ncuinsight.analysis.kernel.opportunities import list_opportunities
from ncuinsight.fixes.edits import changes_of
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from tests.fixes.runs import by_fix, paying
from tests.paths import FIXTURES, SHARED, needs_shared


@cache
def launches(path):
    return ncuinsight.load(path).launches


def public(place):
    name, _, index = place.partition(":")
    return Run(launches(SHARED / "public" / "pairs" / f"{name}.csv")[int(index or 0)])


@needs_shared
@pytest.mark.parametrize(
    ("before", "after", "fix"),
    [
        ("a100_conv_v0", "a100_conv_v1", "coalesce"),
        ("a100_conv_v1", "a100_conv_v2", "reuse"),
        ("gtx1660_dot:0", "gtx1660_dot:1", "atomics"),
        ("rtx4050_rgb_v0", "rtx4050_rgb_v1", "coalesce"),
        ("rtx3060_reductions:0", "rtx3060_reductions:1", "divergence"),
        ("rtx3060_reductions:2", "rtx3060_reductions:3", "barriers"),
        ("rtx3060_shared:2", "rtx3060_shared:1", "bank-conflicts"),
        ("rtx3080_gemm_v0", "rtx3080_gemm_v1", "reuse"),
        ("rtx3060_gemms:1", "rtx3060_gemms:2", "reuse"),
    ],
)
def test_a_published_fix_is_among_the_first_two_and_first_for_the_pair(before, after, fix):
    assert fix in [gain.fix for gain in list_opportunities(public(before))[:2]]
    assert changes_of(Pair(public(before), public(after)))[0].fix == fix


@needs_shared
def test_a_published_fix_that_did_not_pay_is_not_promised():
    assert "coalesce" not in paying(public("gtx1660_gemm_v0"))


@cache
def triton_kernels():
    report = ncuinsight.analyze(FIXTURES / "workloads" / "triton_configs.raw.csv.xz")
    return {kernel.configuration: kernel for kernel in report.results.kernels}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "fix"),
    [
        ("mm 32x32x32 w4 s2", "reuse"),
        ("mm 128x128x32 w4 s1", "pipeline"),
        ("mm 128x256x64 w4 s3", "local-memory"),
        ("softmax w4", "local-memory"),
        ("softmax w8 maxnreg128", "local-memory"),
    ],
)
def test_a_slow_triton_config_gets_the_fix_that_the_fast_one_has(config, fix):
    assert paying(Run(triton_kernels()[config].launch))[0] == fix


@pytest.mark.parametrize("config", ["mm 32x32x32 w4 s2", "mm 128x128x32 w4 s1"])
def test_a_triton_run_with_another_tile_is_no_measurement_of_num_warps(config):
    among_others = triton_kernels()[config]
    alone = list_opportunities(Run(among_others.launch))
    assert {one.fix: one.speedup for one in among_others.opportunities}.get("block-size", 1) == pytest.approx(
        {gain.fix: gain.speedup for gain in alone}.get("block-size", 1), rel=0.1
    )


@pytest.mark.parametrize("config", ["mm 128x128x64 w4 s7", "mm 128x256x64 w8 s3", "softmax w32"])
def test_a_fast_triton_config_is_promised_nothing(config):
    assert paying(Run(triton_kernels()[config].launch)) == []


@pytest.mark.slow
def test_numbas_flaws_are_found():
    push, deposit, smooth = (Run(one) for one in launches(FIXTURES / "workloads" / "numba_cupy.raw.csv.xz")[:3])
    hiders = {gain.fix: gain.hidden_by for gain in list_opportunities(push)}
    assert hiders == {"coalesce": ("precision",), "precision": ("coalesce",), "fast-math": ("coalesce",)}
    assert (paying(deposit)[0], paying(smooth)[0]) == ("atomics", "coalesce")


@pytest.mark.parametrize("family", ["transpose_tiled", "gemv_warp", "rmsnorm", "nbody", "gemm_registers", "spmv_ell"])
def test_a_tuned_kernel_is_promised_nothing(family):
    assert paying(Run(family_launches(TUNING, f"{family}_h100", "raw")[-1])) == []


@pytest.mark.slow
def test_a_librarys_matrix_products_are_told_no_more_than_to_fill_the_gpu():
    products = [Run(one) for one in launches(FIXTURES / "transformer.raw.csv.xz") if one.kernel.startswith("nvjet")]
    assert len(products) > 5
    assert {fix for run in products for fix in paying(run)} <= {"more-blocks"}


@pytest.mark.slow
def test_a_binary_report_counts_its_loads_by_width():
    (launch,) = launches(FIXTURES / "copy_scalar_w8.ncu-repz")
    assert (launch["narrow_loads"], launch["vector_loads"]) == (0, 0)
    assert by_fix(Run(launch))["wider-loads"].flaw.figures["bytes_per_load"] == pytest.approx(4)
    (wide,) = launches(FIXTURES / "triad_w32.ncu-repz")
    assert wide["vector_loads"] == wide["global_load_requests"]
