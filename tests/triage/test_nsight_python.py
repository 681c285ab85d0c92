"""What nsight-python writes: its report and its two CSVs, alone and together."""

import csv
import io
import lzma

import pytest
from jsonschema import validate
from markdown_it import MarkdownIt

import ncuinsight
from ncuinsight.render.html import to_html
from tests.paths import FIXTURES
from tests.render.test_json import closed

REPORT, RUNS, AVERAGES = (
    FIXTURES / f"workloads/nsight_python.{form}.csv.xz" for form in ("raw", "profiled", "processed")
)
START_END = FIXTURES / "workloads/start_end.ncu-repz"
DURATION = "gpu__time_duration.sum"
SETTINGS = ["num_warps=4", "num_warps=8", "num_warps=16"]


def rows_of(path):
    return list(csv.DictReader(io.StringIO(lzma.decompress(path.read_bytes()).decode())))


def saved(rows, path):
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def timings(results):
    return {
        (contest.problem, entrant.annotation, entrant.settings): entrant.duration_ns
        for contest in results.contests
        for entrant in contest.entrants
    }


def averages():
    """nsight-python's own. With two runs, the mean is the median."""
    return {
        (f"n={row['n']}", row["Annotation"], f"num_warps={row['num_warps']}"): float(row["AvgValue"])
        for row in rows_of(AVERAGES)
        if row["Metric"] == DURATION
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "paths", [[RUNS], [AVERAGES], [AVERAGES, RUNS], [AVERAGES, REPORT], [RUNS, REPORT, AVERAGES]], ids=len
)
def test_a_sweep_for_each_size_with_named_points_and_each_run_counted_once(paths):
    report = ncuinsight.analyze(paths)
    data = report.to_dict()
    validate(data, closed(ncuinsight.schema()))
    assert timings(report.results) == averages()
    assert sum(kernel["launches"] for kernel in data["kernels"]) == 24
    sweeps = {sweep["problem"]: [point["setting"] for point in sweep["points"]] for sweep in data["sweeps"]}
    assert sweeps.keys() == {"n=8192", "n=32768"}
    assert all(sorted(points) == sorted(SETTINGS) for points in sweeps.values())
    assert [(contest.winner.annotation, round(contest.speedup, 1)) for contest in report.results.contests] == [
        ("triton", 2.2),
        ("triton", 1.6),
    ]
    rivals = data["comparisons"][:2]
    assert [(pair["before"]["launch"]["nvtx"], pair["outcome"]) for pair in rivals] == [(["torch"], "faster")] * 2
    assert all(setting in to_html(report.results) for setting in SETTINGS)


def test_the_report_alone_keeps_the_sizes_apart_and_asks_for_the_configs():
    results = ncuinsight.analyze(REPORT).results
    spans = [[point.duration_ns for point in sweep.points] for sweep in results.sweeps]
    assert [len(times) for times in spans] == [3, 3]
    assert all(max(times) / min(times) < 1.5 for times in spans)
    assert [contest.winner.annotation for contest in results.contests] == ["triton", "triton"]
    assert "no-configs" in [notice.code for notice in results.warnings]
    assert results.triage.advice == ()


@pytest.mark.slow
@pytest.mark.parametrize("form", ["ncu-repz", "raw.csv.xz"])
def test_start_end_ranges_are_annotations(form):
    path = FIXTURES / f"workloads/start_end.{form}"
    launches = ncuinsight.load(path).launches
    assert [(launch.nvtx, launch.trial.annotation) for launch in launches[:2]] == [
        (("scalar",), "scalar"),
        (("vector",), "vector"),
    ]
    results = ncuinsight.analyze(path).results
    assert len(results.contests) == 6  # durations alone cannot show that two block sizes solved one problem
    assert {contest.winner.annotation for contest in results.contests} == {"vector"}


def test_durations_alone_rank_the_settings_of_one_annotation(tmp_path):
    rows = [row for row in rows_of(RUNS) if (row["Metric"], row["Annotation"]) == (DURATION, "triton")]
    results = ncuinsight.analyze(saved(rows, tmp_path / "runs.csv")).results
    large = results.contests[1]
    assert (large.problem, large.winner.settings, large.rival.settings) == ("n=32768", SETTINGS[2], SETTINGS[0])
    assert [contest.decided for contest in results.contests] == [False, True]


