"""nsight-python's parameters may be of any type, and each names a problem or a setting."""

import pytest

from ncuinsight import analyze, load
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"


def with_values(tmp_path, name, first, second):
    text = (FAULTS / "nsight_python_list.csv").read_text().replace(",shape,", f",{name},")
    (tmp_path / "p.csv").write_text(text.replace("[1024, 1024]", first).replace("[2048, 1024]", second))
    return analyze(tmp_path / "p.csv").results


@pytest.mark.parametrize(
    "values",
    [
        ("[1024, 1024]", "[2048, 1024]"),
        ("{'n': 1024, 'num_warps': 4}", "{'n': 2048, 'num_warps': 4}"),
        ("tensor([1., 2.],\n device='cuda:0')", "tensor([1., 2., 3.],\n device='cuda:0')"),
        ("[1. 1. ... 1. 1.]", "[1. 1. ... 1. 1.]"),
        ("small", "large"),
        ("(1024, {'num_warps': 4})", "(2048, {'num_warps': 4})"),
    ],
    ids=["list", "dict", "tensor", "elided", "object", "size beside a setting"],
)
def test_two_problems_are_no_gain(tmp_path, values):
    results = with_values(tmp_path, "shape", *values)
    assert len({kernel.launch.problem_size for kernel in results.kernels}) == 2
    assert (results.contests, results.comparisons, results.warnings) == ((), (), ())


@pytest.mark.parametrize(
    ("name", "values"), [("tile", ("[64, 64]", "[32, 32]")), ("meta", ("{'num_warps': 8}", "{'num_warps': 4}"))]
)
def test_a_list_or_a_dict_can_be_a_setting(tmp_path, name, values):
    (contest,) = with_values(tmp_path, name, *values).contests
    assert (contest.winner.settings, contest.speedup) == (f"{name}={values[0]}", 2)


def test_an_array_of_several_lines_names_its_problem():
    contests = analyze(FAULTS / "nsight_python_array.csv").results.contests
    assert [(contest.problem.count("1."), contest.winner.annotation, contest.speedup) for contest in contests] == [
        (4, "mine", 2),
        (9, "mine", 2),
    ]


def test_a_row_of_totals_is_skipped():
    profile = load(FAULTS / "nsight_python_row.csv")
    assert [launch["duration_ns"] for launch in profile.launches] == [32000, 31872, 31264]


def test_a_win_on_inferred_problems_is_not_confirmed():
    exports = [FIXTURES / f"workloads/nsight_python.{form}.csv.xz" for form in ("raw", "profiled")]
    assert [analyze(given).results.answer.confidence for given in (exports[0], exports)] == ["likely", "confirmed"]


def test_headings_in_another_case_are_read(tmp_path):
    header, rows = (FAULTS / "nsight_python_list.csv").read_text().split("\n", 1)
    (tmp_path / "p.csv").write_text(f"{header.lower()}\n{rows}")
    assert [one.problem_size for one in load(tmp_path / "p.csv").launches] == [
        "shape=[1024, 1024]",
        "shape=[2048, 1024]",
    ]


def test_no_second_profiler_is_advised_on_a_decorated_script():
    results = analyze(FAULTS / "nsight_python_list.csv").results
    commands = [results.answer.command, *(kernel.answer.command for kernel in results.kernels)]
    assert {command[-1] for command in commands if command} == {"undecorated_call.py"}
