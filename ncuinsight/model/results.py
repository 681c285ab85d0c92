"""What the analysis concludes. Renderers show these and decide nothing."""

from typing import Literal

from msgspec import Struct

from ncuinsight.model.code import Code
from ncuinsight.model.counters import CounterReading
from ncuinsight.model.decision import Decision
from ncuinsight.model.estimates import Estimate, UnitLoad
from ncuinsight.model.findings import Confidence, Evidence, Finding, RuledOut, Undecided
from ncuinsight.model.forecast import BytesInFlight, Forecast
from ncuinsight.model.occupancy import Curve, Occupancy, Step
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Edit, Opportunity, Roofline, Together
from ncuinsight.model.profile import Launch
from ncuinsight.model.tensor import TensorWork
from ncuinsight.model.totals import Basis

Outcome = Literal["faster", "slower", "unchanged", "incomparable"]


class Answer(Struct, frozen=True):
    """The first screen: one sentence, how sure it is, what to do, and the few numbers that prove it."""

    headline: str
    confidence: Confidence
    next_step: str
    proof: tuple[Evidence, ...] = ()
    occupancy: str = ""  # whether more would help, unless the headline says it
    asks_for_capture: bool = False  # the next step is to profile again
    command: tuple[str, ...] = ()  # the ncu call, as arguments, that it asks for
    fix: str | None = None  # that the next step advises
    estimate: Estimate | None = None  # and what that should give
    gain: str = ""  # where the next step is a kernel's fix: its first sentence, which says what that is worth
    how: str = ""  # and the rest of it


class Checks(Struct, frozen=True):
    """The rules that gave no finding, and two ncu calls, as arguments, that settle the undecided.

    `command` takes the fewest passes; `short_command` is the one to type.
    """

    ruled_out: tuple[RuledOut, ...] = ()
    undecided: tuple[Undecided, ...] = ()
    command: tuple[str, ...] = ()
    short_command: tuple[str, ...] = ()


class HotSpot(Struct, frozen=True):
    """A source line, or an instruction where there is no line information, that holds a finding's stalls."""

    rule: str
    stall: str
    share_pct: float  # of all the kernel's samples, whatever they wait for
    stall_pct: float  # of this spot's samples, those that wait for `stall`
    sass: str
    file: str | None = None
    line: int | None = None
    source_text: str | None = None
    offset: int = 0  # of the instruction, in bytes


class KernelResult(Struct, frozen=True):
    """One kernel in one configuration. `launch` holds the median of each metric over the repeats."""

    launch: Launch
    short_name: str  # distinct from every other kernel's in the report; configurations of one kernel share it
    configuration: str  # what tells it from the other entries of that name, or empty
    launches: int
    duration_range_ns: tuple[float, float] | None
    total_ns: float | None
    share_pct: float | None  # of the kernel time in its input
    saving_ns: float  # what the best fix that its user can make would take off total_ns
    bottleneck: str  # a few words for a table: "DRAM bandwidth"
    decision: Decision
    answer: Answer
    forecast: Forecast  # it passes through what other runs in the input measured
    forecast_alone: Forecast
    verdict_reason: str
    caveats: tuple[str, ...]  # on the forecast
    findings: tuple[Finding, ...]
    checks: Checks
    loads: tuple[UnitLoad, ...]
    occupancy: Occupancy | None
    theoretical_pct: float | None  # as the file reports it, else as calculated
    next_step: Step | None
    headroom: str | None
    ncu_speedup: float | None  # what Nsight Compute's own occupancy rule promises
    origin: str = ""  # its file, where the report has runs from several
    occupancy_saving_ns: float = 0.0  # the same as `saving_ns`, by the forecast's best point alone
    why_no_saving: str = ""  # a few words for a table, where a gain exists but cannot be had
    opportunities: tuple[Opportunity, ...] = ()  # the largest expected gain first
    together: Together | None = None
    in_flight: BytesInFlight | None = None
    in_flight_summary: str = ""
    roofline: Roofline | None = None
    tensor: TensorWork | None = None
    code: Code | None = None
    counters: tuple[CounterReading, ...] = ()  # where the capture holds only a few
    detailed: bool = False  # among the top ones; only these have curves and hot spots
    curves: tuple[Curve, ...] = ()
    hot_spots: tuple[HotSpot, ...] = ()

    @property
    def overruled(self) -> bool:
        """Whether other runs in the input withdrew the gain that this one alone promises."""
        return self.forecast_alone.best is not None and self.forecast.best is None


class Factor(Struct, frozen=True):
    """One term of a speedup. `key` is warps, instructions, clock, idle, remainder, waiting or stall_<reason>."""

    key: str
    title: str
    speedup: float


class Accounting(Struct, frozen=True):
    """Factors that multiply to the measured speedup. The first, resident warps, is the gain expected."""

    factors: tuple[Factor, ...]
    summary: str
    complete: bool = True  # false where the capture lacks the instructions or the waits, so most is left unexplained


class Difference(Struct, frozen=True):
    """Something that changed between two runs, ready to print."""

    title: str
    before: str
    after: str
    verbatim: bool = False  # the values are the input's own text, such as a kernel's name


class Comparison(Struct, frozen=True):
    """A before and an after. `noise_pct` is the difference in time that repeats or rounding could make."""

    before: KernelResult
    after: KernelResult
    speedup: float | None
    outcome: Outcome
    noise_pct: float
    decision: Decision
    answer: Answer
    causes: tuple[Finding, ...]
    checks: Checks
    differences: tuple[Difference, ...]
    accounting: Accounting | None
    detailed: bool = False
    hot_spots: tuple[HotSpot, ...] = ()  # in the after run
    paired_by: tuple[Basis, ...] = ()  # set by `compare`
    changes: tuple[Edit, ...] = ()  # the largest effect first

    @property
    def is_about_occupancy(self) -> bool:
        """Whether the warps changed, and no edit of another kind is the answer."""
        warps = {run.occupancy and run.occupancy.warps_per_sm for run in (self.before, self.after)}
        other_edit = self.decision.edit is not None and self.decision.edit.fix not in OCCUPANCY_FIXES
        return len(warps) == 2 and self.outcome != "incomparable" and not other_edit

    @property
    def accounting_of_warps(self) -> Accounting | None:
        """The accounting, where it can say what became of the gain from the warps."""
        if self.accounting and self.accounting.complete and self.is_about_occupancy:
            return self.accounting
        return None


class SweepPoint(Struct, frozen=True):
    warps_per_sm: int
    duration_ns: float
    kernel: KernelResult
    setting: str = ""  # what else tells it from the other points


class Sweep(Struct, frozen=True):
    """Configurations of one kernel doing the same work, by rising warps.

    `best` is the fastest, and `knee` the first to come near it. `choice`, the one to use, is the knee where the speed
    is level from there on, and otherwise the best. `explained` compares the two points that the answer is about.
    """

    points: tuple[SweepPoint, ...]
    knee: SweepPoint
    best: SweepPoint
    answer: Answer
    choice: SweepPoint
    explained: Comparison


class RangeTotal(Struct, frozen=True):
    """The kernel time inside one NVTX range; `kernels` pairs each kernel with its time there, largest first."""

    name: str
    total_ns: float
    share_pct: float
    kernels: tuple[tuple[KernelResult, float], ...]


class Unmatched(Struct, frozen=True):
    side: Literal["before", "after"]
    kernel: KernelResult
