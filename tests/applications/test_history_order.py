"""Which files are a history's runs, and in what order."""

import hashlib
import os
import random
import shutil
from datetime import date, timedelta

import pytest

import ncuinsight
from ncuinsight.analysis.history_order import Clues, put_in_order
from ncuinsight.loaders import limits
from tests.applications.captures import write_table
from tests.cli.running import invoke
from tests.paths import FIXTURES

CASES = FIXTURES / "cases/history"
FORMATS = (
    *("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d/profile", "%Y%m%dT031500Z", "%Y%m%d031500", "%Y_%m_%d_03-15", "%y%m%d"),
    *("%d.%m.%Y", "%d-%m-%Y", "%d%m%Y", "%m-%d-%Y", "%m%d%Y", "%d-%m-%y", "%m_%d_%y", "%-d.%-m.%Y", "%-m-%-d-%Y"),
    *("%d%b%Y", "%b %-d, %Y", "%Y-%b-%d", "%-d %B %Y", "%a_%b_%d", "%d%b", "%b/%d", "%m/%d", "%m%d", "%d.%m", "%s"),
    *("resnet50_%d.%m.%Y_h100", "{hash}_%Y-%m-%d", "%d-%m-%Y-{hash}", "build{build}_%m-%d", "%Y-%m/%d"),
)


def hash_of(number, length=7):
    return hashlib.sha1(str(number).encode()).hexdigest()[:length]


def arrange(names, *, listed=False):
    places, order = put_in_order([Clues(name) for name in names], listed=listed)
    return [names[place] for place in places], order.doubt


def write_runs(folder, times, kernel="solver"):
    return [write_table(folder / name, [(kernel, 500, time), ("steady", 9, 100)]) for name, time in times.items()]


def trace(runs, **options):
    found = ncuinsight.history(runs, **options).to_dict()
    found["codes"] = [warning["code"] for warning in found["warnings"]]
    found["slowed"] = [found["runs"][slowdown["run"]] for slowdown in found["slowdowns"]]
    return found


@pytest.mark.parametrize("form", FORMATS)
def test_shuffled_dates_with_missing_nights_come_out_in_order_or_in_doubt(form):
    chance, doubts = random.Random(form), 0
    for _ in range(20):
        start = date(2026, 10, 1) + timedelta(chance.randrange(150))
        days = sorted(chance.sample(range(45), chance.randrange(4, 16)))
        names = [(start + timedelta(day)).strftime(form).format(hash=hash_of(day), build=98 + day) for day in days]
        found, doubt = arrange(chance.sample(names, len(names)), listed=chance.random() < 0.5)
        assert found == names or doubt
        doubts += bool(doubt)
    assert doubts <= 2


@pytest.mark.parametrize(
    "names",
    [
        ["run2", "run9", "run10", "run11"],
        ["998-fix-gemm", "999-old-attention", "1000-new-api", "1001-before-release"],
        [f"build-{build}-{hash_of(build)}" for build in range(80, 140)],
        ["v1.2.0-rc1", "v1.2.0-rc2", "v1.2.0", "v1.2.1", "v1.9.0", "v1.10.0"],
        ["v2.0", "v2.0-3-g0abc12f", "v2.0-14-gffe0123", "v2.1"],
        ["baseline", "night9", "night10", "night11", "latest"],
        ["before", "after"],
        ["before_1", "before_2", "after_1", "after_2"],
        ["night1_03-12", "night2_03-05", "night3_03-09"],
        ["2026-11-30_9-05", "2026-11-30_10-00", "2026-12-01_08-00"],
        ["2026-11-29", "2026-11-30", "01.12.2026", "02.12.2026", "03.12.2026"],
        ["oct2026", "nov2026", "dec2026", "jan2027"],
        ["2026-W52", "2027-W01", "2027-W02"],
    ],
    ids=lambda names: names[0],
)
def test_a_folder_or_a_shells_list_is_ordered_without_doubt(names):
    assert arrange(sorted(names)) == arrange(sorted(names), listed=True) == (names, None)


