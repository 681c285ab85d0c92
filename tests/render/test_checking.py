"""What lets a reader check the verdict: counters, workings, traffic, and one figure for each unit."""

import json
import re

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.loaders.binary.timelines import bin_timelines
from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.profile import Profile
from ncuinsight.model.quantities import percent, quantity, roughly, span_text
from ncuinsight.render import bars, plots
from ncuinsight.render.counters import behind_figure
from ncuinsight.render.html import to_html
from ncuinsight.render.timeline import chart_timeline
from tests.paths import FIXTURES, SHARED, needs_shared
from tests.render.samples import read_text, results_of
from tests.tensor.stored import profile_of

pytestmark = pytest.mark.slow


def list_figures(kernel):
    found = (*kernel.findings, *(entry.flaw for entry in kernel.opportunities))
    return [*kernel.answer.proof, *(figure for one in found for figure in one.evidence)]


def read_counters(fold):
    """Click a figure, and give the raw values that appear."""
    fold.locator("summary b, summary .number").first.click()
    lines = fold.locator("small:visible").all_inner_texts()
    found = (re.fullmatch(r"(\S+) = ([\d,.]+).*", line) for line in lines)
    return {one[1]: float(one[2].replace(",", "")) for one in found if one}


@pytest.mark.parametrize("shape", ["flawed", "kernel", "basic", "sweep", "full transformer"])
def test_every_figure_has_counters_and_a_unit_has_one_load(shape):
    for kernel in results_of(shape).kernels[:12]:
        loads = {CATALOGUE[load.key].title: load.load_pct for load in kernel.loads}
        for figure in list_figures(kernel):
            assert behind_figure(figure, kernel), figure.title
            assert figure.value == pytest.approx(loads.get(figure.title, figure.value))


def test_the_verdict_is_checked_from_the_first_screen(visit):
    (kernel,) = results_of("flawed").kernels
    page, launch = visit(to_html(results_of("flawed"))), kernel.launch
    raw = [read_counters(fold) for fold in page.locator(".proof .raw").all()]
    assert raw[0] == {"gpu__time_duration.sum": launch["duration_ns"]}
    assert any(launch["global_load_sectors"] in one.values() for one in raw)
    page.locator(".how").click()
    workings = page.locator(":focus")
    assert roughly(kernel.answer.estimate.speedup) in workings.inner_text()
    assert percent(kernel.loads[0].load_pct) in workings.locator("tbody td").first.inner_text()

    written = page.locator(".memory .link").nth(1).locator(".raw", has_text="Written")
    assert quantity(launch["l1_to_l2_bytes"], "byte") in written.inner_text()
    assert list(read_counters(written).values()) == [launch["l1_to_l2_bytes"]]
    level = page.locator(".memory .full")
    assert level.locator("h5").inner_text().lower() == kernel.loads[0].unit
    assert percent(kernel.loads[0].load_pct) in level.inner_text()
    assert percent(launch["l2_hit_rate_pct"]) in level.inner_text()


def test_a_matrix_kernels_gain_leads_to_its_units_busy_times(visit):
    report = ncuinsight.analyze(profile_of("matmul.t256s1"))
    page = visit(report.to_html())
    page.locator(".how").click()
    units, (*parts, kernel) = (
        [float(cell.partition("%")[0]) for cell in table.locator("td:last-child").all_inner_texts()]
        for table in page.locator(":focus table").all()
    )
    assert kernel == pytest.approx(100 / report.results.answer.estimate.speedup, abs=1)
    assert kernel == pytest.approx(sum(parts), abs=1)
    assert max(units) in parts


def test_a_matrix_kernel_is_shown_no_block_size_that_its_answer_would_not_advise():
    report = ncuinsight.analyze(profile_of("splitk.s1"))
    (kernel,) = report.results.kernels
    assert json.loads(report.to_json())["kernels"][0]["what_if"] == []
    assert kernel.forecast.verdict == "wont-help"
    assert not plots.kernel_speed(kernel).ways


