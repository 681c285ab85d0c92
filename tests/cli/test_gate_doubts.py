"""Captures that must not turn a gate green, nor get a reassuring answer; and what settles each."""

import lzma
import shutil

import pytest

import ncuinsight
from tests.applications.captures import INDUCTOR, write_table
from tests.cli.running import invoke
from tests.paths import FIXTURES

KERNELS, TOTAL = ("--fail-if-slower", 10), ("--fail-if-total-slower", 5)
BOTH = (*KERNELS, *TOTAL)
LOAD, STORE = ("load_state", 11, 30), ("store_state", 13, 40)
SOLVE, CLAMP = ("solve", 500, 100), ("clamp", 400, 90)


def sides_of(case):
    return sorted((FIXTURES / "gates" / case).iterdir(), reverse=True)


def status(*arguments):
    return invoke("compare", *arguments, "--top", "0").exit_code


def write_sides(folder, before, after):
    """Each side is a list of rows, or a list of rows for each of its files."""
    for side, files in (("a", before), ("b", after)):
        for name, rows in (files if isinstance(files, dict) else {"run": files}).items():
            write_table(folder / side / f"{name}.csv", rows)
    return folder / "a", folder / "b"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "gates", "expected", "outcome", "doubt"),
    [
        ("crashed", BOTH, 2, "incomparable", "incomplete"),
        ("cut_short", BOTH, 2, "incomparable", "ends-early"),
        ("lost_file", BOTH, 2, "incomparable", "incomplete"),
        ("fewer_steps", BOTH, 2, "incomparable", "other-span"),
        ("noisy_runs", TOTAL, 1, "slower", None),
        ("tight_total", ("--fail-if-total-slower", 2), 2, "unchanged", "all-alike"),
        ("clock_hides", BOTH, 2, "incomparable", "other-conditions"),
        ("clock_blames", BOTH, 2, "incomparable", "other-conditions"),
        ("false_fusion", BOTH, 1, "faster", None),
        ("replaced", BOTH, 1, "slower", None),
        ("one_rank", TOTAL, 1, "slower", None),
        ("one_rank", KERNELS, 1, "slower", None),
        ("bare_ranks", BOTH, 2, "unchanged", None),
        ("unrelated", BOTH, 2, "incomparable", "other-input"),
    ],
)
def test_a_misleading_capture_neither_passes_nor_confirms(case, gates, expected, outcome, doubt):
    assert status(*sides_of(case), *gates) == expected
    report = ncuinsight.compare(*sides_of(case), top=0).to_dict()
    assert (report["application"]["outcome"], report["application"]["doubt"]) == (outcome, doubt)
    assert report["answer"]["confidence"] != "confirmed" or doubt == "other-conditions"


def test_a_kernel_beside_a_removed_one_is_excused_only_by_the_user():
    failed = invoke("compare", *sides_of("false_fusion"), *BOTH)
    assert "--fused" in failed.stderr
    assert status(*sides_of("false_fusion"), *BOTH, "--fused", "silu_split", "avg_pool2d") == 0


def test_no_cause_is_likely_between_unrelated_kernels():
    (pair,) = ncuinsight.compare(*sides_of("unrelated")).results.comparisons
    assert {claim.confidence for claim in (pair.answer, *pair.causes, *pair.changes)} == {"possible"}


def test_an_empty_kernels_dram_clock_spoils_nothing():
    application = ncuinsight.compare(*sides_of("marker_clock")).results.application
    assert (application.outcome, round(application.before_ns / application.after_ns, 2)) == ("faster", 2)
    assert status(*sides_of("marker_clock"), *BOTH) == 0


def test_a_report_on_files_with_bare_numbers_says_that_they_may_be_ranks():
    files = sorted((FIXTURES / "gates/bare_ranks/after").iterdir())
    for given in (files, files[:2]):
        assert "numbered-files" in [warning.code for warning in ncuinsight.analyze(given).results.warnings]


