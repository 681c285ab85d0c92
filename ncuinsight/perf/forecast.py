"""Whether more resident blocks would speed a launch up. benchmarks/models.md describes the model."""

import math

from msgspec.structs import replace

from ncuinsight.gpu.occupancy import better_block_size_of, steps_of
from ncuinsight.model.change import Change
from ncuinsight.model.estimates import PAYS, Limit
from ncuinsight.model.findings import Confidence
from ncuinsight.model.forecast import Costs, Forecast, Measurement, Verdict, WhatIf
from ncuinsight.model.occupancy import Step
from ncuinsight.perf.by_design import design_of
from ncuinsight.perf.costs import costs_of
from ncuinsight.perf.idle_time import leaves_sms_empty
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.next_limit import BRIEF, STRAGGLING, station_limit
from ncuinsight.perf.predict import predict
from ncuinsight.perf.roofs import FULL, NEARLY_FULL
from ncuinsight.perf.saturation import blamed_unit
from ncuinsight.perf.tried import HARMFUL, find_failure
from ncuinsight.perf.way import choose_way
from ncuinsight.perf.what_if import find_ways
from ncuinsight.perf.workload import Workload

NEGLIGIBLE = 1.05

_REDESIGN_LOW = 0.5


def forecast_of(limits: Limits) -> Forecast:
    """A point for each number of resident blocks, and the verdict that follows. Never raises on a sparse launch."""
    forecast = _judge_launch(limits)
    if forecast.design or forecast.verdict == "unknown":
        return forecast
    if limits.workload:
        return replace(forecast, roof_speedup=limits.workload.roof_speedup)
    return replace(forecast, roof_speedup=1 / limits.fullness if limits.fullness >= FULL else None)


def _judge_launch(limits: Limits) -> Forecast:
    launch, occupancy, steps = limits.launch, limits.occupancy, steps_of(limits.launch)
    points = tuple(point for step in steps if (point := _point(limits, step)))
    ways = find_ways(limits, [(point.step, point.estimate) for point in points])
    suspected = next((point for point in points if point.estimate.suspect), None)
    if suspected:
        ways = tuple(_near_suspect(way, suspected) for way in ways)
    design = design_of(launch, occupancy) if occupancy else None
    if design:
        ways = tuple(way if way.measured else _retiled(way) for way in ways)
    if occupancy and steps and steps[-1].blocks_per_sm <= occupancy.blocks_per_sm:
        if limits.workload and (aim := _aim(limits, points, ways)):
            return _judge_gain(limits, limits.workload, Forecast("will-help", "possible", points, ways, aim), aim)
        # Another block size adds no warps to a grid that is all resident already.
        better = better_block_size_of(launch) if (launch.get("waves_per_sm") or math.inf) > 1 else None
        return Forecast("at-maximum", "confirmed", points, ways, better_block_size=None if ways else better)
    if occupancy and design:
        points = tuple(_retiled(one) if one.step.blocks_per_sm > occupancy.blocks_per_sm else one for one in points)
        return Forecast("low-by-design", "likely", points, ways, design=design)
    work = limits.workload
    if work is None or not points:
        return _without_points(limits)
    judged = _judge(limits, work, points, ways)
    if judged.measured or work.shape.fits_at_once:
        return judged
    if limits.blind_spot and limits.fullness < FULL:
        return Forecast("unknown", "possible", points, ways, obstacle=Limit("unseen"))
    if suspected:
        return _with_suspect(judged, suspected)
    if limits.calibration.tested:
        return judged
    return replace(judged, confidence="possible")


def _near_suspect(way: WhatIf, suspected: WhatIf) -> WhatIf:
    """A way to as many warps shares the point's doubt, even if its costs leave less of a gain to doubt."""
    if way.warps_per_sm < suspected.warps_per_sm:
        return way
    return replace(way, estimate=replace(way.estimate, suspect=suspected.estimate.suspect))


def _with_suspect(judged: Forecast, suspected: WhatIf) -> Forecast:
    """Only a gain short of the suspected limit is promised. Where all of it lies beyond, the capture cannot tell."""
    doubted = replace(judged, confidence="possible", suspected=suspected)
    if judged.best:
        return doubted
    if any(way.speedup >= PAYS and way.estimate.suspect for way in judged.ways):
        return Forecast("unknown", "possible", judged.points, judged.ways, suspected=suspected)
    return judged if judged.costly else doubted


def _point(limits: Limits, step: Step) -> WhatIf | None:
    estimate = predict(limits, Change(step.blocks_per_sm))
    if estimate:
        return WhatIf(None, round(limits.launch["block_size"]), step, estimate, costs_of(limits, step))
    return None


def _retiled(way: WhatIf) -> WhatIf:
    """Promise no gain. The model is for the same tiles at another occupancy, and a tuned kernel has none."""
    estimate = replace(
        way.estimate,
        speedup=min(way.speedup, 1.0),
        low=min(way.estimate.low, _REDESIGN_LOW),
        high=max(way.speedup, 1.0),
        next_limit=Limit("design"),
    )
    return replace(way, estimate=estimate, otherwise=None)


def _without_points(limits: Limits) -> Forecast:
    if leaves_sms_empty(limits.launch):
        return Forecast("wont-help", "likely", obstacle=Limit("grid"))
    if limits.launch.kind == "kernel" and limits.fullness >= FULL:
        return Forecast("wont-help", "likely", obstacle=_fullest_unit(limits))
    return Forecast("unknown", "possible", obstacle=Limit("unseen") if limits.blind_spot else None)


