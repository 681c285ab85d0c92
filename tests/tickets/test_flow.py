"""What is the same on every tracker. Gitea is the real one; the others are stand-ins on loopback."""

import json
import re

import pytest

import ncuinsight
from ncuinsight.explain.opportunities import title_of
from ncuinsight.render.jira import to_jira
from ncuinsight.render.labels import place
from ncuinsight.render.markdown import to_markdown
from ncuinsight.tickets.trackers.address import TRACKERS
from tests.paths import FIXTURES
from tests.tickets.support import (
    HIGH,
    HIGH_TEXT,
    LOW,
    LOW_AGAIN,
    LOW_TEXT,
    PAIR,
    SCREENSHOT,
    SMALL_PAIR,
    capture,
    draft,
    every_tracker,
    in_block,
    on,
    our_comment,
    outcome_in,
    plain,
    post,
    quoted,
    run,
    sides_in,
)

pytestmark = pytest.mark.slow


@on("gitea", "github", "gitlab", "gitlab_below_a_path", "jira", "jira_data_center")
def test_one_comment_follows_the_uploads(tracker):
    ticket = tracker.open_ticket("Four times the warps, and slower.", {"before.csv": LOW, "chart.png": SCREENSHOT})
    for number in range(4):
        tracker.reply(ticket, f"Remark {number}")
    tracker.reply(ticket, files={"after (v2).csv": HIGH})
    after = "after_(v2).csv" if tracker.kind == "gitlab" else "after (v2).csv"

    assert post(tracker, ticket) == "posted"
    first, first_pages = our_comment(tracker, ticket), tracker.pages(ticket)
    assert outcome_in(first) == "slower"
    assert sides_in(first) == [("before.csv", after)]
    assert "chart.png" not in first
    assert len(first_pages) == (tracker.kind != "github")
    assert all(name in first and b"reread_slice" in page for name, page in first_pages.items())

    untouched = tracker.snapshot(ticket)
    assert post(tracker, ticket) == "unchanged"
    assert tracker.snapshot(ticket) == untouched

    tracker.reply(ticket, files={"reverted.csv": LOW_AGAIN})
    assert post(tracker, ticket) == "updated"
    second, second_pages = our_comment(tracker, ticket), tracker.pages(ticket)
    assert sides_in(second) == [("before.csv", "reverted.csv"), (after, "reverted.csv")]
    assert outcome_in(plain(second).rpartition("reverted.csv")[2]) == "faster"
    assert len(second_pages) == len(first_pages)
    assert not second_pages.keys() & first_pages.keys()
    assert post(tracker, ticket) == "unchanged"


@every_tracker
def test_without_post_the_comment_is_printed_and_nothing_is_written(tracker, tmp_path):
    ticket = tracker.open_ticket(files=PAIR)
    untouched = tracker.snapshot(ticket)
    printed = run(tracker, ticket.url, "-o", tmp_path / "r.json", "-o", tmp_path / "r.html").stdout
    assert printed.startswith("h3. " if tracker.kind == "jira" else "### ")
    assert outcome_in(printed) == "slower"
    assert tracker.snapshot(ticket) == untouched
    (comparison,) = json.loads((tmp_path / "r.json").read_text())["comparisons"]
    assert (comparison["outcome"], comparison["causes"][0]["rule"]) == ("slower", "cache-pressure")
    assert "reread_slice" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("tracker", "sources"),
    [
        ("jira", ["copy_scalar_w8.ncu-repz"]),
        ("github", ["l1_reuse_w16.ncu-repz", "l1_reuse_w64.ncu-repz"]),
        ("github", ["workloads/inductor_before.csv.xz", "workloads/inductor_after.csv.xz"]),
    ],
    ids=["kernel", "pair", "application"],
    indirect=["tracker"],
)
def test_all_that_the_reports_comment_holds_reaches_the_ticket(tracker, sources):
    paths = [FIXTURES / name for name in sources]
    results = (ncuinsight.compare(*paths) if len(paths) == 2 else ncuinsight.analyze(paths)).results
    ticket = tracker.open_ticket(files={path.name: path.read_bytes() for path in paths})
    post(tracker, ticket)
    assert our_comment(tracker, ticket).startswith((to_jira if tracker.kind == "jira" else to_markdown)(results))