@pytest.mark.parametrize(
    "names",
    [
        [hash_of(commit) for commit in range(40)],
        [f"profile_{hash_of(commit, 40)}" for commit in range(4)],
        ["naive", "tiled", "swizzled", "async"],
        ["bob_1", "alice_3", "carol_2"],
        ["01.02.2026", "02.01.2026"],
    ],
    ids=lambda names: names[0][:12],
)
def test_names_that_tell_no_age_are_in_doubt_unless_someone_ordered_them(names):
    assert arrange(sorted(names))[1] and arrange(sorted(names), listed=True)[1]
    chosen = sorted(names, reverse=True)
    assert arrange(chosen, listed=True)[0] == chosen


def test_a_list_by_hand_outranks_a_number_that_counts_no_runs():
    assert arrange(["tile64", "tile32", "tile128"], listed=True) == (["tile64", "tile32", "tile128"], None)


@pytest.mark.parametrize(
    ("case", "slowed"), [("dates", "01.12.2026.csv"), ("labels", "after.csv"), ("glob", "run10.csv")]
)
def test_a_rise_is_a_rise_in_a_folder_and_in_a_shells_list(case, slowed):
    for runs in (CASES / case, sorted((CASES / case).iterdir())):
        found = trace(runs)
        assert found["total"]["last_ns"] / found["total"]["first_ns"] == pytest.approx(1.2, abs=0.01)
        assert (found["slowed"], found["codes"]) == ([slowed], [])


def test_the_order_given_is_overruled_aloud_or_kept_on_request(tmp_path):
    runs = write_runs(tmp_path, {"night2.csv": 150, "night1.csv": 100})
    assert (trace(runs)["total"]["direction"], trace(runs)["codes"]) == ("slower", ["reordered"])
    assert (trace(runs, keep_order=True)["total"]["direction"], trace(runs, keep_order=True)["codes"]) == ("faster", [])
    assert "fell" in invoke("history", *runs, "--keep-order").stdout


@pytest.mark.parametrize("kind", ["commits", "processes"])
def test_names_that_count_no_runs_confirm_nothing(tmp_path, kind):
    names = [hash_of(run) if kind == "commits" else f"report_{(9000 * run + 700) % 32768}" for run in range(6)]
    runs = write_runs(tmp_path, {f"{name}.csv": 100 for name in names})
    for night, run in enumerate(runs):
        os.utime(run, (0, 1_800_000_000 + 86_400 * night))
    found = trace(tmp_path)
    assert (found["codes"], found["answer"]["confidence"]) == (["order-in-doubt"], "possible")
    assert kind == "processes" or found["runs"] == [run.name for run in runs]


@pytest.mark.slow
@pytest.mark.parametrize(("names", "doubt"), [(("f00ba12", "0ddba11"), None), (("run2", "run1"), "contradicted")])
def test_reports_go_by_their_own_times(tmp_path, names, doubt):
    for name, side in zip(names, ("after", "before"), strict=True):  # as they were captured
        shutil.copy(FIXTURES / f"vignette_{side}.ncu-repz", tmp_path / f"{name}.ncu-repz")
    found = trace(tmp_path)
    assert found["runs"] == [f"{name}.ncu-repz" for name in names]
    assert found["order"] == {"basis": "capture-times", "doubt": doubt}


@pytest.mark.slow
def test_a_before_that_was_captured_second_is_still_the_before():
    found = trace(sorted(FIXTURES.glob("vignette_*.ncu-repz")))
    assert (found["runs"][0], found["order"]["doubt"]) == ("vignette_before.ncu-repz", "contradicted")


def test_older_exports_go_by_their_own_times(tmp_path):
    text = (CASES / "two_forms/n0.txt").read_text()
    for name, day in (("a", "2021-Jan-02"), ("b", "2020-Dec-30")):
        dated = text.replace(" (16384, 1, 1)x(256, 1, 1),", f", {day} 17:40:42,")
        (tmp_path / f"{name}.txt").write_text(dated)
    assert (trace(tmp_path)["runs"], trace(tmp_path)["codes"]) == (["b.txt", "a.txt"], [])


