"""The words for what two runs measured."""

from ncuinsight.fixes.phrases import at_threads, at_warps, went
from ncuinsight.gpu.architectures import WARP_SIZE
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.quantities import counted, in_sentence, number, percent, quantity, times
from ncuinsight.perf.measures import WARPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run, within

_LITTLE_COST = 1.05


def facts_text(pair: Pair) -> str:
    """Say what the occupancy and the time did. The occupancy is left out where it stayed as it was."""
    occupancy, time = _occupancy_clause(pair), _time_clause(pair)
    if pair.resized:
        resize = f"The block size went {went(pair, 'block_size')} threads"
        if occupancy:
            return f"{resize}, {in_sentence(occupancy)} and {time}"
        return f"{resize} and {time}"
    if occupancy:
        return f"{occupancy} and {time}"
    return time[0].upper() + time[1:]


def _occupancy_clause(pair: Pair) -> str | None:
    before, after = pair.before.theoretical_pct, pair.after.theoretical_pct
    if before and after and not within(after / before, 1.01):
        return (
            f"Occupancy {'rose' if after > before else 'fell'} from {percent(before)} to "
            f"{percent(after)}{_register_step(pair)}"
        )
    if pair.has("achieved_occupancy_pct") and not within(pair.change("achieved_occupancy_pct"), 1.25):
        return f"Achieved occupancy went {went(pair, 'achieved_occupancy_pct')}"
    if not (before and after):
        return None
    old, new = pair.before.occupancy, pair.after.occupancy
    if old and new and old.blocks_per_sm != new.blocks_per_sm and within(pair.speedup, _LITTLE_COST):
        return (
            f"Occupancy stayed at {percent(after)} (the same {new.warps_per_sm} warps per SM, in "
            f"{counted(new.blocks_per_sm, 'block')} in place of {old.blocks_per_sm})"
        )
    return None


def _register_step(pair: Pair) -> str:
    """A few registers that cost a whole block surprise people; a large change needs no explaining."""
    old, new, limited = pair.before.occupancy, pair.after.occupancy, pair.low.occupancy
    registers = pair.change("registers_per_thread")
    if (
        not (old and new and limited and "registers" in limited.limiters)
        or registers == 1
        or not within(registers, 1.2)
    ):
        return ""
    if pair.change("block_size") != 1:
        return ""
    before, after = (number(run["registers_per_thread"]) for run in (pair.before, pair.after))
    return (
        f" ({after} registers fit {counted(new.blocks_per_sm, 'block')} per SM where {before} fit {old.blocks_per_sm})"
    )


def _time_clause(pair: Pair) -> str:
    speedup = pair.speedup or 1
    if pair.is_within_rounding:
        before, after = (quantity(run["duration_ns"], "ns") for run in (pair.before, pair.after))
        return f"{before} against {after} is within the rounding of these figures"
    if pair.timing == "unchanged" and within(speedup, 1.03):
        return "the time did not change"
    if pair.timing == "unchanged":
        return f"the time stayed within the repeats' spread of {percent(pair.noise_pct)}"
    if pair.timing == "slower":
        return f"the kernel got {times(1 / speedup)} slower"
    clause = f"the kernel got {times(speedup)} faster"
    if pair.warps_ratio > 1 and pair.missed_share >= 0.5 and not pair.resized:
        share = percent(100 * (speedup - 1) / (pair.expected - 1))
        clause += f", {share} of the gain that {times(pair.expected)} the warps allow"
    return clause


def setting_text(pair: Pair, run: Run) -> str | None:
    """Name what sets this run of the pair apart, in the terms that its programmer would change."""
    if pair.change("block_size") not in (None, 1):
        if language_of(run.launch) == "triton":
            return f"num_warps={run['block_size'] // WARP_SIZE:.0f}"
        return at_threads(run)
    if pair.change("registers_per_thread") not in (None, 1):
        return f"the version with {number(run['registers_per_thread'])} registers"
    if pair.change(WARPS) not in (None, 1):
        return at_warps(run)
    if pair.change("carve_out_bytes") not in (None, 1):
        return f"the {quantity(run['carve_out_bytes'], 'byte')} carve-out"
    if pair.change("grid_size") not in (None, 1):
        return f"a grid of {counted(run['grid_size'], 'block')}"
    return None
