"""Limits that a profile hides well, on the sweeps that showed each."""

import pytest

from benchmarks.forecast.sweeps import HARD, sweep_launches
from ncuinsight.gpu.occupancy import occupancy_of
from ncuinsight.model.change import Change
from ncuinsight.perf.limits import limits_of
from ncuinsight.perf.predict import predict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "view", "place"),
    [
        ("shared_bound_h100", "raw", 0),  # every warp reads one line of L2
        ("group_by_key_h100", "basic", 1),  # atomics fill the link between L2's partitions
        ("bit_reversal_h100", "basic", 0),  # scattered writes
        ("expert_routing_h100", "raw", 0),  # atomics on a few addresses
    ],
)
def test_no_gain_is_forecast_where_none_was_measured(family, view, place):
    sweep = sweep_launches(HARD, view)[family]
    start, top = sweep[place], sweep[-1]
    assert start["duration_ns"] / top["duration_ns"] < 1.03
    assert predict(limits_of(start), Change(occupancy_of(top).blocks_per_sm)).speedup < 1.1
