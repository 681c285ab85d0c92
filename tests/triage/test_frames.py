"""pandas in and out."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from ncuinsight.loaders.frames import read_frame
from tests.paths import FIXTURES

SWEEP = FIXTURES / "l1_reuse_sweep.raw.csv"


@pytest.fixture(scope="module")
def profile():
    return ncuinsight.load(FIXTURES / "workloads/inductor_before.csv.xz")


def as_a_frame_keeps_it(launch):
    return replace(launch, advice=(), build=None, capture=replace(launch.capture, host=None, command_line=None))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "l1_reuse_sweep.basic.csv",
        "range_replay.ncu-repz",
        "two_processes.ncu-repz",
        "cases/fewer_registers.csv",
        "workloads/nsight_python.processed.csv.xz",
        "workloads/triton_configs.raw.csv.xz",
    ],
)
def test_a_frame_gives_back_its_launches(name):
    loaded = ncuinsight.load(FIXTURES / name)
    assert read_frame(loaded.to_frame()).launches == tuple(map(as_a_frame_keeps_it, loaded.launches))


@pytest.mark.slow
def test_a_path_a_profile_and_a_frame_give_one_report():
    loaded = ncuinsight.load(SWEEP)
    expected = ncuinsight.analyze(SWEEP).to_dict()
    assert ncuinsight.analyze(loaded).to_dict() == expected
    assert ncuinsight.analyze(loaded.to_frame()).to_dict() == expected
    assert ncuinsight.analyze(loaded.to_frame().convert_dtypes()).to_dict() == expected


@pytest.mark.slow
@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(rows=st.lists(st.integers(0, 47), min_size=1, max_size=12, unique=True))
def test_any_rows_in_any_order_are_the_launches_analysed(profile, rows):
    chosen = profile.to_frame().iloc[rows]
    table = ncuinsight.analyze(chosen).to_frame()
    assert (
        table.groupby("kernel")["total_ns"].sum().to_dict() == chosen.groupby("kernel")["duration_ns"].sum().to_dict()
    )


def test_a_saved_frame_is_read_without_a_warning(tmp_path):
    ncuinsight.load(FIXTURES / "l1_reuse_w16.ncu-repz").to_frame().to_csv(tmp_path / "frame.csv")
    assert ncuinsight.load(tmp_path / "frame.csv").warnings == ()


def test_two_parts_of_one_frame_are_compared():
    frame = ncuinsight.load(SWEEP).to_frame()
    before, after = (frame[frame["theoretical_occupancy_pct"] == pct] for pct in (25, 100))
    (pair,) = ncuinsight.compare(before, after).results.comparisons
    assert (pair.outcome, pair.causes[0].rule) == ("slower", "cache-pressure")
    assert ncuinsight.compare(FIXTURES / "l1_reuse_w16.raw.csv", after).results.comparisons[0].outcome == "slower"


def test_a_list_of_frames_is_several_runs_and_the_reports_frame_tells_the_sides_apart():
    step = ncuinsight.load(FIXTURES / "workloads/inductor_before.csv.xz").to_frame().head(5)
    slower = step.assign(duration_ns=2 * step["duration_ns"])
    report = ncuinsight.compare([step, step], slower, top=0)
    assert (report.results.application.before_runs, report.results.application.change_pct) == (2, 100)
    assert report.to_frame().groupby("side")["launches"].sum().to_dict() == {"before": 10, "after": 5}
    assert [event.run for event in ncuinsight.history([step, step, slower, slower]).results.series.events] == [2]


def test_a_filter_does_not_make_neighbours_of_distant_launches():
    frame = ncuinsight.load(FIXTURES / "workloads/chain.csv.xz").to_frame()
    assert len(ncuinsight.analyze(frame.iloc[:6]).results.triage.advice) == 1
    assert ncuinsight.analyze(frame.iloc[:6:2]).results.triage.advice == ()


def test_the_reports_frame_has_the_json_entries_and_their_best_fix():
    report = ncuinsight.analyze([FIXTURES / "copy_scalar_w8.raw.csv", FIXTURES / "triad_w64.raw.csv"])
    table = report.to_frame().set_index("short_name")
    assert list(table["verdict"]) == [kernel["verdict"] for kernel in report.to_dict()["kernels"]]
    (copy,), (triad,) = (table.filter(like=name, axis=0).itertuples() for name in ("copy", "triad"))
    assert copy.low <= copy.speedup <= copy.high
    assert copy.fix_saving_ns == pytest.approx(copy.total_ns * (1 - 1 / copy.speedup))
    assert pd.isna(triad.fix)
    assert pd.isna(triad.speedup)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: frame.iloc[:0],
        lambda frame: frame.set_index("kernel"),
        lambda frame: frame[["kernel", "source"]],
        lambda frame: frame.assign(duration_ns="fast"),
        lambda frame: frame.assign(duration_ns=-1),
        lambda frame: frame.assign(kind="memcpy"),
        lambda frame: pd.concat([frame, frame], axis="columns"),
        lambda frame: ncuinsight.analyze(frame).to_frame(),
    ],
)
def test_a_frame_of_something_else_is_refused(spoil):
    with pytest.raises(ncuinsight.InputError) as refusal:
        ncuinsight.analyze(spoil(ncuinsight.load(SWEEP).to_frame()))
    assert refusal.value.source == "DataFrame"
