"""A way to another occupancy, and the choice among several."""

import math
from collections.abc import Sequence

from ncuinsight.model.estimates import CLEAR_GAIN, PAYS
from ncuinsight.model.forecast import Forecast, WhatIf
from ncuinsight.model.opportunities import OCCUPANCY_FIXES

GOOD_ENOUGH = 0.95  # of the fastest way: a smaller step that reaches this is the better advice
MOST_OF_THE_GAIN = 0.75  # as a share of its logarithm: enough for a cheaper kind of change to come first
HEAVY_LOSS = 0.8
_HALVED = 0.5
_MOST_TRIALS = 4
BY_COST = (*OCCUPANCY_FIXES, None)


def choose_way(ways: Sequence[WhatIf]) -> WhatIf | None:
    """The cheapest way that has most of the best gain; None if none is worth making.

    What was measured comes first. A way that may run into a limit which the capture cannot show is not advised,
    nor is a small gain that may halve the speed.
    """
    paying = [way for way in ways if way.speedup >= PAYS and (way.measured or _is_a_fair_bet(way))]
    if not paying:
        return None
    most = max(way.speedup for way in paying)
    if measured := [way for way in paying if way.measured and is_worth_trying_first(way.speedup, way.speedup, most)]:
        return max(measured, key=lambda way: way.speedup)
    best = [_best_of_a_fix(own) for fix in BY_COST if (own := [way for way in paying if way.fix == fix])]
    for way in best:
        if is_worth_trying_first(way.speedup, way.estimate.low, most):
            return way
    return max(best, key=lambda way: way.speedup)


def _is_a_fair_bet(way: WhatIf) -> bool:
    long_shot = way.speedup < CLEAR_GAIN and way.estimate.low < _HALVED
    return way.estimate.suspect is None and not long_shot and not way.roundabout


def is_worth_trying_first(speedup: float, low: float, most: float) -> bool:
    """Whether a cheaper change has most of a dearer one's gain, and no heavy loss in its range."""
    return low >= HEAVY_LOSS and math.log(speedup) >= MOST_OF_THE_GAIN * math.log(most)


def _best_of_a_fix(ways: Sequence[WhatIf]) -> WhatIf:
    """Of those near the fastest: the safest block size, the shallowest step up, or the middle of the steps down."""
    most = max(way.speedup for way in ways)
    near = sorted((way for way in ways if way.speedup >= GOOD_ENOUGH * most), key=lambda way: way.warps_per_sm)
    if near[0].fix == "block-size":
        return max(near, key=lambda way: way.estimate.low)
    if near[0].fix == "fewer-warps":
        return near[len(near) // 2]  # a cache overflows at one end, and latency shows at the other
    return near[0]


def choose_trial_caps(ways: Sequence[WhatIf]) -> tuple[int, ...]:
    """The loosest caps that could pay, and whose spills are only guessed. A build of each would settle that."""
    caps = {
        way.max_registers
        for way in ways
        if way.max_registers and way.costs.spills and not way.costs.spills.logged and not way.measured
        if way.estimate.high >= PAYS
    }
    return tuple(sorted(caps, reverse=True)[:_MOST_TRIALS])


def best_way(forecast: Forecast, fix: str) -> WhatIf | None:
    return choose_way([way for way in forecast.ways if way.fix == fix])
