"""What a reader does with the page, in real Chromium: finds a run, looks a term up, copies the command, prints."""

import re
import shlex
import shutil
from itertools import combinations

import pytest

import ncuinsight
from ncuinsight.render.glossary import TERMS
from ncuinsight.render.html import to_html, to_notebook
from tests.paths import FIXTURES, SHARED, needs_shared
from tests.render.samples import results_of

FOCUSED = "element => element === document.activeElement"
BOXES = "all => all.map(one => one.getBoundingClientRect().toJSON())"
# Words of the trade that no page may use without a definition.
JARGON = ("roof", "carve-out", "SM", "sector", "stall", "warp", "wave", "wavefront", "pipe", "spill", "ILP", "L2")


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    """Four runs of one kernel, each as FOLDER/profile.csv."""
    root = tmp_path_factory.mktemp("private")
    lines = (FIXTURES / "l1_reuse_sweep.raw.csv").read_text().splitlines(keepends=True)
    paths = {}
    for folder, row in (("w4", 2), ("w16", 4), ("w32", 5), ("w64", 7)):
        paths[folder] = root / folder / "profile.csv"
        paths[folder].parent.mkdir()
        paths[folder].write_text("".join([*lines[:2], lines[row]]))
    return paths


def tab_to(page, target, most=40):
    for _ in range(most):
        page.keyboard.press("Tab")
        if target.evaluate(FOCUSED):
            return
    pytest.fail("Tab does not reach it")


def overlap(one, other):
    across = one["left"] < other["right"] and other["left"] < one["right"]
    return across and one["top"] < other["bottom"] and other["top"] < one["bottom"]


def test_a_pair_of_namesakes_is_told_apart_on_each_point_card_and_column(visit, namesakes):
    report = ncuinsight.compare(namesakes["w16"], namesakes["w64"])
    page, names = visit(report.to_html()), ["w16/profile.csv", "w64/profile.csv"]
    assert page.locator(".masthead code").all_inner_texts() == names
    assert page.locator(".card > summary .origin").all_inner_texts() == names
    assert page.locator("main > section > table thead small").all_inner_texts() == names
    figures = page.locator("main > section > .figures > figure")
    hints = figures.locator("circle title").all_text_contents()
    assert [hint.split(",")[0] for hint in hints] == names
    for legend in figures.filter(has_not=page.locator(".waterfall")).locator(".legend").all_inner_texts():
        assert all(name in legend for name in names)
    for text in (report.to_html(), report.to_markdown(), report.to_text(), report.to_json()):
        assert all(name in text for name in names)
        assert namesakes["w16"].parent.parent.name not in text


@pytest.mark.slow
def test_a_folder_is_shown_only_where_the_names_need_it(namesakes, tmp_path):
    other = shutil.copy(namesakes["w64"], tmp_path / "other.csv")
    assert ncuinsight.compare(namesakes["w16"], other).results.sources == ("profile.csv", "other.csv")
    assert ncuinsight.compare(other, other).results.sources == ("other.csv", "other.csv")
    assert ncuinsight.load(namesakes.values()).sources == tuple(f"{folder}/profile.csv" for folder in namesakes)


def assert_one_choice(page, sweep):
    name = sweep.choice.kernel.origin
    assert name in page.inner_text("h1")
    assert name in page.locator(".next").first.inner_text()
    assert name in page.locator("circle.chosen title").text_content()
    assert name in page.locator(".points tr.strong").inner_text()
    badge = page.locator(".points tr.strong td").last.inner_text().splitlines()[0]
    assert name in page.locator(".card > summary").filter(has_text=badge).inner_text()
    rows = page.locator(".points tbody th").all_inner_texts()
    assert all(point.kernel.origin in row for point, row in zip(sweep.points, rows, strict=True))
    assert page.locator(".card > summary .will-help").count() == 0


def test_a_sweep_marks_one_run_everywhere(visit, namesakes):
    report = ncuinsight.analyze(namesakes.values())
    assert report.results.sweeps[0].choice.kernel.origin == "w16/profile.csv"
    assert_one_choice(visit(report.to_html()), report.results.sweeps[0])


