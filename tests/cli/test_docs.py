"""The pages on reports, applications, history and the API against the product."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from typing import get_args

import click
import pytest

from ncuinsight.cli import Status, compare, report
from ncuinsight.model.totals import Basis, DoubtKind, Movement
from ncuinsight.render.json.schema import schema
from ncuinsight.render.labels import VERDICTS
from tests.cli.running import invoke
from tests.paths import FIXTURES, ROOT

REPORT = (ROOT / "docs/report.md").read_text(encoding="utf-8")
API = ROOT / "docs/api.md"
APPLICATIONS = ROOT / "docs/applications.md"
HISTORY = ROOT / "docs/history.md"
COMMANDS = REPORT + APPLICATIONS.read_text(encoding="utf-8") + HISTORY.read_text(encoding="utf-8")


def option_rows(command):
    options = (parameter for parameter in command.params if isinstance(parameter, click.Option))
    records = (parameter.get_help_record(click.Context(command)) for parameter in options)
    return {(flags.replace("|", "\\|"), re.sub(r"  \[.*\]$", "", text)) for flags, text in filter(None, records)}


def test_the_option_tables_are_the_help():
    documented = set(re.findall(r"^\| `(-.*?)` \| (.*) \|$", REPORT, re.MULTILINE))
    assert option_rows(report.command) | option_rows(compare.command) == documented


def test_every_status_and_verdict_is_listed():
    assert all(f"| {status.value} |" in REPORT for status in Status)
    forecast = (ROOT / "docs/forecast.md").read_text(encoding="utf-8")
    assert all(f"| {words} | `{code}` |" in forecast for code, words in VERDICTS.items())


@pytest.mark.slow
@pytest.mark.parametrize("line", re.findall(r"^ncuinsight (.*)", COMMANDS, re.MULTILINE))
def test_every_command_runs(line, tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    monkeypatch.chdir(tmp_path)
    assert invoke(*shlex.split(line)).exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("page", [API, APPLICATIONS, HISTORY], ids=lambda page: page.name)
def test_the_python_examples_give_what_they_show(monkeypatch, page):
    monkeypatch.chdir(ROOT)
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_screenshot_command_makes_a_small_picture(tmp_path):
    picture = tmp_path / "shot.png"
    subprocess.run([sys.executable, "docs/screenshot.py", picture], cwd=ROOT, check=True)
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert picture.stat().st_size < 250_000


def test_every_key_of_a_report_a_kernel_and_a_comparison_is_described():
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", API.read_text(encoding="utf-8"), re.MULTILINE))
    parts = schema(), schema()["$defs"]["kernel"], schema()["$defs"]["comparison"]
    assert [key for part in parts for key in part["properties"] if f"`{key}`" not in first_cells] == []


def test_every_code_of_a_total_is_described():
    codes = (*get_args(Basis), *get_args(Movement), *get_args(DoubtKind))
    assert [code for code in codes if f"`{code}`" not in APPLICATIONS.read_text(encoding="utf-8")] == []


def test_every_key_of_a_history_is_described():
    assert [key for key in schema("history")["properties"] if f"`{key}`" not in HISTORY.read_text("utf-8")] == []
