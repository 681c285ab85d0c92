"""What must hold for the ways of any launch, however sparse or odd its figures."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ncuinsight.model.estimates import PAYS
from ncuinsight.model.profile import Build
from ncuinsight.perf.run import Run
from tests.ladders.rungs import launch_of

pytestmark = pytest.mark.slow

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
CAPPED = ("mhd_flux.default", "sw4ck_kernel5.default", "kalman_kalman.default", "running_top_k.default")
RESIZED = ("log_softmax_rows-block.b128", "select_rows-block.b32", "channel_gradient-block.b256")
views = st.sampled_from(("raw", "basic"))


@st.composite
def damaged_launches(draw):
    launch = launch_of(draw(st.sampled_from(CAPPED + RESIZED)), draw(views))
    dice, metrics = draw(st.randoms(use_true_random=False)), dict(launch.metrics)
    for key in dice.sample(sorted(metrics), draw(st.integers(0, 20))):
        if (factor := dice.choice((None, None, 0, -1, 1e-9, 0.1, 3, 1e9))) is None:
            del metrics[key]
        else:
            metrics[key] *= factor
    return replace(launch, metrics=metrics)


@settings(seeded, max_examples=150)
@given(damaged_launches())
def test_every_way_is_ordered_and_no_cost_helps(launch):
    forecast = Run(launch).forecast
    for way in forecast.ways:
        assert 0 < way.estimate.low <= way.speedup <= way.estimate.high < math.inf
        assert way.step.blocks_per_sm >= 1
        if way.fix == "register-cap":
            assert way.speedup <= way.ideal
    assert (forecast.best is not None) == (forecast.verdict == "will-help")
    if forecast.best:
        assert forecast.best.speedup >= PAYS
        assert forecast.best.estimate.suspect is None


@seeded
@given(st.sampled_from(CAPPED), views, st.integers(0, 1000), st.integers(1, 1000))
def test_more_logged_spills_never_make_a_cap_faster(rung, view, words, more):
    launch = launch_of(rung, view)
    cap = next(way.max_registers for way in Run(launch).forecast.ways if way.fix == "register-cap")

    def speedup(spilled):
        trial = Build(
            kernel=launch.kernel,
            mangled="",
            source="trial.log",
            registers=cap,
            spill_store_bytes=4 * spilled,
            spill_load_bytes=4 * spilled,
        )
        ways = Run(replace(launch, trial_builds=(trial,))).forecast.ways
        return next(way.speedup for way in ways if way.max_registers == cap)

    assert speedup(words + more) <= speedup(words) * 1.001
