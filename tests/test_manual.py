"""The README and the pages that no other test runs."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import publish
from ncuinsight.fixes import FIXES
from ncuinsight.rules import RULES
from tests.figures import figures_in
from tests.paths import FIXTURES, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")), FIXTURES / "README.md"]
PAGES += sorted(ROOT.glob("benchmarks/**/*.md"))
WITH_COMMANDS = ("advice", "capturing", "forecast", "rules", "walkthrough")
README = PAGES[0].read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in README for page in ROOT.glob("docs/*.md"))


def test_every_fix_and_cause_is_listed():
    advice, causes, matrix = (
        (ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("advice", "rules", "tensor-cores")
    )
    assert [fix.id for fix in FIXES if f"`{fix.id}`" not in advice + matrix] == []
    assert [rule.id for rule in RULES if f"| `{rule.id}` |" not in causes] == []


def test_published_scores_become_rows_under_their_headings():
    scores = {"set": {"kernels": 19, "gain_found": 0.762, "fixed_answer": {"gain_found": 0.331}}}
    rows = publish.tabulate(scores, "| set | `gain_found` | `kernels` |")
    assert list(rows) == ["| set | 76% | 19 |", "| set, fixed | 33% |  |"]


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", README, re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


def test_the_worked_examples_give_what_they_show(monkeypatch):
    monkeypatch.chdir(ROOT)
    outcome = doctest.testfile(str(ROOT / "docs" / "architecture.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not on PATH")
@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in WITH_COMMANDS)])
def test_the_commands_run(page, tmp_path):
    text = (ROOT / page).read_text(encoding="utf-8")
    lines = [
        line.removeprefix(".venv/bin/")
        for line in re.findall(r"^(?:.*&& )?((?:\.venv/bin/)?ncu(?:insight)? .*)$", text, re.MULTILINE)
    ]
    lines = [line for line in lines if re.search(r"^ncuinsight (report|compare|occupancy|rules)\b|--import ", line)]
    if any(line.startswith("ncu ") for line in lines) and not shutil.which("ncu"):
        pytest.skip("ncu is not on PATH")
    assert lines
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = ["bash", "-ec", "\n".join(lines)]
    printed = subprocess.check_output(script, cwd=tmp_path, env=environment, encoding="utf-8")
    if page in ("README.md", "docs/walkthrough.md"):
        shown = figures_in("".join(re.findall(r"```text\n(.*?)```", text, re.DOTALL)))
        assert shown
        assert shown <= figures_in(printed)
