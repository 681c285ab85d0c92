"""An application's total and its contributions: passages for the comment and the terminal, and the waterfall."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from ncuinsight.explain import totals as words
from ncuinsight.model.quantities import counted, quantity
from ncuinsight.model.report import Results
from ncuinsight.model.results import Comparison
from ncuinsight.model.totals import Application, Contribution
from ncuinsight.render import labels, sections
from ncuinsight.render.bars import Bar, Chart, Row
from ncuinsight.render.document import Block, Bullets, Paragraph, Strong

_MOST_BARS = 10
_MOST_EXPLAINED = 3
_WORTH_EXPLAINING = 0.05  # of the largest contribution


def main_pair(results: Results, entry: Contribution) -> Comparison | None:
    """Give the comparison that explains a contribution, unless that came from the launches or from a fusion."""
    if entry.comparison is None or entry.regrouping is not None:
        return None
    if entry.change in ("slower", "faster"):
        return results.comparisons[entry.comparison]
    return None


def cause(results: Results, entry: Contribution) -> str:
    pair = main_pair(results, entry)
    if pair and words.name_says_more(entry, pair):
        return f"gained {entry.new_operations}"
    if pair is None or not (pair.causes or pair.decision.edit):
        return ""
    return labels.main_cause(pair) + ("?" if (pair.decision.edit or pair.causes[0]).confidence == "possible" else "")


def pairing_note(entry: Contribution) -> str:
    if entry.former_short_name is None:
        return ""
    return f"was {entry.former_short_name}; paired by {words.basis_text(entry.paired_by)}"


def contributions(application: Application, rows: int) -> Iterator[Block]:
    """Yield the changed kernels, with a row for all the others so that the column adds up, and how they were paired."""
    shown = application.changed[:rows]
    if shown:
        table: list[Sequence[str]] = [
            (sections.name(entry.short_name), *_figures([entry]), words.change_text(application, entry))
            for entry in shown
        ]
        if rest := _leave_out(application, shown):
            table.append((_name_rest(rest), *_figures(rest), ""))
        header = ("Kernel", "Change", "By count", "Per launch", "Launches", "What")
        yield sections.filled_table(header, table, numeric=(1, 2, 3, 4))
    notes: list[Sequence[str]] = [
        (Strong(f"{regrouping.kind.capitalize()}:"), words.regrouping_sentence(application, regrouping))
        for regrouping in application.regroupings[:rows]
    ]
    notes += [
        (
            Strong("Renamed:"),
            sections.name(entry.former_short_name),
            "to",
            sections.name(entry.short_name),
            f"(paired by {words.basis_text(entry.paired_by)})",
        )
        for entry in shown
        if entry.former_short_name and entry.regrouping is None
    ]
    if notes:
        yield Bullets(notes)
    yield Paragraph([words.noise_note(application)])


def explained_pairs(results: Results, application: Application, most: int = _MOST_EXPLAINED) -> list[Comparison]:
    """List the pairs whose causes to show: those behind the largest contributions, and one that the answer quotes."""
    entries = [entry for entry in (application.main, *application.changed) if entry]
    least_ns = _WORTH_EXPLAINING * max((abs(entry.delta_ns) for entry in entries), default=0)
    entries = [entry for entry in entries if abs(entry.delta_ns) >= least_ns]
    quoted = words.find_quoted_pair(application, results.comparisons)
    if (application.doubt and application.doubt.kind == "all-alike") or application.is_like_a_rerun:
        entries = []
    behind = [(entry, pair) for entry in entries if (pair := main_pair(results, entry))]
    changed = [pair for entry, pair in behind if pair.outcome != "unchanged" and not words.name_says_more(entry, pair)]
    return list({id(pair): pair for pair in (quoted, *changed) if pair}.values())[:most]


def causes(results: Results, application: Application) -> Iterator[Block]:
    """Yield the findings on the main pair, and a line on each of the next."""
    for place, pair in enumerate(explained_pairs(results, application)):
        if pair is not words.find_quoted_pair(application, results.comparisons):
            yield Paragraph([Strong(f"{labels.label(pair.after)}:"), pair.answer.headline])
        if place == 0:
            yield from sections.pair_findings(pair, results.answer, spots=3)
        if place == 0 and results.answer.asks_for_capture:
            yield from sections.undecided(pair.checks)


def waterfall(application: Application) -> Chart | None:
    """Draw each bar from where the one above it ends. The axis spans the changes, since they may be small."""
    shown = application.changed[:_MOST_BARS]
    if not shown:
        return None
    steps = [(entry.short_name, words.change_text(application, entry), entry.delta_ns) for entry in shown]
    if rest := _leave_out(application, shown):
        steps.append(("", _name_rest(rest), sum(entry.delta_ns for entry in rest)))
    levels = list(accumulate((delta for _, _, delta in steps), initial=0.0))
    low, span = min(levels), (max(levels) - min(levels)) or 1.0

    def bar(kind: str, start: float, end: float) -> list[Bar]:
        return [Bar(kind, 100 * abs(end - start) / span, 100 * (min(start, end) - low) / span, -100 * low / span)]

    rows = [
        Row(title, words.signed(delta), bar("loss" if delta > 0 else "gain", start, start + delta), code=name)
        for (name, title, delta), start in zip(steps, levels, strict=False)
    ]
    rows.append(Row("Total", words.signed(application.delta_ns), bar("after", 0, levels[-1]), strong=True))
    ends = (quantity(time, "ns") for time in (application.before_ns, application.after_ns))
    return Chart(rows, "From {} to {}, kernel by kernel.".format(*ends))


def _leave_out(application: Application, shown: Sequence[Contribution]) -> list[Contribution]:
    taken = set(map(id, shown))
    return [entry for entry in application.contributions if id(entry) not in taken]


def _name_rest(rest: Sequence[Contribution]) -> str:
    kind = "other"
    if all(entry.change == "unchanged" for entry in rest):
        kind = "unchanged"
    return counted(len(rest), f"{kind} kernel")


def _figures(entries: Sequence[Contribution]) -> tuple[str, ...]:
    """Split the change only where the number of launches has a part in it."""
    delta = sum(entry.delta_ns for entry in entries)
    by_count = sum(entry.from_launches_ns for entry in entries)
    counts = (sum(entry.before_launches for entry in entries), sum(entry.after_launches for entry in entries))
    split = (words.signed(by_count), words.signed(delta - by_count)) if by_count else ("", "")
    return words.signed(delta), *split, words.launches_text(*counts)
