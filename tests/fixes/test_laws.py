"""The laws that every estimate obeys, on the measured launches, and the inputs that once broke them."""

import random

import pytest

import ncuinsight
from ncuinsight.analysis.kernel.opportunities import combine, list_opportunities
from ncuinsight.explain.advice import advise_on_flaw
from ncuinsight.explain.opportunities import advice_text
from ncuinsight.fixes import form_of
from ncuinsight.model.catalogue import launch as launch_metrics
from ncuinsight.model.findings import CONFIDENCES
from ncuinsight.perf.ranges import NOISE
from ncuinsight.perf.run import Run, within
from tests.figures import figures_in
from tests.fixes.runs import NAMES, STEPS, altered, by_fix, run_of
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"
MEASURED = {"duration_ns", "achieved_occupancy_pct", "achieved_warps_per_sm"}
SETTINGS = {metric.key for metric in launch_metrics.METRICS} - MEASURED  # a block more is no error of a counter
# The counters of single architectures cannot be missed, and move a gain by less than this.
SLACK = 1.15
VIEWS = pytest.mark.parametrize("view", ["raw", "basic"])


def counters_of(run):
    return sorted(run.launch.metrics.keys() - SETTINGS)


def gains(run):
    return {fix: max(1, found.speedup) for fix, found in by_fix(run).items()}


def largest_move(before, after):
    ratios = (after.get(fix, 1) / before.get(fix, 1) for fix in {*before, *after})
    return max((max(ratio, 1 / ratio) for ratio in ratios), default=1)


def find_jumps(run, factors):
    """Nudge many counters at once, and halve them until one alone moves a gain by a quarter."""
    nudged = altered(run, **{key: run[key] * factor for key, factor in factors})
    move = largest_move(gains(run), gains(nudged))
    if len(factors) == 1:
        return factors if move > 1.25 else []
    return find_jumps(run, factors[::2]) + find_jumps(run, factors[1::2]) if move > 1.2 else []


def run_in(path):
    return Run(ncuinsight.load(FAULTS / path).launches[0])


@pytest.mark.slow
@VIEWS
def test_no_estimate_takes_dram_past_its_peak_and_no_edit_is_listed_twice(view):
    for name in NAMES:
        run = run_of(name, view)
        found = list_opportunities(run)
        edits = [advise_on_flaw(one.flaw, run.launch) for one in found if one.actionable]
        assert len(set(edits)) == len(edits), name
        for one in found:
            if one.estimate and one.flaw.change and one.flaw.estimate is None:
                traffic = one.flaw.change.work.get("dram", 1)
                assert one.estimate.high * traffic * run["dram_throughput_pct"] <= 100.1, (name, one.fix)
        for way in (*run.forecast.points, *(way for way in run.forecast.ways if way.fix == "register-cap")):
            if way.warps_per_sm > run.warps:
                assert way.estimate.high * run["dram_throughput_pct"] <= 100.1, name
        if together := combine(run, found):
            assert run["duration_ns"] / together.estimate.high >= 1000, name


@pytest.mark.slow
@VIEWS
def test_one_percent_on_a_counter_moves_no_gain_by_a_quarter(view):
    chance, jumps = random.Random(1), {}
    for name in chance.sample(NAMES, 200):
        run = run_of(name, view)
        factors = [(key, chance.choice((0.99, 1.01))) for key in counters_of(run)]
        if found := find_jumps(run, factors):
            jumps[name] = found
    assert jumps == {}


@pytest.mark.slow
@VIEWS
def test_losing_a_counter_raises_neither_a_gain_nor_a_confidence(view):
    chance, raised = random.Random(2), []
    for name in chance.sample(NAMES, 40):
        run = run_of(name, view)
        whole, keys = by_fix(run), counters_of(run)
        for key in chance.sample(keys, min(20, len(keys))):
            for fix, less in by_fix(altered(run, without=[key])).items():
                full = whole.get(fix)
                surer = full and full.pays and CONFIDENCES.index(less.confidence) < CONFIDENCES.index(full.confidence)
                # Confidence steps up where the range clears 1, which the least change can tip.
                surer = surer and not within(full.estimate.low, NOISE)
                if less.pays and (surer or less.speedup > SLACK * (max(1, full.speedup) if full else 1)):
                    raised.append((name, key, fix))
    assert raised == []


@pytest.mark.slow
def test_a_rewrite_that_lost_speed_has_a_range_that_reaches_below_1x():
    lost = [(step, by_fix(run_of(step["before"])).get(step["fix"])) for step in STEPS if step["speedup"] < 0.97]
    lows = [found.estimate.low for _, found in lost if found and found.estimate]
    assert sum(low < 1 for low in lows) > len(lows) / 2 > 2


def test_a_capture_that_lacks_one_counter_still_names_the_fix_but_gives_no_gain():
    whole, less = (list_opportunities(run_in(f"dropped_counter/{name}.csv"))[0] for name in ("all", "less"))
    assert (whole.fix, whole.pays) == ("local-memory", True)
    assert (less.fix, less.estimate, less.confidence) == ("local-memory", None, "possible")
    assert less.missing == ("global_load_requests",)


def test_compute_throughput_near_l1s_figure_makes_no_jump():
    before, after = (gains(run_in(f"one_percent/{name}.csv")) for name in ("as_captured", "nudged"))
    assert before["atomics"] > 4
    assert largest_move(before, after) < 1.1


def test_num_warps_is_listed_once():
    slow = ncuinsight.analyze(FAULTS / "triton_twice.csv").results.kernels[0]
    assert ["num_warps=8" in advice_text(one, slow.launch) for one in slow.opportunities].count(True) == 1


def test_scattered_loads_that_may_be_a_gather_get_a_condition_and_no_promise():
    report = ncuinsight.analyze(FAULTS / "random_gather.csv")
    answer, (kernel,) = report.to_dict()["answer"], report.results.kernels
    coalescing = next(one for one in kernel.opportunities if one.fix == "coalesce")
    assert (answer["fix"], answer["confidence"], coalescing.confidence) == ("coalesce", "possible", "possible")
    assert not figures_in(answer["headline"])
    assert form_of(coalescing.flaw).condition in answer["next_step"]
