"""Whatever failed, raced or was deleted, a ticket comes back to one right comment, one page and a link that works."""

import json
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from ncuinsight.loaders.binary import worker
from ncuinsight.tickets.publish.page import names_a_page
from ncuinsight.tickets.service import TicketService
from ncuinsight.tickets.trackers.address import locate
from tests.tickets.loopback import Response
from tests.tickets.support import (
    HIGH_TEXT,
    SMALL_PAIR,
    capture,
    every_fake,
    every_tracker,
    in_block,
    on,
    our_comment,
    plain,
    post,
    run,
    sides_in,
    timed,
)

with_pages = on("gitea", "gitlab", "jira")
PAGE_URL = "https://pages.example/run"


PAIR = SMALL_PAIR
LOW, HIGH = PAIR.values()


def seeds(count):
    """The real Gitea takes ten times as long as a stand-in, so it gets the first and the last seed alone."""
    cases = [(kind, seed) for kind in ("github", "gitlab", "jira") for seed in range(count)]
    return pytest.mark.parametrize(
        ("tracker", "seed"), [*cases, ("gitea", 0), ("gitea", count - 1)], indirect=["tracker"]
    )


@pytest.fixture
def intercept(monkeypatch):
    """Sets the function through which the tool's requests go. It gets the request and a function that sends it."""
    send = httpx.HTTPTransport.handle_request

    def intercept(between):
        def handle(transport, request):
            if between and request.headers["User-Agent"] == "ncuinsight":
                return between(request, lambda: send(transport, request))
            return send(transport, request)

        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle)

    return intercept


def upload_next(tracker, ticket, number):
    """Adds a run of its own name and content, and gives the name."""
    name = f"try{number}.csv"
    tracker.reply(ticket, files={name: timed(600 + 10 * number, occupancy=95)})
    return name


def assert_answered(tracker, ticket, newest):
    """One comment, about the newest run; one page, about the same, at the end of its link."""
    text = our_comment(tracker, ticket)
    assert sides_in(text)[0][1] == newest
    if tracker.kind != "github":
        assert tracker.count_pages(ticket) == 1
        assert newest.encode() in tracker.linked_page(ticket)
    untouched = tracker.snapshot(ticket)
    assert post(tracker, ticket) == "unchanged"
    assert tracker.snapshot(ticket) == untouched


def state(tracker, ticket):
    return tracker.comments_by(ticket, tracker.account), tracker.pages(ticket)


@pytest.mark.slow
@every_tracker
@pytest.mark.parametrize("lasting", ["500", "404", "403", "sign-in page"])
def test_failed_downloads_leave_the_earlier_answer_whole(tracker, intercept, lasting):
    def refuse_files(request, send):
        if request.headers["Accept"] != "*/*" or names_a_page(request.url.path):
            return send()
        return httpx.Response(int(lasting)) if lasting.isdecimal() else httpx.Response(200, html="<p>Sign in")

    ticket = tracker.open_ticket(files=PAIR)
    post(tracker, ticket)
    earlier = state(tracker, ticket)
    newest = upload_next(tracker, ticket, 1)
    intercept(refuse_files)
    assert run(tracker, ticket.url, "--post", status=3).stdout == ""
    assert state(tracker, ticket) == earlier
    intercept(None)
    assert post(tracker, ticket) == "updated"
    assert_answered(tracker, ticket, newest)


@pytest.mark.slow
@every_fake
def test_a_file_that_never_comes_is_named_and_does_not_hold_up_the_others(tracker):
    ticket = tracker.open_ticket(files={"before.csv": LOW})
    post(tracker, ticket)
    tracker.reply(ticket, files={"lost.csv": HIGH})
    tracker.fail("GET", f"(/0*|/content/)({ticket.files[-1].id}|{ticket.files[-1].id:x})(/|$)", Response(404))
    assert [post(tracker, ticket, status=3) for _ in range(2)] == ["updated", "unchanged"]
    assert "lost.csv" in plain(our_comment(tracker, ticket))
    newest = upload_next(tracker, ticket, 1)
    assert post(tracker, ticket, status=3) == "updated"
    assert sides_in(our_comment(tracker, ticket))[0][1] == newest
    tracker.recover()
    assert post(tracker, ticket) == "updated"


def test_a_paste_can_be_corrected_beside_a_file_that_never_comes(github):
    """As in a private repository, whose attachments a workflow cannot download."""
    github.fail("GET", github.downloads, Response(404))
    ticket = github.open_ticket(files={"run.zip": b""})
    paste = github.reply(ticket, in_block(github, HIGH_TEXT))
    post(github, ticket, status=3)
    paste.text = in_block(github, HIGH_TEXT.replace("reread_slice", "corrected"))
    assert post(github, ticket, status=3) == "updated"
    assert "corrected" in our_comment(github, ticket)


