"""Neighbouring threads touch addresses that lie apart, so a request takes more sectors than its data fills."""

import math
from collections.abc import Iterator

from msgspec import Struct

from ncuinsight.code import read_code
from ncuinsight.fixes import effects, more_blocks, tally, tiled
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import add_up, by_accesses, name_access
from ncuinsight.fixes.keep_in_registers import with_sum_in_register
from ncuinsight.fixes.tally import LINE_BYTES, access_form, count, has_2d_blocks, read_figures, share
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.gpu.products import version_of
from ncuinsight.model.change import Change
from ncuinsight.model.code import Access, Code
from ncuinsight.model.counters import ACCESSES, CounterReading
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import number, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import SHARED_PER_BLOCK, WAVES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio, within

ID = "coalesce"
UNCOALESCED = Threshold(1.5, "sectors over those needed", "Misaligned rows and halos add up to a quarter or so.")
_NEEDS = ("global_sectors", "global_sectors_ideal")
_TRAFFIC = ("global_load_requests", "l2_to_l1_bytes", "dram_read_bytes")
_FLOAT_SECTORS = 4  # of a warp's 32 floats
_WALKED = 2.9  # times the needed sectors, as for three floats; streams beside a cached gather take fewer
_COMES_BACK = 0.25  # of the sectors hit in L1
_READ_ONCE = 1.7  # the factor between the bytes that loads need and those that DRAM delivers, at the most
_TILE = "pass the data through a __shared__ tile[32][33], read and written along its rows."
_TILE_LOADS = 8  # in flight in each thread
_FEWER_SECTORS = 0.9


class _Sectors(Struct, frozen=True):
    """Those that loads and stores take, and those that their data would fill."""

    loaded: float
    stored: float
    loads_need: float
    stores_need: float
    counted: bool  # the profiler gave the ideal

    @property
    def excess(self) -> float:
        return (self.loaded + self.stored) / max(1.0, self.loads_need + self.stores_need)


def _sectors(run: Run) -> _Sectors | None:
    loaded = count(run, "global_load_sectors") or count(run, "l2_to_l1_bytes") / SECTOR_BYTES
    stored = count(run, "global_store_sectors")
    if not run.has("global_store_sectors"):
        stored = count(run, "l1_to_l2_bytes") / SECTOR_BYTES
    if not loaded + stored:
        return None
    if run.code:
        wasted = {kind: _count_excess(list_uncoalesced(run.code), kind) for kind in ACCESSES}
        return _Sectors(loaded, stored, max(0, loaded - wasted["load"]), max(0, stored - wasted["store"]), counted=True)
    loads_need, stores_need = _filled(run, "load", loaded), _filled(run, "store", stored)
    if not run.has(*_NEEDS):
        return _Sectors(loaded, stored, loads_need, stores_need, counted=False)
    # Threads that share a word leave sectors empty too, but the profiler's ideal knows that those are no excess.
    excess = max(0.0, count(run, "global_sectors") - count(run, "global_sectors_ideal"))
    excess -= min(
        excess, tally.atomic_sectors(run) - min(tally.atomic_sectors(run), _FLOAT_SECTORS * tally.atomics(run))
    )
    in_stores = min(excess, stored - stores_need)
    if not run.has("store_bytes_per_sector"):  # the needs are guesses, which err alike for loads and stores
        in_stores = min(in_stores, excess * share(stored - stores_need, loaded - loads_need + stored - stores_need))
    in_loads = min(excess - in_stores, max(0.0, loaded - count(run, "global_load_requests")))
    return _Sectors(loaded, stored, loaded - in_loads, stored - in_stores, counted=True)


def list_uncoalesced(code: Code) -> list[Access]:
    """List the loads and stores with sectors to spare, the most first. No order of the threads cures a gather."""
    computed = (one for one in code.accesses if one.pattern not in ("gather", "chase") and one.operation != "atomic")
    wasteful = (one for one in computed if one.total("excess_sectors"))
    return sorted(wasteful, key=lambda access: -access.total("excess_sectors"))


