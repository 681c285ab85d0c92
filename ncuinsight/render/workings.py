"""The way from today's duration to an estimate, in rows that a reader can add up."""

from typing import NamedTuple

from ncuinsight.explain.limits import limit_text
from ncuinsight.fixes import FIXES_BY_ID
from ncuinsight.model.estimates import Estimate, Times, UnitLoad, Workings
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import capitalised, percent, quantity, times
from ncuinsight.perf.workload import station_of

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


def list_times(
    estimate: Estimate, workings: Workings, duration_ns: float | None, flaw: Flaw | None = None
) -> list[tuple[str, float, float]]:
    """Give each part's share of today's duration, now and with the fix. They add up to 1, and to the estimate."""
    rows = list(zip((_PARTS[part] for part in Times._fields), workings.now, workings.after, strict=True))
    if workings.change and duration_ns:
        rows.append(("Combining the blocks' results", 0.0, workings.change.added_ns / duration_ns))
    rest = 1 / estimate.speedup - sum(after for _, _, after in rows)
    title = "Gain that is too unsure to count" if rest > 0 else "Correction, by a measured run or another reading"
    if flaw and "speedup_assumed" in flaw.figures:
        title = f"Halfway to {times(flaw.figures['speedup_otherwise'])}, which the other way to size the grid gives"
    rows.append((title, 0.0, rest))
    return [row for row in rows if max(row[1], abs(row[2])) >= _LEAST_SHARE]


def list_ceilings(workings: Workings) -> list[Ceiling]:
    """Give the busy units, the fullest first, each with the speedup that it allows after the fix."""
    work = workings.change.work if workings.change else {}
    fullest: dict[str, Ceiling] = {}
    for unit, load, fullness in sorted(workings.counted, key=lambda entry: -entry[2]):
        left = work.get(unit, 1.0) * (workings.caches.factor(station_of(unit)) if workings.caches else 1.0)
        fullest.setdefault(unit, Ceiling(load, fullness * load.roof_pct, left, 1 / max(1e-3, fullness * left)))
    units = list(fullest.values())
    tightest = sorted(units, key=lambda unit: unit.allows)[:_MOST_CEILINGS]
    return [unit for unit in units if unit is units[0] or unit in tightest or unit.load.fullness >= _BUSY]


def scale_memory_wait(workings: Workings) -> float:
    """Give the factor on the warps' wait for memory, by the edit and by what the caches then miss."""
    by_edit = workings.change.memory_latency if workings.change else 1.0
    return by_edit * (workings.caches.factor("latency") if workings.caches else 1.0)


def describe_caches(workings: Workings) -> str:
    """Set the resident blocks' data against L1, where the estimate takes the caches to miss more or less for it."""
    use = workings.caches
    if use is None or all(1 / _SAME < use.factor(level) < _SAME for level in ("l2", "dram")):
        return ""
    now, after, size = (quantity(one, "byte") for one in (use.now_bytes, use.after_bytes, use.l1_bytes))
    text = (
        f"Going by today's misses, an SM's blocks read {now} of distinct data, and {after} with the fix; L1 holds "
        f"{size}. That alone takes L2's work to {percent(100 * use.factor('l2'))} of today's"
    )
    if use.factor("dram") >= _SAME:
        text += f", and DRAM's to {percent(100 * use.factor('dram'))}"
    if not 0 < use.odds < 1 / _SAME:
        return f"{text}."
    lost, kept = (percent(100 * reading.l2) for reading in (use.overflowing, use.fading))
    return f"{text}: L2's is {lost} if blocks re-read their data throughout, and {kept} if only soon after a miss."


def reconcile(estimate: Estimate, ceilings: list[Ceiling]) -> str:
    """Explain an estimate, or a next limit, that the unit which allows least does not account for."""
    tightest, limit = min(ceilings, key=lambda unit: unit.allows), estimate.next_limit
    name, notes = tightest.load.name, []
    if any(unit.load.load_pct > _SAME * unit.counted_pct for unit in ceilings):
        notes.append("Of a load, only what the unit's own traffic accounts for is counted.")
    if estimate.speedup > _SAME * tightest.allows:
        notes.append(f"The estimate is more than {name} allows here, as fewer warps may miss the caches less.")
    elif estimate.high > _SAME * tightest.allows:
        notes.append("The range reaches beyond that, as less work may be left than is assumed.")
    if limit.load and limit.load.unit == tightest.load.unit != limit.unit:
        notes.append(f"{capitalised(name)} allows least, and most of its load is for {limit_text(limit)}.")
    elif limit.load and station_of(limit.load.unit) == "scheduler" != station_of(tightest.load.unit):
        notes.append(f"Instruction issue and the pipes hold each other up, so together they stay fuller than {name}.")
    return " ".join(notes)


def describe_assumption(flaw: Flaw | None, workings: Workings) -> str:
    """Say what the estimate takes the edit to do. `flaw` is None for several fixes at once."""
    if flaw is None:
        return "The changes of the fixes above are made at once."
    fix = FIXES_BY_ID[flaw.fix]
    return fix.for_tiles.assumes if workings.busy and fix.for_tiles else fix.assumes
