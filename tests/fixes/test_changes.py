"""What a pair is told that the programmer did."""

import math

import pytest

from benchmarks.fixes.fit import CAPS
from benchmarks.fixes.launches import load_launch
from ncuinsight.fixes.edits import changes_of
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from tests.fixes.runs import STEPS, altered, edits, measured, run_of

# Steps whose edit the raw page does not show as the table names it.
NAMED_OTHERWISE = {
    ("triton_attention", "register-cap"),  # a matrix kernel is not judged by its warps
    ("triton_kernel_density", "atomics"),  # named for the barriers that went with them
}


@pytest.mark.slow
def test_each_step_that_paid_is_named_and_so_is_taking_it_back():
    for step in (step for step in STEPS if step["speedup"] >= 1.15):
        if (step["before"].partition(".")[0], step["fix"]) in NAMED_OTHERWISE:
            continue
        made, taken_back = edits(step["before"], step["after"]), edits(step["after"], step["before"])
        assert (made[0].fix, made[0].undone, made[0].factor > 1) == (step["fix"], False, True), step
        assert (taken_back[0].fix, taken_back[0].factor < 1) == (step["fix"], True), step
        assert taken_back[0].undone or step["fix"] == "block-size", step
        assert math.prod(edit.factor for edit in made) == pytest.approx(step["speedup"], rel=0.01), step


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "first", "second"),
    [("payoff", "divergence", "precision"), ("gemv", "coalesce", "more-blocks"), ("coulomb", "fast-math", "reuse")],
)
def test_two_edits_each_get_about_the_mean_of_what_they_gave_first_and_last(family, first, second):
    none, both = f"{family}.none", f"{family}.{first}+{second}"
    factors = {edit.fix: edit.factor for edit in edits(none, both)}
    mean = math.sqrt(measured(none, f"{family}.{first}") * measured(f"{family}.{second}", both))
    assert factors.keys() == {first, second}
    assert factors[first] == pytest.approx(mean, rel=0.2)


def test_two_more_registers_are_no_edit():
    run = run_of("jacobi.coalesce")
    later = altered(run, registers_per_thread=run["registers_per_thread"] + 2, duration_ns=run["duration_ns"] / 1.3)
    assert changes_of(Pair(run, later)) == changes_of(Pair(later, run)) == ()


@pytest.mark.parametrize("family", ["life", "tiled_product"])
def test_a_debug_build_is_the_only_edit(family):
    (edit,) = edits(f"{family}.debug-build", f"{family}.none")
    assert (edit.fix, edit.undone, edit.confidence) == ("debug-build", True, "confirmed")


@pytest.mark.parametrize(
    ("before", "after", "fix"),
    [
        ("unit_embeddings-block.b1024", "unit_embeddings-block.b128", "block-size"),
        ("log_softmax_rows-block.b128", "log_softmax_rows-block.b1024", "block-size"),
        ("ocean_drifters.default", "ocean_drifters.r64", "register-cap"),
    ],
)
def test_a_new_launch_is_not_taken_for_what_it_brings_along(before, after, fix):
    first = changes_of(Pair(Run(load_launch(CAPS, before)), Run(load_launch(CAPS, after))))[0]
    assert (first.fix, first.undone) == (fix, False)


def test_atomics_that_left_their_loop_are_named_though_the_grid_changed():
    after = run_of("band_energy.atomics")
    pair = Pair(run_of("band_energy.none"), altered(after, grid_size=after["grid_size"] / 2))
    assert "atomics" in [edit.fix for edit in changes_of(pair)]
