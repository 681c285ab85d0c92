"""The page: one file that needs neither a network nor JavaScript."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256

from markupsafe import Markup

from ncuinsight.explain.changes import edit_summary
from ncuinsight.explain.limits import limit_text
from ncuinsight.explain.opportunities import title_of
from ncuinsight.explain.reasons import way_text
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.quantities import span_text
from ncuinsight.model.report import Results
from ncuinsight.model.results import KernelResult
from ncuinsight.model.roofs import roof_text
from ncuinsight.perf.roofs import NEARLY_FULL
from ncuinsight.render import (
    bars,
    contests,
    counters,
    facts,
    forecast,
    glossary,
    labels,
    observations,
    opportunities,
    plots,
    sums,
    totals,
    triage,
    workings,
)
from ncuinsight.render.roofline import plot_roofline
from ncuinsight.render.source import Listing, align, list_source
from ncuinsight.render.templating import asset, environment
from ncuinsight.render.timeline import chart_timeline
from ncuinsight.rules import RULES_BY_ID

_MOST_INSTRUCTIONS = 1000  # that a page lists, which keeps it small enough to attach
_MOST_SHARERS = 10  # of those
_STYLES = ("report", "charts", "source", "totals", "triage")
_FRAME = Markup(
    '<iframe title="ncuinsight report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width:100%;height:760px;border:0;resize:vertical"></iframe>'
)


def to_html(results: Results, *, private: bool = False, source_text: bool = True) -> str:
    """`private` adds host names and command lines; without `source_text`, no source line or instruction is shown."""
    places = {id(kernel): place for place, kernel in enumerate(results.kernels, 1)}
    rows = {id(shape): row for row, total in enumerate(results.triage.kernels, 1) for shape in total.shapes}

    roles = _roles(results)

    def anchor(kernel: KernelResult) -> str:
        if kernel.detailed and id(kernel) in places:
            return f"kernel-{places[id(kernel)]}"
        return ""

    def row_of(kernel: KernelResult) -> str:
        """The place of its kernel in the table of an application."""
        if id(kernel) in rows:
            return f"row-{rows[id(kernel)]}"
        return ""

    listings: dict[int, Listing | None] = {}

    def source_of(kernel: KernelResult) -> Listing | None:
        if id(kernel) not in listings:
            most = _MOST_INSTRUCTIONS // min(len(results.kernels), _MOST_SHARERS)
            listings[id(kernel)] = list_source(kernel, with_text=source_text, most_instructions=most)
        return listings[id(kernel)]

    return fill_page(
        "report.html.j2",
        results=results,
        conditions=facts.conditions(results, private=private),
        source_text=source_text,
        source_of=source_of,
        align=align,
        language_of=language_of,
        anchor=anchor,
        row_of=row_of,
        role_of=lambda kernel: roles.get(id(kernel), ""),
        in_run_order=lambda kernels: _in_run_order(kernels, results),
    )


def fill_page(template: str, **values: object) -> str:
    """Fill a page's template, which also gets the styles, the script and the helpers that all pages share."""
    script = asset("report.js")
    return (
        environment()
        .get_template(template)
        .render(
            rules=RULES_BY_ID,
            say=labels,
            plots=plots,
            bars=bars,
            fixes=opportunities,
            working=workings,
            roof_text=roof_text,
            forecast=forecast,
            title_of=title_of,
            edit_summary=edit_summary,
            way_text=way_text,
            limit_text=limit_text,
            plot_roofline=plot_roofline,
            behind=counters,
            adding=sums,
            chart_timeline=chart_timeline,
            nearly_full=NEARLY_FULL,
            span_text=span_text,
            totals=totals,
            observations=observations,
            breakdown=triage,
            lag=contests.lag,
            glossary=glossary.TERMS,
            launch_facts=facts.launch_facts,
            style=Markup().join(asset(f"{name}.css") for name in _STYLES),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            **values,
        )
    )


def to_notebook(results: Results) -> str:
    return frame_page(to_html(results))


def frame_page(page: str) -> str:
    """Put a page in a frame, which keeps its styles and the notebook's apart."""
    return str(_FRAME.format(page))


def _roles(results: Results) -> dict[int, str]:
    """What the input measured of each run, which its card shows in place of a forecast from that run alone."""
    roles: dict[int, str] = {}
    for pair in results.comparisons:
        roles |= {id(pair.before): "before", id(pair.after): f"after: {labels.outcome(pair)}"}
    for sweep in results.sweeps:
        roles |= {id(point.kernel): labels.standing(sweep, point) for point in sweep.points}
    return roles


def _in_run_order(kernels: Iterable[KernelResult], results: Results) -> list[KernelResult]:
    """An application's as in its table, a sweep's by rising warps, each before ahead of its after, then the rest."""
    runs = triage.in_table_order(results.triage) if results.ranks_kernels else []
    runs += [point.kernel for sweep in results.sweeps for point in sweep.points]
    runs += [kernel for pair in results.comparisons for kernel in (pair.before, pair.after)]
    places = {key: place for place, key in enumerate(dict.fromkeys(map(id, runs)))}
    return sorted(kernels, key=lambda kernel: places.get(id(kernel), len(places)))
