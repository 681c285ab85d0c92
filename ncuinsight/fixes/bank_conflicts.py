"""Threads of a warp meet in one bank of shared memory, and take turns.

Forms: `loads`, `stores`, `both`. Figures: `ways`, `conflicts`.
"""

from ncuinsight.fixes import effects
from ncuinsight.fixes.flaw import Flaw, access_form
from ncuinsight.fixes.tally import count, fullness, l1_cycles, l1_outruns_instructions, share, shared_cycles
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.change import Change
from ncuinsight.perf.measures import SHARED_PER_BLOCK
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, at_least, ratio

FIX = "bank-conflicts"
CONFLICTED = Threshold(1.25, "wavefronts over those needed", "Tiles that are padded well still show a few percent.")
_INCIDENTAL = 0.03  # of L1's cycles
_NEEDS = ("shared_access_wavefronts", "shared_ideal_wavefronts")
_BY_ACCESS = ("shared_load_bank_conflicts", "shared_store_bank_conflicts")


def _conflicts(run: Run) -> float | None:
    """By the instructions' addresses if the file has that: the hardware's counter also counts other delays."""
    if run.has(*_NEEDS):
        return max(0.0, count(run, _NEEDS[0]) - count(run, _NEEDS[1]))
    for key in ("shared_excess_wavefronts", "shared_bank_conflicts"):
        if run.has(key):
            return count(run, key)
    if any(run.has(key) for key in _BY_ACCESS):
        return count(run, *_BY_ACCESS)
    return None


def _ways(run: Run) -> float | None:
    conflicts = _conflicts(run)
    wavefronts = count(run, _NEEDS[0]) or count(run, "shared_wavefronts")
    wavefronts = wavefronts or count(run, "shared_load_wavefronts", "shared_store_wavefronts")
    if conflicts is None:
        return None
    if wavefronts:
        needed = wavefronts - conflicts
    else:
        needed = count(run, "shared_loads", "shared_stores")
    if needed > 0:
        return min(32.0, 1 + conflicts / needed)
    return None


CONFLICTS = Derived("Wavefronts lost to bank conflicts", "", _conflicts)
WAYS = Derived("Shared-memory wavefronts against the ideal", "x", _ways)
MEASURES = (WAYS, CONFLICTS, "shared_pipe_pct")
FIGURES = {"ways": WAYS, "conflicts": CONFLICTS}


def find(run: Run) -> Flaw | None:
    conflicts, ways = run.get(CONFLICTS), run.get(WAYS)
    if conflicts is None and run.get(SHARED_PER_BLOCK) and l1_outruns_instructions(run):
        return _suspect(run)
    if not conflicts or conflicts < _INCIDENTAL * l1_cycles(run) or (ways is not None and ways < CONFLICTED):
        return None
    if 2 * count(run, "shared_atomic_wavefronts") > shared_cycles(run):
        return None  # atomics meet at one address, which no padding cures
    form = access_form(*(count(run, key) for key in _BY_ACCESS))
    evidence = run.evidence((WAYS, CONFLICTED), CONFLICTS, "shared_pipe_pct")
    if ways is None:
        if run.has_counters:  # a count alone says nothing beside loads that it cannot be set against
            return None
        return Flaw(FIX, None, "possible", form, {"conflicts": conflicts}, evidence, _NEEDS)
    figures = {"ways": ways, "conflicts": conflicts}
    if run.has(*_NEEDS):
        return Flaw(FIX, _change(run, conflicts, ways), "confirmed", form, figures, evidence)
    return Flaw(FIX, _change(run, conflicts, ways), "likely", form, figures, evidence, _NEEDS)


def _suspect(run: Run) -> Flaw | None:
    """Global accesses can fill L1 in the same way, and a busy L2 says that they do."""
    if 2 * fullness(run, "l2") > fullness(run, "l1"):
        return None
    evidence = run.evidence("l1_throughput_pct", "compute_throughput_pct", SHARED_PER_BLOCK)
    change = Change(work=effects.without_replays(run) | {"l2": 1.0}, rewrites=True)
    return Flaw(FIX, change, "possible", evidence=evidence, missing=_NEEDS, suspected=True)


def _change(run: Run, conflicts: float, ways: float) -> Change:
    """The pipe loses a cycle for each conflict, and waits for shared memory fall by the same share of their own."""
    if not shared_cycles(run):
        left = 1 / ways
    else:
        left = max(1 / ways, effects.left_after(conflicts, shared_cycles(run)))
    work = effects.fewer_l1_cycles(run, conflicts, shared=left)
    accesses = count(run, "shared_loads", "shared_stores")
    longer = 1 + run.limits.calibration.fixes.reindexing * share(accesses, count(run, "instructions"))
    work |= dict.fromkeys(("issue", "integer"), longer)
    waiting = share(2 * conflicts, 2 * conflicts + count(run, "instructions") * (1 + count(run, "stall_wait")))
    return Change(work=work, compute_latency=1 - run.limits.calibration.fixes.conflict_wait * waiting, rewrites=True)


def was_made(pair: Pair) -> bool:
    before, after = pair.before.get(WAYS), pair.after.get(WAYS)
    if before is None or after is None:
        return bool(pair.before.get(CONFLICTS)) and pair.after.get(CONFLICTS) == 0 and not pair.has_counters
    return before >= CONFLICTED and at_least(ratio(before, after), 1.2) and (pair.change(CONFLICTS) or 0) < 0.7