def _count_excess(accesses: list[Access], operation: str) -> int:
    return add_up((one for one in accesses if one.operation == operation), "excess_sectors")


def _filled(run: Run, access: str, sectors: float) -> float:
    """The sectors that the bytes would fill. Without their count, each thread is taken to move a float."""
    requests = count(run, f"global_{access}_requests")
    used = _sector_use(run, access)
    if used:
        return min(sectors, max(requests, used * sectors))
    if not requests:
        return sectors
    if not run.has(*_NEEDS) and any(within(sectors / requests / wide, 1.05) for wide in _list_vector_sectors(run)):
        return sectors
    return min(sectors, _FLOAT_SECTORS * requests)


def _list_vector_sectors(run: Run) -> tuple[int, ...]:
    """Give the sectors that a warp's doubles or vectors fill. Blackwell moves up to 32 bytes for a thread."""
    return (8, 16, 32) if (version_of(run.launch) or (0, 0)) >= (10, 0) else (8, 16)


def _excess(run: Run) -> float | None:
    sectors = _sectors(run)
    return sectors.excess if sectors else None


def _per_request(access: str) -> Derived:
    def compute(run: Run) -> float | None:
        counted = run.per(f"global_{access}_sectors", f"global_{access}_requests")
        return counted or run.get(f"{access}_sectors_per_request") or None

    return Derived(f"Sectors per global {access}", "", compute)


EXCESS = Derived("Global sectors against the ideal", "x", _excess)
PER_LOAD, PER_STORE = _per_request("load"), _per_request("store")
_PER_REQUEST = {"load": PER_LOAD, "store": PER_STORE}
MEASURES = (EXCESS, PER_LOAD, PER_STORE)
FIGURES = {"excess": EXCESS, "load_sectors_per_request": PER_LOAD, "store_sectors_per_request": PER_STORE}


def find(run: Run) -> Flaw | None:
    sectors = _sectors(run)
    if sectors is None or not run.has("global_load_requests"):
        return _find_by_ratios(run)
    if sectors.excess < UNCOALESCED:
        return None
    form = access_form(sectors.loaded - sectors.loads_need, sectors.stored - sectors.stores_need)
    worst = list_uncoalesced(run.code)[0] if run.code else None
    grid = _grow_grid(run, worst)
    stride = {"stride": abs(worst.stride)} if worst and worst.stride and worst.pattern == "strided" else {}
    flaw = Flaw(
        ID,
        _change(run, sectors).joined(Change(grid=grid, stragglers=1 / grid, memory_latency=_staged(run, worst))),
        "confirmed" if worst else "possible",
        form,
        read_figures(run, FIGURES) | stride,
        run.evidence((EXCESS, UNCOALESCED), PER_LOAD, PER_STORE),
        _NEEDS,
        includes=(more_blocks.ID,) if grid > 1 else (),
        strength=fade_in(sectors.excess, UNCOALESCED, 1.1 * UNCOALESCED),
        conditional=worst is None or not (worst.regular or worst.run_bytes > worst.bytes),
    )
    return with_sum_in_register(run, flaw) if (_takes_a_warp(worst) if worst else grid > 1) else flaw


def _grow_grid(run: Run, worst: Access | None) -> float:
    """A warp for each row launches 32 times the threads, which counts as far as it fills the GPU."""
    waves = run.get(WAVES)
    if not waves or waves >= 1:
        return 1.0
    if worst:
        return min(WARP_SIZE, 1 / waves) if _takes_a_warp(worst) else 1.0
    accesses = ratio(count(run, "global_load_requests", "global_store_requests"), tally.warps_launched(run))
    return math.pow(min(WARP_SIZE, 1 / waves), fade_in(accesses, WARP_SIZE, 2 * WARP_SIZE))


def _staged(run: Run, worst: Access | None) -> float:
    """Give the factor on the waits where a recurrence's rows go through a tile, which is loaded all at once."""
    if not (worst and worst.loop and _walks_in_order(worst)) or not below(run.get(WAVES), 1):
        return 1.0
    return share(worst.loop.loads_in_flight, _TILE_LOADS) or 1.0


