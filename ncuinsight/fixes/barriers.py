"""Warps meet at many barriers, and wait there."""

import math

from msgspec.structs import replace

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Cause, Fix, Form
from ncuinsight.fixes.locations import Weights
from ncuinsight.fixes.phrases import went
from ncuinsight.fixes.tally import count, read_figures
from ncuinsight.model.change import Change
from ncuinsight.model.code import Code
from ncuinsight.model.findings import Confidence, Finding, confidence
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import number, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import COMPUTE_BUSY, L2_BUSY, RESIDENCY
from ncuinsight.perf.pair import Contrast, Pair
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio

ID = "barriers"
MANY = Threshold(4, "barriers per warp", "Loading a tile and reducing a result need about this many.")
WAITS = Threshold(0.1, "time at barriers", "Below this share, fewer barriers have too little to give.")
_MOSTLY_WAITS = 0.3
_SPECIAL_REGISTERS = 2  # the part of tally.INDEX_READS that is no load of a constant
_STEP_INSTRUCTIONS = 3  # that go with a barrier: the store before it and the load after
_TREE_BARRIERS_LEFT = 0.4  # of the barriers' cost: the warps still meet once, and wait there for longer
_TREE_ACCESSES = 2  # that a step saves: two loads and a store become a shuffle
_SHUFFLES_LEFT = 0.4  # of the shared pipe's cycles, at the least
_LEVELS_WITH_A_BARRIER = 0.75  # of a tree's, at the least; fewer barriers belong to loading a tile
_IDLE_WARPS = 0.4  # stores for each barrier: in most steps of a reduction, most warps have nothing to do
_SCAN_STORES = 0.6  # for each barrier: a scan's step has one store and two barriers
_ADDS_PAIRS = 1.4  # loads for each store
_TREE_LOADS = 3  # for each store, at the most; more is a tile or a broadcast


def _per_warp(run: Run) -> float | None:
    warps = tally.warps_launched(run)
    if run.has("barriers_executed"):
        return ratio(run["barriers_executed"], warps)
    if not warps or not run.has("pipe_address_pct", "sm_active_cycles", "stall_barrier"):
        return None
    if not run["stall_barrier"]:
        return 0.0
    on_the_pipe = tally.barrier_pipe_instructions(run) / warps
    if run.has("constant_loads"):
        return max(0.0, on_the_pipe - run["constant_loads"] / warps - _SPECIAL_REGISTERS)
    return max(0.0, on_the_pipe - tally.INDEX_READS)


PER_WARP = Derived("Barriers that each warp passes", "", _per_warp)
WAIT_PCT = Derived("Warp time spent at barriers", "%", lambda run: ratio(run.stall_share("barrier"), 0.01))
_EXECUTED = Derived("Barriers executed", "", lambda run: ratio(run.get(PER_WARP), 1, tally.warps_launched(run)))
_MULTIPLY_ADDS = Derived("Multiply-adds", "", lambda run: run.product("ffma_per_cycle", "elapsed_cycles") or None)
MEASURES = (WAIT_PCT, PER_WARP)
FIGURES = {"wait_pct": WAIT_PCT, "barriers": PER_WARP}


def find(run: Run) -> Flaw | None:
    waiting, each = run.stall_share("barrier"), run.get(PER_WARP)
    if waiting is None or waiting < (_MOSTLY_WAITS if each is None else WAITS) or below(each, MANY - 0.5):
        return None
    evidence = run.evidence((WAIT_PCT, 100 * WAITS), (PER_WARP, MANY))
    missing = ("pipe_address_pct",) if each is None else ()
    sure: Confidence = "possible" if missing else "likely"
    tree = is_tree(run)
    change = _change(run, min(1.0, waiting), tree=tree)
    strength = fade_in(waiting, WAITS, 1.25 * WAITS) * (fade_in(each, MANY - 0.5, MANY) if each else 1)
    figures = read_figures(run, FIGURES)
    return Flaw(ID, change, sure, "tree" if tree else "", figures, evidence, missing, strength=strength)


