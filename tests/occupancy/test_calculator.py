"""Known figures for GPUs that NVIDIA's header does not cover, and the backward answers against the forward one."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ncuinsight.explain.occupancy import headroom_text, needs_text
from ncuinsight.gpu.architectures import ARCHITECTURES, KIB
from ncuinsight.gpu.occupancy.curves import curves
from ncuinsight.gpu.occupancy.limits import Demand, calculate
from ncuinsight.gpu.occupancy.observed import interpret
from ncuinsight.gpu.occupancy.steps import headroom, step_to, steps
from ncuinsight.gpu.occupancy.target import better_block_size, reach
from ncuinsight.gpu.products import compute_capability_of
from ncuinsight.model.occupancy import Allowance, Needs, WayDown
from ncuinsight.model.quantities import percent
from tests.figures import figures_in

seeded = settings(max_examples=250, derandomize=True, database=None, deadline=None)


def fit_on(version, *figures, **named):
    return calculate(ARCHITECTURES[version], Demand(*figures, **named))


def blocks_with(fit, **changes):
    return calculate(fit.sm, replace(fit.demand, **changes)).occupancy.blocks_per_sm


@st.composite
def fits(draw):
    sm = ARCHITECTURES[draw(st.sampled_from(list(ARCHITECTURES)))]
    demand = Demand(
        draw(st.integers(1, sm.max_block_size) | st.sampled_from([32, 64, 128, 256])),
        draw(st.integers(1, sm.max_registers_per_thread)),
        draw(st.integers(0, 8 * KIB) | st.integers(0, sm.max_shared_bytes)),
        draw(st.none() | st.integers(0, 16)),
    )
    return calculate(sm, demand)


@pytest.mark.parametrize(
    ("version", "demand", "blocks", "limiters"),
    [
        ((1, 3), Demand(64, 10), 8, ("blocks",)),
        ((1, 3), Demand(96, 32), 4, ("registers",)),  # three warps take the registers of four
        ((1, 3), Demand(64, 41), 5, ("registers",)),  # 2,624 registers round up to 3,072
        ((1, 3), Demand(64, 10, 2561), 5, ("shared-memory",)),
        ((2, 0), Demand(256, 35, 5520), 3, ("registers",)),
        ((2, 0), Demand(256, 30, 5552), 4, ("registers",)),
        ((2, 0), Demand(256, 54), 2, ("registers",)),
        ((2, 0), Demand(256, 33), 3, ("registers",)),
        ((2, 1), Demand(352, 22), 3, ("registers",)),  # 22 registers cost as much as 24
        ((2, 1), Demand(224, 48), 2, ("registers",)),  # each half of the register file holds 10 warps
        ((2, 1), Demand(128, 16, 6000, carve_out_bytes=16 * KIB), 2, ("shared-memory",)),
        ((5, 2), Demand(512, 124), 1, ("registers",)),
        ((9, 0), Demand(32, 16, 0, barriers=4), 16, ("barriers",)),
        ((12, 0), Demand(32, 16, 0, barriers=1), 24, ("blocks",)),
    ],
)
def test_known_figures(version, demand, blocks, limiters):
    occupancy = calculate(ARCHITECTURES[version], demand).occupancy
    assert (occupancy.blocks_per_sm, occupancy.limiters) == (blocks, limiters)


@pytest.mark.slow
@seeded
@given(fits())
def test_a_steps_bounds_are_enough_and_none_could_be_looser(fit):
    for step in steps(fit)[fit.occupancy.blocks_per_sm :]:
        bounds = {"registers": step.max_registers, "shared_bytes": step.max_shared_bytes, "barriers": step.max_barriers}
        bounds = {name: bound for name, bound in bounds.items() if bound is not None}
        assert blocks_with(fit, **bounds) >= step.blocks_per_sm
        for name, bound in bounds.items():
            assert blocks_with(fit, **{**bounds, name: bound + 1}) < step.blocks_per_sm


@pytest.mark.slow
@seeded
@given(fits(), st.integers(1, 32))
def test_explanations_are_exactly_the_amounts_that_give_the_observed_figure(fit, pick):
    assume(fit.occupancy.blocks_per_sm > 1)
    blocks = 1 + pick % (fit.occupancy.blocks_per_sm - 1)
    observed = interpret(fit, step_to(fit, blocks).theoretical_pct)
    assert (observed.relation, observed.blocks_per_sm, observed.whole_blocks) == ("lower", blocks, True)
    fields = {"shared-memory": "shared_bytes", "carve-out": "carve_out_bytes"}
    for found in observed.explanations:
        field = fields.get(found.resource, found.resource)
        assert blocks_with(fit, **{field: found.least}) == blocks_with(fit, **{field: found.most}) == blocks
    by_search = [count for count in range(1, 256) if blocks_with(fit, registers=count) == blocks]
    spans = [found for found in observed.explanations if found.resource == "registers"]
    assert [count for span in spans for count in range(span.least, span.most + 1)] == by_search


@pytest.mark.slow
@seeded
@given(fits(), st.integers(1, 100))
def test_a_target_takes_the_fewest_blocks_that_reach_it(fit, pct):
    target = reach(fit, pct)
    enough = [step.blocks_per_sm for step in steps(fit) if step.theoretical_pct + 1 / 3 + 1e-9 >= pct]
    assert (target.step and target.step.blocks_per_sm) == min(enough, default=None)
    assert target.met == (fit.occupancy.blocks_per_sm in enough)


@pytest.mark.slow
@seeded
@given(fits(), st.floats(0, 1))
def test_curves_agree_with_the_calculator_between_their_points(fit, place):
    assume(fit.occupancy.blocks_per_sm)
    by_registers, by_shared, by_block = curves(fit)
    for curve, field in ((by_registers, "registers"), (by_shared, "shared_bytes")):
        value = max(curve.points[0][0], round(place * curve.points[-1][0]))
        on_curve = [pct for start, pct in curve.points if start <= value][-1]
        assert on_curve == calculate(fit.sm, replace(fit.demand, **{field: value})).occupancy.theoretical_pct
    assert by_block.here in by_block.points


@pytest.mark.slow
@seeded
@given(fits())
def test_a_curves_nearest_gain_is_what_a_search_finds(fit):
    assume(fit.occupancy.blocks_per_sm)
    by_registers, by_shared, by_block = curves(fit)
    for curve, field in ((by_registers, "registers"), (by_shared, "shared_bytes")):
        if curve.nearest_gain is None:
            assert blocks_with(fit, **{field: curve.points[0][0]}) == fit.occupancy.blocks_per_sm
        else:
            amount, pct = curve.nearest_gain
            assert step_to(fit, blocks_with(fit, **{field: amount})).theoretical_pct == pct > curve.here[1]
            assert blocks_with(fit, **{field: amount + 1}) == fit.occupancy.blocks_per_sm
    assert by_block.nearest_gain == better_block_size(fit)


@pytest.mark.slow
@seeded
@given(fits())
def test_steps_have_equal_needs_exactly_where_they_read_the_same(fit):
    worded = {(step.needs, needs_text(step)) for step in steps(fit)}
    assert len(worded) == len({needs for needs, _ in worded}) == len({text for _, text in worded})


@pytest.mark.slow
@seeded
@given(fits(), st.integers(60, 100))
def test_a_target_beyond_this_block_size_is_reached_by_the_one_offered(fit, pct):
    target = reach(fit, pct)
    assert (target.step is None) != (target.resize is None)
    if resize := target.resize:
        resized = calculate(fit.sm, replace(fit.demand, block_size=resize.block_size))
        assert (resize.step or resized.occupancy).theoretical_pct >= pct - 0.34


def test_an_occupancy_prints_one_way_whether_calculated_or_read_from_a_rounded_page():
    for slots in {sm.max_warps for sm in ARCHITECTURES.values()}:
        for pct in (100 * warps / slots for warps in range(slots + 1)):
            assert percent(round(pct, 2)) == percent(pct)
            assert float(percent(pct).removesuffix("%")) == pytest.approx(pct, abs=0.05)
    assert [percent(pct) for pct in (31.25, 200 / 3, 31.4, 4.44)] == ["31.25%", "66.7%", "31%", "4.4%"]


def test_a_pinned_carve_out_offers_either_remedy():
    step = step_to(fit_on((9, 0), 256, 27, 27_648, carve_out_bytes=64 * KIB), 4)
    assert (step.max_registers, step.max_shared_bytes, step.carve_out_bytes) == (None, 15_360, 132 * KIB)
    either = "either at most 15,360 bytes of shared memory per block or a carve-out of 132 KiB (now 64 KiB)"
    assert needs_text(step) == either


def test_a_lower_step_says_how_to_get_there_and_what_it_frees():
    step = step_to(fit_on((8, 6), 256, 32, 0), 2)
    assert step.needs.way_down == WayDown(2, padded_bytes=50_176, carve_out_bytes=100 * KIB, allowed_registers=128)
    assert figures_in(needs_text(step)) == {"50,176", "100", "128"}


def test_two_more_registers_cost_a_block():
    at_80, at_82 = fit_on((9, 0), 128, 80), fit_on((9, 0), 128, 82)
    assert (headroom(at_80).registers, headroom(at_82).registers) == (Allowance(80, 80), Allowance(82, 96))
    assert figures_in(headroom_text(headroom(at_82))) == {"96", "14"}
    assert step_to(at_82, 6).needs == Needs(max_registers=80)


def test_a_better_block_size_is_offered_only_where_there_is_one():
    assert better_block_size(fit_on((8, 6), 1024, 32)) == (768, 100)
    assert better_block_size(fit_on((8, 6), 256, 32)) is None


@pytest.mark.parametrize(
    ("pct", "relation", "blocks", "whole"),
    [
        (66, "agrees", 4, True),
        (66.7, "agrees", 4, True),
        (61.3, "agrees", 4, False),
        (67.2, "agrees", 4, False),
        (50, "lower", 3, True),
        (3, "lower", 1, False),
        (83, "higher", 5, True),
    ],
)
def test_an_observed_figure_is_read_as_people_write_it(pct, relation, blocks, whole):
    observed = interpret(fit_on((8, 6), 256, 64, 0), pct)
    assert (observed.relation, observed.blocks_per_sm, observed.whole_blocks) == (relation, blocks, whole)


@pytest.mark.parametrize(
    ("product", "version"),
    [
        ("GeForce GTX 750 Ti", (5, 0)),
        ("GeForce GTX 750 SE", None),
        ("NVIDIA GB300", (10, 3)),
        ("RTX PRO 6000", (12, 0)),
    ],
)
def test_a_product_name_gives_a_compute_capability_only_for_one_chip(product, version):
    assert compute_capability_of(product) == version
