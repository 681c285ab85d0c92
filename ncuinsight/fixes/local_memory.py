"""An array indexed at run time, or spilled registers, live in local memory."""

from collections.abc import Iterator

from msgspec.structs import replace

from ncuinsight.fixes import effects, tally, tiled
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Cause, Fix, Form
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.phrases import quote
from ncuinsight.fixes.tally import count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.change import Change
from ncuinsight.model.counters import ACCESSES, CounterReading
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import number, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import L1_BUSY, L2_BUSY, LOCAL_SECTORS, SPILL_BYTES, THREADS, WARPS
from ncuinsight.perf.pair import Contrast, Pair
from ncuinsight.perf.run import Derived, Measure, Run, at_least, below, fade_in, ratio, within

ID = "local-memory"
INCIDENTAL = Threshold(
    0.05, "local share of L1's cycles or traffic", "Spills outside the hot loop make less than this."
)
_MORE_TRAFFIC = 1.3
_LOWEST_CAP = 24  # no occupancy needs fewer registers
_NEEDS = ("local_load_sectors", "local_store_sectors", "global_load_sectors")
_TRAFFIC = ("l2_to_l1_bytes", "l1_to_l2_bytes")
_MOST_REGISTERS = 255
_FULLER = 1.3


def _local_pct(run: Run) -> float | None:
    if run.has(*_NEEDS):
        return 100 * share(tally.local_cycles(run), tally.l1_cycles(run))
    return None


_ACCESSES = Derived(
    "Local-memory loads and stores", "", lambda run: tally.local_accesses(run) or run.get(LOCAL_SECTORS)
)
LOCAL_PCT = Derived("Local memory's share of L1's work", "%", _local_pct)
_SHARE = Derived("Local accesses per instruction", "", lambda run: ratio(run.get(_ACCESSES), run.get("instructions")))
MEASURES = (LOCAL_SECTORS, "spill_instructions", SPILL_BYTES, "registers_per_thread")


def find(run: Run) -> Flaw | None:
    local = share(tally.local_cycles(run), tally.l1_cycles(run))
    evidence = run.evidence((LOCAL_PCT, 100 * INCIDENTAL), *MEASURES)
    if strength := fade_in(max(local, _share_of_traffic(run)), INCIDENTAL, 1.25 * INCIDENTAL):
        if not run.has(*_NEEDS):
            return Flaw(ID, None, "possible", _form(run), {}, evidence, _NEEDS)
        removal, figures = _remove(run), {"local_pct": 100 * local}
        if not run.has(*_TRAFFIC):  # local stores write through, so L2's work is taken to be local as L1's is
            removal = removal.joined(Change(work={"l2": 1 - local}))
            return Flaw(ID, None, "likely", _form(run), figures, evidence, _TRAFFIC, removal=removal)
        return Flaw(
            ID,
            _pay_registers(run, removal),
            "likely",
            _form(run),
            figures,
            evidence,
            removal=removal,
            strength=strength,
        )
    if not run.has(_ACCESSES) and (run.get(SPILL_BYTES) or run.get("spill_requests")):
        return Flaw(ID, None, "possible", "spills", {}, run.evidence(SPILL_BYTES, "spill_requests"), _NEEDS)
    return None


def _share_of_traffic(run: Run) -> float:
    """Uncoalesced accesses can dwarf the local ones in L1, while those still fill L2."""
    if not run.has("global_store_sectors", "local_load_hit_sectors"):
        return 0.0
    moved = count(run, "l2_to_l1_bytes", "l1_to_l2_bytes")
    return share(SECTOR_BYTES * (tally.local_misses(run) + count(run, "local_store_sectors")), moved)


def _form(run: Run) -> str:
    if run.has("spill_instructions"):
        if 2 * run["spill_instructions"] > tally.local_accesses(run):
            return "spills"
        return "array"
    if run.has(SPILL_BYTES):
        return "spills" if run[SPILL_BYTES] else "array"
    if run.get("registers_per_thread") == _MOST_REGISTERS:
        return "spills"
    return ""


