"""Steps, spikes and drift in a series of runs."""

import json
import random
import shutil

import pytest
from jsonschema import Draft202012Validator

import ncuinsight
from ncuinsight.loaders.own_output import is_own_output
from tests.applications.captures import INDUCTOR, launches_of, rerun, slowed, total_ns, write_export, write_table
from tests.cli.running import invoke
from tests.paths import FIXTURES
from tests.render.test_json import closed


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """A busy machine on night 2, the stray double from night 4, and one kernel launched thrice from night 7."""
    folder, chance = tmp_path_factory.mktemp("nights"), random.Random(0)
    old, new = map(launches_of, INDUCTOR)
    runs = [old, old, [slowed(launch, 1.2) for launch in old], old, *[new] * 3, *[[*new, new[22], new[22]]] * 3]
    return [write_export(folder / f"night{night}/profile.csv", rerun(run, chance)) for night, run in enumerate(runs)]


@pytest.fixture(scope="module")
def report(nights):
    return ncuinsight.history(nights)


@pytest.fixture
def series(tmp_path):
    """The history of a kernel with these times, beside a steady one."""

    def trace(*times, **options):
        for run, time in enumerate(times):
            write_table(tmp_path / f"run{run}.csv", [("steady", 9, 100)] + ([("solver", 500, time)] if time else []))
        return ncuinsight.history(tmp_path, **options).results.series

    return trace


@pytest.mark.slow
def test_each_step_is_found_with_its_run_and_cause(report):
    found = report.to_dict()
    assert [step["name"] for step in found["steps"]] == ["night4/profile.csv", "night7/profile.csv"]
    assert ([step["run"] for step in found["total"]["steps"]], found["total"]["spikes"]) == ([4, 7], [2])
    double, repeated = (step["application"] for step in found["steps"])
    assert double["delta_ns"] == pytest.approx(1438e3, rel=0.02)
    assert "_to_copy_" in double["contributions"][0]["after"]
    assert found["steps"][0]["causes"][0]["kernel"] == double["contributions"][0]["after"]
    assert (repeated["contributions"][0]["change"], repeated["before_runs"]) == ("more-launches", 3)
    assert found["slowdowns"][0]["run"] == 4


@pytest.mark.slow
def test_a_renamed_kernel_keeps_its_history_and_the_kernels_add_up(report):
    largest = report.results.series.kernels[0]
    assert [name.replace("_to_copy_", "") for name in largest.names] == [largest.names[0]] * 2
    assert [step.run for step in largest.trend.steps] == [4]
    frame = report.to_frame()
    assert list(frame.sum(axis="columns")) == pytest.approx(report.results.series.total.times_ns)
    assert frame.iloc[0].sum() == pytest.approx(total_ns(launches_of(INDUCTOR[0])), rel=0.01)
    assert frame.isna().sum().sum() == 6  # the clamp, once it is fused


def test_the_json_follows_its_schema(report):
    Draft202012Validator(closed(ncuinsight.schema("history"))).validate(json.loads(report.to_json()))


@pytest.mark.parametrize("noise", [0.01, 0.04])
@pytest.mark.slow
def test_unchanged_code_has_no_steps(tmp_path, noise):
    chance = random.Random(1)
    runs = [write_export(tmp_path / f"{run}.csv", rerun(launches_of(INDUCTOR[0]), chance, noise)) for run in range(8)]
    results = ncuinsight.history(runs).results.series
    assert (results.events, results.total.direction) == ((), "steady")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("times", "steps", "spikes", "direction"),
    [
        ((100, 150), [1], (), "slower"),
        ((100, 101, 150, 151, 100, 99), [2, 4], (), "steady"),
        ((100, 101, 180, 99, 100), [], (2,), "steady"),
        ((100, 101, None, 99, 100), [], (), "steady"),
        ((None, None, 50, 51), [2], (), "added"),
        ((100, 101, 99, 100, 70), [4], (), "faster"),
        ([100 * 1.02**run for run in range(12)], [], (), "slower"),
        ((100, 200, 200, 400, 800), [1, 3, 4], (), "slower"),
    ],
    ids=["two runs", "undone", "spike", "missed once", "new", "latest run", "drift", "staircase"],
)
def test_steps_are_told_from_spikes_and_drift(series, times, steps, spikes, direction):
    results = series(*times)
    (trend,) = [kernel.trend for kernel in results.kernels if kernel.short_name == "solver"]
    assert ([step.run for step in trend.steps], trend.spikes, trend.direction) == (steps, spikes, direction)
    assert [event.run for event in results.events] == steps
    assert results.runs == tuple(f"run{run}.csv" for run in range(len(times)))


