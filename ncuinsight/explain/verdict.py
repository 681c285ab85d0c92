"""The sentence that says whether more occupancy would help one kernel."""

from ncuinsight.explain.reasons import reason_for, suspect_text
from ncuinsight.fixes.more_blocks import FILLED
from ncuinsight.model.forecast import WhatIf
from ncuinsight.model.opportunities import Opportunity
from ncuinsight.model.quantities import in_sentence, number, roughly, times
from ncuinsight.perf.measures import WAVES
from ncuinsight.perf.run import Run, below

_LITTLE = 1.2
_OPENINGS = {
    "will-help": "More occupancy should help",
    "wont-help": "More occupancy will not help",
    "may-hurt": "More occupancy may make it slower",
    "low-by-design": "Occupancy is low on purpose",
    "at-maximum": "Theoretical occupancy is already at its maximum",
    "unknown": "This input cannot tell whether more occupancy would help",
}


def verdict_text(run: Run) -> str:
    forecast = run.forecast
    if forecast.best:
        return _promise(run, forecast.best)
    if forecast.verdict != "at-maximum":
        return f"{_opening(run)}: {in_sentence(reason_for(run.limits, forecast))}"
    if below(run.get(WAVES), FILLED):
        return "More occupancy will not help: the SMs already have room for more blocks than the grid has."
    if below(run.theoretical_pct, 100):
        return f"{_opening(run)} for this block size: {in_sentence(reason_for(run.limits, forecast))}"
    return f"{_opening(run)}."


def occupancy_headline(run: Run, lead: Opportunity | None) -> str:
    """Word the answer where another occupancy is what would pay."""
    if run.forecast.best or lead is None:
        return verdict_text(run)
    warps = f"{lead.flaw.count('warps_per_sm')} warps per SM in place of {number(run.warps or 0)}"
    if lead.confidence == "confirmed":
        return f"Less occupancy is faster: in this input, {warps} made it {times(lead.speedup)} as fast."
    gain = roughly(lead.speedup)
    return f"Less occupancy may give about {gain}: with {warps}, more of their data would stay in the caches."


def _opening(run: Run) -> str:
    if run.forecast.verdict == "wont-help" and run.forecast.suspected:
        return "More occupancy may not help"
    return _OPENINGS[run.forecast.verdict]


def _promise(run: Run, aim: WhatIf) -> str:
    warps = f"{aim.warps_per_sm} warps per SM in place of {number(run.warps or 0)}"
    if measured := run.forecast.measured:
        return f"More occupancy helps: in this input, {warps} made it {times(measured.speedup)} as fast."
    gain = f"about {roughly(aim.speedup)} as fast"
    opening = f"{_opening(run)} a little" if aim.speedup < _LITTLE else _opening(run)
    if aim.costs.registers:
        gain += ", after the cost of fewer registers"
    if suspected := run.forecast.suspected:
        gain += f", unless it meets {suspect_text(suspected)}, which this capture cannot rule out"
    if aim.fix == "block-size":
        return f"{opening}: blocks of {aim.block_size} threads fit {warps}, and would make it {gain}."
    return f"{opening}: {warps} would make it {gain}."
