"""Decides the CI gates of `compare`: pass, fail or cannot tell."""

from ncuinsight.model.totals import Application, Gate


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
    limits = [(application.slowdowns, kernel_pct)]
    if application.outcome != "incomparable":
        limits.insert(0, (application.totals, total_pct))
    found = (one.find_excess(pct) for slowdowns, pct in limits if pct is not None for one in slowdowns)
    excesses = list(filter(None, found))
    excesses.sort(key=lambda excess: (excess.unsure is not None, bool(excess.slowdown.after), -excess.slowdown.pct))
    if any(excess.unsure is None for excess in excesses):
        return Gate("fail", tuple(excesses), doubt)
    if excesses or doubt or not application.slowdowns:
        return Gate("cannot-tell", tuple(excesses), doubt)
    return Gate("pass")