def test_runs_that_go_up_and_down_confirm_nothing(series, tmp_path):
    assert series(100, 200, 101, 201, 99, 199).events == ()
    assert ncuinsight.history(tmp_path).results.answer.confidence == "possible"


def test_a_loss_that_was_undone_has_not_lasted(series):
    assert series(100, 101, 150, 151, 98, 99).slowdowns == ()


def test_a_small_step_can_be_ignored(series):
    assert series(10, 10.1, 20, 20.1).events
    assert not series(10, 10.1, 20, 20.1, ignore_under_us=15).events


@pytest.mark.slow
def test_one_kernel_has_a_history_with_the_cause_of_its_pair():
    runs = [FIXTURES / f"l1_reuse_w{warps}.raw.csv" for warps in (16, 16, 64, 64)]
    (step,) = ncuinsight.history(runs).to_dict()["steps"]
    causes = ncuinsight.compare(runs[1], runs[2]).to_dict()["comparisons"][0]["causes"]
    assert (step["run"], step["causes"][0]["findings"][0]["rule"]) == (2, causes[0]["rule"])


@pytest.mark.slow
def test_a_broken_run_is_left_out_with_a_warning(nights, tmp_path):
    (broken := tmp_path / "broken.csv").write_text("")
    results = ncuinsight.history([nights[0], broken, nights[4]]).results
    assert (len(results.series.runs), [warning.code for warning in results.warnings]) == (2, ["unreadable"])
    with pytest.raises(ncuinsight.InputError, match=r"broken\.csv"):
        ncuinsight.history([nights[0], broken])


def test_one_run_is_no_history(nights):
    result = invoke("history", nights[0])
    assert (result.exit_code, "two runs" in result.stderr) == (2, True)


@pytest.mark.slow
def test_the_command_writes_every_format_and_none_passes_for_a_profile(nights, tmp_path):
    files = [tmp_path / f"history.{suffix}" for suffix in ("txt", "md", "html", "json")]
    assert invoke("history", *nights[3:6], *(f"--output={file}" for file in files)).exit_code == 0
    for file in files:
        assert "night4/profile.csv" in file.read_text(encoding="utf-8")
        assert str(nights[0].parents[1]) not in file.read_text(encoding="utf-8")
        assert is_own_output(file)


def test_a_lone_folder_or_archive_holds_the_runs_in_natural_order(tmp_path):
    for run, time in ((9, 100), (10, 150), (11, 151)):
        write_table(tmp_path / f"runs/night{run}/profile.csv", [("solver", 500, time)])
    archive = shutil.make_archive(tmp_path / "runs", "zip", tmp_path / "runs")
    assert invoke("history", tmp_path / "runs", "-o", tmp_path / "runs/history.html").exit_code == 0
    for given in (tmp_path / "runs", archive):
        results = ncuinsight.history(given).results
        assert (results.series.total.times_ns, results.warnings) == ((100e3, 150e3, 151e3), ())


@pytest.mark.slow
def test_a_capture_that_was_cut_short_is_no_sure_step(nights, tmp_path):
    (cut := tmp_path / "cut.csv").write_bytes(nights[1].read_bytes()[:-9000])
    results = ncuinsight.history([nights[0], cut], keep_order=True).results
    assert (results.series.incomplete, results.series.events, results.answer.confidence) == ((1,), (), "possible")
