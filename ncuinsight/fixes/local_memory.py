"""An array indexed at run time, or spilled registers, live in local memory.

Forms: `spills`, `array`, or none where the input cannot tell. Figures: `local_pct`, of L1's cycles.
"""

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.tally import count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES
from ncuinsight.model.names.languages import language_of
from ncuinsight.perf.change import Change
from ncuinsight.perf.measures import LOCAL_SECTORS, SPILL_BYTES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, at_least, below, ratio

FIX = "local-memory"
_INCIDENTAL = 0.05  # of L1's cycles, or of its traffic with L2
_NEEDS = ("local_load_sectors", "local_store_sectors", "global_load_sectors")
_MOST_REGISTERS = 255
_FULLER = 1.3


def _local_pct(run: Run) -> float | None:
    if run.has(*_NEEDS):
        return 100 * share(tally.local_cycles(run), tally.l1_cycles(run))
    return None


ACCESSES = Derived("Local-memory loads and stores", "", lambda run: tally.local_accesses(run) or run.get(LOCAL_SECTORS))
LOCAL_PCT = Derived("Local memory's share of L1's cycles", "%", _local_pct)
_SHARE = Derived("Local accesses per instruction", "", lambda run: ratio(run.get(ACCESSES), run.get("instructions")))
FIGURES = {"local_pct": LOCAL_PCT}
MEASURES = (ACCESSES, "spill_instructions", SPILL_BYTES, "registers_per_thread")


def find(run: Run) -> Flaw | None:
    local = share(tally.local_cycles(run), tally.l1_cycles(run))
    if local >= _INCIDENTAL or _share_of_traffic(run) >= _INCIDENTAL:
        if not run.has(*_NEEDS):
            return Flaw(FIX, None, "possible", _form(run), {}, run.evidence(*MEASURES), _NEEDS)
        return Flaw(FIX, _change(run), "likely", _form(run), {"local_pct": 100 * local}, run.evidence(*MEASURES))
    if not run.has(ACCESSES) and (run.get(SPILL_BYTES) or run.get("spill_requests")):
        return Flaw(FIX, None, "possible", "spills", {}, run.evidence(SPILL_BYTES, "spill_requests"), _NEEDS)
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


def _change(run: Run) -> Change:
    """An array's accesses take their indexing and loops with them.

    Spills end once the kernel may have more registers, which lets fewer blocks fit and each overlap more.
    """
    constants = run.limits.calibration.fixes
    accesses = tally.local_accesses(run)
    spills = _form(run) == "spills"
    left = effects.left_after(accesses * (1 if spills else constants.array_instructions), count(run, "instructions"))
    left = max(left, 0.2)
    work = effects.fewer_instructions(run, left) | effects.without_local_memory(run)
    read, _ = tally.global_traffic(run)
    timings = run.limits.calibration.timings
    local_waits = timings.l1_cycles * count(run, "local_load_requests")
    local_waits += timings.l2_cycles * tally.local_misses(run) / 4
    global_waits = timings.dram_cycles * min(count(run, "global_load_requests"), read / SECTOR_BYTES)
    memory = effects.left_after(constants.local_wait * local_waits, constants.local_wait * local_waits + global_waits)
    wanted = constants.uncapped_registers + constants.uncapped_per_spill * share(accesses, count(run, "instructions"))
    blocks = None
    if spills and language_of(run.launch) != "triton":  # there, more warps share the tile, and as many warps fit
        blocks = effects.blocks_with_more_registers(run, wanted)
    if blocks and run.blocks:
        overlap = (blocks / run.blocks) ** constants.uncapped_overlap
        left, memory = left * overlap, memory * overlap
    return Change(blocks, work=work, compute_latency=left, memory_latency=memory, rewrites=True)


def was_made(pair: Pair) -> bool:
    """Fuller warps make fewer accesses too, but fewer of every other instruction as well."""
    if at_least(pair.change("threads_per_instruction"), _FULLER) and at_least(pair.change(_SHARE), 0.5):
        return False
    return find(pair.before) is not None and below(pair.change(ACCESSES, SPILL_BYTES, "spill_requests"), 0.5)
