"""Atomic updates queue at L2, or in shared memory."""

from msgspec.structs import replace

from ncuinsight.code import opcodes
from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Cause, Fix, Form
from ncuinsight.fixes.locations import ByOpcode
from ncuinsight.fixes.tally import LINE_BYTES, count, read_figures, share
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.model.change import Change
from ncuinsight.model.findings import Finding
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import number, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import ACTIVE_PCT, WAVES
from ncuinsight.perf.pair import NO_GAIN, Pair
from ncuinsight.perf.resize import has_an_atomic_per_block
from ncuinsight.perf.roofs import HOT_SPOT, has_hot_slice
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio
from ncuinsight.perf.stalls import MEMORY_STALLS, SHARED_STALLS

ID = "atomics"
BUSY_PCT = Threshold(
    8, "busiest atomic unit, %", "Updates of one word fill the unit while it reads a third of its peak."
)
SHARED_DOMINATES = Threshold(0.3, "shared atomics' share of L1's cycles", "With less, plain accesses fill the pipe.")
_IDLE_PCT = 15  # if more warps gain nothing while every unit is this idle, they serialise
_RETRYING = 0.7  # of a warp is active, or less, while threads wait for their turn
_COMBINING = 28  # instructions in each warp, to clear, fill and flush the block's own copy
_FEWEST_LEFT = 0.005  # of the updates
_NEEDS = ("l2_atomic_max_pct", "l2_atomic_pct", "global_reduction_requests", "global_atomic_requests")


def _requests(run: Run) -> float | None:
    if run.has("global_reduction_requests") or run.has("global_atomic_requests"):
        return tally.atomics(run)
    return None


REQUESTS = Derived("Global atomic requests", "", _requests)
_SECTORS = Derived("Sectors of global atomics", "", lambda run: tally.atomic_sectors(run) or _requests(run))
MEASURES = (REQUESTS, "l2_atomic_max_pct", "l2_atomic_pct", "shared_atomics")


def find(run: Run) -> Flaw | None:
    busiest = max(count(run, "l2_atomic_max_pct"), count(run, "l2_atomic_pct"))
    evidence = run.evidence(("l2_atomic_max_pct", BUSY_PCT), "l2_atomic_pct", REQUESTS, "shared_atomics")
    if busiest >= BUSY_PCT and run.get(REQUESTS) != 0:
        figures = {"atomic_pct": busiest} | read_figures(run, {"atomics": REQUESTS})
        form = "hot-address" if has_hot_slice(run.launch) else ""
        form = "per-block" if form and has_an_atomic_per_block(run.limits) else form
        strength = fade_in(busiest, BUSY_PCT, 1.25 * BUSY_PCT)
        flaw = Flaw(ID, _change(run), "confirmed" if form else "likely", form, figures, evidence, strength=strength)
        return replace(flaw, feasible=bool(form) or not _claims_slots(run))
    wavefronts = count(run, "shared_atomic_wavefronts")
    if strength := fade_in(ratio(wavefronts, tally.l1_cycles(run)), SHARED_DOMINATES, 1.25 * SHARED_DOMINATES):
        evidence = run.evidence("shared_atomics", "shared_atomic_wavefronts", "shared_pipe_pct")
        return Flaw(ID, _shared_change(run, wavefronts), "possible", "shared", {}, evidence, strength=strength)
    if run.limits.hot_spot and not run.has(REQUESTS):
        evidence = run.evidence("compute_throughput_pct", "memory_throughput_pct", "achieved_warps_per_sm")
        left = run.limits.calibration.fixes.atomics_left
        change = Change(work={"atomic": left}, bursts=left, rewrites=True)
        return Flaw(ID, change, "possible", "hot-address", {}, evidence, _NEEDS, suspected=True)
    return None


def _claims_slots(run: Run) -> bool:
    """Whether most atomics swap a value in, as a hash table's do. Only sums and the like can be combined.

    A swap in a loop that computes with floats is one of those, retried until it wins.
    """
    executed = run.code.executed if run.code else ()
    computing = {one.loop for one in executed if one.loop and one.opcode.partition(".")[0] in opcodes.FLOAT}
    atomics = [one for one in executed if one.opcode.startswith(("ATOMG", "ATOM.", "RED.", "REDG"))]
    swaps = (one for one in atomics if (".CAS" in one.opcode or ".EXCH" in one.opcode) and one.loop not in computing)
    return 2 * sum(one.instruction.threads for one in swaps) > sum(one.instruction.threads for one in atomics)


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
    grid = _shrink_grid(run)
    longer = 1 + (ratio(_COMBINING * grid * tally.warps_launched(run), run.get("instructions")) or 0)
    work |= dict.fromkeys(("issue", "compute", "integer"), longer)
    return Change(grid=grid, work=work, compute_latency=longer, footprint=1.0, bursts=left, rewrites=True)


def _shrink_grid(run: Run) -> float:
    """The recipe launches only the blocks that fit at once, and lets them loop."""
    return 1 / max(1.0, run.get(WAVES) or 1)


def _updates_left(run: Run) -> float:
    """Each block still updates each of its addresses once, so a block with few updates has few to combine.

    A request takes a sector for each thread only where they all meet at one address, or are far apart.
    """
    typical, sectors = run.limits.calibration.fixes.atomics_left, tally.atomic_sectors(run)
    if not (sectors and tally.atomics(run)):
        return typical
    per_request = sectors / tally.atomics(run)
    per_block = 1.0 if per_request > WARP_SIZE - 1 else max(1.0, per_request / 2)
    left = max(_FEWEST_LEFT, share(per_block * count(run, "grid_size") * _shrink_grid(run), sectors))
    return left if has_hot_slice(run.launch) else max(typical, left)


