"""Which resource would explain an observed occupancy that the known figures do not give."""

from collections.abc import Iterator
from math import ceil

from msgspec.structs import replace

from ncuinsight.gpu.architectures import MAX_BARRIERS
from ncuinsight.gpu.occupancy.limits import (
    Fit,
    carve_out_for,
    most_registers,
    most_shared,
    shared_limit,
)
from ncuinsight.model.occupancy import Explanation, Observation


def interpret(fit: Fit, pct: float, *, registers_are_final: bool = False) -> Observation:
    """`registers_are_final` rules registers out as the explanation: the linker has counted them."""
    blocks, whole = _blocks_behind(fit, pct)
    expected = fit.occupancy.blocks_per_sm
    if blocks > expected:
        return Observation(pct, "higher", blocks, whole)
    if blocks == expected:
        return Observation(pct, "agrees", blocks, whole)
    found = tuple(
        explanation
        for explanation in _explanations(fit, blocks)
        if not (registers_are_final and explanation.resource == "registers")
    )
    return Observation(pct, "lower", blocks, whole, found)


def _blocks_behind(fit: Fit, pct: float) -> tuple[int, bool]:
    per_block = 100 * fit.demand.warps / fit.sm.max_warps
    nearest = round(pct / per_block)
    rounding = 0.7 if pct == round(pct) else 0.07  # 66 and 66.6 both mean two thirds
    if nearest and abs(nearest * per_block - pct) <= rounding:
        return nearest, True
    blocks = max(1, ceil(pct / per_block))
    # Sampling can put an achieved occupancy a little above the theoretical one.
    just_over = blocks - 1 == fit.occupancy.blocks_per_sm > 0 and pct <= 1.02 * (blocks - 1) * per_block
    return blocks - just_over, False


def _explanations(fit: Fit, blocks: int) -> Iterator[Explanation]:
    """Each resource that alone would allow exactly `blocks`, which is fewer than the fit has."""
    sm, demand = fit.sm, fit.demand
    least, most = most_registers(sm, demand.warps, blocks + 1) + 1, most_registers(sm, demand.warps, blocks)
    if least <= most:
        yield Explanation("registers", least, most, open_ended=most == sm.max_registers_per_thread)
    carve_out = carve_out_for(sm, demand) or 0
    least, most = most_shared(sm, carve_out, blocks + 1) + 1, most_shared(sm, carve_out, blocks)
    if least <= most:
        yield Explanation("shared-memory", least, most)
    for size in sm.carve_outs if demand.carve_out_bytes is None else ():
        smaller = replace(demand, carve_out_bytes=size)
        if carve_out_for(sm, smaller) == size and shared_limit(sm, smaller) == blocks:
            yield Explanation("carve-out", size, size)
    if sm.barriers and demand.barriers is None:
        least, most = sm.barriers // (blocks + 1) + 1, min(sm.barriers // blocks, MAX_BARRIERS)
        if least <= most:
            yield Explanation("barriers", least, most)
