"""The calculator: blocks per SM from a kernel's resources, and the most of each that a number of blocks allows."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct

from ncuinsight.gpu.architectures import WARP_SIZE, Architecture, warps_in
from ncuinsight.model.occupancy import Limiter, Occupancy

_FERMI_COARSE_REGISTERS = frozenset({21, 22, 29, 30, 37, 38, 45, 46})


class Demand(Struct, frozen=True):
    """What one block asks for; None is unknown. `shared_bytes` leaves out what the driver reserves."""

    block_size: int
    registers: int | None = None
    shared_bytes: int | None = None
    barriers: int | None = None
    carve_out_bytes: int | None = None  # None leaves it to the driver, which goes up to the largest

    @property
    def warps(self) -> int:
        return warps_in(self.block_size)


class Fit(Struct, frozen=True, eq=False):
    """A demand on an SM, and the occupancy that comes of it."""

    sm: Architecture
    demand: Demand
    occupancy: Occupancy

    @property
    def most_blocks(self) -> int:
        """What the warp and block limits allow at this block size."""
        return min(self.sm.max_blocks, warp_limit(self.sm, self.demand.block_size))

    @property
    def block_sizes(self) -> range:
        return range(WARP_SIZE, self.sm.max_block_size + 1, WARP_SIZE)


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def warp_limit(sm: Architecture, block_size: int) -> int:
    if block_size <= sm.max_block_size:
        return sm.max_warps // warps_in(block_size)
    return 0


def register_limit(sm: Architecture, warps: int, registers: int) -> int:
    """Blocks of `warps` warps that the register file holds, at one register per thread or more."""
    if registers > sm.max_registers_per_thread:
        return 0
    if sm.family == "Tesla":
        per_block = round_up(warps, sm.register_partitions) * WARP_SIZE * registers
        return sm.registers // round_up(per_block, sm.register_unit)
    coarse = sm.family == "Fermi" and registers in _FERMI_COARSE_REGISTERS
    per_warp = round_up(registers * WARP_SIZE, 128 if coarse else sm.register_unit)
    # A launch is checked as if every partition took as many warps as the fullest. GP100 has two partitions,
    # but refuses what would not fit the four of other Pascal chips.
    checked_partitions = 4 if sm.family == "Pascal" else sm.register_partitions
    if per_warp * round_up(warps, checked_partitions) > sm.max_registers_per_block:
        return 0
    return sm.registers // sm.register_partitions // per_warp * sm.register_partitions // warps


@lru_cache(maxsize=4096)
def most_registers(sm: Architecture, warps: int, blocks: int) -> int:
    """The most registers per thread with which `blocks` blocks fit."""
    counts = range(1, sm.max_registers_per_thread + 1)
    return bisect_left(counts, True, key=lambda registers: register_limit(sm, warps, registers) < blocks)


def allocated_shared(sm: Architecture, shared_bytes: int) -> int:
    return round_up(shared_bytes + sm.reserved_shared_bytes, sm.shared_unit)


def smallest_carve_out(sm: Architecture, needed_bytes: int) -> int | None:
    return next((size for size in sm.carve_outs if size >= needed_bytes), None)


def carve_out_for(sm: Architecture, demand: Demand) -> int | None:
    """The carve-out that limits the demand. A preference too small for one block is overruled."""
    if demand.carve_out_bytes is None:
        return sm.max_shared_bytes
    one_block = allocated_shared(sm, demand.shared_bytes or 0)
    if one_block <= demand.carve_out_bytes:
        return demand.carve_out_bytes
    return (smallest_carve_out(sm, one_block) if sm.ncu_can_profile else None) or sm.max_shared_bytes


def shared_limit(sm: Architecture, demand: Demand) -> int | None:
    """Blocks that shared memory holds; None if they take none, or the sizes are unknown."""
    carve_out = carve_out_for(sm, demand)
    if demand.shared_bytes is None or carve_out is None:
        return None
    if sm.shared_cap_bytes is not None and demand.shared_bytes > sm.shared_cap_bytes:
        return 0
    allocated = allocated_shared(sm, demand.shared_bytes)
    return carve_out // allocated if allocated else None


def most_shared(sm: Architecture, carve_out: int, blocks: int) -> int:
    """The most shared memory per block with which `blocks` blocks fit; negative if the driver's part does not."""
    most = carve_out // blocks // sm.shared_unit * sm.shared_unit - sm.reserved_shared_bytes
    return min(most, sm.shared_cap_bytes or most)


def limits_of(sm: Architecture, demand: Demand) -> dict[Limiter, int]:
    """The blocks that each resource allows, for those that the demand is known to use."""
    limits: dict[Limiter, int | None] = {
        "registers": register_limit(sm, demand.warps, demand.registers) if demand.registers else None,
        "shared-memory": shared_limit(sm, demand),
        "warps": warp_limit(sm, demand.block_size),
        "blocks": sm.max_blocks,
        "barriers": sm.barriers // demand.barriers if sm.barriers and demand.barriers else None,
    }
    return {resource: blocks for resource, blocks in limits.items() if blocks is not None}


def fit_within(sm: Architecture, demand: Demand, limits: Mapping[Limiter, int], blocks: int) -> Fit:
    """Names the limiters of `blocks` resident blocks."""
    limiters = [resource for resource, allowed in limits.items() if allowed == blocks]
    # Ties that the kernel has no part in: the driver sizes the carve-out to its own reserve, and one
    # barrier each is never scarcer than block slots.
    if "shared-memory" in limiters and len(limiters) > 1 and demand.shared_bytes == 0:
        limiters.remove("shared-memory")
    if "barriers" in limiters and "blocks" in limiters and (demand.barriers or 0) <= 1:
        limiters.remove("barriers")
    amounts: dict[Limiter, int | None] = {"registers": demand.registers, "shared-memory": demand.shared_bytes}
    unknown = tuple(resource for resource, amount in amounts.items() if amount is None and resource not in limits)
    return Fit(sm, demand, Occupancy(blocks, demand.warps, sm.max_warps, limits, tuple(limiters), unknown))


@lru_cache(maxsize=4096)
def calculate(sm: Architecture, demand: Demand) -> Fit:
    limits = limits_of(sm, demand)
    return fit_within(sm, demand, limits, min(limits.values()))
