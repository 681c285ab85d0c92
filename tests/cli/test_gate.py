import csv
import random

import pytest

from tests.applications.captures import (
    INDUCTOR,
    RESNET,
    TRANSFORMER,
    edited,
    launches_of,
    rerun,
    slowed,
    write_export,
    write_table,
)
from tests.cli.running import FAST, SLOW, invoke
from tests.figures import figures_in
from tests.paths import FIXTURES


def timed(path, *durations, extra=None):
    """The real capture, repeated with these durations."""
    header, units, launch = csv.reader(FAST.read_text(encoding="utf-8").splitlines())
    rows = [
        dict(zip(header, launch, strict=True)) | {"ID": place, "gpu__time_duration.sum": duration}
        for place, duration in enumerate(durations)
    ]
    if extra:
        rows.append(rows[0] | {"ID": len(rows), "Kernel Name": extra})
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, units, *(row.values() for row in rows)])
    return path


def test_a_regression_fails_and_the_report_is_still_written(tmp_path):
    result = invoke("compare", FAST, SLOW, "--fail-if-slower", "5", "-o", tmp_path / "r.html")
    assert result.exit_code == 1
    assert "reread_slice" in result.stderr
    assert (tmp_path / "r.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "allowed", "status"),
    [
        ([1_000_000], [500_000], "0", 0),
        ([1_000_000], [1_100_000], "10%", 0),
        ([1_000_000], [1_101_000], "10", 1),
        ([1_000_000], [1_020_000], "0", 2),
        ([800_000, 1_000_000, 1_200_000], [880_000, 1_080_000, 1_280_000], "5", 2),
        ([999_000, 1_000_000, 1_001_000], [1_079_000, 1_080_000, 1_081_000], "5", 1),
    ],
)
def test_a_slowdown_past_the_limit_fails_beyond_its_noise_and_is_unsure_within_it(
    tmp_path, before, after, allowed, status
):
    sides = timed(tmp_path / "a.csv", *before), timed(tmp_path / "b.csv", *after)
    assert invoke("compare", *sides, "--fail-if-slower", allowed).exit_code == status


@pytest.mark.slow
def test_nothing_to_compare_never_passes():
    result = invoke("compare", FAST, FIXTURES / "transformer.raw.csv.xz", "--fail-if-slower", "5")
    assert result.exit_code == 2
    assert "--pair" in result.stderr


def test_a_pass_names_what_went_unchecked(tmp_path):
    sides = timed(tmp_path / "a.csv", 1_000_000), timed(tmp_path / "b.csv", 1_000_000, extra="added(float *)")
    result = invoke("compare", *sides, "--fail-if-slower", "5")
    assert result.exit_code == 0
    assert "not checked: 1 kernel on one side only" in result.stderr


def test_each_failure_says_against_what():
    result = invoke("compare", FIXTURES / "l1_reuse_sweep.raw.csv", SLOW, "--fail-if-slower", "5")
    assert "reread_slice (16 warps" in result.stderr


KERNEL_GATE, TOTAL_GATE = "--fail-if-slower", "--fail-if-total-slower"


def status(*arguments):
    return invoke("compare", *arguments, "--top", "0").exit_code


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gate", "allowed", "expected"),
    [(KERNEL_GATE, 25, 1), (KERNEL_GATE, 200, 0), (TOTAL_GATE, 41, 1), (TOTAL_GATE, 45, 0)],
)
def test_renamed_kernels_do_not_slip_past_and_both_gates_print_the_total(gate, allowed, expected):
    result = invoke("compare", *INDUCTOR, gate, allowed)
    assert result.exit_code == expected
    assert {"3.43", "4.87"} <= figures_in(result.stderr)


def test_more_launches_fail_only_the_total(tmp_path):
    before = write_table(tmp_path / "a.csv", [("setup", 9, 400)] + [("solver", 500, 100)] * 2)
    after = write_table(tmp_path / "b.csv", [("setup", 9, 400)] + [("solver", 500, 100)] * 12)
    assert [status(before, after, gate, 5) for gate in (KERNEL_GATE, TOTAL_GATE)] == [0, 1]
    assert status(before, after, KERNEL_GATE, 5, TOTAL_GATE, 5) == 1


def test_a_new_shape_among_fifty_one_passes():
    sides = (FIXTURES / f"cases/shapes51_{side}.csv" for side in ("before", "after"))
    assert status(*sides, KERNEL_GATE, 5, TOTAL_GATE, 5) == 0


@pytest.mark.slow
@pytest.mark.parametrize("more_work", [False, True])
def test_tripling_the_longest_launch_fails_both_gates(tmp_path, more_work):
    launches = [launch for launch in launches_of(RESNET) if "batch_norm_backward" in launch.kernel]
    longest = max(launches, key=lambda launch: launch["duration_ns"])
    tripled = edited(longest, duration_ns=3 * longest["duration_ns"]) if more_work else slowed(longest, 3)
    before = write_export(tmp_path / "a.csv", launches)
    after = write_export(tmp_path / "b.csv", [tripled if launch is longest else launch for launch in launches])
    assert [status(before, after, gate, 10) for gate in (KERNEL_GATE, TOTAL_GATE)] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(("launches", "expected"), [(3, 1), (100, 0)])
