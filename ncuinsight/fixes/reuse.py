"""The same data is read again and again, from L1, L2 or a tile in shared memory."""

from ncuinsight.fixes import barriers, coalesce, effects, tally, tiled
from ncuinsight.fixes.effects import NEW_SHAPE
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import ARITHMETIC, BYTES_LOADED, add_up, is_overhead, share_of_instructions
from ncuinsight.fixes.keep_in_registers import with_sum_in_register
from ncuinsight.fixes.locations import GLOBAL_LOADS, ByOpcode
from ncuinsight.fixes.tally import LINE_BYTES, count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.change import Change
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.by_design import MANY_REGISTERS
from ncuinsight.perf.measures import THREADS, WAVES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio
from ncuinsight.perf.tensor import multiplies_matrices

ID = "reuse"
READ_AGAIN = Threshold(2.5, "reads of each byte", "With fewer, a tile and its halo cost as much as they save.")
_OUTPUTS = 4  # that a thread makes afterwards
_STAGED_EXCESS = 0.15  # of the uncoalesced lookups stays when a tile is loaded once
_FEWER = 0.8
_WINDOW = 25  # reads: up to a filter of 5x5, a tile's halo takes much of what it saves
_LESS_ARITHMETIC = 0.3
_MOST_GROWTH = 3  # of a thread's registers: from one output to a tile of 4x4
_BASE_REGISTERS = 24  # for addresses and loops
_TILE_REGISTERS = 160  # the most that a thread's outputs and operands can take without spilling


def _needed_bytes(run: Run) -> float | None:
    """What the loads would take if they were coalesced."""
    if run.code:  # a tile cannot hold what a gather will ask for
        computed = (
            one for one in run.code.accesses if one.operation == "load" and one.pattern not in ("gather", "chase")
        )
        return SECTOR_BYTES * add_up(computed, "ideal_sectors")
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
    figures, strength = {"reads": float(f"{reads:.2g}")}, fade_in(reads, READ_AGAIN, 1.1 * READ_AGAIN)
    conditional = form == "global" and run.code is None
    flaw = Flaw(ID, _change(run, reads), "likely", form, figures, evidence, strength=strength, conditional=conditional)
    return with_sum_in_register(run, flaw) if form == "global" else flaw


def _share_in_loops(run: Run) -> float:
    """Give the share of the loads that loops make at evenly spaced addresses. A thread's outputs can share those."""
    loads = [one for one in run.code.accesses if (one.space, one.operation) == ("global", "load")] if run.code else []
    return share(add_up((one for one in loads if one.loop and one.regular), "executed"), add_up(loads, "executed"))


def _room_for_outputs(run: Run) -> float:
    """The factor by which a thread's outputs can grow, and still fit its registers."""
    return max(1.0, _TILE_REGISTERS / max(1.0, count(run, "registers_per_thread") - _BASE_REGISTERS))


def _change(run: Run, reads: float) -> Change:
    """What is read r times is read k times less: its loads, their cycles and the traffic.

    k is at most r^(1/2), and takes k^2 times the outputs in each thread, whose registers then let fewer blocks fit.
    """
    constants, tiled = run.limits.calibration.fixes, _is_tiled(run)
    in_loops = 1.0 if tiled else _share_in_loops(run) * fade_in(reads, _WINDOW, 2 * _WINDOW)
    most = constants.shared_reuse**in_loops * constants.global_reuse ** (1 - in_loops)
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
    staged = global_left if tiled else _STAGED_EXCESS ** (1 - in_loops) * min(_STAGED_EXCESS, 1 / reads) ** in_loops
    removed = coalesced * (1 - global_left) + (lookups - coalesced) * (1 - staged) + (from_l2 - read) / LINE_BYTES
    shared_left = left if tiled or multiplies_matrices(run.launch) else 1.0
    removed += tally.shared_cycles(run) * (1 - shared_left)
    accesses = loads * (1 - global_left) + count(run, "shared_loads") * (1 - shared_left)
    waves = run.get(WAVES) or 0
    grid = max(1 / most**2, 1 / _OUTPUTS, 2 / waves) if waves > 2 else 1.0
    overhead = 2 * accesses + constants.thread_instructions * tally.warps_launched(run) * (1 - grid)
    if run.code:  # the outputs share their indices and tests too
        steering = share_of_instructions(run.code, lambda one: one.loop is not None and is_overhead(one))
        overhead = max(overhead, accesses + in_loops * steering * count(run, "instructions") * (1 - left))
    instructions = effects.left_after(overhead, count(run, "instructions"))
    work = effects.fewer_instructions(run, max(left, instructions))
    work |= effects.fewer_l1_cycles(run, removed, accesses_removed=accesses, shared=shared_left)
    work |= effects.less_traffic(run, read, count(run, "l1_to_l2_bytes"))
    memory = (global_left * grid) ** constants.reuse_wait_power  # fewer loads, and more of them side by side
    if not tiled:  # and a loop waits once for each tile, not in each trip
        memory *= left**in_loops
    blocks = effects.blocks_with_more_registers(run, min(most, _MOST_GROWTH))
    return Change(
        blocks, grid=grid, work=work, compute_latency=work["issue"], memory_latency=memory, footprint=1.0, rewrites=True
    )