def _walks_in_order(access: Access) -> bool:
    return _walks_own_row(access) and bool(access.step) and access.contiguous_axis is None and not _takes_a_warp(access)


def _takes_a_warp(access: Access) -> bool:
    """Whether a thread walks a row of its own that a warp could share."""
    return bool(access.loop and access.loop.divisible) and _walks_own_row(access)


def _walks_own_row(access: Access) -> bool:
    """Threads that lie closer together than they walk have overlapping windows of one row."""
    is_apart = access.stride is None or 2 * abs(access.stride) >= access.run_bytes
    return access.pattern == "strided" and access.run_bytes >= WARP_SIZE * access.bytes and is_apart


def _sector_use(run: Run, access: str) -> float | None:
    """The share of each sector that its request uses."""
    return (
        count(run, f"{access}_bytes_per_sector") / SECTOR_BYTES or count(run, f"{access}_sector_use_pct") / 100 or None
    )


def _is_uncoalesced(run: Run, access: str) -> bool | None:
    """Judge loads or stores by ratios alone; None where the sectors would suit a wide type as well as a stride."""
    used, sectors = _sector_use(run, access), run.get(_PER_REQUEST[access])
    if sectors is not None and sectors <= _FLOAT_SECTORS + 1:  # a misaligned start adds one
        return False
    if used:
        return used <= 1 / UNCOALESCED
    widest = max(_list_vector_sectors(run))
    return at_least(sectors, widest + 1) or None


def _find_by_ratios(run: Run) -> Flaw | None:
    """A few counters may show the flaw without the traffic that sizes it."""
    wasted = {access: float(bool(_is_uncoalesced(run, access))) for access in ACCESSES}
    if run.has(*_NEEDS):
        excess = ratio(run.get("global_sectors"), run.get("global_sectors_ideal"))
        if excess is None or excess < UNCOALESCED:
            return None
        evidence = run.evidence(*_NEEDS)
        return Flaw(
            ID, _change_by_excess(run, excess), "possible", "", {"excess": excess}, evidence, _TRAFFIC, conditional=True
        )
    if not any(wasted.values()):
        return _find_by_loads(run)
    evidence = run.evidence(PER_LOAD, PER_STORE, "load_bytes_per_sector", "load_sector_use_pct", "store_sector_use_pct")
    return Flaw(
        ID,
        None,
        "possible",
        access_form(wasted["load"], wasted["store"]),
        read_figures(run, FIGURES),
        evidence,
        _NEEDS,
    )


def _find_by_loads(run: Run) -> Flaw | None:
    """In the default sections: L1 is full though few instructions reach it, and there is no shared memory to blame."""
    strength = tally.l1_outruns_instructions(run)
    if run.has("global_load_requests") or run.get(SHARED_PER_BLOCK) != 0 or not strength:
        return None
    evidence = run.evidence("l1_throughput_pct", "compute_throughput_pct")
    change = Change(work=effects.without_replays(run), rewrites=True)
    return Flaw(ID, change, "possible", evidence=evidence, missing=_NEEDS, strength=strength, suspected=True)


def _change_by_excess(run: Run, excess: float) -> Change:
    """Without the traffic at each level, L1's work falls by the excess and DRAM's is taken to stay.

    Memory throughput counts as a unit only where it exceeds L2's and DRAM's figures, and is then one of L1's.
    """
    l2 = max(1 / excess, share(tally.fullness(run, "dram"), tally.fullness(run, "l2")))
    if run.has("l2_throughput_pct", "dram_throughput_pct"):
        memory = 1 / excess
    else:
        memory = l2
    return Change(work={"l1": 1 / excess, "l2": l2, "memory": memory}, rewrites=True)


