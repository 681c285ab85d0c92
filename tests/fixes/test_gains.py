"""What one launch is told about its flaws."""

import pytest

from benchmarks.fixes.fit import CAPS
from benchmarks.fixes.launches import load_launch
from ncuinsight.analysis.kernel.opportunities import combine, list_opportunities
from ncuinsight.perf.run import Run
from tests.fixes.runs import STEPS, altered, by_fix, measured, paying, run_of

ONE_OF_EACH = {
    "coalesce": ("lattice_collide.none", "both"),
    "bank-conflicts": ("shortest_paths.none", "both"),
    "divergence": ("payoff.precision", ""),
    "precision": ("drift.coalesce", "conversions"),
    "atomics": ("total.none", "hot-address"),
    "wider-loads": ("brighten.none", "narrow"),
    "reuse": ("pair_distances.bank-conflicts", "shared"),
    "local-memory": ("median_filter.none", "array"),
    "more-blocks": ("inner_product.none", "small-grid"),
    "barriers": ("running_totals.none", "tree"),
    "fast-math": ("coulomb.none", ""),
    "tensor-cores": ("half_gemm.bank-conflicts", "fp16"),
    "debug-build": ("tiled_product.none", ""),
}


@pytest.mark.parametrize("fix", ONE_OF_EACH)
def test_the_fix_comes_first_and_its_range_holds_the_measurement(fix):
    name, form = ONE_OF_EACH[fix]
    first = list_opportunities(run_of(name))[0]
    (step,) = (step for step in STEPS if (step["before"], step["fix"]) == (name, fix))
    assert (first.fix, first.flaw.form) == (fix, form)
    assert first.estimate.low <= step["speedup"] <= first.estimate.high
    assert first.flaw.evidence and first.estimate.next_limit


def test_flaws_in_a_kernel_that_fills_dram_cost_nothing():
    gains = by_fix(run_of("staged_copy.none"))
    assert gains.keys() == {"bank-conflicts", "divergence"}
    for fix, gain in gains.items():
        assert gain.costs_nothing and gain.estimate.next_limit.unit == "dram"
        assert (
            gain.estimate.low
            <= measured("staged_copy.none", f"staged_copy.{fix}")
            <= round(gain.estimate.high, 2)
            <= 1.15
        )


def test_a_hidden_flaw_names_what_hides_it_and_what_it_gives_afterwards():
    hidden = by_fix(run_of("drift.none"))["precision"]
    assert hidden.costs_nothing
    assert hidden.hidden_by == ("coalesce",)
    assert hidden.speedup_after > 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("payoff.none", "payoff.divergence+precision"),
        ("gemv.none", "gemv.coalesce+more-blocks"),
        ("inner_product.none", "inner_product.more-blocks+wider-loads"),
        ("black_scholes.none", "black_scholes.precision+fast-math"),
    ],
)
def test_together_holds_the_measurement_of_all_fixes(before, after):
    run = run_of(before, "code")
    together = combine(run, list_opportunities(run))
    assert together.estimate.low <= measured(before, after) <= together.estimate.high
    assert set(after.split(".")[1].split("+")) <= set(together.fixes)


def test_a_debug_build_hides_every_other_flaw():
    run = altered(run_of("multiply.none"), stall_wait=13.0)
    first, *others = list_opportunities(run)
    assert first.fix == "debug-build"
    assert [(one.fix, one.confidence, one.hidden_by) for one in others] == [("coalesce", "possible", ("debug-build",))]


@pytest.mark.parametrize(("name", "fix"), [("jacobi.none", "coalesce"), ("total.none", "atomics")])
def test_the_default_sections_suspect_a_flaw_and_allow_for_none(name, fix):
    gain = by_fix(run_of(name, "basic"))[fix]
    assert gain.estimate.low < 1 < gain.speedup < by_fix(run_of(name))[fix].estimate.high
    assert gain.confidence == "possible"
    assert gain.missing


def test_the_default_sections_size_a_small_grid_with_a_wider_range():
    full, default = (by_fix(run_of("gemv.none", view))["more-blocks"] for view in ("raw", "basic"))
    assert default.speedup == pytest.approx(full.speedup, rel=0.1)
    assert default.estimate.high / default.estimate.low > full.estimate.high / full.estimate.low


def test_two_counters_show_uncoalesced_access():
    run = run_of("jacobi.none")
    few = altered(run, without=run.launch.metrics.keys() - {"global_sectors", "global_sectors_ideal"})
    assert [(gain.fix, gain.estimate) for gain in list_opportunities(few)] == [("coalesce", None)]


@pytest.mark.parametrize("fix", ["reuse", "wider-loads"])
def test_full_registers_leave_no_room_for_more_data(fix):
    run = run_of("seismic.none")
    assert fix in paying(run)
    assert by_fix(run)[fix].speedup > getattr(by_fix(altered(run, registers_per_thread=200.0)).get(fix), "speedup", 1)


def test_lifting_a_cap_costs_the_warps_that_it_brought():
    run = Run(load_launch(CAPS, "mhd_flux.r32"))
    gain = by_fix(run)["local-memory"]
    assert gain.flaw.form == "spills"
    assert gain.flaw.change.blocks_per_sm < run.blocks


def test_doubles_that_are_stored_as_doubles_may_be_meant():
    assert by_fix(Run(load_launch(CAPS, "hermite_gravity.default")))["precision"].confidence == "possible"
    assert by_fix(run_of("payoff.none"))["precision"].confidence == "likely"


def test_the_code_overrules_the_width_that_the_sectors_suggest():
    runs = [run_of("shade_materials.divergence", view) for view in ("raw", "code")]  # a warp shares each float4
    assert [by_fix(run)["wider-loads"].flaw.form for run in runs] == ["narrow", "few-in-flight"]


def test_a_loop_with_many_coalesced_loads_in_flight_is_not_told_to_widen_them():
    assert "wider-loads" not in by_fix(run_of("gemv.coalesce", "code"))


def test_a_reports_opcodes_show_math_that_is_fast_already():
    run = run_of("coulomb.none")
    counts = {"special_functions": run["instructions"], "integer_divisions": 0.0}
    assert "fast-math" in paying(altered(run, **counts, approximations=0.0))
    assert "fast-math" not in paying(altered(run, **counts, approximations=run["instructions"]))


def test_bulk_copies_are_not_told_to_widen_their_few_loads():
    run = run_of("inner_product.none")
    assert "wider-loads" in paying(run)
    assert "wider-loads" not in by_fix(altered(run, global_load_sectors=run["global_load_sectors"] / 100))