def _shared_change(run: Run, wavefronts: float) -> Change:
    """Spread over copies or combined first, the updates take half their wavefronts, and none has to retry."""
    active = share(count(run, "threads_per_instruction") or WARP_SIZE, WARP_SIZE)
    if tally.retries_atomics(run) and active < _RETRYING:
        work = dict.fromkeys((*effects.ARITHMETIC_UNITS, "l1", "shared", "load-store"), active)
        return Change(work=work, compute_latency=active, rewrites=True)
    shared = effects.left_after(wavefronts / 2, tally.shared_cycles(run))
    return Change(work=effects.fewer_l1_cycles(run, wavefronts / 2, shared=shared), rewrites=True)


def was_made(pair: Pair) -> bool:
    flaw = pair.before.once(find)
    if flaw is None:
        return False
    if flaw.form == "shared":
        return below(pair.change("shared_atomic_wavefronts"), 0.6)
    if not pair.has(REQUESTS):
        return pair.has_counters and pair.after.once(find) is None
    cooled = has_hot_slice(pair.before.launch) and not has_hot_slice(pair.after.launch)
    return below(pair.change(_SECTORS), 0.5) or (cooled and pair.after.once(find) is None)


def _rule_out(run: Run) -> str | None:
    """Older versions of --set full lack the busiest slice, which a kernel without global atomics does not need."""
    if run.get(REQUESTS) == 0:
        return f"The kernel issues 0 global and {number(count(run, 'shared_atomics'))} shared atomics."
    if run.has(REQUESTS, "l2_atomic_max_pct"):
        return f"The busiest L2 atomic unit works {percent(run['l2_atomic_max_pct'])} of the time."
    return None


def _suspect(pair: Pair) -> Finding | None:
    """More warps arrived and gained nothing, though the SMs have work and every unit is idle."""
    run, loads = pair.high, ("memory_throughput_pct", "compute_throughput_pct")
    if run.has(REQUESTS) or run.limits.launch_bound or not pair.warps_arrived or pair.missed_share < NO_GAIN:
        return None
    if not (all(below(run.get(key), _IDLE_PCT) for key in loads) and at_least(run.get(ACTIVE_PCT), 70)):
        return None
    return Finding(
        _CAUSE.id,
        "possible",
        f"No unit averages over {percent(max(run[key] for key in loads))} of its peak, so the warps must queue at one "
        "spot; atomics on a few addresses are the usual reason.",
        pair.evidence(*loads, "achieved_occupancy_pct"),
        gist="the warps queue at one spot, as atomics on a few addresses do",
        weight=0.7 * pair.missed_share,
    )


_CAUSE = Cause(
    "atomic-contention",
    "Atomic contention",
    "Atomics serialise on a few addresses, often while every average looks idle.",
    gist="the kernel is limited by atomics, which queue at the same addresses",
    needs=(*_NEEDS, "shared_atomics"),
    rule_out=_rule_out,
    experiment="Replace the atomic with a plain store to the thread's own address, and time the (now wrong) kernel.",
    stalls=(*MEMORY_STALLS, *SHARED_STALLS),
    suspect=_suspect,
)
_FEW_BLOCKS = "Launch only a few blocks per SM, with a grid-stride loop, so that each combines many updates."
_GLOBAL = Form(
    action="combining the atomics",
    flaw="the atomic contention",
    done="its atomic updates are now combined or spread out",
    undone="more of its atomic updates now contend",
    symptoms=("It makes {atomics} atomic requests, which queue in L2.", "Atomic updates appear to queue."),
    advice="Combine the updates first: accumulate in a register or in a __shared__ copy of the bins, then let each "
    f"block make one global atomicAdd for each address. {_FEW_BLOCKS}",
    locate=ByOpcode("atomic updates", "threads", r"(ATOM[GS]?|REDG?)(\..*)?"),
    cause=_CAUSE,
    unit="l2",
    rebuilds=True,
)
FIX = Fix(
    ID,
    "Atomics",
    "Combine atomic updates in a register, a warp or a block before they reach memory.",
    forms={
        "": _GLOBAL,
        "hot-address": replace(
            _GLOBAL,
            symptoms=(
                "Atomic updates queue at a few addresses: L2's busiest atomic unit is {atomic_pct:%} utilised.",
                "Warps queue at one spot while every unit looks idle, as atomics on a few addresses do.",
            ),
            advice="Reduce within the block first (__shfl_down_sync or cub::BlockReduce; for bins, a __shared__ copy), "
            f"then let each block make one global atomicAdd for each address. {_FEW_BLOCKS}",
        ),
        "per-block": replace(
            _GLOBAL,
            symptoms=(
                "Each block makes one atomic update, and all {atomics} of them queue at one address.",
                "Each block makes one atomic update, and they queue at one address.",
            ),
            advice=_FEW_BLOCKS,
        ),
        "shared": replace(
            _GLOBAL,
            symptoms=("Atomic updates queue in shared memory, as threads that hit one bank take turns.",),
            advice="Sum within each warp first with __shfl_down_sync, or give each warp its own copy of the shared "
            "bins, and merge the copies at the end.",
            locate=ByOpcode("shared-memory atomics", "threads", r"ATOMS.*"),
            unit="shared",
        ),
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(BUSY_PCT, SHARED_DOMINATES, HOT_SPOT),
    removes_waste=True,
    brings=(*NEW_RESOURCES, "bank-conflicts", "barriers", "fast-math", "divergence", "reuse"),
    assumes="Updates are combined within a warp or a block, at a few more instructions, and only the rest reach "
    "their address.",
)
