"""The spread across ranks and the readings of a few counters, for the terminal, the comment and the page."""

from collections.abc import Iterator

from ncuinsight.explain.counters import describe_reading
from ncuinsight.explain.ranks import describe_spread
from ncuinsight.model.ranks import RankSpread
from ncuinsight.model.report import Results
from ncuinsight.render import labels
from ncuinsight.render.document import Block, Bullets, Paragraph, Strong, Table
from ncuinsight.render.labels import amount
from ncuinsight.render.sections import more, name

RANKS_NOTE = "Other totals in this report add up all the ranks."
RANK_COLUMNS = ("Kernel", "Slowest", "Its time", "Fastest", "Its time", "Spread")
_MOST_KERNELS = 5


def rank_runs(results: Results) -> list[tuple[str, str, list[RankSpread]]]:
    """For each run on several ranks: a title, its sentence, and its kernels unless there is only one."""
    runs = []
    for whole in (spread for spread in results.ranks if spread.kernel is None):
        kernels = [spread for spread in results.ranks if spread.kernel and spread.run == whole.run]
        if len(kernels) == 1 and kernels[0].times == whole.times:
            kernels = []
        runs.append((f"Ranks, {whole.run}" if whole.run else "Ranks", describe_spread(whole), kernels))
    return runs


def rank_cells(spread: RankSpread) -> tuple[str, ...]:
    slowest, fastest = spread.slowest, spread.fastest
    ends = slowest.rank, amount(slowest.total_ns, "ns"), fastest.rank, amount(fastest.total_ns, "ns")
    return *ends, amount(spread.spread_pct, "%")


def readings(results: Results) -> list[tuple[str, str]]:
    """Each reading's sentences, after its kernel's label where there are several kernels."""
    several, kernels = len(results.kernels) > 1, results.kernels
    if results.focus == "sweep" and results.quoted:
        kernels = (results.quoted.before, results.quoted.after)
    return [
        (labels.label(kernel) if several else "", describe_reading(reading))
        for kernel in kernels
        for reading in kernel.counters
    ]


def blocks(results: Results, rows: int) -> Iterator[Block]:
    for title, sentence, kernels in rank_runs(results):
        yield Paragraph([Strong(f"{title}:"), sentence, RANKS_NOTE])
        if shown := kernels[: min(rows, _MOST_KERNELS)]:
            table = [(name(spread.short_name or ""), *rank_cells(spread)) for spread in shown]
            yield Table(RANK_COLUMNS, table, numeric=(2, 4, 5))
            yield from more(kernels, len(shown), "kernel")
    if lines := readings(results):
        yield Bullets([(Strong("Counters:"), *([name(label)] if label else []), text) for label, text in lines[:rows]])
        yield from more(lines, rows, "reading")
