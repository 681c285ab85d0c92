"""Trackers that are slow, busy, broken or strict."""

import itertools
import threading

import pytest

from ncuinsight.loaders import limits
from ncuinsight.tickets.intake import collect
from ncuinsight.tickets.publish.page import names_a_page
from ncuinsight.tickets.trackers.github import GitHub
from tests.tickets.loopback import HANG_UP, Response
from tests.tickets.support import (
    HIGH,
    LOW,
    PAIR,
    SMALL_PAIR,
    draft,
    every_fake,
    names,
    on,
    our_comment,
    outcome_in,
    plain,
    post,
    run,
    sides_in,
    zipped,
)

COMMENTS = "/(comments?|notes)$"


@pytest.mark.slow
@every_fake
def test_server_errors_are_retried_with_growing_pauses(tracker, waits):
    ticket = tracker.open_ticket(files=SMALL_PAIR)
    tracker.fail("GET", COMMENTS, Response(503), times=3)
    assert post(tracker, ticket) == "posted"
    assert waits == [1, 2, 4]


def test_a_tracker_that_stays_broken_is_given_up(github):
    github.fail("GET", "/issues/", Response(502, b"<html>Bad gateway</html>"))
    assert "502" in run(github, github.open_ticket().url, status=3).stderr
    assert len(github.sent("GET", "/issues/")) == 4


def test_a_tracker_that_hangs_up(github):
    github.fail("GET", "", HANG_UP)
    assert run(github, github.open_ticket().url, status=3).stdout == ""


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", {"hello": 1}, [1], b""])
def test_a_reply_that_is_not_the_apis(github, body):
    github.fail("GET", "/issues/1$", Response(200, body))
    assert "--tracker" in run(github, github.open_ticket().url, status=3).stderr


@pytest.mark.slow
@every_fake
@pytest.mark.parametrize("reply", [Response(502), HANG_UP], ids=["502", "hang-up"])
@pytest.mark.parametrize("stored", [True, False])
def test_a_lost_reply_never_posts_twice(tracker, reply, stored):
    ticket = tracker.open_ticket(files=SMALL_PAIR)
    tracker.fail("POST", COMMENTS, reply, times=1, after_handling=stored)
    assert post(tracker, ticket) == "posted"
    assert outcome_in(our_comment(tracker, ticket)) == "slower"
    assert len(tracker.sent("POST", COMMENTS)) == (1 if stored else 2)


@pytest.mark.slow
def test_a_post_that_timed_out_is_not_repeated_as_it_may_yet_arrive(github):
    ticket, given_up, stored = github.open_ticket(files=SMALL_PAIR), threading.Event(), threading.Event()

    def late(request):
        given_up.wait(30)
        reply = github.handle(request)
        stored.set()
        return reply

    github.fail("POST", COMMENTS, late)
    run(github, ticket.url, "--post", "--timeout", 1, status=3)
    given_up.set()
    assert stored.wait(30)
    assert post(github, ticket) == "unchanged"
    assert len(github.sent("POST")) == 1


def test_a_lost_reply_never_attaches_twice(jira):
    ticket = jira.open_ticket(files=SMALL_PAIR)
    jira.fail("POST", jira.uploads, Response(504), times=1, after_handling=True)
    post(jira, ticket)
    (name,) = jira.pages(ticket)
    assert f"[^{name}]" in our_comment(jira, ticket)
    assert len(jira.sent("POST", jira.uploads)) == 1


@pytest.mark.slow
def test_the_page_of_a_run_that_could_not_comment_is_used_by_the_next(jira):
    ticket = jira.open_ticket(files=SMALL_PAIR)
    jira.fail("POST", COMMENTS, Response(403), times=1)
    run(jira, ticket.url, "--post", status=3)
    assert post(jira, ticket) == "posted"
    assert len(jira.sent("POST", jira.uploads)) == len(jira.pages(ticket)) == 1


