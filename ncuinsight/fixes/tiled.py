"""How the fixes that any kernel can need show in a product of tiles, and what they give there."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from ncuinsight.fixes.fix import Form, Variant
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import count
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.gpu.products import version_of
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.measures import ACTIVE_PCT, SHARED_PER_BLOCK
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run, at_least, below, ratio, within
from ncuinsight.perf.tensor import multiplies_asynchronously
from ncuinsight.perf.tiles import TENSOR_PCT, Busy, Tiles, reuse_of, tiles_of

_WARPGROUP_ROWS, _WARPGROUP_WARPS = 64, 4
_SPILLED = 0.25  # of the tiles' bytes: a tile that fits may still spill a little outside its loop
_NARROW = 0.25  # of the bytes that the tiles' loads move
_TUNED_ISSUE, _TUNED_L1 = 0.7, 0.9  # against the tensor cores' time, in a loop that only loads and multiplies
_TO_WARPGROUPS = {"tensor": 2 / 3, "issue": 0.7, "l1": 0.6}  # wgmma is faster, and reads its operands in place
_SPLITS = (2, 4, 8)
_HALVED_LOADS = 1.4  # half a tile loads this much more for each product
_ATOMIC_BYTES_PER_NS = 19  # that an SM adds to memory
_UNEQUAL = 0.92  # of that share: causal attention was measured at 0.75 to 0.9, and other kernels from 0.94 up
_BALANCED, _EVENED = 0.97, 1.07  # an average SM's share of the time with equal tiles, and a rise that is no noise
_CYCLES_PER_WASTED_SECTOR = 3.5  # of an epilogue that nothing overlaps
_ROW_BYTES = 128  # of a tile's depth, for whole cache lines and the widest swizzle
_EVIDENCE: dict[str, tuple[Measure, ...]] = {
    "more-blocks": ("grid_size", "sm_count", ACTIVE_PCT),
    "pipeline": (SHARED_PER_BLOCK, "stall_long_scoreboard"),
    "less-shared-memory": (SHARED_PER_BLOCK,),
    "tile-order": ("dram_read_bytes", "l2_to_l1_bytes"),
    "reuse": ("l2_to_l1_bytes",),
    "local-memory": ("local_load_sectors", "local_store_sectors"),
    "coalesce": ("store_bytes_per_sector",),
}


def flaw_of(fix: str, tiles: Tiles, time: float, left: Busy, form: str, figures: Mapping[str, float]) -> Flaw | None:
    """Give the flaw if its fix pays. `time` is the share of the duration that it leaves, and `left` the busy times."""
    estimate, evidence = tiles.estimate(time, left), tiles.run.evidence(TENSOR_PCT, *_EVIDENCE.get(fix, ()))
    return Flaw(fix, None, "likely", form, figures, evidence, estimate=estimate) if estimate.speedup >= PAYS else None


def spills(run: Run) -> bool:
    tiles_bytes = SECTOR_BYTES * count(run, "global_load_sectors") + count(run, "tma_read_bytes")
    return SECTOR_BYTES * count(run, "local_load_sectors", "local_store_sectors") > _SPILLED * tiles_bytes > 0


def loads_narrowly(run: Run) -> bool:
    """Do the tiles come one element at a time?"""
    tiles = tiles_of(run)
    if tiles and tiles.loop:
        return tiles.loop.narrow_share >= _NARROW
    requests, sectors = count(run, "global_load_requests"), count(run, "global_load_sectors")
    return tiles is not None and tiles.feed != "TMA" and 0 < sectors < 6 * requests  # wide loads take 16 each


def is_unaligned(run: Run) -> bool:
    """Triton loads narrowly only where it must. In CUDA C++ that is its author's choice."""
    return language_of(run.launch) == "triton" and loads_narrowly(run)


def rereads_from_dram(tiles: Tiles) -> bool:
    """Does DRAM supply several times what a square group of tiles would need, in a product of many large tiles?"""
    run = tiles.run
    large = at_least(tiles.reuse, _WARPGROUP_ROWS - 1) and run["grid_size"] >= 8 * run["sm_count"] and not tiles.softmax
    grouped = run["l2_to_l1_bytes"] / math.sqrt(run["sm_count"])
    return large and count(run, "dram_read_bytes") > max(2 * grouped, 8 * count(run, "l2_size_bytes"))


def unhindered(tiles: Tiles) -> tuple[float, Busy]:
    """Give the time and the busy times of the same tiles, with no spills or narrow loads in their loop."""
    busy, run = tiles.busy, tiles.run
    own = min(1.0, SECTOR_BYTES * count(run, "global_load_sectors") / run["l2_to_l1_bytes"]) or 1.0
    left = busy.scale(port=own, l2=own)._replace(issue=_TUNED_ISSUE * busy.tensor, l1=_TUNED_L1 * busy.tensor)
    left = left._replace(issue=max(left.issue, busy.issue)) if tiles.softmax else left
    return left.overlapped(), left