def _remove(run: Run) -> Change:
    """An array's accesses take their indexing and loops with them."""
    constants = run.limits.calibration.fixes
    accesses = tally.local_accesses(run)
    spills = _form(run) != "array"  # the smaller gain, where the input cannot tell
    left = effects.left_after(accesses * (1 if spills else constants.array_instructions), count(run, "instructions"))
    left = max(left, 0.2)
    work = effects.fewer_instructions(run, left) | effects.without_local_memory(run)
    read, _ = tally.global_traffic(run)
    timings = run.limits.calibration.timings
    local_waits = timings.l1_cycles * count(run, "local_load_requests")
    local_waits += timings.l2_cycles * tally.local_misses(run) / 4
    global_waits = timings.dram_cycles * min(count(run, "global_load_requests"), read / SECTOR_BYTES)
    memory = effects.left_after(constants.local_wait * local_waits, constants.local_wait * local_waits + global_waits)
    return Change(work=work, compute_latency=left, memory_latency=memory, rewrites=True)


def _pay_registers(run: Run, removal: Change) -> Change:
    """Spills end once the kernel may have more registers, which lets fewer blocks fit and each overlap more."""
    if _form(run) == "array" or language_of(run.launch) == "triton":  # there, more warps share the tile instead
        return removal
    constants, spilled = run.limits.calibration.fixes, share(tally.local_accesses(run), count(run, "instructions"))
    blocks = effects.blocks_with_more_registers(
        run, constants.uncapped_registers + constants.uncapped_per_spill * spilled
    )
    if not (blocks and run.blocks):
        return removal
    overlap = (blocks / run.blocks) ** constants.uncapped_overlap
    return removal.joined(Change(blocks, compute_latency=overlap, memory_latency=overlap))


def was_made(pair: Pair) -> bool:
    """Fuller warps make fewer accesses too, but fewer of every other instruction as well."""
    if at_least(pair.change("threads_per_instruction"), _FULLER) and at_least(pair.change(_SHARE), 0.5):
        return False
    return pair.before.once(find) is not None and below(pair.change(_ACCESSES, SPILL_BYTES, "spill_requests"), 0.5)


def read_counters(run: Run) -> Iterator[CounterReading]:
    for access in ACCESSES:
        sectors = run.get(f"local_{access}_sectors")
        if sectors == 0:
            yield CounterReading(ID, access, 0, False, f"no local-memory {access}s")
        elif sectors:
            flawed = run.once(find) is not None if run.has(*_NEEDS) else None
            phrase = f"{number(sectors)} sectors of local-memory {access}s"
            meaning = "They are register spills or an indexed array; their cost depends on the rest of the traffic."
            missing = tuple(key for key in _NEEDS if not run.has(key))
            yield CounterReading(ID, access, sectors, flawed, phrase, meaning, missing)


def _rule_out(run: Run) -> str | None:
    if run.has(LOCAL_PCT):
        return f"Local memory takes {percent(run[LOCAL_PCT])} of L1's work."
    return "The kernel made 0 spill requests." if run.get("spill_requests") == 0 else None


def _suspect(pair: Pair) -> Judgement:
    """Without the counters of local memory, spills show in a build log, or as more traffic from fewer registers."""
    if pair.has(LOCAL_PCT):
        return None
    for step in pair.contrasts:
        paid = pair.more_warps_won and step.costly is pair.high
        if paid or (pair.timing == "unchanged" and step.cheap.at_roof) or not (sign := _sign_of_spills(pair, step)):
            continue
        counted = sign in ("spill_requests", SPILL_BYTES)
        return Finding(
            _CAUSE.id,
            confidence(measured=counted and at_least(step.growth(L1_BUSY), _MORE_TRAFFIC)),
            f"The slower run {'spills' if counted else 'seems to spill'} ({quote(step, sign)}).",
            pair.evidence("registers_per_thread", sign),
            gist=_SPILLS.undone if step.added else _SPILLS.done,
            weight=step.stake,
        )
    if pair.change("registers_per_thread") == 1:
        return RuledOut(_CAUSE.id, f"Both runs use {number(pair.after['registers_per_thread'])} registers per thread.")
    return None


