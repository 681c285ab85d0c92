"""Versions of one kernel are ranked, and different kernels are never taken for versions."""

import re

import pandas
import pytest

from ncuinsight import analyze, load
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"


def renamed(export, name):
    """One of our exports, with its kernel under another name."""
    text = (FIXTURES / export).read_text()
    return re.sub(r'"(?:void )?\w+(?:<[^"]*>)?\((?=[a-z][^"]*\)",)', f'"{name}(', text)


def sweep_as(tmp_path, names, files=None):
    """The first launches of a real sweep, each under its own name: in one file, or in a file each."""
    header, units, *rows = renamed("l1_reuse_sweep.raw.csv", "NAME").splitlines(keepends=True)
    rows = [row.replace("NAME", name) for row, name in zip(rows, names, strict=False)]
    contents = dict(zip(files, rows, strict=True)) if files else {"profile.csv": "".join(rows)}
    for file, text in contents.items():
        (tmp_path / file).write_text(header + units + text)
    return analyze([tmp_path / file for file in contents]).results


@pytest.mark.parametrize(
    "names",
    [
        ("kernel_blur_baseline", "kernel_blur_variant_1", "kernel_blur_variant2"),
        ("blur_naive", "blur_tiled", "blur_vectorized"),
        ("blurV1", "blurV2", "blurV3"),
    ],
    ids=lambda names: names[-1],
)
def test_versions_under_three_names_are_ranked_but_not_confirmed(tmp_path, names):
    results = sweep_as(tmp_path, names)
    assert (results.focus, results.ranks_kernels) == ("sweep", False)
    assert tuple(point.setting for point in results.sweeps[0].points) == names
    pair = results.sweeps[0].explained
    assert "confirmed" not in {claim.confidence for claim in (results.answer, *pair.causes, *pair.changes)}


@pytest.mark.parametrize("names", [("alpha", "beta", "gamma"), ("blur", "blur", "blur")])
def test_files_that_are_named_as_versions_are_ranked(tmp_path, names):
    files = ("v0.csv", "v1.csv", "v2.csv")
    results = sweep_as(tmp_path, names, files)
    assert results.focus == "sweep"
    assert tuple(point.setting for point in results.sweeps[0].points) in (names, files)


@pytest.mark.parametrize(
    "names",
    [
        ("wave_step_1", "wave_step_2", "wave_step_3"),
        ("blur_x", "blur_y", "blur_z"),
        ("blur_naive", "blur_setup", "sum"),
    ],
    ids=lambda names: names[-1],
)
def test_the_kernels_of_a_program_are_no_versions(tmp_path, names):
    results = sweep_as(tmp_path, names)
    assert (results.focus, results.comparisons) == ("application", ())


@pytest.mark.parametrize(
    ("names", "order", "ranked"),
    [
        (("copy0", "copy1"), (0, 1), True),
        (("copy_kernel_1", "copy_kernel_2"), (0, 0, 1, 1), True),
        (("copyUnrolled", "copyShared", "copyInterleaved"), (0, 1, 2), True),
        (("copy0", "copy1"), (0, 1, 0, 1), False),
        (("copy_pass1", "copy_pass2"), (0, 1), False),
        (("copy_in", "copy_out"), (0, 1), False),
        (("copy0", "copy1", "copy2"), (0, 2), False),
        (("copy0", "copy1", "copy2", "copy3"), (0, 3), False),
    ],
)
def test_numbered_kernels_are_versions_if_other_code_reads_the_same_data(tmp_path, names, order, ranked):
    exports = ("copy_trade_loads1", "copy_trade_loads64", "copy_trade_loads1", "l1_reuse_w16")
    frames = [load(FIXTURES / f"{exports[at]}.raw.csv").to_frame().assign(kernel=names[at]) for at in order]
    frame = pandas.concat(frames, ignore_index=True).assign(source="p", mangled=None, position=range(len(order)))
    results = analyze(frame).results
    assert (results.focus != "application", results.answer.confidence == "confirmed" and ranked) == (ranked, False)