def _find_spills(run: Run) -> Flaw | None:
    tiles = tiles_of(run)
    if tiles is None or not spills(run) or is_unaligned(run):
        return None
    return flaw_of("local-memory", tiles, *unhindered(tiles), "spills", {})


def _find_small_tile(run: Run) -> Flaw | None:
    tiles = tiles_of(run)
    if not (tiles and (larger := _enlarge(tiles))) or spills(run):
        return None
    grown, gain, figures = larger
    is_triton_on_hopper = language_of(run.launch) == "triton" and version_of(run.launch) == (9, 0)
    promoted = is_triton_on_hopper and not multiplies_asynchronously(run.launch)
    rereads = rereads_from_dram(tiles)
    if not rereads and gain * count(run, "dram_read_bytes") > run["l2_to_l1_bytes"]:
        return None  # its blocks hardly share what they load, as when a matrix is no wider than the tile
    left = tiles.busy.scale(**dict.fromkeys(("issue", "port", "l1", "l2", *["dram"] * rereads), 1 / gain))
    left = left.scale(**_TO_WARPGROUPS) if promoted else left
    left = left.spread(tiles.fill(run["grid_size"] / grown) / tiles.fill(run["grid_size"]))
    waiting = max(0.0, 1 - tiles.busy.overlapped())  # for loads, which larger tiles do not hide
    time = left.overlapped() / max(1.0, tiles.busy.overlapped()) + waiting / math.sqrt(gain)
    return flaw_of("reuse", tiles, time, left, "tile", figures)


def _enlarge(tiles: Tiles) -> tuple[int, float, dict[str, float]] | None:
    """Double each side, or the shorter one. Give the factors on the area and on the reuse, and the new settings.

    The largest tile leaves registers for a second block, unless warpgroups have a producer to keep them apart.
    """
    if queries := tiles.query_rows:
        return (2, 2.0, {"rows": queries, "new_rows": 2 * queries}) if queries < _WARPGROUP_ROWS else None
    if not tiles.reuse:
        return None
    largest = (128, 256 if tiles.has_producer and language_of(tiles.run.launch) == "cuda" else 128)
    if not tiles.sides:  # the traffic gives the reuse only roughly, so the gain must not jump with it
        gain = min(2.0, reuse_of(*largest) / tiles.reuse)
        return (2 ** round(math.log2(gain**2)), gain, {}) if gain >= PAYS else None
    rows, columns = tiles.sides
    room = math.prod(largest) / (rows * columns)
    if room < 2:
        return None
    sides = (rows * (2 if room >= 4 or rows < columns else 1), columns * (2 if room >= 4 or rows >= columns else 1))
    figures = {"rows": rows, "columns": columns} | _plan_tile(tiles, sides)
    return 4 if room >= 4 else 2, reuse_of(*sides) / reuse_of(rows, columns), figures


