"""What the four fixes that move occupancy share. The forecast has sized them, with their costs."""

from ncuinsight.fixes import tally
from ncuinsight.model.change import Change
from ncuinsight.model.estimates import PAYS
from ncuinsight.model.findings import Confidence
from ncuinsight.model.forecast import WhatIf
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.measures import COMPUTE_BUSY, WARPS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Measure, Run, below, within

_SAME_CODE = 1.3  # another schedule changes the instructions this much
_SAME_BUSY_TIME = 1.5  # a coarser sign, which also moves with the clock


def _unspilled(run: Run) -> float | None:
    if run.has("instructions"):
        return run["instructions"] - tally.local_accesses(run)
    return None


_UNSPILLED = Derived("Instructions other than spills", "", _unspilled)


def as_flaw(fix: str, run: Run, way: WhatIf, figures: dict[str, float], *measures: Measure) -> Flaw:
    figures = figures | {"blocks_per_sm": way.step.blocks_per_sm, "warps_per_sm": way.warps_per_sm}
    evidence = run.evidence(*measures, WARPS, "achieved_warps_per_sm")
    return Flaw(fix, _change(run, way), _confidence(way), "", figures, evidence, estimate=way.estimate)


def _change(run: Run, way: WhatIf) -> Change:
    """The new shape alone, for joining with other fixes."""
    if way.fix != "block-size":
        return Change(way.step.blocks_per_sm)
    warps = way.warps_per_sm // way.step.blocks_per_sm
    if way.grid_stays:
        return Change(way.step.blocks_per_sm, warps)
    return Change(way.step.blocks_per_sm, warps, grid=run["block_size"] / way.block_size)


def _confidence(way: WhatIf) -> Confidence:
    if way.measured:
        return "confirmed"
    if way.estimate.low >= PAYS:
        return "likely"
    return "possible"


def keeps_code_and_block(pair: Pair) -> bool:
    """Without an instruction count, the SMs' busy time stands in: spills add to it, but only other code cuts it."""
    if pair.change("block_size") not in (None, 1):
        return False
    if pair.has(_UNSPILLED):
        return within(pair.change(_UNSPILLED) or 1, _SAME_CODE)
    return not below(pair.change(COMPUTE_BUSY), 1 / _SAME_BUSY_TIME)


def room_for_warps(pair: Pair) -> float:
    """After over before."""
    return pair.change(WARPS, "theoretical_occupancy_pct") or 1.0
