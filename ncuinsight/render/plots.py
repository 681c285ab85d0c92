"""Geometry for the charts with axes. Places are percentages, so that a plot stretches and its text does not."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from string import ascii_uppercase

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.explain.opportunities import speedup_text
from ncuinsight.model.forecast import WhatIf
from ncuinsight.model.occupancy import Curve
from ncuinsight.model.opportunities import OCCUPANCY_FIXES
from ncuinsight.model.quantities import number, percent, quantity, roughly, speed_change, times
from ncuinsight.model.results import Comparison, KernelResult, Sweep
from ncuinsight.perf.way import best_way
from ncuinsight.render import forecast, labels

_MOST_TICKS = 6
_HEADROOM = 1.15
_RESOURCES = {
    "registers": ("Registers per thread", "", 64),
    "shared-memory": ("Shared memory per block", "byte", None),
    "block-size": ("Threads per block", "", 256),
}


class Mark(Struct, frozen=True):
    x: float
    y: float
    label: str = ""
    hint: str = ""
    above: bool = False  # the label's place
    centred: bool = False
    chosen: bool = False


class Plot(Struct, frozen=True):
    """`line`, `band`, `ideal` and `joined` are SVG point lists. `description` gives every figure in words."""

    x_title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    marks: Sequence[Mark]
    caption: str
    description: str
    line: str = ""
    band: str = ""
    ideal: str = ""
    joined: str = ""
    roof: Mark | None = None
    ways: Sequence[tuple[str, Mark]] = ()  # each register cap and block size with its costs, under its fix's name
    x_notes: Sequence[tuple[float, str]] = ()  # a second scale, under the first
    runs: Sequence[tuple[str, str]] = ()  # each mark's label, and the run that it stands for


class _Frame(Struct, frozen=True):
    right: float
    top: float

    def at(self, x: float, y: float) -> tuple[float, float]:
        return 100 * x / self.right, 100 - 100 * y / self.top

    def path(self, points: Iterable[tuple[float, float]]) -> str:
        return " ".join("{:.1f},{:.1f}".format(*self.at(*point)) for point in points)


class _Measured(Struct, frozen=True):
    warps: int
    speedup: float
    label: str = ""
    name: str = ""
    chosen: bool = False


def kernel_speed(kernel: KernelResult) -> Plot | None:
    if kernel.occupancy is None or len(forecast.curve(kernel)) < 2:
        return None
    here = _Measured(kernel.occupancy.warps_per_sm, 1.0, "this run", kernel.origin)
    achieved = kernel.launch.get("achieved_warps_per_sm")
    caption = f"The forecast for unchanged code, against the {here.warps} warps that fit an SM now"
    caption += f"; this run averaged {number(achieved)}." if achieved else "."
    ways = forecast.what_if(kernel)
    if kernel.answer.fix in ("fewer-warps", "less-shared-memory"):
        ways += filter(None, [best_way(kernel.forecast, kernel.answer.fix)])
    if ways:
        caption += " Each square or diamond is a real way to get there, with what it costs."
    return _speed(kernel, [here], caption, forecast.curve(kernel), ways)


def comparison_speed(pair: Comparison) -> Plot | None:
    before, after = pair.before.occupancy, pair.after.occupancy
    if not (before and after and before.warps_per_sm and pair.speedup and pair.is_about_occupancy):
        return None
    caption = f"From {before.warps_per_sm} warps per SM to {after.warps_per_sm}: {speed_change(pair.speedup)}."
    if pair.before.forecast.verdict != "low-by-design":
        points = pair.before.forecast_alone.points
    else:
        points = ()
    if point := next((point for point in points if point.warps_per_sm == after.warps_per_sm), None):
        caption += f" The band is what the earlier run alone forecasts for unchanged code: {labels.band(point)}."
    names = labels.pair_runs(pair)
    measured = [
        _Measured(before.warps_per_sm, 1.0, "before", names[0]),
        _Measured(after.warps_per_sm, pair.speedup, "after", names[1]),
    ]
    fewest = min(before.warps_per_sm, after.warps_per_sm)
    shown = [one for one in points if point and one.warps_per_sm >= fewest]
    return _speed(pair.before, measured, caption, shown)


def sweep_speed(sweep: Sweep) -> Plot:
    choice = sweep.choice
    measured = [
        _Measured(point.warps_per_sm, choice.duration_ns / point.duration_ns, tag, ", ".join(names), point is choice)
        for point, tag, names in zip(sweep.points, point_tags(sweep), labels.point_names(sweep), strict=True)
    ]
    caption = f"Each run's speed against that of the one to use, at {choice.warps_per_sm} warps per SM."
    plot = _speed(choice.kernel, measured, caption, ())
    one_curve = len({run.warps for run in measured}) == len(measured)
    return replace(plot, marks=_without_overprint(plot.marks), joined=plot.joined if one_curve else "", runs=())


def point_tags(sweep: Sweep) -> list[str]:
    """A letter that ties each point to its row of the table, where the points have names and are few."""
    if len(sweep.points) > len(ascii_uppercase) or not any(labels.point_names(sweep)):
        return [""] * len(sweep.points)
    return list(ascii_uppercase[: len(sweep.points)])


def _without_overprint(marks: Sequence[Mark]) -> list[Mark]:
    """Letters go above their points, and are left out where a narrow screen has no space. The chosen one stays."""
    placed: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (not mark.chosen, mark.y)):
        crowded = any(abs(mark.x - other.x) < 6 and abs(mark.y - other.y) < 10 for other in placed if other.label)
        placed.append(replace(mark, label="" if crowded else mark.label, above=True, centred=True))
    return placed[::-1]


def _way_mark(frame: _Frame, way: WhatIf, kernel: KernelResult) -> Mark:
    """Only the best way of a fix has a label, as block sizes crowd at the same warps; or only the next step."""
    name, advised = labels.way_name(way), kernel.answer.fix
    label = name if forecast.is_advised(way, kernel) else ""
    if label and advised in OCCUPANCY_FIXES:
        label = "next step" if way.fix == advised else ""
    hint = f"{name}, {way.warps_per_sm} warps per SM: {speedup_text(way.estimate)}"
    place = frame.at(way.warps_per_sm, way.speedup)
    return Mark(*place, label, hint, not way.max_registers, chosen=bool(label) and way.fix == advised)


def _speed(
    base: KernelResult,
    measured: Sequence[_Measured],
    caption: str,
    points: Sequence[WhatIf],
    ways: Sequence[WhatIf] = (),
) -> Plot:
    """Speed relative to `base` against resident warps, with the forecast `points`, their roof and the real `ways`."""
    most = base.occupancy.max_warps if base.occupancy else 0
    right = max(most, 4 * math.ceil(max(run.warps for run in measured) / 4))
    fastest = max(measured, key=lambda run: run.speedup)
    highest = max([fastest.speedup, *(point.estimate.high for point in points), *(way.speedup for way in ways)])
    more_fit = any(point.warps_per_sm > measured[0].warps for point in points)
    roof = base.forecast.roof_speedup if more_fit else None
    # Far above the rest, it would flatten them. Below a measured run, it is not that run's roof.
    if roof and not fastest.speedup <= roof <= 1.6 * highest:
        roof = None
    frame = _Frame(right, _HEADROOM * max(highest, roof or 0))
    first = measured[0]
    reach = min(right, frame.top * first.warps / first.speedup)
    told = [f"measured {times(run.speedup)} at {run.warps} warps" for run in measured]
    told += [f"forecast {roughly(point.speedup)} at {point.warps_per_sm} warps" for point in points]
    told += [f"{roughly(way.speedup)} with {labels.way_name(way)}" for way in ways]
    marks = [
        Mark(
            *frame.at(run.warps, run.speedup),
            label=run.label,
            hint=f"{run.name + ', ' if run.name else ''}{run.warps} warps per SM: {times(run.speedup)}",
            above=run is fastest and len(measured) > 1,
            chosen=run.chosen,
        )
        for run in measured
    ]
    roof_side = 0 if fastest.warps > right / 2 else right
    return Plot(
        x_title="Warps per SM, and occupancy" if right == most else "Warps per SM",
        x_ticks=[(x, f"{right * x / 100:g}") for x in range(0, 101, 25)],
        x_notes=[(x, f"{x}%") for x in range(25, 101, 25) if right == most],
        y_ticks=[(frame.at(0, y)[1], f"{y:g}x" if y else "0") for y in _multiples(_round_step(frame.top), frame.top)],
        marks=marks,
        ways=[(way.fix or "", _way_mark(frame, way, base)) for way in ways],
        runs=[(run.label, run.name) for run in measured],
        caption=caption,
        description=f"Speed against warps per SM: {'; '.join(told)}.",
        line=frame.path((point.warps_per_sm, point.speedup) for point in points),
        band=frame.path(
            [(p.warps_per_sm, p.estimate.high) for p in points]
            + [(p.warps_per_sm, p.estimate.low) for p in points[::-1]]
        ),
        ideal=frame.path([(0, 0), (reach, first.speedup * reach / max(first.warps, 1))]),
        joined=frame.path((run.warps, run.speedup) for run in measured) if len(measured) > 1 else "",
        roof=Mark(*frame.at(roof_side, roof), f"roof, {roughly(roof)}") if roof else None,
    )


def occupancy_curve(curve: Curve) -> Plot:
    title, unit, step = _RESOURCES[curve.resource]
    last = max(curve.points[-1][0], curve.here[0], 1)
    step = step or 2 ** math.ceil(math.log2(max(last, 4096) / 4))
    frame = _Frame(step * math.ceil(last / step), 100)
    corners = [corner for (x, y), (following, _) in pairwise(curve.points) for corner in ((x, y), (following, y))]
    changes = [curve.points[0], *(after for before, after in pairwise(curve.points) if after[1] != before[1])]
    here = f"{quantity(curve.here[0], unit)}: {percent(curve.here[1])}"
    return Plot(
        x_title=title,
        x_ticks=[
            (frame.at(x, 0)[0], f"{x / 1024:g}K" if unit and x else f"{x:g}") for x in _multiples(step, frame.right)
        ],
        y_ticks=[(100 - y, f"{y}%") for y in (0, 50, 100)],
        marks=[Mark(*frame.at(*curve.here), "this run", here)],
        caption=f"{title}: {quantity(curve.here[0], unit)}. {_gain_text(curve, unit)}",
        description=f"Occupancy against {title.lower()}: "
        + "; ".join(f"{percent(y)} from {quantity(x, unit)}" for x, y in changes),
        line=frame.path([*corners, curve.points[-1]]),
    )


def _gain_text(curve: Curve, unit: str) -> str:
    if curve.nearest_gain is None:
        return "Changing only this adds no occupancy."
    x, y = curve.nearest_gain
    return f"With {x:,}{' bytes' if unit else ''}, occupancy would be {percent(y)}."


def _round_step(extent: float) -> float:
    power = 10.0 ** math.floor(math.log10(extent / _MOST_TICKS))
    return next(power * factor for factor in (1, 2, 2.5, 5, 10) if extent / (power * factor) <= _MOST_TICKS + 1e-9)


def _multiples(step: float, end: float) -> list[float]:
    return [step * n for n in range(int(end / step + 1e-9) + 1)]
