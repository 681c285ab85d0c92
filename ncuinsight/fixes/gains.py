"""A launch's flaws, ranked by what fixing each would give."""

from dataclasses import replace
from functools import reduce

from ncuinsight.fixes import debug_build
from ncuinsight.fixes.flaw import Flaw
from ncuinsight.fixes.ranges import range_of
from ncuinsight.fixes.registry import FIXES, OCCUPANCY, WASTE, rebuilds
from ncuinsight.fixes.results import PAYS, Gain, Together
from ncuinsight.model.findings import CONFIDENCES, Confidence
from ncuinsight.perf.change import Change
from ncuinsight.perf.predict import NOISE, predict
from ncuinsight.perf.run import Run

_UNHIDDEN = 1.2  # what a fix must give behind others, to be called hidden by them
_ODDS_OF_A_SUSPECT = 0.7  # that the flaw is there; 14 of 17 were, among the kernels at hand
_SIZES_A_FIX = ("compute_throughput_pct", "dram_throughput_pct", "l2_throughput_pct", "l1_throughput_pct", "grid_size")
_SHOWS_LATENCY = ("stall_long_scoreboard", "pipe_fp32_pct")
_TRAFFIC = (
    "global_load_sectors",
    "global_store_sectors",
    "local_load_sectors",
    "local_load_hit_sectors",
    "local_store_sectors",
    "l2_to_l1_bytes",
    "l1_to_l2_bytes",
    "dram_read_bytes",
)
_ABSURD = 1e30  # no counter gets here, and products of such figures overflow


def gains_of(run: Run) -> tuple[Gain, ...]:
    """The largest expected gain first, then the flaws that cannot be sized, then those that cost nothing now.

    A debug build comes before all else.
    """
    if not is_sound(run):
        return ()
    gains = sorted((size(run, flaw) for fix in FIXES if (flaw := fix.find(run))), key=_rank)
    if debug := debug_build.find(run):
        return (size(run, debug), *(_behind_debug_build(gain) for gain in gains if _outlives_debug_build(gain)))
    gains = [_with_hiders(run, gain, gains) if gain.costs_nothing else gain for gain in gains]
    return tuple(gain for gain in gains if not gain.costs_nothing or gain.hidden_by or gain.fix in WASTE)


def together_of(run: Run, gains: tuple[Gain, ...]) -> Together | None:
    """All the sized gains at once; None if there is none.

    Of the fixes that set the occupancy only the best counts, and a fix that would work against better ones is left out.
    """
    sized = [gain for gain in gains if gain.speedup is not None]
    if not sized:
        return None
    best = sized[0]
    assert best.speedup is not None and best.low is not None and best.high is not None
    together, change = Together(best.speedup, best.low, best.high, (best.fix,), best.next_limit), best.change
    for gain in sorted(sized[1:], key=lambda gain: gain.fix not in WASTE):  # waste can make another fix lose
        if not (change and gain.change) or (gain.fix in OCCUPANCY and change.blocks_per_sm):
            continue
        joined = join(change, gain.change)
        estimate = predict(run.limits, joined)
        if estimate is None or (estimate.speedup * NOISE < together.speedup and gain.fix not in WASTE):
            continue
        change, together = joined, replace(together, fixes=(*together.fixes, gain.fix))
        if estimate.speedup > together.speedup:
            low, high = range_of(run.limits, change, estimate.speedup, rebuilds=True)
            low, high = max(low, together.low), max(high, together.high)
            together = Together(estimate.speedup, low, high, together.fixes, estimate.next_limit)
    return together


def is_sound(run: Run) -> bool:
    """A range or a graph adds up kernels with different flaws, and a damaged file may hold any number."""
    launch = run.launch
    return launch.kind == "kernel" and not launch.failed and all(0 <= one < _ABSURD for one in launch.metrics.values())


def join(*changes: Change) -> Change:
    """All at once. A new block size comes last: the others count the blocks that fit at today's size."""
    return reduce(Change.joined, sorted(changes, key=lambda change: change.warps_per_block is not None), Change())


