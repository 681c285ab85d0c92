"""Theoretical occupancy against one resource at a time, with the others as they are."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from ncuinsight.gpu.occupancy.limits import Demand, Fit, calculate, most_registers, most_shared
from ncuinsight.gpu.occupancy.steps import carve_out_is_held
from ncuinsight.model.occupancy import Curve

_Point = tuple[int, float]


def curves(fit: Fit) -> tuple[Curve, ...]:
    """No curves where the known resources do not give the reported occupancy: they would miss the launch's point."""
    sm, here = fit.sm, fit.occupancy.theoretical_pct
    if carve_out_is_held(fit):
        demand = fit.demand
    else:
        demand = replace(fit.demand, carve_out_bytes=None)
    if calculate(sm, demand).occupancy.blocks_per_sm != fit.occupancy.blocks_per_sm or not demand.registers:
        return ()

    def pct(changed: Demand) -> float:
        return calculate(sm, changed).occupancy.theoretical_pct

    counts = range(1, fit.most_blocks + 1)
    edges = _edges(1, (most_registers(sm, demand.warps, n) for n in counts), sm.max_registers_per_thread)
    points = _corners([(value, pct(replace(demand, registers=value))) for value in edges])
    found = [_falling_curve("registers", points, (demand.registers, here))]
    carve_out = demand.carve_out_bytes or sm.max_shared_bytes
    if demand.shared_bytes is not None and carve_out:
        edges = _edges(0, (most_shared(sm, carve_out, n) for n in counts), most_shared(sm, carve_out, 1))
        points = _corners([(value, pct(replace(demand, shared_bytes=value))) for value in edges])
        found.append(_falling_curve("shared-memory", points, (demand.shared_bytes, here)))
    sizes = sorted({*fit.block_sizes, demand.block_size})
    points = tuple((size, pct(replace(demand, block_size=size))) for size in sizes)
    return (*found, _block_size_curve(points, (demand.block_size, here)))


def _falling_curve(resource: Literal["registers", "shared-memory"], points: tuple[_Point, ...], here: _Point) -> Curve:
    """Less of the resource is better, so the nearest gain is at the end of a higher step."""
    ends = [(following - 1, pct) for (_, pct), (following, _) in pairwise(points)]
    return Curve(resource, points, here, _nearest_gain(ends, here))


def _block_size_curve(points: tuple[_Point, ...], here: _Point) -> Curve:
    """The curve is a saw, so only its peaks count as gains."""
    peak = max(pct for _, pct in points)
    return Curve("block-size", points, here, _nearest_gain([point for point in points if point[1] == peak], here))


def _nearest_gain(candidates: Iterable[_Point], here: _Point) -> _Point | None:
    higher = (point for point in candidates if point[1] > here[1])
    return min(higher, key=lambda point: abs(point[0] - here[0]), default=None)


def _edges(first: int, bounds: Iterable[int], last: int) -> list[int]:
    """Occupancy can only drop just past a bound."""
    return sorted({first, last, *(bound + 1 for bound in bounds if first <= bound < last)})


def _corners(points: list[_Point]) -> tuple[_Point, ...]:
    """Drops the points inside a level stretch; the last stays, to end the axis."""
    ends = (0, len(points) - 1)
    return tuple(point for index, point in enumerate(points) if index in ends or point[1] != points[index - 1][1])
