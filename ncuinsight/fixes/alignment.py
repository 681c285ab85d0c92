"""A size or a stride is no multiple of 16 bytes, so loads are narrow, or a library falls back on an older kernel."""

from msgspec.structs import replace

from ncuinsight.fixes.effects import NEW_SHAPE
from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import LOADED_WIDTH
from ncuinsight.fixes.tiled import flaw_of, is_unaligned, loads_narrowly, unhindered
from ncuinsight.model.estimates import Limit
from ncuinsight.model.names.calls import fallback_alignment
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.calls import estimate_call, tuned_share
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, at_least
from ncuinsight.perf.tensor import throughput_of
from ncuinsight.perf.tiles import TENSOR_PCT, blend, estimate_of, tiles_of

ID = "alignment"
_OFF_SECTOR = 1.1  # a warp's 64 or 128 adjoining bytes take a sector more than they fill, unless they start one
_VECTORISED = 0.65  # of the time is left for a kernel whose loads and stores were single elements
_PADDED = 0.2  # of the time is left, in the median of the padded calls that were measured
_TUNED_LOAD = 0.85


def find(run: Run) -> Flaw | None:
    """Triton vectorises an access only where it can prove that it is aligned."""
    dram = run.load_of("dram")
    if not (dram and has_misaligned_rows(run)):
        return None
    estimate = estimate_of(run, 1 / blend(_VECTORISED, dram.fullness), Limit("unit", "dram", dram))
    return Flaw(ID, None, "likely", evidence=run.evidence(LOADED_WIDTH), estimate=estimate)


def has_misaligned_rows(run: Run) -> bool:
    """Do most loads take one element at a time, several to a thread, from rows that start within a sector?"""
    if run.code is None or language_of(run.launch) != "triton":
        return False
    loads = [one for one in run.code.accesses if (one.space, one.operation) == ("global", "load")]
    narrow = [one for one in loads if one.pattern == "contiguous" and one.bytes <= 4 and len(one.instructions) > 1]
    off = sum(one.sectors for one in narrow if one.sectors >= _OFF_SECTOR * one.ideal_sectors)
    return 2 * off > sum(one.sectors for one in loads)


def _find_in_tiles(run: Run) -> Flaw | None:
    tiles = tiles_of(run)
    if tiles is None or not is_unaligned(run):
        return None
    return flaw_of(ID, tiles, *unhindered(tiles), "", {})


def _find_in_call(run: Run) -> Flaw | None:
    """The same operations at a tuned kernel's rate give the padded call's time."""
    if (elements := fallback_alignment(run.launch.kernel)) is None:
        return None
    work, load = throughput_of(run.launch), run.load_of("tensor")
    share = work and tuned_share(run, work.operations, work.element_bytes)
    share = share or (load.fullness / _TUNED_LOAD if load else _PADDED)
    evidence = run.evidence(TENSOR_PCT)
    return Flaw(ID, None, "confirmed", "fallback", {"elements": elements}, evidence, estimate=estimate_call(run, share))


def was_made(pair: Pair) -> bool:
    return has_misaligned_rows(pair.before) and at_least(pair.change(LOADED_WIDTH), 2)


def _was_made_in_call(pair: Pair) -> bool:
    before, after = (fallback_alignment(run.launch.kernel) for run in (pair.before, pair.after))
    return before is not None and (after is None or after > before)


_NARROW = Form(
    action="aligning the rows",
    flaw="the unaligned rows",
    done="its rows are now aligned, and loaded 16 bytes at a time",
    undone="its rows are no longer aligned",
    symptoms=("It loads one element at a time, as it must unless each row starts at a multiple of 16 bytes.",),
    advice="Pad each row to a multiple of 16 bytes, and copy the tiles 16 bytes at a time, with cp.async or as uint4.",
    locate=ByOpcode("narrow loads", "executed", r"LDG(?!.*\.(64|128|256))(\..*)?"),
)
FIX = Fix(
    ID,
    "Alignment",
    "Pad sizes or strides, so that wide loads or a library's fast kernel apply.",
    forms={
        "": _NARROW,
        "fallback": replace(
            _NARROW,
            action="padding the sizes",
            flaw="the unaligned sizes",
            done="its sizes are now aligned, so the library runs its fast kernel",
            undone="its sizes are no longer aligned, so the library falls back on a slower kernel",
            symptoms=(
                "The library fell back on a kernel that loads {elements:element} at a time, because a size, a stride "
                "or a pointer is no multiple of 16 bytes.",
                "The library fell back on a kernel for unaligned sizes.",
            ),
            locate=None,
        ),
    },
    find=find,
    was_made=was_made,
    measures=(TENSOR_PCT, LOADED_WIDTH),
    for_tiles=Variant(
        _find_in_tiles,
        lambda pair: is_unaligned(pair.before) and not loads_narrowly(pair.after),
        assumes="With wide loads, issue and L1 are taken to be as busy for each product as in a tuned kernel.",
    ),
    for_calls=Variant(_find_in_call, _was_made_in_call),
    brings=(*NEW_SHAPE, "pipeline", "overlap", "reuse", "local-memory", "wider-loads", "coalesce", "bank-conflicts"),
)
