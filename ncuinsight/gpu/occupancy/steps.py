"""The calculator backwards: what another number of blocks takes, and how far the next drop is."""

from functools import lru_cache

from msgspec.structs import replace

from ncuinsight.gpu.occupancy.limits import (
    Fit,
    allocated_shared,
    carve_out_for,
    most_registers,
    most_shared,
    shared_limit,
    smallest_carve_out,
)
from ncuinsight.model.occupancy import Allowance, Headroom, Needs, SharedOption, Step, Unsized, WayDown


@lru_cache(maxsize=1024)
def steps(fit: Fit) -> tuple[Step, ...]:
    return tuple(step_to(fit, blocks) for blocks in range(1, fit.most_blocks + 1))


def next_step(fit: Fit) -> Step | None:
    """Registers come in coarse units, so the cut that adds one block may add several."""
    higher = (step_to(fit, blocks) for blocks in range(fit.occupancy.blocks_per_sm + 1, fit.most_blocks + 1))
    landing = next(higher, None)
    for step in higher:
        if landing is None or step.needs != landing.needs or not (step.max_registers or step.max_barriers):
            break
        landing = step
    return landing


def step_to(fit: Fit, blocks: int) -> Step:
    warps = blocks * fit.occupancy.warps_per_block
    return Step(blocks, warps, 100 * warps / fit.occupancy.max_warps, _needs_of(fit, blocks))


def _needs_of(fit: Fit, blocks: int) -> Needs:
    if blocks == fit.occupancy.blocks_per_sm:
        return Needs()
    if blocks < fit.occupancy.blocks_per_sm:
        return Needs(way_down=_way_down(fit, blocks))
    needs = Needs()
    for add_need in (_add_register_need, _add_barrier_need, _add_shared_need):
        needs = add_need(needs, fit, blocks)
    if needs == Needs():
        return _add_unsized(needs, "unknown")
    return needs


def _add_unsized(needs: Needs, resource: Unsized) -> Needs:
    return replace(needs, unsized=needs.unsized | {resource})


def _add_register_need(needs: Needs, fit: Fit, blocks: int) -> Needs:
    limit, used = fit.occupancy.limits.get("registers"), fit.demand.registers
    if "registers" not in fit.occupancy.unknown and (limit is None or limit >= blocks):
        return needs
    most = most_registers(fit.sm, fit.demand.warps, blocks)
    if used is None and most == fit.sm.max_registers_per_thread:
        return needs
    if not most or (used is not None and most >= used):  # this GPU does not allocate as we assume
        return _add_unsized(needs, "registers")
    return replace(needs, max_registers=most)


def _add_barrier_need(needs: Needs, fit: Fit, blocks: int) -> Needs:
    if fit.occupancy.limits.get("barriers", blocks) >= blocks:
        return needs
    if fit.sm.barriers is None:
        return _add_unsized(needs, "barriers")
    return replace(needs, max_barriers=fit.sm.barriers // blocks)


def _add_shared_need(needs: Needs, fit: Fit, blocks: int) -> Needs:
    sm, used = fit.sm, fit.demand.shared_bytes
    # Shared memory that the input leaves out matters only if nothing else explains the occupancy.
    suspected = "shared-memory" in fit.occupancy.unknown and not fit.occupancy.limiters
    if not suspected and fit.occupancy.limits.get("shared-memory", blocks) >= blocks:
        return needs
    if used == 0 and not sm.reserved_shared_bytes:
        return needs
    carve_out = carve_out_for(sm, fit.demand)
    if carve_out is None:
        return _add_unsized(needs, "carve-out" if used == 0 else "shared-memory")
    # A preference that one large block overrules holds again once the block is smaller.
    if fit.demand.carve_out_bytes is None:
        preferred = carve_out
    else:
        preferred = fit.demand.carve_out_bytes
    most = most_shared(sm, preferred, blocks)
    if used is not None and most >= used:
        if used:
            return _add_unsized(needs, "shared-memory")
        return needs
    keeping_l1 = (SharedOption(most),) if most > 0 else ()
    larger = None if used is None else smallest_carve_out(sm, blocks * allocated_shared(sm, used))
    if larger and shared_limit(sm, replace(fit.demand, carve_out_bytes=larger)):
        options = (*keeping_l1, SharedOption(carve_out_bytes=larger))
        return replace(needs, shared_options=options, present_carve_out_bytes=carve_out)
    largest = max(sm.max_shared_bytes or 0, carve_out)
    at_largest = most_shared(sm, largest, blocks)
    if at_largest < 0:
        return _add_unsized(needs, "carve-out")
    if largest > preferred:
        return replace(needs, shared_options=(*keeping_l1, SharedOption(at_largest, largest)))
    return replace(needs, shared_options=(SharedOption(at_largest),))


def _way_down(fit: Fit, blocks: int) -> WayDown:
    """Unused shared memory holds blocks back without touching the code; the registers set free are the reward."""
    sm, demand = fit.sm, fit.demand
    most = most_registers(sm, demand.warps, blocks)
    allowed = most if most > (demand.registers or 0) else None
    if carve_out := carve_out_for(sm, demand):
        padded = most_shared(sm, carve_out, blocks)
        if padded > 0 and carve_out // allocated_shared(sm, padded) == blocks:
            return WayDown(blocks, padded, carve_out if len(sm.carve_outs) != 1 else None, allowed)
    return WayDown(blocks, allowed_registers=allowed)


def headroom(fit: Fit) -> Headroom | None:
    """How much of each resource the kernel can take at this occupancy."""
    sm, demand, blocks = fit.sm, fit.demand, fit.occupancy.blocks_per_sm
    if not blocks:
        return None
    registers = _allowance(demand.registers, most_registers(sm, demand.warps, blocks))
    if carve_out_is_held(fit):
        carve_out = carve_out_for(sm, demand)
    else:
        carve_out = sm.max_shared_bytes
    if carve_out and (shared := _allowance(demand.shared_bytes, most_shared(sm, carve_out, blocks))):
        return Headroom(registers, shared, None if demand.carve_out_bytes is None else carve_out)
    return Headroom(registers, None) if registers else None


def _allowance(used: int | None, most: int) -> Allowance | None:
    """None where the use is unknown, or is more than should fit: this GPU does not allocate as we assume."""
    if used is None or used > most:
        return None
    return Allowance(used, most)


def carve_out_is_held(fit: Fit) -> bool:
    """The driver grows the carve-out rather than lose a block, so one that binds was chosen by the program."""
    return fit.demand.carve_out_bytes is not None and (
        "shared-memory" in fit.occupancy.limiters or fit.sm.max_shared_bytes is None
    )