def test_an_unknown_parameter_is_never_taken_for_a_setting(tmp_path):
    rows = [{name.replace("num_warps", "heads"): cell for name, cell in row.items()} for row in rows_of(RUNS)]
    results = ncuinsight.analyze(saved(rows, tmp_path / "runs.csv")).results
    assert (len(results.contests), results.sweeps) == (6, ())


def test_normalised_averages_of_version_1_1_are_the_reports_times():
    table = FIXTURES / "workloads/start_end.processed.csv.xz"
    assert {row["Normalized"] for row in rows_of(table)} == {"scalar"}
    alone, joined = ncuinsight.analyze(table).results, ncuinsight.analyze([START_END, table]).results
    assert timings(alone) == pytest.approx(timings(joined))
    assert {kernel.launch.source for kernel in joined.kernels} == {START_END.name}
    assert [contest.winner.settings for contest in joined.contests] == ["block_size=256"] * 2
    assert len(joined.sweeps) == 4


def test_an_annotation_of_two_kernels_takes_the_time_of_both(tmp_path):
    header, units, *launches = lzma.decompress(REPORT.read_bytes()).decode().splitlines()
    doubled = [line for line in launches for _ in range(1 + (":triton:" in line))]
    numbered = [f'"{place}",{line.partition(",")[2]}' for place, line in enumerate(doubled)]
    (tmp_path / "report.csv").write_text("\n".join([header, units, *numbered, ""]))
    rows = [row | {"Value": float(row["Value"]) * (1 + (row["Annotation"] == "triton"))} for row in rows_of(RUNS)]
    results = ncuinsight.analyze([tmp_path / "report.csv", saved(rows, tmp_path / "runs.csv")]).results
    assert timings(results) == {key: time * (1 + (key[1] == "triton")) for key, time in averages().items()}
    assert [contest.winner.annotation for contest in results.contests] == ["triton", "torch"]


def test_annotations_and_configs_stay_text(tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    rows = [row | {name: f"{markup}{row[name]}" for name in ("Annotation", "n", "num_warps")} for row in rows_of(RUNS)]
    report = ncuinsight.analyze(saved(rows, tmp_path / "runs.csv"))
    assert markup in report.results.contests[0].winner.annotation
    assert "<img" not in report.to_html()
    assert "<img" not in MarkdownIt().enable("table").render(report.to_markdown())


@pytest.mark.slow
def test_a_derived_figure_under_the_metrics_name_is_no_time(tmp_path):
    rows = [row | {"Transformed": "tflops" if row["Metric"] == DURATION else "False"} for row in rows_of(RUNS)]
    profile = ncuinsight.load(saved(rows, tmp_path / "runs.csv"))
    assert not any(launch.has("duration_ns") for launch in profile.launches)
    assert [notice.code for notice in profile.warnings] == ["unknown-unit"]


def test_a_failed_annotation_is_not_the_fastest(tmp_path):
    failure = {"Value": "", "Kernel": "dummy_kernel_failure"}
    rows = [
        row | failure if (row["Annotation"], row["num_warps"]) == ("triton", "16") else row for row in rows_of(RUNS)
    ]
    results = ncuinsight.analyze(saved(rows, tmp_path / "runs.csv")).results
    assert len(results.failed) == 4
    assert [contest.winner.settings for contest in results.contests] == ["num_warps=8"] * 2


def test_the_table_of_another_benchmark_is_not_joined_to_the_report(tmp_path):
    rows = [row | {"Value": float(row["Value"]) * 1.001} for row in rows_of(RUNS)]
    assert len(ncuinsight.load([REPORT, saved(rows, tmp_path / "runs.csv")]).launches) == 48


def test_a_problem_that_one_run_lacks_is_no_saving():
    whole = ncuinsight.load(FIXTURES / "workloads/nsight_python.profiled.csv.xz").to_frame()
    assert (
        ncuinsight.compare(whole, whole.query("problem_size == 'n=8192'")).results.application.doubt.kind
        == "other-input"
    )


def test_two_runs_of_a_benchmark_are_compared_config_by_config(tmp_path):
    def slowed(row):
        hit = (row["Metric"], row["Annotation"], row["n"], row["num_warps"]) == (DURATION, "torch", "8192", "8")
        return row | {"Value": 2 * float(row["Value"])} if hit else row

    results = ncuinsight.compare(RUNS, saved([slowed(row) for row in rows_of(RUNS)], tmp_path / "after.csv")).results
    assert len(results.comparisons) == 12
    (changed,) = (pair for pair in results.comparisons if pair.speedup != 1)
    assert changed.before.launch.trial.settings == changed.after.launch.trial.settings == "num_warps=8"
