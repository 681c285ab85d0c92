"""Independent work inside each thread hides latency as well as more warps do, and registers pay for it."""

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.fixes.in_code import name_stretch
from ncuinsight.fixes.phrases import at_warps, either, quote
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import capitalised, counted, listing, number, percent, quantity
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.in_flight import bytes_in_flight
from ncuinsight.perf.measures import (
    CHAINS,
    COMPUTE_BUSY,
    DRAM_BUSY,
    L1_BUSY,
    L2_BUSY,
    LOADS_IN_FLIGHT,
    SHARED_ACCESSES,
    SHARED_PER_BLOCK,
    THREADS,
    WARPS,
)
from ncuinsight.perf.pair import Contrast, Pair
from ncuinsight.perf.run import Derived, Measure, Run, at_least, below, ratio, within
from ncuinsight.perf.saturation import is_compute
from ncuinsight.rules.ceiling import ceilings_of_run
from ncuinsight.rules.rule import Rule

ID = "ilp"
DEPENDENT_CYCLES = Threshold(
    3, "cycles per instruction", "A chain of dependent instructions needs 4 or more for each; fewer means overlap."
)
LOADS_IN_FLIGHT_BYTES = Threshold(1024, "bytes in flight per warp", "Twice the widest single load, so loads overlap.")
FEW_WARPS = Threshold(
    12, "few warps per SM", "Without ILP, fewer than three warps per scheduler cannot saturate a fast unit."
)
MORE_REGISTERS = Threshold(
    1.1, "register ratio", "Overlap and reuse need registers; smaller changes are the allocator's."
)
LESS_REUSE = Threshold(
    1.3, "load or stall ratio", "This many more loads or stalls for the same work mean less reuse or less ILP."
)


_EXPERIMENT = "Vary the elements per thread (1, 2, 4, 8) with no register cap, and time each."


def _in_flight(run: Run) -> float | None:
    flight = bytes_in_flight(run.limits)
    if flight:
        return ratio(flight.current, run.get("achieved_warps_per_sm"))
    return None


def _dependency_cycles(run: Run) -> float | None:
    if run.has("stall_selected"):
        return run.stall("selected", "wait", "short_scoreboard", "long_scoreboard", "barrier", "gmma", "sleeping")
    return run.get("cycles_per_instruction")


def _loads(run: Run) -> float | None:
    requests = run.get("global_load_requests")
    if requests is None:
        return None
    return requests + (run.get(SHARED_ACCESSES) or 0)


IN_FLIGHT = Derived("DRAM bytes in flight per warp", "byte", _in_flight)
DEPENDENCY_CYCLES = Derived("Cycles per instruction without queueing", "cycle", _dependency_cycles)
LOADS = Derived("Global and shared memory instructions", "", _loads)
RESULT_WAITS = Derived(
    "Warp cycles spent waiting for results",
    "",
    lambda run: (
        ratio(run.stall("long_scoreboard", "short_scoreboard", "wait"), 1, run["instructions"])
        if run.has("instructions")
        else None
    ),
)


class _Loss(Struct, frozen=True):
    summary: str
    lost: str
    won: str
    measure: Measure


_REUSE = _Loss(
    "reuses less of what it loads", "reuses less from its registers", "reuses more from its registers", THREADS
)
_OVERLAP = _Loss(
    "overlaps fewer of its loads and operations",
    "lost the independent work that hid the latency",
    "overlaps more independent work",
    IN_FLIGHT,
)
_ROOM = replace(_OVERLAP, summary="has room for fewer overlapping loads and reused values")


def judge_run(run: Run) -> Judgement:
    return _already_hidden(run, run, 0.4)


def judge_pair(pair: Pair) -> Judgement:
    for step in () if pair.resized else pair.contrasts:
        if _has_more_per_thread(step) and (finding := _traded(pair, step)):
            return finding
    if pair.expected > 1 and pair.missed_share > 0.9 and (finding := _already_hidden(pair, pair.low, 0.5)):
        return finding
    if pair.same_code and pair.has("registers_per_thread") and within(pair.change(THREADS), 1.05):
        registers = number(pair.after["registers_per_thread"])
        return RuledOut(ID, f"Both runs give each thread the same work and {registers} registers, so none was traded.")
    return None


