"""A graph and fusion for a C++ program's own kernels, on captures of steps that were timed with each."""

import json
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from benchmarks.applications import score
from ncuinsight.model.profile import Capture, Profile


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """Each program's launches, and its times in ms."""
    with tarfile.open(score.HERE / "steps.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("steps"), filter="data")
    return {
        capture.stem: (
            ncuinsight.load(capture).launches,
            {fix: ns / 1e6 for fix, ns in json.loads(capture.with_suffix(".times.json").read_text()).items()},
        )
        for capture in folder.glob("steps/*.capture")
    }


def analysed(launches, step_time_ms=None):
    in_order = tuple(replace(launch, source="step", index=at) for at, launch in enumerate(launches))
    return ncuinsight.analyze(Profile(in_order), step_time_ms=step_time_ms, top=0).results


def patterns(launches, step_time_ms=None):
    return {advice.pattern.remedy: advice.pattern for advice in analysed(launches, step_time_ms).triage.advice}


def changed(launch, **metrics):
    return replace(launch, metrics={**launch.metrics, **metrics})


@pytest.mark.slow
def test_the_estimates_hold_on_the_steps_that_they_were_fitted_to():
    cases = list(score.cases_of("steps"))
    figures = score.score(cases, score.typical_speedups(cases))
    assert figures["all_count"] == len(cases)
    assert figures["all_error"] < 0.1 < figures["all_baseline"]
    assert figures["in_range"] > 0.9


@pytest.mark.parametrize("name", ["small_plate", "few_particles", "larger_plate", "polynomials"])
def test_a_graph_is_sized_with_no_clock_but_not_promised(steps, name):
    launches, times = steps[name]
    graph = patterns(launches)["cuda-graph"]
    assert graph.estimate.speedup == pytest.approx(times["none"] / times["cuda-graph"], rel=0.2)
    assert (graph.confidence, graph.estimate.low) == ("possible", 1)


def test_with_no_clock_neither_a_benchmarks_loop_nor_a_filtered_capture_is_sized(steps):
    launches, _ = steps["small_plate"]
    filtered = Capture(command_line="ncu -k regex:jacobi|edges ./steps")
    for part in (launches[::2], [replace(launch, capture=filtered) for launch in launches]):
        assert patterns(part)["cuda-graph"].estimate is None


@pytest.mark.parametrize("name", ["small_plate", "few_particles", "more_particles", "few_sweeps", "polynomials"])
@pytest.mark.parametrize("slower", [1, 1.05])
def test_a_step_that_is_a_graph_already_is_not_told_to_use_one(steps, name, slower):
    launches, times = steps[name]
    assert "cuda-graph" not in patterns(launches, slower * times["cuda-graph"])


def test_gaps_that_ncus_times_hide_are_not_promised(steps):
    launches, times = steps["power_method"]
    graph = patterns(launches, times["none"])["cuda-graph"]
    assert (graph.confidence, graph.estimate.low) == ("possible", 1)


def test_the_write_backs_that_ncu_does_not_wait_for_are_no_idle_time(steps):
    launches, times = steps["largest_plate"]
    assert analysed(launches, times["none"]).triage.step.busy_ns == pytest.approx(1e6 * times["cuda-graph"], rel=0.05)


def test_a_step_time_is_used_though_only_data_in_l2_explains_it(steps):
    launches, times = steps["more_particles"]
    assert analysed(launches, times["cuda-graph"]).triage.step.idle_pct == 0


def test_fusion_saves_what_is_passed_on_so_more_inputs_leave_less(steps):
    gains = [patterns(steps[name][0])["fuse"].estimate.speedup for name in ("photograph", "gated_layer", "optimiser")]
    assert gains == pytest.approx([8 / 2, 8 / 4, 10 / 6], rel=0.05)


def test_no_chain_leads_into_a_stencil_or_out_of_a_reduction(steps):
    (difference, weigh, squares), _ = steps["misfit"]
    stencil = changed(weigh, global_load_sectors=3 * weigh["global_load_sectors"])
    found = [list(patterns(pair)) for pair in ((difference, weigh), (difference, stencil), (squares, weigh))]
    assert found == [["fuse"], [], []]


def test_the_rounds_of_a_loop_are_fused_each_by_itself(steps):
    launches, _ = steps["many_particles"]
    once, looped = (patterns(launches * rounds)["fuse"] for rounds in (1, 5))
    assert (looped.chains, looped.estimate.speedup) == (5, pytest.approx(once.estimate.speedup))


@pytest.mark.parametrize(("name", "found"), [("running_total", ["fuse"]), ("many_particles", [])])
def test_kernels_with_one_prefix_are_siblings_only_if_they_move_the_same_bytes(steps, name, found):
    renamed = [replace(one, kernel=f"update_{one.kernel}", mangled=None) for one in steps[name][0]]
    assert list(patterns(renamed)) == found


@pytest.mark.slow
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.data(), st.none() | st.floats(0.01, 10))
def test_any_step_has_ordered_ranges_and_saves_no_more_than_it_takes(steps, data, step_time_ms):
    pool = {launch.kernel: launch for launches, _ in steps.values() for launch in launches}
    names = data.draw(st.lists(st.sampled_from(sorted(pool)), min_size=2, max_size=5))
    launches = [pool[name] for name in names] * data.draw(st.integers(1, 12))
    for pattern in patterns(launches, step_time_ms).values():
        if gain := pattern.estimate:
            assert 0 < gain.low <= gain.speedup <= gain.high
            assert sum(pattern.savings_by_kernel.values()) < pattern.total_ns


def test_a_total_says_how_much_of_the_time_it_leaves_out(steps):
    launches = [*steps["optimiser"][0][:1], *steps["polynomials"][0]]
    timed_ns = sum(launch["duration_ns"] for launch in launches if not launch.profiled_as)
    share = round(100 * timed_ns / sum(launch["duration_ns"] for launch in launches))
    assert f" {share}% " in analysed(launches).answer.headline
