"""The words for an nsight-python benchmark: what is fastest on each problem."""

from collections import Counter
from collections.abc import Sequence

from ncuinsight.model.contests import Contest, Entrant
from ncuinsight.model.findings import Confidence, Evidence
from ncuinsight.model.quantities import counted, listing, quantity, times
from ncuinsight.model.results import Answer

_MOST_NAMED = 3


def describe_contests(contests: Sequence[Contest], confidence: Confidence) -> Answer:
    decided = [contest for contest in contests if contest.decided]
    if not decided and len(contests) == 1:
        return Answer(f"{_outcome(contests[0])}.", "likely", _next_step(contests), _proof(contests))
    if not decided:
        headline = "No annotation or setting is faster than the next by more than the runs' noise."
        return Answer(headline, "likely", _next_step(contests), _proof(contests))
    return Answer(_headline(contests, decided), confidence, _next_step(contests), _proof(contests))


def _headline(contests: Sequence[Contest], decided: Sequence[Contest]) -> str:
    if len(contests) > _MOST_NAMED:
        return _tally(contests, decided)
    first, *others = contests
    if others and len(decided) == len(contests) and all(_names(other) == _names(first) for other in others):
        return f"{listing([_outcome(first), *(times(other.speedup) + _at(other) for other in others)])}."
    return f"{'; '.join(map(_outcome, contests))}."


def _outcome(contest: Contest) -> str:
    winner, rival = _names(contest)
    if not contest.decided:
        return f"{winner} and {rival} take the same time{_at(contest)}"
    return f"{winner} is {times(contest.speedup)} faster than {rival}{_at(contest)}"


def _tally(contests: Sequence[Contest], decided: Sequence[Contest]) -> str:
    leader = Counter(_names(contest)[0] for contest in decided).most_common(1)[0][0]
    won = [contest for contest in decided if _names(contest)[0] == leader]
    speedups = sorted(contest.speedup for contest in won)
    span = " to ".join(dict.fromkeys((times(speedups[0]), times(speedups[-1]))))
    against = "the worst setting"
    if won[0].rival.annotation != won[0].winner.annotation:
        against = "the next annotation"
    return f"{leader} is fastest on {len(won)} of {counted(len(contests), 'problem')}, by {span} over {against}."


def _names(contest: Contest) -> tuple[str, str]:
    """Of the winner and its rival: their annotations, or their settings where they share one."""
    winner, rival = contest.winner, contest.rival
    if winner.annotation == rival.annotation:
        return winner.settings, rival.settings
    return winner.annotation, rival.annotation


def _next_step(contests: Sequence[Contest]) -> str:
    if len(contests) > 1 and len({_choice(contest) for contest in contests}) == 1:
        return f"Use {_choice(contests[0])} on every problem."
    choices = [
        f"{_choice(contest)}{_at(contest)} ({quantity(contest.winner.duration_ns, 'ns')})"
        for contest in contests[:_MOST_NAMED]
    ]
    rest = ""
    if len(contests) > _MOST_NAMED:
        rest = " The table has the other problems."
    return f"Use {listing(choices)}.{rest}"


def _choice(contest: Contest) -> str:
    if contest.tuned:
        return _name(contest.winner)
    return contest.winner.annotation


def _name(entrant: Entrant) -> str:
    if entrant.settings:
        return f"{entrant.annotation} with {entrant.settings}"
    return entrant.annotation


def _at(contest: Contest) -> str:
    return f" at {contest.problem}" if contest.problem else ""


def _proof(contests: Sequence[Contest]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(f"Time of {name}{_at(contest)}", entrant.duration_ns, "ns")
        for contest in contests[:2]
        for name, entrant in zip(_names(contest), (contest.winner, contest.rival), strict=True)
    )