@needs_shared
def test_a_knee_that_is_not_the_fastest_makes_no_second_answer(visit):
    report = ncuinsight.analyze(SHARED / "public" / f"l4_fa_{threads}thr.txt" for threads in (128, 256, 512))
    (sweep,) = report.results.sweeps
    assert sweep.knee is not sweep.best is sweep.choice
    assert_one_choice(visit(report.to_html()), sweep)
    assert re.findall(r"l4_fa_\d+", sweep.answer.headline) == ["l4_fa_256", "l4_fa_512"]
    assert (sweep.explained.before.origin, sweep.explained.after.origin) == ("l4_fa_256thr.txt", "l4_fa_512thr.txt")


@pytest.mark.parametrize("shape", ["pair", "sweep", "kernel", "triton"])
def test_on_a_phone_no_label_of_a_chart_overprints_or_leaves_it(visit, shape):
    page = visit(to_html(results_of(shape)), width=390)
    figures = page.locator("figure:visible").filter(has=page.locator(".plot")).all()
    assert figures
    for figure in figures:
        frame = figure.evaluate("figure => figure.getBoundingClientRect().toJSON()")
        boxes = figure.locator("svg text").evaluate_all(BOXES)
        assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
        assert all(frame["left"] <= box["left"] and box["right"] <= frame["right"] for box in boxes)


@pytest.mark.parametrize("shape", ["pair", "kernel", "transformer"])
def test_every_term_on_the_page_is_defined_on_it(visit, shape):
    page = visit(to_html(results_of(shape)))
    text = " ".join(page.locator("main > section").all_text_contents())
    patterns = page.locator("#glossary [data-pattern]:not([hidden])").evaluate_all(
        "all => all.map(one => one.dataset.pattern)"
    )
    used = [word for word in JARGON if re.search(rf"\b{word}s?\b", text, re.IGNORECASE)]
    assert len(used) > 4
    assert [word for word in used if not re.fullmatch("|".join(patterns), word)] == []
    assert len(patterns) < len(TERMS)


def test_a_term_is_looked_up_in_place_from_the_keyboard(visit):
    page = visit(to_html(results_of("pair")), width=390)
    term = page.locator("figcaption a.term", has_text="roof").first
    tab_to(page, term)
    height = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    meaning = page.locator(".meaning")
    assert next(term.meaning for term in TERMS if term.name == "Roof") in meaning.inner_text()
    box, word = meaning.bounding_box(), term.bounding_box()
    assert 0 <= box["x"] <= 390 - box["width"]
    assert min(abs(box["y"] - word["y"]), abs(box["y"] + box["height"] - word["y"])) < 40
    assert page.evaluate("scrollY") == height
    page.keyboard.press("Escape")
    assert meaning.is_hidden()


def test_without_script_the_terms_are_at_the_end(visit):
    page = visit(to_html(results_of("pair")), java_script_enabled=False)
    page.locator("#glossary summary").click()
    assert page.locator("#glossary dt:visible").count() == len(TERMS)


def test_the_command_is_short_and_is_copied_from_the_keyboard(visit):
    results = results_of("four metrics")
    page = visit(to_html(results), permissions=["clipboard-read", "clipboard-write"])
    (command,) = page.locator(".command pre").all_text_contents()
    assert len(command) < 120
    tab_to(page, page.locator(".command button"))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    page.get_by_role("button", name="Copy", exact=True).wait_for()
    assert tuple(shlex.split(page.evaluate("navigator.clipboard.readText()"))) == results.answer.command


def test_a_term_does_not_leave_a_notebooks_frame(visit):
    page = visit(f"<!doctype html><meta charset=utf-8>{to_notebook(results_of('pair'))}")
    frame = page.frame_locator("iframe")
    frame.locator("h1 a.term").first.click()
    assert frame.locator(".meaning").is_visible()


def test_print_unfolds_everything(visit):
    page = visit(to_html(results_of("pair")))
    page.emulate_media(media="print")
    folded = page.locator("details > :not(summary, .sass)").evaluate_all(
        "all => all.filter(one => one.textContent.trim() && !one.checkVisibility()).map(one => one.outerHTML)"
    )
    assert folded == []
    assert page.locator(".aside table:visible").count() > 0


def test_the_first_screen_is_the_answer_its_step_and_its_proof(visit):
    page = visit(to_html(results_of("kernel")))
    parts = page.locator(".answer > *").evaluate_all("all => all.map(one => one.className || one.tagName)")
    assert parts == ["subject", "H1", "muted", "next", "proof"]
    assert " ".join(page.locator(".answer .next p").all_text_contents()) == results_of("kernel").answer.next_step
