"""Pairing across renames, fusions and splits, and among thousands of shapes."""

import math
import random

import pytest

import ncuinsight
from ncuinsight.analysis.pairing import pair_up
from ncuinsight.analysis.repeats import group_repeats
from ncuinsight.model.profile import Launch
from tests.applications.captures import (
    INDUCTOR,
    TRANSFORMER,
    edited,
    launches_of,
    profile_of,
    slowed,
    total_ns,
    write_table,
)
from tests.paths import FIXTURES

FIRST, LAST = ("load_state", 11, 30), ("store_state", 13, 40)


@pytest.fixture
def totals(tmp_path):
    def compare(before, after):
        sides = write_table(tmp_path / "a.csv", before), write_table(tmp_path / "b.csv", after)
        return ncuinsight.compare(*sides).results.application

    return compare


def renames(application):
    entries = application.contributions
    return {(entry.before, entry.after): entry.paired_by for entry in entries if entry.before != entry.after}


def launch(name, grid, time, block=256, registers=32):
    return Launch(
        name, {"grid_size": grid, "block_size": block, "registers_per_thread": registers, "duration_ns": time}
    )


def matched(before, after):
    matches = pair_up(group_repeats(before), group_repeats(after)).matches
    return [(old.launches[0], new.launches[0]) for old, new in matches]


@pytest.mark.parametrize(
    ("after", "basis"),
    [
        ([FIRST, ("eos_v2", 500, 150), LAST], ("similar-name", "order", "shape")),
        ([FIRST, ("eos_v2", 250, 150, 512, 40), LAST], ("similar-name", "order")),
        ([("eos_v2", 250, 150, 512, 40), FIRST, LAST], ("similar-name",)),
        ([FIRST, ("eosOptimised", 500, 150), LAST], ("similar-name", "order", "shape")),
        ([FIRST, ("pressure", 500, 150), LAST], ("order", "shape")),
        ([FIRST, ("pressure", 500, 150, 256, 64), LAST], ("order", "shape")),
    ],
)
def test_a_renamed_kernel_is_paired_and_says_how(totals, after, basis):
    assert list(renames(totals([FIRST, ("eos", 500, 100), LAST], after)).values()) == [basis]


def test_a_kernel_with_only_its_place_in_common_is_not_a_rename(totals):
    application = totals([FIRST, ("eos_kernel", 500, 100), LAST], [FIRST, ("limiter_kernel", 90, 150), LAST])
    assert set(renames(application)) == {("eos_kernel", None), (None, "limiter_kernel")}
    assert [entry.kind for entry in application.regroupings] == ["replaced"]
    assert application.net_ns(application.main) == 50e3


def test_a_kernel_that_went_and_one_that_came_elsewhere_are_unrelated(totals):
    application = totals([FIRST, ("eos", 500, 100), LAST], [FIRST, LAST, ("limiter", 90, 150)])
    assert (application.regroupings, application.main.change) == ((), "added")


@pytest.mark.slow
def test_another_kernel_of_a_library_for_the_same_calls_is_paired_by_order():
    before = launches_of(TRANSFORMER[1])
    old, new = "nvjet_sm90_tst_128x64_64x8_1x2_h_bz_NTT", "ampere_sgemm_128x64_tn"
    after = [edited(slowed(one, 1.4), new, grid_size=77) if one.kernel == old else one for one in before]
    application = ncuinsight.compare(profile_of(before), profile_of(after), top=0).results.application
    assert renames(application) == {(old, new): ("order",)}


@pytest.mark.slow
def test_gemms_that_all_changed_are_set_against_those_that_they_replaced():
    before = launches_of(TRANSFORMER[1])
    gemms = [one for one in before if "nvjet" in one.kernel]
    after = [
        edited(slowed(one, 3), f"ampere_sgemm_128x{one.index % 2}_tn", grid_size=77) if one in gemms else one
        for one in before
    ]
    application = ncuinsight.compare(profile_of(before), profile_of(after), top=0).results.application
    assert [entry.kind for entry in application.regroupings] == ["replaced"]
    assert application.net_ns(application.main) == pytest.approx(2 * total_ns(gemms))


@pytest.mark.parametrize(("merged", "regroupings"), [("flux_xyz", [("fused", -200e3)]), ("flux_z_v2", [])])
def test_siblings_were_fused_if_the_survivor_lost_what_set_it_apart(totals, merged, regroupings):
    siblings = [("flux_x", 500, 100), ("flux_y", 500, 200), ("flux_z", 500, 300)]
    application = totals([FIRST, *siblings, LAST], [FIRST, (merged, 500, 400), LAST])
    assert [(entry.kind, entry.delta_ns) for entry in application.regroupings] == regroupings


def test_a_new_kernel_beside_its_namesake_is_new(totals):
    eos = ("eos", 500, 100)
    application = totals([FIRST, eos, LAST], [FIRST, eos, ("eos_v2", 500, 100), LAST])
    assert (set(renames(application)), application.regroupings) == ({(None, "eos_v2")}, ())


