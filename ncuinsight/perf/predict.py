"""What a change would give: a speedup, a range that should hold it nine times in ten, and the next limit."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from ncuinsight.model.change import Change
from ncuinsight.model.estimates import CacheUse, Estimate, Limit, Times, Traffic, Workings
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.next_limit import limit_at
from ncuinsight.perf.queueing import Network, Pace, Scenario
from ncuinsight.perf.ranges import NOISE, doubt_of, exactly, spreads_of, with_range
from ncuinsight.perf.unseen import hazard_of
from ncuinsight.perf.workload import Shape, Workload

# Judgements, not fitted.
PLAUSIBLE = 0.1  # a reading of the caches that is less likely than this stays out of the range
OVERFLOW_MATTERS = 1.05  # the slowdown from lost reuse that is worth a mention
OVERFLOW_DECIDES = 1.2
SUSPECT_MATTERS = 1.15
PAST_THE_ROOF = 1.07  # how far a kernel may beat a practical roof


def predict(limits: Limits, change: Change) -> Estimate | None:
    """None where the capture is too sparse for the model. The range is for a change that is exactly as given."""
    work, network = limits.workload, limits.network
    if work is None or network is None:
        return None
    if change.rewrites and (rewritten := limits.rewritten_network):
        estimate = _modelled(limits, rewritten.work, rewritten, change)
        if change.rewrites < 1:
            plain = _modelled(limits, work, network, replace(change, rewrites=0.0))
            return exactly(estimate, plain.speedup * (estimate.speedup / plain.speedup) ** change.rewrites)
        return estimate
    estimate = _modelled(limits, work, network, change)
    if change.only_occupancy and change.blocks_per_sm:
        warps = change.blocks_per_sm * work.shape.warps_per_block
        if measured := _measured(limits, work, network, estimate, warps):
            return measured
    if limits.blind_spot and estimate.speedup > 1 and not change.work:
        # The model sees room that the unseen unit may not have, so the gain is an upper bound.
        return replace(estimate, speedup=1.0, low=min(estimate.low, 1 / NOISE), next_limit=Limit("unseen"))
    return estimate


def _modelled(limits: Limits, work: Workload, network: Network, change: Change) -> Estimate:
    factors = {**change.work, "launch": change.grid}
    scenario = _scenario(limits, work, change, factors)
    shape, caches = scenario.shape, limits.caches
    offered = shape.filled * shape.warps_per_block / (work.shape.filled * work.shape.warps_per_block)
    roof = work.roof_after(factors)
    exposes_latency = offered < 1 or change.rewrites > 0 or min(change.work.values(), default=1) < 1

    def pace_with(traffic: Traffic | None) -> Pace:
        loaded = scenario
        if traffic:
            use = {**scenario.use, "l2": scenario.use["l2"] * traffic.l2, "dram": scenario.use["dram"] * traffic.dram}
            loaded = replace(scenario, use=use, memory_latency=scenario.memory_latency * traffic.latency)
        pace = network.pace(loaded, exposes_latency=exposes_latency, stragglers=change.stragglers)
        # Fewer warps can beat a roof, since they may take misses away.
        if offered < 1 or pace.speedup <= roof:
            return pace
        return Pace(roof, pace.use, pace.times._replace(queues=pace.times.queues + 1 / roof - 1 / pace.speedup))

    if offered == 1 and change.only_occupancy:
        noise = 1.0 if shape.resident == work.shape.resident else NOISE
        same = Workings(network.times_now[False], network.times_now[False], change)
        return Estimate(1.0, 1 / noise, noise, limit_at(limits, change, shape, pace_with(None)), workings=same)
    held = shape.filled * change.held_by_a_block
    fading = overflowing = caches.fading(held, change.l1_size) if caches else None
    kept = lost = pace_with(fading)
    odds, overflow = 0.0, None
    if caches and caches.rereads >= PLAUSIBLE:
        odds, overflowing = caches.rereads, caches.overflowing(held, change.l1_size)
        lost = pace_with(overflowing)
        if kept.speedup >= OVERFLOW_MATTERS * lost.speedup:
            overflow = caches.overflow(held)
    speedup = math.pow(kept.speedup, 1 - odds) * math.pow(lost.speedup, odds)
    limit = limit_at(limits, change, shape, lost if odds > 0.5 else kept)
    if overflow and overflow.likely and kept.speedup > OVERFLOW_DECIDES * lost.speedup and limit.kind != "stragglers":
        limit = Limit("cache", overflow=overflow)
    modelled, suspect = speedup, None
    if offered > 1 and speedup > 1 and not exposes_latency and (hazard := hazard_of(limits, work, held)):
        speedup = hazard.trusted(speedup)
        suspect = hazard.suspect if modelled > SUSPECT_MATTERS * speedup else None
    doubt = doubt_of(limits, work, modelled, speedup, offered, held)
    after = _mix_times(kept, lost, odds)
    cached = None
    if caches and fading and overflowing:
        data = caches.footprint
        cached = CacheUse(work.shape.filled * data, held * data, caches.l1_size, fading, overflowing, odds)
    workings = Workings(network.times_now[exposes_latency], after, change, network.counted, cached)
    estimate = Estimate(speedup, speedup, speedup, limit, doubt, overflow, suspect, workings)
    if offered < 1 and caches:  # fewer warps may take misses away
        change = change.joined(Change(work={"dram": min(1.0, caches.overflowing(held).dram)}))
    estimate = with_range(limits, change, estimate, *spreads_of(limits, work, doubt, fewer=offered < 1))
    readings = (kept.speedup, lost.speedup, estimate.speedup)
    high = max(min(estimate.high, PAST_THE_ROOF * roof) if offered >= 1 else estimate.high, *readings)
    return replace(estimate, low=min(estimate.low, *readings), high=high)


def _mix_times(kept: Pace, lost: Pace, odds: float) -> Times:
    """Weigh the two readings of the caches so that the parts add up to the geometric mean of their durations."""
    if not odds:
        return kept.times
    mean = math.pow(kept.speedup, odds - 1) * math.pow(lost.speedup, -odds)
    first, second = mean * (1 - odds) * kept.speedup, mean * odds * lost.speedup
    return Times(*(first * one + second * other for one, other in zip(kept.times, lost.times, strict=True)))


def _scenario(limits: Limits, work: Workload, change: Change, factors: Mapping[str, float]) -> Scenario:
    now = work.shape
    warps = change.warps_per_block or now.warps_per_block
    shape = Shape(now.blocks * change.grid, change.blocks_per_sm or now.resident, warps, now.schedulers)
    use = work.use
    if change.work or change.grid != 1:
        use = work.use_after(factors, limits.calibration.queues.pipe_contention)
    per_warp = now.warps_per_block / (warps * change.grid)  # each warp's share of the job, over today's
    return Scenario(shape, use, per_warp * change.compute_latency, per_warp * change.memory_latency, change.bursts)


def _measured(limits: Limits, work: Workload, network: Network, estimate: Estimate, warps: int) -> Estimate | None:
    """The estimate, bent to pass through the runs of the same code that the input holds on that side."""
    now = work.shape.resident * work.shape.warps_per_block
    known = {one.warps_per_sm: one.speedup for one in limits.measurements if one.same_code}
    known = {at: speedup for at, speedup in known.items() if (at - now) * (warps - now) > 0}
    if not known:
        return None
    if warps in known:
        return replace(estimate, speedup=known[warps], low=known[warps] / NOISE, high=known[warps] * NOISE)
    known[now] = 1.0
    lower = max((at for at in known if at < warps), default=None)
    upper = min((at for at in known if at > warps), default=None)
    if lower and upper:
        share = math.log(warps / lower) / math.log(upper / lower)
        speedup = math.pow(known[lower], 1 - share) * math.pow(known[upper], share)
        ends = (known[lower], known[upper])
        return replace(estimate, speedup=speedup, low=min(ends) / NOISE, high=max(ends) * NOISE)
    last = min(known, key=lambda at: abs(at - warps))
    there = _modelled(limits, work, network, Change(max(1, last // work.shape.warps_per_block)))
    scale = known[last] / there.speedup
    speedup = scale * estimate.speedup
    if last > now:
        speedup = min(speedup, max(known[last], work.roof_speedup))
    if last > now and known[last] < NOISE**2:
        speedup = min(speedup, known[last])  # a curve that has flattened does not rise again
    return replace(estimate, speedup=speedup, low=min(speedup, scale * estimate.low), high=scale * estimate.high)
