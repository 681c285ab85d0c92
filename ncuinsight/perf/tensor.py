"""How busy matrix instructions keep the tensor cores."""

from ncuinsight.gpu.products import has_half_rate_accumulation, peak_tensor_rate
from ncuinsight.model.profile import Launch
from ncuinsight.model.tensor import TensorWork
from ncuinsight.perf.roofs import active_share, sm_elapsed_cycles

IN_USE_PCT = 1
UNCOUNTED_PCT = 5  # of a pipe whose operations the capture does not count; less is the compiler loading constants
_ELEMENT_BYTES = {"fp16": 2, "fp16_to_fp16": 2, "bf16": 2, "tf32": 4, "fp8": 1, "fp4": 0.5, "int8": 1}
_BY_KIND = ("pipe_matrix_pct", "pipe_matrix_fp64_pct")
_ROUNDING_PCT = 0.05


def matrix_pct(launch: Launch) -> float | None:
    """The tensor pipe's load, unless none of it is matrix work.

    On Hopper that pipe also runs HFMA2.MMA, with which the compiler loads constants in any kernel.
    """
    if launch.has(*_BY_KIND) and all(launch[key] < _ROUNDING_PCT for key in _BY_KIND):
        return 0.0
    return launch.get("pipe_tensor_pct")


def multiplies_matrices(launch: Launch) -> bool:
    return (matrix_pct(launch) or 0) >= IN_USE_PCT


def tensor_operations(launch: Launch) -> float:
    """Add up the floating-point operations of matrix instructions."""
    return sum(launch.get(f"tensor_{kind}_operations") or 0 for kind in _ELEMENT_BYTES if kind != "int8")


def throughput_of(launch: Launch) -> TensorWork | None:
    """Give the rate of the matrix operations, padding included, against this GPU's peak at the capture's clock."""
    counts = {kind: launch.get(f"tensor_{kind}_operations") or 0 for kind in _ELEMENT_BYTES}
    kind, duration_ns = max(counts, key=lambda kind: counts[kind]), launch.get("duration_ns") or 0
    if min(counts.values()) < 0 or min(counts[kind], duration_ns) <= 0:
        return None
    operations, rate = sum(counts.values()), peak_tensor_rate(launch)
    cycles = (sm_elapsed_cycles(launch) or 0) * (launch.get("sm_count") or 0)
    peak_pct = launch.get("pipe_tensor_pct")
    if rate and cycles > 0:  # mma.sync fills the pipe at a part of the rate of wgmma or tcgen05
        peak_pct = 100 * sum(count * _ELEMENT_BYTES[kind] / 2 for kind, count in counts.items()) / (rate * cycles)
    elif has_half_rate_accumulation(launch) and kind not in ("fp16_to_fp16", "int8"):
        peak_pct = launch.metrics.get(f"tensor_{kind}_to_fp32_pct")
    elif peak_pct:
        peak_pct *= active_share(launch) or 1
    return TensorWork(kind[:4].upper(), _ELEMENT_BYTES[kind], operations, operations / duration_ns / 1000, peak_pct)


def multiplies_asynchronously(launch: Launch) -> bool:
    """Does it use wgmma or tcgen05, which work on whole tiles in shared memory while its warps wait?"""
    return any((launch.get(key) or 0) > 0 for key in ("pipe_wgmma_pct", "stall_gmma", "pipe_tcgen05_pct"))
