"""A reader can follow an estimate from today's duration, and a roof from the usual one."""

from functools import cache
from typing import get_args

import pytest
from msgspec.structs import replace

import ncuinsight
from benchmarks.edits.score import SETS
from benchmarks.fixes import launches
from benchmarks.source_pages import load_blind, read_pages
from ncuinsight.code import read_code
from ncuinsight.model.findings import Evidence
from ncuinsight.model.forecast import OccupancyFix
from ncuinsight.model.quantities import percent, times
from ncuinsight.model.roofs import roof_text
from ncuinsight.render import labels, opportunities, plots, workings
from ncuinsight.render.counters import behind_load
from tests.paths import FIXTURES
from tests.render.samples import read_text
from tests.tensor.stored import profile_of, raw_pages

pytestmark = pytest.mark.slow

CLASSIC = ("residual.none", "crop_volume.none", "mix_channels.none", "box_mean.none", "orbits.none", "row_energy.none")
MATRIX = ("matmul.t256s1", "splitk.s1", "matmul.t32", "flash.t32", "l2order.rows")


@cache
def report_on(name):
    if name in MATRIX:
        return ncuinsight.analyze(profile_of(name))
    if name not in CLASSIC:
        return ncuinsight.analyze(launches.load_profile(launches.SETS["tuning"], name, "code"))
    return ncuinsight.analyze(load_blind(raw_pages("classic")[name], read_pages(SETS["classic"])[name]))


def kernel_of(name):
    return report_on(name).results.kernels[0]


def fix_of(name, fix):
    return next(entry for entry in kernel_of(name).opportunities if entry.fix == fix)


@pytest.mark.parametrize("name", CLASSIC + MATRIX)
def test_the_parts_add_up_to_both_durations_and_no_estimate_beats_its_units(name):
    kernel = kernel_of(name)
    duration = kernel.launch["duration_ns"]
    assert kernel.together
    for entry in (*kernel.opportunities, kernel.together):
        if estimate := entry.estimate:
            _, now, after = zip(*workings.list_times(estimate, estimate.workings, duration), strict=True)
            assert (sum(now), sum(after)) == pytest.approx((1, 1 / estimate.speedup), abs=0.01)
            assert min(*estimate.workings.now, *estimate.workings.after) >= -1e-9
            assert all(estimate.speedup <= 1.05 * unit.allows for unit in workings.list_ceilings(estimate.workings))
    best = kernel.opportunities[0]
    if best.fix != "block-size":  # may be the mean of two readings
        shown = best.estimate.workings
        added = shown.change.added_ns / duration if shown.change else 0
        assert sum(shown.after) + added == pytest.approx(1 / best.speedup, rel=0.03)
        rows = workings.list_times(best.estimate, shown, duration)
        assert not added or rows[-1][2] == added


@pytest.mark.parametrize("name", CLASSIC + MATRIX)
def test_each_rewrite_says_what_it_is_taken_to_remove(name):
    page = read_text(report_on(name).to_html())
    rewrites = [one for one in kernel_of(name).opportunities if one.estimate and one.fix not in get_args(OccupancyFix)]
    assumed = [workings.describe_assumption(one.flaw, one.estimate.workings) for one in rewrites]
    assert rewrites
    assert len(set(assumed) - {""}) == len(rewrites)
    assert all(sentence in page for sentence in assumed)


def test_the_warps_own_times_scale_by_the_factors_that_the_page_lists():
    shown = fix_of("mix_channels.none", "keep-in-registers").estimate.workings
    assert shown.after.memory / shown.now.memory == pytest.approx(workings.scale_memory_wait(shown), rel=0.05)
    assert shown.after.instructions / shown.now.instructions == pytest.approx(shown.change.compute_latency, rel=0.05)


def test_all_fixes_together_have_their_own_workings():
    kernel = kernel_of("box_mean.none")
    assert report_on("box_mean.none").to_html().count('ceilings times"') == len(kernel.opportunities) + 1


def test_a_limit_that_is_named_for_another_unit_than_the_tightest_is_explained():
    estimate = fix_of("crop_volume.none", "wider-loads").estimate
    ceilings = workings.list_ceilings(estimate.workings)
    assert (min(ceilings, key=lambda unit: unit.allows).load.unit, estimate.next_limit.unit) == ("l2", "dram")
    assert "DRAM" in workings.reconcile(estimate, ceilings)
    plain = replace(estimate, next_limit=replace(estimate.next_limit, unit="l2"))
    assert "allows least" not in workings.reconcile(plain, ceilings)


