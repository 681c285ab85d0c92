"""Geometry for the bar charts, which the page draws in CSS. Places are percentages of the track."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.model.catalogue import STALL_TITLES
from ncuinsight.model.estimates import UnitLoad
from ncuinsight.model.quantities import capitalised, in_sentence, number, percent, times
from ncuinsight.model.results import Accounting, KernelResult
from ncuinsight.model.roofs import roof_text
from ncuinsight.render import labels
from ncuinsight.render.counters import behind_load

_MOST_STALLS = 5
_MOST_UNITS = 5
_HEADLINES = {"compute_throughput_pct": "Compute (SM)", "memory_throughput_pct": "Memory system"}
_NOT_REPORTED = "n/a"
_SMALLEST_STEP = math.log(1.02)


class Bar(Struct, frozen=True):
    """`kind` is a CSS class; `tick` marks a roof, or 1x in the waterfall."""

    kind: str
    width: float
    start: float = 0.0
    tick: float | None = None


class Row(Struct, frozen=True):
    title: str
    value: str
    bars: Sequence[Bar]
    code: str = ""
    strong: bool = False
    keys: Sequence[str] = ()  # of the counters behind it
    note: str = ""


class Chart(Struct, frozen=True):
    rows: Sequence[Row]
    caption: str
    ticks: Sequence[tuple[float, str]] = ()  # a scale under the last track


def waterfall(accounting: Accounting) -> Chart:
    """On a log scale, where factors add: each bar starts where the one above it ends."""
    factors = accounting.factors
    levels = list(accumulate((math.log(factor.speedup) for factor in factors), initial=0.0))
    low, span = min(levels), max(max(levels) - min(levels), math.log(1.25))

    def bar(kind: str, start: float, end: float) -> list[Bar]:
        return [Bar(kind, 100 * abs(end - start) / span, 100 * (min(start, end) - low) / span, -100 * low / span)]

    rows = [
        Row(
            f"Expected from {in_sentence(factors[0].title)}",
            times(factors[0].speedup),
            bar("before", 0, levels[1]),
            strong=True,
        )
    ]
    for factor, start, end in zip(factors[1:], levels[1:], levels[2:], strict=False):
        kind = "gain" if factor.speedup > 1 else "loss"
        if abs(end - start) >= _SMALLEST_STEP:
            rows.append(Row(capitalised(factor.title), _as_factor(factor.speedup), bar(kind, start, end)))
    rows.append(Row("Measured", times(math.exp(levels[-1])), bar("after", 0, levels[-1]), strong=True))
    return Chart(rows, accounting.summary)


def _as_factor(speedup: float) -> str:
    return f"{'×' if speedup >= 1 else '÷'} {times(max(speedup, 1 / speedup)).removesuffix('x')}"


def stalls(*kernels: KernelResult) -> Chart | None:
    """The largest waits of one run, or of a before and an after."""
    runs = [{key: cycles for key, cycles in kernel.launch.stalls.items() if key != "selected"} for kernel in kernels]
    peaks = {key: max(run.get(key, 0) for run in runs) for key in STALL_TITLES if any(run.get(key) for run in runs)}
    if not peaks or not all(runs):
        return None
    reasons = sorted(peaks, key=lambda key: -peaks[key])[:_MOST_STALLS]
    longest = peaks[reasons[0]]
    rows = [
        Row(
            labels.stall_title(key),
            " → ".join(_cycles(run.get(key)) for run in runs),
            [Bar(kind, 100 * run.get(key, 0) / longest) for kind, run in zip(_kinds(runs), runs, strict=True)],
            code=key,
            keys=[f"stall_{key}"],
        )
        for key in reasons
    ]
    return Chart(rows, _stall_caption(runs, reasons))


def _cycles(value: float | None) -> str:
    if value is None:
        return _NOT_REPORTED
    return number(round(value, 2))


def _stall_caption(runs: Sequence[Mapping[str, float]], reasons: Sequence[str]) -> str:
    before, after = runs[0], runs[-1]
    changes = {key: abs(after[key] - before[key]) for key in reasons if key in before and key in after}
    if not any(changes.values()):
        longest = max(after, key=after.__getitem__)
        return f"Warps wait longest for {STALL_TITLES[longest]}: {_cycles(after[longest])} cycles per instruction."
    key = max(changes, key=changes.__getitem__)
    figures = f"from {_cycles(before[key])} to {_cycles(after[key])} cycles per instruction"
    return f"The wait for {STALL_TITLES[key]} changed most: {figures}."


def units(*kernels: KernelResult) -> Chart | None:
    """Each unit's load against its roof, for one run or for a before and an after."""
    fullest = [kernel.loads[0] for kernel in kernels if kernel.loads]
    if not kernels[-1].loads:
        return None
    pairs = [[_find_like(load, kernel) for kernel in kernels] for load in kernels[-1].loads]
    pairs.sort(key=lambda loads: -max(load.fullness for load in loads if load))
    rows = [_unit_row(loads, kernels) for loads in pairs if any(load and load.fullness >= 0.01 for load in loads)]
    return Chart(rows[:_MOST_UNITS], _unit_caption(fullest)) if rows else None


def _find_like(load: UnitLoad, kernel: KernelResult) -> UnitLoad | None:
    """Find the same unit in this run, or else the headline figure that stands in for it."""
    if same := next((one for one in kernel.loads if one.unit == load.unit), None):
        return same
    headline = kernel.launch.get(load.key) if load.key in _HEADLINES else None
    if headline is None:
        return None
    return replace(load, title=_HEADLINES[load.key], load_pct=headline, roof_pct=math.inf)


def _unit_row(loads: Sequence[UnitLoad | None], kernels: Sequence[KernelResult]) -> Row:
    known = [(kind, load, run) for kind, load, run in zip(_kinds(loads), loads, kernels, strict=True) if load]
    roofs = [(kind, load) for kind, load, _ in known if load.roof_pct < math.inf]
    return Row(
        " → ".join(dict.fromkeys(load.title for _, load, _ in known)),
        " → ".join(percent(load.load_pct) if load else _NOT_REPORTED for load in loads),
        [
            Bar(kind, min(load.load_pct, 100), tick=min(load.roof_pct, 100) if (kind, load) in roofs else None)
            for kind, load, _ in known
        ],
        keys=[key for _, load, run in known for key in behind_load(load, run)],
        note=f"Roof: {' → '.join(dict.fromkeys(roof_text(load) for _, load in roofs))}.",
    )


def _unit_caption(fullest: Sequence[UnitLoad]) -> str:
    first, last = fullest[0], fullest[-1]
    title, load = last.name, percent(last.load_pct)
    if len(fullest) == 1:
        return f"Nearest its roof: {title}, at {load} of its peak. That roof is {roof_text(last)}."
    if first.unit == last.unit:
        caption = f"Nearest its roof: {title}, at {percent(first.load_pct)} of its peak before and {load} after."
    else:
        caption = f"Nearest its roof: {first.name} before ({percent(first.load_pct)}), {title} after ({load})."
    sides = zip(_kinds(fullest), fullest, strict=True)
    return caption + "".join(
        f" The roof {side} is {roof_text(one)}." for side, one in sides if one.measured or one.inferred
    )


def _kinds(runs: Sequence[object]) -> Sequence[str]:
    return ("before", "after")[-len(runs) :]