def _change(run: Run, sectors: _Sectors) -> Change:
    """L1 looks up max(requests, needed sectors / 4) lines; L2 and DRAM move no more than the needed sectors."""
    constants = run.limits.calibration.fixes
    read, written = SECTOR_BYTES * sectors.loads_need, SECTOR_BYTES * sectors.stores_need
    global_read, global_written = tally.global_traffic(run)
    local_read = count(run, "l2_to_l1_bytes") - global_read
    local_written = SECTOR_BYTES * count(run, "local_store_sectors")
    others = SECTOR_BYTES * tally.atomic_sectors(run)
    if tally.atomics(run) and not others:  # their sectors are not in the file, so they sent all that no store did
        others = max(0.0, count(run, "l1_to_l2_bytes") - global_written - local_written)
    requests = count(run, "global_load_requests", "global_store_requests") + tally.atomics(run)
    lines = constants.lines_per_request * max(requests, (read + written + others) / LINE_BYTES)
    moved = max(0.0, count(run, "l2_to_l1_bytes") - read - local_read)
    moved += max(0.0, count(run, "l1_to_l2_bytes") - written - others - local_written)
    removed = max(0.0, tally.global_cycles(run) - lines) + moved / LINE_BYTES
    work = effects.fewer_l1_cycles(run, removed)
    ordered = min(read, global_read) + min(written, global_written)
    in_order = share(ordered, ordered + local_read + local_written + others)
    work |= effects.less_traffic(run, read + local_read, written + others + local_written, in_order=in_order)
    return Change(work=work, rewrites=True)


def find_walked_rows(run: Run) -> tuple[float, float]:
    """Give the bytes that the loads need, and from 0 to 1 how plainly each thread walks a row or a structure.

    Such a thread comes back to its sectors, so L1 hits; a gather from a table that it fits would hit far more often.
    """
    sectors = _sectors(run)
    if sectors is None or not sectors.counted or not sectors.loads_need:
        return 0.0, 0.0
    needed = SECTOR_BYTES * sectors.loads_need
    read = ratio(needed, run.get("dram_read_bytes")) or math.inf
    plainness = min(
        fade_in(sectors.loaded / sectors.loads_need, 0.85 * _WALKED, _WALKED),
        fade_in(count(run, "global_load_hit_sectors") / sectors.loaded, 0.8 * _COMES_BACK, _COMES_BACK),
        fade_in(max(read, 1 / read), 1.25 * _READ_ONCE, _READ_ONCE),
    )
    return needed, plainness


def was_made(pair: Pair) -> bool:
    """Wider loads of the same rows waste less too, but each of their requests takes as many sectors as before."""
    before, after = pair.before.get(EXCESS), pair.after.get(EXCESS)
    if not (at_least(before, 1.3) and at_least(ratio(before, after), 1.3)):
        return False
    changes = [change for measure in (PER_LOAD, PER_STORE) if (change := pair.change(measure))]
    return not changes or min(changes) < _FEWER_SECTORS


def read_counters(run: Run) -> Iterator[CounterReading]:
    for access in ACCESSES:
        flawed = _is_uncoalesced(run, access)
        accesses = f"{_VERDICTS[flawed]}global {access}s"
        if used := _sector_use(run, access):
            phrase = f"{accesses}, with {percent(100 * used)} of each sector used"
            yield CounterReading("sector-use", access, 100 * used, flawed, phrase)
        if sectors := run.get(_PER_REQUEST[access]):
            phrase, meaning = f"{accesses}, with {number(sectors)} sectors a request", _SECTOR_MEANINGS[flawed]
            missing = (f"{access}_sector_use_pct",) if flawed is None else ()
            yield CounterReading("sectors-per-request", access, sectors, flawed, phrase, meaning, missing)


def _advise(flaw: Flaw, launch: Launch) -> str:
    code = read_code(launch)
    if code and (accesses := list_uncoalesced(code)) and (advice := _advise_on_access(accesses[0], code)):
        return advice
    if not has_2d_blocks(launch):
        return (
            "Let neighbouring threads touch neighbouring addresses: split an array of structures into an array per "
            "field; where a thread walks a chunk or a row of its own, let a warp walk it, and launch a warp for each."
        )
    swap = "Let threadIdx.x index the last, contiguous dimension and threadIdx.y the rows, with blocks 32 wide in x."
    return swap if flaw.form == "both" else f"{swap} If one array needs the other order, {_TILE}"


