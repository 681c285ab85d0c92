"""The same code ran with another block size: says how that changed the time."""

import math

from msgspec import Struct

from ncuinsight.fixes.phrases import at_threads, either, quote, went
from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.model.findings import Finding, Judgement, RuledOut, confidence
from ncuinsight.model.quantities import counted, number, percent, times
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import (
    ACTIVE_PCT,
    COMPUTE_BUSY,
    DRAM_BUSY,
    DRAM_BYTES,
    L2_BUSY,
    L2_BYTES,
    RESIDENCY,
    THREADS,
    WARPS,
    WAVES,
)
from ncuinsight.perf.pair import SAME_ACCESSES, SAME_REGISTERS, Contrast, Pair
from ncuinsight.perf.run import Derived, Measure, at_least, below, within
from ncuinsight.rules.rule import Rule

ID = "block-size"
MOVED = Threshold(1.04, "instruction or occupancy ratio", "Two runs of one launch agree more closely than this.")
MORE_TRAFFIC = Threshold(1.1, "traffic ratio", "Replay passes and block order move the misses by less.")
BUSY_PCT = Threshold(25, "utilisation, %", "More work for a less utilised unit does not explain a change in time.")
EXPLAINS = Threshold(0.3, "share explained", "A count that accounts for less of the time is not named.")
STARTS_OFTEN = Threshold(0.6, "share of the launch rate", "From here on, slots stand empty between two blocks.")

_FEW_WAVES = 4
_LANES = Derived("Threads per warp", "", lambda run: run["block_size"] / math.ceil(run["block_size"] / WARP_SIZE))


class _Effect(Struct, frozen=True):
    """What the slower block size does. `worse` follows "blocks of N threads", and `better` the same for the other."""

    worse: str
    better: str
    measure: Measure
    share: float
    counted: bool = True
    unit: str | None = None


def judge_pair(pair: Pair) -> Judgement:
    if pair.change("block_size") == 1:
        return RuledOut(ID, f"Both runs have {at_threads(pair.after)}.")
    if not pair.resized or pair.timing == "unchanged":
        return None
    step = pair.contrasts[0]
    found = (_idle_lanes(step), _misses(step), _empty_slots(step), _overhead(step))
    effects = [one for one in found if one and one.share >= EXPLAINS]
    if not effects:
        return _unexplained(pair, step)
    main = max(effects, key=lambda effect: round(effect.share, 1))
    slow, fast = (number(run["block_size"]) for run in (step.costly, step.cheap))
    return Finding(
        ID,
        confidence(measured=main.counted and not _is_slight(pair), corroborated=main.share > 0.8),
        f"Blocks of {slow} threads {main.worse} ({quote(step, main.measure)}).",
        pair.evidence("block_size", *dict.fromkeys(one.measure for one in (main, *effects)), "grid_size"),
        unit=main.unit,
        experiment="Time the block sizes on either side of the faster one.",
        gist=either(step, f"blocks of {slow} threads {main.worse}", f"blocks of {fast} threads {main.better}"),
        weight=1 if main.counted else main.share,
    )


def _idle_lanes(step: Contrast) -> _Effect | None:
    used = step.growth(_LANES)
    if not used or used * MOVED > 1:
        return None
    worse, better = "leave some threads of each warp idle", "keep more threads of each warp active"
    return _Effect(worse, better, _LANES, step.share_of_slowdown(1 / used))


def _misses(step: Contrast) -> _Effect | None:
    """With one grid, smaller blocks hold more rows at once. With the same threads, they share less among them."""
    for cache, load, counts in (
        ("L2", "dram_throughput_pct", (DRAM_BYTES, DRAM_BUSY)),
        ("L1", "l2_throughput_pct", (L2_BYTES, L2_BUSY)),
    ):
        growth = step.growth(*counts)
        if not (at_least(growth, MORE_TRAFFIC) and at_least(step.costly.get(load), BUSY_PCT)):
            continue
        measure = next(one for one in counts if step.growth(one) is not None)
        worse, better = f"find less of their data in {cache}", f"find more of their data in {cache}"
        if step.growth("grid_size") == 1 and below(step.growth("block_size"), 1):
            worse = f"put more blocks on each SM, whose data no longer fits in {cache}"
            better = f"put fewer blocks on each SM, whose data now fits better in {cache}"
        return _Effect(worse, better, measure, step.share_of_slowdown(growth), measure is counts[0], cache.lower())
    return None


