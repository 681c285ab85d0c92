"""Jira comments as Jira Cloud shows them."""

import random
import re
import unicodedata

import pytest
from markdown_it import MarkdownIt

from ncuinsight.render import jira, markdown
from ncuinsight.render.document import Bullets, Code, Heading, Paragraph, Strong, Table
from ncuinsight.sanitise import printable
from tests.jira_converter import convert, kinds_in, lines_of, needs_converter, walk
from tests.render.samples import SHAPES, hostile, results_of

pytestmark = [pytest.mark.slow, needs_converter]

OURS = {
    *("doc", "heading", "paragraph", "text", "strong", "code", "codeBlock", "bulletList", "listItem"),
    *("table", "tableRow", "tableHeader", "tableCell"),
}
PIECES = [
    *"`*_~[]()<>|\\!#@$%&:;/.-+=1aPx é\n{}^?",
    *("www.", "http://", "mailto:", "GH-1", "h1. ", "bq. ", "&#64;", "\xa0", "[~admin]", "[^a.csv]", "!a.png!"),
    *("{code}", "{color:red}", "{quote}", "{{", "}}", "{*}", "??", "--", "----", "\\\\", "(x)", "(*y)", ":)", ";-)"),
]


def as_read(text):
    """Without what the eye does not see: word joiners, the width of a character, and runs of spaces."""
    return " ".join(unicodedata.normalize("NFKC", text.replace("\u2060", "")).split())


def test_any_text_reads_the_same_and_does_nothing_wherever_it_stands():
    def write(word):
        lines = [[word, word], [Strong(word), Strong(word)], [Code(word), Code(word)]]
        rows = [(word, Code(word)), (Code(word), word)]
        return jira.write([*map(Heading, lines), *map(Paragraph, lines), Bullets(lines), Table((word, word), rows)])

    chance = random.Random(1)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 7))) for _ in range(1500)]
    texts = [text for text in texts if text.strip()]
    usual, *converted = (each["document"] for each in convert([write(text) for text in ("plain", *texts)]))
    for text, document in zip(texts, converted, strict=True):
        word = as_read(printable(text))
        assert list(map(as_read, lines_of(document))) == [f"{word} {word}"] * 9 + [word] * 6, text
        assert kinds_in(document) <= OURS, text
        assert outline(document) == outline(usual), text


def outline(document):
    return [node["type"] for node in walk(document) if node["type"] != "text"]


def test_names_of_kernels_and_files_can_be_copied_exactly():
    names = ["reread_slice (64 warps)", "at::native::k<float*, 2>[0]", "__ldg", r"C:\work\w-64.csv", "-maxrregcount=32"]
    written = jira.write(Paragraph([kind(name)]) for name in names for kind in (str, Strong, Code))
    assert lines_of(convert([written])[0]["document"]) == [name for name in names for _ in range(3)]


def test_every_shape_of_report_reads_as_it_does_in_markdown(monkeypatch):
    monkeypatch.setattr(markdown, "_fits_a_phone", lambda table: True)  # Jira scrolls a wide table
    parser = MarkdownIt("commonmark").enable("table")
    converted = convert([jira.to_jira(results_of(shape)) for shape in SHAPES])
    for shape, each in zip(SHAPES, converted, strict=True):
        shown = []
        for token in parser.parse(markdown.to_markdown(results_of(shape))):
            if token.type == "inline":
                shown.append("".join(child.content for child in token.children))
            elif token.type in ("fence", "html_block"):
                shown.append(token.content if token.type == "fence" else re.sub("<.*?>", "", token.content))
        assert as_read(" ".join(lines_of(each["document"]))) == as_read(" ".join(shown)), shape
        assert kinds_in(each["document"]) <= OURS, shape


def test_a_hostile_report_is_inert():
    for each in convert([jira.to_jira(hostile(shape)) for shape in ("pair", "basic", "transformer")]):
        assert kinds_in(each["document"]) <= OURS
        assert "@everyone" in " ".join(lines_of(each["document"]))