@pytest.mark.parametrize(
    ("tracker", "runs"),
    [("github", ["w8"]), ("jira", ["w8", "w32"]), ("github", ["w32", "w8"])],
    ids=["one run", "faster", "slower"],
    indirect=["tracker"],
)
def test_the_comment_has_the_fastest_runs_best_opportunities_with_gains_and_lines(tracker, runs):
    ticket = tracker.open_ticket(
        files={f"v{n}.ncu-repz": capture(f"copy_scalar_{run}.ncu-repz") for n, run in enumerate(runs)}
    )
    review, comment = draft(tracker, ticket)
    results = review.sections[0].results
    kernels = [kernel for pair in results.comparisons for kernel in (pair.before, pair.after)] or results.kernels
    best = min(kernels, key=lambda kernel: kernel.launch.get("duration_ns")).opportunities[:3]
    lines = [line.lstrip("| ") for line in plain(comment).split("\n")]
    rows = {re.split(r" [|·] ", line)[0]: line for line in lines}
    assert any(entry.locations for entry in best)
    for entry in best:
        gain = re.search(r"([\d.]+)x", rows[title_of(entry.fix)])[1]
        assert float(gain) == pytest.approx(entry.speedup, rel=0.1)
        assert all(place(location) in rows[title_of(entry.fix)] for location in entry.locations[:1])


@on("jira")
def test_the_comment_has_an_applications_total(tracker):
    files = {"before.csv.xz": capture("transformer.basic.csv.xz"), "after.csv.xz": capture("transformer.raw.csv.xz")}
    ticket = tracker.open_ticket(files=files)
    post(tracker, ticket)
    assert "| 8.5 ms | 1.2 ms |" in our_comment(tracker, ticket)


def test_the_comment_says_what_told_the_sides(github):
    tickets = [github.open_ticket(files=files) for files in (PAIR, {"z.csv": LOW, "a.csv": HIGH})]
    bases = [re.findall(r"assumed from the (.*)\)", draft(github, ticket)[1]) for ticket in tickets]
    assert bases == [["names"], ["upload order"]]


def test_every_run_is_named_whether_it_is_compared_or_not(github):
    files = {"a.csv": LOW, "b.txt": HIGH_TEXT.encode(), "c.txt": LOW_TEXT.encode(), "d.csv": HIGH}
    comment = run(github, github.open_ticket(files=files).url).stdout
    assert [name for name in files if f"`{name}`" not in comment] == []


@on("gitea", "github", "gitlab")
def test_pull_and_merge_requests_are_tickets(tracker):
    ticket = tracker.open_ticket("Raise occupancy", SMALL_PAIR, is_request=True)
    assert post(tracker, ticket) == "posted"
    assert outcome_in(our_comment(tracker, ticket)) == "slower"


@every_tracker
def test_pasted_output_is_read_and_its_captions_name_the_sides(tracker):
    text = f"After the change:\r\n{in_block(tracker, HIGH_TEXT)}\r\nBefore it:\r\n{in_block(tracker, LOW_TEXT)}"
    ticket = tracker.open_ticket(text)
    tracker.reply(ticket, f"{quoted(tracker, text)}\n\nThat is odd.")
    post(tracker, ticket)
    comment = plain(our_comment(tracker, ticket))
    assert outcome_in(comment) == "slower"
    assert sides_in(comment) == [("pasted text (before)", "pasted text (after)")]
    assert len(draft(tracker, ticket)[0].collection.documents) == 2


@every_tracker
def test_a_ticket_with_no_profile_gets_no_comment(tracker):
    files = {"shot.png": SCREENSHOT, "notes.txt": b"It is slow.\n", "build.log": capture("spill.build.log")}
    ticket = tracker.open_ticket(in_block(tracker, "__global__ void k() {}"), files)
    assert post(tracker, ticket) == "no profile"
    assert tracker.comments_by(ticket, tracker.account) == []
    assert run(tracker, ticket.url, status=2).stdout == ""