@pytest.fixture
def reader(monkeypatch, tmp_path):
    """Puts a script in place of the one that reads binary reports; without one, puts that back."""
    real = worker.__file__

    def reader(script=None):
        (tmp_path / "worker.py").write_text(script or "")
        monkeypatch.setattr(worker, "__file__", str(tmp_path / "worker.py") if script else real)

    return reader


REPORTS = {"before.ncu-repz": capture("triad_w32.ncu-repz"), "after.ncu-repz": capture("triad_w64.ncu-repz")}


@pytest.mark.slow
def test_a_machine_that_cannot_read_reports_leaves_the_earlier_answer_whole(jira, reader):
    ticket = jira.open_ticket(files=REPORTS)
    post(jira, ticket)
    earlier = state(jira, ticket)
    upload_next(jira, ticket, 1)
    for status in (worker.NO_LIBRARY, worker.CANNOT_WRITE):
        reader(f"raise SystemExit({status})")
        run(jira, ticket.url, "--post", status=3)
        assert state(jira, ticket) == earlier


@pytest.mark.slow
def test_a_report_that_the_machine_could_not_read_is_tried_again(github, reader):
    ticket = github.open_ticket(files=REPORTS)
    reader(f"raise SystemExit({worker.NO_LIBRARY})")
    assert post(github, ticket, status=3) == "posted"
    reader()
    assert post(github, ticket) == "updated"
    assert sides_in(our_comment(github, ticket)) == [tuple(REPORTS)]


def test_a_download_shorter_than_the_listed_size_is_not_read(jira, elsewhere):
    elsewhere.fail("GET", "", lambda _: Response(200, iter([HIGH[:-2]])))
    ticket = jira.open_ticket(files=PAIR)
    run(jira, ticket.url, "--post", status=3)
    assert ticket.comments == []


@pytest.mark.slow
@on("gitlab", "jira")
def test_a_failed_upload_leaves_the_earlier_answer_whole(tracker):
    ticket = tracker.open_ticket(files=PAIR)
    post(tracker, ticket)
    earlier = state(tracker, ticket)
    upload_next(tracker, ticket, 1)
    tracker.fail("POST", tracker.uploads, Response(500))
    run(tracker, ticket.url, "--post", status=3)
    assert state(tracker, ticket) == earlier


@pytest.mark.slow
@with_pages
@pytest.mark.parametrize(("deleted", "outcome"), [("pages", "updated"), ("comments", "posted")])
def test_what_someone_deletes_comes_back(tracker, deleted, outcome):
    ticket = tracker.open_ticket(files=PAIR)
    post(tracker, ticket)
    getattr(tracker, f"delete_{deleted}")(ticket)
    assert post(tracker, ticket) == outcome
    assert_answered(tracker, ticket, "after.csv")


@pytest.mark.slow
@every_tracker
def test_a_second_comment_and_page_are_cleared_away(tracker):
    ticket = tracker.open_ticket(files=PAIR)
    post(tracker, ticket)
    tracker.reply(ticket, our_comment(tracker, ticket), tracker.pages(ticket), author=tracker.account)
    assert post(tracker, ticket) == "updated"
    assert_answered(tracker, ticket, "after.csv")


def test_a_gitea_comment_does_not_say_that_the_page_is_missing_while_it_follows(gitea, intercept):
    def note_first_text(request, send):
        if request.method == "POST" and request.url.path.endswith("/comments"):
            texts.append(json.loads(request.content)["body"])
        return send()

    ticket, texts = gitea.open_ticket(files=PAIR), []
    intercept(note_first_text)
    post(gitea, ticket)
    assert texts == [re.sub(r".*\(/attachments/.*\n\n", "", our_comment(gitea, ticket))]


def test_a_gitlab_that_cannot_show_the_page_is_not_given_another(gitlab):
    ticket = gitlab.open_ticket(files=PAIR)
    post(gitlab, ticket)
    gitlab.version = "17.3.2-ee"
    gitlab.fail("GET", "/api/.*/uploads/", Response(404))
    assert post(gitlab, ticket) == "unchanged"


def test_a_list_that_lags_behind_does_not_double_the_comment(github):
    ticket = github.open_ticket(files=PAIR)
    github.fail("GET", "/comments$", Response(200, []))
    assert post(github, ticket) == "posted"
    assert len(ticket.comments) == 1


