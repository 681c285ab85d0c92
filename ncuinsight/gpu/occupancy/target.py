"""What a chosen occupancy takes, and which block size gives the most."""

from msgspec.structs import replace

from ncuinsight.gpu.occupancy.limits import Fit, calculate, carve_out_for, most_registers, most_shared
from ncuinsight.gpu.occupancy.steps import steps
from ncuinsight.model.occupancy import Needs, Resize, SharedOption, Step, Target

_THIRDS = 0.34  # a target of 67% means two thirds


def reach(fit: Fit, pct: float) -> Target:
    step = _first_step_reaching(fit, pct)
    if step is None:
        return Target(pct, False, None, _resize_for(fit, pct))
    if step.blocks_per_sm > fit.occupancy.blocks_per_sm:
        return Target(pct, False, step)
    return Target(pct, "registers" not in fit.occupancy.unknown, _with_bounds(fit, step))


def _first_step_reaching(fit: Fit, pct: float) -> Step | None:
    return next((step for step in steps(fit) if step.theoretical_pct >= pct - _THIRDS), None)


def _with_bounds(fit: Fit, step: Step) -> Step:
    """States the bounds although they seem met: the launch may use more than the compiler printed."""
    registers = most_registers(fit.sm, fit.demand.warps, step.blocks_per_sm)
    shared = most_shared(fit.sm, carve_out_for(fit.sm, fit.demand) or 0, step.blocks_per_sm)
    return replace(step, needs=Needs(max_registers=registers, shared_options=(SharedOption(shared),)))


def _resize_for(fit: Fit, pct: float) -> Resize:
    """The nearest block size whose warp and block limits allow `pct`."""
    nearest = _nearest(fit, [size for size in fit.block_sizes if _reaches(fit, size, pct)])
    resized = _resized(fit, nearest)
    step = _first_step_reaching(resized, pct)
    if step and step.blocks_per_sm > resized.occupancy.blocks_per_sm:
        return Resize(nearest, step)
    return Resize(nearest, None)


def _resized(fit: Fit, block_size: int) -> Fit:
    return calculate(fit.sm, replace(fit.demand, block_size=block_size))


def _reaches(fit: Fit, block_size: int, pct: float) -> bool:
    resized = _resized(fit, block_size)
    return 100 * resized.most_blocks * resized.demand.warps / fit.sm.max_warps >= pct - _THIRDS


def _nearest(fit: Fit, sizes: list[int]) -> int:
    return min(sizes, key=lambda size: abs(size - fit.demand.block_size))


def better_block_size(fit: Fit) -> tuple[int, float] | None:
    """The nearest block size with the highest occupancy, for the same registers and shared memory per block."""
    by_size = {size: _resized(fit, size).occupancy.theoretical_pct for size in fit.block_sizes}
    best = max(by_size.values())
    if best <= fit.occupancy.theoretical_pct:
        return None
    return _nearest(fit, [size for size, pct in by_size.items() if pct == best]), best