def _plan_tile(tiles: Tiles, sides: tuple[float, float]) -> dict[str, float]:
    """Give the larger tile a depth, stages and warps for which it fits."""
    depth, stages, room = _ROW_BYTES, tiles.stages or 1, tiles.most_shared_bytes
    if sum(sides) * depth * stages > room:
        depth //= 2
    return {
        "new_rows": sides[0],
        "new_columns": sides[1],
        "depth": depth / tiles.element_bytes,
        "stages": min(stages, room // (sum(sides) * depth)),
        "warps": 8 if sides[0] * sides[1] >= 128 * 128 else 4,
    }


def _was_enlarged(pair: Pair) -> bool:
    before, after = tiles_of(pair.before), tiles_of(pair.after)
    grew = before and after and at_least(ratio(after.reuse, before.reuse), 1.2)
    return bool(grew) and below(pair.change("grid_size"), 1.01) and not spills(pair.before)


def find_few_tiles(run: Run) -> Flaw | None:
    tiles = tiles_of(run)
    if tiles is None or run["grid_size"] >= 3 * run["sm_count"] or spills(run):
        return None
    if run["grid_size"] == run["sm_count"] or (tiles.loop and tiles.loop.loop.parent):
        return None  # each block loops over tiles
    options = [_split_sum(tiles, split) for split in _SPLITS if not tiles.loop or tiles.loop.loop.trips >= 4 * split]
    if run["grid_size"] > run["sm_count"] and not tiles.softmax:
        halved = tiles.busy.scale(port=_HALVED_LOADS, l2=_HALVED_LOADS, issue=_HALVED_LOADS)
        left = halved.spread(tiles.fill(2 * run["grid_size"]) / tiles.fill(run["grid_size"]))
        options.append((left.overlapped(), 1, left))
    if not options:
        return None
    time, split, left = min(options)
    figures = {"split": split, "blocks": run["grid_size"], "sms": run["sm_count"], "active_pct": 100 * tiles.active}
    figures |= {"plain_sum": 1} if tiles.loop and not tiles.softmax else {}
    return flaw_of("more-blocks", tiles, time, left, "split" if split > 1 else "halve", figures)


def find_unequal_tiles(run: Run) -> Flaw | None:
    """The order of the tiles counts only if some must wait for a free SM."""
    tiles = tiles_of(run)
    if not (tiles and _has_unequal_tiles(run)) or run["grid_size"] <= run["sm_count"] * (run.blocks or 1):
        return None
    time, figures = tiles.active / _BALANCED, {"active_pct": 100 * tiles.active}
    return flaw_of("more-blocks", tiles, time, tiles.busy.spread(1 / time), "longest-first", figures)


def _has_unequal_tiles(run: Run) -> bool:
    """Of equal tiles, the idlest SM would run one fewer than the busiest."""
    each, idlest = ratio(run.get("grid_size"), run.get("sm_count")), run.get("sm_active_cycles_min")
    if not (each and idlest):
        return False
    return below(ratio(idlest, run.get("sm_active_cycles_max")), _UNEQUAL * math.floor(each) / math.ceil(each))


def _split_sum(tiles: Tiles, split: int) -> tuple[float, int, Busy]:
    """Splitting the sum fills the SMs and shortens each block, and costs each part a tile of atomics in FP32."""
    run, blocks = tiles.run, tiles.run["grid_size"]
    left = tiles.busy.spread(tiles.fill(split * blocks) / tiles.fill(blocks))
    at_once = run["sm_count"] * (run.blocks or 1)
    rounds = math.ceil(split * blocks / at_once) / math.ceil(blocks / at_once) / split
    output = run["l1_to_l2_bytes"] * (1 if run.get("global_reduction_requests") else 2)
    atomics = split * output / (_ATOMIC_BYTES_PER_NS * run["sm_count"] * run["duration_ns"])
    return left.overlapped(rounds) + atomics, split, left


def split_keys_text(flaw: Flaw) -> str:
    """Each part of an attention has a softmax of its own, so that adding them up would give a wrong result."""
    merge = " In attention, split the keys, and do not just add the parts: weigh each by the log-sum-exp of its scores."
    return "" if flaw.count("plain_sum") else merge


def _was_split(pair: Pair) -> bool:
    if pair.change("grid_size") == 1 and _has_unequal_tiles(pair.before):
        return at_least(pair.change(ACTIVE_PCT), _EVENED)
    return at_least(pair.change("grid_size"), 1.5) and pair.before.once(find_few_tiles) is not None


def _count_wasted_stores(run: Run) -> float:
    used = count(run, "store_bytes_per_sector") / SECTOR_BYTES
    return count(run, "global_store_sectors") * (1 - used) if 0 < used < 1 else 0.0


def _find_wasted_stores(run: Run) -> Flaw | None:
    """A thread's accumulators are pairs of neighbours, so stored as they lie they half fill each sector."""
    tiles = tiles_of(run)
    if tiles is None or not (wasted := _count_wasted_stores(run)):
        return None
    cycles = _CYCLES_PER_WASTED_SECTOR * wasted / run["sm_count"] / tiles.blocks_per_sm
    time = max(1 - cycles / run["elapsed_cycles"], tiles.busy.overlapped())
    return flaw_of("coalesce", tiles, time, tiles.busy, "epilogue", {"used": run["store_bytes_per_sector"]})


def _find_idle_warpgroup(run: Run) -> Flaw | None:
    """In attention, Triton gives each warpgroup 64 queries. With too few, several work out the same scores."""
    tiles = tiles_of(run)
    if not (tiles and tiles.reuse and tiles.loop and tiles.loop.columns and (rows := tiles.query_rows)):
        return None
    warps = rows // _WARPGROUP_ROWS * _WARPGROUP_WARPS
    if language_of(run.launch) != "triton" or not 0 < warps < tiles.warps:
        return None
    needed = 2 * rows / tiles.reuse
    left = tiles.busy.scale(tensor=needed, issue=warps / tiles.warps, l1=needed)
    return flaw_of("block-size", tiles, needed, left, "warpgroups", {"rows": rows, "warps": warps})


def _find_spare_stages(run: Run) -> Flaw | None:
    """A second block covers the first one's waits, prologue and epilogue, which a fourth stage does not."""
    tiles, registers = tiles_of(run), run.get("block_limit_registers")
    if not (tiles and tiles.stage_bytes and tiles.stages and tiles.loop and tiles.loop.ahead) or tiles.stages <= 3:
        return None
    smaller = (run.get(SHARED_PER_BLOCK) or 0) - (tiles.stages - 3) * tiles.stage_bytes
    if run.blocks != 1 or not at_least(registers, 2) or 2 * (smaller + 1024) > tiles.most_shared_bytes:
        return None
    if run["grid_size"] < 4 * run["sm_count"]:
        return None
    return flaw_of("less-shared-memory", tiles, tiles.busy.overlapped(), tiles.busy, "stages", {"stages": tiles.stages})


_TILE = Form(
    action="using larger tiles",
    flaw="the small tiles",
    done="its tiles are larger",
    undone="its tiles are smaller",
    symptoms=(
        "With tiles of {rows}x{columns}, each loaded value feeds too few products to keep the tensor cores busy.",
        "With {rows} queries a block, each loaded key feeds too few products to keep the tensor cores busy.",
        "Each loaded value feeds too few products to keep the tensor cores busy.",
    ),
    advice=lambda flaw, _: (
        (
            f"Give each block a tile of {flaw.count('new_rows')}x{flaw.count('new_columns')}"
            if "new_columns" in flaw.figures
            else "Double the sides of each block's tile"
        )
        + ", with enough warps that none of their threads holds more than 128 accumulators."
    ),
)
_SPLIT = Form(
    action="splitting the work over more blocks",
    flaw="the SMs' idle time",
    done="its grid now fills more of the GPU",
    undone="its grid now fills less of the GPU",
    symptoms=("The grid has {blocks:tile} for {sms} SMs, and an average SM has work for {active_pct:%} of the time.",),
    advice=lambda flaw, _: (
        f"Split the loop along K among {flaw.count('split')} blocks for each tile, and combine their FP32 sums with "
        f"atomicAdd or in a second kernel.{split_keys_text(flaw)}"
    ),
)
_HALVE = "Halve the longer side of the tile, so that the last wave is shorter and leaves fewer SMs idle."
_EPILOGUE = Form(
    action="storing the results through shared memory",
    flaw="the epilogue's part-filled stores",
    done="its epilogue now stores whole sectors",
    undone="its epilogue now stores part-filled sectors",
    symptoms=("Its stores use {used:byte} of each 32-byte sector, and the tensor cores idle meanwhile.",),
    advice="Write the accumulators to shared memory first, and store the tile from there with TMA, or 16 bytes a "
    "thread along its rows.",
    locate=ByOpcode("global stores", "executed", r"STG(\..*)?"),
)
_WARPGROUPS = Form(
    action="using fewer warps",
    flaw="the repeated products",
    done="its block size changed",
    undone="its block size changed",
    symptoms=("A block has {rows} queries, work for {warps} warps; the others repeat their scores and softmax.",),
    advice="Give each warpgroup 64 queries of its own.",
)
_STAGES = Form(
    action="using fewer stages",
    flaw="the shared memory per block",
    done="less shared memory lets more blocks fit",
    undone="more shared memory lets fewer blocks fit",
    symptoms=("With {stages} stages one block fits an SM; with 3, a second would fill its gaps.",),
    advice="Keep 3 tiles in shared memory.",
)
SPILLS = Variant(
    _find_spills,
    lambda pair: spills(pair.before) and not spills(pair.after),
    assumes="Without spills, issue and L1 are taken to be as busy for each product as in a tuned kernel.",
)
SMALL_TILE = Variant(
    _find_small_tile,
    _was_enlarged,
    {"tile": _TILE},
    assumes="Larger tiles load less for each product, and hide part of the waits. Fewer may fill the SMs less evenly.",
)
FEW_TILES = Variant(
    find_few_tiles,
    _was_split,
    {"split": _SPLIT, "halve": replace(_SPLIT, advice=_HALVE)},
    assumes="The same work is spread over more of the SMs' time. After a split, a block waits for fewer tiles, "
    "and its atomics count as waits; halved tiles load more for each product.",
)
WASTED_STORES = Variant(
    _find_wasted_stores,
    lambda pair: (
        _count_wasted_stores(pair.before)
        > 4 * _count_wasted_stores(pair.after) + 0.25 * count(pair.before, "global_store_sectors")
    ),
    {"epilogue": _EPILOGUE},
    assumes="The time of storing the unused parts of sectors is taken off.",
)
IDLE_WARPGROUP = Variant(
    _find_idle_warpgroup,
    lambda pair: pair.change("block_size") != 1 and within(pair.change("grid_size"), 1.01),
    {"warpgroups": _WARPGROUPS},
    assumes="The repeated products are taken off.",
)
SPARE_STAGES = Variant(
    _find_spare_stages,
    forms={"stages": _STAGES},
    assumes="A second block works through all of the first one's waits.",
)
