"""Quantities derived from the counters.

A unit's busy time (its load times the duration) is proportional to the traffic through it. Ratios of busy times
therefore stand in for byte and instruction counts, which Nsight Compute's default sections lack.
"""

from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.roofs import active_share
from ncuinsight.perf.run import Derived, Run, ratio
from ncuinsight.perf.tensor import UNCOUNTED_PCT, multiplies_matrices, tensor_operations

SHORT_NS = Threshold(
    10_000, "too short, ns", "Starting and draining a grid takes 2 to 3 µs, a quarter or more of this."
)

_FLOPS_PER_INSTRUCTION = {"fadd": 1, "fmul": 1, "ffma": 2, "dadd": 1, "dmul": 1, "dfma": 2}
_FLOPS_PER_INSTRUCTION |= {"fadd2": 2, "fmul2": 2, "ffma2": 4}


def _busy_time(title: str, key: str) -> Derived:
    return Derived(f"{title} busy time", "ns", lambda run: ratio(run.product(key, "duration_ns"), 100))


def _active_pct(run: Run) -> float | None:
    share = active_share(run.launch)
    return share and 100 * share


def _l1_busy(run: Run) -> float | None:
    # Unlike the other loads, L1's is a share of the cycles in which its SM had work.
    active = _active_pct(run) or 100
    return ratio(run.product("l1_throughput_pct", "duration_ns"), 100, active / 100)


def _dram_bytes(run: Run) -> float | None:
    counted = run.total("dram_read_bytes", "dram_write_bytes")
    if counted is None:
        return ratio(run.product("dram_bytes_per_second", "duration_ns"), 1e9)
    return counted


def _flops(run: Run) -> float | None:
    if not run.has("ffma_per_cycle", "elapsed_cycles"):
        return None
    rate = sum((run.get(f"{name}_per_cycle") or 0) * flops for name, flops in _FLOPS_PER_INSTRUCTION.items())
    tensor = tensor_operations(run.launch)
    on_tensor_pipe = multiplies_matrices(run.launch) or (run.get("pipe_tensor_pct") or 0) >= UNCOUNTED_PCT
    if (on_tensor_pipe and not tensor) or (run.get("pipe_fp16_pct") or 0) >= UNCOUNTED_PCT:
        return None  # tensor or half-precision pipes did work that is not counted here
    return rate * run["elapsed_cycles"] + tensor


def _shared_per_block(run: Run) -> float | None:
    sizes = [size for key in ("static_shared_bytes", "dynamic_shared_bytes") if (size := run.get(key)) is not None]
    return sum(sizes) if sizes else None


def _resident_warps(run: Run) -> float | None:
    return ratio(run.get("achieved_occupancy_pct"), 100, (_active_pct(run) or 100) / 100)


def _waves(run: Run) -> float | None:
    waves = ratio(run.get(BLOCKS_PER_SM), run.blocks)
    return run.get("waves_per_sm") if waves is None else waves


def _spill_bytes(run: Run) -> float | None:
    if run.launch.build:
        return run.launch.build.spill_store_bytes
    return None


DRAM_BUSY = _busy_time("DRAM", "dram_throughput_pct")
L2_BUSY = _busy_time("L2", "l2_throughput_pct")
COMPUTE_BUSY = _busy_time("Compute (SM)", "compute_throughput_pct")
L1_BUSY = Derived("L1 and shared-memory busy time", "ns", _l1_busy)
ACTIVE_PCT = Derived("Share of the time that an average SM had work", "%", _active_pct)
RESIDENCY = Derived("Share of all warp slots in use, idle SMs included", "", _resident_warps)
DRAM_BYTES = Derived("DRAM traffic", "byte", _dram_bytes)
L2_BYTES = Derived("L2 traffic", "byte", lambda run: run.total("l2_to_l1_bytes", "l1_to_l2_bytes"))
FLOPS = Derived("Floating-point operations", "", _flops)
THREADS = Derived("Threads launched", "", lambda run: run.product("grid_size", "block_size"))
THREAD_INSTRUCTIONS = Derived(
    "Thread instructions", "", lambda run: run.product("instructions", "threads_per_instruction")
)
SHARED_PER_BLOCK = Derived("Shared memory per block", "byte", _shared_per_block)
SHARED_ACCESSES = Derived("Shared-memory loads and stores", "", lambda run: run.total("shared_loads", "shared_stores"))
LOCAL_SECTORS = Derived("Local-memory sectors", "", lambda run: run.total("local_load_sectors", "local_store_sectors"))
BLOCKS_PER_SM = Derived("Blocks in the grid per SM", "", lambda run: run.per("grid_size", "sm_count"))
WARPS = Derived("Theoretical warps per SM", "", lambda run: run.warps)
WAVES = Derived("Waves", "", _waves)
SPILL_BYTES = Derived("Spill stores in the code, by ptxas", "byte", _spill_bytes)
CHAINS = Derived(
    "Chains of arithmetic in the hottest code", "", lambda run: run.code.hottest.chains if run.code else None
)
LOADS_IN_FLIGHT = Derived(
    "Loads in flight in the hottest code", "", lambda run: (run.code and run.code.hottest.loads_in_flight) or None
)
