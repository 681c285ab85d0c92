"""Each thread has too few bytes in flight, so warps wait out one latency after another."""

import math

from msgspec.structs import replace

from ncuinsight.code import read_code
from ncuinsight.fixes import barriers, coalesce, divergence, effects, fewer_warps, reuse, tally
from ncuinsight.fixes.alignment import has_misaligned_rows
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fast_math import PER_DIVISION
from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.fixes.in_code import (
    add_up,
    is_overhead,
    name_access,
    name_stretch,
    share_of_instructions,
    share_of_load_waits,
)
from ncuinsight.fixes.locations import GLOBAL_LOADS
from ncuinsight.fixes.tally import count, read_figures, share
from ncuinsight.fixes.tiled import is_unaligned, loads_narrowly
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.gpu.products import version_of
from ncuinsight.model.change import Change
from ncuinsight.model.code import Access, Code, Executed, Loop
from ncuinsight.model.findings import Confidence
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import capitalised, counted
from ncuinsight.perf.by_design import MANY_REGISTERS
from ncuinsight.perf.measures import DRAM_BYTES, L2_BYTES, LOADS_IN_FLIGHT, THREADS, WAVES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.resize import atomics_with_grid
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio, within
from ncuinsight.perf.tensor import multiplies_matrices

ID = "wider-loads"
_WIDEST = 16  # bytes that a thread loads at once
_VECTOR = 0.9 * _WIDEST  # on average, beside a few scalar loads
_FLOAT = 4
_NARROW = 0.6 * _FLOAT
_FEW_REGISTERS = 40
_BY_LOADS = 0.3  # of the bytes that L2 delivers
_SIDE_BY_SIDE = 0.4  # of a thread's own latency overlaps when it has several elements
_WAITS = 0.5  # the share of the time on memory from which a sparse capture suggests this fix
_LOAD_PHASE_PCT = 25  # of the time on memory, from which loading is what those turns wait for
_SHARED_NEIGHBOURS = 0.25  # the power of the threads that a tile's reads fall by
_ALIGNED = 1.1  # times the ideal sectors; a warp that starts inside a sector takes one more
_MANY_IN_FLIGHT = 6
_MOST_AHEAD = 16
_MORE = 1.7
_NEEDS = ("global_load_requests", "global_load_sectors", "load_bytes_per_sector", "stall_long_scoreboard")


def _list_loads(code: Code) -> list[Access]:
    return [access for access in code.accesses if (access.space, access.operation) == ("global", "load")]


def _width(run: Run) -> float | None:
    """In the counters, threads that share a word look narrow, as do a halo's few. The code has each load's width."""
    width = tally.bytes_per_access(run, "load")
    if width is None:
        return None
    if run.code and (loads := _list_loads(run.code)):
        return sum(load.bytes * load.total("executed") for load in loads) / add_up(loads, "executed")
    if _loads_one_word(run) or at_least(run.get(reuse.GLOBAL_READS), reuse.READ_AGAIN):
        return max(width, _FLOAT)
    return width


def _loads_one_word(run: Run) -> bool:
    """Under a byte a thread: the warp follows one pointer, or reads one scalar."""
    return below(tally.bytes_per_access(run, "load"), 0.9)


WIDTH = Derived("Bytes per thread and load", "byte", _width)
WAIT_PCT = Derived(
    "Warp time spent waiting for loads", "%", lambda run: ratio(run.stall_share("long_scoreboard"), 0.01)
)
LOADS = Derived(
    "Global loads per thread", "", lambda run: ratio(run.get("global_load_requests"), tally.warps_launched(run))
)
FIGURES = {"bytes_per_load": WIDTH, "wait_pct": WAIT_PCT, "in_flight": LOADS_IN_FLIGHT}
MEASURES = (WIDTH, LOADS, LOADS_IN_FLIGHT, WAIT_PCT, "async_copies")