def was_made(pair: Pair) -> bool:
    """Fewer loads that also bring less data. Wider loads are fewer too, but bring the same."""
    has_more_outputs = below(pair.change(THREADS), _FEWER) or multiplies_matrices(pair.after.launch)
    if below(pair.change(ARITHMETIC), _LESS_ARITHMETIC) and not has_more_outputs:
        return False  # the loads went with the work that needed them
    if _is_tiled(pair.before) and not pair.after.get("shared_loads"):
        return False  # the tile is gone, and with it the reuse
    less_from_tile = below(pair.change("shared_ideal_wavefronts", "shared_loads"), _FEWER)
    if _is_tiled(pair.before) and less_from_tile and below(pair.change("shared_loads"), _FEWER):
        return True
    if _moved_to_registers(pair):
        return True
    if at_least(pair.change(BYTES_LOADED), _FEWER) or (pair.before.once(find) is None and coalesce.was_made(pair)):
        return False  # fuller warps or better lines, for the same loads
    fewer = below(pair.change("global_load_requests"), _FEWER) and below(pair.change(_NEEDED), _FEWER)
    has_no_tile = not count(pair.after, "shared_loads") and not below(pair.change(BYTES_LOADED), 0.45)
    is_vector = pair.after.code is not None and has_no_tile and below(pair.change("global_load_requests"), 0.3)
    if is_vector or (at_least(pair.change(tally.LOADED_WIDTH), 2) and not below(pair.change(_NEEDED), 0.6)):
        return False  # a vector also holds the neighbours that each thread used to load again
    return fewer and at_least(pair.before.get(GLOBAL_READS), 1 / _FEWER)


def _moved_to_registers(pair: Pair) -> bool:
    """Most loads came from shared memory and are gone, though the block synchronises as before."""
    from_shared = count(pair.before, "shared_loads") > READ_AGAIN * count(pair.before, "global_load_requests")
    gone = below(pair.change("shared_loads"), 0.1) and not at_least(pair.change("global_load_requests"), 1 / _FEWER)
    return from_shared and gone and not barriers.was_made(pair)


def _advise_on_tile(flaw: Flaw, launch: Launch) -> str:
    if (launch.get("registers_per_thread") or 0) >= MANY_REGISTERS:
        return (
            "Its registers suggest that each thread computes a tile of outputs already. Make that tile larger if it "
            "still builds without spills, and read its operands from shared memory as float4."
        )
    return (
        "Let each thread compute several outputs, such as 4x4, so that a value read from shared memory goes into a "
        "register and is used four times. Space them blockDim.x apart, or the banks conflict."
    )


FIX = Fix(
    ID,
    "Data reuse",
    "Load once what several threads or outputs need, and keep it in shared memory or registers.",
    forms={
        "": Form(
            action="reusing loaded data on chip",
            flaw="the repeated loads",
            done="it now reuses loaded data on chip",
            undone="it now loads again what it used to keep on chip",
            symptoms=("Each byte is loaded about {reads} times.", "The same data appears to be loaded many times."),
            advice="Load each block's inputs once, along their rows, into a __shared__ tile, call __syncthreads() and "
            "compute from the tile. Let each thread keep several outputs, such as 4x4, in registers and store them "
            "once; space them blockDim.x apart, or the banks conflict.",
            condition="the threads of a block read the same data, and not a large table at random",
            locate=GLOBAL_LOADS,
            rebuilds=True,
        ),
        "shared": Form(
            action="reusing shared-memory values from registers",
            flaw="the repeated shared-memory loads",
            done="each thread now reuses more of what it loads from shared memory",
            undone="each thread now reuses less of what it loads from shared memory",
            symptoms=("The arithmetic waits on loads from shared memory.",),
            advice=_advise_on_tile,
            locate=ByOpcode("shared-memory loads", "executed", r"LDS.*"),
            rebuilds=True,
        ),
    },
    find=find,
    was_made=was_made,
    for_tiles=tiled.SMALL_TILE,
    measures=MEASURES,
    thresholds=(READ_AGAIN,),
    brings=(*NEW_SHAPE, "wider-loads", "coalesce", "bank-conflicts"),
    price="bank-conflicts",
    assumes="What is now read r times is read up to √r times less, as far as a typical tile goes: loads, "
    "addresses and traffic fall by that. The outputs take registers.",
)