def is_tree(run: Run) -> bool:
    """A reduction or a scan has one or two barriers for each doubling of the block; a loop has as many as it likes.

    Several reductions show by their idle warps. A sort, a transform or a transpose stores more between two barriers.
    """
    if not run.has("shared_loads", "shared_stores"):
        return False
    loads, stores = count(run, "shared_loads"), count(run, "shared_stores")
    each, levels = run.get(PER_WARP), math.log2(max(1.0, count(run, "block_size")))
    if each is None or each < max(MANY, _LEVELS_WITH_A_BARRIER * levels) or loads > _TREE_LOADS * stores:
        return False
    stores_a_step = stores / max(1.0, run[_EXECUTED])
    if each >= 2 * levels + MANY:
        return 0 < stores <= loads and stores_a_step < _IDLE_WARPS
    if loads > _ADDS_PAIRS * stores:
        return stores_a_step < 1  # even where every warp keeps a thread at work for most steps
    return stores_a_step < _SCAN_STORES


def _saved_by_shuffles(run: Run) -> float:
    """Idle warps still issue a step's predicated accesses, and go round its loop unless that is unrolled."""
    constants, executed = run.limits.calibration.fixes, run[_EXECUTED]
    looped = min(executed, count(run, "branches"))
    return constants.tree_step_instructions * executed + constants.tree_loop_instructions * looped


def _change(run: Run, waiting: float, *, tree: bool) -> Change:
    """Shuffles replace most of a tree's steps; a loop only loses some barriers. Their part of the wait goes too.

    Where warps mostly wait for loads, those at a barrier do so too, and fewer barriers do not shorten that.
    """
    constants, executed = run.limits.calibration.fixes, run.get(_EXECUTED) or 0
    if tree:
        kept = wait_left = _TREE_BARRIERS_LEFT
        left = max(_SHUFFLES_LEFT, effects.left_after(_saved_by_shuffles(run), count(run, "instructions")))
        accesses = min(_TREE_ACCESSES * executed, (1 - _SHUFFLES_LEFT) * tally.shared_cycles(run))
        shared = effects.left_after(accesses, tally.shared_cycles(run))
        work = effects.fewer_l1_cycles(run, accesses, shared=shared)
        work["load-store"] = work["memory"] = work["l1"]
    else:
        kept, wait_left = constants.barriers_left, constants.barrier_wait_left
        gone = executed * (1 - kept)
        left = max(0.6, effects.left_after(_STEP_INSTRUCTIONS * gone, count(run, "instructions")))
        stores = min(gone, count(run, "shared_stores") * (1 - kept))
        shared = effects.left_after(stores, tally.shared_cycles(run))
        work = effects.fewer_l1_cycles(run, stores, accesses_removed=stores, shared=shared)
    work |= effects.fewer_instructions(run, left)
    work["compute"] = min(left, kept)  # the pipe for barriers has no name among the loads
    on_loads = tally.share(run.stall_share("long_scoreboard") or 0, 1 - waiting)
    latency = 1 - (1 - wait_left) * waiting * (1 - on_loads)
    return Change(work=work, compute_latency=left * latency, memory_latency=latency, bursts=latency, rewrites=True)


def was_made(pair: Pair) -> bool:
    before, after = pair.before.stall_share("barrier"), pair.after.stall_share("barrier")
    if before is None or after is None or before < WAITS:
        return False
    if below(pair.change(_MULTIPLY_ADDS), 0.7):
        return False  # other arithmetic, which reads its indices and constants through that pipe too
    fewer = below(pair.change(_EXECUTED), 0.7) and below(pair.change(PER_WARP), 0.8)
    if at_least(pair.before.get(PER_WARP), 2) and fewer:
        return True
    # Unoptimised code also uses that pipe for addresses, so there only the wait shows it.
    same_launch = pair.change("grid_size") == 1 and pair.change("block_size") == 1
    return same_launch and before >= _MOSTLY_WAITS and after < 0.6 * before and below(pair.change(_EXECUTED) or 0, 0.9)


def _weigh_barriers(code: Code) -> tuple[str, Weights]:
    barriers = (one for one in code.executed if one.opcode.startswith("BAR"))
    return "waits at barriers", [(one, one.caused.get("barrier", 0)) for one in barriers]


def _rule_out(run: Run) -> str | None:
    if run.has("stall_barrier") or run.has("stall_selected"):
        share = run.stall_share("barrier") or 0
        return f"Barriers take {percent(100 * share)} of the warps' time." if share < WAITS else None
    return "The kernel uses no barriers." if run.get("barrier_count") == 0 else None


