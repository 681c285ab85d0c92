"""Roofs that differ from Hopper's, and limits that a capture cannot show."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.catalogue import CATALOGUE
from tests.forecast.sweeps import forecast, lab
from tests.paths import FIXTURES

GEFORCE, JETSON = (FIXTURES / "cases" / f"{name}.csv" for name in ("geforce_tensor_roof", "no_dram_counters"))


def kernel_in(path):
    return ncuinsight.analyze(path).to_dict()["kernels"][0]


def without(launch, *keys):
    return replace(launch, metrics={key: value for key, value in launch.metrics.items() if key not in keys})


@pytest.mark.slow
def test_nvidias_double_precision_sample_is_fp64_bound():
    ncu = shutil.which("ncu")
    samples = sorted(Path(ncu).resolve().parents[1].glob("**/instructionMix/sobelDouble.ncu-rep")) if ncu else []
    if not samples:
        pytest.skip("needs Nsight Compute's samples")
    kernel = kernel_in(samples[0])
    assert (kernel["findings"][0]["rule"], kernel["findings"][0]["unit"]) == ("compute-saturation", "fp64")
    assert kernel["units"][0]["roof_pct"] < 90


def test_a_geforces_tensor_cores_are_full_at_half():
    kernel = kernel_in(GEFORCE)
    assert (kernel["verdict"], kernel["findings"][0]["unit"]) == ("wont-help", "tensor")
    higher = [point for point in kernel["forecast"] if point["warps_per_sm"] > 16]
    assert max(point["speedup"] for point in higher) <= 1.04


def test_without_the_tensor_counter_a_geforce_at_half_is_promised_nothing():
    launch = without(ncuinsight.load(GEFORCE).launches[0], "tensor_fp16_to_fp32_pct")
    assert forecast(launch).verdict == "unknown"
    assert max(point.speedup for point in forecast(launch).points) == 1
    assert max(point.speedup for point in forecast(replace(launch, device="NVIDIA L40S")).points) > 1.1


def test_a_chip_without_dram_counters_is_promised_nothing():
    kernel = kernel_in(JETSON)
    assert kernel["verdict"] == "unknown"
    assert max(point["speedup"] for point in kernel["forecast"]) == 1
    assert "bandwidth-saturation" not in [entry["rule"] for entry in kernel["checks"]["ruled_out"]]
    assert "latency-hiding" not in [finding["rule"] for finding in kernel["findings"]]


def test_such_a_chip_still_gets_a_verdict_where_no_data_moves():
    launch = replace(without(lab("fp64_chain")[0], "dram_throughput_pct"), compute_capability=(11, 0))
    assert forecast(launch).verdict != "unknown"


def test_blackwells_name_for_the_host_memory_counter_is_read(tmp_path):
    old, new = CATALOGUE["host_memory_sectors"].ncu_names
    path = tmp_path / "blackwell.csv"
    path.write_text(JETSON.read_text().replace(old, new))
    assert new.startswith("syslts__")
    assert ncuinsight.load(path).launches[0]["host_memory_sectors"] == 14_400_000
