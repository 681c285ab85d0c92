"""Threads of a warp meet in one bank of shared memory, and take turns."""

from collections.abc import Iterator

from ncuinsight.fixes import effects
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Cause, Fix, Form, Variant
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import (
    access_form,
    count,
    fullness,
    l1_cycles,
    l1_outruns_instructions,
    share,
    shared_cycles,
)
from ncuinsight.model.change import Change
from ncuinsight.model.counters import ACCESSES, Access, CounterReading
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import Confidence
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import number
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import SHARED_PER_BLOCK
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio
from ncuinsight.perf.stalls import SHARED_STALLS
from ncuinsight.perf.tensor import multiplies_matrices

ID = "bank-conflicts"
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
        return Flaw(ID, None, "possible", form, {"conflicts": conflicts}, evidence, _NEEDS)
    figures = {"ways": ways, "conflicts": conflicts}
    sure: Confidence = "confirmed" if run.has(*_NEEDS) else "likely"
    return Flaw(ID, _change(run, conflicts, ways), sure, form, figures, evidence, _NEEDS)


def _find_in_tiles(run: Run) -> Flaw | None:
    """Its warps wait for the tiles and the tensor cores anyway, so conflicts cost it only the cycles that they take."""
    taken = ratio(run.get(CONFLICTS), run.product("sm_active_cycles", "sm_count"))
    return None if below(taken, 1 - 1 / PAYS) else find(run)


def _suspect(run: Run) -> Flaw | None:
    """Global accesses can fill L1 in the same way, and a busy L2 says that they do."""
    strength = l1_outruns_instructions(run) * fade_in(fullness(run, "l2") / fullness(run, "l1"), 0.55, 0.45)
    if not strength:
        return None
    evidence = run.evidence("l1_throughput_pct", "compute_throughput_pct", SHARED_PER_BLOCK)
    change = Change(work=effects.without_replays(run) | {"l2": 1.0}, rewrites=True)
    return Flaw(ID, change, "possible", evidence=evidence, missing=_NEEDS, strength=strength, suspected=True)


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


def read_counters(run: Run) -> Iterator[CounterReading]:
    """Read the hardware's counter of conflicts, for each kind of access that the capture has."""
    apart = [access for access in ACCESSES if run.has(f"shared_{access}_bank_conflicts")]
    together: list[Access] = [""] if run.has("shared_bank_conflicts") else []
    matrices: list[Access] = ["ldmatrix"] if run.has("shared_ldmatrix_bank_conflicts") else []
    for access in [*(apart or together), *matrices]:
        prefix = f"shared_{access}" if access else "shared"
        conflicts, wavefronts = run[f"{prefix}_bank_conflicts"], run.get(f"{prefix}_wavefronts")
        where = access if access in matrices else f"shared-memory {access or 'accesse'}s"
        phrase = f"{number(conflicts) if conflicts else 'no'} bank conflicts in {where}"
        if not conflicts:
            yield CounterReading(ID, access, 0, False, phrase)
        elif wavefronts and wavefronts > conflicts:
            ways = wavefronts / (wavefronts - conflicts)
            meaning = f"Each access takes {number(ways)} times the wavefronts that it would without them."
            yield CounterReading(ID, access, conflicts, ways >= CONFLICTED, phrase, meaning)
        else:
            meaning = "Whether that is many depends on the number of accesses."
            yield CounterReading(ID, access, conflicts, None, phrase, meaning, (f"{prefix}_wavefronts",))


def _advise(flaw: Flaw, launch: Launch) -> str:
    if multiplies_matrices(launch):  # its fragments and copies must stay aligned to 16 bytes
        return "Pad each row of the tiles by 16 bytes, or swizzle: store a row's 16-byte piece i at i^(row%8)."
    return (
        "Index the shared array so that threadIdx.x steps through consecutive words. Where a warp must read down a "
        "column, pad each row by one element, as in tile[32][33], or swizzle: tile[row][col^row]."
    )


def _rule_out(run: Run) -> str | None:
    if run.get(SHARED_PER_BLOCK) == 0:
        return "The kernel uses no shared memory."
    return None


CAUSE = Cause(
    "shared-memory-cost",
    "Shared-memory cost",
    "Bank conflicts, or values moved to shared memory, saturate the shared-memory pipe.",
    gist="the kernel is limited by bank conflicts in shared memory",
    needs=(
        "shared_wavefronts",
        "shared_pipe_pct",
        "l1_data_pipe_pct",
        "shared_excess_wavefronts",
        "stall_mio_throttle",
    ),
    rule_out=_rule_out,
    experiment="Make every thread read one shared address, which never conflicts, and time the (now wrong) kernel.",
    stalls=SHARED_STALLS,
    follows_from=("atomic-contention",),
)
FIX = Fix(
    ID,
    "Bank conflicts",
    "Lay out a shared array so that the threads of a warp use different banks.",
    forms={
        "": Form(
            action="removing the bank conflicts",
            flaw="the bank conflicts",
            done="it has fewer shared-memory bank conflicts",
            undone="it has more shared-memory bank conflicts",
            symptoms=(
                "Shared-memory accesses take {ways:x} the wavefronts that they need.",
                "Shared-memory accesses appear to conflict in the banks.",
            ),
            advice=_advise,
            locate=ByOpcode("excess wavefronts", "excess_wavefronts"),
            cause=CAUSE,
            unit="shared",
        )
    },
    find=find,
    was_made=was_made,
    for_tiles=Variant(_find_in_tiles),
    measures=MEASURES,
    thresholds=(CONFLICTED,),
    removes_waste=True,
    counted=True,
    brings=(*NEW_RESOURCES, "reuse", "fast-math"),
    read_counters=read_counters,
    assumes="L1 gets a cycle back for each conflict that was counted, and warps wait that much less for it.",
)