def test_a_pairs_traffic_has_both_runs_and_its_proof_only_what_differs(visit):
    (pair,) = results_of("pair").comparisons
    page = visit(to_html(results_of("pair")))
    rates = " → ".join(percent(run.launch["l1_hit_rate_pct"]) for run in (pair.before, pair.after))
    assert rates in page.locator("main > section > .memory .level").first.inner_text()
    (same_job,) = (entry.reason for entry in pair.checks.ruled_out if entry.rule == "different-work")
    assert len(re.findall(r"\d[\d.,]*", same_job)) == 1
    for shape in ("pair", "edit", "basic pair", "many pairs"):
        for one in results_of(shape).comparisons:
            assert all(
                quantity(figure.before, figure.unit) != quantity(figure.value, figure.unit)
                for figure in one.answer.proof[1:]
                if figure.before is not None
            )


def test_a_roof_that_is_the_runs_own_load_says_so():
    (kernel,) = results_of("kernel").kernels
    assert "inferred" not in bars.units(kernel).caption
    launch = replace(kernel.launch, metrics={**kernel.launch.metrics, "dram_throughput_pct": 99.0})
    (full,) = ncuinsight.analyze(Profile((launch,))).results.kernels
    assert full.loads[0].inferred
    assert "inferred" in bars.units(full).caption


def test_a_roof_that_a_faster_run_raised_says_so():
    slow, fast = (ncuinsight.load(FIXTURES / f"copy_scalar_w{warps}.raw.csv").launches[0] for warps in (8, 32))
    slow = replace(slow, metrics={**slow.metrics, "dram_throughput_pct": 32.0})
    (alone,) = ncuinsight.analyze(Profile((slow,))).results.kernels
    before = ncuinsight.compare(Profile((slow,)), Profile((fast,))).results.comparisons[0].before
    assert before.loads[0].roof_pct > alone.loads[0].roof_pct
    assert ["inferred" in bars.units(kernel).rows[0].note for kernel in (alone, before)] == [False, True]


@needs_shared
def test_other_peoples_pairs_have_one_figure_for_each_unit_in_both_runs():
    names = [("l4_fa_256thr.txt", "l4_fa_512thr.txt"), ("pairs/a100_conv_v1.csv", "pairs/a100_conv_v2.csv")]
    for files in names:
        (pair,) = ncuinsight.compare(*(SHARED / "public" / name for name in files)).results.comparisons
        rows = bars.units(pair.before, pair.after).rows
        assert not [row for row in rows if "n/a" in row.value]
        quoted = re.findall(r"([\d.]+%) of its peak", " ".join(cause.summary for cause in pair.causes))
        assert set(quoted) <= {value for row in rows for value in row.value.split(" → ")}
    files = [SHARED / "public" / f"l4_fa_{threads}thr.txt" for threads in (128, 256)]
    (alone,), (pair,) = ncuinsight.analyze(files[0]).results.kernels, ncuinsight.compare(*files).results.comparisons
    assert pair.before.loads[0].roof_pct == alone.loads[0].roof_pct or "inferred" in bars.units(pair.before).caption


def test_a_thin_capture_says_so_on_the_first_screen_with_its_command(visit):
    (kernel,) = results_of("basic").kernels
    page = visit(to_html(results_of("basic")))
    command = page.locator(".answer .command pre")
    assert "--import-source yes" in command.inner_text()
    assert command.bounding_box()["y"] < 844 - 40
    gain = kernel.answer.estimate
    ranges = re.findall(rf"about {re.escape(roughly(gain.speedup))} \(([^)]*)\)", page.inner_text("main"))
    assert set(ranges) == {span_text(gain.low, gain.high)}


def test_a_page_says_why_it_has_no_source():
    def read_note(launch, **options):
        page = ncuinsight.analyze(Profile((launch,))).to_html(**options)
        return " ".join(re.findall(r'<div class="gaps">(.*?)</div>', read_text(page), re.DOTALL))

    launch = results_of("flawed").kernels[0].launch
    bare = tuple(replace(one, source=None) for one in launch.table.instructions)
    assert read_note(launch) == ""
    assert ".ncu-rep" in read_note(replace(launch, table=None))
    assert "-lineinfo" in read_note(replace(launch, table=replace(launch.table, instructions=bare)))
    assert "--import-source" in read_note(replace(launch, table=replace(launch.table, sources={})))
    assert read_note(launch, source_text=False)


