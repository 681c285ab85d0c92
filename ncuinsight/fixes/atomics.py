"""Atomic updates queue at L2, or in shared memory.

Forms: `hot-address` (one slice of L2 takes most), `many`, `shared`, `in-loop` (each ends a reduction).
Figures: `atomic_pct`, `atomics`.
"""

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.tally import LINE_BYTES, count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.perf.change import Change
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.roofs import has_hot_slice
from ncuinsight.perf.run import Derived, Measure, Run, below, ratio

FIX = "atomics"
_BUSY_PCT = 8  # of the busiest slice's atomic unit
_SHARED_DOMINATES = 0.3  # of L1's cycles
_RETRYING = 0.7  # of a warp is active, or less, while threads wait for their turn
_COMBINING = 28  # instructions in each warp, to clear, fill and flush the block's own copy
_FEWEST_LEFT = 0.005  # of the updates
_REPEATED = 8  # updates from one block
_PASSES = 3  # updates from one warp; straight-line code often has two
_LEVELS = 4  # shuffles for each update: a warp's reduction takes five, less what the count errs by
_NEEDS = ("l2_atomic_max_pct", "l2_atomic_pct", "global_reduction_requests", "global_atomic_requests")


def _requests(run: Run) -> float | None:
    if run.has("global_reduction_requests") or run.has("global_atomic_requests"):
        return tally.atomics(run)
    return None


REQUESTS = Derived("Global atomic requests", "", _requests)
_SECTORS = Derived("Sectors of global atomics", "", lambda run: tally.atomic_sectors(run) or _requests(run))
MEASURES = (REQUESTS, "l2_atomic_max_pct", "l2_atomic_pct", "shared_atomics")
FIGURES: dict[str, Measure] = {"atomic_pct": "l2_atomic_max_pct", "atomics": REQUESTS}


def find(run: Run) -> Flaw | None:
    busiest = max(count(run, "l2_atomic_max_pct"), count(run, "l2_atomic_pct"))
    evidence = run.evidence(*MEASURES)
    in_loop = _ends_reductions_in_a_loop(run)  # only the source shows whether they go to one address
    if busiest >= _BUSY_PCT and run.get(REQUESTS) != 0:
        figures = {"atomic_pct": busiest} | ({"atomics": run[REQUESTS]} if run.has(REQUESTS) else {})
        change = _change(run)
        if in_loop:
            change = change.joined(_change_by_hoisting(run))
        if has_hot_slice(run.launch):
            return Flaw(FIX, change, "likely", "hot-address", figures, evidence)
        if in_loop:
            return Flaw(FIX, change, "possible", "in-loop", figures, evidence, suspected=True)
        return Flaw(FIX, change, "likely", "many", figures, evidence)
    wavefronts = count(run, "shared_atomic_wavefronts")
    if wavefronts > _SHARED_DOMINATES * tally.l1_cycles(run):
        return Flaw(FIX, _shared_change(run, wavefronts), "possible", "shared", {}, evidence)
    if in_loop:
        figures = {"atomics": run[REQUESTS]}
        return Flaw(FIX, _change_by_hoisting(run), "possible", "in-loop", figures, evidence, suspected=True)
    if run.limits.hot_spot and not run.has(REQUESTS):
        evidence = run.evidence("compute_throughput_pct", "memory_throughput_pct", "achieved_warps_per_sm")
        left = run.limits.calibration.fixes.atomics_left
        change = Change(work={"atomic": left}, bursts=left, rewrites=True)
        return Flaw(FIX, change, "possible", "hot-address", {}, evidence, _NEEDS, suspected=True)
    return None


