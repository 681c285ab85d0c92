"""An nsight-python benchmark's ranking, for the terminal and the comment."""

from collections.abc import Iterator, Sequence

from ncuinsight.model.contests import Contest, Entrant
from ncuinsight.model.quantities import times
from ncuinsight.render import labels
from ncuinsight.render.document import Block, Table
from ncuinsight.render.sections import more, name


def lag(contest: Contest, entrant: Entrant) -> str:
    """How an entrant stands against the fastest."""
    if entrant is contest.winner:
        return "fastest"
    ratio = times(entrant.duration_ns / contest.winner.duration_ns)
    return "same speed" if ratio == "1x" else f"{ratio} slower"


def ranking(contests: Sequence[Contest], rows: int) -> Iterator[Block]:
    """Every entrant if they fit, and else each problem's winner and rival."""
    everyone = [(contest, entrant) for contest in contests for entrant in contest.entrants]
    shown = everyone
    if len(everyone) > rows:
        shown = [(contest, entrant) for contest in contests for entrant in (contest.winner, contest.rival)][:rows]
    table = [
        (
            _given(contest.problem),
            _given(entrant.annotation),
            _given(entrant.settings),
            labels.amount(entrant.duration_ns, "ns"),
            lag(contest, entrant),
        )
        for contest, entrant in shown
    ]
    if table:
        headings = ("Problem", "Run", "Settings", "Duration", "Standing")
        kept = [at for at in range(len(headings)) if any(row[at] != labels.MISSING for row in table)]
        cells = [tuple(row[at] for at in kept) for row in table]
        yield Table(tuple(headings[at] for at in kept), cells, numeric=(len(kept) - 2,))
        yield from more(everyone, len(shown), "timing")


def _given(text: str) -> str:
    return name(text) if text else labels.MISSING
