"""What would make a kernel faster, where in its code, and what the edit between two runs did."""

from collections.abc import Mapping
from typing import get_args

from msgspec import Struct, field

from ncuinsight.model.change import Change
from ncuinsight.model.estimates import PAYS, Estimate
from ncuinsight.model.findings import Confidence, Evidence
from ncuinsight.model.forecast import OccupancyFix

OCCUPANCY_FIXES: tuple[str, ...] = get_args(OccupancyFix)


class Location(Struct, frozen=True):
    """A source line, or an instruction where there is no line information, with its share of `measure`."""

    measure: str  # a plural noun: "excess sectors"
    share_pct: float
    sass: str
    offset: int  # of the instruction, in bytes
    file: str | None = None
    line: int | None = None
    source_text: str | None = None


class Flaw(Struct, frozen=True):
    """What a fix's detector finds in a launch. `change` is what the fix would do, or None if the input cannot tell.

    `form` tells the fix's kinds apart, and `figures` holds the numbers that its words quote.
    """

    fix: str
    change: Change | None = None
    confidence: Confidence = "possible"
    form: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()
    missing: tuple[str, ...] = ()  # the catalogue keys whose capture could change the estimate
    estimate: Estimate | None = None  # where the forecast has sized the fix already, with its costs
    removal: Change | None = None  # the flaw's cost alone, where `change` also has a price
    includes: tuple[str, ...] = ()  # the fixes that this one's recipe makes too, and whose effect is in `change`
    strength: float = 1.0  # from 0 at the detector's threshold to 1 well past it; the gain grows with it
    suspected: bool = False  # the flaw is only hinted at, so there may be no gain
    conditional: bool = False  # only the source shows whether the fix can be made
    feasible: bool = True  # false where the code shows that it cannot be: the flaw is then a cause, and no opportunity

    @property
    def alone(self) -> Change | None:
        """What taking the flaw away would do, at no price."""
        return self.removal or self.change

    def count(self, figure: str) -> int | None:
        value = self.figures.get(figure)
        return None if value is None else round(value)

    def pick(self, texts: Mapping[str, str]) -> str | None:
        """Give the text under "fix/form", or else the one under the fix alone."""
        return texts.get(f"{self.fix}/{self.form}") or texts.get(self.fix)


class Opportunity(Struct, frozen=True):
    """One fix alone. `estimate` is None where the input shows the flaw but cannot size it."""

    flaw: Flaw
    estimate: Estimate | None
    confidence: Confidence
    missing: tuple[str, ...] = ()
    locations: tuple[Location, ...] = ()
    actionable: bool = True  # false where it takes an edit inside a library's or a compiler's kernel
    hidden_by: tuple[str, ...] = ()  # the fixes that must come first
    speedup_after: float | None = None  # and what this one then gives
    guess: float | None = None  # from a capture with gaps: enough to rank the fix, and never shown

    @property
    def fix(self) -> str:
        return self.flaw.fix

    @property
    def speedup(self) -> float:
        """The estimate, and 1 where there is none."""
        return self.estimate.speedup if self.estimate else 1.0

    @property
    def expected(self) -> float | None:
        """The estimate, or else the guess."""
        return self.estimate.speedup if self.estimate else self.guess

    @property
    def pays(self) -> bool:
        return self.speedup >= PAYS

    @property
    def costs_nothing(self) -> bool:
        """Whether the flaw is there, but something else sets the speed for now."""
        return self.expected is not None and self.expected < PAYS

    @property
    def may_lose(self) -> bool:
        return self.estimate is not None and self.estimate.low < 1 / PAYS

    @property
    def worth_trying(self) -> bool:
        """Whether its user can make it, it pays now or after another fix, and it is unlikely to lose."""
        return self.actionable and (bool(self.hidden_by) or not self.costs_nothing) and not self.may_lose


class Together(Struct, frozen=True):
    """All of `fixes` at once."""

    fixes: tuple[str, ...]
    estimate: Estimate
    beats_each: bool = False  # it gives clearly more than any of them alone


class Edit(Struct, frozen=True):
    """A fix that the later run of a pair made, or with `undone` took back. A `factor` over 1 helped.

    `flaw` is that of the run without the fix. The evidence holds both runs' values.
    """

    flaw: Flaw
    factor: float
    undone: bool
    confidence: Confidence
    evidence: tuple[Evidence, ...] = ()

    @property
    def fix(self) -> str:
        return self.flaw.fix


class Roofline(Struct, frozen=True):
    """A kernel's arithmetic against its DRAM traffic, in the kind of arithmetic that keeps its pipe busiest."""

    arithmetic: str  # FP32, FP64 or tensor
    flops_per_second: float
    flops_per_byte: float
    peak_flops_per_second: float
    peak_bytes_per_second: float

    @property
    def ridge(self) -> float:
        """The intensity at which the two roofs meet."""
        return self.peak_flops_per_second / self.peak_bytes_per_second

    def roof_at(self, flops_per_byte: float) -> float:
        return min(self.peak_flops_per_second, flops_per_byte * self.peak_bytes_per_second)


def opcode_of(sass: str) -> str:
    """An instruction's operation with its modifiers, as in LDG.E.128, without its predicate and operands."""
    return next((word for word in sass.split() if not word.startswith("@")), "")
