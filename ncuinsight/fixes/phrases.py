"""Pieces from which the fixes and the rules put their words together."""

from msgspec.structs import replace

from ncuinsight.model.findings import Judgement, RuledOut
from ncuinsight.model.quantities import in_sentence, number, quantity
from ncuinsight.perf.pair import Contrast, Pair
from ncuinsight.perf.run import Measure, Run


def at_warps(run: Run) -> str:
    """A phrase such as "16 warps per SM"."""
    if run.warps:
        return f"{number(run.warps)} warps per SM"
    share = run.theoretical_pct or run.get("achieved_occupancy_pct")
    if share:
        return f"{share:.0f}% occupancy"
    return "this occupancy"


def at_threads(run: Run) -> str:
    """A phrase such as "256 threads per block"."""
    return f"{number(run['block_size'])} threads per block"


def against(step: Contrast, measure: Measure) -> str:
    """The costly run's value beside the cheap one's: "49% against 93%"."""
    (entry,) = step.costly.evidence(measure)
    return f"{quantity(entry.value, entry.unit)} against {quantity(step.cheap[measure], entry.unit)}"


def quote(step: Contrast, measure: Measure) -> str:
    """The measure's name and values, in the order of the runs: "L1 hit rate: 93% before, 49% after"."""
    (entry,) = step.costly.evidence(measure)
    runs = (step.cheap, step.costly) if step.added else (step.costly, step.cheap)
    before, after = (quantity(run[measure], entry.unit) for run in runs)
    return f"{in_sentence(entry.title)}: {before} before, {after} after"


def naming_run(subject: Run | Pair, run: Run, judgement: Judgement) -> Judgement:
    """Where a figure of one run rules a cause out for a pair, say which run it is."""
    if isinstance(subject, Run) or not isinstance(judgement, RuledOut):
        return judgement
    when = "After" if run is subject.after else "Before"
    return replace(judgement, reason=f"{when} the change, {in_sentence(judgement.reason)}")


def either(step: Contrast, added: str, removed: str) -> str:
    """The words for a cost that the change added, or for one that it removed."""
    return added if step.added else removed


def went(pair: Pair, measure: Measure) -> str:
    """A phrase such as "from 93% to 49%"."""
    (entry,) = pair.evidence(measure)
    return f"from {quantity(pair.before[measure], entry.unit)} to {quantity(entry.value, entry.unit)}"


def statement(pair: Pair, measure: Measure) -> str:
    """The same as a sentence without its full stop, also for a value that did not move."""
    (entry,) = pair.evidence(measure)
    old, new = (quantity(run[measure], entry.unit) for run in (pair.before, pair.after))
    if old == new:
        return f"{entry.title} stayed at {new}"
    return f"{entry.title} went from {old} to {new}"
