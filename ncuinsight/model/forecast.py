"""What another occupancy would do to one kernel."""

from typing import Literal

from msgspec import Struct, field

from ncuinsight.model.estimates import Estimate, Limit
from ncuinsight.model.findings import Confidence
from ncuinsight.model.occupancy import Step

Verdict = Literal["will-help", "wont-help", "may-hurt", "low-by-design", "at-maximum", "unknown"]
Design = Literal["library", "cluster", "warp-specialised", "tensor-tiles", "persistent"]
OccupancyFix = Literal["block-size", "fewer-warps", "register-cap", "less-shared-memory"]


class Spills(Struct, frozen=True):
    """The bytes per thread that a cap adds, as ptxas counts them. `logged`: a trial build gave them."""

    store_bytes: float
    load_bytes: float
    logged: bool = False


class Costs(Struct, frozen=True):
    """Each pair is today's figure and the one at the step."""

    registers: tuple[int, int] | None = None
    l1_bytes: tuple[float, float] | None = None
    spills: Spills | None = None


class Measurement(Struct, frozen=True):
    """Another run of the same job in the input. `same_code`: only the number of resident blocks differs."""

    warps_per_sm: int
    speedup: float
    same_code: bool
    block_size: int | None = None
    grid_size: float | None = None


class WhatIf(Struct, frozen=True):
    """The kernel at another occupancy. `step` holds the blocks that then fit, and the register cap if there is one.

    With a `fix`, the estimate includes what getting there costs. Without one, the code is taken to stay as it is.
    """

    fix: OccupancyFix | None
    block_size: int
    step: Step
    estimate: Estimate
    costs: Costs = field(default_factory=Costs)
    ideal: float | None = None  # the speedup of the same blocks with unchanged code
    grid_stays: bool = False  # the likelier reading of another block size; else the grid shrinks as the block grows
    otherwise: float | None = None  # the speedup by the other reading, where the profile leaves both open
    assumed: float | None = None  # and by the first, where neither is likelier and the estimate lies halfway
    roundabout: bool = False  # a block so large that it forces a larger carve-out, which one call would give
    measured: bool = False  # another run in the input did just this

    @property
    def speedup(self) -> float:
        return self.estimate.speedup

    @property
    def warps_per_sm(self) -> int:
        return self.step.warps_per_sm

    @property
    def max_registers(self) -> int | None:
        return self.step.max_registers

    @property
    def spill_bytes(self) -> float | None:
        """The stores and loads per thread that a cap adds, where a trial build's log gives them."""
        spills = self.costs.spills
        return spills.store_bytes + spills.load_bytes if spills and spills.logged else None


class BytesInFlight(Struct, frozen=True):
    """Little's law for one SM: the loads that it keeps outstanding, against what fills DRAM."""

    current: float
    needed: float
    another_unit_first: bool = False


class Forecast(Struct, frozen=True):
    """Whether more occupancy would help, and the numbers behind that. `best` is set just for `will-help`."""

    verdict: Verdict
    confidence: Confidence
    points: tuple[WhatIf, ...] = ()  # one for each number of resident blocks, with unchanged code
    ways: tuple[WhatIf, ...] = ()  # the changes that a programmer can make, with their costs
    best: WhatIf | None = None
    costly: WhatIf | None = None  # more warps would gain, but the costs of getting there eat that
    quoted: WhatIf | None = None  # the higher point that shows a verdict against more warps
    obstacle: Limit | None = None  # and what stands in the way
    design: Design | None = None
    better_block_size: tuple[int, float] | None = None  # at the maximum: threads that fit more, and their occupancy
    measured: Measurement | None = None  # the other run in the input that settles the verdict
    suspected: WhatIf | None = None  # the first point that may meet a limit which the capture cannot show
    roof_speedup: float | None = None  # that would bring the fullest unit to its roof

    def cap_for(self, warps_per_sm: int) -> WhatIf | None:
        """The register cap that lands on these warps."""
        caps = (way for way in self.ways if way.fix == "register-cap")
        return next((way for way in caps if way.warps_per_sm == warps_per_sm), None)
