"""What must hold for any launch, however sparse or odd its figures."""

import math
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ncuinsight.explain.reasons import reason_for
from ncuinsight.gpu.occupancy import occupancy_of, steps_of
from ncuinsight.model.estimates import PAYS
from ncuinsight.perf.run import Run
from tests.forecast.sweeps import forecast, lab, unit_loads

pytestmark = pytest.mark.slow

seeded = settings(max_examples=400, derandomize=True, deadline=None, database=None)
_FAMILIES = ("atomics", "copy_scalar", "fma_chain", "imbalance", "l1_reuse", "l2_reuse", "launch_rate", "spill", "tail")


@cache
def _real():
    return [launch for family in _FAMILIES for view in ("raw", "basic") for launch in lab(family, view)[:3]]


@st.composite
def damaged_launches(draw):
    launch = draw(st.sampled_from(_real()))
    dice = draw(st.randoms(use_true_random=False))
    metrics = dict(launch.metrics)
    for key in dice.sample(sorted(metrics), draw(st.integers(0, 12))):
        factor = dice.choice((None, None, 0, -1, 1e-9, 0.1, 3, 1e9))
        if factor is None:
            del metrics[key]
        else:
            metrics[key] *= factor
    return replace(launch, metrics=metrics)


@seeded
@given(damaged_launches())
def test_a_forecast_is_complete_ordered_and_agrees_with_its_verdict(launch):
    result = forecast(launch)
    assert reason_for(Run(launch).limits, result)
    assert (result.best is not None) == (result.verdict == "will-help")
    if not result.points:
        assert result.verdict not in ("will-help", "may-hurt")
        return
    now = occupancy_of(launch).blocks_per_sm
    assert [point.step.blocks_per_sm for point in result.points] == [step.blocks_per_sm for step in steps_of(launch)]
    assert all(0 < point.estimate.low <= point.speedup <= point.estimate.high < math.inf for point in result.points)
    assert all(
        point.estimate.low == point.estimate.high == 1 for point in result.points if point.step.blocks_per_sm == now
    )
    if result.best:
        assert result.best.speedup >= PAYS
        assert result.best.warps_per_sm > occupancy_of(launch).warps_per_sm
    elif any(point.speedup >= PAYS for point in result.points if point.step.blocks_per_sm > now):
        assert result.too_costly or result.verdict == "unknown"


@seeded
@given(damaged_launches())
def test_each_unit_has_one_utilisation_that_can_be_drawn(launch):
    loads = unit_loads(launch)
    assert len({load.unit for load in loads}) == len(loads)
    assert all(0 <= load.load_pct < math.inf and 0 < load.roof_pct < math.inf for load in loads)


@seeded
@given(st.data(), st.sampled_from(("my_fmha_v2", "sgemm_vs_cublas", "faster_than_cudnn", "cutlass_like", "no_nccl")))
def test_neither_a_librarys_word_in_the_name_nor_the_kind_of_shared_memory_changes_a_forecast(data, name):
    launch = data.draw(st.sampled_from(_real()))
    swapped = {
        "static_shared_bytes": launch["dynamic_shared_bytes"],
        "dynamic_shared_bytes": launch["static_shared_bytes"],
    }
    renamed = replace(launch, kernel=name, metrics={**launch.metrics, **swapped})
    before, after = forecast(launch), forecast(renamed)
    assert after.verdict == before.verdict
    assert reason_for(Run(renamed).limits, after) == reason_for(Run(launch).limits, before)
    assert [point.speedup for point in after.points] == [point.speedup for point in before.points]
