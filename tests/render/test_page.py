"""The page in real Chromium."""

import re

import pytest

from ncuinsight.render.html import to_html, to_notebook
from ncuinsight.render.triage import saving
from tests.render.samples import SHAPES, hostile, results_of

UNFOLD = """() => {
    document.querySelectorAll('details').forEach(details => details.open = true);
    document.querySelectorAll('.all input').forEach(box => box.checked = true);
}"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
COLOURS = "names => names.map(name => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim())"


def assert_never_scrolls_sideways(page):
    """1001 is the narrowest window in which rows are not yet cards."""
    for unfolded in (False, True):
        if unfolded:
            page.evaluate(UNFOLD)
        for width in (390, 1001, 1280):
            page.set_viewport_size({"width": width, "height": 844})
            assert page.evaluate(OVERFLOW) == 0, (width, unfolded)


@pytest.mark.parametrize("script", [True, False])
@pytest.mark.parametrize("shape", ["pair", "sweep", "basic", "transformer", "nothing in common"])
def test_the_answer_is_on_the_first_screen_and_nothing_scrolls_sideways(visit, shape, script):
    results = results_of(shape)
    page = visit(to_html(results), width=390, java_script_enabled=script)
    assert page.inner_text("h1") == results.answer.headline
    step = page.locator(".next").first.bounding_box()
    assert step["y"] + step["height"] < 844
    assert_never_scrolls_sideways(page)


@pytest.mark.parametrize("shape", ["pair", "sweep", "nothing in common", "basic", "transformer"])
def test_hostile_text_stays_text(visit, shape):
    page = visit(to_html(hostile(shape), private=True))
    assert "<script>alert(1)</script>" in page.inner_text("h1")
    assert page.locator("script").count() == 1
    assert page.locator("img, [onfocus], [onerror], a:not([href^='#'])").count() == 0
    assert_never_scrolls_sideways(page)


def test_a_pair_has_its_pictures_each_with_a_caption(visit):
    figures = visit(to_html(results_of("pair"))).locator("main > section > .figures > figure")
    assert figures.count() == 4
    assert all(re.search(r"\d", caption) for caption in figures.locator("figcaption").all_inner_texts())
    assert "measured 1x at 16 warps" in figures.get_by_role("img").get_attribute("aria-label")


def test_without_script_every_kernel_and_its_detail_can_be_reached(visit):
    results = results_of("transformer")
    page = visit(to_html(results), java_script_enabled=False)
    triage = page.locator(".listing").first
    triage.locator(".all input").check()
    assert triage.locator("tbody tr:visible").count() == len(results.triage.kernels)
    link = triage.locator("th > a").nth(1)
    link.click()
    assert page.locator(link.get_attribute("href")).is_visible()


def test_script_sorts_and_filters(visit):
    results = results_of("transformer")
    triage = visit(to_html(results)).locator(".listing").first
    triage.get_by_role("button", name="Could save").click()
    most = max(results.triage.kernels, key=lambda kernel: saving(kernel, results.triage)[0])
    assert most.short_name in triage.locator("tbody th").first.inner_text()
    triage.get_by_role("searchbox").fill("DROPOUT")
    names = triage.locator("tbody tr:visible").all_text_contents()
    assert names
    assert all("dropout" in name.lower() for name in names)


def luminance(colour):
    digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
    channels = (part / 255 for part in bytes.fromhex(digits))
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_each_theme_has_readable_contrast_and_prints_on_white(visit, theme):
    page = visit(to_html(results_of("basic")), color_scheme=theme)
    assert (luminance(page.evaluate(COLOURS, ["page"])[0]) < 0.5) == (theme == "dark")
    pairs = [(ink, ground) for ink in ("ink", "muted", "accent") for ground in ("page", "card", "wash")]
    for pair in [*pairs, *((ink, f"{ink}-wash") for ink in ("accent", "good", "bad", "warn"))]:
        darker, lighter = sorted(map(luminance, page.evaluate(COLOURS, list(pair))))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
    page.emulate_media(media="print")
    assert page.evaluate(COLOURS, ["page"]) == ["#fff"]
    assert page.locator(".fold dl").first.evaluate("list => list.checkVisibility()")


def test_the_triage_table_fits_a_sheet_of_paper(visit):
    page = visit(to_html(results_of("transformer")), width=700)
    page.emulate_media(media="print")
    assert page.evaluate(OVERFLOW) == 0
    assert page.locator(".listing tbody tr:visible").count() >= len(results_of("transformer").triage.kernels)


def test_the_notebook_view_keeps_its_styles_to_itself(visit):
    results = results_of("pair")
    page = visit(f"<!doctype html><meta charset=utf-8><h1>Notebook</h1>{to_notebook(results)}")
    assert page.frame_locator("iframe").locator("h1").inner_text() == results.answer.headline
    assert page.evaluate("getComputedStyle(document.body).maxWidth") == "none"


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_pages_are_small_and_their_links_lead_somewhere(shape):
    text = to_html(results_of(shape))
    assert len(text.encode()) < 2_000_000
    ids = re.findall(r' id="([^"]+)"', text)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]*)"', text)) <= set(ids)
    assert not re.search(r">\s*None\b|\bnan\b", text)