def test_the_advised_fix_is_marked_and_one_that_may_lose_is_not_green(visit):
    results = ncuinsight.analyze(FIXTURES / "l1_reuse_w64.raw.csv").results
    (kernel,) = results.kernels
    page = visit(to_html(results))
    assert (
        page.locator(f".plot text.{kernel.answer.fix}").count()
        == page.locator(".plot text.label:not([class=label], .limit)").count()
        == 1
    )
    rows = page.locator(".ranges li").all()
    for row, entry in zip(rows, (entry for entry in kernel.opportunities if entry.estimate), strict=False):
        assert (row.get_attribute("class") == "strong") == (entry.fix == kernel.answer.fix)
        assert row.locator(".gain").count() == (entry.pays and entry.estimate.low > 0.975)
    assert rows


def test_a_timeline_is_drawn_only_where_the_answer_rests_on_it(visit):
    (kernel,) = results_of("flawed").kernels
    sampled = kernel.launch.table.timelines
    assert sum(sampled["l2"]) / len(sampled["l2"]) == pytest.approx(kernel.launch["l2_throughput_pct"], abs=3)
    assert chart_timeline(kernel) is None

    cycles = [(1000 * place, 0 if not 100 <= place < 300 else 2000 if place < 200 else 200) for place in range(400)]
    tail = bin_timelines({"sms": cycles}, 200_000, 2e9, 1000)["sms"]
    assert (tail[0], tail[-1]) == (pytest.approx(100), pytest.approx(10))
    assert bin_timelines({"sms": cycles}, 100_000, 2e9, 1000) == {}  # the samples are not this launch's alone

    def read_captions(timelines, **metrics):
        table = replace(kernel.launch.table, timelines=timelines)
        launch = replace(kernel.launch, table=table, metrics={**kernel.launch.metrics, **metrics})
        page = visit(ncuinsight.analyze(Profile((launch,))).to_html())
        return " ".join(page.locator(".timeline figcaption").all_inner_texts())

    assert kernel.decision.cause.unit == "l2"
    assert "50%" in read_captions({"l2": tail})
    assert read_captions({"dram": tail, "sms": tail}) == ""
    quarter = {key: value / 4 for key, value in kernel.launch.metrics.items() if re.search("_pct|active_cycles", key)}
    assert "50%" in read_captions({"sms": tail}, **quarter | {"grid_size": 32, "waves_per_sm": 0.03})


def test_an_applications_totals_unfold_to_terms_that_add_up(visit):
    def read_columns(table):
        rows = (re.findall(r"[\d,.]+", value) for value in table.locator("td").all_inner_texts())
        return list(zip(*([float(figure.replace(",", "")) for figure in row] for row in rows), strict=True))

    results = ncuinsight.analyze(FIXTURES / "workloads/resnet.csv.xz", top=0).results
    page = visit(to_html(results))
    page.click(".sums summary")
    assert "gpu__time_duration.sum" in page.inner_text(".sums")
    total, saving = page.locator(".sums table").all()
    saved_ns = sum(share * time / 100 for share, time in zip(*read_columns(saving), strict=True))
    added = [*map(sum, read_columns(total)), saved_ns]
    assert added == pytest.approx([figure.value for figure in results.answer.proof], rel=0.01)
    row = page.locator("#row-1 .raw")
    row.locator("summary").click()
    assert f"{results.triage.kernels[0].total_ns:,.0f}" in row.inner_text()

    files = (FIXTURES / "workloads" / f"inductor_{side}.csv.xz" for side in ("before", "after"))
    results = ncuinsight.compare(*files, top=0).results
    page = visit(to_html(results))
    page.click(".sums summary")
    time, sides = results.answer.proof[0], page.locator(".sums table")
    assert list(map(sum, read_columns(sides))) == pytest.approx([time.before, time.value], rel=1e-4)