def find(run: Run) -> Flaw | None:
    width = run.get(WIDTH)
    if width is None:
        if run.has("global_load_requests"):
            return None
        return _find_by_idle_units(run)
    if has_misaligned_rows(run):
        return None  # Triton widens no such load, however many elements a thread has
    if _has_enough_in_flight(run, width) or (run.limits.workload is None and run.nearly_full):
        return None
    figures, evidence = (
        read_figures(run, FIGURES) | {"bytes_per_load": 2 ** round(math.log2(max(1, width)))},
        run.evidence(*MEASURES),
    )
    figures |= {"whole_loads": round(figures["in_flight"])} if "in_flight" in figures else {}
    if run.code and (ahead := _count_ahead(run, run.code)):
        change = Change(memory_latency=figures["in_flight"] / ahead, rewrites=True)
        return Flaw(ID, change, "likely", "ahead", figures | {"ahead": ahead}, evidence)
    form = "narrow" if width < _NARROW else "few-in-flight"
    if run.code and _NARROW <= width < _VECTOR and _share_walking(run.code) > 0.5:
        form = "rows"
    if (
        _grid(run, _WIDEST) < 1
        and run.nearly_full
        and run.loads[0].unit == "atomic"
        and atomics_with_grid(run.limits, 1)
    ):
        form = "fewer-atomics"
    # Without the code, loads that waste sectors or leave lanes idle may be a gather, a chase or a search.
    conditional = run.code is None and any(run.once(fix.find) for fix in (coalesce, divergence))
    confidence: Confidence = "possible" if width >= _VECTOR or _loads_one_word(run) else "likely"
    return Flaw(ID, _change(run, width), confidence, form, figures, evidence, conditional=conditional)


def _count_ahead(run: Run, code: Code) -> int | None:
    """Count the loads that a recurrence should have in flight, where its threads are too few to hide their wait."""
    loop = code.hottest
    if not isinstance(loop, Loop) or loop.divisible or not loop.loads_in_flight or not below(run.get(WAVES), 1):
        return None
    known = [one for one in _list_loads(code) if one.loop is loop and one.pattern in ("contiguous", "broadcast")]
    ahead = min(_MOST_AHEAD, round(loop.loads * loop.trips))
    return ahead if share_of_load_waits(code, known) > _WAITS and ahead >= 2 * loop.loads_in_flight else None


def _share_walking(code: Code) -> float:
    """Give the share of the loads' sectors for which a thread walks a row or a structure of its own."""
    loads = _list_loads(code)
    walking = (one for one in loads if one.pattern == "strided" and one.run_bytes >= 2 * one.bytes)
    return share(add_up(walking, "sectors"), add_up(loads, "sectors"))


def _has_enough_in_flight(run: Run, width: float) -> bool:
    """Whether bulk copies bring most of the data, vectors are pipelined already, or the registers are full."""
    loaded = SECTOR_BYTES * count(run, "global_load_sectors", "local_load_sectors")
    if loaded < _BY_LOADS * count(run, "l2_to_l1_bytes"):
        return True
    if run.code and _is_unrolled_across_threads(run.code):
        return True
    return (width >= _VECTOR and bool(run.get("async_copies"))) or not _room(run, width)


def _is_unrolled_across_threads(code: Code) -> bool:
    """Whether the hot loop has many coalesced loads in flight already. A vector would take other threads' work."""
    loop = code.hottest
    loads = [one for one in _list_loads(code) if one.loop is loop and one.pattern != "broadcast"]
    coalesced = all(one.pattern == "contiguous" and one.bytes >= _FLOAT and one.run_bytes == one.bytes for one in loads)
    is_divisible = isinstance(loop, Loop) and loop.divisible
    return is_divisible and bool(loads) and coalesced and loop.loads_in_flight >= _MANY_IN_FLIGHT


def _room(run: Run, width: float) -> float:
    """From 1 to 0 as the registers fill: data in flight needs them, unless it packs tighter or goes to a tile."""
    if _can_pipeline(run):
        return 1.0
    room = share(MANY_REGISTERS - count(run, "registers_per_thread"), MANY_REGISTERS - _FEW_REGISTERS)
    if at_least(run.get(reuse.GLOBAL_READS), reuse.READ_AGAIN):
        room /= 2  # windows overlap and gathers scatter, so few such loads line up as vectors
    return max(room, fade_in(width, 1.25 * _NARROW, _NARROW))


