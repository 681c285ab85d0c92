"""A launch's course over time, where the answer rests on it."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ncuinsight.fixes import more_blocks
from ncuinsight.model.quantities import in_sentence, percent
from ncuinsight.model.results import KernelResult

_TITLES = {"sms": "SMs with work", "issue": "Instruction issue", "l2": "L2", "dram": "DRAM"}
_NOTABLE_SHARE = 0.15  # of the duration; every launch starts and drains
_LOW = 0.6  # of a series' busiest stretch


class Course(NamedTuple):
    caption: str
    series: Mapping[str, Sequence[float]]


def chart_timeline(kernel: KernelResult) -> Course | None:
    """Chart the launch if the answer blames idle SMs, or a unit whose average hides phases."""
    series = kernel.launch.table.timelines if kernel.launch.table else {}
    cause = kernel.decision.cause
    caption = None
    if "sms" in series and more_blocks.ID in (kernel.answer.fix, *(finding.fix for finding in kernel.findings)):
        caption = _describe_phases(series["sms"], "the number of SMs with work") or _describe_idle_sms(series["sms"])
    elif cause and cause.unit and cause.unit in series:
        caption = _describe_phases(series[cause.unit], f"the load on {in_sentence(_TITLES[cause.unit])}")
    return Course(caption, {_TITLES[key]: series[key] for key in _TITLES if key in series}) if caption else None


def _describe_phases(values: Sequence[float], subject: str) -> str | None:
    high = sorted(values)[-round(_NOTABLE_SHARE * len(values))]  # a brief peak is no phase
    share = fmean(value < _LOW * high for value in values)
    if share < _NOTABLE_SHARE:
        return None
    return f"For {share:.0%} of the launch, {subject} is under {_LOW:.0%} of what it is at its busiest."


def _describe_idle_sms(busy_pct: Sequence[float]) -> str | None:
    mean = fmean(busy_pct)
    return f"On average, {percent(mean)} of the SMs have work." if mean < 100 * (1 - _NOTABLE_SHARE) else None
