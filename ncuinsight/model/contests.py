"""An nsight-python benchmark: for each problem, the annotations and settings that were timed on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from ncuinsight.model.results import KernelResult


class Entrant(Struct, frozen=True):
    """One annotation with one choice of settings. `duration_ns` is the median over its runs of all its kernels."""

    annotation: str
    settings: str
    duration_ns: float
    noise_pct: float  # the difference in time that its runs' spread could make
    kernels: tuple[KernelResult, ...]  # the largest first


class Contest(Struct, frozen=True):
    """`entrants` are by time. `rival` is the fastest of another annotation than the first's, or else the slowest."""

    problem: str
    entrants: tuple[Entrant, ...]
    rival: Entrant
    decided: bool  # does the first beat the rival by more than the noise?
    tuned: bool  # do the settings of the first's annotation make more difference than the noise?

    @property
    def winner(self) -> Entrant:
        return self.entrants[0]

    @property
    def speedup(self) -> float:
        return self.rival.duration_ns / self.winner.duration_ns