def _find_by_idle_units(run: Run) -> Flaw | None:
    """Memory is the busiest part and yet far from full. Loads of a float are assumed, and half the effect."""
    limits, work = run.limits, run.limits.workload
    if work is None or limits.hot_spot:
        return None
    strength = min(
        fade_in(limits.fullness, NEARLY_FULL, 0.9 * NEARLY_FULL),
        fade_in(work.memory_share, 0.9 * _WAITS, 1.1 * _WAITS),
        1.0 if limits.launch_bound else fade_in(ratio(tally.fullness(run, "dram"), limits.fullness), 0.65, 0.75),
    )
    if not strength:
        return None
    change = Change(grid=_grid(run, 2), memory_latency=0.5, compute_latency=0.8, footprint=1.0, rewrites=True)
    evidence = run.evidence("dram_throughput_pct", "compute_throughput_pct", WAIT_PCT)
    return Flaw(
        ID, change, "possible", "few-in-flight", read_figures(run, FIGURES), evidence, _NEEDS, strength=strength
    )


def _grid(run: Run, times: float) -> float:
    """A grid of many waves has a thread for each element and shrinks; a small one loops, and stays."""
    return min(1.0, max(1 / times, 2 / max(run.get(WAVES) or 0, 1e-9)))


def _change(run: Run, width: float) -> Change:
    """A thread moves k = 16 / width times the bytes at once: waits, accesses and threads all fall as k."""
    constants = run.limits.calibration.fixes
    room = _room(run, width)
    wider = (_WIDEST / min(_WIDEST, max(width, 1))) ** room
    times = max(constants.least_widening**room, wider)
    grid = _grid(run, wider)
    accesses = count(run, "global_load_requests", "global_store_requests") * (1 - 1 / wider)
    if run.code:
        overhead = accesses + _share_per_thread(run.code) * count(run, "instructions") * (1 - 1 / wider)
    else:
        by_threads = constants.thread_instructions * tally.warps_launched(run)
        overhead = constants.access_instructions * accesses + by_threads * (1 - grid)
    left = max(0.25, effects.left_after(overhead, count(run, "instructions")))
    work = effects.fewer_instructions(run, left)
    index_reads = tally.INDEX_READS * tally.warps_launched(run) * (1 - grid)
    work["compute"] = min(left, effects.left_after(index_reads, tally.barrier_pipe_instructions(run)))
    removed = accesses * max(0.0, 1 - width / _FLOAT)  # L1 takes a cycle for a line, however little of it is used
    if _can_pipeline(run):
        removed += tally.global_cycles(run)  # asynchronous copies pass the registers by
    if run.code and (walking := _share_walking(run.code)):  # a vector takes its words from one lookup of one sector
        removed = max(removed, walking * tally.global_cycles(run) * (1 - 1 / wider))
        needed = SECTOR_BYTES * add_up(_list_loads(run.code), "ideal_sectors")
        read = max(
            needed, count(run, "dram_read_bytes"), count(run, "l2_to_l1_bytes") * (1 - walking + walking / wider)
        )
        work |= effects.less_traffic(run, read, count(run, "l1_to_l2_bytes"))
    shared = 1.0 if _can_pipeline(run) else _left_in_shared(run, grid)
    removed += (1 - shared) * tally.shared_cycles(run)
    accesses += (1 - shared) * count(run, "shared_loads", "shared_stores")
    work |= effects.fewer_l1_cycles(run, removed, accesses_removed=accesses, shared=shared)
    if run.code and count(run, "integer_divisions"):  # a thread's elements share the divisions that find them
        dividing = share(PER_DIVISION * count(run, "integer_divisions"), tally.special_instructions(run))
        work["special-function"] = 1 - dividing * (1 - grid)
    work |= atomics_with_grid(run.limits, grid)
    overlapped = left * (1 - _SIDE_BY_SIDE * (1 - grid) * _loading_share(run))
    change = Change(grid=grid, work=work, compute_latency=overlapped, memory_latency=1 / times, footprint=1.0)
    # What no queue explains in a grid of short threads is the swapping of its blocks.
    return replace(change, bursts=grid if grid < 1 else None, rewrites=True)


def _left_in_shared(run: Run, grid: float) -> float:
    """A thread's elements enter a block's reduction as one. In a tile, they share some of their neighbours.

    Where loading is a small part, the tile goes through many passes, which wider loads leave as they are.
    """
    if not count(run, "shared_loads"):
        return 1.0
    if barriers.is_tree(run):
        return grid
    return math.pow(grid, _SHARED_NEIGHBOURS * _loading_share(run))


def _loading_share(run: Run) -> float:
    return share(run.get(WAIT_PCT) or 0, _LOAD_PHASE_PCT)


