"""Where a history says that things stand: the slowdowns that lasted, and the runs that cannot be trusted."""

import random
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.analysis.trends import Tolerance, find_trend, measure_noise
from tests.applications.captures import INDUCTOR, edited, launches_of, profile_of, rerun, slowed, write_table
from tests.paths import FIXTURES

CASES = FIXTURES / "cases/history"


def trace_letters(letters):
    """B and A are a real before and after, C is B with its largest kernel slower, and b and c are cut short."""
    before, after = map(launches_of, INDUCTOR)
    largest = max(before, key=lambda launch: launch["duration_ns"]).kernel
    changed = [slowed(launch, 1.6) if launch.kernel == largest else launch for launch in before]
    runs = {"B": before, "A": after, "C": changed, "b": before[:23], "c": changed[:-5]}
    chance = random.Random(0)
    return ncuinsight.history(profile_of(*(rerun(runs[letter], chance, 0.003) for letter in letters))).to_dict()


def trace_tables(folder, *runs):
    for night, rows in enumerate(runs):
        write_table(folder / f"night{night}.csv", rows)
    return ncuinsight.history(folder).to_dict()


def slowed_runs(found):
    return sorted(slowdown["run"] for slowdown in found["slowdowns"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("letters", "direction", "slowdowns", "spikes", "incomplete"),
    [
        ("BABBAA", "slower", [4], [1], []),
        ("BBAAABBBCCC", "slower", [8], [], []),
        ("AAABBBBCCC", "faster", [7], [], []),
        ("BBBbAA", "slower", [4], [], [3]),
        ("BBAABB", "steady", [], [], []),
        ("AABBAA", "steady", [4], [], []),
        ("BBbbBB", "steady", [], [], [2, 3]),
        ("bBBCC", "slower", [3], [], [0]),
    ],
)
def test_the_answer_names_what_has_lasted(letters, direction, slowdowns, spikes, incomplete):
    found = trace_letters(letters)
    assert (found["total"]["direction"], slowed_runs(found)) == (direction, slowdowns)
    assert (found["total"]["spikes"], found["incomplete"]) == (spikes, incomplete)
    for run in slowdowns:
        assert found["runs"][run] in found["answer"]["headline"]
        assert found["slowdowns"][0]["answer"]["next_step"] in found["answer"]["next_step"]
    if letters == "BABBAA":
        assert found["total"]["last_ns"] / found["total"]["first_ns"] == pytest.approx(1.42, abs=0.01)


@pytest.mark.slow
def test_an_incomplete_latest_run_is_no_gain_and_hides_no_loss():
    found = trace_letters("BBBc")
    assert (found["total"]["direction"], found["incomplete"], found["steps"]) == ("steady", [3], [])
    largest = max(found["kernels"], key=lambda kernel: kernel["times_ns"][3] or 0)
    assert (found["answer"]["confidence"], largest["short_name"] in found["answer"]["headline"]) == ("possible", True)


@pytest.mark.parametrize("kept", [slice(-1), slice(-2), slice(1, None)])
def test_a_first_run_that_may_be_cut_confirms_no_new_kernel(tmp_path, kept):
    full = [("load", 9, 100), ("sort", 20, 200), ("solve", 500, 400), ("check", 70, 100)]
    found = trace_tables(tmp_path, full[kept], full, full, full)
    assert (found["answer"]["confidence"], found["steps"][0]["application"]["doubt"]) == ("possible", "ends-early")


@pytest.mark.parametrize("layout", ["{branch}/night{night}.csv", "{branch}_2026-12-0{night}.csv"])
@pytest.mark.parametrize("slowed_branch", ["main", "dev"])
def test_each_branch_has_its_own_trend(tmp_path, layout, slowed_branch):
    for branch in ("main", "dev"):
        for night in range(1, 5):
            time = 130 if branch == slowed_branch and night > 2 else 100
            write_table(tmp_path / layout.format(branch=branch, night=night), [("solve", 500, time)])
    found = ncuinsight.history(tmp_path).to_dict()
    assert [found["runs"][run] for run in slowed_runs(found)] == [layout.format(branch=slowed_branch, night=3)]
    assert {gpu["name"] for gpu in found["gpus"] if gpu["total"]["direction"] == "slower"} == {slowed_branch}
    assert [warning["code"] for warning in found["warnings"]] == ["several-branches"]


@pytest.mark.parametrize(
    "heirs", [[("sweep", 77, 300), ("clamp", 40, 80)], [("solve_clamp", 500, 380.5)]], ids=["replaced", "fused"]
)
def test_a_loss_lasts_in_the_kernel_that_takes_over_and_counts_once(tmp_path, heirs):
    middles = [("solve", 500, 200), ("clamp", 40, 80)], [("solve", 500, 300), ("clamp", 40, 80)], heirs
    found = trace_tables(tmp_path, *([("load", 9, 100), *rows, ("store", 5, 90)] for rows in middles for _ in "12"))
    assert [(slowdown["run"], slowdown["lasting_ns"]) for slowdown in found["slowdowns"]] == [
        (2, pytest.approx(100e3, rel=0.01))
    ]


def test_one_capture_of_more_steps_leaves_the_next_whole(tmp_path):
    step = [(name, 9, 100) for name in "abcd"]
    found = trace_tables(tmp_path, step, step, step, step * 2, step)
    assert (found["total"]["direction"], found["total"]["spikes"], found["incomplete"]) == ("steady", [3], [])


def test_a_small_kernels_drift_is_told_whole(tmp_path):
    found = trace_tables(tmp_path, *([("solve", 500, 970), ("norm", 9, 80 * 1.04**night)] for night in range(12)))
    (drift,) = found["slowdowns"]
    assert drift["lasting_ns"] == pytest.approx(80e3 * (1.04**11 - 1), rel=0.15)


def test_a_kernel_that_stays_away_was_removed(tmp_path):
    full = [("load", 9, 100), ("solve", 500, 100), ("check", 70, 100)]
    found = trace_tables(tmp_path, full, full, full[:2], full[:2], full[:2])
    assert (found["total"]["direction"], found["incomplete"]) == ("faster", [])


def test_a_new_kernel_is_a_slowdown_and_needs_no_option_of_another_command(tmp_path):
    old = [("load", 9, 100), ("solve", 500, 100)]
    found = trace_tables(tmp_path, old, old, *[[old[0], ("check", 70, 50), old[1]]] * 2)
    assert [slowdown["lasting_ns"] for slowdown in found["slowdowns"]] == [50e3]
    assert "--pair" not in str(found)


def test_a_loss_is_named_beside_a_larger_gain_of_the_same_night(tmp_path):
    old, new = [("load", 9, 100), ("solve", 500, 400)], [("load", 9, 140), ("solve", 500, 200)]
    found = trace_tables(tmp_path, old, old, new, new)
    (slowdown,) = found["slowdowns"]
    assert (found["kernels"][slowdown["kernel"]]["name"], slowdown["lasting_ns"]) == ("load", 40e3)
    assert "load" in found["answer"]["headline"]


def test_capturing_fewer_steps_hides_no_slower_launches(tmp_path):
    old, new = ([(name, 9, time) for name in "abcde"] * steps for time, steps in ((100, 3), (120, 2)))
    found = trace_tables(tmp_path, old, old, new, new, new)
    assert ([slowdown["lasting_ns"] for slowdown in found["slowdowns"]], slowed_runs(found)) == ([200e3], [2])
    assert found["answer"]["confidence"] == "possible"


def test_a_drift_is_blamed_on_no_night():
    found = ncuinsight.history(CASES / "drift").to_dict()
    (drift,) = found["slowdowns"]
    assert (found["total"]["steps"], found["total"]["direction"]) == ([], "slower")
    assert drift["until"] - drift["run"] >= 4
    assert drift["lasting_ns"] / found["total"]["first_ns"] == pytest.approx(0.13, abs=0.02)


def test_each_gpu_has_its_own_trend():
    found = ncuinsight.history(CASES / "gpus").to_dict()
    assert [(gpu["name"], gpu["runs"]) for gpu in found["gpus"]] == [
        ("H200", [0, 2, 4, 6, 8]),
        ("H100 PCIe", [1, 3, 5, 7]),
    ]
    for gpu in found["gpus"]:
        assert gpu["total"]["last_ns"] / gpu["total"]["first_ns"] == pytest.approx(1.25, abs=0.01)
        assert gpu["name"] in found["answer"]["headline"]
    assert (slowed_runs(found), [warning["code"] for warning in found["warnings"]]) == ([5, 6], ["mixed-gpus"])


@pytest.mark.parametrize("change", ["gpu", "clock"])
def test_faster_hardware_that_could_hide_a_loss_confirms_nothing(change):
    old = launches_of(CASES / "glob/run1.csv")
    if change == "gpu":
        new = [replace(launch, device="NVIDIA B200") for launch in old]
    else:
        new = [edited(one, **{key: 1.15 * one[key] for key in ("sm_clock_hz", "elapsed_cycles")}) for one in old]
    assert ncuinsight.history(profile_of(old, old, new, new)).to_dict()["answer"]["confidence"] == "possible"


@pytest.mark.slow
@pytest.mark.parametrize(("file", "named"), [("rank{}.csv", "rank 5"), ("report_{}.csv", "report_5.csv")])
def test_one_slow_rank_of_many_is_named(tmp_path, file, named):
    for night in range(4):
        for rank in range(24):
            time = 130 if night > 1 and rank == 5 else 100
            write_table(tmp_path / f"night{night}" / file.format(rank), [("solve", 500, time)])
    (slowdown,) = ncuinsight.history(tmp_path).to_dict()["slowdowns"]
    assert (slowdown["run"], slowdown["rank"], slowdown["lasting_ns"]) == (2, named, 30e3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_planted_slowdowns_are_named_among_gains_spikes_and_crashes_in_any_order(tmp_path, seed):
    chance = random.Random(seed)
    times = {name: chance.uniform(50, 500) for name in ("load", "sort", "solve", "apply", "store")}
    *losses, gain, spike, crash = chance.sample(range(2, 20, 3), 5)
    changed, files = dict(zip([*losses, gain], chance.sample(sorted(times), 3), strict=True)), []
    for night in range(21):
        if night in changed:
            times[changed[night]] *= 0.3 if night == gain else chance.uniform(1.15, 2)
        factor = 1.4 if night == spike else 1
        rows = [(name, 9, time * factor * chance.uniform(0.99, 1.01)) for name, time in times.items()]
        name = f"{date(2026, 12, 20) + timedelta(night):%d.%m.%Y}.csv"
        files.append(write_table(tmp_path / name, rows[: chance.randrange(1, 5)] if night == crash else rows))
    found = ncuinsight.history(chance.sample(files, len(files))).to_dict()
    named = {slowdown["run"]: found["kernels"][slowdown["kernel"]]["name"] for slowdown in found["slowdowns"]}
    assert named == {night: changed[night] for night in losses}
    assert (found["total"]["spikes"], found["incomplete"]) == ([spike], [crash])


def trend_of(levels, chance, noise=0.005):
    times = [1e6 * level * (1 + chance.gauss(0, noise)) for level in levels]
    return find_trend(times, range(len(times)), Tolerance(0.03, 0.015, 500, measure_noise(times, 0.03) or 0))


def test_planted_steps_and_spikes_are_found_at_their_runs():
    chance = random.Random(0)
    for _ in range(300):
        count = chance.randrange(12, 80)
        marked = chance.sample(range(2, count - 2, 4), 2)
        steps = sorted(marked[: chance.randrange(3)])
        spikes = sorted(set(marked) - set(steps))
        levels = [1.0] * count
        for run in steps:
            factor = chance.uniform(1.08, 2) ** chance.choice((1, -1))
            levels[run:] = [level * factor for level in levels[run:]]
        lasting = [run for run in steps if min(levels[run:]) > 1.04 * levels[run - 1]]
        undone = [run for run in steps if min(levels[run:]) <= levels[run - 1]]
        for run in spikes:
            levels[run] *= chance.uniform(1.1, 3) ** chance.choice((1, -1))
        trend = trend_of(levels, chance)
        assert ([step.run for step in trend.steps], list(trend.spikes)) == (steps, spikes)
        assert set(lasting) <= {step.run for step in trend.steps if step.lasting_ns} <= set(steps) - set(undone)


def test_planted_drifts_have_lasted_and_are_seldom_blamed_on_a_run():
    chance, blamed = random.Random(0), 0
    for _ in range(300):
        flat, count, rate = chance.randrange(10), chance.randrange(8, 60), chance.uniform(1.01, 1.04)
        trend = trend_of([1] * flat + [rate**run for run in range(count)] + [rate**count] * flat, chance)
        lasting_ns = sum(shift.lasting_ns for shift in (*trend.steps, *trend.drifts))
        assert lasting_ns == pytest.approx(1e6 * (rate**count - 1), rel=0.35)
        blamed += bool(trend.steps)
    assert blamed <= 15


def test_a_short_noisy_drift_is_seldom_blamed_on_a_run_and_never_one_run_long():
    chance = random.Random(0)
    trends = [trend_of([1.02**run for run in range(chance.randrange(4, 9))], chance, 0.01) for _ in range(300)]
    assert sum(bool(trend.steps) for trend in trends) <= 20
    assert all(drift.run < drift.until for trend in trends for drift in trend.drifts)


@pytest.mark.parametrize("noise", [0.002, 0.01, 0.03])
def test_noise_alone_is_seldom_a_slowdown(noise):
    chance = random.Random(0)
    trends = [trend_of([1] * chance.randrange(10, 100), chance, noise) for _ in range(200)]
    assert sum(any(shift.lasting_ns for shift in (*trend.steps, *trend.drifts)) for trend in trends) <= 4


def test_a_small_step_counts_once_many_runs_show_it():
    assert [step.run for step in trend_of([1] * 10 + [1.02] * 10, random.Random(0), 0.002).steps] == [10]
