"""The points of a kernel's forecast that tables and charts show."""

from collections.abc import Sequence

from ncuinsight.explain.forecast import risk_text
from ncuinsight.model.forecast import WhatIf
from ncuinsight.model.occupancy import Needs, Step
from ncuinsight.model.results import KernelResult
from ncuinsight.perf.ranges import exactly
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import kind_of
from ncuinsight.perf.way import best_way


def curve(kernel: KernelResult) -> Sequence[WhatIf]:
    """Above the occupancy that a kernel was designed for, the points only say that no gain is promised."""
    points = kernel.forecast.points
    if kernel.forecast.design and kernel.occupancy:
        return [point for point in points if point.warps_per_sm <= kernel.occupancy.warps_per_sm]
    return points


def what_if(kernel: KernelResult) -> list[WhatIf]:
    """List the register caps, then the block sizes, with this run's own among them at 1x.

    There are none where another setting would take another tiling, which these estimates do not cover.
    """
    if kernel.forecast.verdict == "low-by-design" or kind_of(Run(kernel.launch)):
        return []
    caps, sizes = ([way for way in kernel.forecast.ways if way.fix == fix] for fix in ("register-cap", "block-size"))
    if sizes and (now := kernel.occupancy):
        step = Step(now.blocks_per_sm, now.warps_per_sm, now.theoretical_pct, Needs())
        same = exactly(sizes[0].estimate, 1.0)
        sizes.append(WhatIf("block-size", round(kernel.launch["block_size"]), step, same, measured=True))
    return caps + sorted(sizes, key=lambda way: way.block_size)


def is_advised(way: WhatIf, kernel: KernelResult) -> bool:
    """Whether this is the setting that its fix's opportunity names."""
    return any(way is best_way(kernel.forecast, way.fix) for entry in kernel.opportunities if entry.fix == way.fix)


def risk(point: WhatIf, kernel: KernelResult) -> str | None:
    higher = kernel.occupancy is not None and point.step.blocks_per_sm > kernel.occupancy.blocks_per_sm
    return risk_text(kernel.launch, point) if higher else None
