"""Output that a terminal or a mail program wrapped."""

import io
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
def test_a_raw_page_and_a_build_log_are_rejoined():
    page, log = ((FIXTURES / name).read_text() for name in ("triad_w32.raw.csv", "spill.build.log"))
    assert values(read(cut(page, 80))) == values(read(page))
    assert all(read(cut(log, width)).builds == read(log).builds for width in range(40, 100, 3))


@pytest.mark.slow
def test_what_cannot_be_rejoined_gets_a_warning():
    text = (FIXTURES / "triad_w32.details.txt").read_text()
    expected = values(read(text))
    for wrap in cut, between_words:
        for width in range(30, 100, 3):
            profile = read(wrap(text, width))
            assert values(profile) == expected or "wrapped" in codes(profile), (wrap, width)
    assert values(read(between_words(text, 72))) == expected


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
