"""Limits that a capture cannot show. Where one of them may be full, no gain is promised."""

import math
from typing import Literal

from ncuinsight.gpu.architectures import SECTOR_BYTES, Architecture
from ncuinsight.gpu.products import has_half_rate_accumulation
from ncuinsight.model.profile import Launch
from ncuinsight.perf.roofs import FULL, HALF_RATE_TENSOR_ROOF

BlindSpot = Literal["host-link", "dram", "tensor"]

_HOST_BYTES_PER_SECOND = 3e9  # a quarter of what the oldest link in use, PCIe 3 x16, carries
_FROM_HOST = 0.25  # of the SMs' traffic: each such access takes microseconds, however idle the link is
_MOVES_DATA_PCT = 3  # L2 is several times as fast as DRAM, but one as idle as this is not passing on DRAM's peak
_TILE_REGISTERS = 64  # a matrix product's accumulators take at least these


def blind_spot_of(launch: Launch, sm: Architecture | None) -> BlindSpot | None:
    if host_bytes_per_second(launch):
        return "host-link"
    if sm and not sm.has_dram_counters and _may_fill_dram(launch):
        return "dram"
    if _may_fill_half_rate_tensor_cores(launch):
        return "tensor"
    return None


def host_bytes_per_second(launch: Launch) -> float | None:
    """The traffic to pinned or managed buffers, if the link may set the pace. An integrated GPU has no link."""
    sectors, duration_ns = launch.get("host_memory_sectors"), launch.get("duration_ns")
    if not sectors or not duration_ns or not launch.has("dram_throughput_pct"):
        return None
    rate = SECTOR_BYTES * sectors / (duration_ns * 1e-9)
    moved = (launch.get("l2_to_l1_bytes") or math.inf) + (launch.get("l1_to_l2_bytes") or 0)
    return rate if rate >= _HOST_BYTES_PER_SECOND or SECTOR_BYTES * sectors >= _FROM_HOST * moved else None


def _may_fill_dram(launch: Launch) -> bool:
    if launch.has("dram_throughput_pct"):
        return False
    return launch.metrics.get("l2_throughput_pct", launch.get("memory_throughput_pct") or 0) >= _MOVES_DATA_PCT


def _may_fill_half_rate_tensor_cores(launch: Launch) -> bool:
    """Without the pipes' counters, such a kernel shows only as a compute throughput just under half."""
    if not has_half_rate_accumulation(launch) or launch.has("pipe_tensor_pct") or launch.has("tensor_fp16_to_fp32_pct"):
        return False
    fullness = (launch.get("compute_throughput_pct") or 0) / HALF_RATE_TENSOR_ROOF
    return FULL <= fullness <= 1.01 and (launch.get("registers_per_thread") or 0) >= _TILE_REGISTERS
