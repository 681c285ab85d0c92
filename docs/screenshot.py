"""Make the README's picture: `python docs/screenshot.py`. Needs the test extra, and chromium on PATH."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import ncuinsight

DOCS = Path(__file__).resolve().parent
FIXTURES = DOCS.parent / "fixtures"
WIDTH = 1040
MARGIN = 14


def main(target: Path) -> None:
    report = ncuinsight.analyze(FIXTURES / "ridge_before.zip")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 1600}, color_scheme="light")
        page.set_content(report.to_html())
        bottom = page.get_by_role("heading", name="What would make it faster").bounding_box()["y"] - MARGIN
        page.screenshot(path=target, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom})


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DOCS / "screenshot.png")
