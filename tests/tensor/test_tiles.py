"""Matrix kernels: what is read from their code, and what they are told."""

import json
import random

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.analysis.kernel.opportunities import list_opportunities
from ncuinsight.fixes import bank_conflicts, other_backend
from ncuinsight.fixes.tiled import find_few_tiles, find_unequal_tiles, split_keys_text
from ncuinsight.model.names.calls import fallback_alignment
from ncuinsight.model.names.families import converts_for_cudnn
from ncuinsight.model.profile import Launch
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import tiles_of
from tests.tensor.stored import profile_of, report_on, run_of, settings_of

ABOUT_THREADS = {"ilp", "divergence", "block-size", "wider-loads", "barriers", "register-cap", "unroll"}


@pytest.mark.parametrize("name", ["up.0", "up.2", "down.0", "tall.0", "tf32.1", "tma.1", "tma.3", "lora.0"])
def test_a_triton_products_tile_stages_and_warps_are_read_from_its_code(name):
    tiles, built = tiles_of(run_of(name)), settings_of(name)
    assert (tiles.sides, tiles.stages, tiles.warps) == ((built["BM"], built["BN"]), built["s"], built["w"])


@pytest.mark.parametrize(
    ("name", "feed", "producer"),
    [("mma_wide.0", "registers", False), ("mma_wide.4", "cp.async", False), ("wgmma_deep.1", "TMA", True)],
)
def test_so_are_the_feed_and_the_stages_of_cuda(name, feed, producer):
    tiles = tiles_of(run_of(name))
    assert (tiles.feed, tiles.has_producer, tiles.stages) == (feed, producer, settings_of(name)["STAGES"])


@pytest.mark.parametrize("name", ["vit.0", "long.1", "long.3"])
def test_attentions_queries_are_counted_although_two_warpgroups_repeat_them(name):
    assert tiles_of(run_of(name)).query_rows == settings_of(name)["BM"]


def test_a_tuned_wgmma_kernel_is_bound_by_its_tensor_cores_and_gets_no_advice_about_threads():
    (kernel,) = report_on("wgmma_deep.3").to_dict()["kernels"]
    assert [(finding["rule"], finding["unit"]) for finding in kernel["findings"]] == [("compute-saturation", "tensor")]
    assert (kernel["answer"]["fix"], kernel["opportunities"], kernel["verdict"]) == (None, [], "low-by-design")


@pytest.mark.parametrize("name", ["wgmma_deep.0", "wgmma_short.1", "tma.2"])
@pytest.mark.parametrize("code", [True, False])
def test_nor_does_a_slow_one(name, code):
    assert ABOUT_THREADS.isdisjoint(one.fix for one in list_opportunities(run_of(name, code=code)))


def test_waits_for_a_wgmma_are_no_waits_at_a_barrier():
    (pair,) = ncuinsight.compare(profile_of("tma.2"), profile_of("tma.3")).to_dict()["comparisons"]
    assert [change["fix"] for change in pair["changes"]] == ["overlap"]
    assert "barrier-wait" not in [cause["rule"] for cause in pair["causes"]]


@pytest.mark.parametrize(
    ("name", "limit"),
    [("wgmma_short.0", "Gaps between tiles"), ("wgmma_deep.2", "Waiting for tiles"), ("tma.2", "Serialised wgmma")],
)
def test_the_limit_says_why_the_tensor_cores_idle(name, limit):
    assert report_on(name).results.kernels[0].findings[0].label == limit


def test_the_rate_is_the_products_own_and_stands_in_every_form():
    report, built = report_on("tma.3"), settings_of("tma.3")
    (kernel,) = report.to_dict()["kernels"]
    tflops = 2 * built["M"] * built["N"] * built["K"] / kernel["duration_ns"] / 1000
    assert kernel["tensor"] == {
        "type": "BF16",
        "tflops": pytest.approx(tflops, rel=1e-3),
        "peak_pct": pytest.approx(83, abs=1),
    }
    assert all(f"{tflops:.0f} TFLOP/s" in text for text in (report.to_markdown(), report.to_html(), str(report)))


def test_mma_syncs_rate_is_set_against_the_gpus_peak_and_not_its_own():
    (kernel,) = report_on("mma_wide.3").results.kernels
    assert kernel.tensor.peak_pct == pytest.approx(kernel.launch["pipe_matrix_pct"] * 2 / 3, rel=0.02)


def test_without_the_code_more_stages_come_with_their_condition():
    with_code, without = (list_opportunities(run_of("down.0", code=code))[0] for code in (True, False))
    assert (with_code.fix, with_code.flaw.figures["present_stages"], with_code.flaw.conditional) == (
        "pipeline",
        2,
        False,
    )
    assert (without.fix, without.confidence, without.flaw.conditional) == ("pipeline", "possible", True)


def test_no_stage_is_offered_that_shared_memory_cannot_hold():
    launch = profile_of("wgmma_deep.2").launches[0]
    on_ada = replace(launch, compute_capability=(8, 9), metrics=launch.metrics | {"max_shared_per_sm_bytes": 102_400})
    stages = [list_opportunities(Run(one))[0].flaw.figures["stages"] for one in (launch, on_ada)]
    assert stages == [4, 2]


