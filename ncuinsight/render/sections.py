"""The passages from which the comment and the terminal view are put together."""

import re
import shlex
from collections.abc import Iterator, Sequence

from ncuinsight.explain.changes import edit_summary
from ncuinsight.explain.opportunities import title_of
from ncuinsight.explain.reasons import way_text
from ncuinsight.model.estimates import Limit
from ncuinsight.model.findings import Evidence, Finding
from ncuinsight.model.profile import Notice
from ncuinsight.model.quantities import counted, in_sentence, listing, percent, roughly
from ncuinsight.model.report import Results
from ncuinsight.model.results import Answer, Checks, Comparison, HotSpot, KernelResult, Sweep
from ncuinsight.render import labels
from ncuinsight.render.document import Block, Bullets, Code, Command, Paragraph, Strong, Table
from ncuinsight.render.forecast import curve
from ncuinsight.render.labels import amount
from ncuinsight.sanitise import clip

_LONGEST_NAME = 200
_MOST_UNCHECKED = 5


def name(text: str) -> Code:
    return Code(clip(text, _LONGEST_NAME))


def more(items: Sequence[object], shown: int, noun: str) -> Iterator[Block]:
    """Owns up to what a list leaves out."""
    if len(items) > shown:
        yield Paragraph([f"And {counted(len(items) - shown, f'more {noun}')}, in the HTML and JSON reports."])


def answer(answer: Answer) -> Iterator[Block]:
    yield Paragraph([Strong(answer.headline)])
    if answer.occupancy:
        yield Paragraph([answer.occupancy])
    yield Paragraph([Strong("Confidence:"), answer.confidence])
    if answer.next_step:
        yield Paragraph([Strong("Next step:"), answer.next_step])
    yield from command(answer)
    yield from evidence(answer.proof)


def command(asking: Answer) -> Iterator[Block]:
    if asking.command:
        yield Command(shlex.join(asking.command))


def runs(pair: Comparison) -> Iterator[Block]:
    """Which run is the before, and which the after."""
    before, after = labels.pair_runs(pair)
    if before and after and (before.lower(), after.lower()) != ("before", "after"):
        yield Paragraph([Strong("Before:"), name(before), "→", Strong("After:"), name(after)])


def evidence(figures: Sequence[Evidence]) -> Iterator[Block]:
    if figures and all(figure.before is not None for figure in figures):
        rows = [(item.title, amount(item.before, item.unit), amount(item.value, item.unit)) for item in figures]
        yield Table(("Evidence", "Before", "After"), rows, numeric=(1, 2))
    elif figures:
        yield Table(("Evidence", "Value"), [(item.title, labels.evidence_value(item)) for item in figures], (1,))


def findings(found: Sequence[Finding], stated: Answer) -> Iterator[Block]:
    """Each finding, without the advice that `stated` has already given."""
    lines = [
        (
            Strong(f"{labels.finding_title(finding)} ({finding.confidence}):"),
            finding.summary,
            *finding.doubts,
            labels.shown_advice(finding, stated),
        )
        for finding in found
    ]
    if lines:
        yield Bullets(lines)


def hot_spots(spots: Sequence[HotSpot], title: str = "Hot spot") -> Iterator[Block]:
    if spots:
        rows = [(name(labels.place(spot)), percent(spot.share_pct), labels.stall_text(spot)) for spot in spots]
        yield Table((title, "Samples", "Of these"), rows, numeric=(1,))


def pair_findings(pair: Comparison, stated: Answer, spots: int) -> Iterator[Block]:
    """What was changed, unless the headline has said it; why that had its effect; and where the later run stalls."""
    in_the_headline = pair.decision.edit or pair.outcome == "unchanged" or pair.is_about_occupancy
    if len(pair.changes) > 1 or not in_the_headline:
        yield from changes(pair)
    yield from findings(labels.other_causes(pair), stated)
    yield from hot_spots(pair.hot_spots[:spots], "Hot spot after the change")


def changes(pair: Comparison) -> Iterator[Block]:
    if lines := [(Strong(f"{title_of(edit.fix)}:"), edit_summary(edit, pair)) for edit in pair.changes]:
        yield Bullets(lines)


def forecast(kernel: KernelResult) -> Iterator[Block]:
    """What backs the verdict, beyond the headline and the findings."""
    notes = [labels.estimates(kernel), labels.in_flight(kernel)]
    if any(notes):
        yield Paragraph(notes)


def forecast_table(kernel: KernelResult, rows: int) -> Iterator[Block]:
    """The steps above the present occupancy: the first few, and the last."""
    forecast, present = kernel.forecast, kernel.occupancy.warps_per_sm if kernel.occupancy else 0
    higher = [point for point in curve(kernel) if point.warps_per_sm > present]
    landings = list({point.step.needs: point for point in higher}.values())  # one cut may add several blocks
    chosen = [point for point in higher if point in (*landings[: rows - 1], higher[-1])]
    if chosen and not (kernel.overruled or forecast.obstacle == Limit("grid")):
        caps = [forecast.cap_for(point.warps_per_sm) for point in chosen]
        table: list[tuple[str, ...]] = [
            (
                str(point.warps_per_sm),
                percent(point.step.theoretical_pct),
                roughly(point.speedup),
                labels.band(point),
                way_text(point),
            )
            for point in chosen
        ]
        headings: tuple[str, ...] = ("Warps per SM", "Occupancy", "Same code", "Range", "Needs")
        if any(caps):
            headings += ("With that cap",)
            table = [(*row, roughly(cap.speedup) if cap else "") for row, cap in zip(table, caps, strict=True)]
        yield Table(headings, table, numeric=(0, 1, 2, 5))