@pytest.mark.slow
@on("gitlab", "jira")
@pytest.mark.parametrize(("reply", "status"), [(403, 0), (413, 0), (500, 3)])
def test_where_the_page_is_refused_the_comment_still_goes(tracker, reply, status):
    ticket = tracker.open_ticket(files=SMALL_PAIR)
    tracker.fail("POST", tracker.uploads, Response(reply))
    assert post(tracker, ticket, status=status) == "posted"
    assert outcome_in(our_comment(tracker, ticket)) == "slower"
    assert not names_a_page(our_comment(tracker, ticket))
    assert post(tracker, ticket, status=status) == "unchanged"
    tracker.recover()
    assert post(tracker, ticket) == "updated"
    assert b"reread_slice" in tracker.linked_page(ticket)


@pytest.mark.slow
def test_an_old_page_that_may_not_be_deleted_is_only_a_warning(gitlab):
    ticket = gitlab.open_ticket(files={"before.csv": LOW})
    post(gitlab, ticket)
    gitlab.reply(ticket, files={"after.csv": HIGH})
    gitlab.fail("DELETE", "/uploads/", Response(403, {"message": "403 Forbidden"}))
    assert "Maintainer" in run(gitlab, ticket.url, "--post").stderr
    assert [name in our_comment(gitlab, ticket) for name in gitlab.pages(ticket)] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tracker", "permission"),
    [("github", "issues: write"), ("gitlab", "api scope"), ("jira", "Add Comments")],
    indirect=["tracker"],
)
def test_a_refused_comment_names_the_permission(tracker, permission):
    tracker.fail("POST", COMMENTS, Response(403, {"message": f"{tracker.token} may not"}))
    assert permission in run(tracker, tracker.open_ticket(files=SMALL_PAIR).url, "--post", status=3).stderr
    assert len(tracker.sent("POST", COMMENTS)) == 1


def test_a_download_cut_short_is_fetched_again_and_not_read(gitlab):
    ticket = gitlab.open_ticket(files=SMALL_PAIR)
    gitlab.fail("GET", "after.csv", Response(200, b"Kernel,", {"Content-Length": 999}), times=1)
    assert outcome_in(run(gitlab, ticket.url).stdout) == "slower"


def test_a_private_github_attachment_gets_another_way_in(github):
    github.fail("GET", github.downloads, Response(404))
    profiles, crash = github.open_ticket(files={"run.zip": b""}), github.open_ticket(files={"crash.log": b""})
    assert (post(github, profiles, status=3), post(github, crash)) == ("posted", "no profile")
    assert GitHub.download_remedy in plain(our_comment(github, profiles))


def test_an_endless_download_stops_at_the_cap(github):
    ticket = github.open_ticket(files={**PAIR, "huge.csv": b""})
    github.fail("GET", "huge.csv", lambda _: Response(200, itertools.repeat(bytes(65536))))
    review, comment = draft(github, ticket, largest_mb=1)
    assert (names(review.problems), review.fault) == (["huge.csv"], "")
    assert outcome_in(comment) == "slower"


def test_a_file_known_to_be_too_large_is_not_requested(jira):
    run(jira, jira.open_ticket(files=PAIR).url, "--max-size", 0.01, status=2)
    assert jira.sent("GET", jira.downloads) == []


def test_old_files_cannot_use_up_the_allowance_for_downloads(github):
    ticket = github.open_ticket(files={**{f"{n}.log": bytes(190_000) for n in range(4)}, **PAIR})
    review, comment = draft(github, ticket, largest_mb=0.2)
    assert [problem.name for problem in review.problems if problem.try_again] == ["0.log", "1.log"]
    assert outcome_in(comment) == "slower"