def _change(run: Run) -> Change:
    """A share of the updates still reaches L2. The others are combined in a warp or a block."""
    left, sent = _updates_left(run), SECTOR_BYTES * tally.atomic_sectors(run)
    written = count(run, "l1_to_l2_bytes")
    work = effects.less_traffic(run, count(run, "l2_to_l1_bytes"), max(0.0, written - sent) + left * sent)
    if has_hot_slice(run.launch) or not sent:
        # The busiest slice's figures are the atomics' too.
        passing_on = share(tally.fullness(run, "dram"), tally.fullness(run, "l2"))
        work["l2"] = work["memory"] = min(work["l2"], max(left, passing_on))
    work["l2"] = work["memory"] = max(work["l2"], effects.least_l2(run))
    work["dram"] = 1.0
    work["atomic"] = left
    cycles = tally.atomic_sectors(run) + sent / LINE_BYTES  # L1 passes atomics on a sector at a time
    work["l1"] = work["load-store"] = effects.left_after(
        cycles, tally.l1_cycles(run) + tally.atomic_sectors(run) - tally.atomic_lines(run)
    )
    longer = 1 + (ratio(_COMBINING * tally.warps_launched(run), run.get("instructions")) or 0)
    work |= dict.fromkeys(("issue", "compute", "integer"), longer)
    return Change(work=work, compute_latency=longer, bursts=left, rewrites=True)


def _updates_left(run: Run) -> float:
    """Each block still updates each of its addresses once, so a block with few updates has few to combine.

    A request takes a sector for each thread only where they all meet at one address, or are far apart.
    """
    typical, sectors = run.limits.calibration.fixes.atomics_left, tally.atomic_sectors(run)
    if not (sectors and tally.atomics(run)):
        return typical
    per_request = sectors / tally.atomics(run)
    per_block = 1.0 if per_request > WARP_SIZE - 1 else max(1.0, per_request / 2)
    left = max(_FEWEST_LEFT, share(per_block * count(run, "grid_size"), sectors))
    return left if has_hot_slice(run.launch) else max(typical, left)


def _shared_change(run: Run, wavefronts: float) -> Change:
    """Spread over copies or combined first, the updates take half their wavefronts, and none has to retry."""
    active = share(count(run, "threads_per_instruction") or WARP_SIZE, WARP_SIZE)
    if tally.retries_atomics(run) and active < _RETRYING:
        work = dict.fromkeys((*effects.ARITHMETIC_UNITS, "l1", "shared", "load-store"), active)
        return Change(work=work, compute_latency=active, rewrites=True)
    shared = effects.left_after(wavefronts / 2, tally.shared_cycles(run))
    return Change(work=effects.fewer_l1_cycles(run, wavefronts / 2, shared=shared), rewrites=True)


def _ends_reductions_in_a_loop(run: Run) -> bool:
    """One thread makes each update, after the shuffles that add it up, and a block does so again and again."""
    requests = tally.atomics(run)
    if requests < _REPEATED * max(1.0, count(run, "grid_size")) or tally.atomic_sectors(run) > 2 * requests:
        return False
    return tally.shuffles(run) >= _LEVELS * requests and requests > _PASSES * tally.warps_launched(run)


def _change_by_hoisting(run: Run) -> Change:
    """Each thread adds up in a register, and the block reduces once. With no atomic between them, loads overlap."""
    constants = run.limits.calibration.fixes
    kept = share(tally.warps_launched(run), tally.atomics(run))
    gone = tally.shared_cycles(run) * (1 - kept)
    left = effects.left_after(constants.access_instructions * gone, count(run, "instructions"))
    work = effects.fewer_instructions(run, left) | effects.fewer_l1_cycles(run, gone, shared=kept)
    work["load-store"] = work["l1"]
    return Change(work=work, compute_latency=work["issue"], memory_latency=1 / constants.least_widening, rewrites=True)


def was_made(pair: Pair) -> bool:
    flaw = find(pair.before)
    if flaw is None:
        return False
    if flaw.form == "in-loop" and _ends_reductions_in_a_loop(pair.after):
        return False  # fewer blocks, or fewer passes of the loop, make fewer updates too
    if flaw.form == "shared":
        return below(pair.change("shared_atomic_wavefronts"), 0.6)
    if not pair.has(REQUESTS):
        return pair.has_counters and find(pair.after) is None
    cooled = has_hot_slice(pair.before.launch) and not has_hot_slice(pair.after.launch)
    return below(pair.change(_SECTORS), 0.5) or (cooled and find(pair.after) is None)
