"""Several tables are gathered by one index, and each lookup takes a sector for a few bytes."""

from collections import defaultdict
from collections.abc import Hashable

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import add_up, by_accesses, share_of_load_waits
from ncuinsight.fixes.tally import LINE_BYTES, count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.change import Change
from ncuinsight.model.code import Access, Code
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, below

ID = "pack-tables"
_WIDEST = 16  # bytes of one load
_SCATTERED = 2  # times the ideal sectors; neighbouring threads with neighbouring indices share theirs already
MEASURES = ("global_load_sectors", "global_load_requests")


def list_tables(code: Code) -> list[Access]:
    """List the gathers from different tables that share an index; of several such sets, the one with most sectors."""
    by_index: dict[frozenset[int], dict[Hashable, Access]] = defaultdict(dict)
    for access in code.accesses:
        gathers = (access.pattern, access.operation, access.space) == ("gather", "load", "global")
        if (
            gathers
            and access.arrays
            and access.run_bytes <= _WIDEST
            and access.sectors >= _SCATTERED * access.ideal_sectors
        ):
            # One array may hold several tables end to end. The fields of a record adjoin, and are one table.
            table = access.arrays if access.run_bytes > access.bytes else access
            by_index[access.indices].setdefault(table, access)
    sets = (list(tables.values()) for tables in by_index.values() if len(tables) > 1)
    return max(sets, key=lambda tables: add_up(tables, "sectors"), default=[])


def find(run: Run) -> Flaw | None:
    tables = list_tables(run.code) if run.code else []
    if not tables:
        return None
    record = sum(table.run_bytes for table in tables)
    figures = {"tables": len(tables), "record_bytes": record}
    return Flaw(ID, _change(run, tables, record), "likely", "", figures, run.evidence(*MEASURES))


def _change(run: Run, tables: list[Access], record: float) -> Change:
    """A lookup takes a sector for each 32 bytes of the record, and a load for each 16, where it took one a table."""
    sectors, loads = add_up(tables, "sectors"), add_up(tables, "executed")
    fewer_sectors, fewer_loads = (1 - share(-(-record // size), len(tables)) for size in (SECTOR_BYTES, _WIDEST))
    fetched = count(run, "l2_to_l1_bytes")
    saved = fewer_sectors * fetched * share(sectors, count(run, "global_load_sectors"))
    lookups = tally.global_cycles(run) * share(sectors, count(run, "global_load_sectors", "global_store_sectors"))
    work = effects.fewer_l1_cycles(
        run, fewer_loads * lookups + saved / LINE_BYTES, accesses_removed=fewer_loads * loads
    )
    work |= effects.less_traffic(run, fetched - saved, count(run, "l1_to_l2_bytes"))
    waits = share_of_load_waits(run.code, tables) if run.code else 0.0
    return Change(work=work, memory_latency=1 - fewer_sectors * waits, rewrites=True)


def was_made(pair: Pair) -> bool:
    before, after = (list_tables(run.code) if run.code else None for run in (pair.before, pair.after))
    if not before or after is None or len(after) >= len(before) or pair.after.code is None:
        return False
    wider = any(one.pattern == "gather" and one.run_bytes > before[0].run_bytes for one in pair.after.code.accesses)
    return wider and below(pair.change("global_load_sectors"), 0.9)


FIX = Fix(
    ID,
    "Packed tables",
    "Interleave the tables that one index gathers from, so that a lookup finds all its values in one sector.",
    forms={
        "": Form(
            action="interleaving the tables that are gathered",
            flaw="the separate tables",
            done="one lookup now serves tables that were gathered separately",
            undone="it now gathers separately from tables that were interleaved",
            symptoms=(
                "One index gathers from {tables:table}, and each lookup takes a sector of its own.",
                "Several tables are gathered by one index.",
            ),
            advice="Keep them as one array of structures, aligned to the structure's size as float2 and float4 are, "
            "and load each record whole. The estimate leaves out the cost of packing them.",
            locate=by_accesses("sectors of the gathers", "sectors", list_tables),
        )
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    counted=True,
    brings=(*NEW_RESOURCES, "reuse", "coalesce", "wider-loads"),
    assumes="A lookup takes one sector for each 32 bytes of the record, where it now takes one for each table.",
)