def _share_per_thread(code: Code) -> float:
    """Give the share of the instructions that a thread runs once, however many elements it takes at a time.

    Those are its indices and tests; and where a block reduces its elements to a few results, all of the reduction.
    """
    loads = _list_loads(code)
    results = (one for one in code.accesses if one.space == "global" and one.operation != "load")
    last_load = max((row.offset for load in loads for row in load.instructions), default=math.inf)
    reduces = add_up(results, "threads") < add_up(loads, "threads") / _WIDEST and not any(load.loop for load in loads)
    syncs = (one.instruction.offset for one in code.executed if reduces and one.purpose == "synchronisation")
    start = next((offset for offset in syncs if offset > last_load), math.inf)

    def is_shared(one: Executed) -> bool:
        # Once the data has come, the branches belong to each element's arithmetic.
        steers = one.loop is not None or one.instruction.offset <= last_load or one.purpose != "tests"
        return (is_overhead(one) and steers) or one.instruction.offset >= start

    return share_of_instructions(code, is_shared)


def _chose_narrow_loads(run: Run) -> bool:
    return loads_narrowly(run) and not is_unaligned(run)


def _can_pipeline(run: Run) -> bool:
    stages = share(count(run, "shared_stores"), count(run, "global_load_requests")) > 0.5
    return stages and multiplies_matrices(run.launch) and (version_of(run.launch) or (0, 0)) >= (8, 0)


_WAITED = Derived(
    "Warp cycles spent waiting for loads", "cycle", lambda run: run.product("stall_long_scoreboard", "instructions")
)


def was_made(pair: Pair) -> bool:
    if pair.before.get("async_copies") == 0 and pair.after.get("async_copies"):
        return True
    if pair.change("block_size") != 1 and pair.change("grid_size") == 1 and language_of(pair.after.launch) == "triton":
        return False  # Triton shares a program's elements among num_warps, which is its block size
    width = WIDTH if pair.before.code and pair.after.code else tally.LOADED_WIDTH
    if at_least(pair.change(width), _MORE) and below(pair.change("global_load_requests"), 1 / _MORE):
        return True
    # A larger tile has less of a halo to load.
    if not within(
        pair.change("global_load_requests"), _MORE if pair.timing == "faster" else 1.25
    ) or fewer_warps.was_made(pair):
        return False
    if pair.change("registers_per_thread") == 1 and within(pair.change("instructions"), 1.005):
        return False  # the same code
    if at_least(pair.change(LOADS), _MORE):  # several elements a thread, unless that starved the GPU
        if pair.change("grid_size") == 1 and not _holds_more(pair):
            return False  # a smaller block, whose threads loop for longer
        fed = pair.timing == "faster" or at_least(pair.after.get(WAVES), 1)
        return fed and below(pair.change(THREADS), 1 / _MORE)
    return _was_unrolled(pair)


def _holds_more(pair: Pair) -> bool:
    return pair.timing == "faster" and at_least(pair.change("registers_per_thread"), 1.1)


def _was_unrolled(pair: Pair) -> bool:
    """Other code, but no count of loads changes: the same loads, from no more warps, take less waiting."""
    same = all(
        within(pair.change(one), 1.1)
        for one in ("grid_size", "block_size", "global_load_sectors", L2_BYTES, DRAM_BYTES)
    )
    is_plain = at_least(pair.change("registers_per_thread"), _MORE) or below(pair.change(_WAITED), 0.3)
    waited = at_least(pair.before.stall_share("long_scoreboard"), _WAITS / 2 if is_plain else _WAITS)
    return same and waited and pair.warps_ratio <= 1 and pair.timing == "faster" and below(pair.change(_WAITED), 0.8)


