"""The way from today's duration to an estimate, in rows that a reader can add up."""

from typing import NamedTuple

from ncuinsight.explain.limits import limit_text
from ncuinsight.fixes import FIXES_BY_ID
from ncuinsight.model.estimates import Estimate, Times, UnitLoad, Workings
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import capitalised

_LEAST_SHARE = 0.002  # of today's duration
_MOST_CEILINGS = 3
_BUSY = 0.5  # of its roof
_SAME = 1.05
_PARTS = {
    "start_up": "Starting and draining the grid",
    "stragglers": "The longest blocks, running on alone",
    "instructions": "The warps' own instructions",
    "memory": "Their waits for memory",
    "queues": "Queueing at the units",
    "busiest": "The busiest unit",
    "overlap": "Other units' work that does not overlap with it",
    "waits": "Waits and gaps",
}


class Ceiling(NamedTuple):
    """`counted_pct` is the part of a load that the model takes as work, and `left` the share of that after the fix."""

    load: UnitLoad
    counted_pct: float
    left: float
    allows: float


def list_times(estimate: Estimate, workings: Workings, duration_ns: float | None) -> list[tuple[str, float, float]]:
    """Give each part's share of today's duration, now and with the fix. They add up to 1, and to the estimate."""
    rows = list(zip((_PARTS[part] for part in Times._fields), workings.now, workings.after, strict=True))
    if workings.change and duration_ns:
        rows.append(("Combining the blocks' results", 0.0, workings.change.added_ns / duration_ns))
    rest = 1 / estimate.speedup - sum(after for _, _, after in rows)
    rows.append(
        (
            "Gain that is too unsure to count"
            if rest > 0
            else "Correction, by a measured run or a second reading of this one",
            0.0,
            rest,
        )
    )
    return [row for row in rows if max(row[1], abs(row[2])) >= _LEAST_SHARE]


def list_ceilings(workings: Workings) -> list[Ceiling]:
    """Give the busy units, the fullest first, each with the speedup that it allows after the fix."""
    work = workings.change.work if workings.change else {}
    fullest: dict[str, Ceiling] = {}
    for unit, load, fullness in sorted(workings.counted, key=lambda entry: -entry[2]):
        left = work.get(unit, 1.0)
        fullest.setdefault(unit, Ceiling(load, fullness * load.roof_pct, left, 1 / max(1e-3, fullness * left)))
    units = list(fullest.values())
    tightest = sorted(units, key=lambda unit: unit.allows)[:_MOST_CEILINGS]
    return [unit for unit in units if unit is units[0] or unit in tightest or unit.load.fullness >= _BUSY]


def reconcile(estimate: Estimate, ceilings: list[Ceiling]) -> str:
    """Explain an estimate, or a next limit, that the unit which allows least does not account for."""
    tightest, limit = min(ceilings, key=lambda unit: unit.allows), estimate.next_limit
    name, notes = tightest.load.name, []
    if any(unit.load.load_pct > _SAME * unit.counted_pct for unit in ceilings):
        notes.append("Of a load, only what the unit's own traffic accounts for is counted.")
    if estimate.speedup > _SAME * tightest.allows:
        notes.append(f"The estimate is more than {name} allows here, as fewer warps may miss the caches less.")
    elif estimate.high > _SAME * tightest.allows:
        notes.append("The range reaches beyond that, as an edit may remove more work than is assumed.")
    if limit.load and limit.load.unit == tightest.load.unit != limit.unit:
        notes.append(f"{capitalised(name)} allows least, and most of its load is for {limit_text(limit)}.")
    return " ".join(notes)


def describe_assumption(flaw: Flaw | None, workings: Workings) -> str:
    """Say what the estimate takes the edit to do. `flaw` is None for several fixes at once."""
    if flaw is None:
        return "The changes of the fixes above are made at once."
    fix = FIXES_BY_ID[flaw.fix]
    return fix.for_tiles.assumes if workings.busy and fix.for_tiles else fix.assumes