def _already_hidden(subject: Run | Pair, run: Run, weight: float) -> Finding | None:
    """A unit is full although the warps are too few to fill it one instruction at a time."""
    ceilings = ceilings_of_run(run)
    if not ceilings or not run.warps or not below(run.theoretical_pct, 50):
        return None
    unit = ceilings[0].unit
    if unit == "dram":
        measure, limit, counter = IN_FLIGHT, LOADS_IN_FLIGHT_BYTES, LOADS_IN_FLIGHT
        overlaps = at_least(run.get(measure), limit)
        how = "each warp keeps about {} of loads in flight"
    elif is_compute(unit):
        measure, limit, counter = DEPENDENCY_CYCLES, DEPENDENT_CYCLES, CHAINS
        overlaps = below(run.get(measure), limit)
        how = "a warp needs only {} for an instruction, where a dependent one takes 4"
    else:
        return None
    if not (overlaps if run.has(measure) else run.warps < FEW_WARPS):
        return None
    detail = "so few would not, one instruction at a time"
    if run.code and (run.get(counter) or 0) >= 2:
        detail = f"{name_stretch(run.code.hottest)} has {_count_under_way(run, counter)}"
    elif overlaps:
        detail = how.format(quantity(run[measure], measure.unit))
    load = ceilings[0].load
    return Finding(
        ID,
        confidence(measured=overlaps, corroborated=run.has("stall_selected")),
        f"Independent work inside each thread already hides the latency: {at_warps(run)} reach "
        f"{percent(load.load_pct)} of the peak of {load.name}, and {detail}.",
        subject.evidence((measure, limit), counter, run.against_roof(load), WARPS),
        experiment=_EXPERIMENT,
        gist="independent work inside each thread already hides the latency",
        weight=weight,
    )


def _count_under_way(run: Run, counter: Derived) -> str:
    if counter is CHAINS:
        return f"{counted(run[CHAINS], 'independent chain')} of arithmetic"
    return f"{counted(round(run[counter]), 'load')} in flight"


def _compare_hot_loops(pair: Pair) -> str:
    """Say in a sentence what became of the chains and the loads in flight; nothing without both programs."""
    moved = [one for one in (LOADS_IN_FLIGHT, CHAINS) if pair.has(one) and min(pair.before[one], pair.after[one]) > 0]
    steps = [
        f"from {number(round(pair.before[one]))} to {_count_under_way(pair.after, one)}"
        for one in moved
        if not within(pair.change(one), LESS_REUSE)
    ]
    return (
        f" {capitalised(name_stretch(pair.after.code.hottest))} went {listing(steps)}."
        if steps and pair.after.code
        else ""
    )


def _has_more_per_thread(step: Contrast) -> bool:
    """The cheap run spends registers, or gives each thread more of the job."""
    coarser = at_least(step.growth(THREADS), 1.5) and not at_least(step.growth("registers_per_thread"), 1)
    return below(step.growth("registers_per_thread"), 1 / MORE_REGISTERS) or coarser


def _traded(pair: Pair, step: Contrast) -> Finding | None:
    if pair.timing == "unchanged" and step.cheap.at_roof and step.costly.at_roof:
        return None
    if pair.more_warps_won and step.costly is pair.high and pair.gain >= PAYS:
        return None  # the trade paid
    same_threads = within(step.growth(THREADS) or 1, 1.05)
    if same_threads and at_least(step.rise(SHARED_PER_BLOCK), 1):
        return None  # the values went to shared memory
    if step.cheap.get("static_shared_bytes") and not step.costly.get("static_shared_bytes") and not pair.has(LOADS):
        return None  # the faster run gained a shared-memory tile, which explains more than its registers do
    if not pair.has_counters:
        if pair.timing != "unchanged" and pair.expected > 1:
            return _finding(pair, step, _ROOM, None, 0.5)
        return None
    if same_threads and pair.expected == 1 and not pair.has(LOADS):
        return None  # nothing was traded, and busy times cannot tell lost reuse from a worse access pattern
    return _lost_reuse(pair, step, same_threads) or _lost_overlap(pair, step)


