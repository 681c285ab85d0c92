"""Reasons to trust the counters less. Each lowers the confidence of the findings that it touches."""

from collections.abc import Iterable, Iterator, Sequence

from ncuinsight.model.findings import Finding
from ncuinsight.model.quantities import percent, quantity
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import DRAM_BUSY, DRAM_BYTES
from ncuinsight.perf.pair import UNLIKE_REPEATS_PCT
from ncuinsight.perf.run import Run, at_least, below, ratio, within
from ncuinsight.rules.rule import Rule

PASSES_DISAGREE = Threshold(
    1.2,
    "mismatch between replay passes",
    "Warps over issue rate must equal cycles per instruction; each comes from another pass.",
)
L2_FILL_NS = Threshold(
    15_000, "time to fill L2, ns", "Stands in for L2's size where the file lacks it: DRAM fills L2 in about this time."
)
UNWRITTEN = Threshold(0.25, "stores left in L2", "Stores that have not reached DRAM, as a share of its traffic.")
THRESHOLDS = (PASSES_DISAGREE, L2_FILL_NS, UNWRITTEN)


def find_doubts(rule: Rule, finding: Finding, runs: Sequence[Run]) -> Iterable[str]:
    if rule.role in ("launch", "build", "incomparable"):
        return ()
    return dict(doubt for run in runs for doubt in _doubts(rule, finding, run)).values()


def _doubts(rule: Rule, finding: Finding, run: Run) -> Iterator[tuple[str, str]]:
    """Each under a key, so that one which holds for both runs is said once."""
    hit_rate = run.get("l2_hit_rate_pct")
    if finding.unit == "l2" and hit_rate is not None and hit_rate > 100.5:
        yield "hit rate", f"The L2 hit rate reads {percent(hit_rate)}: hits and requests come from different passes."
    if finding.stalls and _passes_disagree(run):
        yield "passes", "The replay passes disagree with each other, so the kernel does not run alike every time."
    if at_least(run.spread_pct, UNLIKE_REPEATS_PCT):
        yield "repeats", "The launches differ widely in time, and these counters are those of just one of them."
    waits_on_dram = finding.unit == "dram" or (rule.role == "wants-warps" and "long_scoreboard" in finding.stalls)
    if waits_on_dram and run.launch.capture.cache_control != "none" and _fits_in_l2(run):
        yield (
            "cold",
            "The data fits in L2, which ncu empties before each pass; the real program may find it there. "
            "Check with --cache-control=none.",
        )
    if waits_on_dram and (unwritten := _unwritten_bytes(run)):
        yield (
            "stores",
            f"{quantity(unwritten, 'byte')} of stores were still in L2 at the end, so DRAM looks idler than it "
            "would in a longer run.",
        )


def _passes_disagree(run: Run) -> bool:
    implied = run.per("warps_per_scheduler", "issue_active_pct", 100)
    agreement = ratio(implied, run.get("cycles_per_instruction"))
    readable = at_least(run.get("issue_active_pct"), 1)  # two printed decimals say too little below that
    return readable and agreement is not None and not within(agreement, PASSES_DISAGREE)


def _fits_in_l2(run: Run) -> bool:
    if not at_least(run.get("dram_throughput_pct"), 5):
        return False
    share = run.per(DRAM_BYTES, "l2_size_bytes")
    if share is None:
        return below(run.get(DRAM_BUSY), L2_FILL_NS)
    return share < 1


def _unwritten_bytes(run: Run) -> float | None:
    if not run.has("l1_to_l2_bytes", "dram_write_bytes", "l2_size_bytes", DRAM_BYTES):
        return None
    unwritten = run["l1_to_l2_bytes"] - run["dram_write_bytes"]
    if UNWRITTEN * run[DRAM_BYTES] < unwritten < run["l2_size_bytes"]:
        return unwritten
    return None