@pytest.mark.parametrize(("name", "unit"), [("residual.none", "atomic"), ("crop_volume.none", "issue")])
def test_a_lowered_roof_is_traced_from_the_usual_one(name, unit):
    load = kernel_of(name).loads[0]
    assert load.unit == unit
    assert load.roof_pct < load.own_pct < load.usual_pct - 10
    assert all(percent(step) in roof_text(load) for step in (load.roof_pct, load.own_pct, load.usual_pct))
    assert roof_text(load) in read_text(report_on(name).to_html())


def test_l2s_busiest_slice_is_named_and_leads_to_the_average():
    kernel = kernel_of("mix_channels.none")
    load = kernel.loads[0]
    assert load.load_pct > kernel.launch["l2_throughput_pct"] + 5
    assert "slice" in load.title
    assert kernel.findings[0].summary.startswith(load.title)
    assert "l2_throughput_pct" in behind_load(load, kernel)


@pytest.mark.parametrize(("value", "text"), [(12.46, "12.5%"), (66.6, "66.6%"), (31.25, "31.25%"), (88.0, "88%")])
def test_achieved_occupancy_is_as_exact_as_the_theoretical_beside_it(value, text):
    assert labels.evidence_value(Evidence("Achieved occupancy", value, "%")) == text


def test_the_forecast_tells_the_warps_that_fit_from_those_that_ran():
    caption = plots.kernel_speed(kernel_of("splitk.s1")).caption
    assert {"24", "4."} <= set(caption.split())


def test_a_fix_that_should_be_timed_says_what_to_try():
    reuse = fix_of("box_mean.none", "reuse")
    assert reuse.may_lose
    assert opportunities.advice(reuse, kernel_of("box_mean.none"))


@pytest.mark.parametrize(
    ("name", "opcode"),
    [("splitk.s1", "LDGSTS"), ("matmul.t256", "LDGSTS"), ("wgmma.t256", "SYNCS"), ("matmul.t256s1", "LDG")],
)
def test_a_wait_for_tiles_is_charged_to_their_copies_in_the_loop_or_to_their_barrier(name, opcode):
    executed = read_code(profile_of(name).launches[0]).executed
    waits = {one: one.caused.get("long_scoreboard", 0) for one in executed if one.loop}
    charged = sum(count for one, count in waits.items() if one.opcode.split(".")[0] == opcode)
    assert charged > 0.8 * sum(waits.values())


def test_fewer_warps_are_traced_to_the_data_that_the_source_gives_each_warp():
    report = ncuinsight.analyze(FIXTURES / "l1_reuse_w64.ncu-repz")
    entry = next(one for one in report.results.kernels[0].opportunities if one.fix == "fewer-warps")
    shown, slice_bytes = entry.estimate.workings, 512 * 16
    held = (64 * slice_bytes, entry.flaw.figures["warps_per_sm"] * slice_bytes)
    assert (shown.caches.now_bytes, shown.caches.after_bytes) == pytest.approx(held, rel=0.15)
    assert all(entry.speedup <= unit.allows for unit in workings.list_ceilings(shown))
    assert workings.describe_caches(shown) in read_text(report.to_html())


def test_a_block_size_between_two_readings_gives_both():
    entry = fix_of("bias_gradient.none", "block-size")
    figures = entry.flaw.figures
    assert figures["speedup_assumed"] * figures["speedup_otherwise"] == pytest.approx(entry.speedup**2)
    *_, (title, _, _) = workings.list_times(entry.estimate, entry.estimate.workings, None, entry.flaw)
    assert times(figures["speedup_otherwise"]) in title


def test_a_grid_that_fills_the_gpu_is_no_limit_and_a_total_names_only_fixes_that_add_to_it():
    assert fix_of("bias_gradient.none", "more-blocks").estimate.next_limit.kind == "memory-latency"
    assert set(kernel_of("bias_gradient.none").together.fixes) == {"more-blocks", "wider-loads"}


def test_a_logarithm_is_among_the_slow_math_and_its_pipe_has_one_load():
    kernel, entry = kernel_of("black_scholes.none"), fix_of("black_scholes.none", "fast-math")
    assert {place.line for place in entry.locations} == {4, 8, 16, 17}
    load = next(one for one in kernel.loads if one.unit == "special-function")
    assert entry.flaw.figures["special_pct"] == pytest.approx(load.load_pct)
