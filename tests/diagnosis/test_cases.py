"""Questions that CUDA programmers asked, with the answers that they should get."""

import pytest

import ncuinsight
from ncuinsight.model.opportunities import OCCUPANCY_FIXES
from tests.figures import figures_in
from tests.paths import FIXTURES, SHARED, needs_shared

CASES = FIXTURES / "cases"
PUBLIC = SHARED / "public"


def rules(findings):
    return [finding.rule for finding in findings]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["ncu-repz", "raw.csv"])
@pytest.mark.parametrize(
    ("before", "after", "rule", "unit", "quoted"),
    [
        ("triad_w32", "triad_w64", "bandwidth-saturation", "dram", {"92%"}),
        ("l1_reuse_w16", "l1_reuse_w64", "cache-pressure", "l1", {"49%", "93%"}),
        ("copy_trade_loads64", "copy_trade_loads1", "ilp", None, {"16"}),
        ("copy_scalar_w8", "copy_scalar_w32", "latency-hiding", None, {"3.1x"}),
    ],
)
def test_the_four_classic_pairs(form, before, after, rule, unit, quoted):
    report = ncuinsight.compare(FIXTURES / f"{before}.{form}", FIXTURES / f"{after}.{form}")
    main = report.to_dict()["comparisons"][0]["causes"][0]
    assert (main["rule"], main["unit"], main["confidence"]) == (rule, unit, "confirmed")
    assert quoted <= figures_in(main["summary"])


def test_locals_moved_to_shared_memory_gave_a_seventh_of_the_gain():
    report = ncuinsight.compare(CASES / "visual_profiler_before.txt", CASES / "visual_profiler_after.txt")
    (found,) = report.results.comparisons
    assert (found.outcome, round(found.speedup, 3)) == ("faster", 1.047)
    assert rules(found.causes)[:2] == ["bandwidth-saturation", "shared-memory-cost"]
    assert {cause.confidence for cause in found.causes} == {"possible"}
    assert {"50%", "66.7%", "14%", "1.33x"} <= figures_in(found.answer.headline)
    assert found.checks.command[0] == "ncu"


def test_two_digits_cannot_settle_a_larger_block():
    (found,) = ncuinsight.analyze(CASES / "larger_block.csv").results.comparisons
    assert found.outcome == "unchanged"
    assert [(cause.rule, cause.confidence) for cause in found.causes] == [("barrier-wait", "possible")]
    assert found.before.theoretical_pct == found.after.theoretical_pct == 100
    assert found.noise_pct == pytest.approx(100 * 0.1 / 1.5)  # the last digit of 1.5 ms


def test_fewer_registers_leave_each_thread_a_third_less_cache():
    (found,) = ncuinsight.analyze(CASES / "fewer_registers.csv").results.comparisons
    assert found.outcome == "slower"
    assert [(cause.rule, cause.confidence) for cause in found.causes] == [
        ("cache-pressure", "possible"),
        ("ilp", "possible"),
    ]
    assert {"33.3%", "50%"} <= figures_in(found.answer.headline)
    assert {"16", "24", "33.3%"} <= figures_in(found.causes[0].summary)


def test_a_slowdown_is_tied_to_the_new_local_memory_traffic(compared):
    main = compared("spill:bounds2", "spill:bounds4").causes[0]
    traffic = next(entry for entry in main.evidence if entry.title == "Local-memory sectors")
    assert (main.rule, traffic.before) == ("register-spill", 0)
    assert traffic.value > 1e8


@pytest.mark.slow
def test_a_spill_that_paid_is_no_fault(compared):
    found = compared("spill_wins:bounds2", "spill_wins:bounds6")
    assert rules(found.causes) == ["latency-hiding"]
    assert found.after.launch["local_store_sectors"] > found.before.launch["local_store_sectors"]
    assert found.answer.fix != "local-memory"


def test_warps_are_compared_and_not_blocks(compared):
    found = compared("block_size:block1024", "block_size:block256")
    assert found.outcome == "unchanged"
    assert {"64", "8", "2"} <= figures_in(found.answer.headline)  # the warps, and the blocks on each side


