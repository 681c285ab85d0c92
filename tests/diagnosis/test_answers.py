"""A kernel's first screen agrees with its forecast and its findings."""

import shlex

import pytest

import ncuinsight
from ncuinsight.model.findings import CONFIDENCES
from ncuinsight.model.names.libraries import library_of
from tests.paths import FIXTURES


def kernel_in(path):
    return ncuinsight.analyze(path).results.kernels[0]


@pytest.fixture(scope="module")
def everything(files):
    return [kernel_in(path) for (_, view), path in files.items() if view != "details"]


@pytest.mark.slow
def test_a_headline_is_no_surer_than_the_cause_that_it_names(everything):
    named = [(k, finding) for k in everything for finding in k.findings if finding.gist[1:] in k.answer.headline]
    assert {finding.confidence for _, finding in named} == set(CONFIDENCES)
    for kernel, finding in named:
        assert CONFIDENCES.index(kernel.answer.confidence) >= CONFIDENCES.index(finding.confidence)


@pytest.mark.slow
def test_waiting_on_latency_is_never_given_as_the_reason_against_more_warps(everything):
    against = [kernel for kernel in everything if kernel.forecast.verdict in ("wont-help", "may-hurt")]
    waiting = [(k.answer.occupancy, f.gist) for k in against for f in k.findings if f.rule == "latency-hiding"]
    assert waiting
    assert [headline for headline, gist in waiting if gist in headline] == []


@pytest.mark.slow
def test_the_bytes_in_flight_agree_with_the_verdict_and_the_findings(everything, judged):
    told = [kernel for kernel in everything if kernel.in_flight and not kernel.forecast.best]
    full = [k for k in told if any((f.rule, f.unit) == ("bandwidth-saturation", "dram") for f in k.findings)]
    full = [kernel for kernel in full if kernel.loads[0].fullness > 0.91]
    assert full
    assert all(kernel.in_flight.current == kernel.in_flight.needed for kernel in full)
    helped = judged("triad:w8")
    assert helped.forecast.best.warps_per_sm / 8 >= helped.in_flight.needed / helped.in_flight.current
    add_warps = helped.in_flight_summary.rpartition(". ")[2]
    assert [kernel.short_name for kernel in told if add_warps in kernel.in_flight_summary] == []


def test_a_maximum_that_the_block_size_sets_names_a_better_size(judged):
    kernel = judged("block_size:block32")
    assert (kernel.forecast.verdict, kernel.theoretical_pct) == ("at-maximum", 50)
    assert [entry.warps_per_sm for entry in kernel.forecast.ways if entry.block_size == 64] == [64]


def test_the_way_that_keeps_l1_comes_first(judged):
    kernel = judged("l1_reuse:w4")
    gains = {entry.fix: entry.speedup for entry in kernel.opportunities}
    resized = max(entry.speedup for entry in kernel.forecast.ways if entry.fix == "block-size")
    assert gains["less-shared-memory"] > resized > 1.1  # larger blocks would take L1 for their shared memory
    assert "block-size" not in gains


def test_a_kernel_with_no_traffic_gets_no_cache_warning(judged):
    assert "cache-pressure" not in [finding.rule for finding in judged("fma_ilp:w4").findings]


@pytest.mark.parametrize(("rate", "verdict"), [(30e9, "unknown"), (0.1e9, "will-help")])
def test_heavy_traffic_to_host_memory_withdraws_the_promise(export, launch, rate, verdict):
    sectors = rate * launch("copy_scalar:w8")["duration_ns"] * 1e-9 / 32
    kernel = kernel_in(export(("copy_scalar:w8", {"host_memory_sectors": sectors})))
    assert kernel.forecast.verdict == verdict
    assert ("GB/s" in kernel.answer.occupancy) == (verdict == "unknown")


def test_a_kernel_written_in_cute_dsl_is_its_users():
    assert library_of("kernel_cutlass_kernel_mySoftmax_object_at__tensorptr_cutlass_0") is None
    assert library_of("void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm>(T1::Params)") == "CUTLASS"


@pytest.mark.parametrize("form", ["to_text", "to_markdown", "to_html"])
def test_every_form_says_that_another_gpu_is_untested(tmp_path, form):
    path = tmp_path / "ampere.csv"
    path.write_text((FIXTURES / "copy_scalar_w8.basic.csv").read_text().replace('"9.0"', '"8.0"'))
    reports = (ncuinsight.analyze(one) for one in (FIXTURES / "copy_scalar_w8.basic.csv", path))
    assert ["H200" in getattr(report, form)() for report in reports] == [False, True]  # the capture is an H100's


def test_the_terminal_prints_the_command_that_its_answer_refers_to():
    report = ncuinsight.analyze(FIXTURES / "range_replay.ncu-repz")
    assert report.results.answer.asks_for_capture
    assert report.results.answer.command[:3] == ("ncu", "--replay-mode", "kernel")
    assert shlex.join(report.results.answer.command) in report.to_text()


def test_a_sweep_over_block_sizes_names_them(files):
    report = ncuinsight.analyze(
        [path for (name, view), path in files.items() if name.startswith("barrier:") and view == "raw"]
    )
    (sweep,) = report.results.sweeps
    text, page = report.to_text(), report.to_html()
    for point in sweep.points:
        assert f"{point.kernel.launch['block_size']:.0f}" in point.setting
        assert point.setting in text
        assert point.setting in page
    assert len({point.warps_per_sm for point in sweep.points}) == 1
    assert sweep.choice.setting in sweep.answer.headline


@pytest.mark.slow
def test_a_small_gain_behind_a_deep_register_cut_is_no_promise(everything):
    costly = [kernel for kernel in everything if kernel.forecast.costly]
    assert costly
    assert {kernel.forecast.verdict for kernel in costly} <= {"wont-help", "may-hurt"}
    assert not [kernel for kernel in costly if kernel.answer.fix == "register-cap"]
    for kernel in costly:
        forecast, now = kernel.forecast, kernel.occupancy.warps_per_sm
        assert forecast.quoted.speedup == max(
            way.speedup for way in forecast.ways if way.ideal and way.warps_per_sm > now
        )


def test_a_grid_of_one_block_shows_in_speed_of_light_alone():
    (kernel,) = ncuinsight.analyze(FIXTURES / "faults" / "one_block_sol.txt").results.kernels
    assert (kernel.decision.cause.rule, kernel.answer.fix) == ("small-grid", "more-blocks")
    assert kernel.forecast.verdict == "wont-help"


def test_two_unrelated_kernels_get_no_more_than_a_guess():
    other = next(one for one in ncuinsight.load(FIXTURES / "spill_bounds2.raw.csv").launches)
    report = ncuinsight.compare(FIXTURES / "l1_reuse_w16.raw.csv", ncuinsight.Profile((other,)))
    (pair,) = report.results.comparisons
    assert {claim.confidence for claim in (pair.answer, *pair.causes, *pair.changes)} == {"possible"}
