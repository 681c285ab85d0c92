"""The same data is read again and again, from L1, L2 or a tile in shared memory.

Forms: `global`; `shared` where there is a tile already and each thread makes too few outputs. Figures: `reads`.
"""

from ncuinsight.fixes import barriers, effects, precision, tally
from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.tally import LINE_BYTES, count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.change import Change
from ncuinsight.perf.measures import WAVES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.perf.run import Derived, Run, at_least, below, ratio, within
from ncuinsight.perf.tensor import multiplies_matrices

FIX = "reuse"
READ_AGAIN = Threshold(2.5, "reads of each byte", "With fewer, a tile and its halo cost as much as they save.")
_OUTPUTS = 4  # that a thread makes afterwards
_STAGED_EXCESS = 0.15  # of the uncoalesced lookups stays when a tile is loaded once
_FEWER = 0.8
_WITH_EACH_LOAD = 1.3  # conversions and loads that are this close in number go together
_MOST_GROWTH = 3  # of a thread's registers: from one output to a tile of 4x4
_BASE_REGISTERS = 24  # for addresses and loops
_TILE_REGISTERS = 160  # the most that a thread's outputs and operands can take without spilling


def _needed_bytes(run: Run) -> float | None:
    """What the loads would take if they were coalesced."""
    if not run.has("global_load_sectors"):
        return run.get("l2_to_l1_bytes")
    excess = max(0.0, count(run, "global_sectors") - count(run, "global_sectors_ideal"))
    loaded = count(run, "global_load_sectors")
    if run.has("load_bytes_per_sector"):
        excess = min(excess, loaded * (1 - share(count(run, "load_bytes_per_sector") or SECTOR_BYTES, SECTOR_BYTES)))
    return SECTOR_BYTES * max(count(run, "global_load_requests"), loaded - excess)


def _global_reads(run: Run) -> float | None:
    needed, fetched = _needed_bytes(run), run.get("dram_read_bytes")
    if needed is None or fetched is None:
        return None
    return needed / max(fetched, LINE_BYTES)


def _shared_reads(run: Run) -> float | None:
    """A vector load is one request for several words, so its wavefronts tell more. Bank conflicts are left out."""
    reads = ratio(run.get("shared_loads"), count(run, "shared_stores", "shared_atomics"))
    if not reads or not run.has("shared_ideal_wavefronts", "shared_store_wavefronts") or count(run, "shared_atomics"):
        return reads
    return max(reads, (ratio(run["shared_ideal_wavefronts"], run["shared_store_wavefronts"]) or 0) - 1)


GLOBAL_READS = Derived("Bytes loaded against bytes from DRAM", "x", _global_reads)
SHARED_READS = Derived("Loads from shared memory for each store", "", _shared_reads)
_NEEDED = Derived("Bytes that global loads need", "byte", _needed_bytes)
_READS = Derived(
    "Times that each byte is read", "", lambda run: run.get(SHARED_READS if _is_tiled(run) else GLOBAL_READS)
)
MEASURES = (GLOBAL_READS, SHARED_READS, "global_load_requests", "shared_loads")
FIGURES = {"reads": _READS}


def _is_tiled(run: Run) -> bool:
    return at_least(run.get(SHARED_READS), READ_AGAIN) and run["shared_loads"] > count(run, "global_load_requests")


def find(run: Run) -> Flaw | None:
    reads = run.get(_READS)
    if reads is None or reads < READ_AGAIN:
        return None
    reading = tally.fullness(run, "l1", "shared", "load-store", "l2")
    if run.limits.workload is None and reading < max(NEARLY_FULL, tally.fullness(run, "issue")):
        return None  # nothing sizes the fix, and nothing says that the reads cost time
    form = "shared" if _is_tiled(run) else "global"
    evidence = run.evidence(
        (SHARED_READS if form == "shared" else GLOBAL_READS, READ_AGAIN), "l1_throughput_pct", "l2_throughput_pct"
    )
    return Flaw(FIX, _change(run, reads), "likely", form, {"reads": reads}, evidence)


def _room_for_outputs(run: Run) -> float:
    """The factor by which a thread's outputs can grow, and still fit its registers."""
    return max(1.0, _TILE_REGISTERS / max(1.0, count(run, "registers_per_thread") - _BASE_REGISTERS))