def _lost_reuse(pair: Pair, step: Contrast, same_threads: bool) -> Finding | None:
    loads = LOADS if pair.has(LOADS) else L1_BUSY
    costs = at_least(step.costly.get("l1_throughput_pct"), 30) or _more_traffic(step)
    if at_least(step.growth(loads), LESS_REUSE) and costs:
        return _finding(pair, step, _REUSE, loads, min(1, 2 * step.share_of_slowdown(step.growth(loads))))
    # More threads repeat the indexing and set-up that one thread did once for several elements.
    executed = "instructions" if pair.has("instructions") else COMPUTE_BUSY
    compute_bound = step.costly.at_roof and is_compute(step.costly.loads[0].unit)
    if compute_bound and not same_threads and at_least(step.growth(executed), 1.1):
        return _finding(pair, step, _REUSE, executed, 0.95)
    return None


def _lost_overlap(pair: Pair, step: Contrast) -> Finding | None:
    """The same traffic, no unit full, and yet slower: each warp must be waiting for one thing at a time."""
    if _more_traffic(step) or step.costly.at_roof:
        return None
    # Warps that only queue wait longer too, but they do not make the kernel slower.
    share = 0.95 if at_least(step.growth("duration_ns"), 1.05) else 0.5
    if any(pair.has(one) and below(step.growth(one), 1 / LESS_REUSE) for one in (LOADS_IN_FLIGHT, CHAINS)):
        return _finding(pair, step, _OVERLAP, RESULT_WAITS if pair.has(RESULT_WAITS) else None, share)
    if pair.has(RESULT_WAITS):
        waits_longer = at_least(step.growth(RESULT_WAITS), LESS_REUSE)
        if waits_longer:
            return _finding(pair, step, _OVERLAP, RESULT_WAITS, share)
        return None
    if below(step.growth("duration_ns"), 0.98):
        return None
    return _finding(pair, step, _OVERLAP, None, share - 0.1)


def _more_traffic(step: Contrast) -> bool:
    return any(
        at_least(step.growth(busy), LESS_REUSE) and at_least(step.costly.get(load), 10)
        for busy, load in ((L2_BUSY, "l2_throughput_pct"), (DRAM_BUSY, "dram_throughput_pct"))
    )


def _finding(pair: Pair, step: Contrast, loss: _Loss, sign: Measure | None, share: float) -> Finding:
    registers = "registers_per_thread"
    thread = f"With less work of its own, a thread {loss.summary}"
    # Registers that cost no warps, beside another share of the job for each thread, are the effect and not the cause.
    reshaped = step.growth(WARPS) == 1 and not within(step.growth(THREADS) or 1, 1.05)
    if below(step.growth(registers), 1) and not reshaped:
        few, many = (number(run[registers]) for run in (step.costly, step.cheap))
        thread = f"With {few} registers a thread {loss.summary} than with {many}"
    agrees = at_least(step.growth("instructions"), 1.1) and at_least(step.growth("duration_ns"), 1.05)
    traded = pair.expected > 1 and step.costly is pair.high
    shown = dict.fromkeys(
        (registers, sign or "duration_ns", "instructions", CHAINS, LOADS_IN_FLIGHT, loss.measure, WARPS)
    )
    return Finding(
        ID,
        confidence(measured=sign in (LOADS, RESULT_WAITS, "instructions"), corroborated=agrees and traded),
        f"{thread} ({quote(step, sign or 'duration_ns')}).{_compare_hot_loops(pair)}",
        pair.evidence(*shown),
        experiment=_EXPERIMENT,
        gist=either(step, f"each thread {loss.lost}", f"each thread {loss.won}"),
        weight=step.stake * share,
        stalls=("long_scoreboard", "short_scoreboard", "mio_throttle", "wait"),
    )


RULE = Rule(
    ID,
    "Instruction-level parallelism",
    "Independent work in each thread (ILP) already hides the latency; or ILP and register reuse were traded for "
    "warps, or the reverse.",
    "Spend registers on several independent loads and outputs per thread, and do not cap them for occupancy.",
    needs=("instructions", "global_load_requests", "shared_loads", "shared_stores", "stall_wait", "stall_selected"),
    thresholds=(DEPENDENT_CYCLES, LOADS_IN_FLIGHT_BYTES, FEW_WARPS, MORE_REGISTERS, LESS_REUSE),
    for_run=judge_run,
    about_threads=True,
    for_pair=judge_pair,
    follows_from=("register-spill",),
)
