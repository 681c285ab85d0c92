import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from ncuinsight.render import jira, markdown
from ncuinsight.render.document import Bullets, Code, Command, Heading, Paragraph, Strong, Table
from ncuinsight.render.sections import message
from ncuinsight.sanitise import printable
from tests.render.samples import SHAPES, hostile, results_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What the trackers look for in the text that is left outside code once the Markdown is parsed.
TRACKER_MAGIC = re.compile(r"[@#$~&]|[!%]\w|://|www\.|:\w+:|\b[0-9a-f]{7,40}\b|\b[A-Z]{2,}-\d|^\s*/")
PIECES = [*"`*_~[]()<>|\\!#@$%&:;/.-+=1aé \n\t{}^?", "www.", "http://", "GH-1", "deadbeef", "h1. ", "&#64;", "\xa0"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
seeded = settings(max_examples=400, derandomize=True, deadline=None)


def inline(text):
    return [child for token in PARSER.parse(text) for child in token.children or ()]


def shown(text):
    return "".join(token.content for token in inline(text))


def assert_inert(text):
    tokens = inline(text)
    assert {token.type for token in tokens} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not [token.content for token in tokens if token.type == "text" and TRACKER_MAGIC.search(token.content)]


@pytest.mark.slow
@seeded
@given(TEXTS)
def test_escaped_text_reads_the_same_and_does_nothing(text):
    escaped = markdown.escape(text)
    assert shown(escaped).split() == printable(text).split()
    assert {token.type for token in PARSER.parse(escaped)} <= {"paragraph_open", "inline", "paragraph_close"}
    assert_inert(escaped)


@pytest.mark.slow
@seeded
@given(TEXTS.filter(str.strip))
def test_text_cannot_change_the_structure_around_it(text):
    def structure(word):
        line = [Strong(word), word, Code(word)]
        short = word.strip()[:12]  # a table that is too wide for a phone is written as a list
        tables = [Table("ab", [(short, Code(short))]), Table(("a", "b" * 50), [(word, Code(word))])]
        blocks = [Heading(line), Paragraph(line), Bullets([line]), *tables, Command(word)]
        written = markdown.write(blocks)
        assert_inert(written)
        return [token.type for token in PARSER.parse(written)]

    assert structure(text) == structure("plain")


def test_an_array_is_one_code_span():
    array = "x=[[1. 1. 1.] [1. 1. 1.] [1. 1. 1.]]"
    assert markdown.escape(f"It is faster at {array}.") == f"It is faster at `{array}`."


def test_a_warning_keeps_the_punctuation_after_its_code():
    line = [Paragraph(message("Use `a`, `b` or `c`.", 100))]
    assert (markdown.write(line), jira.write(line)) == ("Use `a`, `b` or `c`.\n", "Use {{a}}, {{b}} or {{c}}.\n")


def test_ordinary_prose_is_left_alone():
    sentence = "It got 1.9x slower (25% → 100%): DRAM moved 2,900 GB/s in 3 µs, so more won't help."
    assert markdown.escape(sentence) == sentence


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["pair", "sweep", "basic", "transformer", "nothing in common"])
def test_a_hostile_report_is_inert_in_markdown(shape):
    text = markdown.to_markdown(hostile(shape), private=True)
    assert "@everyone" in shown(text)
    assert_inert(text)
    for token in PARSER.parse(text):
        if token.type == "html_block":
            assert re.fullmatch(r"<details><summary>[\w ]+</summary>|</details>", token.content.strip())
    assert not re.search(r"^\s*/", text, re.MULTILINE)
    text.encode()


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_the_comment_carries_the_answer(shape):
    results = results_of(shape)
    for sentence in (results.answer.headline, results.answer.next_step):
        assert sentence in shown(markdown.to_markdown(results))


@pytest.mark.slow
@pytest.mark.parametrize("render", [markdown.to_markdown, jira.to_jira])
@pytest.mark.parametrize("limit", [30_000, 5000, 600])
def test_a_huge_report_keeps_its_answer_within_the_limit(render, limit):
    results = hostile("transformer", "<long_name>" * 400)
    results = replace(results, kernels=results.kernels * 50, warnings=results.warnings * 1000)
    text = render(results, limit=limit)
    assert len(text) <= limit
    assert results.answer.confidence in text
    assert text.count("<details>") == text.count("</details>")


def test_a_shortened_table_says_how_much_it_left_out():
    results = results_of("transformer")
    assert f"And {len(results.triage.kernels) - 20} more kernels" in markdown.to_markdown(results)
