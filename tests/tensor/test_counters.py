"""Counters whose names and meanings differ between chips."""

import csv

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.analysis.kernel.opportunities import list_opportunities
from ncuinsight.explain.advice import advise_on_bound, advise_on_flaw
from ncuinsight.fixes import coalesce, more_blocks, tally
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.blind_spots import blind_spot_of
from ncuinsight.perf.by_design import design_of
from ncuinsight.perf.measures import FLOPS
from ncuinsight.perf.roofline import roofline_of
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import tensor_operations
from ncuinsight.rules import RULES_BY_ID
from tests.paths import FIXTURES
from tests.tensor.stored import profile_of

GEFORCE = ncuinsight.load(FIXTURES / "cases" / "geforce_tensor_roof.csv").launches[0]
RTX_5090 = {"device": "NVIDIA GeForce RTX 5090", "compute_capability": (12, 0)}


def edited(launch, without=(), **figures):
    kept = {key: value for key, value in launch.metrics.items() if key not in without}
    return replace(launch, metrics=kept | figures)


def typed(tmp_path, counters):
    path = tmp_path / "typed.csv"
    row = {"ID": 0, "Kernel Name": "product", "gpu__time_duration.sum": 1000} | counters
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([row, ["", "", "ns", *[""] * len(counters)], row.values()])
    return ncuinsight.load(path).launches[0]


def test_l1s_load_is_a_share_of_the_sms_cycles_and_not_the_fastest_gpcs():
    launch = ncuinsight.load(FIXTURES / "l1_reuse_w64.raw.csv").launches[0]
    cycles = launch["sm_elapsed_cycles_total"] / launch["sm_count"]
    as_on_a_b200 = {"elapsed_cycles": 1.03 * cycles, "l1_throughput_pct": 91.0, "sm_active_cycles": 0.9 * cycles}
    run = Run(edited(launch, memory_throughput_pct=81.9, **as_on_a_b200))
    assert run.load_of("l1").load_pct == pytest.approx(81.9)
    assert run.load_of("memory") is None


def test_an_rtx_50s_tensor_pipe_is_not_full_at_half():
    ada = edited(GEFORCE, ["tensor_fp16_to_fp32_pct"], pipe_tensor_pct=49.0)
    assert Run(ada).load_of("tensor").roof_pct == pytest.approx(50, abs=1)
    assert Run(replace(ada, **RTX_5090)).load_of("tensor").roof_pct > 90
    assert blind_spot_of(replace(edited(ada, ["pipe_tensor_pct"]), **RTX_5090), None) is None


def test_a_spilled_word_beside_tmas_loads_is_no_heavy_spill():
    tiles = {"registers_per_thread": 168, "stall_gmma": 1.0, "global_load_sectors": 0, "local_load_sectors": 2e4}
    launch = edited(GEFORCE, l2_to_l1_bytes=32 * 4.7e6, **tiles)
    assert design_of(launch, Run(GEFORCE).occupancy) == "tensor-tiles"
    assert design_of(edited(launch, local_load_sectors=3e6), Run(GEFORCE).occupancy) is None


def test_accumulators_in_tensor_memory_need_no_registers_to_be_deliberate():
    launch = edited(GEFORCE, registers_per_thread=72, pipe_tensor_pct=70.0, pipe_tcgen05_pct=75.0)
    assert design_of(launch, Run(GEFORCE).occupancy) == "tensor-tiles"


@pytest.mark.parametrize(
    "path",
    [
        "fp16_bf16_tf32_dst_fp32",
        "bf16_dst_fp32_sparsity_off",
        "tf32_dst_fp32_sparsity_off",
        "fp16_dst_fp16",
        "fp8_sparsity_off",
        "fp4_dst_fp32",
    ],
)
def test_each_chips_count_of_tensor_operations_is_read(tmp_path, path):
    assert tensor_operations(typed(tmp_path, {f"sm__ops_path_tensor_src_{path}.sum": 8192})) == 8192


def test_blackwells_paired_multiply_adds_count_as_four_operations(tmp_path):
    rate = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum.per_cycle_elapsed".format
    launch = typed(tmp_path, {rate("ffma"): 10, rate("ffma2"): 100, "gpc__cycles_elapsed.max": 1000})
    assert Run(launch).get(FLOPS) == 420_000


def test_and_so_they_do_on_the_roofline():
    launch = profile_of("cublas.fp32").launches[0]
    paired = edited(launch, ffma_per_cycle=0, ffma2_per_cycle=launch["ffma_per_cycle"] / 2)
    assert roofline_of(Run(paired)).flops_per_second == pytest.approx(roofline_of(Run(launch)).flops_per_second)


@pytest.mark.parametrize(("version", "fixes"), [((10, 3), ["tensor-cores"]), ((8, 9), [])])
def test_a_b300_is_offered_tf32_and_a_geforce_is_not(version, fixes):
    launch = replace(profile_of("cublas.fp32").launches[0], compute_capability=version)
    assert [one.fix for one in list_opportunities(Run(launch))] == fixes


def test_waves_of_clusters_count_the_clusters_that_fit():
    launch = edited(GEFORCE, grid_size=56, sm_count=148, cluster_size=4, max_active_clusters=33)
    assert more_blocks.count_waves(Run(launch)) == pytest.approx(56 / 132)


@pytest.mark.parametrize(("version", "uncoalesced"), [((10, 0), False), ((9, 0), True)])
def test_32_sectors_a_request_can_be_coalesced_on_blackwell(version, uncoalesced):
    counters = {"global_load_requests": 1e6, "global_load_sectors": 32e6, "global_store_sectors": 0}
    launch = replace(GEFORCE, compute_capability=version, metrics=counters)
    assert (coalesce.find(Run(launch)) is not None) == uncoalesced


def test_an_rtx_50s_integer_pipe_takes_twice_the_instructions():
    ada = edited(GEFORCE, pipe_integer_pct=50, sm_active_cycles=1000, sm_count=10)
    assert [tally.integer_instructions(Run(one)) for one in (ada, replace(ada, **RTX_5090))] == [10_000, 20_000]


def test_a_short_capture_asks_for_the_exact_count_of_bank_conflicts():
    needs = RULES_BY_ID["shared-memory-cost"].needs
    assert "shared_excess_wavefronts" in needs
    assert "shared_bank_conflicts" not in needs


def test_triton_is_offered_only_what_it_can_do_on_that_gpu():
    hopper = profile_of("up.3").launches[0]
    turing, ampere = (replace(hopper, compute_capability=version) for version in ((7, 5), (8, 0)))
    assert ["float8" in advise_on_bound("tensor", launch) for launch in (ampere, hopper)] == [False, True]
    assert ["tl.dot" in advise_on_flaw(Flaw("tensor-cores"), launch) for launch in (turing, ampere)] == [False, True]


def test_no_advice_names_a_call_that_would_change_nothing():
    softmax = replace(GEFORCE, kernel="void at::native::cunn_SoftMaxForward<4, float>(float *)")
    assert "autocast" not in advise_on_bound("dram", softmax)  # which keeps softmax in float32
    scatter = replace(GEFORCE, kernel="cupy_scatter_add")
    assert "bincount" not in advise_on_flaw(Flaw("atomics"), scatter)  # which scatters too
    assert "CUPY_ACCELERATORS" not in advise_on_flaw(Flaw("more-blocks"), scatter)  # CUB is on by default
