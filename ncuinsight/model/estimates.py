"""What a change should give, and what then sets the speed."""

from typing import Literal, NamedTuple

from msgspec import Struct, field

from ncuinsight.model.change import Change
from ncuinsight.model.quantities import in_sentence
from ncuinsight.model.threshold import Threshold

PAYS = Threshold(1.1, "a change pays", "A smaller gain is within what an estimate can tell from none.")
CLEAR_GAIN = Threshold(1.25, "clear gain", "A gain this large stands out from the error of an estimate.")

Suspect = Literal["reuse", "scatter", "queue"]
Kind = Literal[
    "unit",
    "hot-spot",
    "fetch",
    "launch-rate",
    "cache",
    "stragglers",
    "start-up",
    "grid",
    "waves",
    "memory-latency",
    "latency",
    "design",
    "library",
    "unseen",
]


class UnitLoad(Struct, frozen=True):
    """A unit's load and the most that it sustains in practice, both in percent of its nominal peak."""

    unit: str  # dram, l2, l1, shared, issue, a pipe; memory or compute where the file does not say which
    title: str
    key: str  # the catalogue metric that it was read from
    load_pct: float
    roof_pct: float
    measured: bool = False  # other runs in the input showed where it levels off
    inferred: bool = False  # the roof is not the calibration's, but was read off the input
    outrun: bool = False  # and lies higher, since another run of the same code was faster than it would allow
    usual_pct: float = 0.0  # the roof for the code that suits the unit best, in a long launch
    own_pct: float = 0.0  # and for this code, before the launch's start-up is taken off

    @property
    def fullness(self) -> float:
        return self.load_pct / self.roof_pct

    @property
    def name(self) -> str:
        """The title for the middle of a sentence."""
        if self.unit in ("memory", "compute"):
            if self.unit == "memory":
                return "the memory system"
            return "one of the SM's pipes"
        title = in_sentence(self.title)
        if self.unit in ("dram", "l1", "l2", "shared", "issue", "atomic"):
            return title
        return f"the {title}"


class Overflow(Struct, frozen=True):
    """The cache that reused data would outgrow: the distinct bytes that a block brings there, and its reads of each."""

    cache: Literal["l1", "l2"]
    footprint_bytes: float
    reads: float
    likely: bool


class Limit(Struct, frozen=True):
    """For a `unit`, `load` is its load today, and `unit` is DRAM also where L2 only passes DRAM's traffic on."""

    kind: Kind
    unit: str | None = None
    load: UnitLoad | None = None
    overflow: Overflow | None = None
    waves: int = 0


class Doubt(NamedTuple):
    """The sources of doubt, as logarithms. A calibration's Spread has a coefficient for each, and says what it is."""

    change: float = 0.0
    denied: float = 0.0
    knee: float = 0.0
    crowding: float = 0.0
    overflow: float = 0.0
    queued: float = 0.0
    few_waves: float = 0.0
    scatter: float = 0.0
    withheld: float = 0.0


class Times(NamedTuple):
    """What a duration goes to, in shares of today's."""

    start_up: float = 0.0
    stragglers: float = 0.0
    instructions: float = 0.0
    memory: float = 0.0
    queues: float = 0.0
    busiest: float = 0.0  # this and the next two are a matrix kernel's
    overlap: float = 0.0
    waits: float = 0.0


class Traffic(Struct, frozen=True):
    """Factors on the work of L2 and of DRAM, and on the latency of a load."""

    l2: float = 1.0
    dram: float = 1.0
    latency: float = 1.0


class CacheUse(Struct, frozen=True):
    """The distinct bytes that an SM's blocks read, and the traffic that follows by each reading of their reuse."""

    now_bytes: float
    after_bytes: float
    l1_bytes: float
    fading: Traffic
    overflowing: Traffic
    odds: float  # of the second

    def factor(self, name: str) -> float:
        """Weigh one of the factors in a Traffic as the estimate weighs the two readings."""
        kept, lost = (getattr(reading, name, 1.0) for reading in (self.fading, self.overflowing))
        return float(kept ** (1 - self.odds) * lost**self.odds)


class Workings(Struct, frozen=True):
    """How a model came from today's duration to the new one, for a reader to follow."""

    now: Times
    after: Times
    change: Change | None = None  # that the queueing model ran
    counted: tuple[tuple[str, UnitLoad, float], ...] = ()  # each unit, its load, and how full that model takes it to be
    caches: CacheUse | None = None
    busy: tuple[tuple[str, float, float], ...] = ()  # of a matrix kernel: a unit's share of today's time, now and after


class Estimate(Struct, frozen=True):
    """A speedup, with a range that should hold the truth nine times in ten."""

    speedup: float
    low: float
    high: float
    next_limit: Limit
    doubt: Doubt = field(default_factory=Doubt)
    overflow: Overflow | None = None  # where reuse may outgrow a cache enough to cost time
    suspect: Suspect | None = None  # a limit that the capture cannot show, and that holds this estimate down
    workings: Workings | None = None