def test_a_crowded_ticket_keeps_its_first_and_newest_uploads(github, monkeypatch):
    monkeypatch.setattr(collect, "MOST_UPLOADS", 2)
    ticket = github.open_ticket(files={"a.csv": LOW, "b.csv": b"", "c.csv": b"", "d.csv": HIGH})
    review, comment = draft(github, ticket)
    assert (sides_in(comment), len(review.problems)) == ([("a.csv", "d.csv")], 1)
    assert github.sent("GET", "[bc].csv") == []


def test_archives_cannot_unpack_to_more_than_a_tickets_share(github, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", len(LOW) + 1000)
    ticket = github.open_ticket(files={"a.zip": zipped({"a.csv": LOW}), "b.zip": zipped({"b.csv": LOW})})
    assert names(draft(github, ticket)[0].problems) == ["b.zip"]


@pytest.mark.slow
@every_fake
def test_an_unchanged_ticket_costs_no_download(tracker):
    ticket = tracker.open_ticket(files=SMALL_PAIR)
    post(tracker, ticket)
    tracker.requests.clear()
    post(tracker, ticket)
    assert [each.path for each in tracker.sent("GET", tracker.downloads) if not names_a_page(each.path)] == []


@pytest.mark.slow
@every_fake
def test_one_failing_ticket_does_not_stop_the_rest(tracker):
    first, failing, last = (tracker.open_ticket(files=SMALL_PAIR, labels=["ncu"]) for _ in range(3))
    tracker.fail("GET", f"2{COMMENTS}", Response(500))
    said = run(tracker, tracker.project_url, "--label", "ncu", "--post", status=3).stderr
    assert failing.url in said
    assert "1 of 3" in said
    assert [len(ticket.comments) for ticket in (first, failing, last)] == [1, 0, 1]


def test_profiles_that_the_tracker_withholds_are_its_failure(gitlab):
    gitlab.fail("GET", gitlab.downloads, Response(403))
    result = run(gitlab, gitlab.open_ticket(files=SMALL_PAIR).url, status=3)
    assert "read_api" in result.stdout


def test_a_gitlab_before_17_4_gives_public_files_at_the_browsers_address(gitlab):
    gitlab.fail("GET", "/api/.*/uploads/", Response(404))
    path = "/gpu/team/kernels/uploads/([0-9a-f]{32})/[^/]+"
    gitlab.route("GET", path, lambda _, secret: Response(200, gitlab.files[int(secret, 16)].content))
    assert outcome_in(run(gitlab, gitlab.open_ticket(files=SMALL_PAIR).url).stdout) == "slower"
    assert [request.headers["Authorization"] for request in gitlab.sent("GET", f"^{path}")] == [None, None]


@pytest.mark.slow
@pytest.mark.parametrize("body", [[None], b"", {}])
def test_what_is_no_list_of_comments_does_not_pass_for_an_empty_one(gitlab, body):
    ticket = gitlab.open_ticket(files=SMALL_PAIR)
    post(gitlab, ticket)
    gitlab.fail("GET", COMMENTS, Response(200, body))
    run(gitlab, ticket.url, "--post", status=3)
    assert len(ticket.comments) == 1


def test_an_upload_that_jira_drops_does_not_cost_the_comment(jira):
    ticket = jira.open_ticket(files=SMALL_PAIR)
    jira.fail("POST", jira.uploads, Response(200, []))
    assert post(jira, ticket, status=3) == "posted"
    assert not names_a_page(our_comment(jira, ticket))


def test_a_command_in_a_remedy_is_one_piece_of_code(github):
    comment = run(github, github.open_ticket(files={"before.csv": LOW, "after.ncu-rep": b"junk"}).url).stdout
    assert "with `ncu --set full -o profile ./app`" in comment


def test_a_jira_document_in_place_of_text_is_the_trackers_failure(jira):
    jira.fail("GET", r"/issue/GPU-\d+$", Response(200, {"fields": {"description": {"type": "doc", "content": []}}}))
    assert run(jira, jira.open_ticket().url, status=3).stdout == ""
