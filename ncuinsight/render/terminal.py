"""The short answer, for a terminal or a pipe."""

from collections.abc import Iterable, Iterator, Sequence

import click
from msgspec.structs import replace
from rich.console import RenderableType
from rich.text import Text

from ncuinsight.model.report import Results
from ncuinsight.model.results import KernelResult
from ncuinsight.render import contests, labels, observations, opportunities, sections, totals, triage
from ncuinsight.render.console import columns, hanging, lay_out, plain
from ncuinsight.render.document import Block, Bullets, Command, Folded, Heading, Line, Paragraph, Strong, Table
from ncuinsight.sanitise import clip

_FEWEST_ROWS = 10
_LONGEST_QUOTE = 200
_GAP = 2
_NARROWEST_WRAP = 24


def to_text(results: Results, *, colour: bool = False, width: int = 100, source_text: bool = True) -> str:
    """Warnings are left to the caller, since they belong on standard error."""
    return write(_content(results, source_text), colour=colour, width=width)


def write(blocks: Iterable[Block], *, colour: bool, width: int) -> str:
    text = "\n".join(lay_out([part], width) for block in blocks for part in _block(block, width))
    return text if colour else click.unstyle(text)


def _content(results: Results, source_text: bool) -> Iterator[Block]:
    rows = max(_FEWEST_ROWS, sum(kernel.detailed for kernel in results.kernels))
    yield Heading(["ncuinsight", "·", labels.subject(results)], level=1)
    if results.sides:
        yield from sections.runs(results.sides)
    yield from sections.answer(results.answer)
    if source_text and results.focus == "kernel" and results.kernels:
        yield from _quote(results.kernels[0])
    yield from observations.blocks(results, rows)
    if application := results.leading_total:
        yield from totals.contributions(application, rows)
        yield from totals.causes(results, application)
        yield from sections.left_over(replace(results, unmatched=()), rows)
        return
    if results.contests:
        yield from contests.ranking(results.contests, 2 * rows)
    elif results.focus == "comparison" and results.comparisons:
        pair = results.comparisons[0]
        yield from sections.pair_findings(pair, results.answer, spots=3)
        yield from sections.undecided(pair.checks)
    elif results.focus == "kernel" and results.kernels:
        yield from _kernel(results.kernels[0])
    if results.ranks_kernels:
        yield from triage.overview(results, rows)
        yield from sections.range_table(results, rows // 2)
        yield from sections.caveats(results.kernels)
        if results.answer.asks_for_capture:
            yield from sections.undecided(triage.missing_checks(results))
    for sweep in results.sweeps[:rows]:
        if sweep.answer != results.answer:
            yield Paragraph([Strong(f"Sweep of {labels.sweep_name(sweep)}:"), sweep.answer.headline])
        yield from sections.sweep_table(sweep, 2 * rows)
        if sweep.explained is results.quoted:
            yield from sections.sweep_reason(sweep)
    yield from sections.more(results.sweeps, rows, "sweep")
    pairs = results.comparisons_outside_sweeps
    if len(pairs) > (results.focus == "comparison") and not results.contests:
        yield from sections.comparison_table(pairs, rows)
    yield from sections.left_over(results, rows)


def _quote(kernel: KernelResult) -> Iterator[Block]:
    """Show the line that the next step is about."""
    lead = kernel.decision.opportunity
    if lead and lead.locations and (text := lead.locations[0].source_text):
        yield Paragraph([Strong(f"{labels.place(lead.locations[0])}:"), clip(text, _LONGEST_QUOTE)])


def _kernel(kernel: KernelResult) -> Iterator[Block]:
    yield from opportunities.passages(kernel, rows=3)
    yield from sections.findings(labels.other_findings(kernel), kernel.answer)
    yield from sections.forecast(kernel)
    if kernel.forecast.best:
        yield from sections.forecast_table(kernel, rows=3)
    if not any(entry.locations for entry in kernel.opportunities):
        yield from sections.hot_spots(kernel.hot_spots[:3])
    yield from sections.caveats([kernel])
    yield from sections.undecided(kernel.checks)


def _block(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Heading(line):
            yield plain(clip(" ".join(line), width), "dim")
        case Paragraph(line):
            yield _line(line)
        case Bullets(lines):
            yield hanging((("-", _line(line)) for line in lines), 2)
        case Table() if _least_width(block) > width:
            yield hanging((("-", _line(_labelled(block.header, row))) for row in block.rows), 2)
        case Table():
            yield columns(block.header, block.rows, block.numeric)
        case Command(text):
            yield Text.assemble("  ", plain(text, "cyan"), no_wrap=True)  # so that it can be pasted
        case Folded(_, blocks):
            for inner in blocks:
                yield from _block(inner, width)


def _line(line: Line) -> Text:
    pieces = [plain(" ".join(piece.split()), "bold" if isinstance(piece, Strong) else "") for piece in line if piece]
    return Text(" ").join(pieces)


def _least_width(table: Table) -> int:
    """With one column of words wrapped. A table that needs more than there is reads better as a list."""
    *others, widest = sorted(max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    return sum(others) + _GAP * len(others) + min(widest, _NARROWEST_WRAP)


def _labelled(header: Sequence[str], row: Sequence[str]) -> Line:
    first, *others = (f"{title}: {cell}" for title, cell in zip(header, row, strict=True) if cell)
    return [Strong(f"{first};"), "; ".join(others)]