def _change(run: Run, reads: float) -> Change:
    """What is read r times is read k times less: its loads, their cycles and the traffic.

    k is at most r^(1/2), and takes k^2 times the outputs in each thread, whose registers then let fewer blocks fit.
    """
    constants, tiled = run.limits.calibration.fixes, _is_tiled(run)
    most = constants.shared_reuse if tiled else constants.global_reuse
    if tiled or multiplies_matrices(run.launch):  # a first tile takes no registers
        most = min(most, _room_for_outputs(run) ** 0.5)
    left = 1 / min(most, reads**0.5)
    global_left = 1 / min(most, max(1.0, run.get(GLOBAL_READS) or 1) ** 0.5)
    needed, loads = run.get(_NEEDED) or 0.0, count(run, "global_load_requests")
    lookups = tally.global_cycles(run) * share(
        count(run, "global_load_sectors"), count(run, "global_load_sectors", "global_store_sectors")
    )
    coalesced = min(lookups, constants.lines_per_request * max(loads, needed / LINE_BYTES))
    from_l2 = count(run, "l2_to_l1_bytes")
    read = max(global_left * from_l2, min(from_l2, count(run, "dram_read_bytes")))
    staged = global_left if tiled else _STAGED_EXCESS
    removed = coalesced * (1 - global_left) + (lookups - coalesced) * (1 - staged) + (from_l2 - read) / LINE_BYTES
    shared_left = left if tiled or multiplies_matrices(run.launch) else 1.0
    removed += tally.shared_cycles(run) * (1 - shared_left)
    accesses = loads * (1 - global_left) + count(run, "shared_loads") * (1 - shared_left)
    waves = run.get(WAVES) or 0
    grid = max(1 / most**2, 1 / _OUTPUTS, 2 / waves) if waves > 2 else 1.0
    converted = _converted_loads(run, loads) * (1 - global_left)
    overhead = 2 * accesses + converted + constants.thread_instructions * tally.warps_launched(run) * (1 - grid)
    instructions = effects.left_after(overhead, count(run, "instructions"))
    work = effects.fewer_instructions(run, max(left, instructions))
    work |= effects.fewer_l1_cycles(run, removed, accesses_removed=accesses, shared=shared_left)
    work |= effects.less_traffic(run, read, count(run, "l1_to_l2_bytes"))
    work["special-function"] = effects.left_after(converted, tally.special_instructions(run))
    memory = (global_left * grid) ** constants.reuse_wait_power  # fewer loads, and more of them side by side
    blocks = effects.blocks_with_more_registers(run, min(most, _MOST_GROWTH))
    return Change(
        blocks, grid=grid, work=work, compute_latency=work["issue"], memory_latency=memory, footprint=1.0, rewrites=True
    )


def _converted_loads(run: Run, loads: float) -> float:
    """Where about one conversion goes with each load, a value that is loaded once is converted once."""
    conversions = precision.conversions(run)
    return min(loads, conversions) if within(ratio(conversions, loads), _WITH_EACH_LOAD) else 0.0


def was_made(pair: Pair) -> bool:
    """Fewer loads that also bring less data. Wider loads are fewer too, but bring the same."""
    less_from_tile = below(pair.change("shared_ideal_wavefronts", "shared_loads"), _FEWER)
    if _is_tiled(pair.before) and less_from_tile and below(pair.change("shared_loads"), _FEWER):
        return True
    if _moved_to_registers(pair):
        return True
    fewer = below(pair.change("global_load_requests"), _FEWER) and below(pair.change(_NEEDED), _FEWER)
    if at_least(pair.change(tally.LOADED_WIDTH), 2) and not below(pair.change(_NEEDED), 0.6):
        return False  # a vector also holds the neighbours that each thread used to load again
    return fewer and at_least(pair.before.get(GLOBAL_READS), 1 / _FEWER)


def _moved_to_registers(pair: Pair) -> bool:
    """Most loads came from shared memory and are gone, though the block synchronises as before."""
    from_shared = count(pair.before, "shared_loads") > READ_AGAIN * count(pair.before, "global_load_requests")
    return from_shared and below(pair.change("shared_loads"), 0.1) and not barriers.was_made(pair)
