import shlex

import click
import pytest
from msgspec.structs import replace

from ncuinsight.render.terminal import to_text
from tests.render.samples import SHAPES, hostile, results_of


@pytest.mark.slow
@pytest.mark.parametrize("width", [40, 80, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_answer_fits_the_width(shape, width):
    results = results_of(shape)
    text = to_text(results, width=width)
    assert "".join(results.answer.headline.split()) in "".join(text.split())
    assert [line for line in text.splitlines() if len(line) > width and not line.startswith("  ncu ")] == []


def test_colour_adds_only_styles():
    coloured = to_text(results_of("pair"), colour=True)
    assert "\x1b[1m" in coloured
    assert click.unstyle(coloured) == to_text(results_of("pair"))


@pytest.mark.parametrize("shape", ["pair", "sweep", "basic", "transformer"])
def test_names_cannot_drive_the_terminal(shape):
    text = to_text(hostile(shape), colour=True)
    assert "\x1b[31m" not in text
    assert click.unstyle(text).replace("\n", "").isprintable()


def test_a_printed_command_gives_the_shell_the_same_arguments():
    results = results_of("basic")
    arguments = ("ncu", "--kernel-name", "regex:k<'a', $(id)>; `id`")
    answer = replace(results.answer, command=arguments)
    text = to_text(replace(results, answer=answer), width=40)
    (line,) = (line for line in text.splitlines() if "--kernel-name" in line)
    assert tuple(shlex.split(line)) == arguments


def test_the_environment_changes_nothing(monkeypatch):
    expected = to_text(results_of("pair"), colour=True)
    for name, value in {"NO_COLOR": "1", "FORCE_COLOR": "1", "TERM": "dumb", "COLUMNS": "30"}.items():
        monkeypatch.setenv(name, value)
    assert to_text(results_of("pair"), colour=True) == expected