def on_blackwell(name, **figures):
    launch = profile_of(name).launches[0]
    return replace(launch, compute_capability=(10, 0), metrics=launch.metrics | figures)


def test_more_stages_cannot_shorten_the_work_of_the_tcgen05_pipe():
    free, busy = (
        next(one for one in list_opportunities(Run(launch)) if one.fix == "pipeline").speedup
        for launch in (on_blackwell("wgmma.t256s1", pipe_tcgen05_pct=pct) for pct in (35.0, 77.0))
    )
    assert busy <= 1 / 0.77 < free


@pytest.mark.parametrize(("tensor_pct", "unit"), [(2.0, "tcgen05"), (93.0, "tensor")])
def test_a_full_tcgen05_pipe_is_the_tensor_cores_only_if_it_runs_products(tensor_pct, unit):
    launch = on_blackwell("wgmma_deep.3", pipe_tcgen05_pct=97.0, pipe_tensor_pct=tensor_pct)
    (kernel,) = ncuinsight.analyze(ncuinsight.Profile((launch,), sources=("step",))).to_dict()["kernels"]
    assert (kernel["units"][0]["unit"], kernel["findings"][0]["unit"]) == (unit, unit)
    assert ("tcgen05.cp" in kernel["answer"]["next_step"]) == (unit == "tcgen05")


@pytest.mark.parametrize(("name", "causal"), [("flash.t128s1", True), ("long.1", False), ("ragged.0", False)])
def test_unequal_tiles_are_told_from_a_part_filled_last_wave(name, causal):
    launch = profile_of(name).launches[0]
    idler = replace(launch, metrics=launch.metrics | {"sm_active_cycles": 0.85 * launch["sm_active_cycles"]})
    assert (find_unequal_tiles(Run(idler)) is not None) == causal


def test_conflicts_that_take_few_cycles_are_no_flaw_of_a_matrix_kernel():
    launch = profile_of("mma_wide.1").launches[0]
    waiting = replace(launch, metrics=launch.metrics | {"sm_active_cycles": 10 * launch["sm_active_cycles"]})
    assert [bank_conflicts.FIX.find_flaw(Run(one)) is not None for one in (launch, waiting)] == [True, False]


def test_a_fix_for_a_gpu_that_was_not_measured_has_a_caveat():
    launches = (profile_of("wgmma.t256s1").launches[0], on_blackwell("wgmma.t256s1"), on_blackwell("cublas.large"))
    reports = [ncuinsight.analyze(ncuinsight.Profile((launch,), sources=("step",))) for launch in launches]
    assert [len(report.results.kernels[0].caveats) for report in reports] == [0, 1, 0]


def test_a_split_is_a_plain_sum_only_where_the_code_shows_no_softmax():
    attention = profile_of("flash.t128").launches[0]
    few = Run(replace(attention, metrics=attention.metrics | {"sm_count": 8 * attention["grid_size"]}))
    flaws = [find_few_tiles(run) for run in (run_of("splitk.s1"), run_of("splitk.s1", code=False), few)]
    assert [bool(split_keys_text(flaw)) for flaw in flaws] == [False, True, True]


@pytest.mark.slow
def test_damaged_counters_give_no_error_and_no_gain_beyond_the_tensor_cores():
    chance = random.Random(24)
    for name in ("up.0", "features.0", "lora.0", "wide.0", "long.3", "wgmma_short.0", "vocab32001.0", "bert.0"):
        launch = profile_of(name).launches[0]
        for one in list_opportunities(Run(launch)):
            assert one.speedup * launch["pipe_matrix_pct"] < 200, (name, one.fix)  # wgmma has twice a fallback's rate
        for _ in range(25):
            damage = {key: chance.choice((0.0, 1.0, 1e12)) for key in chance.sample(sorted(launch.metrics), 12)}
            kept = {key: value for key, value in (launch.metrics | damage).items() if chance.random() > 0.02}
            found = list_opportunities(Run(replace(launch, metrics=kept)))
            assert all(0 < one.estimate.low <= one.estimate.high for one in found if one.estimate)


def test_a_tuned_call_is_offered_nothing():
    for name in ("mlp.0", "rows32.0", "sdpa_fwd.cudnn", "sdpa_decode1.flash", "exact.0"):
        report = report_on(name).to_dict()
        assert report["answer"]["fix"] is None, name
        assert [kernel["opportunities"] for kernel in report["kernels"] if kernel["opportunities"]] == [], name


@pytest.mark.parametrize(
    ("scheme", "elements"),
    [
        ("75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1", 1),
        ("80_wmma_tensorop_h161616gemm_32x32_32x1_nn_align2", 2),
        ("80_tensorop_s1688gemm_128x128_16x5_tn_align1", 1),
        ("80_tensorop_s1688gemm_128x128_16x5_tn_align4", None),
        ("80_tensorop_s1688bf16gemm_256x128_16x3_nn_align4", None),
        ("80_tensorop_d884gemm_64x32_16x4_nn_align1", None),
        ("80_tensorop_c1688gemm_128x64_16x3_nn_align1", None),
        ("80_simt_sgemm_128x128_8x4_nn_align1", None),
    ],
)
def test_a_fallback_is_a_kernel_whose_loads_could_be_wider(scheme, elements):
    assert fallback_alignment(f"void cutlass::Kernel2<cutlass_{scheme}>(T1::Params)") == elements


