"""A kernel's occupancy, and what another would do to it."""

from typing import Annotated, Literal

from msgspec import Struct

from ncuinsight.explain.limits import limit_text
from ncuinsight.explain.occupancy import needs_text
from ncuinsight.explain.reasons import way_text
from ncuinsight.model.findings import Confidence
from ncuinsight.model.forecast import WhatIf
from ncuinsight.model.occupancy import Limiter
from ncuinsight.model.results import KernelResult
from ncuinsight.render.forecast import risk
from ncuinsight.render.json.answer import figures_of
from ncuinsight.render.json.keys import about, project


class NextStepJson(Struct):
    blocks_per_sm: int
    warps_per_sm: int
    theoretical_pct: float
    needs: str
    max_registers: int | None
    max_shared_bytes: int | None


class CurveJson(Struct):
    """Theoretical occupancy against one resource; each [amount, percent] holds up to the next."""

    resource: Literal["registers", "shared-memory", "block-size"]
    points: list[tuple[int, float]]
    here: tuple[int, float]


class OccupancyJson(Struct):
    achieved_pct: float | None
    theoretical_pct: float | None
    limiters: list[Limiter]
    blocks_per_sm: int | None
    warps_per_sm: int | None
    limits: Annotated[dict[Limiter, int], about("The blocks per SM that each resource allows.")]
    unknown: Annotated[list[Limiter], about("Resources that the input leaves out, assumed not to limit.")]
    next_step: NextStepJson | None
    headroom: str | None
    curves: Annotated[list[CurveJson], about("Only for the top kernels.")]


class ForecastPointJson(Struct):
    """low to high should hold the true speedup nine times in ten."""

    warps_per_sm: int
    blocks_per_sm: int
    occupancy_pct: float
    speedup: float
    low: float
    high: float
    needs: Annotated[str, about("What it takes to get there.")]
    limit: Annotated[str, about("What sets the speed there.")]
    risk: str | None


class WhatIfJson(Struct):
    """A register cap or another block size. Unlike a forecast point, its speedup includes what the change costs."""

    fix: Literal["register-cap", "block-size"]
    max_registers: Annotated[int | None, about("The cap; null for a block size.")]
    block_size: Annotated[int, about("Threads per block after the change.")]
    blocks_per_sm: int
    warps_per_sm: int
    speedup: float
    low: float
    high: float
    spill_bytes: Annotated[
        int | float | None,
        about("Spill stores plus loads that the cap adds, if the input has the ptxas log of such a build."),
    ]
    measured: Annotated[bool, about("The speedup is that of another run in the input.")]


class BytesInFlightJson(Struct):
    current: float | None
    needed: float | None
    summary: str


class OutlookJson(Struct):
    """What stands behind the verdict."""

    confidence: Confidence
    reason: str
    roof_speedup: float | None
    caveats: list[str]
    overruled: Annotated[
        bool,
        about(
            "The verdict is from other runs in the input, which measured no gain. "
            "The forecast points are still from this run alone."
        ),
    ]
    best: Annotated[
        ForecastPointJson | None, about("The point to aim for. Its speedup includes the costs of getting there.")
    ]
    bytes_in_flight: BytesInFlightJson | None
    ncu_speedup: Annotated[float | None, about("What Nsight Compute's own occupancy rule promises.")]


def write_occupancy(kernel: KernelResult) -> OccupancyJson:
    occupancy, step = kernel.occupancy, kernel.next_step
    return project(
        kernel,
        OccupancyJson,
        achieved_pct=kernel.launch.get("achieved_occupancy_pct"),
        limiters=occupancy.limiters if occupancy else (),
        blocks_per_sm=occupancy and occupancy.blocks_per_sm,
        warps_per_sm=occupancy and occupancy.warps_per_sm,
        limits=occupancy.limits if occupancy else {},
        unknown=occupancy.unknown if occupancy else (),
        next_step=step and project(step, NextStepJson, needs=needs_text(step)),
    )


def write_point(point: WhatIf, kernel: KernelResult) -> ForecastPointJson:
    return project(
        point.step,
        ForecastPointJson,
        **figures_of(point.estimate),
        occupancy_pct=point.step.theoretical_pct,
        needs=way_text(point),
        limit=limit_text(point.estimate.next_limit),
        risk=risk(point, kernel),
    )


def write_what_if(way: WhatIf) -> WhatIfJson:
    return project(way, WhatIfJson, **figures_of(way.estimate), blocks_per_sm=way.step.blocks_per_sm)


def write_outlook(kernel: KernelResult) -> OutlookJson:
    forecast, flight = kernel.forecast, kernel.in_flight
    return project(
        kernel,
        OutlookJson,
        confidence=forecast.confidence,
        reason=kernel.verdict_reason,
        roof_speedup=forecast.roof_speedup,
        best=forecast.best and write_point(forecast.best, kernel),
        bytes_in_flight=flight and project(flight, BytesInFlightJson, summary=kernel.in_flight_summary),
    )
