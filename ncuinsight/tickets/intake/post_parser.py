"""The parts of a post's text: what its author wrote, what they quoted, and their code blocks."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from msgspec import Struct

from ncuinsight.model.run_labels import side_of
from ncuinsight.tickets.trackers.tracker import Markup

# Indented code and HTML are off: ncu indents its output, and people put fences straight inside <details>.
_MARKDOWN = MarkdownIt("zero").enable(["blockquote", "fence", "list"])
_GITLAB_QUOTE = re.compile(r"^>>>[ \t]*\n.*?^>>>[ \t]*$", re.MULTILINE | re.DOTALL)
_FENCE_AFTER_TEXT = re.compile(r"^([^`\n]*[^`\s])(`{3,})[ \t]*$", re.MULTILINE)  # a paste without its last newline
_PRE = re.compile(r"<pre>(?:<code>)?(.*?)(?:(?:</code>)?</pre>|\Z)", re.DOTALL)

# An unclosed block runs to the end of the post, as Jira shows it.
_JIRA_BLOCK = re.compile(
    r"(?<!\\)\{(?P<macro>code|noformat)(?P<title>:[^{}\n]*)?\}(?P<body>.*?)(?:\{(?P=macro)\}|\Z)", re.DOTALL
)
_JIRA_QUOTE = re.compile(r"(?<!\\)\{quote\}.*?(?:\{quote\}|\Z)|^bq\. [^\n]*", re.MULTILINE | re.DOTALL)

# A line of one word, which may name a side: "### After", "**Before:**" or "Baseline (96 registers):".
_LONE_WORD = re.compile(r"^(?:h\d\.)?[#*_= \t-]*([A-Za-z]+)(?: \([^()\n]*\))?[*_=: \t-]*$", re.MULTILINE)


class Excerpt(Struct, frozen=True):
    """`caption` is the block's title and, of the prose before it, the last line and the last label."""

    text: str
    caption: str


def prose(text: str, markup: Markup) -> str:
    """What is neither quoted nor in a code block."""
    return "".join(part if isinstance(part, str) else "\n" for part in _split(text, markup))


def code_blocks(text: str, markup: Markup) -> list[Excerpt]:
    """The blocks that are not quoted: a quoted one has been read where it first stood."""
    blocks, lead_in = [], ""
    for part in _split(text, markup):
        if isinstance(part, str):
            lead_in = part.strip()
        else:
            caption = [*(label[0] for label in _find_labels(lead_in)[-1:]), lead_in.rpartition("\n")[2], part.caption]
            blocks.append(Excerpt(part.text, ": ".join(caption)))
    return blocks


def labelled_parts(text: str) -> list[Excerpt]:
    """What stands before the first label, then what follows each."""
    parts, start, caption = [], 0, ""
    for label in _find_labels(text):
        parts.append(Excerpt(text[start : label.start()], caption))
        start, caption = label.end(), label[0]
    return [*parts, Excerpt(text[start:], caption)]


def _find_labels(text: str) -> list[re.Match[str]]:
    return [line for line in _LONE_WORD.finditer(text) if side_of(line[1])]


def _split(text: str, markup: Markup) -> Iterator[str | Excerpt]:
    """Prose and code blocks by turns, without the quotes. A block's caption is its own title."""
    text = text.replace("\r\n", "\n")
    if markup == "jira":
        return _split_jira(text)
    return _split_markdown(text)


def _split_jira(text: str) -> Iterator[str | Excerpt]:
    text, end = _JIRA_QUOTE.sub("", text), 0
    for match in _JIRA_BLOCK.finditer(text):
        yield text[end : match.start()]
        yield Excerpt(match["body"], match["title"] or "")
        end = match.end()
    yield text[end:]


def _split_markdown(text: str) -> Iterator[str | Excerpt]:
    text = _FENCE_AFTER_TEXT.sub(r"\1\n\2", _GITLAB_QUOTE.sub("", text.replace("\r", "\n")))
    lines = text.split("\n")
    end = end_of_quote = 0
    for token in _MARKDOWN.parse(text):
        first, last = token.map or (0, 0)
        if token.type == "blockquote_open" and first >= end_of_quote:
            # Output pasted right under a quoted line is shown as part of the quote, but was not meant so.
            lines[first:last] = ["", *("" if line.lstrip()[:1] == ">" else line for line in lines[first + 1 : last])]
            end_of_quote = last
        elif token.type == "fence" and first >= end_of_quote:
            yield from _split_html("\n".join(lines[end:first]))
            yield Excerpt(token.content, token.info)
            end = last
    yield from _split_html("\n".join(lines[end:]))


def _split_html(text: str) -> Iterator[str | Excerpt]:
    for place, part in enumerate(_PRE.split(text)):
        yield Excerpt(html.unescape(part), "") if place % 2 else part
