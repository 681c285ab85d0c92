"""The total of an application, and the contributions that make up its change."""

import json
import random
import re

import pytest

import ncuinsight
from tests.applications.captures import (
    INDUCTOR,
    RESNET,
    TRANSFORMER,
    edited,
    launches_of,
    profile_of,
    rerun,
    slowed,
    total_ns,
    write_export,
    write_table,
)
from tests.cli.running import invoke
from tests.paths import FIXTURES


def assert_adds_up(application):
    entries = application["contributions"]
    for key in ("before_ns", "after_ns", "delta_ns"):
        assert sum(entry[key] for entry in entries) == pytest.approx(application[key], abs=0.01)
    for entry in entries:
        assert entry["from_launches_ns"] + entry["from_duration_ns"] == pytest.approx(entry["delta_ns"], abs=0.01)
    effects = [abs(entry["delta_ns"]) for entry in entries]
    assert effects == sorted(effects, reverse=True)


@pytest.mark.slow
def test_a_stray_double_is_traced_to_the_five_kernels_that_it_renamed():
    report = ncuinsight.compare(*INDUCTOR)
    application = report.to_dict()["application"]
    assert_adds_up(application)
    assert [round(application[key] / 1000) for key in ("before_ns", "after_ns")] == [3430, 4868]
    *renamed, clamp, pool = [entry for entry in application["contributions"] if entry["change"] != "unchanged"]
    assert [entry["after"].replace("_to_copy_", "") for entry in renamed] == [entry["before"] for entry in renamed]
    assert (len(renamed), round(sum(entry["delta_ns"] for entry in renamed) / 1000)) == (5, 1485)
    assert all({"similar-name", "order"} <= set(entry["paired_by"]) for entry in renamed)
    assert (clamp["after"], round(clamp["delta_ns"] / 1000), round(pool["delta_ns"] / 1000)) == (None, -61, 15)
    (fusion,) = application["regroupings"]
    assert (fusion["kind"], len(fusion["members"]), clamp["regrouping"]) == ("fused", 2, 0)
    assert report.results.application.main.new_operations == "to_copy"
    assert report.results.warnings == ()


def test_more_launches_and_a_new_kernel_move_a_total_whose_medians_stay(tmp_path):
    setup, solver, update = ("setup", 900, 400), ("solver", 500, 100), ("update", 700, 190)
    before = write_table(tmp_path / "a.csv", [setup, solver, solver, update])
    after = write_table(tmp_path / "b.csv", [setup, *[solver] * 12, ("limiter", 300, 240), update])
    report = ncuinsight.compare(before, after)
    application = report.to_dict()["application"]
    assert (application["before_ns"], application["after_ns"], application["outcome"]) == (790e3, 2030e3, "slower")
    keys = ("before", "after", "before_launches", "after_launches", "from_launches_ns", "from_duration_ns", "change")
    assert [tuple(entry[key] for key in keys) for entry in application["contributions"][:2]] == [
        ("solver", "solver", 2, 12, 1000e3, 0, "more-launches"),
        (None, "limiter", 0, 1, 240e3, 0, "added"),
    ]
    for text in (report.to_text(), report.to_markdown(), report.to_html()):
        assert all(figure in text for figure in ("790 µs", "2.03 ms", "+1,000", "+240"))


def test_a_contribution_is_split_into_launches_and_time_per_launch(tmp_path):
    before = write_table(tmp_path / "a.csv", [("solver", 500, 100)] * 2 + [("other", 9, 50)])
    after = write_table(tmp_path / "b.csv", [("solver", 500, 130)] * 5 + [("other", 9, 50)])
    entry = ncuinsight.compare(before, after).results.application.contributions[0]
    assert (entry.from_launches_ns, entry.from_duration_ns) == pytest.approx((3 * 100e3, 5 * 30e3))


@pytest.mark.slow
def test_captures_of_different_lengths_lead_with_the_total_and_not_with_an_incomparable_pair():
    results = ncuinsight.compare(*TRANSFORMER).results
    application = results.application
    assert [figure.value for figure in results.answer.proof] == [1_198_624, 58]
    assert [figure.before for figure in results.answer.proof] == [8_499_020, 395]
    assert (application.outcome, application.doubt.kind) == ("incomparable", "other-span")
    assert abs(sum(entry.from_duration_ns for entry in application.contributions)) < 0.01 * abs(application.delta_ns)
    incomparable = [pair for pair in results.comparisons if pair.outcome == "incomparable"]
    assert incomparable
    assert not any(pair.after.short_name in results.answer.headline for pair in incomparable)


