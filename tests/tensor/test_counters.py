"""Counters whose names and meanings differ between chips."""

import csv
from dataclasses import replace

import pytest

import ncuinsight
from ncuinsight.gpu.products import has_fast_tf32
from ncuinsight.perf.blind_spots import blind_spot_of
from ncuinsight.perf.by_design import design_of
from ncuinsight.perf.measures import FLOPS
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import tensor_operations
from tests.paths import FIXTURES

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


def test_a_b300_has_fast_tf32_and_a_geforce_does_not():
    assert has_fast_tf32(replace(GEFORCE, compute_capability=(10, 3)))
    assert not has_fast_tf32(GEFORCE)