def test_a_new_address_for_the_page_replaces_the_old_one(github):
    ticket = github.open_ticket(files=PAIR)
    outcomes = [post(github, ticket, "--page-url", f"{PAGE_URL}/{number}") for number in (12, 12, 1)]
    assert outcomes == ["posted", "unchanged", "updated"]
    assert f"({PAGE_URL}/1)" in our_comment(github, ticket)
    assert post(github, ticket) == "unchanged"


class RandomFault:
    """Fails one request of a run: once, at each try, after it has done its work, or with all that follow."""

    def __init__(self, chance, place):
        self.place = place
        self.span = chance.choice(["once", "each try", "reply lost", "from then on"])
        self.status = chance.choice([None, 500, 502, 429, 401, 403, 404])
        self.count, self.target = 0, None

    def __call__(self, request, send):
        self.count += 1
        if self.count == self.place:
            self.target = request.method, request.url
        fails = {
            "each try": self.target == (request.method, request.url),
            "from then on": self.target is not None,
        }.get(self.span, self.count == self.place)
        if not fails:
            return send()
        if self.span == "reply lost":
            send().read()
            raise httpx.ReadError("reset")
        if self.status is None:
            raise httpx.ConnectError("refused")
        return httpx.Response(self.status)


@pytest.mark.slow
@seeds(6)
def test_after_runs_that_each_lose_a_random_request_one_clean_run_mends_all(tracker, intercept, seed):
    chance = random.Random(f"{tracker.kind} {seed}")
    ticket = tracker.open_ticket(files={"before.csv": LOW})
    newest, compared, failed = upload_next(tracker, ticket, 0), None, 0
    for number in range(1, 9):
        event = chance.choice(["upload", "upload", "page deleted", "comment deleted", "nothing"])
        if event == "upload" and number < 7:
            newest = upload_next(tracker, ticket, number)
        elif event == "page deleted":
            tracker.delete_pages(ticket)
        elif event == "comment deleted":
            tracker.delete_comments(ticket)
            compared = None
        intercept(fault := RandomFault(chance, place=chance.randint(2, 14)))
        result = run(tracker, ticket.url, "--post", "--tracker", tracker.kind, status=None)
        intercept(None)
        failed += fault.target is not None
        texts = tracker.comments_by(ticket, tracker.account)
        earlier, compared = compared, next(iter(sides_in(texts[0])), None) if texts else None
        if earlier:  # the answer spans no fewer runs than it did; their names sort by age
            assert compared and compared[0] <= earlier[0] and compared[1] >= earlier[1], vars(fault)
        if result.exit_code != 3:
            assert (result.exit_code, compared) == (0, ("before.csv", newest)), vars(fault)
        if not result.stderr:  # no warning either
            assert len(texts) == 1, vars(fault)
            assert tracker.kind == "github" or newest.encode() in tracker.linked_page(ticket), vars(fault)
    assert failed
    post(tracker, ticket)
    assert_answered(tracker, ticket, newest)


class Turns:
    """Lets threads send their requests one at a time, in an order that the seed decides."""

    def __init__(self, chance, count):
        self._chance, self._running, self._turn = chance, list(range(count)), 0
        self._changed, self._me = threading.Condition(), threading.local()

    def run(self, number, work):
        self._me.number = number
        with self._changed:
            self._changed.wait_for(lambda: self._turn == number)
            try:
                return work()
            finally:
                self._running.remove(number)
                self._pass_on()

    def __call__(self, _request, send):
        self._pass_on()
        self._changed.wait_for(lambda: self._turn == self._me.number)
        return send()

    def _pass_on(self):
        if self._running and (self._turn not in self._running or self._chance.random() < 0.4):
            self._turn = self._chance.choice(self._running)
        self._changed.notify_all()


@pytest.mark.slow
@seeds(8)
def test_runs_at_once_end_with_one_comment_and_one_page(tracker, intercept, seed):
    """Odd seeds begin with an earlier answer, and from the fifth on a file arrives while the runs are under way."""

    def serve():
        with httpx.Client() as client:
            adapter, key = locate(ticket.url, tracker.kind, client, tracker.token)
            served = TicketService(adapter, 10**6, warnings.append).post(key, tracker.account)
        assert not served.fault

    def upload_and_serve():
        upload_next(tracker, ticket, 2)
        serve()

    ticket, warnings = tracker.open_ticket(files={"before.csv": LOW}), []
    if seed % 2:
        post(tracker, ticket)
    upload_next(tracker, ticket, 1)
    runs = [serve, serve, upload_and_serve] if seed >= 4 else [serve, serve]
    intercept(turns := Turns(random.Random(seed), len(runs)))
    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(turns.run, range(len(runs)), runs))
    intercept(None)
    assert warnings == []
    assert_answered(tracker, ticket, f"try{len(runs) - 1}.csv")