def size(run: Run, flaw: Flaw) -> Gain:
    limits = run.limits
    unsized = Gain(flaw.fix, None, None, None, flaw.confidence, flaw.form, flaw.figures, flaw.evidence)
    estimate = flaw.estimate or (predict(limits, flaw.change) if flaw.change else None)
    if estimate is None:
        missing = _lacking(run, *flaw.missing, *_SIZES_A_FIX)
        return replace(unsized, confidence=_at_most(flaw.confidence, "likely"), missing=missing)
    speedup, low, high = estimate.speedup, estimate.low, estimate.high
    if flaw.estimate is None and flaw.change:
        speedup = max(1.0, speedup)
        low, high = range_of(limits, flaw.change, speedup, rebuilds=rebuilds(flaw.fix, flaw.form))
    if flaw.fix == debug_build.FIX:
        low = max(1.0, low)  # optimised code is never the slower
    if unseen := _unseen_traffic(run, flaw):
        flaw, low = replace(flaw, confidence="possible", missing=(*flaw.missing, *unseen)), min(low, 1.0)
    if flaw.suspected:
        speedup, low = speedup**_ODDS_OF_A_SUSPECT, min(low, 1 / NOISE)
    return replace(
        unsized,
        speedup=speedup,
        low=low,
        high=high,
        confidence=_confidence(run, flaw, speedup, low),
        next_limit=estimate.next_limit,
        missing=_lacking(run, *flaw.missing, *_SHOWS_LATENCY),
        change=flaw.change,
    )


def _lacking(run: Run, *keys: str) -> tuple[str, ...]:
    return tuple(key for key in dict.fromkeys(keys) if not run.has(key))


def _unseen_traffic(run: Run, flaw: Flaw) -> tuple[str, ...]:
    """A fix that removes bytes is sized by whose they are. A hand-picked list of metrics may count only some."""
    if flaw.change and "l2" in flaw.change.work and any(map(run.has, _TRAFFIC)):
        return _lacking(run, *_TRAFFIC)
    return ()


def _confidence(run: Run, flaw: Flaw, speedup: float, low: float) -> Confidence:
    """The flaw's own, less where the capture, the GPU or the range leaves it open whether the fix pays."""
    limits = run.limits
    if limits.blind_spot or (speedup >= PAYS and low < 1):
        return "possible"
    if limits.workload is None or not limits.workload.detailed:
        may_hide_atomics = any(load.unit in ("l2", "memory") for load in limits.loads[:1])
        return _at_most(flaw.confidence, "likely" if low >= PAYS and not may_hide_atomics else "possible")
    if not limits.calibration.tested or low < PAYS <= speedup:
        return _at_most(flaw.confidence, "likely")
    return flaw.confidence


def _at_most(confidence: Confidence, most: Confidence) -> Confidence:
    return max(confidence, most, key=CONFIDENCES.index)


def _rank(gain: Gain) -> tuple[int, float]:
    if gain.speedup is None:
        return 1, CONFIDENCES.index(gain.confidence) - len(CONFIDENCES) * (gain.fix in WASTE)
    return (0 if gain.pays else 2), -gain.speedup


def _with_hiders(run: Run, gain: Gain, gains: list[Gain]) -> Gain:
    """Names the first other fix, by rank, after which this one would pay."""
    for other in gains:
        if other is gain or other.speedup is None or not (gain.change and other.change):
            continue
        if other.fix in OCCUPANCY and gain.fix in OCCUPANCY:
            continue
        if not (other.pays or other.fix in WASTE) or not (gain.fix in WASTE or other.fix in WASTE):
            continue
        both = predict(run.limits, join(other.change, gain.change))
        if both and both.speedup >= _UNHIDDEN * other.speedup:
            return replace(gain, hidden_by=(other.fix,), speedup_after=both.speedup / other.speedup)
    return gain


def _outlives_debug_build(gain: Gain) -> bool:
    """Unoptimised code keeps its variables in local memory and its loads apart; the algorithm's flaws stay."""
    return gain.fix in ("coalesce", "bank-conflicts", "divergence", "atomics", "barriers", "precision")


def _behind_debug_build(gain: Gain) -> Gain:
    """Its size is for the code as built, and says little about the optimised code."""
    return replace(gain, confidence="possible", hidden_by=(debug_build.FIX,))
