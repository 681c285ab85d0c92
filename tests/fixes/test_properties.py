"""What holds for any launch, whole or damaged."""

import math
import random

import pytest
from msgspec.structs import replace

from ncuinsight.analysis.kernel.opportunities import combine, list_opportunities
from ncuinsight.fixes.edits import changes_of
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from tests.fixes.runs import NAMES, altered, run_of

SEEDS = range(8)


def check(run):
    gains = list_opportunities(run)
    sized = [gain for gain in gains if gain.estimate]
    assert len({gain.fix for gain in gains}) == len(gains)
    assert all(0 < gain.estimate.low <= gain.speedup <= gain.estimate.high < math.inf for gain in sized)
    assert [gain.speedup for gain in sized] == sorted((gain.speedup for gain in sized), reverse=True)
    if together := combine(run, gains):
        assert together.estimate.low <= together.estimate.speedup <= together.estimate.high
        assert together.estimate.speedup >= sized[0].speedup
    assert bool(together) == bool(sized)


def damaged(run, chance):
    keys = sorted(run.launch.metrics)
    lost = chance.sample(keys, round(len(keys) * chance.choice((0.03, 0.2, 0.6, 0.95))))
    odd = {key: chance.choice((0.0, 1e-9, 1.0, 1e12)) for key in chance.sample(keys, chance.choice((0, 2, 8)))}
    return altered(run, without=lost, **odd)


@pytest.mark.slow
@pytest.mark.parametrize("view", ["raw", "basic"])
def test_gains_are_in_order_and_inside_their_ranges(view):
    for name in NAMES:
        check(run_of(name, view))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_missing_and_odd_counters_break_nothing(seed):
    chance = random.Random(seed)
    for name in chance.sample(NAMES, 5):
        for _ in range(6):
            before, after = damaged(run_of(name), chance), damaged(run_of(name), chance)
            check(before)
            assert all(0 < edit.factor < math.inf for edit in changes_of(Pair(before, after)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_kernels_name_changes_nothing(seed):
    for name in random.Random(seed).sample([name for name in NAMES if not name.startswith("triton")], 4):
        run = run_of(name)
        renamed = Run(replace(run.launch, kernel="coalesced_tiled_fast(float *)", mangled=None))
        assert list_opportunities(renamed) == list_opportunities(run)


def test_a_range_of_kernels_gets_no_gains():
    assert list_opportunities(Run(replace(run_of("jacobi.none").launch, kind="range"))) == ()
