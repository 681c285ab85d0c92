"""How many blocks an SM holds, and what would change that."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from ncuinsight.model.findings import Finding

Limiter = Literal["registers", "shared-memory", "warps", "blocks", "barriers"]
# What must change by an amount that the input cannot tell. "unknown" is a limit that it does not even show.
Unsized = Literal["registers", "barriers", "shared-memory", "carve-out", "unknown"]
LIMITER_TITLES: dict[Limiter, str] = {
    "registers": "registers",
    "shared-memory": "shared memory",
    "warps": "warp slots",
    "blocks": "block slots",
    "barriers": "barriers",
}


class Occupancy(Struct, frozen=True):
    """`limits` gives the blocks per SM that each resource allows; `limiters` are those that bind.

    `unknown` are resources that the input leaves out. They are taken not to limit, unless the input states a lower
    occupancy than the others explain: then `limiters` is empty.
    """

    blocks_per_sm: int
    warps_per_block: int
    max_warps: int
    limits: Mapping[Limiter, int]
    limiters: tuple[Limiter, ...]
    unknown: tuple[Limiter, ...] = ()

    @property
    def warps_per_sm(self) -> int:
        return self.blocks_per_sm * self.warps_per_block

    @property
    def theoretical_pct(self) -> float:
        return 100 * self.warps_per_sm / self.max_warps


class SharedOption(Struct, frozen=True):
    """One way to fit more blocks into shared memory. None leaves that size as it is."""

    max_bytes: int | None = None  # per block
    carve_out_bytes: int | None = None


class WayDown(Struct, frozen=True):
    """How to hold fewer blocks: pad their shared memory or, where no padding gives that number, launch fewer."""

    blocks_per_sm: int
    padded_bytes: int | None = None
    carve_out_bytes: int | None = None  # that the padding assumes, on a GPU that has a choice
    allowed_registers: int | None = None  # where that is more than the kernel uses


class Needs(Struct, frozen=True):
    """All that a step takes; empty for no change. Steps with equal needs are reached by the same change."""

    max_registers: int | None = None
    max_barriers: int | None = None
    shared_options: tuple[SharedOption, ...] = ()  # any one will do; the one that keeps L1 comes first
    present_carve_out_bytes: int | None = None  # where a larger one alone is an option
    unsized: frozenset[Unsized] = frozenset()
    way_down: WayDown | None = None


class Step(Struct, frozen=True):
    """What it takes to hold `blocks_per_sm`. A bound is None where the kernel already meets it."""

    blocks_per_sm: int
    warps_per_sm: int
    theoretical_pct: float
    needs: Needs

    @property
    def max_registers(self) -> int | None:
        return self.needs.max_registers

    @property
    def max_barriers(self) -> int | None:
        return self.needs.max_barriers

    @property
    def max_shared_bytes(self) -> int | None:
        options = self.needs.shared_options
        return options[0].max_bytes if options else None

    @property
    def carve_out_bytes(self) -> int | None:
        """The larger carve-out that would do in place of less shared memory."""
        return next((option.carve_out_bytes for option in self.needs.shared_options if option.max_bytes is None), None)


class Allowance(Struct, frozen=True):
    """How much of a resource the kernel uses, and the most that keeps its occupancy."""

    used: int
    most: int


class Headroom(Struct, frozen=True):
    """What a kernel can take before it loses a block. At least one of the two resources is known."""

    registers: Allowance | None
    shared_bytes: Allowance | None
    carve_out_bytes: int | None = None  # that `shared_bytes` assumes, where the kernel's own is known


class Curve(Struct, frozen=True):
    """Theoretical occupancy in percent against one resource, as steps: each point holds up to the next."""

    resource: Literal["registers", "shared-memory", "block-size"]
    points: tuple[tuple[int, float], ...]
    here: tuple[int, float]
    nearest_gain: tuple[int, float] | None  # the amount closest to `here` that gives more, and what it gives


class Resize(Struct, frozen=True):
    """Another block size, and the step that it still has to take; None if the size alone is enough."""

    block_size: int
    step: Step | None


class Target(Struct, frozen=True):
    """The least occupancy that reaches `pct`. Where this block size cannot, `resize` stands in for `step`."""

    pct: float
    met: bool
    step: Step | None
    resize: Resize | None = None


class Explanation(Struct, frozen=True):
    """An amount of one resource, from `least` to `most`, that would give an observed occupancy."""

    resource: Literal["registers", "shared-memory", "carve-out", "barriers"]
    least: int
    most: int
    open_ended: bool = False  # `most` is all that the GPU allows


class Observation(Struct, frozen=True):
    """A measured occupancy against the calculated one. `blocks_per_sm` is the fewest that could give it."""

    pct: float
    relation: Literal["agrees", "lower", "higher"]
    blocks_per_sm: int
    whole_blocks: bool  # as a theoretical occupancy must be, and an achieved one need not
    explanations: tuple[Explanation, ...] = ()


class Calculation(Struct, frozen=True):
    """All that `ncuinsight occupancy` says about one kernel on one GPU. None is a figure that was not given."""

    kernel: str | None
    gpu: str
    compute_capability: str
    block_size: int
    registers: int | None
    registers_from: Literal["ptxas", "nvlink", "--registers"] | None
    shared_bytes: int
    barriers: int | None
    occupancy: Occupancy
    next_step: Step | None
    steps: tuple[Step, ...]
    headroom: Headroom | None
    better_block_size: tuple[int, float] | None  # threads, and the occupancy that they give
    target: Target | None
    observed: Observation | None
    findings: tuple[Finding, ...]