def _judge(limits: Limits, work: Workload, points: tuple[WhatIf, ...], ways: tuple[WhatIf, ...]) -> Forecast:
    if aim := _aim(limits, points, ways):
        return _judge_gain(limits, work, Forecast("will-help", "possible", points, ways, aim), aim)
    now = work.shape.resident * work.shape.warps_per_block
    higher = [point for point in points if point.warps_per_sm > now]
    tried = [one for one in limits.measurements if one.warps_per_sm > now]
    top, worst = max(reversed(higher), key=lambda point: point.speedup), min(higher, key=lambda point: point.speedup)
    if top.speedup >= PAYS:
        return _judge_lost_gain(Forecast("wont-help", "possible", points, ways), now, tried)
    measured = max((one for one in tried if one.same_code), key=lambda one: one.speedup, default=None)
    if worst.speedup < HARMFUL:
        measured = min((one for one in tried if one.same_code), key=lambda one: one.speedup, default=None)
        sure = _confidence(worst.estimate.high < 1 or top.estimate.high < PAYS, measured is not None)
        obstacle = _obstacle(limits, work, worst, hurts=True)
        return Forecast("may-hurt", sure, points, ways, quoted=worst, obstacle=obstacle, measured=measured)
    ruled_out = max(point.estimate.high for point in higher) < PAYS
    seen = work.detailed or work.shape.fits_at_once or measured is not None
    sure = _confidence(ruled_out or top.speedup < NEGLIGIBLE, ruled_out and seen)
    obstacle = _obstacle(limits, work, top, hurts=False)
    return Forecast("wont-help", sure, points, ways, quoted=top, obstacle=obstacle, measured=measured)


def _aim(limits: Limits, points: tuple[WhatIf, ...], ways: tuple[WhatIf, ...]) -> WhatIf | None:
    """The way that pays by its further warps. A block size may pay for other reasons, which are not this verdict's."""
    work = limits.workload
    if work is None:
        return None

    def gains_by_warps(way: WhatIf) -> bool:
        if way.measured or way.fix != "block-size":
            return True
        if work.shape.fits_at_once or limits.launch_bound or limits.fullness >= FULL:
            return False
        there = next((point for point in points if point.warps_per_sm >= way.warps_per_sm), None)
        return there is None or there.speedup >= PAYS

    now = work.shape.resident * work.shape.warps_per_block
    return choose_way([way for way in ways if way.warps_per_sm > now and gains_by_warps(way)])


def _judge_gain(limits: Limits, work: Workload, forecast: Forecast, aim: WhatIf) -> Forecast:
    if aim.measured:
        run = Measurement(aim.warps_per_sm, aim.speedup, aim.costs == Costs(), aim.block_size)
        return replace(forecast, confidence="confirmed", measured=run)
    if not limits.calibration.tested:
        return forecast
    riskless = aim.fix != "block-size" and aim.costs == Costs() and aim.estimate.overflow is None
    sure = _confidence(aim.estimate.low >= PAYS, work.detailed and limits.caches is not None and riskless)
    return replace(forecast, confidence=sure)


def _judge_lost_gain(forecast: Forecast, now: int, tried: list[Measurement]) -> Forecast:
    """Unchanged code would gain from more warps, but no way of getting them does."""
    steps = [way for way in forecast.ways if way.ideal and way.warps_per_sm > now]
    promising = [way for way in steps if (way.ideal or 0) >= PAYS] or steps
    failures = [run for way in promising if (run := find_failure(tried, way.warps_per_sm))]
    if failed := max(failures, key=lambda run: run.speedup, default=None):
        verdict: Verdict = "may-hurt" if failed.speedup < HARMFUL else "wont-help"
        return replace(forecast, verdict=verdict, confidence="likely", measured=failed)
    sure = _confidence(max(way.estimate.high for way in steps) < PAYS, corroborated=False)
    best, costly = (max(ways, key=lambda way: way.speedup) for ways in (steps, promising))
    verdict = "may-hurt" if best.speedup < HARMFUL else "wont-help"
    return replace(forecast, verdict=verdict, confidence=sure, costly=costly, quoted=best)


def _confidence(range_agrees: bool, corroborated: bool) -> Confidence:
    if not range_agrees:
        return "possible"
    return "confirmed" if corroborated else "likely"


def _obstacle(limits: Limits, work: Workload, point: WhatIf, *, hurts: bool) -> Limit:
    """Why `point`, which has more warps, is hardly faster, or slower."""
    station = max(work.use, key=work.use.__getitem__)
    queues = work.use[station] >= NEARLY_FULL
    overflow = point.estimate.overflow
    if work.shape.fits_at_once:
        return Limit("grid")
    if overflow and (hurts or (not queues and point.estimate.next_limit.kind == "cache")):
        return Limit("cache", overflow=overflow)
    if limits.hot_spot:
        return Limit("hot-spot")
    if work.straggler_share > STRAGGLING:
        return Limit("stragglers")
    if work.ramp_share > BRIEF:
        return Limit("start-up")
    if limits.launch_bound:
        return Limit("launch-rate")
    if not queues and work.shape.count_waves(point.step.blocks_per_sm) == work.shape.waves:
        return Limit("waves", waves=work.shape.waves)
    if limits.fullness >= NEARLY_FULL:
        return _fullest_unit(limits)
    return station_limit(limits, station, Change())


def _fullest_unit(limits: Limits) -> Limit:
    unit, _ = blamed_unit(limits.launch, limits.loads[0])
    named = limits.load_of(unit)
    return Limit("unit", unit, named if named and named.fullness >= FULL else limits.loads[0])
