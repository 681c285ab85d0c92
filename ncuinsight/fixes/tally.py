"""A launch's counts, in the units that the fixes work in: warp instructions, L1 cycles and bytes."""

from collections.abc import Mapping

from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.gpu.products import has_slow_fp64, version_of
from ncuinsight.model.profile import Launch
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.perf.run import Derived, Measure, Run, fade_in, ratio

LINE_BYTES = 128
INDEX_READS = 4  # of each warp, on the pipe for barriers
_SPECIAL_PER_CYCLE = 0.5  # warp instructions that an SM's pipe takes
_MEETINGS_PER_CYCLE = 2
_RETRY_SHARE = 0.1  # of the instructions: such a loop has about six
_REPLAYS = 2.5
_WORTH_NAMING = 0.15  # of the waste
_ADDRESS_PER_CYCLE = 0.5
_SLOW_FP64_PER_CYCLE = 1 / 16


def count(run: Run, *keys: str) -> float:
    """The sum of those that the file has. For terms that only refine a figure; test what decides with `run.has`."""
    metrics = run.launch.metrics
    return sum(max(0.0, metrics[key]) for key in keys if key in metrics)


def share(part: float, whole: float) -> float:
    """From 0 to 1, and 0 of nothing."""
    return min(1.0, max(0.0, part / whole)) if whole > 0 else 0.0


def fullness(run: Run, *units: str) -> float:
    load = run.load_of(*units)
    return load.fullness if load else 0.0