def test_the_largest_contribution_brings_its_cause(tmp_path):
    rest = launches_of(FIXTURES / "triad_w32.raw.csv")
    sides = [
        write_export(tmp_path / name, [*rest, *launches_of(FIXTURES / name)])
        for name in ("l1_reuse_w16.raw.csv", "l1_reuse_w64.raw.csv")
    ]
    results = ncuinsight.compare(*sides).results
    pair = results.comparisons[results.application.main.comparison]
    assert pair.after.short_name == "reread_slice"
    assert pair.causes[0].gist in results.answer.headline
    assert results.answer.next_step == pair.answer.next_step


def test_occupancy_that_bought_nothing_is_still_explained_beside_other_kernels(tmp_path):
    rest = launches_of(FIXTURES / "l1_reuse_w16.raw.csv")
    sides = [
        write_export(tmp_path / name, [*rest, *launches_of(FIXTURES / name)])
        for name in ("triad_w32.raw.csv", "triad_w64.raw.csv")
    ]
    results = ncuinsight.compare(*sides).results
    assert results.application.outcome == "unchanged"
    assert results.answer.headline.endswith(results.comparisons[0].answer.headline)
    assert results.comparisons[0].after.short_name == "triad"


def test_one_kernel_is_answered_as_a_pair_and_has_its_total_too():
    results = ncuinsight.compare(FIXTURES / "l1_reuse_w16.raw.csv", FIXTURES / "l1_reuse_w64.raw.csv").results
    assert results.answer == results.comparisons[0].answer
    assert results.application.before_ns / results.application.after_ns == pytest.approx(results.comparisons[0].speedup)


@pytest.mark.slow
def test_totals_from_two_gpus_are_incomparable(tmp_path):
    launches = launches_of(INDUCTOR[0])
    smaller = [edited(slowed(launch, 1.3), sm_count=114) for launch in launches]
    sides = write_export(tmp_path / "a.csv", launches), write_export(tmp_path / "b.csv", smaller)
    assert ncuinsight.compare(*sides).results.application.outcome == "incomparable"


def test_a_missing_duration_is_not_a_saving(tmp_path):
    before = write_table(tmp_path / "a.csv", [("first", 100, 50), ("second", 200, 70)])
    (after := tmp_path / "b.csv").write_text(before.read_text().replace("70.000", ""))
    application = ncuinsight.compare(before, after).results.application
    assert (application.before_ns, application.after_ns, application.complete) == (50e3, 50e3, False)


def test_several_runs_are_averaged_and_files_with_other_kernels_are_added(tmp_path):
    runs = [
        write_table(tmp_path / f"{time}.csv", [("first", 100, time), ("second", 200, 70)]) for time in (90, 100, 125)
    ]
    application = ncuinsight.compare(runs, runs[1]).results.application
    assert (application.before_runs, application.before_launches, application.outcome) == (3, 2, "unchanged")
    assert (application.before_ns, application.noise_pct) == pytest.approx((175e3, 100 * 35 / 175))
    parts = [write_table(tmp_path / f"{row[0]}.csv", [row]) for row in (("first", 100, 100), ("second", 200, 70))]
    assert ncuinsight.compare(parts, runs[1]).results.application.delta_ns == 0


def test_launches_of_one_configuration_that_do_different_work_stay_apart():
    kernels = ncuinsight.analyze(RESNET, kernel="batch_norm_backward_kernel", top=0).results.kernels
    longest = kernels[0]
    same_shape = [kernel for kernel in kernels if kernel.launch.grid == longest.launch.grid]
    assert [(kernel.launches, round(kernel.launch["duration_ns"] / 1000)) for kernel in same_shape] == [
        (1, 2784),
        (2, 785),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("kept", "order"), [(24, 1), (30, -1)])
def test_a_capture_that_ends_early_blames_no_kernel(kept, order):
    launches = launches_of(INDUCTOR[0])
    results = ncuinsight.compare(*[profile_of(launches), profile_of(launches[:kept])][::order], top=0).results
    assert (results.application.doubt.kind, results.answer.confidence) == ("ends-early", "possible")


