"""What every rule must keep to, and the engine that runs them."""

import math
import random

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import ncuinsight
from benchmarks.diagnosis.score import SETS, read_table
from ncuinsight.cli import main
from ncuinsight.fixes import FIXES
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.findings import Finding, Undecided
from ncuinsight.perf.accounting import account
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from ncuinsight.rules import RULES
from ncuinsight.rules.engine import diagnose_pair, diagnose_run
from ncuinsight.rules.rule import Rule
from tests.figures import figures_in
from tests.ladders.rungs import path_of
from tests.paths import FIXTURES

PAIRS = [(row["before"], row["after"]) for data in SETS.values() for row in read_table(data / "pairs.tsv")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("triad:w64", "bandwidth-saturation"),
        ("fp64_chain:w32", "compute-saturation"),
        ("chase:w8", "latency-hiding"),
        ("spill:bounds4", "register-spill"),
        ("bank_conflict:w32", "shared-memory-cost"),
        ("barrier:block1024", "barrier-wait"),
        ("atomics:w32", "atomic-contention"),
        ("small_grid:w64", "small-grid"),
        ("imbalance:w32", "load-imbalance"),
        ("launch_rate:w32", "launch-rate"),
        ("tiny_kernel:block64", "too-short"),
    ],
)
def test_one_profile_names_what_the_kernel_was_built_to_show(judged, name, rule):
    assert judged(name).findings[0].rule == rule


@pytest.mark.parametrize(("name", "rule"), [("tail:w40", "tail-effect"), ("fma_ilp:w8", "ilp"), ("copy_ilp:w8", "ilp")])
def test_one_profile_lists_a_second_cause(judged, name, rule):
    assert rule in [finding.rule for finding in judged(name).findings]


@pytest.mark.slow
def test_every_cause_has_evidence_and_an_experiment(compared):
    causes = [cause for before, after in PAIRS for cause in compared(before, after).causes]
    for ladder in (("xsbench_lookup-block", "b256", "b1024"), ("ion_channels", "default", "r48")):
        paths = (path_of(f"{ladder[0]}.{rung}.raw.csv") for rung in ladder[1:])
        causes += ncuinsight.compare(*paths).results.comparisons[0].causes
    assert len({cause.rule for cause in causes}) >= 19
    for cause in causes:
        assert cause.evidence and cause.experiment and cause.gist, cause
        assert all(entry.before is not None for entry in cause.evidence)


@pytest.mark.slow
def test_the_default_sections_confirm_no_cause_that_needs_counters(compared):
    plain = ("different-conditions", "too-short", "small-grid", "launch-rate")
    for before, after in PAIRS:
        found = compared(before, after, "basic")
        for cause in found.causes:
            assert cause.confidence != "confirmed" or cause.rule in plain, cause
            assert cause.rule in (*plain, "tail-effect", "load-imbalance") or found.checks.command


@pytest.mark.slow
def test_swapping_the_runs_keeps_the_main_cause(launch):
    for before, after in PAIRS:
        old, new = Run(launch(before)), Run(launch(after))
        there, back = (
            [found.rule for found in diagnose_pair(pair).findings[:1]] for pair in (Pair(old, new), Pair(new, old))
        )
        assert there == back, (before, after)


