"""Makes the ways follow what other runs in the input measured, so that a report gives one answer."""

import math
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from ncuinsight.model.estimates import PAYS
from ncuinsight.model.forecast import Measurement, WhatIf
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.ranges import NOISE

HARMFUL = 0.95


def follow_measurements(limits: Limits, ways: Sequence[WhatIf], warps: int) -> tuple[WhatIf, ...]:
    """`warps` are those that fit today. Fewer blocks of the same code follow their measurements in `predict`."""
    threads = round(limits.launch["block_size"])
    by_speed = sorted(limits.measurements, key=lambda one: one.speedup)
    sizes = {one.block_size: one.speedup for one in by_speed if one.block_size and one.block_size != threads}
    higher = [one for one in by_speed if one.warps_per_sm > warps]
    steps = {one.warps_per_sm: one.speedup for one in higher if one.block_size in (None, threads)}
    resized = [way for way in ways if way.fix == "block-size"]
    raised = [way for way in ways if way.fix != "block-size" and way.warps_per_sm > warps]
    raised = _follow(raised, lambda way: way.warps_per_sm, steps, warps)
    return (
        *(way for way in ways if way.fix == "fewer-warps"),
        *(_after_failure(way, higher) for way in raised),
        *(_after_failure(way, higher) for way in _follow(resized, lambda way: way.block_size, sizes, threads)),
    )


def find_failure(higher: Sequence[Measurement], warps: int) -> Measurement | None:
    """The run that got to these warps by other code and gained nothing, or lost on the way, if no run gained."""
    if any(one.speedup >= PAYS for one in higher):
        return None
    failures = [
        one for one in higher if one.warps_per_sm == warps or (one.warps_per_sm < warps and one.speedup < HARMFUL)
    ]
    return max((one for one in failures if not one.same_code), key=lambda one: one.speedup, default=None)


def _after_failure(way: WhatIf, higher: Sequence[Measurement]) -> WhatIf:
    if way.measured or way.speedup <= 1 or not find_failure(higher, way.warps_per_sm):
        return way
    return _with_range(way, 1.0, min(way.estimate.low, HARMFUL), way.estimate.high)


def _follow(ways: list[WhatIf], place: Callable[[WhatIf], int], known: Mapping[int, float], here: int) -> list[WhatIf]:
    if not known:
        return ways
    modelled = {place(way): way.speedup for way in ways}
    return [_bent(way, place(way), known, here, modelled) for way in ways]


def _bent(way: WhatIf, at: int, known: Mapping[int, float], here: int, modelled: Mapping[int, float]) -> WhatIf:
    if at in known:
        return replace(_with_range(way, known[at], known[at] / NOISE, known[at] * NOISE), measured=True, otherwise=None)
    side = {place: speedup for place, speedup in known.items() if (place - here) * (at - here) > 0}
    if not side:
        return way
    side[here] = 1.0
    lower = max((place for place in side if place < at), default=None)
    upper = min((place for place in side if place > at), default=None)
    if lower and upper:
        share = math.log(at / lower) / math.log(upper / lower)
        speedup = math.pow(side[lower], 1 - share) * math.pow(side[upper], share)
        ends = side[lower], side[upper]
        return _with_range(way, speedup, min(*ends, way.speedup) / NOISE, max(*ends, way.speedup) * NOISE)
    last = min(side, key=lambda place: abs(place - at))
    scale = side[last] / modelled.get(last, way.speedup)
    speedup = scale * way.speedup
    if side[last] < NOISE * max(speed for place, speed in side.items() if place != last):
        speedup = min(speedup, side[last])  # a curve that has stopped rising does not rise again
    return _with_range(way, speedup, min(speedup, scale * way.estimate.low), scale * way.estimate.high)


def _with_range(way: WhatIf, speedup: float, low: float, high: float) -> WhatIf:
    return replace(way, estimate=replace(way.estimate, speedup=speedup, low=low, high=high))
