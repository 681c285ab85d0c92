"""The ways to another occupancy, on measured launches."""

import pytest

import ncuinsight
from benchmarks.forecast.sweeps import HARD, LAB, sweep_launches
from ncuinsight.perf.run import Run
from ncuinsight.perf.way import best_way, choose_trial_caps
from tests.ladders.rungs import analysed, launch_of, path_of
from tests.paths import FIXTURES


def entries(kernel, fix, key):
    return {entry[key]: entry for entry in kernel["what_if"] if entry["fix"] == fix}


def caps_of(kernel):
    return entries(kernel, "register-cap", "max_registers")


def sizes_of(kernel):
    return entries(kernel, "block-size", "block_size")


def opportunity(kernel, fix):
    return next((entry for entry in kernel["opportunities"] if entry["fix"] == fix), None)


def test_every_cap_and_every_block_size_that_can_launch_is_listed():
    kernel = analysed("mhd_flux.default")  # 94 registers in blocks of 256
    assert {cap: entry["warps_per_sm"] for cap, entry in caps_of(kernel).items()} == {
        80: 24,
        64: 32,
        48: 40,
        40: 48,
        32: 64,
    }
    assert list(sizes_of(kernel)) == [32, 64, 128, 256, 384, 512, 640]


@pytest.mark.parametrize("rung", ["sw4ck_kernel1.default", "rushlarsen_k_forward_rush_larsen.default"])
def test_a_gain_that_its_cost_would_eat_is_not_promised(rung):
    kernel = analysed(rung)
    assert kernel["verdict"] != "will-help"
    assert opportunity(kernel, "register-cap") is None


def test_a_block_size_comes_before_a_cap_that_gains_no_more():
    forecast = Run(launch_of("mhd_flux.default")).forecast
    assert max(way.speedup for way in forecast.ways if way.fix == "register-cap") >= 1.1
    assert (forecast.verdict, forecast.best.fix) == ("will-help", "block-size")


def test_the_advised_cap_is_the_shallowest_with_most_of_the_gain():
    kernel = analysed("local_alignment.default")  # measured: 1.59x with 128 registers, and 1.02x with 80
    assert opportunity(kernel, "register-cap")["speedup"] == caps_of(kernel)[128]["speedup"]


def test_fewer_warps_are_the_next_step_where_they_relieve_l1():
    (kernel,) = ncuinsight.analyze(FIXTURES / "l1_reuse_w64.raw.csv").results.kernels
    assert (kernel.forecast.verdict, kernel.answer.fix) == ("at-maximum", "fewer-warps")


@pytest.mark.parametrize("family", ["fma_ilp", "tensor"])
def test_fewer_warps_are_not_offered_for_the_rounding_of_waves(family):
    assert best_way(Run(sweep_launches(LAB, "raw")[family][1]).forecast, "fewer-warps") is None


def test_larger_blocks_are_advised_where_the_resident_rows_outgrow_l2():
    kernel = analysed("llmc-softmax_forward_softmax_forward_kernel4-block.b128")  # measured: 2.5x with 512
    assert sizes_of(kernel)[512]["speedup"] > 1.5
    assert opportunity(kernel, "block-size")["speedup"] > 1.5


def test_the_default_sections_promise_nothing_for_more_resident_rows():
    sizes = sizes_of(analysed("llmc-softmax_forward_softmax_forward_kernel4-block.b1024", "basic"))
    assert max(sizes[threads]["speedup"] for threads in (32, 64, 128, 256)) <= 1  # measured: 0.3x to 0.7x


def test_the_range_holds_both_readings_of_the_grid_until_a_second_run_settles_it():
    alone = sizes_of(analysed("channel_gradient-block.b128"))[1024]
    assert alone["low"] < 1 < 3 < alone["high"]
    paths = [path_of(f"channel_gradient-block.{rung}.raw.csv") for rung in ("b128", "b256")]
    kernels = ncuinsight.analyze(paths).to_dict()["kernels"]
    (kernel,) = (kernel for kernel in kernels if kernel["metrics"]["block_size"] == 128)
    assert sizes_of(kernel)[256]["measured"]
    assert sizes_of(kernel)[1024]["low"] > 1


def test_trial_builds_are_asked_for_and_their_logs_give_the_spills():
    guessed = analysed("mhd_flux.default")
    trials = choose_trial_caps(Run(launch_of("mhd_flux.default")).forecast.ways)
    assert trials[:2] == (80, 64)
    assert all(f"-maxrregcount={cap}" in " ".join(guessed["outlook"]["caveats"]) for cap in trials)
    assert {entry["spill_bytes"] for entry in caps_of(guessed).values()} == {None}
    logs = [f"mhd_flux.{rung}.ptxas.log" for rung in ("default", "r80", "r64", "r48", "r40", "r32")]
    logged = analysed("mhd_flux.default", logs=logs)
    assert [entry["spill_bytes"] for entry in caps_of(logged).values()] == [96, 216, 528, 816, 1152]
    assert "-maxrregcount" not in " ".join(logged["outlook"]["caveats"])


def test_a_log_without_spills_lifts_a_guessed_loss():
    guessed = caps_of(analysed("elastic_stress.default"))[40]
    logs = [f"elastic_stress.{rung}.ptxas.log" for rung in ("default", "r40")]
    logged = caps_of(analysed("elastic_stress.default", logs=logs))[40]
    assert logged["spill_bytes"] == 0
    assert logged["speedup"] > guessed["speedup"]
    assert logged["high"] / logged["low"] < guessed["high"] / guessed["low"]


def test_instruction_fetch_is_named_and_no_cap_is_promised():
    kernel = analysed("rushlarsen_k_forward_rush_larsen.default")
    assert kernel["findings"][0]["rule"] == "instruction-fetch"
    assert max(entry["speedup"] for entry in caps_of(kernel).values()) <= 1


def test_no_gain_is_promised_beyond_a_limit_that_the_default_sections_hint_at():
    sweeps = sweep_launches(HARD, "basic")
    scattered, reusing = (Run(sweeps[family][1]).forecast for family in ("bit_reversal_h100", "bootstrap_means_h100"))
    assert (scattered.best, scattered.suspected.estimate.suspect, scattered.confidence) == (None, "scatter", "possible")
    assert (reusing.suspected.estimate.suspect, reusing.confidence) == ("reuse", "possible")
    assert reusing.best.warps_per_sm < reusing.suspected.warps_per_sm


def test_the_chart_has_a_mark_for_each_way():
    report = ncuinsight.analyze(path_of("mhd_flux.default.raw.csv"))
    page, kernel = report.to_html(), report.to_dict()["kernels"][0]
    assert page.count('<rect class="register-cap') == len(caps_of(kernel))
    assert page.count('<rect class="block-size') == len(sizes_of(kernel))
