"""Output that a terminal or a mail program wrapped."""

import csv
import io
import re
import textwrap

import pytest

from ncuinsight import load
from ncuinsight.loaders.text import read_text
from tests.loaders.agreement import codes, values
from tests.paths import FIXTURES


def cut(text, width):
    return "".join(f"{line[at : at + width]}\n" for line in text.splitlines() for at in range(0, len(line) or 1, width))


def between_words(text, width):
    return "".join(f"{textwrap.fill(line, width, break_on_hyphens=False)}\n" for line in text.splitlines())


def after_spaces(text, width):
    """As `fold -s` does."""
    piece = re.compile(rf".{{1,{width}}}$|.{{0,{width - 1}}} |.{{{width}}}")
    return "".join(f"{part}\n" for line in text.splitlines() for part in piece.findall(line) or [""])


def as_in_mail(text, width):
    lines = (textwrap.fill(line, width, break_on_hyphens=False, break_long_words=False) for line in text.splitlines())
    return "".join(f"{line}\n" for line in lines)


def under(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


WAYS = {
    "terminal": cut,
    "trimmed": lambda text, width: "".join(f"{line.rstrip()}\n" for line in cut(text, width).splitlines()),
    "padded": lambda text, width: cut(text, width).replace("\n", "  \n"),
    "quoted": lambda text, width: under("> ", cut(text, width)),
    "log": lambda text, width: cut(under("12:00:01 ", text), width),
}


def read(text):
    return read_text(io.StringIO(text), "paste")


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["triad_w32.details.txt", "triad_w32.basic.csv", "faults/counter_only.txt"])
def test_text_that_was_cut_at_any_width_is_rejoined(name, way):
    text = (FIXTURES / name).read_text()
    expected = values(read(text))
    for width in (*range(46, 90, 5), 80, 100, 132, 200):
        profile = read(WAYS[way](text, width))
        assert (values(profile), codes(profile)) == (expected, []), width


@pytest.mark.slow
def test_a_raw_page_is_rejoined():
    page = (FIXTURES / "triad_w32.raw.csv").read_text()
    assert values(read(cut(page, 80))) == values(read(page))


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [cut, between_words, after_spaces, as_in_mail])
@pytest.mark.parametrize(("name", "prefix"), [("spill", ""), ("linked", ""), ("spill", "12:00:01 ")])
def test_a_build_log_is_rejoined(name, prefix, wrap):
    log = under(prefix, (FIXTURES / f"{name}.build.log").read_text())
    expected = read(log).builds
    assert [width for width in range(40 + len(prefix), 101) if read(wrap(log, width)).builds != expected] == []


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [between_words, after_spaces, as_in_mail])
@pytest.mark.parametrize("name", ["ldsm_conflicts", "counter_only", "two_similar_names"])
def test_names_of_kernels_and_metrics_survive_wrapping_between_words(name, wrap):
    text = (FIXTURES / f"faults/{name}.txt").read_text()
    expected = [(launch.kernel, launch.metrics) for launch in read(text).launches]
    for width in range(40, 82):
        assert [(launch.kernel, launch.metrics) for launch in read(wrap(text, width)).launches] == expected, width


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [WAYS["trimmed"], after_spaces, as_in_mail])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_csv_is_rejoined_with_or_without_its_quotes(quoting, wrap):
    lines = (FIXTURES / "live/live_four_metrics.csv").read_text().splitlines()
    saved = io.StringIO()
    csv.writer(saved, quoting=quoting, lineterminator="\n").writerows(csv.reader(x for x in lines if x[0] == '"'))
    expected = [launch.metrics for launch in read(saved.getvalue()).launches]
    for width in range(40, 133, 4):
        assert [launch.metrics for launch in read(wrap(saved.getvalue(), width)).launches] == expected, width


@pytest.mark.slow
def test_what_cannot_be_rejoined_gets_a_warning():
    text = (FIXTURES / "triad_w32.details.txt").read_text()
    expected = values(read(text))
    for wrap in cut, between_words:
        for width in range(30, 100, 3):
            profile = read(wrap(text, width))
            assert values(profile) == expected or "wrapped" in codes(profile), (wrap, width)
    assert values(read(between_words(text, 72))) == expected


def test_a_narrow_log_that_lost_its_trailing_spaces_is_not_misread_in_silence():
    log = under("2026-01-01T12:00:01Z ", (FIXTURES / "faults/two_similar_names.txt").read_text())
    profile = read(WAYS["trimmed"](log, 42))
    assert values(profile) == values(read(log)) or "wrapped" in codes(profile)


def test_a_long_name_is_rejoined():
    name = f"void stencil<{', '.join(f'Tile<{size}, float>' for size in range(20))}>(float *, const float *)"
    text = (FIXTURES / "triad_w32.details.txt").read_text()
    text = text.replace("triad(const float4 *, const float4 *, float4 *)", name)
    for width in range(70, 100):
        assert read(cut(text, width)).launches[0].kernel == name, width


def test_a_markdown_table_is_rejoined():
    table = "| kernel | occupancy (%) | registers | time (ms) |\n| advect |          25.0 |        64 |    3.1025 |\n"
    for width in range(40, 50):
        assert values(read(cut(table, width))) == values(read(table)), width


def test_a_wrapped_heading_keeps_its_kernel_and_shape():
    (launch,) = load(FIXTURES / "faults/wrapped.txt").launches
    assert (launch.kernel.partition("(")[0], launch.grid, launch["duration_ns"]) == ("triad", (65536, 1, 1), 258140)