def test_a_register_step_that_cost_little_is_explained(export):
    def at(registers, blocks):
        limits = {"block_limit_registers": blocks, "block_limit_shared": 32, "block_limit_warps": 16}
        occupancy = {"theoretical_warps_per_sm": 4 * blocks, "theoretical_occupancy_pct": 6.25 * blocks}
        return export(("fma_ilp:w32", {"registers_per_thread": registers, **limits, **occupancy}))

    (found,) = ncuinsight.compare(at(80, 6), at(82, 5)).results.comparisons
    assert {"82", "5", "80", "6"} <= figures_in(found.answer.headline)
    assert (found.outcome, found.answer.fix) == ("unchanged", None)


def test_a_register_diet_is_refused_when_the_shared_pipe_is_full(judged):
    kernel = judged("registers_to_shared:shared")
    assert kernel.launch["theoretical_occupancy_pct"] == 75
    assert kernel.forecast.verdict in ("wont-help", "may-hurt")
    assert (kernel.findings[0].rule, kernel.findings[0].unit) == ("shared-memory-cost", "shared")


def test_a_communication_kernel_is_not_faulted_for_low_occupancy(export):
    path = export(("copy_scalar:w8", {"kernel": "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgs)"}))
    (kernel,) = ncuinsight.analyze(path).results.kernels
    assert (kernel.forecast.verdict, kernel.saving_ns) == ("low-by-design", 0)
    assert "latency-hiding" not in rules(kernel.findings)
    assert kernel.answer.fix not in OCCUPANCY_FIXES
    assert kernel.decision.action == "ease-bound"


def test_part_of_a_wave_is_the_grids_limit(judged):
    main = judged("small_grid:w8").findings[0]
    assert main.rule == "small-grid"
    assert [figure.value for figure in main.evidence[:2]] == [96, 132]


def test_a_gain_of_a_few_percent_is_credited_to_occupancy(compared):
    found = compared("copy_scalar:w48", "copy_scalar:w64")
    assert (found.outcome, found.speedup < 1.1) == ("faster", True)
    assert "latency-hiding" in rules(found.causes)


def test_registers_added_by_the_linker_are_noticed():
    (kernel,) = ncuinsight.analyze([FIXTURES / "linked.raw.csv", FIXTURES / "linked.build.log"]).results.kernels
    (finding,) = (finding for finding in kernel.findings if finding.rule == "linked-registers")
    assert [(figure.before, figure.value) for figure in finding.evidence] == [(24, 254)]


@pytest.mark.slow
def test_no_kernel_of_a_library_gets_advice_on_its_code():
    results = ncuinsight.analyze(FIXTURES / "transformer.raw.csv.xz").results
    vendor = [kernel for kernel in results.kernels if kernel.launch.kernel.startswith(("nvjet", "cudnn_"))]
    assert len(vendor) > 5
    assert {kernel.answer.fix for kernel in vendor} <= {None, "tensor-cores", "precision"}
    assert not any(kernel.decision.action == "follow-cause" for kernel in vendor)
    assert not results.sweeps
    assert len({kernel.short_name for kernel in results.kernels}) == len({k.launch.kernel for k in results.kernels})


@needs_shared
@pytest.mark.parametrize(
    ("before", "after", "outcome", "rule"),
    [
        ("rtx4090_sgemm_smem_raw.csv", "rtx4090_sgemm_2dtile_raw.csv", "faster", "ilp"),
        ("l4_fa_256thr.txt", "l4_fa_512thr.txt", "slower", "shared-memory-cost"),
        ("t4_matmul_block8x8.txt", "t4_matmul_block32x32.txt", "faster", "shared-memory-cost"),
    ],
)
def test_other_peoples_pairs_on_other_gpus(before, after, outcome, rule):
    (found,) = ncuinsight.compare(PUBLIC / before, PUBLIC / after).results.comparisons
    assert (found.outcome, found.causes[0].rule) == (outcome, rule)


@needs_shared
def test_part_empty_warps_explain_a_block_size_sweep():
    (sweep,) = ncuinsight.analyze(PUBLIC / "ada_blocksweep_pivoted.csv").results.sweeps
    main = sweep.explained.causes[0]
    assert main.rule == "block-size"
    assert (2, 32) in [(figure.before, figure.value) for figure in main.evidence]  # threads per warp
    assert main.gist in sweep.answer.headline