@pytest.mark.slow
@pytest.mark.parametrize("whole", INDUCTOR, ids=lambda path: path.name)
def test_the_first_thirty_launches_do_not_pass_for_a_step(tmp_path, whole):
    (cut := tmp_path / "cut.csv").write_bytes(
        b"".join(lzma.decompress(whole.read_bytes()).splitlines(keepends=True)[:32])
    )
    assert status(INDUCTOR[0], cut, "--fail-if-total-slower", 2) == 2


@pytest.mark.parametrize("gate", [KERNELS, TOTAL])
@pytest.mark.parametrize(("emptied", "expected"), [(True, 2), (False, 0)])
def test_an_empty_profile_stops_the_gate_and_a_readme_does_not(tmp_path, gate, emptied, expected):
    for side in "ab":
        (tmp_path / side).mkdir()
        (tmp_path / side / "README").write_text("Profiles of the nightly job.\n")
        for name in ("triad_w32", "copy_scalar_w32"):
            shutil.copy(FIXTURES / f"{name}.raw.csv", tmp_path / side)
    if emptied:
        (tmp_path / "b/copy_scalar_w32.raw.csv").write_bytes(b"")
    assert status(tmp_path / "a", tmp_path / "b", *gate) == expected


def test_a_disturbed_baseline_is_averaged_and_hides_nothing(tmp_path):
    files = [tmp_path / f"{name}.csv" for name in "abcd"]
    for file, time in zip(files, ("1.00", "2.10", "1.90", "1.91"), strict=True):
        file.write_text(f"kernel,time (ms)\nk,{time}\n")
    assert status(files[0], files[2], "--before", files[1], "--after", files[3], *TOTAL) == 2
    results = ncuinsight.compare(files[:2], files[2:]).results
    assert (results.application.before_ns, results.answer.confidence) == (pytest.approx(1.55e6), "possible")


@pytest.mark.parametrize(
    ("heading", "before", "after"),
    [
        ("gpc__cycles_elapsed.max", "k,100.0,150000\nj,200.0,300000\n", "k,100.0,180000\nj,200.0,360000\n"),
        ("", "k,100.25\nl,30.50\nj,200.75\n", "k,100.25\nl,30.50\nj,40"),
    ],
    ids=["more cycles in the same time", "a cut in the last cell"],
)
def test_a_table_that_hides_a_slowdown_does_not_pass(tmp_path, heading, before, after):
    for name, rows in (("a.csv", before), ("b.csv", after)):
        (tmp_path / name).write_text(f"kernel,time (us),{heading}".rstrip(",") + f"\n{rows}")
    assert status(tmp_path / "a.csv", tmp_path / "b.csv", *BOTH) == 2
    assert ncuinsight.compare(tmp_path / "a.csv", tmp_path / "b.csv").results.answer.confidence == "possible"


def ranks(*times, name="rank"):
    return {f"{name}{rank}": [LOAD, ("solve", 500, time)] for rank, time in enumerate(times)}


