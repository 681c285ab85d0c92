"""What the answers for a kernel, a pair and a sweep share."""

from collections.abc import Iterable

from ncuinsight.model.findings import Evidence, Finding
from ncuinsight.perf.run import Run

CAPTURE_MORE = "Capture it again with --set=full, and analyse the .ncu-rep itself or its raw page."


def because(cause: Finding) -> str:
    """The end of a headline."""
    return f"{', perhaps because' if needs_hedge(cause) else ':'} {cause.gist}"


def needs_hedge(cause: Finding) -> bool:
    return cause.confidence == "possible" and not cause.hedged


def occupancy_evidence(run: Run) -> tuple[Evidence, ...]:
    theoretical = run.evidence("theoretical_occupancy_pct")
    if not theoretical and run.theoretical_pct is not None:
        theoretical = (Evidence("Theoretical occupancy", run.theoretical_pct, "%"),)
    return (*theoretical, *run.evidence("achieved_occupancy_pct"))


def distinct(figures: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple({entry.title: entry for entry in figures}.values())
