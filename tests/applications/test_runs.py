"""Which files of one side are runs of one program, and the noise that they set."""

import random

import pytest

import ncuinsight
from tests.applications.captures import INDUCTOR, edited, launches_of, profile_of, rerun, slowed, total_ns


@pytest.fixture
def step():
    return launches_of(INDUCTOR[0])[:12]


def scaled(launches, factor):
    return [slowed(launch, factor) for launch in launches]


def compare(before, after):
    results = ncuinsight.compare(profile_of(*before), profile_of(*after), top=0).results
    return results.application, [warning.code for warning in results.warnings]


@pytest.mark.slow
@pytest.mark.parametrize("factor", [0.5, 1.5, 4])
def test_a_disturbed_run_counts_and_is_named(step, factor):
    runs = [step, scaled(step, factor), rerun(step, random.Random(0))]
    application, warnings = compare(runs, [scaled(step, 1.2)] * 2)
    assert (application.before_runs, warnings[0]) == (3, "odd-run")
    assert application.before_ns == pytest.approx(total_ns(step) * (2 + factor) / 3, rel=0.01)
    assert application.outcome == "slower" or application.hidden


@pytest.mark.slow
@pytest.mark.parametrize("kept", [1, 4, 8])
def test_a_capture_of_some_launches_is_neither_added_nor_averaged(step, kept):
    application, warnings = compare([step[:kept], step], [step])
    assert (application.before_ns, application.before_launches) == pytest.approx((total_ns(step), len(step)))
    assert (application.changed, application.doubt.kind, warnings) == ([], "incomplete", ["partial-run"])


def test_one_shape_captured_again_is_no_run_of_all_shapes(step):
    shapes = [edited(step[4], grid_size=grid, duration_ns=100.0 * grid) for grid in (1000, 2000, 4000)]
    application, warnings = compare([shapes[:1], shapes], [shapes])
    assert (application.before_ns, application.delta_ns, warnings) == (700e3, 0, ["partial-run"])


def test_instances_of_a_template_beside_one_baseline_are_answered_as_pairs(step):
    first, *others = ([edited(step[4], f"tile<{size}>(float *)", duration_ns=1e3 * size)] for size in (32, 64, 128))
    application, _ = compare([first], others)
    assert (application.leads, application.regroupings) == (False, ())


@pytest.mark.slow
def test_a_larger_input_is_another_part_of_the_total(step):
    counts = ("duration_ns", "elapsed_cycles", "grid_size")
    large = [edited(launch, **{key: 1.6 * launch[key] for key in counts}) for launch in step]
    application, _ = compare([step, large], [step, scaled(large, 1.1)])
    assert (application.before_runs, application.outcome) == (1, "slower")
    assert application.before_ns == pytest.approx(2.6 * total_ns(step))


@pytest.mark.slow
def test_more_runs_show_a_smaller_change(step):
    def outcome(repeats):
        sides = ([scaled(step, level + offset) for offset in (0, 0.02, 0.04) * repeats] for level in (1, 1.035))
        return compare(*sides)[0].outcome

    assert (outcome(1), outcome(3)) == ("unchanged", "slower")


def test_runs_that_lie_far_apart_confirm_nothing(step):
    results = ncuinsight.compare(profile_of(step, scaled(step, 1.4)), profile_of(scaled(step, 1.4)), top=0).results
    assert (results.application.outcome, results.answer.confidence) == ("unchanged", "possible")


def test_triage_says_when_it_adds_up_runs_of_one_program(step):
    def warnings(*runs):
        return [warning.code for warning in ncuinsight.analyze(profile_of(*runs), top=0).results.warnings]

    assert (warnings(step, step), warnings(step[:3], step[6:9])) == (["runs-added"], [])
