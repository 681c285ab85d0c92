"""GitHub's rate limits, as the page "Rate limits for the REST API" describes them."""

import time
from email.utils import formatdate

import pytest

from tests.tickets.loopback import Response
from tests.tickets.support import SMALL_PAIR, post, run

pytestmark = pytest.mark.slow

SECONDARY = {"message": "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."}


def spent(seconds):
    return {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + seconds)}


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (lambda: Response(429, headers={"Retry-After": "40"}), 40),
        (lambda: Response(503, headers={"Retry-After": formatdate(time.time() + 40, usegmt=True)}), 40),
        (lambda: Response(403, headers={"Retry-After": "40"}), 40),
        (lambda: Response(403, headers=spent(40)), 40),
        (lambda: Response(403, SECONDARY), 60),
        (lambda: Response(429, headers={"Retry-After": "soon"}), 60),
    ],
)
def test_the_pause_that_is_due_is_kept(github, waits, reply, seconds):
    ticket = github.open_ticket(files=SMALL_PAIR)
    github.fail("POST", "/comments$", lambda _: reply(), times=1)
    assert post(github, ticket) == "posted"
    assert waits == [pytest.approx(seconds, abs=5)]


def test_a_limit_is_not_taken_for_an_apps_token(github):
    ticket = github.open_ticket(files=SMALL_PAIR)
    github.fail("GET", "/user$", Response(403, SECONDARY), times=1)
    assert (post(github, ticket), github.sent("POST", "graphql")) == ("posted", [])


@pytest.mark.parametrize(("method", "path"), [("GET", "/issues/2$"), ("GET", "after.csv"), ("POST", "/2/comments$")])
@pytest.mark.parametrize(
    ("reply", "pauses"),
    [(Response(403, SECONDARY), [60, 120]), (Response(429), [60, 120]), (Response(429, {}, {"Retry-After": 3600}), [])],
)
def test_a_limit_that_lasts_ends_the_whole_run(github, waits, method, path, reply, pauses):
    first, second, *rest = (github.open_ticket(files=SMALL_PAIR, labels=["ncu"]) for _ in range(4))
    github.fail(method, f"/{second.files[1].id}/" if path == "after.csv" else path, reply)
    said = run(github, github.project_url, "--label", "ncu", "--post", status=3).stderr
    assert [wait for wait in waits if wait > 1] == pauses
    assert (github.requests[-1].method, github.requests[-1].path.endswith(path.rstrip("$"))) == (method, True)
    assert [len(ticket.comments) for ticket in (first, second, *rest)] == [1, 0, 0, 0]
    assert "3 of 4" in said
    assert "issues: " not in said  # no permission is blamed


@pytest.mark.parametrize(("reset_s", "status", "pauses"), [(30, 0, [pytest.approx(30, abs=5)]), (3000, 3, [])])
def test_nothing_is_sent_after_the_last_request_of_the_hour(github, waits, reset_s, status, pauses):
    def last(request):
        return Response(200, github.handle(request).body, spent(reset_s))

    github.fail("GET", "/issues/1$", last, times=1)
    run(github, github.open_ticket(files=SMALL_PAIR).url, status=status)
    assert waits == pauses
    assert bool(github.sent("GET", "/comments$")) == (status == 0)


def test_writes_are_a_second_apart(github, waits, monkeypatch):
    monkeypatch.setattr("ncuinsight.tickets.trackers.retry.time.time", lambda: 1000.0)
    for _ in range(3):
        github.open_ticket(files=SMALL_PAIR, labels=["ncu"])
    run(github, github.project_url, "--label", "ncu", "--post")
    assert waits == [1, 1]