def _sign_of_spills(pair: Pair, step: Contrast) -> Measure | None:
    for measure in ("spill_requests", SPILL_BYTES):
        if pair.has(measure):
            return measure if at_least(step.growth(measure), _MORE_TRAFFIC) else None
    if not below(step.growth("registers_per_thread"), 1):
        return None
    if not pair.has_counters:
        return "duration_ns" if at_least(step.growth("duration_ns"), _MORE_TRAFFIC) else None
    # Local stores write through to L2, which tells them from values moved to shared memory.
    bought_warps = at_least(step.growth(WARPS), 1.01) and at_least(step.costly.get("registers_per_thread"), _LOWEST_CAP)
    same_threads = within(step.growth(THREADS) or 1, 1.05) and not at_least(step.rise("static_shared_bytes"), 1)
    more_traffic = all(at_least(step.growth(busy), _MORE_TRAFFIC) for busy in (L1_BUSY, L2_BUSY))
    return L1_BUSY if bought_warps and same_threads and more_traffic else None


_CAUSE = Cause(
    "register-spill",
    "Local memory",
    "Spilled registers, usually under a cap, or an array indexed at run time make traffic that costs time.",
    gist="the kernel spends its time on local memory",
    needs=(*_NEEDS, "global_store_sectors", "stall_long_scoreboard"),
    rule_out=_rule_out,
    experiment="Build with -Xptxas -v, and raise the register cap until the spill bytes reach 0.",
    stalls=("long_scoreboard", "lg_throttle"),
    outlasts_warps=False,
    suspect=_suspect,
)
_EITHER = Form(
    action="removing the local-memory accesses",
    flaw="the local-memory traffic",
    done="it uses less local memory",
    undone="it uses more local memory",
    symptoms=("Local memory takes {local_pct:%} of L1's work.", "It uses local memory."),
    advice="Build with -Xptxas -v. If it prints spill stores, raise or remove the register cap (__launch_bounds__, "
    "-maxrregcount); if only a stack frame, fully unroll each loop that indexes a per-thread array, so that every "
    "index is a constant.",
    locate=ByOpcode("local-memory accesses", "executed", r"(LDL|STL).*"),
    cause=_CAUSE,
    rebuilds=True,
)
_SPILLS = replace(
    _EITHER,
    action="removing the register spills",
    done="fewer values spill to local memory",
    undone="values spilled from registers to local memory",
    symptoms=("Spilled registers take {local_pct:%} of L1's work.", "It spills registers to local memory."),
    advice="Raise or remove the register cap (the second argument of __launch_bounds__, __maxnreg__ or -maxrregcount) "
    "until -Xptxas -v prints no spill stores; with no cap, keep fewer values live in each thread.",
)
FIX = Fix(
    ID,
    "Local memory",
    "Keep in registers what now spills, or what lives in an array that is indexed at run time.",
    forms={
        "": _EITHER,
        "spills": _SPILLS,
        "array": replace(
            _EITHER,
            action="moving the array out of local memory",
            done="an array moved out of local memory",
            undone="an array moved into local memory",
            symptoms=("A per-thread array lives in local memory, as it does when an index is not a constant.",),
            advice="Make every index into the per-thread array a compile-time constant: give its loops constant bounds "
            "and unroll them fully. If an index depends on the data, move the array to __shared__ memory, as "
            "array[index][threadIdx.x], which has no bank conflicts.",
        ),
    },
    find=find,
    was_made=was_made,
    for_tiles=tiled.SPILLS,
    measures=MEASURES,
    thresholds=(INCIDENTAL,),
    removes_waste=True,
    counted=True,
    brings=(*NEW_RESOURCES, "wider-loads", "fast-math", "divergence"),
    read_counters=read_counters,
    assumes="The counted accesses to local memory go from L1, L2 and DRAM, with their instructions.",
)