def caveats(kernels: Sequence[KernelResult]) -> Iterator[Block]:
    """Those that every forecast shares."""
    found = [kernel.caveats for kernel in kernels if kernel.caveats]
    if shared := [caveat for caveat in next(iter(found), ()) if all(caveat in others for others in found)]:
        yield Paragraph(shared)


def undecided(checks: Checks) -> Iterator[Block]:
    if checks.undecided:
        titles = [in_sentence(labels.rule_title(entry.rule)) for entry in checks.undecided]
        if len(titles) > _MOST_UNCHECKED:
            titles[_MOST_UNCHECKED - 1 :] = [f"{len(titles) - _MOST_UNCHECKED + 1} other causes"]
        yield Paragraph([Strong("Cannot tell from this capture:"), f"{listing(titles)}."])


def ruled_out(checks: Checks) -> Iterator[Block]:
    if checks.ruled_out:
        yield Bullets([(Strong(f"{labels.rule_title(entry.rule)}:"), entry.reason) for entry in checks.ruled_out])


def range_table(results: Results, rows: int) -> Iterator[Block]:
    table = [
        (name(total.name), amount(total.total_ns, "ns"), percent(total.share_pct), name(total.kernels[0][0].short_name))
        for total in results.ranges[:rows]
    ]
    if table:
        yield Table(("NVTX range", "Time", "Share", "Largest kernel"), table, numeric=(1, 2))
        yield from more(results.ranges, rows, "range")


def comparison_table(comparisons: Sequence[Comparison], rows: int) -> Iterator[Block]:
    table = [
        (
            name(labels.pair_name(pair)),
            labels.pair_occupancy(pair),
            f"{labels.duration(pair.before)} → {labels.duration(pair.after)}",
            labels.outcome(pair),
            labels.main_cause(pair),
        )
        for pair in comparisons[:rows]
    ]
    yield Table(("Kernel", "Occupancy", "Duration", "Outcome", "Main cause"), table)
    yield from more(comparisons, rows, "comparison")


def sweep_table(sweep: Sweep, rows: int) -> Iterator[Block]:
    """The first points, and those that the answer names."""
    named = (sweep.explained.before, sweep.explained.after)
    table = [
        (
            name(", ".join(names)) if names else "",
            str(point.warps_per_sm),
            labels.occupancy(point.kernel),
            amount(point.duration_ns, "ns"),
            labels.standing(sweep, point),
            point.kernel.bottleneck if point.kernel.loads else "",
        )
        for place, (point, names) in enumerate(zip(sweep.points, labels.point_names(sweep), strict=True))
        if place < rows or any(point.kernel is kernel for kernel in named)
    ]
    yield filled_table(("Run", "Warps per SM", "Occupancy", "Duration", "Standing", "Limited by"), table, (1, 2, 3))
    yield from more(sweep.points, len(table), "point")


def sweep_reason(sweep: Sweep) -> Iterator[Block]:
    if causes := labels.other_causes(sweep.explained):
        yield from runs(sweep.explained)
        yield from findings(causes[:1], sweep.explained.answer)


def filled_table(header: Sequence[str], rows: Sequence[Sequence[str]], numeric: tuple[int, ...]) -> Table:
    """A table without the columns that are empty throughout."""
    kept = [place for place in range(len(header)) if any(row[place] not in ("", labels.MISSING) for row in rows)]
    aligned = tuple(column for column, place in enumerate(kept) if place in numeric)
    return Table([header[place] for place in kept], [[row[place] for place in kept] for row in rows], aligned)


def left_over(results: Results, rows: int) -> Iterator[Block]:
    """Launches that failed, and kernels that only one side of a comparison has."""
    lines = [
        *((Strong("Failed launch:"), name(launch.kernel), "in", name(launch.source)) for launch in results.failed),
        *((Strong(f"Only {entry.side}:"), name(labels.label(entry.kernel))) for entry in results.unmatched),
    ]
    if lines:
        yield Bullets(lines[:rows])
        yield from more(lines, rows, "such kernel")


def warnings(notices: Sequence[Notice], longest: int) -> Bullets:
    return Bullets([(Strong("Warning:"), *message(notice.message, longest)) for notice in notices])


def message(text: str, longest: int) -> list[str]:
    """Messages put commands in backticks."""
    first, *parts = re.split(r"`([^`]+)`([.,;:)]*)", clip(text, longest))
    pieces = [first]
    for words, stop, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        pieces += [code := Code(words), after]
        code.stop = stop
    return pieces