STEP = [LOAD, SOLVE, CLAMP, STORE]
CASES = {
    "a kernel went from the middle": (STEP, [LOAD, SOLVE, STORE], (), [0, 0]),
    "the last kernel went": (STEP, STEP[:3], (), [2, 2]),
    "the last kernel went on purpose": (STEP, STEP[:3], ("--removed", "store"), [0, 0]),
    "more went than was declared": (STEP, STEP[:2], ("--removed", "store"), [2, 2]),
    "the first kernel went": (STEP, STEP[1:], (), [2, 2]),
    "a removal covers a slowdown": (STEP, [LOAD, ("solve", 500, 150), STORE], (), [1, 2]),
    "a declared removal does": (STEP, [LOAD, ("solve", 500, 150), STORE], ("--removed", "clamp"), [1, 0]),
    "a declared fusion is slower": (STEP, [LOAD, ("solve", 500, 250), STORE], ("--fused", "clamp", "solve"), [1, 1]),
    "one stands for two": (STEP, [LOAD, ("sweep", 77, 150), STORE], (), [2, 0]),
    "renamed, moved and slower": ([*STEP, LOAD], [LOAD, CLAMP, STORE, ("sweep", 77, 130), LOAD], (), [2, 1]),
    "the loop at the end stopped": ([LOAD, *[SOLVE] * 10], [LOAD, *[SOLVE] * 4], (), [0, 2]),
    "a few launches are slower": ([SOLVE] * 10, [*[SOLVE] * 6, *[("solve", 500, 140)] * 4], (), [2, 1]),
    "a disturbed launch before": ([*[SOLVE] * 9, ("solve", 500, 900)], [("solve", 500, 130)] * 10, (), [2, 2]),
    "the same, covering another kernel": (
        [*[SOLVE] * 9, ("solve", 500, 900), ("pack", 90, 200)],
        [*[("solve", 500, 99.5)] * 10, ("pack", 90, 400)],
        (),
        [1, 2],
    ),
    "the same, and no slowdown": ([*[SOLVE] * 9, ("solve", 500, 900)], [("solve", 500, 100.5)] * 10, (), [0, 0]),
    "one rank stops early": ({"rank0": STEP, "rank1": STEP}, {"rank0": STEP, "rank1": STEP[:3]}, (), [2, 2]),
    "launches moved to a slower shape": ([SOLVE] * 4, [SOLVE, SOLVE, *[("solve", 400, 300, 256, 64)] * 2], (), [2, 1]),
    "most durations read zero": ([SOLVE, *[("solve", 500, 0)] * 2], [SOLVE] * 3, (), [2, 2]),
    "twice the steps": (STEP[:2], STEP[:2] * 2, (), [0, 2]),
    "a smaller input": (STEP, [(name, grid // 2, 0.8 * time) for name, grid, time in STEP], (), [2, 2]),
    "ranks swap their times": (ranks(100, 200), ranks(200, 100), (), [1, 1]),
    "uneven ranks stay": (ranks(100, 200), ranks(100.5, 201), (), [0, 0]),
    "a rank is missing": (ranks(100, 101, 102), ranks(100, 101), (), [2, 2]),
    "a numbered file is missing": (ranks(100, 101, 102, name="out_"), ranks(100, 101, name="out_"), (), [2, 2]),
    "fewer runs": (ranks(100, 101, 102, name="run"), ranks(100, 101, name="run"), (), [0, 0]),
    "a run is cut short": ({"run1": STEP}, {"run1": STEP, "run2": STEP[:2]}, (), [2, 2]),
    "a file is missing": ({"fwd": STEP[:2], "bwd": STEP[2:]}, {"fwd": STEP[:2]}, (), [2, 2]),
}


@pytest.mark.parametrize(("before", "after", "options", "expected"), CASES.values(), ids=CASES)
def test_each_gate_by_itself(tmp_path, before, after, options, expected):
    sides = write_sides(tmp_path, before, after)
    assert [status(*sides, *options, *gate) for gate in (KERNELS, TOTAL)] == expected


def test_one_slow_rank_among_many_is_in_the_answer(tmp_path):
    results = ncuinsight.compare(*write_sides(tmp_path, ranks(*[100] * 40), ranks(*[100] * 39, 130))).results
    assert (results.application.outcome, results.answer.confidence) == ("unchanged", "possible")
    assert "rank 39" in results.answer.headline


@pytest.mark.parametrize("options", [("--removed", "absent"), ("--removed", "("), ("--fused", "clamp", "absent")])
def test_a_declaration_that_fits_no_kernel_is_refused(tmp_path, options):
    result = invoke("compare", *write_sides(tmp_path, STEP, STEP), *options, *BOTH)
    assert (result.exit_code, result.stdout) == (2, "")
