"""The source view: each line's cost, its instructions, a pair's diff, and what must stay off the page."""

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.instructions import InstructionTable, SourceLine
from ncuinsight.model.profile import Profile
from ncuinsight.render.html import to_html
from ncuinsight.render.source import align, list_source
from tests.render.samples import HOSTILE, read_text, results_of
from tests.render.test_page import assert_never_scrolls_sideways

pytestmark = pytest.mark.slow


def listing_of(kernel):
    return list_source(kernel, with_text=True, most_instructions=1000)


def page_with(instructions, sources, **options):
    """The page of the flawed kernel with another table."""
    launch = replace(results_of("flawed").kernels[0].launch, table=InstructionTable(tuple(instructions), sources))
    return ncuinsight.analyze(Profile((launch,), sources=(launch.source,))).to_html(**options)


@pytest.fixture
def table():
    return results_of("flawed").kernels[0].launch.table


def test_the_whole_kernel_is_shown_and_no_host_code(visit, table):
    page = visit(to_html(results_of("flawed")))
    text = table.sources["vignette.cu"]
    assert page.locator(".line > * > code").all_text_contents() == [text[number] for number in range(4, 11)]
    assert page.locator(".line .k").first.inner_text() == "__global__"
    assert "print_checksum" not in page.content()
    shares = [float(share.rstrip("%") or 0) for share in page.locator(".line .cost").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=2)
    assert len([share for share in shares if share >= 3]) >= 3


def test_a_host_function_between_two_of_the_kernels_stays_out(table):
    texts = {1: "#define TILE 32", 2: "#define KEY 1234", 9: "int x = TILE;", 10: "void log_in() { secret(); }"}
    moved = [replace(one, source=SourceLine("a.cu", 9 + 2 * (one.offset > 400))) for one in table.instructions]
    page = read_text(page_with(moved, {"a.cu": {**texts, 11: "int y = x;"}}))
    assert [number for number, text in texts.items() if text in page] == [1, 9]


def test_a_fix_leads_to_its_line_and_the_line_to_the_load_that_is_waited_for(visit):
    page = visit(to_html(results_of("flawed")), width=390)
    page.locator(".places a").first.click()
    line = page.locator(".line").filter(has=page.locator(":focus"))
    assert line.locator(".at").inner_text() == "9"
    assert line.locator(".flaw").count() >= 1
    page.keyboard.press("Enter")
    rows = [row.split("\t") for row in line.locator("tbody tr").all_inner_texts()]
    assert "LDG" in max(rows, key=lambda row: int(row[-1].replace(",", "")))[-3]
    assert_never_scrolls_sideways(page)


def test_a_loop_is_marked_on_its_lines():
    kernel = results_of("pair").kernels[0]
    lines = listing_of(kernel).lines
    assert [loop for line in lines for loop in line.loops if loop is kernel.code.loops[0]]
    assert max(lines, key=lambda line: line.share_pct).depth >= 1
    assert lines[-1].depth == 0


def test_a_diff_marks_the_edit_and_its_changes_add_up_to_the_gain(visit):
    (pair,) = results_of("edit").comparisons
    before, after = listing_of(pair.before), listing_of(pair.after)
    change = sum(after.time_of(new) - before.time_of(old) for old, new in align(before, after))
    assert change == pytest.approx(pair.after.launch["duration_ns"] - pair.before.launch["duration_ns"])
    page = visit(to_html(results_of("edit")))
    assert page.locator(".diff .removed .at").all_inner_texts() == ["−5", "−6"]
    assert page.locator(".diff .added .at").all_inner_texts() == ["+5", "+6"]


def test_hostile_source_stays_text(visit, table):
    name = "<img src=x onerror=alert(1)>.cu"
    instructions = [
        replace(one, source=one.source and SourceLine(name, one.source.line, HOSTILE)) for one in table.instructions
    ]
    texts = {number: f"{opening}{HOSTILE}" for number, opening in enumerate(("", "// ", '"', "#define ", "/* ") * 3)}
    page = visit(page_with(instructions, {name: texts}))
    assert all("<script>alert(1)</script>" in text for text in page.locator(".line > * > code").all_text_contents())
    assert page.locator("script").count() == 1
    assert page.locator("img, [onfocus], [onerror]").count() == 0
    assert "\u202e" not in page.content()
    assert_never_scrolls_sideways(page)


@pytest.mark.parametrize("with_lines", [True, False])
def test_no_source_leaves_out_all_text_and_operands(table, with_lines):
    instructions = [one if with_lines else replace(one, source=None) for one in table.instructions]
    secrets = [one.sass for one in instructions if one.sass.startswith(("LDG", "STG"))]
    secrets += [table.sources["vignette.cu"][9].strip()] * with_lines
    shown, hidden = (read_text(page_with(instructions, table.sources, source_text=flag)) for flag in (True, False))
    assert all(secret in shown and secret not in hidden for secret in secrets)
    assert 'class="cost"' in hidden


def test_a_kernel_of_15000_instructions_on_5000_long_lines_stays_under_500_kb(table):
    body = [one for one in table.instructions if one.executed and one.sass.startswith(("F", "I", "LDG", "STG"))]
    line = "float x = (float)threadIdx.x * in[(int)blockIdx.x] < (double)y; /* and */ " * 5
    instructions = [
        replace(body[place % len(body)], offset=16 * place, source=SourceLine("big.cu", 1 + place // 3, line))
        for place in range(15_000)
    ]
    page = page_with(instructions, {"big.cu": dict.fromkeys(range(1, 5001), line)})
    assert page.count('class="cost"') > 100
    assert len(page.encode()) < 500_000
