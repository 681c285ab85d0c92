"""The waterfall and the history in real Chromium."""

import re
from datetime import date, timedelta
from itertools import pairwise

import pytest

import ncuinsight
from tests.applications.captures import INDUCTOR, edited, launches_of, write_export, write_table
from tests.render.test_page import assert_never_scrolls_sideways

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
LONG_NAME = f"void solve<{'Implicit' * 12}>(float *)"


def test_each_bar_of_the_waterfall_starts_where_the_one_above_ends(visit):
    page = visit(ncuinsight.compare(*INDUCTOR).to_html())
    bars = page.locator(".contributions .track i:not(.tick)").all()
    *steps, total = [(bar.get_attribute("class"), bar.bounding_box()) for bar in bars]
    level = total[1]["x"]
    for kind, box in steps:
        ends = box["x"], box["x"] + box["width"]
        start, level_after = ends if kind == "loss" else ends[::-1]
        assert start == pytest.approx(level, abs=2.5)
        level = level_after
    assert (len(steps), level) == (8, pytest.approx(total[1]["x"] + total[1]["width"], abs=2.5))
    assert_never_scrolls_sideways(page)


@pytest.mark.parametrize("command", ["compare", "history"])
def test_the_filter_searches_what_a_short_name_leaves_out(visit, command):
    report = ncuinsight.compare(*INDUCTOR) if command == "compare" else ncuinsight.history(INDUCTOR)
    listing = visit(report.to_html()).locator(".listing").first
    listing.get_by_role("searchbox").fill("TensorListMetadata")
    names = {launch.kernel for launch in launches_of(INDUCTOR[1]) if "TensorListMetadata" in launch.kernel}
    assert listing.locator("tbody tr:visible").count() == len(names) > 0


@pytest.mark.parametrize("command", ["compare", "history"])
def test_names_stay_text_and_nothing_scrolls_sideways(visit, tmp_path, command):
    runs = [
        write_export(
            tmp_path / f"{MARKUP}{'night' * 30}{run}.csv",
            [edited(launch, launch.kernel.replace("triton", MARKUP)) for launch in launches_of(path)],
        )
        for run, path in enumerate(INDUCTOR)
    ]
    text = (ncuinsight.compare(*runs) if command == "compare" else ncuinsight.history(runs)).to_html()
    page = visit(text)
    assert MARKUP in page.inner_text(".listing")
    assert page.locator("img").count() == 0
    assert not re.search(r">\s*None\b|\bnan\b", text)
    assert_never_scrolls_sideways(page)


@pytest.fixture(scope="module")
def winter(tmp_path_factory):
    """A large gain, then two small losses; the nights from the 10th to the 14th are missing."""
    folder = tmp_path_factory.mktemp("winter")
    for day in (*range(10), *range(15, 30)):
        rows = [(LONG_NAME, 500, 900 if day < 4 else 300), ("load", 9, 100 + 30 * (day > 7) + 40 * (day > 20))]
        write_table(folder / f"solver_{date(2026, 12, 10) + timedelta(day):%d.%m.%Y}.csv", rows)
    return ncuinsight.history(folder).to_html()


@pytest.mark.parametrize("width", [320, 390, 1280])
def test_a_historys_axis_has_dates_that_stay_apart(visit, winter, width):
    page = visit(winter, width)
    ticks = page.locator(".trend text").filter(has_text=re.compile(r"^\d+ (Dec|Jan)$"))
    assert ticks.all_text_contents() == ["10 Dec", "19 Dec", "28 Dec", "8 Jan"]
    boxes = [tick.bounding_box() for tick in ticks.all()]
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
    assert_never_scrolls_sideways(page)


def test_every_lasting_slowdown_is_in_view_without_a_click(visit, winter):
    page = visit(winter, 390)
    cards = page.locator("#slowdowns > .card")
    assert (cards.count(), page.locator(".trend circle.chosen").count()) == (2, 2)
    for card, day in zip(cards.all(), ("31.12.2026", "18.12.2026"), strict=True):
        assert day in page.inner_text("h1") and day in card.inner_text()
        assert card.locator(".headline").is_visible() and "load" in card.locator(".headline").inner_text()


def test_a_tap_shows_a_kernels_full_name_in_a_history(visit, winter):
    page = visit(winter, 390, has_touch=True)
    assert LONG_NAME not in page.inner_text(".listing")
    page.locator(".names summary").tap()
    assert LONG_NAME in page.inner_text(".listing")
    assert_never_scrolls_sideways(page)
