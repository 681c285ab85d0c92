"""Kernel time over a series of runs. A run is known by its place in the series."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from ncuinsight.model.profile import Notice
from ncuinsight.model.report import Results
from ncuinsight.model.results import Answer
from ncuinsight.model.totals import Application

Direction = Literal["slower", "faster", "steady", "added", "removed"]
OrderBasis = Literal["capture-times", "dates", "numbers", "words", "file-times", "given"]
# The names or the user say otherwise; the names can be read in another way; they say nothing.
OrderDoubt = Literal["contradicted", "ambiguous", "unknown"]


def count_shared(names: Iterable[Sequence[Hashable]]) -> int:
    """Count the first parts that all the runs' names have in common."""
    return sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False)))


class Order(Struct, frozen=True):
    """What the order of the runs rests on."""

    basis: OrderBasis
    doubt: OrderDoubt | None = None
    overruled: bool = False  # someone had listed them in another order


class Shift(Struct, frozen=True):
    """A change of level, first seen in `run`: a step if it was whole at once, else a drift that goes on to `until`.

    The times are the typical ones on each side. `lasting_ns` is the part of a rise that no later level took back.
    """

    run: int
    until: int
    before_ns: float
    after_ns: float
    lasting_ns: float

    @property
    def delta_ns(self) -> float:
        return self.after_ns - self.before_ns


class Trend(Struct, frozen=True):
    """One time in every run. `first_ns` and `last_ns` are the typical ones at each end."""

    times_ns: tuple[float | None, ...]  # None where the run lacks the kernel
    first_ns: float
    last_ns: float
    direction: Direction
    steps: tuple[Shift, ...]
    drifts: tuple[Shift, ...]
    spikes: tuple[int, ...]  # single runs that stand out from those on both sides
    least_step_pct: float  # a smaller change in one run could be noise

    @property
    def delta_ns(self) -> float:
        return self.last_ns - self.first_ns


class Gpu(Struct, frozen=True):
    """The whole runs of one branch on one kind of GPU. A run is only ever set against others of these."""

    name: str
    runs: tuple[int, ...]
    total: Trend


class KernelHistory(Struct, frozen=True):
    names: tuple[str, ...]  # every name that it had, the latest last
    short_name: str
    launches: tuple[float, ...]
    trend: Trend


class Event(Struct, frozen=True):
    """A run at which the total, a kernel or a rank stepped. `comparison` sets the runs from there against earlier."""

    run: int
    previous: int  # the whole run before it, on its GPU
    total: Shift | None
    kernels: Mapping[int, Shift]  # by their places, the largest step first
    ranks: Mapping[str, Shift]
    comparison: Results
    reason: Answer  # the comparison's answer without its sentence on the total

    @property
    def application(self) -> Application:
        assert self.comparison.application is not None  # every run has durations
        return self.comparison.application

    @property
    def delta_ns(self) -> float:
        """The total's step; if it has none, that of the kernels together."""
        steps = [self.total] if self.total else self.kernels.values()
        return sum(step.delta_ns for step in steps) if steps else self.application.delta_ns


class LastingSlowdown(Struct, frozen=True):
    """Time that was lost from `run` to `until`, and that the latest run still takes. A drift has no `event`."""

    run: int
    until: int
    lasting_ns: float
    kernel: int | None  # the place of the one that lost most
    rank: str | None  # or the file of each run, where few lost time
    event: Event | None


class Series(Struct, frozen=True):
    """All that is known of the runs. With several GPUs, a trend's ends are those of the one that fared worst."""

    runs: tuple[str, ...]
    dates: tuple[datetime | None, ...]
    order: Order
    incomplete: tuple[int, ...]  # runs that are shown, and that no level rests on
    unread_latest: str | None  # a run later than all of these, which could not be read
    branches: tuple[str, ...]  # where the names show several series side by side
    gpus: tuple[Gpu, ...]
    total: Trend
    kernels: tuple[KernelHistory, ...]  # by the size of their change, then by their time
    events: tuple[Event, ...]  # in the order of the runs
    slowdowns: tuple[LastingSlowdown, ...]  # the largest first
    suspects: tuple[int, ...]  # kernels that are slower in an incomplete latest run
    other_conditions: bool  # the clocks or ncu's settings changed along the way

    @property
    def other_events(self) -> list[Event]:
        """The gains, and the losses that were undone."""
        lasting = {slowdown.run for slowdown in self.slowdowns if slowdown.event}
        return [event for event in self.events if event.run not in lasting]


class History(Struct, frozen=True):
    series: Series
    answer: Answer
    warnings: tuple[Notice, ...]