def test_files_named_as_versions_are_ranked_on_the_page_and_not_added_up(visit, tmp_path):
    lines = (FIXTURES / "l1_reuse_sweep.raw.csv").read_text().splitlines(keepends=True)
    for version, row in enumerate((2, 7, 4)):
        (tmp_path / f"v{version}.csv").write_text("".join([*lines[:2], lines[row]]))
    page = visit(ncuinsight.analyze(sorted(tmp_path.glob("*.csv"))).to_html())
    assert "v2.csv" in page.inner_text("h1")
    names = page.locator(".points tbody th").all_inner_texts()
    assert sorted(name for text in names for name in re.findall(r"v\d\.csv", text)) == ["v0.csv", "v1.csv", "v2.csv"]
    assert page.locator(".sums").count() == 0


def test_an_applications_page_tells_a_saving_from_the_time_and_a_card_repeats_its_row(visit):
    results = results_of("transformer")
    page = visit(to_html(results))
    (fuse,) = (advice.pattern for advice in results.triage.advice if advice.pattern.remedy == "fuse")
    assert fuse.saving_ns < fuse.total_ns
    assert quantity(fuse.saving_ns, "ns") in page.inner_text("main")
    savings = page.locator("td[data-title='Could save']").evaluate_all("all => all.map(one => +one.dataset.order)")
    assert sum(savings) >= 0.99 * sum(fuse.savings_by_kernel.values()) > 0
    rows = [card.locator(".back").get_attribute("href") for card in page.locator(".card").all()]
    assert rows == sorted(rows, key=lambda row: int(row.removeprefix("#row-")))
    for row, card in zip(rows, page.locator(".card > summary .end").all_inner_texts(), strict=True):
        assert card.startswith(page.locator(f"{row} .raw summary").text_content())


@pytest.mark.parametrize("shape", ["flawed", "basic", "sweep", "full transformer"])
def test_one_of_a_thing_is_no_plural(visit, shape):
    text = visit(to_html(results_of(shape))).text_content("main")
    assert re.findall(r"(?<![\d.,×] )(?<![\d.,×])\b1 (?:wave|block|launche|warp|load|trip|thread)s\b", text) == []


def test_on_a_phone_a_mark_answers_a_tap_and_a_meaning_stays_on_the_screen(visit):
    results = replace(results_of("basic"), sources=("spill_bounds2.csv", "my.warp.csv"))
    page = visit(to_html(results), width=390, has_touch=True)
    mark, meaning = page.locator(".plot rect").last, page.locator(".meaning")
    mark.tap()
    assert meaning.inner_text() == mark.text_content()
    page.keyboard.press("Escape")
    term = page.locator(".finding a.term:visible").last
    term.evaluate("term => term.scrollIntoView({block: 'end'})")
    term.tap()
    box = meaning.bounding_box()
    assert 0 <= box["y"] <= 844 - box["height"]
    assert page.locator(".facts dd", has_text="spill_bounds2").locator("a").count() == 0


def test_on_a_phone_a_comparison_has_a_way_back_and_a_table_sorts_both_ways(visit):
    files = (FIXTURES / "workloads" / f"inductor_{side}.csv.xz" for side in ("before", "after"))
    page = visit(ncuinsight.compare(*files, top=1).to_html(), width=390)
    link = page.locator("a[href^='#pair-']:not(.back):visible").first
    link.click()
    page.locator(".card[open] .back").first.click()
    assert link.evaluate("link => link === document.activeElement")
    listing = page.locator(".listing").first
    listing.get_by_role("combobox").select_option(label="After")
    read_times = "rows => rows.map(row => Number(row.cells[2].dataset.order))"
    times = listing.locator("tbody tr").evaluate_all(read_times)
    assert times == sorted(times, reverse=True) != sorted(times)
    listing.get_by_role("button", name="Reverse").click()
    assert listing.locator("tbody tr").evaluate_all(read_times) == sorted(times)
