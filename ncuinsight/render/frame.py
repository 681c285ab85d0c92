"""A report as a pandas table, with a row for each kernel entry."""

import pandas as pd

from ncuinsight.model.names.families import family_of
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.report import Results
from ncuinsight.model.results import KernelResult

_FIGURES = ("duration_ns", "total_ns", "share_pct", "fix_saving_ns", "speedup", "low", "high")
_OCCUPANCIES = ("theoretical_occupancy_pct", "achieved_occupancy_pct")


def to_frame(results: Results) -> pd.DataFrame:
    """The index is each entry's `id` in the JSON report."""
    frame = pd.DataFrame([_row(kernel) for kernel in results.kernels]).rename_axis("id")
    if results.application:
        before = {id(pair.before) for pair in results.comparisons}
        before |= {id(entry.kernel) for entry in results.unmatched if entry.side == "before"}
        frame.insert(0, "side", ["before" if id(kernel) in before else "after" for kernel in results.kernels])
    return frame.astype(dict.fromkeys((*_FIGURES, *_OCCUPANCIES), float))


def _row(kernel: KernelResult) -> dict[str, object]:
    launch = kernel.launch
    return {
        "short_name": kernel.short_name,
        "configuration": kernel.configuration,
        "family": family_of(launch.kernel),
        "language": language_of(launch),
        "launches": kernel.launches,
        "duration_ns": launch.get("duration_ns"),
        "total_ns": kernel.total_ns,
        "share_pct": kernel.share_pct,
        "bottleneck": kernel.bottleneck,
        "theoretical_occupancy_pct": kernel.theoretical_pct,
        "achieved_occupancy_pct": launch.get("achieved_occupancy_pct"),
        "verdict": kernel.forecast.verdict,
        "confidence": kernel.answer.confidence,
        **_best_opportunity(kernel),
        "fix_saving_ns": kernel.saving_ns,
        "headline": kernel.answer.headline,
        "next_step": kernel.answer.next_step,
        "source": launch.source,
        "kernel": launch.kernel,
    }


def _best_opportunity(kernel: KernelResult) -> dict[str, object]:
    """The fix behind `saving_ns`, with its speedup and range."""
    decision = kernel.decision
    if decision.estimate is None or not kernel.saving_ns:
        return dict.fromkeys(("fix", "speedup", "low", "high"))
    fix = decision.fix or "more-occupancy"
    if decision.action == "fix-together" and kernel.together:
        fix = "+".join(kernel.together.fixes)
    return {"fix": fix, **{name: getattr(decision.estimate, name) for name in ("speedup", "low", "high")}}
