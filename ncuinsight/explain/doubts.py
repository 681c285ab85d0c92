"""The words for what keeps two captures from comparing, each with what would settle it."""

from collections.abc import Sequence

from ncuinsight.model.names.short import short_names
from ncuinsight.model.quantities import listing, percent
from ncuinsight.model.totals import CaptureDoubt, DoubtKind, Excess

_MOST_NAMED = 3
_DECLARE = "--fused BEFORE AFTER or --removed REGEX"
_DOUBTS: dict[DoubtKind, tuple[str, str]] = {
    "other-conditions": (
        "the GPU, its clocks or ncu's cache setting differ",
        "Profile both versions on one GPU, with the same --clock-control and --cache-control.",
    ),
    "other-input": (
        "the two runs seem to have done different amounts of work",
        "Profile both versions on the same input. If you did, name the kernels that do one job with --pair.",
    ),
    "incomplete": (
        "the {side} capture is incomplete",
        "Mend what the warnings name, and capture the {side} version again, whole.",
    ),
    "missing-rank": (
        "the {side} capture lacks ranks or numbered files that the other has",
        "Capture every rank on both sides. If the files are repeated runs, name them run1, run2 and so on.",
    ),
    "other-span": (
        "the {side} capture has fewer launches of the same kernels",
        "Capture the same steps on both sides. If launches went on purpose, say so with --removed REGEX.",
    ),
    "ends-early": (
        "the {side} capture may be cut short or filtered: it lacks {lacking}",
        "Check --launch-count, the kernel filter and that the program finished. If kernels went on purpose, say so "
        f"with {_DECLARE}.",
    ),
    "all-alike": (
        "nearly every kernel changed by about the same factor",
        "Look for what they share: the GPU's clocks and temperature, another process on it, ncu's --clock-control "
        "and --cache-control, the driver, or the compiler and its flags.",
    ),
}
_READINGS = {
    "noise": (
        "{plain}, within its noise of {noise}",
        "These captures cannot hold so tight a limit: give several runs of each side, or raise the limit.",
    ),
    "runs": (
        "run by run, {what} changed by between {low} and {high}",
        "Capture more runs on a GPU that nothing else uses. If the files are ranks, name them rank0, rank1 and so on.",
    ),
    "clock": (
        "the clock differs: {what} changed by {change} in time, and by {other} in cycles",
        "Profile both versions with --clock-control=base.",
    ),
    "launches": (
        "some launches of {what} are slower: {high} in all, and {change} for the median one",
        "Capture again; if the slow launches are cold starts, pass over them with --launch-skip.",
    ),
    "median": (
        "the median launch of {what} changed by {high}, though the mean one by {change}",
        "Capture again; if the long launches are cold starts, pass over them with --launch-skip.",
    ),
    "removed": (
        "{what} changed by {high} without the saving from launches that went or do less work",
        f"If that work went on purpose, say so with {_DECLARE}.",
    ),
    "replaced": (
        "{what} may stand for {former}, and then changed by up to {high}",
        f"Say what became of the kernels that went, with --pair BEFORE AFTER, {_DECLARE}.",
    ),
    "work": (
        "{plain}, in launches of another size",
        "Profile both versions on the same input. If you did, name the two with --pair.",
    ),
}


def list_names(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[: _MOST_NAMED - 1])} and {len(names) - _MOST_NAMED + 1} more kernels"
    return listing(names)


def describe_doubt(doubt: CaptureDoubt) -> tuple[str, str]:
    """Give a clause that states the doubt, and the step that would settle it."""
    lacking = list_names(list(short_names(doubt.lacking).values())) if doubt.lacking else ""
    sign, step = _DOUBTS[doubt.kind]
    side = "first" if doubt.side == "before" else "second"
    return sign.format(side=side, lacking=lacking), step.format(side=side)


def describe_excess(excess: Excess) -> tuple[str, str]:
    """Give a clause that states the slowdown and why it is unsure, and the step that would settle it."""
    slowdown = excess.slowdown
    what, former = (list_names(names) if names else "the total" for names in (slowdown.after, slowdown.before))
    than = "" if what == former else f" than {former}"
    if slowdown.rank:
        what += f" on {slowdown.rank}"
    plain = f"{what} take{'' if len(slowdown.after) > 1 else 's'} {percent(slowdown.pct)} longer{than}"
    if excess.unsure is None:
        return plain, f"Compare the captures of {slowdown.rank} by themselves." if slowdown.rank else ""
    found = (slowdown.pct,) if excess.unsure == "noise" else slowdown.readings[excess.unsure]
    sign, step = _READINGS[excess.unsure]
    other = max(found, key=lambda pct: abs(pct - slowdown.pct))
    changes = {"change": slowdown.pct, "low": min(found), "high": max(found), "other": other}
    figures = {name: f"{'-' if pct < 0 else '+'}{percent(round(abs(pct), 1))}" for name, pct in changes.items()}
    return sign.format(what=what, former=former, plain=plain, noise=percent(slowdown.noise_pct), **figures), step
