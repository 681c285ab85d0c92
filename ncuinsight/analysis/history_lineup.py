"""Picks the usable runs of a history, and lines them up in time and by GPU."""

import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.analysis.history_gpus import sort_by_gpu
from ncuinsight.analysis.history_order import Clues, find_branches, find_dates, put_in_order
from ncuinsight.analysis.history_runs import ENDINGS, RunFiles, count_shared_folders, name_runs
from ncuinsight.analysis.pairing.matching import bucket
from ncuinsight.analysis.reruns import pool_reruns
from ncuinsight.analysis.selection import Selection, select
from ncuinsight.errors import InputError, UnrelatedInput
from ncuinsight.model.history import Order
from ncuinsight.model.profile import Notice

_MOST_STRAYS_NAMED = 10


class Lineup(Struct, frozen=True):
    """The usable runs, the oldest first. `by_gpu` holds their places, for each GPU and branch."""

    names: tuple[str, ...]
    selections: Sequence[Selection]
    dates: tuple[datetime | None, ...]
    branches: Sequence[str]
    by_gpu: Sequence[Sequence[int]]
    order: Order
    unread_latest: str | None
    warnings: Sequence[Notice]


def arrange_runs(runs: Sequence[RunFiles], kernel: str | None, *, listed: bool, keep_order: bool) -> Lineup:
    """Raises InputError if fewer than two runs are usable."""
    usable, errors = dict[int, Selection](), dict[int, InputError]()
    names = name_runs(runs, listed=listed)
    for run, files in enumerate(runs):
        try:
            usable[run] = _select_timed(files, kernel, names[run])
        except InputError as error:
            errors[run] = error
    if len(usable) < 2:
        cause = InputError(
            ", ".join(names) or "input", "a history takes two runs or more", "name each, or their folder"
        )
        raise next((error for error in errors.values() if listed or not usable), cause)
    hidden = count_shared_folders([runs[run] for run in usable])
    clues = [files.list_clues(hidden) for files in runs]
    places, order, gpus = list(usable), Order("given"), sort_by_gpu(usable)
    keep_order |= len({run.path for run in runs}) < len(runs)  # no shell or folder gives a file twice
    branches = dict.fromkeys(usable, "")
    if not keep_order:
        stems = [ENDINGS.sub("", names[run]) for run in usable]
        named = dict(zip(usable, find_branches(stems), strict=True))
        apart = [found for gpu in gpus for found in bucket(gpu, named.__getitem__).values()]
        if len(apart) > len(gpus):
            gpus, branches = apart, named
        places, order = _order_by_gpu(clues, gpus, listed=listed)
    patterns = {_blank_numbers(runs[run]) for run in usable}
    lost = [
        run for run in errors if not isinstance(errors[run], UnrelatedInput) or _blank_numbers(runs[run]) in patterns
    ]
    strays = [errors[run] for run in errors.keys() - lost]
    latest = _find_latest(clues, places, lost, listed=listed, keep_order=keep_order)
    at = {run: place for place, run in enumerate(places)}
    return Lineup(
        names=tuple(names[run] for run in places),
        selections=[usable[run] for run in places],
        dates=tuple(find_dates([clues[run] for run in places])),
        branches=[branches[run] for run in places],
        by_gpu=sorted(sorted(at[run] for run in gpu) for gpu in gpus),
        order=order,
        unread_latest=names[latest] if latest in errors else None,
        warnings=[
            *(Notice("unreadable", f"The run {names[run]} is left out. {errors[run]}") for run in lost),
            *(Notice("unreadable", str(error), stray=True) for error in strays[:_MOST_STRAYS_NAMED]),
            *(notice for run in places for notice in usable[run].profile.warnings if notice.code != "same-capture"),
        ],
    )


def _select_timed(run: RunFiles, kernel: str | None, name: str) -> Selection:
    if isinstance(run.content, InputError):
        raise run.content
    selection = select(run.content, kernel)
    if not any(group.total_ns for group in selection.groups):
        raise InputError(name, "its launches have no durations", "capture it with ncu's default sections")
    return pool_reruns(selection)


def _order_by_gpu(clues: Sequence[Clues], gpus: Sequence[Sequence[int]], *, listed: bool) -> tuple[list[int], Order]:
    """Names such as h100_night1 and a100_night1 order only the runs of each GPU, which is all that a trend needs."""

    def arrange(runs: Sequence[int]) -> tuple[list[int], Order]:
        places, order = put_in_order([clues[run] for run in runs], listed=listed)
        return [runs[place] for place in places], order

    together = arrange(sorted(run for gpu in gpus for run in gpu))
    if together[1].doubt and len(gpus) > 1 and min(map(len, gpus)) > 1:
        apart = [arrange(gpu) for gpu in gpus]
        if not any(order.doubt for _, order in apart):
            return [run for runs, _ in apart for run in runs], apart[0][1]
    return together


def _blank_numbers(run: RunFiles) -> str:
    return re.sub(r"\d+", "", run.path[-1])


def _find_latest(
    clues: Sequence[Clues], places: Sequence[int], lost: Sequence[int], *, listed: bool, keep_order: bool
) -> int:
    """Find the latest run, counting those that could not be read, which have only their names to go by."""
    if not lost:
        return places[-1]
    runs = sorted([*places, *lost])
    if keep_order:
        return runs[-1]
    return runs[put_in_order([replace(clues[run], captured=None) for run in runs], listed=listed)[0][-1]]