def warps_launched(run: Run) -> float:
    return count(run, "grid_size") * -(-count(run, "block_size") // WARP_SIZE)


def pipe_instructions(run: Run, key: str, per_cycle: float) -> float:
    """The warp instructions behind a pipe's load, given how many an SM's pipe takes in a cycle."""
    return count(run, key) / 100 * per_cycle * count(run, "sm_active_cycles") * count(run, "sm_count")


def special_instructions(run: Run) -> float:
    """Transcendentals, reciprocals and most conversions."""
    return pipe_instructions(run, "pipe_special_pct", _SPECIAL_PER_CYCLE)


def integer_instructions(run: Run) -> float:
    """With the logic, comparisons and selects that share their pipe."""
    return pipe_instructions(run, "pipe_integer_pct", 4 if (version_of(run.launch) or (0, 0)) >= (12, 0) else 2)


def reconvergences(run: Run) -> float:
    """The times that a warp's threads wait for each other behind a branch that could have parted them."""
    meetings = pipe_instructions(run, "pipe_convergence_pct", _MEETINGS_PER_CYCLE)
    return max(0.0, meetings - warps_launched(run) / 2)  # a warp's exit takes half as much of that pipe


def fp64_instructions(run: Run) -> float:
    if has_slow_fp64(run.launch):
        return pipe_instructions(run, "pipe_fp64_pct", _SLOW_FP64_PER_CYCLE)
    return pipe_instructions(run, "pipe_fp64_pct", 1 if (version_of(run.launch) or (9, 0)) < (9, 0) else 2)


def float_instructions(run: Run, operations: tuple[str, ...] = ("fadd", "fmul", "ffma")) -> float:
    """Warp instructions of these FP32 operations."""
    threads = count(run, "useful_threads_per_instruction") or WARP_SIZE
    return count(run, *(f"{name}_per_cycle" for name in operations)) * count(run, "elapsed_cycles") / threads


def atomics(run: Run) -> float:
    return count(run, "global_atomic_requests", "global_reduction_requests")


def retries_atomics(run: Run) -> bool:
    """Shared atomics on floats are loops that retry until each thread wins, which looks like divergence."""
    return count(run, "shared_atomics") > _RETRY_SHARE * count(run, "instructions") > 0


def atomic_sectors(run: Run) -> float:
    return count(run, "global_atomic_sectors", "global_reduction_sectors")


def atomic_lines(run: Run) -> float:
    """The atomics' part of `global_cycles`, by their share of the sectors."""
    sectors = count(run, "global_load_sectors", "global_store_sectors") + atomic_sectors(run)
    return global_cycles(run) * share(atomic_sectors(run), sectors)


def barrier_pipe_instructions(run: Run) -> float:
    """Barriers, and each warp's few reads of its indices."""
    return pipe_instructions(run, "pipe_address_pct", _ADDRESS_PER_CYCLE)


def local_accesses(run: Run) -> float:
    return count(run, "local_load_requests", "local_store_requests") or count(run, "local_loads", "local_stores")


def local_misses(run: Run) -> float:
    """The sectors that local loads fetch from L2."""
    return max(0.0, count(run, "local_load_sectors") - count(run, "local_load_hit_sectors"))


def global_traffic(run: Run) -> tuple[float, float]:
    """The bytes that L1 reads from L2 and writes to it, less those of local memory."""
    read = max(0.0, count(run, "l2_to_l1_bytes") - SECTOR_BYTES * local_misses(run))
    stored = SECTOR_BYTES * (count(run, "global_store_sectors") + atomic_sectors(run))
    return read, min(count(run, "l1_to_l2_bytes"), stored)


def memory_instructions(run: Run) -> float:
    keys = ("global_load_requests", "global_store_requests", "shared_loads", "shared_stores", "shared_atomics")
    return count(run, *keys) + local_accesses(run) + atomics(run)


def global_cycles(run: Run) -> float:
    """L1 looks up one line a cycle, and delivers at most a line's bytes."""
    requests = count(run, "global_load_requests", "global_store_requests") + atomics(run)
    sectors = count(run, "global_load_sectors", "global_store_sectors")
    return max(count(run, "global_lines"), requests, sectors * SECTOR_BYTES / LINE_BYTES)


def local_cycles(run: Run) -> float:
    sectors = count(run, "local_load_sectors", "local_store_sectors")
    return max(local_accesses(run), sectors * SECTOR_BYTES / LINE_BYTES)


def shared_cycles(run: Run) -> float:
    return count(run, "shared_wavefronts") or count(run, "shared_loads", "shared_stores")


def l1_cycles(run: Run) -> float:
    """All that passes through the pipe of L1 and shared memory, the lines to and from L2 included."""
    moved = count(run, "l2_to_l1_bytes", "l1_to_l2_bytes") / LINE_BYTES
    return global_cycles(run) + local_cycles(run) + shared_cycles(run) + moved


def l1_outruns_instructions(run: Run) -> float:
    """From 0 to 1: L1 is nearly full, at several cycles for each instruction. Compute throughput bounds those."""
    replays = ratio(100 * fullness(run, "l1"), run.get("compute_throughput_pct"))
    return fade_in(fullness(run, "l1"), 0.95 * NEARLY_FULL, 1.05 * NEARLY_FULL) * fade_in(
        replays, _REPLAYS, 1.1 * _REPLAYS
    )


def bytes_per_access(run: Run, access: str) -> float | None:
    """What an active thread moves in a global "load" or "store", on average. Threads that share a word make it less."""
    requests, sectors = count(run, f"global_{access}_requests"), run.get(f"global_{access}_sectors")
    if not requests or not sectors:
        return None
    used = min(SECTOR_BYTES, count(run, f"{access}_bytes_per_sector"))
    if not used:
        used = SECTOR_BYTES * (share(count(run, "global_sectors_ideal"), count(run, "global_sectors")) or 1)
    return used * sectors / requests / max(1.0, count(run, "threads_per_instruction") or WARP_SIZE)


LOADED_WIDTH = Derived("Bytes per thread and load", "byte", lambda run: bytes_per_access(run, "load"))


def read_figures(run: Run, measures: Mapping[str, Measure]) -> dict[str, float]:
    return {name: value for name, measure in measures.items() if (value := run.shown(measure)) is not None}


def access_form(in_loads: float, in_stores: float) -> str:
    """Say which accesses hold the waste: `loads`, `stores` or `both`; nothing if the file does not show it."""
    if in_loads + in_stores <= 0:
        return ""
    if min(in_loads, in_stores) >= _WORTH_NAMING * (in_loads + in_stores):
        return "both"
    return "loads" if in_loads > in_stores else "stores"


def has_2d_blocks(launch: Launch) -> bool:
    return launch.block is not None and launch.block[1] > 1