@pytest.mark.slow
@pytest.mark.parametrize(("longest", "doubt"), [(48, "all-alike"), (8, None)])
def test_a_slowdown_of_every_kernel_alike_blames_none(longest, doubt):
    launches = launches_of(INDUCTOR[0])
    chosen = sorted(launches, key=lambda one: -one["duration_ns"])[:longest]
    after = [slowed(one, 1.1) if one in chosen else one for one in launches]
    application = ncuinsight.compare(profile_of(launches), profile_of(after), top=0).results.application
    assert (application.outcome, application.doubt and application.doubt.kind) == ("slower", doubt)


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "named"), [(1.04, False), (1.1, True)])
def test_a_kernel_just_past_its_noise_gets_no_cause_while_the_total_stays(factor, named):
    launches = launches_of(INDUCTOR[0])
    after = [slowed(one, factor) if one.index == 4 else one for one in launches]
    results = ncuinsight.compare(profile_of(launches), profile_of(after), top=0).results
    (changed,) = results.application.changed
    assert (results.application.outcome, changed.short_name in results.answer.headline) == ("unchanged", named)


def with_suffix(name):
    return re.sub(r"(?<=\w)(?=[<(]|$)", "_v2", name, count=1)


def plant(launches, random):
    """Rename, reorder, repeat, add, drop and slow some kernels, one of them far more than the rest together."""
    names = sorted({launch.kernel for launch in launches})
    culprit, *others = random.sample(names, 9)
    renamed = {name: with_suffix(name) for name in random.sample([culprit, *others[:4]], 4)}
    after = []
    for launch in launches:
        if launch.kernel == others[4]:
            launch = slowed(launch, 1.2)
        if launch.kernel != others[5]:
            after += [launch] * (2 if launch.kernel == others[6] else 1)
    after.insert(random.randrange(len(after)), edited(launches[0], "newcomer(int)", grid_size=77, duration_ns=9000))
    own = [launch for launch in launches if launch.kernel == culprit]
    factor = 2 + int(total_ns(launches) / total_ns(own))
    how = random.choice(["slower", "more-launches", "added"])
    if how == "slower":
        after = [slowed(launch, factor) if launch.kernel == culprit else launch for launch in after]
    elif how == "more-launches" and factor < 200:
        after += own * factor
    else:
        how, culprit = "added", "planted(float *)"
        after.append(edited(launches[0], culprit, grid_size=99, duration_ns=total_ns(launches)))
    for _ in range(random.choice([0, 5, 100])):
        after.insert(random.randrange(len(after)), after.pop(random.randrange(len(after))))
    return [edited(launch, renamed.get(launch.kernel)) for launch in after], culprit, renamed, how


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.slow
def test_contributions_add_up_with_the_planted_culprit_first(tmp_path, seed):
    chance = random.Random(seed)
    before = launches_of([INDUCTOR[0], TRANSFORMER[1]][seed % 2])
    after, culprit, renamed, how = plant(rerun(before, chance), chance)
    sides = write_export(tmp_path / "a.csv", before), write_export(tmp_path / "b.csv", after)
    report = ncuinsight.compare(*sides, top=0)
    application = report.to_dict()["application"]
    assert_adds_up(application)
    assert (application["before_ns"], application["after_ns"]) == pytest.approx((total_ns(before), total_ns(after)))
    assert sum(entry["after_launches"] for entry in application["contributions"]) == len(after)
    first = application["contributions"][0]
    assert (first["before"], first["after"], first["change"]) == (
        None if how == "added" else culprit,
        renamed.get(culprit, culprit),
        how,
    )
    assert report.results.application.main.after == first["after"]
    pairs = {(entry["before"], entry["after"]) for entry in application["contributions"]}
    assert set(renamed.items()) <= pairs
    assert all(old is None or new in (None, renamed.get(old, old)) for old, new in pairs)


@pytest.mark.slow
def test_a_report_that_is_written_in_pieces_is_the_same_json(tmp_path):
    sides = [write_table(tmp_path / f"{time}.csv", [(f"k{place}", 9, time) for place in range(60)]) for time in (5, 9)]
    expected = ncuinsight.compare(*sides).to_dict()
    result = invoke("compare", *sides, "--format", "json", "-o", "-", "-o", tmp_path / "report.json")
    assert json.loads(result.stdout) == json.loads((tmp_path / "report.json").read_bytes()) == expected
