"""How much of a warp's time would be left if it never met a queue.

At a roof, waits stretch until the resident warps fill the time, so the stalls say little about the latency behind
them. Each kind of wait is therefore capped by what its instructions take on an idle GPU, one after the other.
"""

from msgspec import Struct

from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.gpu.calibration import Timings
from ncuinsight.model.profile import Launch

_NEVER_QUEUED = ("selected", "wait", "branch_resolving", "no_instruction", "imc_miss", "misc", "sleeping", "gmma")
_LOADS = ("global_load_requests", "local_load_requests", "global_atomic_requests")
_DRAIN_CYCLES = 300  # for a warp's last stores to leave
_BRANCHES_CROSSED = 2  # a load is seldom hoisted over more, so a loop that is not unrolled has few in flight
_SPECIAL_RATE = 8  # issue slots for each slot of the special-function pipe


class Unloaded(Struct, frozen=True):
    """Shares of a warp's time: for all but loads, for loads one after the other, and the measured wait for them."""

    own: float
    serial_loads: float
    waiting: float
    loads: float  # the most that a warp can have in flight


def unloaded_of(launch: Launch, timings: Timings) -> Unloaded | None:
    """None without the stall reasons and the counts of loads."""
    stalls, instructions = launch.stalls, launch.get("instructions")
    if not instructions or not launch.has("stall_selected", "global_load_requests") or min(stalls.values()) < 0:
        return None

    def count(*keys: str) -> float:
        return sum(max(0.0, launch.get(key) or 0) for key in keys)

    special = count("pipe_special_pct") / _SPECIAL_RATE / max(1.0, count("issue_active_pct"))
    on_chip = count("shared_loads", "shared_atomics") / instructions + special
    warps = count("grid_size") * count("block_size") / 32
    own = sum(stalls.get(reason, 0) for reason in _NEVER_QUEUED)
    own += min(stalls.get("short_scoreboard", 0), 1 + timings.l1_cycles * on_chip)
    own += min(stalls.get("drain", 0), _DRAIN_CYCLES * warps / instructions)
    # A warp at a barrier waits for others, which spend their time as it does.
    whole = sum(stalls.values()) - stalls.get("barrier", 0)
    if min(own, whole) <= 0:
        return None
    serial_loads, waiting = load_cycles(launch, timings) / instructions, stalls.get("long_scoreboard", 0)
    loads = count(*_LOADS) / max(1.0, warps, count("branches") / _BRANCHES_CROSSED)
    return Unloaded(own / whole, serial_loads / whole, waiting / whole, loads)


def load_cycles(launch: Launch, timings: Timings) -> float:
    """The latencies of all loads added up. A load takes as long as its slowest sector."""
    loads = sum(max(0.0, launch.get(key) or 0) for key in _LOADS)
    past_l1 = min(loads, launch.metrics.get("l2_to_l1_bytes", SECTOR_BYTES * loads) / SECTOR_BYTES)
    past_l2 = min(past_l1, launch.metrics.get("dram_read_bytes", SECTOR_BYTES * loads) / SECTOR_BYTES)
    to_l2, to_dram = timings.l2_cycles - timings.l1_cycles, timings.dram_cycles - timings.l2_cycles
    return max(0.0, loads * timings.l1_cycles + past_l1 * to_l2 + past_l2 * to_dram)