@pytest.mark.parametrize("packing", ["tar", "zip"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_archive_holds_the_same_runs_as_its_folder(tmp_path, packing, wrapped):
    archive = shutil.make_archive(
        tmp_path / "nights", packing, *((CASES, "archive") if wrapped else [CASES / "archive"])
    )
    found = trace(archive)
    assert found == trace(CASES / "archive")
    assert (found["runs"], found["steps"]) == (["night1", "night2", "night3"], [])


def test_the_folder_of_a_month_holds_runs():
    for runs in (CASES / "months", sorted((CASES / "months").iterdir()), sorted(CASES.glob("months/*/*"))):
        found = trace(runs)
        assert (len(found["runs"]), found["slowed"], found["total"]["direction"]) == (6, ["12/03.csv"], "slower")
        assert found["answer"]["confidence"] != "confirmed"


def test_a_nights_two_exports_count_once():
    for runs in (CASES / "two_forms", sorted((CASES / "two_forms").iterdir())):
        found = trace(runs)
        assert (len(found["runs"]), found["total"]["spikes"], found["steps"]) == (4, [2], [])


@pytest.mark.parametrize(
    "layout",
    ["night{night}/{part}.csv", "night{night}_{part}.csv", "{part}/night{night}.csv", "2026/12/0{night}/{part}.csv"],
)
@pytest.mark.parametrize("parts", [("fwd", "bwd"), ("rank0", "rank1")])
def test_the_parts_of_a_night_are_added_wherever_they_lie(tmp_path, layout, parts):
    for night in range(1, 5):
        for part in parts:
            row = part.strip("01") + "_kernel", 500, 100 + 50 * (night > 2)
            write_table(tmp_path / layout.format(night=night, part=part), [row])
    assert trace(tmp_path)["total"]["times_ns"] == [200e3, 200e3, 300e3, 300e3]


def test_the_repeats_of_a_night_are_averaged_and_hide_no_slow_one(tmp_path):
    write_runs(tmp_path, {f"night{night}/try{n}.csv": 99 + n for night in range(4) for n in range(3)})
    assert trace(tmp_path)["total"]["times_ns"] == [200e3] * 4
    write_runs(tmp_path, {"night3/try2.csv": 115})
    assert [(slowdown["run"], slowdown["rank"]) for slowdown in trace(tmp_path)["slowdowns"]] == [(3, "try2.csv")]


@pytest.mark.parametrize("layout", ["week{week}/{day}.csv", "release{week}/build{build}.csv"])
def test_the_folder_of_a_week_or_a_release_holds_runs(tmp_path, layout):
    days = [(week, day) for week in range(3) for day in ("mon", "tuesday", "wed", "thu", "fri")]
    names = [layout.format(week=week, day=day, build=95 + build) for build, (week, day) in enumerate(days)]
    write_runs(tmp_path, {name: 100 + 40 * (run > 11) for run, name in enumerate(names)})
    found = trace(tmp_path)
    assert (found["runs"], found["slowed"], found["codes"]) == (names, [names[12]], [])


def test_a_latest_night_that_left_an_empty_folder_confirms_nothing(tmp_path):
    write_runs(tmp_path, {f"night{night}/profile.csv": 100 for night in range(3)})
    (tmp_path / "night3").mkdir()
    assert trace(tmp_path)["answer"]["confidence"] == "possible"


@pytest.mark.parametrize("text", ["", "==ERROR== The application returned an error code (11).\n"])
def test_a_latest_night_that_left_no_profile_confirms_nothing(tmp_path, text):
    write_runs(tmp_path, {f"night{night}.csv": 100 for night in range(8, 11)})
    (tmp_path / "README.md").write_text("Nightly profiles of the solver.\n")
    assert trace(tmp_path)["answer"]["confidence"] == "confirmed"
    (tmp_path / "night11.csv").write_text(text)
    answer = trace(tmp_path)["answer"]
    assert (answer["confidence"], "night11.csv" in answer["headline"]) == ("possible", True)


def test_a_folder_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FILES", 10)
    with pytest.raises(ncuinsight.InputError, match="limit of 10 files"):
        ncuinsight.history(CASES / "glob")