def _suspect(pair: Pair) -> Finding | None:
    """A block waits for its slowest warp, so a larger one waits longer at even a few barriers."""
    for step in pair.contrasts:
        larger = at_least(step.growth("block_size"), 1.2)
        if step.costly.launch.stalls:
            grew = step.stall_growth_share("barrier") or 0
            if (
                grew >= _MOSTLY_WAITS
                and at_least(step.costly.stall_share("barrier"), WAITS)
                and not step.costly.at_roof
            ):
                return _longer_waits(pair, step, min(1.0, 1.3 * grew), larger)
        elif larger and _only_the_block_changed(pair, step):
            return Finding(
                _CAUSE.id,
                "possible",
                f"The block size went {went(pair, 'block_size')} threads; if the kernel synchronises, a larger block "
                "waits longer at each barrier, but these files hold no stall reasons to show it.",
                pair.evidence("block_size", "duration_ns"),
                gist="larger blocks may wait longer at barriers",
                hedged=True,
                weight=0.6 * step.stake,
            )
    return None


def _only_the_block_changed(pair: Pair, step: Contrast) -> bool:
    """No unit has more to do and as many warps are resident, so they must be waiting longer."""
    if step.costly.get("barrier_count") == 0 or step.costly.at_roof or below(step.growth(RESIDENCY), 0.9):
        return False
    if any(at_least(step.growth(busy), 1.25) for busy in (COMPUTE_BUSY, L2_BUSY)):
        return False
    return at_least(step.growth("duration_ns"), 1.03) and (pair.timing != "unchanged" or not pair.has_counters)


def _longer_waits(pair: Pair, step: Contrast, share: float, larger: bool) -> Finding:
    who = f"Blocks of {number(step.costly['block_size'])} threads" if larger else "Blocks"
    longer, shorter = (number(run.stall("barrier") or 0) for run in (step.costly, step.cheap))
    beside = f", against {shorter}" if step.cheap.has("stall_barrier") else ""
    return Finding(
        _CAUSE.id,
        confidence(measured=True, corroborated=larger and share == 1),
        f"{who} wait longer for their slowest warp: {longer} cycles per instruction go to barriers{beside}.",
        pair.evidence("stall_barrier", "cycles_per_instruction", "block_size"),
        gist=f"the warps wait {'longer' if step.added else 'less'} for each other at barriers",
        weight=step.stake * share,
    )


_CAUSE = Cause(
    "barrier-wait",
    "Barrier wait",
    "The resident warps wait at __syncthreads for their block's slowest warp; larger blocks wait longer.",
    gist="the warps wait for each other at barriers",
    needs=("stall_barrier", "cycles_per_instruction"),
    rule_out=_rule_out,
    experiment="Halve the block size and double the grid: the barrier stalls should fall.",
    stalls=("barrier",),
    outlasts_warps=False,
    follows_from=("atomic-contention",),
    suspect=_suspect,
)
_IN_A_LOOP = Form(
    action="synchronising less",
    flaw="the wait at barriers",
    done="it waits less at barriers",
    undone="it waits more at barriers",
    symptoms=("Warps spend {wait_pct:%} of their time at barriers.", "Warps appear to wait at barriers."),
    advice="Call __syncthreads() less often: finish reductions within a warp by __shfl_down_sync, do more work per "
    "thread between barriers, or alternate between two shared buffers.",
    locate=_weigh_barriers,
    cause=_CAUSE,
)
FIX = Fix(
    ID,
    "Barriers",
    "Pass fewer barriers: shuffles in a reduction or a scan, or more work between two barriers.",
    forms={
        "": _IN_A_LOOP,
        "tree": replace(
            _IN_A_LOOP,
            advice="In a reduction or a scan, combine each warp's values with __shfl_down_sync or __shfl_up_sync, "
            "store one result per warp, call __syncthreads() once and combine those, as cub::BlockReduce does. In "
            "other code, do several steps in registers between two barriers.",
        ),
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(MANY, WAITS),
    brings=(*NEW_RESOURCES, "fast-math", "divergence"),
    assumes="Most barriers go, with their steps' instructions and the part of their wait that is not for loads.",
)
