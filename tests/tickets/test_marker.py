"""The marker and the page's name are stored on users' tickets. These literals must pass in every later release."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ncuinsight.tickets.intake.file_names import file_name
from ncuinsight.tickets.intake.post_parser import code_blocks, prose
from ncuinsight.tickets.marker import FILE_DIGITS, Marker, marker_in
from tests.jira_converter import convert, kinds_in, lines_of, needs_converter, walk
from tests.tickets.support import HIGH, LOW, LOW_AGAIN, PAIR, capture, our_comment, outcome_in, plain, post

VERSION_1 = {
    "markdown": "<!-- ncuinsight.v1.0123456789ab.ba9876543210 -->",
    "jira": "{color:#97a0af}ncuinsight.v1.0123456789ab.ba9876543210{color}",
}


@pytest.mark.parametrize("markup", VERSION_1)
def test_version_1(markup):
    marker = Marker("0123456789ab", "ba9876543210")
    assert marker_in(f"Verdict\r\n\r\n{VERSION_1[markup]}\r\n\r\nA maintainer's remark", markup) == marker
    assert marker.written(markup) == VERSION_1[markup]


@pytest.mark.slow
@pytest.mark.parametrize("marker", [VERSION_1["jira"], "{color:#97A0AF}ncuinsight.v2.from.a.later.release{color}"])
def test_another_releases_comment_and_page_are_replaced(jira, marker):
    ticket = jira.open_ticket(files=PAIR)
    old_page = "ncuinsight-report-ba9876543210.html"
    jira.reply(ticket, f"Old verdict\n\n{marker}", {old_page: b"<p>"}, author=jira.account)
    assert post(jira, ticket) == "updated"
    assert outcome_in(our_comment(jira, ticket)) == "slower"
    assert old_page not in jira.pages(ticket)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tracker", "sample"),
    [("gitea", "comment.md"), ("github", "comment.md"), ("gitlab", "comment.md"), ("jira", "comment.jira")],
    indirect=["tracker"],
)
def test_a_comment_of_release_0_1_is_updated_and_not_doubled(tracker, sample):
    ticket = tracker.open_ticket(files=PAIR)
    tracker.reply(ticket, capture(f"released/{sample}").decode(), author=tracker.account)
    tracker.reply(ticket, files={"next.csv": LOW_AGAIN})
    assert post(tracker, ticket) == "updated"
    assert "next.csv" in plain(our_comment(tracker, ticket))
    assert tracker.count_pages(ticket) == (tracker.kind != "github")


def test_an_earlier_releases_answer_to_the_same_files_is_made_anew(jira):
    ticket, stored = jira.open_ticket(files=PAIR), capture("released/comment.jira").decode()
    read = marker_in(stored, "jira").read
    ticket.files.append(jira.store(jira.account, f"ncuinsight-report-{read}.html", b"<p>"))
    jira.reply(ticket, stored, author=jira.account)
    assert (post(jira, ticket), post(jira, ticket)) == ("updated", "unchanged")
    assert (jira.count_pages(ticket), b"reread_slice" in jira.linked_page(ticket)) == (1, True)
    # By these digits, an answer is known to have rested on the files that can still be read.
    assert marker_in(our_comment(jira, ticket), "jira").read[:FILE_DIGITS] == read[:FILE_DIGITS]


@pytest.mark.slow
@needs_converter
def test_our_comment_is_known_again_after_jira_cloud_has_stored_it_as_a_document(jira):
    odd = "[~admin] {code} !a.png! @all GH-1 "
    ticket = jira.open_ticket(files={f"{odd}before.csv": LOW, "after.csv": HIGH, f"{odd}.ncu-rep": b"NVR\0"})
    post(jira, ticket)
    (converted,) = convert([our_comment(jira, ticket)])
    assert f"{odd}before.csv" in "".join(lines_of(converted["document"])).replace("\u2060", "")
    assert not kinds_in(converted["document"]) & {"mention", "link", "inlineCard", "emoji", "mediaSingle"}
    media = [node["attrs"]["id"] for node in walk(converted["document"]) if node["type"] == "media"]
    assert media == list(jira.pages(ticket))
    ticket.comments[0].text = converted["markup"]
    assert post(jira, ticket) == "unchanged"


@pytest.mark.slow
def test_a_page_with_source_text_is_replaced_once_that_is_to_be_left_out(jira):
    ticket = jira.open_ticket(files={"k.ncu-repz": capture("copy_scalar_w8.ncu-repz")})
    post(jira, ticket)
    with_source = jira.linked_page(ticket)
    assert post(jira, ticket, "--no-source") == "updated"
    assert (jira.count_pages(ticket), len(jira.linked_page(ticket)) < len(with_source)) == (1, True)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("markdown", "> verdict\n> \n> MARKER\n\nThanks"),
        ("markdown", ">>>\nMARKER\n>>>\nThanks"),
        ("markdown", "Its source:\n````md\n```sh\nncu\n```\nMARKER\n````"),
        ("markdown", "The kernel `MARKER` is slow"),
        ("jira", "{quote}\nMARKER\n{quote}"),
        ("jira", "{noformat}\nMARKER\n{noformat}"),
    ],
)
def test_a_quoted_marker_is_not_the_posts_own(markup, text):
    assert marker_in(text.replace("MARKER", VERSION_1[markup]), markup) is None


@pytest.mark.parametrize(
    ("markup", "text", "bodies"),
    [
        ("markdown", "~~~\na\n~~~\n\n```csv\nb\n```", ["a", "b"]),
        ("markdown", "1. Run:\n   ```\n   a\n   b\n   ```", ["a\nb"]),
        ("markdown", "<details>\n\n```\na```\n</details>", ["a"]),
        ("markdown", "```\nnever closed", ["never closed"]),
        ("markdown", "<pre><code>k&lt;8&gt;</code></pre>", ["k<8>"]),
        ("markdown", "```inline``` only", []),
        ("markdown", "<details><summary>Log</summary>\n```\na\n```\n</details>", ["a"]),
        ("markdown", "- ```\n  a\n  ```\n\n10. Run:\n    ```\n    b\n    ```", ["a", "b"]),
        ("markdown", "```\n> ncu ./app\na\n```", ["> ncu ./app\na"]),
        ("markdown", "> ```\n> a\n> ```\n- > ```\n  > b\n  > ```\n\n```\nc\n```", ["c"]),
        ("jira", "{code:title=before|language=none}a{code} and {noformat}\n{code}b\n{noformat}", ["a", "{code}b"]),
        ("jira", "{quote}{code}a{code}{quote}", []),
    ],
)
def test_code_blocks(markup, text, bodies):
    assert [block.text.strip() for block in code_blocks(text, markup)] == bodies


def test_output_pasted_straight_under_a_quoted_line_is_not_quoted():
    assert prose("> What does\n> it say?\nDuration us 12\n", "markdown").split() == ["Duration", "us", "12"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters() | st.sampled_from("./\\\0 "), max_size=300))
def test_any_name_becomes_one_plain_file_name(name):
    plain = file_name(name)
    assert plain.strip(".")
    assert not set(plain) & set("/\\\0\n")
    assert len(plain.encode()) < 255
