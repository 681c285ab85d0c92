"""A launch's course over time, where it has a tail or phases."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ncuinsight.model.quantities import in_sentence
from ncuinsight.model.results import KernelResult

_TITLES = {"sms": "SMs with work", "issue": "Instruction issue", "l2": "L2", "dram": "DRAM"}
_NOTABLE_SHARE = 0.15  # of the duration; every launch starts and drains
_LOW = 0.6  # of a series' busiest stretch
_BUSY_PCT = 30


class Course(NamedTuple):
    caption: str
    series: Mapping[str, Sequence[float]]


def chart_timeline(kernel: KernelResult) -> Course | None:
    """None where the launch runs level, as its averages then tell all."""
    series = kernel.launch.table.timelines if kernel.launch.table else {}
    for key, title in _TITLES.items():
        values = series.get(key, ())
        high = sorted(values)[-round(_NOTABLE_SHARE * len(values))] if values else 0  # a brief peak is no phase
        if high < _BUSY_PCT:
            continue
        share = sum(value < _LOW * high for value in values) / len(values)
        if share >= _NOTABLE_SHARE:
            subject = "the number of SMs with work" if key == "sms" else f"the load on {in_sentence(title)}"
            caption = f"For {share:.0%} of the launch, {subject} is under {_LOW:.0%} of what it is at its busiest."
            return Course(caption, {_TITLES[name]: series[name] for name in _TITLES if name in series})
    return None