def _empty_slots(step: Contrast) -> _Effect | None:
    """Fewer warps were resident, or fewer SMs had any, for one of several reasons."""
    slow = step.costly
    resident, active = (1 / (step.growth(measure) or 1) for measure in (RESIDENCY, ACTIVE_PCT))
    if max(resident, active) < MOVED:
        return None
    share, shown = step.share_of_slowdown(max(resident, active)), "achieved_occupancy_pct"
    if below(step.growth(THREADS), 1 / MOVED) and below(slow.get(WAVES), 1):
        grid = f"the grid of {counted(slow['grid_size'], 'block')}"
        return _Effect(f"give {grid} too few warps to fill the GPU", f"give {grid} more warps", THREADS, share)
    if at_least(slow.limits.launch_use, STARTS_OFTEN) and at_least(step.growth("grid_size"), MOVED):
        return _Effect("end about as fast as the GPU can start them", "are fewer to start", "grid_size", share)
    if below(step.growth(WARPS), 1) and at_least(slow.get(WAVES), 1):
        return _Effect("fit fewer warps on an SM", "fit more warps on an SM", WARPS, share)
    if active >= MOVED and (resident < MOVED or below(slow.get(WAVES), _FEW_WAVES)):
        return _Effect("spread less evenly over the SMs", "spread more evenly over the SMs", ACTIVE_PCT, share)
    if at_least(step.growth("block_size"), 1) and at_least(slow.get(WAVES), 1):
        worse, better = "hold their slots until their slowest warp ends", "wait less for their slowest warp"
        return _Effect(worse, better, shown, share)
    return _Effect("keep fewer warps resident", "keep more warps resident", shown, share)


def _overhead(step: Contrast) -> _Effect | None:
    measure = "instructions" if step.growth("instructions") else COMPUTE_BUSY
    growth = step.growth(measure)
    if not (at_least(growth, MOVED) and at_least(step.costly.get("compute_throughput_pct"), BUSY_PCT)):
        return None
    whose = "each block's"
    if at_least(step.growth("block_size"), 1):
        whose = "each warp's"
    worse, better = (f"spend {more} instructions on {whose} set-up and reductions" for more in ("more", "fewer"))
    return _Effect(worse, better, measure, step.share_of_slowdown(growth), measure == "instructions")


def _is_slight(pair: Pair) -> bool:
    """Any count that moved at all can seem to account for a difference this near the noise."""
    return within(pair.speedup, 1 + 2 * pair.noise_pct / 100)


def _unexplained(pair: Pair, step: Contrast) -> Finding:
    slowdown = step.growth("duration_ns") or 1
    slight = _is_slight(pair)
    gist = either(step, "the old block size suits it better", "the new block size suits it better")
    rest = "no counter shows how"
    if slight:
        gist, rest = "the block size matters little to it", f"{percent(100 * (slowdown - 1))} is close to the noise"
    return Finding(
        ID,
        "possible" if slight or not pair.has_counters else "likely",
        f"The block size went {went(pair, 'block_size')} threads with the same code, and the slower run takes "
        f"{times(slowdown)} as long; {rest}.",
        pair.evidence("block_size", "duration_ns", "grid_size"),
        experiment="Profile several launches at each block size.",
        gist=gist,
        hedged=slight,
        weight=0.5,
    )


RULE = Rule(
    ID,
    "Block size",
    "The same code ran with another block size, which changed the resident warps, the data held in the caches or the "
    "cost of each block.",
    "Use the faster block size, and time its neighbours.",
    needs=("block_size", "grid_size", "instructions"),
    thresholds=(SAME_REGISTERS, SAME_ACCESSES, MOVED, MORE_TRAFFIC, BUSY_PCT, EXPLAINS, STARTS_OFTEN),
    for_pair=judge_pair,
    follows_from=("register-spill", "atomic-contention", "shared-memory-cost", "barrier-wait", "launch-rate"),
    role="block",
)
