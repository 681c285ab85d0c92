"""First screens for programs and GPUs that nothing was fitted to."""

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.fixes.edits import changes_of
from ncuinsight.model.opportunities import OCCUPANCY_FIXES
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from ncuinsight.render.labels import other_causes
from ncuinsight.render.totals import explained_pairs
from tests.applications.captures import INDUCTOR, edited, launches_of, profile_of, slowed
from tests.paths import FIXTURES, SHARED, needs_shared

PUBLIC = SHARED / "public"


def kernels_of(name):
    return ncuinsight.analyze(PUBLIC / name).results.kernels


def pair_of(*names):
    return ncuinsight.compare(*(PUBLIC / name for name in names)).results.comparisons[0]


@pytest.fixture(scope="module")
def with_a_stray_double():
    return ncuinsight.compare(*INDUCTOR).results


@pytest.mark.slow
def test_other_code_with_other_registers_is_no_change_of_occupancy(with_a_stray_double):
    pairs = [pair for pair in with_a_stray_double.comparisons if "to_copy" in pair.after.short_name]
    assert len(pairs) == 5
    assert not [change for pair in pairs for change in pair.changes if change.fix in OCCUPANCY_FIXES]


@pytest.mark.slow
def test_a_small_change_is_not_explained_beside_a_large_one(with_a_stray_double):
    pairs = explained_pairs(with_a_stray_double, with_a_stray_double.application)
    assert all("to_copy" in pair.after.short_name for pair in pairs)


def test_a_host_memory_limit_keeps_its_advice_in_any_language():
    launch = launches_of(FIXTURES / "copy_scalar_w8.raw.csv")[0]
    launch = edited(launch, "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_bias_TNT", host_memory_sectors=1e6)
    (kernel,) = ncuinsight.analyze(profile_of([launch])).results.kernels
    assert kernel.findings[0].label == "Host memory"
    assert kernel.answer.next_step == kernel.findings[0].advice


def test_blocks_of_another_shape_are_given_by_their_shapes():
    launch = launches_of(FIXTURES / "copy_scalar_w8.raw.csv")[0]
    sides = (profile_of([one]) for one in (replace(launch, block=(16, 16, 1)), launch))
    (change,) = ncuinsight.compare(*sides).to_dict()["comparisons"][0]["changes"]
    assert "16×16" in change["summary"]


@needs_shared
def test_the_same_last_wave_in_both_runs_is_no_cause():
    assert "tail-effect" not in [cause.rule for cause in pair_of("l4_fa_128thr.txt", "l4_fa_256thr.txt").causes]


@needs_shared
def test_no_guess_is_listed_beside_a_certain_edit():
    pair = pair_of("pairs/rtx4050_rgb_v0.csv", "pairs/rtx4050_rgb_v1.csv")
    assert (pair.decision.edit.fix, other_causes(pair)) == ("coalesce", [])


@needs_shared
def test_l1_is_named_where_it_sets_a_b200s_memory_throughput():
    (kernel,) = ncuinsight.analyze(PUBLIC / "b200_details_nvtx.csv").to_dict()["kernels"]
    assert (kernel["units"][0]["unit"], kernel["opportunities"][0]["fix"]) == ("l1", "coalesce")


@needs_shared
def test_building_without_debugging_cannot_lose():
    found = [one for kernel in kernels_of("pairs/rtx3060_shared.csv") for one in kernel.opportunities]
    assert min(one.estimate.low for one in found if one.fix == "debug-build") >= 1


@needs_shared
def test_a_lone_block_may_be_serial():
    found = [one for kernel in kernels_of("rtx30_gui_raw.csv") for one in kernel.opportunities]
    assert {one.confidence for one in found if one.fix == "more-blocks"} == {"possible"}


@needs_shared
def test_an_application_with_kernels_that_have_no_verdict_is_not_sure_of_occupancy():
    assert ncuinsight.analyze(PUBLIC / "pairs/rtx3060_gemms.csv").results.answer.confidence == "possible"


def test_a_block_size_that_came_with_other_code_is_not_sure_of_a_large_change():
    launch = launches_of(FIXTURES / "copy_scalar_w8.raw.csv")[0]
    other = edited(slowed(launch, 50), "another_kernel", block_size=128, registers_per_thread=90)
    pair = Pair(Run(launch), Run(replace(other, block=(128, 1, 1))))
    assert [(edit.fix, edit.confidence) for edit in changes_of(pair)] == [("block-size", "possible")]