def _advise_on_access(access: Access, code: Code) -> str | None:
    apart = f"{abs(access.stride):,} bytes" if access.stride else "a row"
    where = f"In {name_access(access)}, neighbouring threads are {apart} apart"
    if access.pattern != "strided":
        return f"In {name_access(access)}, a warp covers several short rows. Make the blocks at least 32 wide in x."
    if _takes_a_warp(access):
        total = ", and add up their sums with __shfl_down_sync" if access.loop and access.loop.carries == "sum" else ""
        return (
            f"{where}: each walks a row of its own. Launch a warp in place of each such thread, let its threads take "
            f"neighbouring elements{total}."
        )
    if _walks_in_order(access):
        return (
            f"{where}: each walks a row of its own, in order. Step through a __shared__ tile[rows][33] of 32 columns "
            f"at a time, which the block {access.operation}s along the rows; or store the array transposed."
        )
    if access.run_bytes > access.bytes and access.contiguous_axis is None:
        return (
            f"{where}, and each takes {round(access.run_bytes)} adjoining bytes. Keep an array for each field of a "
            "structure; space a thread's elements blockDim.x apart."
        )
    # The other accesses are contiguous as the threads stand, and would not be once they were swapped.
    settled = (one for one in code.accesses if one.space == "global" and one.contiguous_axis == "x")
    if add_up(settled, "ideal_sectors") > access.ideal_sectors / 2:
        return f"{where}, while other accesses are contiguous. As in a transpose, {_TILE}"
    if axis := access.contiguous_axis:
        return (
            f"{where}, and threadIdx.{axis} is the contiguous one. Swap the roles of threadIdx.x and threadIdx.{axis}, "
            "with blocks 32 wide in x."
        )
    return f"{where}. Let threadIdx.x index the last, contiguous dimension of the array." if access.regular else None


def _form(accesses: str, *operations: str) -> Form:
    return Form(
        action=f"coalescing the {accesses}",
        flaw="the uncoalesced access",
        done=f"its {accesses} are now better coalesced",
        undone=f"its {accesses} are now less coalesced",
        symptoms=(
            "Global accesses touch {excess:x} the sectors that they need: threads are {stride:byte} apart.",
            "Global accesses touch {excess:x} the sectors that they need.",
            "Global accesses look uncoalesced.",
        ),
        advice=_advise,
        condition="its addresses follow from the thread's index, and not from loaded data as in a gather or a search",
        locate=by_accesses(
            f"excess sectors of {accesses}",
            "excess_sectors",
            lambda code: (one for one in list_uncoalesced(code) if one.operation in (operations or ACCESSES)),
        ),
    )


_VERDICTS = {True: "uncoalesced ", False: "coalesced ", None: ""}
_SECTOR_MEANINGS = {
    True: "Floats need 4, and 16-byte vectors 16.",
    False: "",
    None: "That is coalesced if each thread moves 8 bytes or more, and not if it moves 4, which needs 4 sectors.",
}
FIX = Fix(
    ID,
    "Coalescing",
    "Let neighbouring threads touch neighbouring addresses of global memory.",
    forms={
        "": _form("global accesses"),
        "loads": _form("loads", "load"),
        "stores": _form("stores", "store"),
        "both": _form("loads and stores"),
    },
    find=find,
    was_made=was_made,
    for_tiles=tiled.WASTED_STORES,
    measures=MEASURES,
    thresholds=(UNCOALESCED,),
    removes_waste=True,
    counted=True,
    brings=(*NEW_RESOURCES, "barriers", "wider-loads", "fast-math", "unroll", "ilp"),
    read_counters=read_counters,
    assumes="L1 looks up only the lines that the used bytes fill, and L2 and DRAM move no more than those bytes.",
)