def _advise(flaw: Flaw, launch: Launch) -> str:
    """Leave out what the code does already, and vectors for loads that do not lie side by side."""
    vectors = "load 16 bytes per thread at a time through an aligned vector type such as float4 or int4"
    code = read_code(launch)
    loads = _list_loads(code) if code else []
    if code is None or not loads:
        return (
            f"{capitalised(vectors)}, or give each thread four elements and issue all four loads before using any. "
            "Mark the pointers __restrict__."
        )
    slowest, in_flight = max(loads, key=lambda load: load.stalls_pct), max(1, flaw.count("whole_loads") or 1)
    if slowest.bytes < _WIDEST and (slowest.pattern == "contiguous" or slowest.run_bytes >= _WIDEST):
        takes = f"{capitalised(name_access(slowest))} takes {counted(slowest.bytes, 'byte')}"
        if slowest.pattern == "contiguous" and slowest.sectors > _ALIGNED * slowest.ideal_sectors:
            return (
                f"{takes}, and a warp's do not start at a multiple of 32. Give each thread four elements and issue all "
                f"four loads before using any; or pad the rows, take a halo by itself, and {vectors}."
            )
        return f"{takes}: {vectors}."
    more = "Unroll the loop" if slowest.loop and slowest.pattern != "chase" else "Give each thread four elements"
    return f"{more}, and issue {4 * in_flight} loads before using any; it now waits after {in_flight}."


def _advise_on_narrow(flaw: Flaw, launch: Launch) -> str:
    """A grid that barely fills the GPU cannot shrink, and the estimate does not take it to."""
    vectors = "through a uint4 pointer (aligned to 16 bytes), or at least 4 with uchar4 or half2"
    grid = ", and shrink the grid to match."
    if flaw.change and flaw.change.grid == 1:
        grid = (
            ". Keep the number of threads, which is small already: where a thread's own elements do not lie side by "
            "side, unroll its loop instead, and issue eight loads before using any."
        )
    return f"Load and store 16 bytes per thread at a time {vectors}{grid} Pad rows to a multiple of that width."


def _advise_on_ahead(flaw: Flaw, launch: Launch) -> str:
    code, ahead = read_code(launch), flaw.count("ahead") or _MOST_AHEAD
    return (
        f"The steps of {name_stretch(code.hottest) if code else 'the loop'} must run in order, but its loads need not. "
        f"Load the next {ahead} values into a local array first, and then step through them."
    )


_FEW_IN_FLIGHT = Form(
    action="keeping more loads in flight",
    flaw="the wait for loads",
    done="each thread now keeps more bytes in flight",
    undone="each thread now keeps fewer bytes in flight",
    symptoms=(
        "Warps spend {wait_pct:%} of their time waiting for loads, with {whole_loads:load} of {bytes_per_load:byte} in "
        "flight at a time.",
        "Warps spend {wait_pct:%} of their time waiting for loads, with too few bytes in flight.",
        "Too few bytes are in flight to fill the memory system.",
    ),
    advice=_advise,
    condition="each thread's addresses do not depend on what it has just loaded",
    locate=GLOBAL_LOADS,
)
FIX = Fix(
    ID,
    "Loads in flight",
    "Keep more bytes in flight in each thread, with wider loads or several independent ones.",
    forms={
        "": _FEW_IN_FLIGHT,
        "narrow": Form(
            action="widening the loads",
            flaw="the narrow loads",
            done="its loads are now wider",
            undone="its loads are now narrower",
            symptoms=("Each thread loads only {bytes_per_load:byte} at a time.", "The loads are narrow."),
            advice=_advise_on_narrow,
            condition=_FEW_IN_FLIGHT.condition,
            locate=GLOBAL_LOADS,
        ),
        "ahead": replace(_FEW_IN_FLIGHT, action="loading ahead of the recurrence", advice=_advise_on_ahead),
        "fewer-atomics": replace(
            _FEW_IN_FLIGHT,
            action="cutting the blocks and their atomics by wider loads",
            advice=lambda flaw, launch: f"{_advise(flaw, launch)} Shrink the grid to match.",
        ),
        "rows": replace(
            _FEW_IN_FLIGHT,
            action="loading the rows 16 bytes at a time",
            advice="Read each thread's row or structure 16 bytes at a time, through an aligned vector type such as "
            "float4, int4 or double2, so that one request brings several of its elements.",
        ),
    },
    find=find,
    was_made=was_made,
    for_tiles=Variant(
        lambda run: find(run) if _chose_narrow_loads(run) else None,
        lambda pair: _chose_narrow_loads(pair.before) and was_made(pair),
    ),
    measures=MEASURES,
    brings=(*NEW_RESOURCES, "more-blocks", "barriers", "fast-math", "bank-conflicts"),
    assumes="A thread has k times the bytes in flight, so its waits for loads fall k times. Where one thread "
    "takes over k threads' elements, the grid, the accesses and the instructions that set threads up fall k times too.",
)