def test_cublass_kernel_for_a_long_sum_is_no_users():
    name = "void sgemm_largek_lds64<1, 0, 6, 3, 4, 5, 2, 66>(float *, const float *, const float *, int, int, int)"
    launch = replace(profile_of("fp32rows64.0").launches[0], kernel=name)
    assert [one.fix for one in list_opportunities(Run(launch))] == ["tensor-cores"]


def test_a_callers_fix_counts_in_triage():
    slow, tuned = (profile_of(name).launches[0] for name in ("cublas.vocab50257", "cublas.large"))
    report = ncuinsight.analyze(ncuinsight.Profile((slow, tuned, tuned, tuned), sources=("step",))).to_dict()
    savings = sorted(kernel["fix_saving_ns"] for kernel in report["kernels"])
    padded = profile_of("cublas.vocab50304").launches[0]
    assert report["answer"]["fix"] == "alignment"
    assert savings == [0, pytest.approx(slow["duration_ns"] - padded["duration_ns"], rel=0.05)]


@pytest.mark.parametrize(
    ("name", "fix", "measured"),
    [("k2732.0", "alignment", 3.5), ("fp32deep.0", "tensor-cores", 6.4), ("dit.0", "other-backend", 1.9)],
)
def test_so_it_does_in_a_trace_which_only_names_and_times_the_kernel(name, fix, measured, tmp_path):
    slow = max(profile_of(name).launches, key=lambda launch: launch["duration_ns"]).kernel
    events = [
        {"cat": "kernel", "name": kernel, "ts": 1000 * place, "dur": 1000, "args": {"device": 1}}
        for place, kernel in enumerate((slow, profile_of("mlp.0").launches[0].kernel))
    ]
    gpus = [{"id": 0, "name": "Tesla T4"}, {"id": 1, "name": "NVIDIA H200"}]
    (path := tmp_path / "trace.json").write_text(json.dumps({"deviceProperties": gpus, "traceEvents": events}))
    report = ncuinsight.analyze(path).to_dict()
    (found,) = (one for kernel in report["kernels"] for one in kernel["opportunities"])
    assert report["answer"]["fix"] == found["fix"] == fix
    assert found["low"] < measured < found["high"]


def test_on_ampere_flash_attention_is_the_back_end_to_choose():
    efficient, flash = (
        Run(replace(profile_of(name).launches[0], compute_capability=(8, 0))) for name in ("bert.0", "bert.1")
    )
    assert [(one.fix, one.flaw.form) for one in list_opportunities(efficient)] == [("other-backend", "flash")]
    assert list_opportunities(flash) == ()


def test_no_other_back_end_is_promised_where_cudnn_lost_or_could_not_run():
    flash, efficient = (profile_of(name).launches[0] for name in ("gpt2.1", "bert.0"))
    dropout = replace(flash, kernel=flash.kernel.replace(">>, 0, 1,", ">>, 1, 1,"))
    windows = replace(efficient, metrics=efficient.metrics | {"grid_size": 8 * efficient["grid_size"]})
    wide = replace(efficient, kernel=efficient.kernel.replace("64x64_rf", "32x128_gmem"))
    flaws = [other_backend.find(Run(one)) for one in (flash, efficient, dropout, windows, wide)]
    assert [flaw and flaw.conditional for flaw in flaws] == [False, False, None, None, True]


def test_conversions_that_went_with_channels_last_are_no_sign_of_a_cut_capture():
    before = profile_of("res1.0")
    after = replace(before, launches=tuple(one for one in before.launches if not converts_for_cudnn(one.kernel)))
    assert ncuinsight.compare(before, after).to_dict()["application"]["outcome"] == "faster"


def test_nor_are_the_passes_that_a_fused_optimiser_took_over():
    product = profile_of("mlp.0").launches[0]
    name = "void at::native::multi_tensor_apply_kernel<at::native::{}<float>>(int)".format

    def step(*functors):
        passes = [Launch(kernel=name(one), metrics={"duration_ns": 4e5}) for one in functors]
        return ncuinsight.Profile(tuple(replace(one, index=place) for place, one in enumerate((product, *passes))))

    before = step("BinaryOpScalarFunctor", "TernaryOpScalarFunctor", "PointwiseOpScalarFunctor", "UnaryOpFunctor")
    total = ncuinsight.compare(before, step("FusedAdamMathFunctor")).to_dict()["application"]
    assert (total["outcome"], [one["kind"] for one in total["regroupings"]]) == ("faster", ["fused"])


def test_a_call_that_gains_helper_kernels_is_still_compared():
    report = ncuinsight.compare(profile_of("sdpa_decode1.efficient"), profile_of("sdpa_decode1.flash")).to_dict()
    assert [change["fix"] for change in report["comparisons"][0]["changes"]] == ["other-backend"]
