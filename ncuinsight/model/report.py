"""All that one report holds."""

from typing import Literal

from msgspec import Struct, field

from ncuinsight.model.contests import Contest
from ncuinsight.model.profile import Launch, Notice
from ncuinsight.model.ranks import RankSpread
from ncuinsight.model.results import Answer, Comparison, KernelResult, RangeTotal, Sweep, Unmatched
from ncuinsight.model.totals import Application
from ncuinsight.model.triage import Triage


class Results(Struct, frozen=True):
    """A whole report. `focus` says what `answer` is about: the first comparison, sweep or kernel, or all kernels."""

    focus: Literal["comparison", "sweep", "kernel", "application"]
    answer: Answer
    sources: tuple[str, ...]
    kernels: tuple[KernelResult, ...]  # by total time, largest first
    comparisons: tuple[Comparison, ...] = ()
    sweeps: tuple[Sweep, ...] = ()
    ranges: tuple[RangeTotal, ...] = ()
    unmatched: tuple[Unmatched, ...] = ()
    failed: tuple[Launch, ...] = ()
    warnings: tuple[Notice, ...] = ()
    application: Application | None = None  # set by `compare`, where both sides have durations
    ranks: tuple[RankSpread, ...] = ()
    triage: Triage = field(default_factory=Triage)  # in `compare`, of the after side
    contests: tuple[Contest, ...] = ()  # for a benchmark from nsight-python
    quoted: Comparison | None = None  # the pair whose own answer `answer` already gives

    @property
    def leading_total(self) -> Application | None:
        """The totals of a comparison, if the answer is about them."""
        application = self.application
        if application and application.leads and (self.comparisons or application.regroupings):
            return application
        return None

    @property
    def lone_comparison(self) -> Comparison | None:
        """The comparison that explains the answer, if there is just the one."""
        alone = len(self.comparisons) == 1 and self.focus in ("comparison", "sweep") and not self.contests
        if alone and not self.leading_total:
            return self.comparisons[0]
        return None

    @property
    def sides(self) -> Comparison | None:
        """A pair whose two runs stand for the whole report's before and after."""
        if self.focus == "comparison" and self.comparisons and (self.application or self.lone_comparison):
            return self.comparisons[0]
        return None

    @property
    def ranks_kernels(self) -> bool:
        """Whether a ranking by time says anything: variants of one kernel are alternatives, not parts of a run."""
        return bool(self.kernels) and self.focus == "application"

    @property
    def comparisons_outside_sweeps(self) -> list[Comparison]:
        swept = {id(sweep.explained) for sweep in self.sweeps}
        return [pair for pair in self.comparisons if id(pair) not in swept]
