"""From what a fix removes (instructions, L1 cycles, bytes) to the factors on each unit's busy time."""

from ncuinsight.fixes import tally
from ncuinsight.fixes.tally import count, fullness, share
from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.perf.roofs import working_share
from ncuinsight.perf.run import Run

ARITHMETIC_UNITS = ("issue", "compute", "fp32", "fp16", "fp64", "integer", "special-function")
LEAST = 0.02  # of a unit's work: no fix leaves less

_WRITE_COST = 2.5  # L2 reads this many bytes in the time that it writes one
_REQUEST_CYCLES = 0.95  # of a slice that is at its roof, the least among gathers that fill L2
_LOCAL_REQUEST_BYTES = 64  # a line of local memory is often missed in part
_L2_OVER_DRAM = 1.05  # passing DRAM's traffic on keeps L2 about this much fuller than DRAM


def left_after(removed: float, whole: float) -> float:
    return max(LEAST, 1 - share(removed, whole))


def fewer_instructions(run: Run, left: float) -> dict[str, float]:
    """The overhead goes: addresses, loops and moves. The floating-point work stays."""
    arithmetic = tally.float_instructions(run)
    needed = share(arithmetic, count(run, "instructions"))
    left = max(left, needed)
    of_pipe = share(needed * fullness(run, "issue"), fullness(run, "fp32"))
    return {"issue": left, "compute": left, "integer": left, "fp32": max(left, of_pipe)}


def blocks_with_more_registers(run: Run, growth: float) -> int | None:
    """The blocks that fit an SM once a thread's registers have grown by this factor; None if as many do."""
    registers, sm, occupancy = run.get("registers_per_thread"), run.limits.sm, run.occupancy
    if not (registers and sm and occupancy):
        return None
    per_block = WARP_SIZE * occupancy.warps_per_block * min(sm.max_registers_per_thread, growth * max(1, registers))
    blocks = max(1, round(sm.registers / per_block))
    return blocks if blocks < occupancy.blocks_per_sm else None


def fewer_l1_cycles(
    run: Run, removed: float, *, accesses_removed: float = 0.0, shared: float = 1.0
) -> dict[str, float]:
    """L1 and shared memory use one pipe. `shared` is the factor on shared memory's own part."""
    return {
        "l1": left_after(removed, tally.l1_cycles(run)),
        "shared": shared,
        "load-store": left_after(accesses_removed, tally.memory_instructions(run)),
    }


def without_replays(run: Run) -> dict[str, float]:
    """From the units' loads alone: L1 comes down to the load on the pipe that feeds it, and L2 may follow."""
    left = max(LEAST, share(count(run, "compute_throughput_pct") / 100, fullness(run, "l1")))
    l2 = max(left, share(_L2_OVER_DRAM * fullness(run, "dram"), fullness(run, "l2")))
    return {"l1": left, "l2": l2, "memory": left}


def least_l2(run: Run, requests_removed: float = 0.0) -> float:
    """The factor on L2 that its read requests alone set.

    A slice takes one request a cycle, so a gather's single sectors cost far more than their bytes suggest.
    """
    requests = count(run, "l2_read_requests") - requests_removed
    return share(_REQUEST_CYCLES * requests, fullness(run, "l2") * count(run, "l2_elapsed_cycles_total"))


def without_local_memory(run: Run) -> dict[str, float]:
    """Its accesses go from every level that they reach."""
    read, written = tally.global_traffic(run)
    moved = count(run, "l2_to_l1_bytes", "l1_to_l2_bytes") - read - written
    cycles = tally.local_cycles(run) + moved / tally.LINE_BYTES
    work = less_traffic(run, read, written) | fewer_l1_cycles(run, cycles, accesses_removed=tally.local_accesses(run))
    requests = (count(run, "l2_to_l1_bytes") - read) / _LOCAL_REQUEST_BYTES
    work["l2"] = work["memory"] = max(work["l2"], least_l2(run, requests))
    return work


def less_traffic(run: Run, read: float, written: float, *, in_order: float = 0.0) -> dict[str, float]:
    """The factors on L2 and DRAM once the SMs read and write at most these bytes.

    DRAM need not move more than the SMs ask for. `in_order` is the share of the bytes that now come in whole lines,
    which costs L2 less and gives DRAM its full roof back.
    """
    was_read, was_written = count(run, "l2_to_l1_bytes"), count(run, "l1_to_l2_bytes")
    from_dram, to_dram = count(run, "dram_read_bytes"), count(run, "dram_write_bytes")
    l2 = share(min(read, was_read) + _WRITE_COST * min(written, was_written), was_read + _WRITE_COST * was_written)
    dram = share(min(read, from_dram) + min(written, to_dram), from_dram + to_dram) or 1.0
    load, calibration = run.load_of("dram"), run.limits.calibration
    if load and in_order:
        l2 *= calibration.fixes.whole_line_cost**in_order
        dram *= min(1.0, load.roof_pct / (calibration.roofs.dram * working_share(run.launch, calibration))) ** in_order
    passing_on = share(_L2_OVER_DRAM * dram * fullness(run, "dram"), fullness(run, "l2"))
    l2 = max(LEAST, l2 or 1.0, passing_on)
    work = {"l2": l2, "dram": max(LEAST, dram), "memory": l2}
    if run.has("global_reduction_requests") and not tally.atomics(run):
        work["atomic"] = l2  # a queue that only the waits show, and that no atomics explain
    return work


# The signs that a rewrite brings along: new code takes other registers and tiles, and often another launch.
NEW_RESOURCES = ("register-cap", "less-shared-memory", "fewer-warps")
NEW_SHAPE = (*NEW_RESOURCES, "block-size", "more-blocks", "barriers", "fast-math")