def test_one_long_launch_counts_by_its_share_of_the_kernel(tmp_path, launches, expected):
    usual = [1_000_000] * (launches - 1)
    sides = timed(tmp_path / "a.csv", *usual, 1_000_000), timed(tmp_path / "b.csv", *usual, 3_000_000)
    assert [status(*sides, gate, 5) for gate in (KERNEL_GATE, TOTAL_GATE)] == [expected] * 2


@pytest.mark.slow
def test_real_reruns_of_unchanged_kernels_pass():
    """Both pairs of files were captured separately, and their shortest kernels differ by up to 9%."""
    unchanged = "^(?!.*(pow|pool|clamp|fused_add_emb|sum_view))"
    assert status(*INDUCTOR, "--kernel", unchanged, "--removed", "clamp", KERNEL_GATE, 3, TOTAL_GATE, 1) == 0
    assert status(*INDUCTOR[::-1], "--kernel", unchanged, KERNEL_GATE, 3) == 0
    assert status(*TRANSFORMER, KERNEL_GATE, 3, "--removed", ".") == 0


@pytest.mark.parametrize(("slowdown", "expected"), [(1, 2), (1.3, 1)])
@pytest.mark.slow
def test_the_spread_of_several_runs_sets_the_noise(tmp_path, slowdown, expected):
    chance, launches = random.Random(0), launches_of(INDUCTOR[0])
    for side, factors in (("a", (1, 1.01, 1.14)), ("b", (1.07 * slowdown, 1.12 * slowdown, 1.13 * slowdown))):
        for run, factor in enumerate(factors):
            write_export(tmp_path / side / f"{run}.csv", rerun([slowed(one, factor) for one in launches], chance))
    first, *others = sorted((tmp_path / "a").iterdir())
    for gate in (KERNEL_GATE, TOTAL_GATE):
        assert status(first, tmp_path / "b", *(f"--before={run}" for run in others), gate, 2) == expected
    assert status(first, tmp_path / "b/0.csv", TOTAL_GATE, 2) == 1


@pytest.mark.parametrize(("launches", "ignored", "expected"), [(1, "0", 1), (1, "5us", 0), (10, "5", 1)])
def test_small_changes_can_be_ignored_unless_they_add_up(tmp_path, launches, ignored, expected):
    sides = [
        write_table(tmp_path / f"{time}.csv", [("tiny", 1, time)] * launches + [("rest", 9, 20)]) for time in (4, 7)
    ]
    assert [status(*sides, "--ignore-under", ignored, gate, 5) for gate in (KERNEL_GATE, TOTAL_GATE)] == [expected] * 2


@pytest.mark.parametrize(("fused", "expected"), [(150, 0), (250, 1)])
def test_a_fused_kernel_is_set_against_all_that_it_replaced(tmp_path, fused, expected):
    before = write_table(tmp_path / "a.csv", [("rest", 9, 20), ("bias", 500, 100), ("relu", 500, 100)])
    after = write_table(tmp_path / "b.csv", [("rest", 9, 20), ("bias_relu", 500, fused)])
    assert status(before, after, KERNEL_GATE, 5) == expected


@pytest.mark.parametrize(("batched", "expected"), [(100, 0), (400, 1)])
def test_a_batched_launch_is_set_against_all_that_it_replaced(tmp_path, batched, expected):
    before = write_table(tmp_path / "a.csv", [("rest", 9, 20), *[("solve", 10, 20)] * 16])
    after = write_table(tmp_path / "b.csv", [("rest", 9, 20), ("solve", 160, batched, 256, 40)])
    assert status(before, after, KERNEL_GATE, 5) == expected


@pytest.mark.parametrize(("large_grid", "expected"), [(132, 2), (13200, 1)])
def test_files_of_two_problem_sizes_are_not_taken_for_noise(tmp_path, large_grid, expected):
    for side, factor in (("a", 1), ("b", 1.5)):
        write_table(tmp_path / side / "small.csv", [("solve", 132, 100 * factor), ("rest", 132, 200)])
        write_table(tmp_path / side / "large.csv", [("solve", large_grid, 1000 * factor), ("rest", large_grid, 2000)])
    assert [status(tmp_path / "a", tmp_path / "b", gate, 10) for gate in (KERNEL_GATE, TOTAL_GATE)] == [expected] * 2


@pytest.mark.slow
def test_a_total_that_is_cut_short_or_from_another_gpu_never_passes(tmp_path):
    launches = launches_of(INDUCTOR[0])
    whole = write_export(tmp_path / "whole.csv", launches)
    (tmp_path / "cut.csv").write_bytes(whole.read_bytes()[:-3000])
    other = write_export(tmp_path / "other.csv", [edited(launch, sm_count=114) for launch in launches])
    assert [status(whole, after, TOTAL_GATE, 5) for after in (whole, tmp_path / "cut.csv", other)] == [0, 2, 2]


@pytest.mark.parametrize("option", [TOTAL_GATE, "--ignore-under"])
@pytest.mark.parametrize("value", ["nan", "-1", "some"])
def test_a_limit_that_is_no_number_is_refused(option, value):
    assert status(FAST, SLOW, option, value) == 2
