"""Decides the CI gates of `compare`: pass, fail or cannot tell."""

from collections.abc import Iterable, Iterator

from ncuinsight.model.totals import BY_CHANCE_PCT, Application, Excess, Gate, Slowdown


def decide(application: Application | None, kernel_pct: float | None, total_pct: float | None) -> Gate:
    """Fail if a slowdown is over its limit by every reading; pass only if none is by any, and nothing is in doubt.

    Where only the number of launches is in doubt, each launch still compares.
    """
    if application is None:
        return Gate("cannot-tell")
    doubt = application.doubt
    if doubt and doubt.kind in ("other-conditions", "other-input"):
        return Gate("cannot-tell", doubt=doubt)
    if doubt and (
        doubt.kind == "all-alike" or (doubt.kind == "other-span" and total_pct is None and not doubt.lacking)
    ):
        doubt = None
    excesses: list[Excess] = []
    if total_pct is not None and application.outcome != "incomparable":
        excesses += _find_excesses(application.totals, total_pct)
    if kernel_pct is not None:
        excesses += _find_excesses(application.slowdowns, kernel_pct)
    excesses.sort(key=lambda excess: (excess.unsure is not None, bool(excess.slowdown.after), -excess.slowdown.pct))
    if any(excess.unsure is None for excess in excesses):
        return Gate("fail", tuple(excesses), doubt)
    if excesses or doubt or not application.slowdowns:
        return Gate("cannot-tell", tuple(excesses), doubt)
    return Gate("pass")


def find_hidden(totals: Iterable[Slowdown], change_pct: float) -> Excess | None:
    """Find the rank or the reading that is clearly worse than the total, so that no answer reassures past it."""
    excesses = _find_excesses(totals, max(change_pct, 0) + BY_CHANCE_PCT)
    return max(excesses, key=lambda excess: excess.slowdown.pct, default=None)


def _find_excesses(slowdowns: Iterable[Slowdown], limit_pct: float) -> Iterator[Excess]:
    for slowdown in slowdowns:
        bound = max(limit_pct, slowdown.least_pct)
        over = slowdown.pct > bound
        against = [
            reading for reading, found in slowdown.readings.items() if any((pct > bound) != over for pct in found)
        ]
        if against:
            yield Excess(slowdown, limit_pct, against[0])
        elif over:
            yield Excess(slowdown, limit_pct, "noise" if slowdown.pct <= round(slowdown.noise_pct, 6) else None)
