"""Kernels that spend registers and shared memory on purpose, and get their parallelism from within each warp."""

from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.forecast import Design
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.occupancy import Occupancy
from ncuinsight.model.profile import Launch
from ncuinsight.perf.tensor import matrix_pct, multiplies_asynchronously

LOW_OCCUPANCY_PCT = 50.0
MANY_REGISTERS = 128
BUSY_TENSOR_PCT = 60.0
SPILLING_SHARE = 0.25  # of the sectors that L1 is asked for; tuned kernels may spill a little outside their main loop
NAMED_BARRIERS = 3  # __syncthreads takes one; producer and consumer warps take more

# These tune each kernel's tile to the GPU. A framework's elementwise and reduction kernels are ordinary code.
TUNED_LIBRARIES = ("cuBLAS", "cuDNN", "CUTLASS", "FlashAttention", "NCCL", "cuFFT")


def design_of(launch: Launch, occupancy: Occupancy) -> Design | None:
    """What kind of deliberate kernel this is. Much shared memory alone proves nothing."""
    if occupancy.theoretical_pct > LOW_OCCUPANCY_PCT:
        return None
    if library_of(launch.kernel) in TUNED_LIBRARIES:
        return "library"
    if _spills_heavily(launch):
        return None
    if (launch.get("cluster_size") or 0) > 1:
        return "cluster"
    heavy = (launch.get("registers_per_thread") or 0) >= MANY_REGISTERS
    warpgroups = multiplies_asynchronously(launch)
    if (heavy or warpgroups) and (launch.get("barrier_count") or 0) >= NAMED_BARRIERS:
        return "warp-specialised"
    busy = (matrix_pct(launch) or 0) >= BUSY_TENSOR_PCT
    if warpgroups or (heavy and busy):
        return "tensor-tiles"
    if heavy and fills_one_wave(launch, occupancy):
        return "persistent"
    return None


def _spills_heavily(launch: Launch) -> bool:
    """A tile that was sized on purpose fits in the registers."""
    local = (launch.get("local_load_sectors") or 0) + (launch.get("local_store_sectors") or 0)
    others = (launch.get("global_load_sectors") or 0) + (launch.get("global_store_sectors") or 0)
    copied = (launch.get("l2_to_l1_bytes") or 0) / SECTOR_BYTES - local  # TMA's loads count only here
    return local > SPILLING_SHARE * (local + max(others, copied))


def fills_one_wave(launch: Launch, occupancy: Occupancy) -> bool:
    """Is the grid exactly what the GPU holds, as when the program asks the occupancy API?"""
    return launch.has("grid_size", "sm_count") and launch["grid_size"] == launch["sm_count"] * occupancy.blocks_per_sm