@every_tracker
def test_unrelated_news_changes_nothing(tracker):
    ticket = tracker.open_ticket(files=SMALL_PAIR)
    post(tracker, ticket)
    comment = our_comment(tracker, ticket)
    tracker.reply(ticket, f"{quoted(tracker, comment)}\n\nThanks!")
    tracker.reply(ticket, "Saved for later:", {"notes.txt": b"Try tiling.\n", "comment.txt": comment.encode()})
    tracker.reply(ticket, "The page again:", tracker.pages(ticket))
    untouched = tracker.snapshot(ticket)
    assert post(tracker, ticket) == "unchanged"
    assert tracker.snapshot(ticket) == untouched


@every_tracker
def test_another_accounts_comment_is_never_edited_even_with_our_marker(tracker):
    ticket = tracker.open_ticket(files=SMALL_PAIR)
    copied = run(tracker, ticket.url).stdout.strip()
    tracker.reply(ticket, copied)
    assert post(tracker, ticket) == "posted"
    tracker.reply(ticket, files={"next.csv": LOW_AGAIN})
    assert post(tracker, ticket) == "updated"
    assert tracker.comments_by(ticket, "reporter")[0] == copied
    assert "next.csv" in plain(our_comment(tracker, ticket))


@every_tracker
def test_the_token_owners_own_reply_is_input_even_when_it_quotes_us(tracker):
    ticket = tracker.open_ticket(files={"first.csv": LOW})
    quote = quoted(tracker, run(tracker, ticket.url).stdout.strip())
    tracker.reply(ticket, f"{quote}\n\nI tried it:\n{in_block(tracker, HIGH_TEXT)}", author=tracker.account)
    assert post(tracker, ticket) == "posted"
    reply, comment = tracker.comments_by(ticket, tracker.account)
    assert reply.startswith(quote)
    assert outcome_in(comment) == "slower"


@every_tracker
def test_an_unreadable_attachment_is_named_with_its_remedy(tracker):
    ticket = tracker.open_ticket(files={"broken.ncu-rep": b"NVR\0\x02\0\0\0\x08"})
    assert post(tracker, ticket) == "posted"
    assert "broken.ncu-rep" in our_comment(tracker, ticket)
    assert tracker.pages(ticket) == {}

    tracker.reply(ticket, files=SMALL_PAIR)
    assert post(tracker, ticket) == "updated"
    comment = plain(our_comment(tracker, ticket))
    assert outcome_in(comment) == "slower"
    (problem,) = draft(tracker, ticket)[0].problems
    assert all(part in comment for part in ("broken.ncu-rep", problem.cause, problem.remedy))


@on("gitea", "github", "gitlab", "gitlab_below_a_path", "jira", "jira_data_center")
def test_a_label_serves_every_open_ticket_that_has_it(tracker):
    pair = dict(zip(SMALL_PAIR, reversed(SMALL_PAIR.values()), strict=True))
    served = [tracker.open_ticket(files=pair, labels=["ncu"]) for _ in range(2)]
    served.append(tracker.open_ticket(files=pair, labels=["ncu"], is_request=True))
    passed_over = [
        tracker.open_ticket(files=pair),
        tracker.open_ticket(files=pair, labels=["ncu"], is_open=False),
        tracker.open_ticket("No profile yet.", labels=["ncu"]),
    ]
    assert run(tracker, tracker.project_url, "--label", "typo", "--post").stdout == ""

    said = run(tracker, tracker.project_url, "--label", "ncu", "--post").stdout
    assert (said.count(": posted"), said.count(": no profile")) == (3, 1)
    assert all(outcome_in(our_comment(tracker, ticket)) == "faster" for ticket in served)
    assert not any(tracker.comments_by(ticket, tracker.account) for ticket in passed_over)
    assert run(tracker, tracker.project_url, "--label", "ncu", "--post").stdout.count(": unchanged") == 3


@every_tracker
def test_a_wrong_token_and_a_missing_ticket_are_explained(tracker):
    ticket = tracker.open_ticket(files=PAIR)
    wrong = run(tracker, ticket.url, token="not-the-token", status=3).stderr
    assert "401" in wrong
    assert "NCUINSIGHT_TOKEN" in wrong
    assert "not-the-token" not in wrong
    missing = run(tracker, f"{ticket.url}99", status=3).stderr
    assert "404" in missing
    assert TRACKERS[tracker.kind].read_needs in missing
    assert "NCUINSIGHT_TOKEN" in run(tracker, ticket.url, "--post", token="", status=3).stderr
