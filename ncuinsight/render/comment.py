"""What a ticket comment says, whatever its markup, and how it is kept within a tracker's limit."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.model.quantities import counted
from ncuinsight.model.report import Results
from ncuinsight.model.results import Answer, Checks, Comparison, KernelResult, Sweep
from ncuinsight.render import contests, facts, labels, observations, opportunities, sections, totals, triage
from ncuinsight.render.document import Block, Bullets, Code, Command, Folded, Heading, Paragraph, Strong, Table
from ncuinsight.sanitise import clip

TITLE = Heading(["ncuinsight"], level=1)
_LONGEST_NOTE = 600
_FEW_PAIRS = 5  # of more, the unchanged ones are only counted
_NAMES = ("Files", "Host", "Command line")


class _Room(Struct, frozen=True):
    """How many rows a table may have, and how many subjects beside the main one get a section."""

    rows: int
    others: int


_ROOMS = (_Room(20, 3), _Room(10, 1), _Room(5, 0), _Room(2, 0))


def fit_comment(
    results: Results,
    write: Callable[[Iterable[Block]], str],
    *,
    private: bool,
    limit: int,
    opening: Sequence[Block] = (),
) -> str:
    """The fullest version that `write` makes into at most `limit` characters. Markup is never cut through."""
    texts = (write([TITLE, *opening, *blocks]) for blocks in _versions(results, private, limit))
    return next((text for text in texts if len(text) <= limit), "")


def _versions(results: Results, private: bool, limit: int) -> Iterator[Iterable[Block]]:
    for room in _ROOMS:
        yield _comment(results, room, private)
    answer, length = results.answer, limit
    warned = ""
    if results.warnings:
        warned = f" and {counted(len(results.warnings), 'warning')}"
    while (length := length // 2) > 1:
        brief = Answer(clip(answer.headline, length), answer.confidence, clip(answer.next_step, length))
        yield [*sections.answer(brief), Paragraph([f"The HTML report has the detail{warned}."])]


def _comment(results: Results, room: _Room, private: bool) -> Iterator[Block]:
    yield from sections.answer(results.answer)
    if results.warnings:
        yield sections.warnings(results.warnings[: room.rows], _LONGEST_NOTE)
        yield from sections.more(results.warnings, room.rows, "warning")
    yield from observations.blocks(results, room.rows)
    if application := results.leading_total:
        yield Heading(["Where the time went"])
        yield from totals.contributions(application, room.rows)
        yield from sections.left_over(replace(results, unmatched=()), room.rows)
        for pair in totals.explained_pairs(results, application, room.others + 1):
            yield from _comparison(pair, results)
        yield _conditions(results, room, private)
        return
    yield from sections.left_over(results, room.rows)
    yield from contests.ranking(results.contests, room.rows)
    parts = {"comparisons": _comparisons, "sweeps": _sweeps, "kernels": _kernels}
    for part in labels.PART_ORDER[results.focus]:
        yield from parts[part](results, room)
    yield _conditions(results, room, private)


def _comparisons(results: Results, room: _Room) -> Iterator[Block]:
    pairs = results.comparisons
    if lone := results.lone_comparison:
        yield from _comparison(lone, results)
    elif pairs:
        yield Heading(["Comparisons"])
        changed = [pair for pair in pairs if pair.outcome != "unchanged"]
        listed = changed if changed and len(pairs) > _FEW_PAIRS else pairs
        yield from sections.comparison_table(listed, room.rows)
        yield from sections.more(pairs, len(listed), "unchanged comparison")
        explained = [pair for pair in pairs if pair.detailed and (pair.causes or pair.changes)]
        for pair in explained[: room.others + (results.focus == "comparison")]:
            yield from _comparison(pair, results)


def _comparison(pair: Comparison, results: Results) -> Iterator[Block]:
    if labels.pair_configuration(pair) and pair.after.origin:
        variant = [f"({labels.pair_configuration(pair)})"]
    else:
        variant = []
    yield Heading(["What happened to", sections.name(labels.pair_name(pair)), *variant])
    yield from sections.runs(pair)
    if pair is not results.quoted:
        yield Paragraph([pair.answer.headline, Strong("Next step:"), pair.answer.next_step])
        yield from sections.command(pair.answer)
    yield from sections.pair_findings(pair, pair.answer, spots=5)
    yield from _further_gains(pair)
    rows = [
        (change.title, *map(Code if change.verbatim else str, (change.before, change.after)))
        for change in pair.differences
    ]
    if rows:
        yield Folded("What changed", [Table(("Setting", "Before", "After"), rows)])
    if accounting := pair.accounting_of_warps:
        yield Folded("Where the gain went", [Paragraph([accounting.summary])])
    yield from _checks(pair.checks, pair.answer)


def _further_gains(pair: Comparison) -> Iterator[Block]:
    """The opportunities of the run that the reader will keep."""
    side, kept = ("before", pair.before) if pair.outcome == "slower" else ("after", pair.after)
    if pair.outcome != "faster":  # only after a change that paid is the next step already that of the kept run
        kept = replace(kept, answer=replace(pair.answer, fix=None))
    if any(entry.pays for entry in kept.opportunities):
        yield Folded(f"What would make the {side} run faster", list(opportunities.passages(kept, rows=3)))


def _sweeps(results: Results, room: _Room) -> Iterator[Block]:
    shown = room.others + (results.focus == "sweep")
    for sweep in results.sweeps[:shown]:
        yield from _sweep(sweep, results.answer, room)
    yield from sections.more(results.sweeps, shown, "sweep")


def _sweep(sweep: Sweep, stated: Answer, room: _Room) -> Iterator[Block]:
    yield Heading(["Sweep of", sections.name(labels.sweep_name(sweep))])
    if sweep.answer != stated:
        yield Paragraph([sweep.answer.headline])
    yield from sections.sweep_table(sweep, room.rows)


def _kernels(results: Results, room: _Room) -> Iterator[Block]:
    if results.ranks_kernels:
        yield Heading(["Where the time goes"])
        yield from triage.overview(results, room.rows)
        yield from triage.shapes(results.triage, room.rows)
        yield from sections.range_table(results, room.rows // 2)
    if results.focus in ("kernel", "application"):
        detailed = [kernel for kernel in results.kernels if kernel.detailed or kernel is results.kernels[0]]
        for kernel in sorted(detailed, key=lambda kernel: -kernel.saving_ns)[: max(room.others, 1)]:
            yield from _kernel(kernel, results.answer)


def _kernel(kernel: KernelResult, stated: Answer) -> Iterator[Block]:
    yield Heading([sections.name(labels.label(kernel))])
    if kernel.answer != stated:
        yield Paragraph(
            [kernel.answer.headline, kernel.answer.occupancy, Strong("Next step:"), kernel.answer.next_step]
        )
        yield from sections.command(kernel.answer)
    yield from opportunities.passages(kernel, rows=4)
    yield from sections.findings(labels.other_findings(kernel), kernel.answer)
    yield from sections.forecast(kernel)
    yield from sections.caveats([kernel])
    if table := list(sections.forecast_table(kernel, rows=5)):
        yield Folded("Forecast at higher occupancy", table)
    if spots := list(sections.hot_spots(kernel.hot_spots)):
        yield Folded("Where warps stall", spots)
    yield from _checks(kernel.checks, kernel.answer)


def _checks(checks: Checks, stated: Answer) -> Iterator[Block]:
    yield from sections.undecided(checks)
    if checks.short_command and not stated.command:
        yield Folded("How to capture the rest", [Command(shlex.join(checks.short_command))])
    if checks.ruled_out:
        yield Folded("Ruled out", list(sections.ruled_out(checks)))


def _conditions(results: Results, room: _Room, private: bool) -> Block:
    stated = {"Files": list(results.sources), **facts.conditions(results, private=private)}
    lines = [
        (
            Strong(f"{title}:"),
            (Code if title in _NAMES else str)(clip("; ".join(values[: room.rows]), _LONGEST_NOTE)),
            "…" if len(values) > room.rows else "",
        )
        for title, values in stated.items()
    ]
    return Folded("Capture conditions", [Bullets(lines)])
