"""A history as a page, and the geometry of its charts."""

import math
import re
from collections.abc import Sequence

from ncuinsight.explain import history as words
from ncuinsight.model.history import Gpu, History, Series, Trend, count_shared
from ncuinsight.model.quantities import quantity
from ncuinsight.render import history as texts
from ncuinsight.render.html import fill_page
from ncuinsight.render.plots import Mark, Plot
from ncuinsight.sanitise import clip

_HEADROOM = 1.15
_LEAST_TICK_GAP = 30  # percent of the axis, so that the labels fit a phone
_MOST_TIME_TICKS = 6
_LONGEST_TICK = 10


def to_html(history: History) -> str:
    series = history.series
    return fill_page(
        "history.html.j2",
        history=history,
        series=series,
        texts=texts,
        words=words,
        plots_by_gpu=[(gpu, plot_total(series, gpu)) for gpu in series.gpus],
        sparklines=draw_sparklines,
    )


def plot_total(series: Series, gpu: Gpu) -> Plot:
    """Plot a GPU's whole runs. The runs that brought a lasting slowdown are the chosen marks."""
    times = {run: series.total.times_ns[run] or 0.0 for run in gpu.runs}
    top, places, labels = _HEADROOM * max(times.values()), _place_runs(series), _label_runs(series)
    slowed = {slowdown.run for slowdown in series.slowdowns if slowdown.event}
    marks = [
        Mark(
            places[run],
            100 - 100 * time / top,
            hint=f"{series.runs[run]}: {quantity(time, 'ns')}",
            chosen=run in slowed,
        )
        for run, time in times.items()
    ]
    return Plot(
        x_title=words.order_text(series),
        x_ticks=[(places[run], labels[run]) for run in _choose_labelled(places)],
        y_ticks=[(100 - 100 * tick / top, quantity(tick, "ns") if tick else "0") for tick in _choose_ticks(top)],
        marks=sorted(marks, key=lambda mark: mark.chosen),
        caption="A large mark is a run that brought a lasting slowdown." if slowed & times.keys() else "",
        description="; ".join(mark.hint for mark in marks),
        joined=" ".join(f"{mark.x:.1f},{mark.y:.1f}" for mark in marks),
    )


def _list_days(series: Series) -> list[int] | None:
    """Give each run's day, if all have one, of several, and they rise."""
    days = [date.toordinal() for date in series.dates if date]
    return days if len(days) == len(series.runs) and days == sorted(days) and days[0] < days[-1] else None


def _place_runs(series: Series) -> list[float]:
    """Nightly runs stand at their dates, so that missing nights show. Others are evenly spaced."""
    days = _list_days(series)
    places = days if days and len(set(days)) == len(days) else range(len(series.runs))
    return [100 * (place - places[0]) / (places[-1] - places[0]) for place in places]


def _label_runs(series: Series) -> list[str]:
    """Give each run's date, or else the part of its name that differs from the others."""
    dates = [date for date in series.dates if date]
    if _list_days(series):
        form = "%b %Y" if (dates[-1] - dates[0]).days > 365 else "%d %b"
        return [date.strftime(form).lstrip("0") for date in dates]
    names = [re.findall(r"[^\W_]+|.", name) for name in series.runs]
    start, end = count_shared(names), count_shared(name[::-1] for name in names)
    return [clip("".join(name[start : len(name) - end] or name), _LONGEST_TICK) for name in names]


def _choose_labelled(places: Sequence[float]) -> list[int]:
    """Choose the first run, the latest, and those between that are far enough apart."""
    chosen = [0]
    for run, place in enumerate(places):
        if min(place - places[chosen[-1]], 100 - place) >= _LEAST_TICK_GAP:
            chosen.append(run)
    return [*chosen, len(places) - 1]


def _choose_ticks(top: float) -> list[float]:
    """Space the ticks by 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(top / _MOST_TIME_TICKS))
    step = next(factor * power for factor in (1, 2, 5, 10) if top / (factor * power) <= _MOST_TIME_TICKS)
    return [step * place for place in range(int(top / step) + 1)]


def draw_sparklines(series: Series, trend: Trend) -> list[str]:
    """Give an SVG point list for each GPU, in a box of 100 by 100. It starts at 0, so that noise looks small."""
    times = [time or 0.0 for time in trend.times_ns]
    top, last = max(times), len(times) - 1
    return [
        " ".join(f"{100 * run / last:.1f},{100 - 100 * times[run] / top:.0f}" for run in gpu.runs)
        for gpu in series.gpus
    ]
