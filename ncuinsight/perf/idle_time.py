"""Time that no unit's load accounts for: starting blocks, a few long blocks, and a queue at one spot."""

import math

from ncuinsight.gpu.calibration import Timings
from ncuinsight.model.occupancy import Occupancy
from ncuinsight.model.profile import Launch
from ncuinsight.perf.roofs import active_share, clamp

_FEWEST_SMS = 4  # of any GPU that Nsight Compute profiles
_NOISE = 0.03  # of a kernel's time, between the passes that read two counters


def blocks_per_sm(launch: Launch, occupancy: Occupancy | None) -> float | None:
    """The blocks that the average SM runs."""
    grid, sms, waves = launch.get("grid_size"), launch.get("sm_count"), launch.get("waves_per_sm")
    blocks = 0.0
    if grid and sms:
        blocks = grid / sms
    elif waves and occupancy:
        blocks = waves * occupancy.blocks_per_sm
    if 1e-6 < blocks < 1e15:
        return blocks
    return None


def launch_use(launch: Launch, timings: Timings) -> float | None:
    """The rate at which blocks start, over the most that the GPU manages."""
    grid, cycles = launch.get("grid_size"), launch.get("elapsed_cycles")
    if not grid or not cycles:
        return None
    return clamp(timings.block_start_cycles * grid / cycles)


def straggler_share(launch: Launch, occupancy: Occupancy | None, ramp: float, timings: Timings) -> float | None:
    """The SMs' idle time that neither the last wave, the ramp nor swapping blocks accounts for."""
    active, blocks = active_share(launch), blocks_per_sm(launch, occupancy)
    if active is None or blocks is None or occupancy is None:
        return None
    most = math.ceil(blocks - 1e-9)
    resident = min(occupancy.blocks_per_sm, most)
    filled = blocks / resident / math.ceil(most / resident)
    if resident == 1 and launch.get("elapsed_cycles"):
        swapping = blocks * timings.block_swap_cycles / launch["elapsed_cycles"]
    else:
        swapping = 0.0
    return min(0.99, clamp(1 - _NOISE - (active + ramp + swapping) / filled))


def wait_cycles(launch: Launch, schedulers: int) -> float | None:
    """By Little's law, the cycles that a warp takes for each operation of the SM's busiest unit."""
    warps, busiest = launch.get("achieved_warps_per_sm"), launch.get("compute_throughput_pct")
    if not warps or not busiest:
        return None
    return warps / schedulers * (active_share(launch) or 1.0) * 100 / busiest


def leaves_sms_empty(launch: Launch) -> bool:
    """Whether the grid has fewer blocks than the GPU has SMs, which shows even where the occupancy does not."""
    return launch.kind == "kernel" and 0 < launch.metrics.get("grid_size", 0) < (launch.get("sm_count") or _FEWEST_SMS)