def test_equal_arithmetic_in_two_files_does_not_make_versions(tmp_path):
    for export, name in ("triad_w32.raw.csv", "add"), ("triad_w64.raw.csv", "multiply"):
        (tmp_path / f"{name}.csv").write_text(renamed(export, name))
    results = analyze(tmp_path).results
    assert ({kernel.short_name for kernel in results.kernels}, results.comparisons) == ({"add", "multiply"}, ())


@pytest.mark.parametrize("name", ["vectorized_elementwise_kernel", "apply"])
def test_instances_of_a_template_under_its_bare_name_promise_no_gain(tmp_path, name):
    (tmp_path / "p.csv").write_text(
        (FAULTS / "bare_names.csv").read_text().replace("vectorized_elementwise_kernel", name)
    )
    results = analyze(tmp_path / "p.csv").results
    assert results.comparisons == ()
    assert "confirmed" not in {entry.confidence for kernel in results.kernels for entry in kernel.opportunities}


def test_typed_rows_of_one_kernel_at_two_occupancies_are_compared(tmp_path):
    (pair,) = analyze(FAULTS / "two_rows.md").results.comparisons
    assert pair.speedup == pytest.approx(3.10 / 1.45)
    (tmp_path / "t.md").write_text((FAULTS / "two_rows.md").read_text().replace("1.45", "3.05"))
    assert [pair.outcome for pair in analyze(tmp_path / "t.md").results.comparisons] == ["unchanged"]


def test_versions_without_occupancy_are_ranked_by_time(tmp_path):
    (tmp_path / "t.csv").write_text("kernel,time (ms)\ngemm_naive,37.6\ngemm_tiled,4.64\ngemm_vectorized,7.83\n")
    results = analyze(tmp_path / "t.csv").results
    ranked = [entrant.annotation for entrant in results.contests[0].entrants]
    assert (ranked, results.answer.confidence) == (["gemm_tiled", "gemm_vectorized", "gemm_naive"], "likely")


def test_files_that_differ_only_in_a_number_may_be_ranks(tmp_path):
    text = (FIXTURES / "triad_w32.basic.csv").read_text()
    (tmp_path / "report_0.csv").write_text(text)
    (tmp_path / "report_1.csv").write_text(
        re.sub(r'("Duration","us",)"[\d.]+"', r'\1"410.00"', text).replace("514896", "817000")
    )
    results = analyze(tmp_path).results
    assert (len(results.kernels), results.comparisons) == (2, ())


@pytest.mark.parametrize(
    ("heading", "rows", "focus"),
    [
        ("kernel", ("1: Naive", "2: Coalescing", "3: Block tiling"), "comparison"),
        ("layout", ("rows", "columns", "z order"), "comparison"),
        ("step", ("baseline", "coalesce loads", "add tiling"), "comparison"),
        ("what", ("advect", "diffuse", "project"), "application"),
        ("what", ("advect", "diffuse"), "application"),
    ],
)
def test_typed_rows_are_versions_only_where_the_table_shows_it(tmp_path, heading, rows, focus):
    lines = [f"{row},{8 / place:.2f},{90 - 20 * place},{32 * place}\n" for place, row in enumerate(rows, 1)]
    (tmp_path / "t.csv").write_text(f"{heading},time (ms),occupancy,regs\n{''.join(lines)}")
    assert analyze(tmp_path / "t.csv").results.focus == focus


def test_numbers_count_stages_where_the_kernel_between_two_takes_other_parameters():
    exports = ("copy_trade_loads1", "l1_reuse_w16", "copy_trade_loads64")

    def comparisons(between):
        names = "verify_1(int *)", between, "verify_3(int *)"
        frames = [load(FIXTURES / f"{export}.raw.csv").to_frame() for export in exports]
        frame = pandas.concat(frames, ignore_index=True).assign(
            source="p", kernel=names, mangled=None, position=range(3)
        )
        return len(analyze(frame).results.comparisons)

    assert (comparisons("verify_2(int *, int *)"), comparisons("check(int *, int *)")) == (0, 1)