@pytest.mark.slow
@pytest.mark.parametrize("view", ["raw", "details", "basic"])
def test_a_full_capture_accounts_for_the_speedup_and_the_default_sections_do_not(launch, view):
    remainders = []
    for before, after in PAIRS:
        factors = account(launch(before, view), launch(after, view))
        remainders.append(abs(math.log(factors["remainder"])))
    typical = sorted(remainders)[len(remainders) // 2]
    assert typical > 0.2 if view == "basic" else typical < 0.03


@pytest.mark.slow
def test_no_advice_leads_to_the_slower_run(compared):
    there, back = compared("l1_reuse:w4", "l1_reuse:w32"), compared("l1_reuse:w32", "l1_reuse:w4")
    assert [cause.rule for cause in there.causes][:2] == ["latency-hiding", "cache-pressure"]
    advised = figures_in(" ".join(pair.answer.next_step.split(".")[0] for pair in (there, back)))
    assert advised & {"4", "32"} == {"32"}


def test_lost_warps_are_blamed_and_not_the_roof_that_the_faster_run_met(compared):
    assert [cause.rule for cause in compared("hashing:3", "hashing:1").causes] == ["latency-hiding"]


def test_a_trivial_spill_does_not_take_the_blame_for_divergence(export):
    spilling = {"local_load_sectors": 40_000, "local_store_sectors": 40_000, "registers_per_thread": 12}
    report = ncuinsight.compare(export("divergence:by_warp"), export(("divergence:by_thread", spilling)))
    assert [cause.rule for cause in report.results.comparisons[0].causes] == ["other-change"]


def test_more_spills_are_named_where_both_runs_spill(compared):
    assert compared("spill:bounds6", "spill:bounds8").causes[0].rule == "register-spill"


@pytest.mark.parametrize("view", ["raw", "details", "basic"])
def test_halving_a_tile_is_not_twice_the_work(compared, view):
    assert compared("triton_tuning:matmul128_w8", "triton_tuning:matmul64", view).outcome == "slower"


def test_a_clock_that_hides_a_gain_makes_the_runs_incomparable(export, launch):
    throttled = {
        "sm_clock_hz": launch("chase:w64")["sm_clock_hz"] * 0.8,
        "duration_ns": launch("chase:w48")["duration_ns"],
    }
    (found,) = ncuinsight.compare(export("chase:w48"), export(("chase:w64", throttled))).results.comparisons
    assert (found.outcome, found.causes[0].rule) == ("incomparable", "different-conditions")


def test_the_accounting_names_the_stall_that_took_the_gain(compared):
    accounting = compared("l1_reuse:w16", "l1_reuse:w64").accounting
    worst = min(accounting.factors, key=lambda factor: factor.speedup)
    assert (worst.key, round(1 / worst.speedup, 1)) == ("stall_long_scoreboard", 5.8)
    assert "7.4x" in figures_in(accounting.summary)  # all the stalls together


@pytest.mark.slow
def test_missing_zero_or_wild_counters_never_break_a_rule(launch):
    chance = random.Random(5)
    names = sorted({name for pair in PAIRS for name in pair})

    def damaged(name):
        keep, metrics = chance.choice([0.3, 0.8, 0.97]), {}
        for key, value in launch(name, chance.choice(["raw", "details", "basic"])).metrics.items():
            if chance.random() < keep:
                metrics[key] = value * chance.choices([1, 0, 0.01, 50], [40, 2, 1, 1])[0]
        return Run(replace(launch(name), metrics=metrics))

    for _ in range(1500):
        before, after = chance.choice(PAIRS) if chance.random() < 0.7 else chance.sample(names, 2)
        pair = Pair(damaged(before), damaged(after))
        for diagnosis in (diagnose_pair(pair), diagnose_run(pair.after)):
            for finding in diagnosis.findings:
                assert not {"nan", "inf", "infx", "None"} & set(finding.summary.replace(",", " ").split())
                assert math.isfinite(finding.weight)


def test_a_new_rule_needs_only_its_own_declaration(launch):
    def judge(run):
        return Finding("fences", "confirmed", "Fences.", weight=1) if run.has("stall_membar") else None

    rule = Rule("fences", "Fences", "", "", needs=("stall_membar",), for_run=judge)
    assert diagnose_run(Run(launch("triad:w8")), [rule]).findings[0].rule == "fences"
    assert diagnose_run(Run(launch("triad:w8", "basic")), [rule]).undecided == (Undecided("fences", ("stall_membar",)),)


def test_a_hit_rate_over_100_lowers_the_confidence(export):
    def main_cause(changes):
        return (
            ncuinsight.compare(export(("l2_reuse:w16", changes)), export("l2_reuse:w64"))
            .results.comparisons[0]
            .causes[0]
        )

    assert main_cause({}).confidence == "confirmed"
    doubted = main_cause({"l2_hit_rate_pct": 108})
    assert doubted.confidence == "likely"
    assert "108%" in doubted.doubts[0]


def test_a_short_kernel_is_doubted_for_its_cold_cache_and_its_unwritten_stores(judged):
    main = judged("repeat:run0").findings[0]
    assert main.confidence != "confirmed"
    assert any("--cache-control=none" in doubt for doubt in main.doubts)
    assert len(main.doubts) == 2


def test_a_clock_that_accounts_for_the_difference_makes_the_runs_incomparable(export, launch):
    run = launch("fma_ilp:w8")
    locked = {"sm_clock_hz": run["sm_clock_hz"] * 0.8, "duration_ns": run["duration_ns"] / 0.8}
    (found,) = ncuinsight.compare(export("fma_ilp:w8"), export(("fma_ilp:w8", locked))).results.comparisons
    assert (found.outcome, found.causes[0].rule) == ("incomparable", "different-conditions")


def test_a_clock_that_makes_no_difference_is_only_listed(export, launch):
    slower = {"sm_clock_hz": launch("triad:w64")["sm_clock_hz"] * 0.8}
    (found,) = ncuinsight.compare(export("triad:w32"), export(("triad:w64", slower))).results.comparisons
    assert found.outcome == "unchanged"
    assert CATALOGUE["sm_clock_hz"].title in [difference.title for difference in found.differences]


@pytest.mark.slow
def test_warm_caches_against_cold_are_different_conditions(files):
    (found,) = ncuinsight.compare(files["repeat:run0", "raw"], FIXTURES / "repeat_warm.ncu-repz").results.comparisons
    assert (found.outcome, found.causes[0].rule) == ("incomparable", "different-conditions")


def test_the_command_lists_every_rule_fix_and_threshold():
    listing = " ".join(CliRunner().invoke(main, ["rules"]).output.split())
    for rule in RULES:
        assert set(rule.needs) <= set(CATALOGUE)
        assert f"{rule.id}: {rule.title} {rule.meaning}" in listing
        assert all(f"{threshold.name} = {threshold:g}." in listing for threshold in rule.thresholds)
    for fix in FIXES:
        assert CliRunner().invoke(main, ["rules", fix.id]).output.count(f"{fix.id}: {fix.title}") >= 1
        assert all(f"{threshold.name} = {threshold:g}." in listing for threshold in fix.thresholds)
    assert CliRunner().invoke(main, ["rules", "ilp"]).output.startswith("ilp: ")
    assert CliRunner().invoke(main, ["rules", "no-such-rule"]).exit_code == 2


def test_idle_sms_are_shown_by_their_own_counter_where_the_occupancy_is_missing(launch):
    def run(name, active):
        metrics = {key: launch(name)[key] for key in ("duration_ns", "block_size", "grid_size", "elapsed_cycles")}
        return Run(replace(launch(name), metrics=metrics | {"sm_active_cycles": active * metrics["elapsed_cycles"]}))

    findings = diagnose_pair(Pair(run("pivot_steps:0", 1.0), run("pivot_steps:1", 0.8))).findings
    (finding,) = (one for one in findings if one.rule == "block-size")
    assert {"100%", "80%"} <= figures_in(finding.summary)