def test_an_equal_generated_name_is_another_kernel_once_the_numbers_shift(totals):
    def graph(start):
        return [(f"triton_poi_fused_add_{start + place}", 64, time) for place, time in enumerate((20, 50, 90))]

    application = totals(graph(0), [("triton_red_fused_sum_0", 7, 5), *graph(1)])
    assert [(entry.after, entry.change) for entry in application.changed] == [("triton_red_fused_sum_0", "added")]


@pytest.mark.parametrize("kind", ["fused", "split"])
def test_fused_and_split_kernels_are_shown_as_such(totals, kind):
    sides = [FIRST, ("bias", 500, 100), ("relu", 500, 90), LAST], [FIRST, ("bias_relu", 400, 120), LAST]
    application = totals(*(sides if kind == "fused" else sides[::-1]))
    (regrouping,) = application.regroupings
    assert (regrouping.kind, {regrouping.before_ns, regrouping.after_ns}) == (kind, {190e3, 120e3})
    assert regrouping.delta_ns == application.delta_ns


def test_passes_named_after_their_kernel_are_a_split(totals):
    application = totals(
        [FIRST, ("sort", 500, 100), LAST], [FIRST, ("sort_pass1", 500, 70), ("sort_pass2", 9, 60), LAST]
    )
    assert [(entry.kind, entry.delta_ns) for entry in application.regroupings] == [("split", 30e3)]


def test_a_whole_program_fused_into_one_kernel(totals):
    application = totals([("scale", 500, 100), ("shift", 500, 90)], [("scale_shift", 500, 120)])
    assert [(entry.kind, entry.delta_ns) for entry in application.regroupings] == [("fused", -70e3)]


def test_a_kernel_that_went_beside_a_rename_was_not_fused(totals):
    application = totals([FIRST, ("eos", 500, 100), ("check", 9, 60), LAST], [FIRST, ("eos_v2", 500, 100), LAST])
    assert application.regroupings == ()


def test_kernels_of_a_real_capture_pair_by_order_and_shape_when_no_name_is_alike():
    before = launches_of(INDUCTOR[0])
    after = [edited(slowed(one, 1.5), f"op{one.index}") if one.index in (3, 4, 23) else one for one in before]
    pairs = matched(before, after)
    assert len(pairs) == len(group_repeats(before))
    assert all(old.index == new.index for old, new in pairs)


def test_one_new_shape_among_fifty_one_changes_nothing_else():
    results = ncuinsight.compare(*(FIXTURES / f"cases/shapes51_{side}.csv" for side in ("before", "after"))).results
    assert [pair.speedup for pair in results.comparisons] == [1] * 51
    assert [(entry.side, entry.kernel.launch["grid_size"]) for entry in results.unmatched] == [("after", 4096)]
    (entry,) = results.application.contributions
    assert (entry.before_launches, entry.after_launches, entry.from_duration_ns) == (51, 52, 0)
    assert results.application.outcome == "unchanged"


@pytest.mark.slow
@pytest.mark.parametrize(("block", "per_thread"), [(256, 1), (128, 1), (384, 1), (256, 4), (256, 3)])
def test_thousands_of_shapes_pair_by_size_whatever_their_order(block, per_thread):
    chance = random.Random(block + per_thread)
    sizes = [256 * 16 * size + 100 for size in chance.sample(range(100, 20_000), 2010)]
    before = [launch("k", math.ceil(size / 256), size) for size in sizes[:2000]]
    kept = chance.sample(sizes[10:], 2000)
    after = [launch("k", math.ceil(size / block / per_thread), size, block, 40) for size in kept]
    pairs = matched(before, after)
    assert [new["duration_ns"] / old["duration_ns"] for old, new in pairs] == [1] * 1990


def test_a_ladder_of_sizes_that_moved_up_one_rung_still_pairs_equal_sizes():
    before = [launch("k", 2**power, 2**power) for power in range(20)]
    after = [launch("k", 2**power, 2**power, registers=40) for power in range(1, 21)]
    assert [new["grid_size"] / old["grid_size"] for old, new in matched(before, after)] == [1] * 19


@pytest.mark.slow
def test_thousands_of_kernels_renamed_and_shuffled_pair_rightly():
    chance = random.Random(0)
    words = ["add", "mul", "norm", "gelu", "sum", "view", "softmax", "copy", "pool", "scan", "pack", "sort", "mask"]
    names = sorted({"_".join(sorted(chance.sample(words, chance.randint(4, 8)))) for _ in range(3000)})
    before = [launch(name, 100 + place % 7, 5000) for place, name in enumerate(names)]
    after = [edited(one, f"{one.kernel}_v2") for one in chance.sample(before, len(before))]
    pairs = matched(before, after)
    assert len(pairs) == len(names) > 2000
    assert all(f"{old.kernel}_v2" == new.kernel for old, new in pairs)


def test_times_and_registers_alone_show_no_fusion(totals):
    before = [FIRST, ("scale", 500, 100), ("clamp", 500, 90), LAST]
    assert totals(before, [FIRST, ("scale", 500, 130, 256, 40), LAST]).regroupings == ()
