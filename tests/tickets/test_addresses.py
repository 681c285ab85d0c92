"""Addresses of tickets and files. The hosted sites are only ever asked through a transport inside this process."""

import base64
import json
import re
from contextlib import closing

import httpx
import pytest

from ncuinsight.errors import InputError, TrackerError
from ncuinsight.tickets.trackers import jira as jira_adapter
from ncuinsight.tickets.trackers.address import locate
from tests.tickets.fake_github import FakeGitHub
from tests.tickets.fake_jira import FakeJiraCloud
from tests.tickets.loopback import Loopback, Response
from tests.tickets.support import PAIR, on, our_comment, outcome_in, post, run, sides_in


def located(address, kind=None, answer=lambda _: httpx.Response(404), token="token"):
    return locate(address, kind, httpx.Client(transport=httpx.MockTransport(answer)), token)


@pytest.mark.parametrize(
    ("address", "api", "project", "key"),
    [
        ("https://github.com/o/r/issues/7#issuecomment-1", "https://api.github.com", "o/r", "7"),
        ("https://www.github.com/o/r.js/pull/7/files?w=1", "https://api.github.com", "o/r.js", "7"),
        ("https://github.com/o/r.git", "https://api.github.com", "o/r", None),
        ("https://github.com/o/r/issues?q=is:open", "https://api.github.com", "o/r", None),
        ("https://github.com/o/issues", "https://api.github.com", "o/issues", None),
        ("https://acme.ghe.com/o/r/issues/7", "https://api.acme.ghe.com", "o/r", "7"),
        ("https://git.example/o/r/pull/7", "https://git.example/api/v3", "o/r", "7"),
        ("https://codeberg.org/o/r/issues/7/", "https://codeberg.org/api/v1", "o/r", "7"),
        ("https://git.example:3000/a/b/o/r/pulls/7", "https://git.example:3000/a/b/api/v1", "o/r", "7"),
        (
            "https://gitlab.com/g/s/p/-/work_items/7",
            "https://gitlab.com/api/v4/projects/g%2Fs%2Fp",
            "g/s/p",
            "issues/7",
        ),
        ("https://gitlab.com/g/s/p/-/issues", "https://gitlab.com/api/v4/projects/g%2Fs%2Fp", "g/s/p", None),
        (
            "https://git.example/g/p/-/merge_requests/7/diffs",
            "https://git.example/api/v4/projects/g%2Fp",
            "g/p",
            "merge_requests/7",
        ),
        ("https://a.atlassian.net/browse/gpu-7?x=1", "https://a.atlassian.net/rest/api/2", "GPU", "GPU-7"),
        (
            "https://a.atlassian.net/jira/software/c/projects/GPU/boards/2?selectedIssue=GPU-7",
            "https://a.atlassian.net/rest/api/2",
            "GPU",
            "GPU-7",
        ),
        ("https://x.example/jira/projects/GPU/issues/GPU-7", "https://x.example/jira/rest/api/2", "GPU", "GPU-7"),
        ("https://gitlab.com/g/p/-/issues/incident/7", "https://gitlab.com/api/v4/projects/g%2Fp", "g/p", "issues/7"),
        ("https://gitlab.com/groups/g/s/-/work_items/7", "https://gitlab.com/api/v4/groups/g%2Fs", "g/s", "epics/7"),
        ("https://x.example/git/groups/g/-/epics/7#note_1", "https://x.example/git/api/v4/groups/g", "g", "epics/7"),
        *(
            (f"{site}/{page}", f"{site}/rest/api/2", "GPU", "GPU-7")
            for site in ("https://a.atlassian.net", "https://x.example", "https://x.example/jira")
            for page in (
                "issues/GPU-7?jql=labels%3Dncu",
                "issues/?filter=-1&selectedIssue=GPU-7",
                "secure/RapidBoard.jspa?rapidView=3&selectedIssue=GPU-7",
                "projects/OTHER/issues?selectedIssue=GPU-7",
                "servicedesk/customer/portal/2/GPU-7",
            )
        ),
        (
            "https://a.atlassian.net/jira/for-you?selectedIssue=GPU-7",
            "https://a.atlassian.net/rest/api/2",
            "GPU",
            "GPU-7",
        ),
        ("https://x.example/jira/projects/GPU/summary", "https://x.example/jira/rest/api/2", "GPU", None),
    ],
)
def test_addresses_as_browsers_show_them(address, api, project, key):
    tracker, found_key = located(address)
    assert (tracker.api, tracker.project, found_key) == (api, project, key)


def panel(path):
    return base64.b64encode(json.dumps({"iid": "7", "full_path": path, "id": 90210}).encode()).decode()


@pytest.mark.parametrize(
    ("address", "own"),
    [
        ("github.com/orgs/o/projects/3/views/1?pane=issue&itemId=8&issue=o%7Cr.js%7C7", "github.com/o/r.js/issues/7"),
        (f"gitlab.com/g/p/-/issues?sort=created_date&show={panel('g/p')}", "gitlab.com/g/p/-/issues/7"),
        (f"gitlab.com/g/p/-/boards/2?show={panel('g/p')}", "gitlab.com/g/p/-/issues/7"),
        (f"gitlab.com/groups/g/-/work_items?show={panel('g/s/p')}", "gitlab.com/g/s/p/-/issues/7"),
        (f"gitlab.com/groups/g/-/epics?show={panel('g')}", "gitlab.com/groups/g/-/epics/7"),
        ("gitlab.com/g/p/-/issues?show=cut-sho", "gitlab.com/g/p"),
    ],
)
def test_a_ticket_in_a_side_panel(address, own):
    (tracker, key), (own_tracker, own_key) = located(f"https://{address}"), located(f"https://{own}")
    assert (tracker.api, tracker.project, key) == (own_tracker.api, own_tracker.project, own_key)


def test_gitea_below_a_path_gives_itself_away():
    def answer(request):
        assert "Authorization" not in request.headers
        return httpx.Response(200, json={"version": "1.25"} if request.url.path == "/git/api/v1/version" else {})

    tracker, _ = located("https://x.example/git/o/r/issues/7", answer=answer)
    assert (tracker.title, tracker.api) == ("Gitea", "https://x.example/git/api/v1")


@pytest.mark.parametrize(
    ("address", "remedy"),
    [
        ("github.com/o/r/issues/7", "https://"),
        ("file:///tmp/a.csv", "https://"),
        ("https://x.example:port/o/r", "https://"),
        ("https://github.com/o", "OWNER/REPOSITORY"),
        ("https://x.example/o/r/issues/7", "--tracker"),
        ("https://me:hunter2@github.com/o/r/issues/7", "NCUINSIGHT_TOKEN"),
    ],
)
def test_an_address_that_will_not_do(address, remedy):
    with pytest.raises(InputError) as refusal:
        located(address)
    assert remedy in refusal.value.remedy
    assert "hunter2" not in str(refusal.value)


def test_a_token_with_a_line_break_is_refused_unseen():
    with pytest.raises(InputError) as refusal:
        located("https://github.com/o/r/issues/7", token="hunter2\nmore")
    assert "hunter2" not in str(refusal.value)


def test_on_github_com_the_token_stays_with_github(tmp_path):
    def answer(request):
        seen.append((request.url.host, "Authorization" in request.headers))
        if request.url.path == "/repos/o/r":
            return httpx.Response(200, json={"private": True})
        if request.url.host == "api.github.com":
            issue = {"body": "https://github.com/user-attachments/files/5/a.csv", "created_at": "2026-03-01T00:00:00Z"}
            return httpx.Response(200, json=[] if request.url.path.endswith("comments") else issue)
        if request.url.host == "github.com":
            status = 302 if "Authorization" in request.headers else 404
            return httpx.Response(status, headers={"Location": "https://objects.githubusercontent.com/5"})
        return httpx.Response(200, content=b"data")

    seen = []
    tracker, key = located("https://github.com/o/r/issues/7", answer=answer)
    tracker.signed_in_downloads = True
    tracker.download(tracker.read(key).attachments[0], tmp_path / "a.csv", 100)
    assert (tmp_path / "a.csv").read_bytes() == b"data"
    assert seen[1:] == [
        ("api.github.com", True),
        ("github.com", False),
        ("api.github.com", True),
        ("github.com", True),
        ("objects.githubusercontent.com", False),
    ]


@pytest.mark.parametrize(
    ("host", "token", "options", "is_sent"),
    [
        ("git.example", "made-up", [], False),
        ("127.0.0.1.example", "made-up", [], False),
        ("git.example", "made-up", ["--allow-http"], True),
        ("git.example", "", [], True),
        ("localhost:3000", "made-up", [], True),
        ("[::1]", "made-up", [], True),
    ],
)
def test_a_token_goes_over_plain_http_only_to_this_machine_or_by_a_flag(monkeypatch, host, token, options, is_sent):
    sent = []
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda _, one: sent.append(one) or httpx.Response(404))
    run(FakeGitHub, f"http://{host}/o/r/pull/7", *options, token=token, status=3 if is_sent else 2)
    assert bool(sent) == is_sent


def test_no_proxy_carries_the_token_of_a_tracker_on_this_machine(github, elsewhere, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", elsewhere.origin)
    assert post(github, github.open_ticket()) == "no profile"
    assert elsewhere.requests == []


def test_a_download_never_drops_to_plain_http(tmp_path):
    def answer(request):
        assert request.url.scheme == "https"
        return httpx.Response(302, headers={"Location": "http://store.example/5"})

    tracker, _ = located("https://x.example/browse/GPU-7", answer=answer)
    with pytest.raises(TrackerError, match="not followed"):
        tracker.session.download("https://x.example/secure/attachment/5/a.csv", tmp_path / "a.csv", 100, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tracker", "link"),
    [
        ("github", "see {site}/user-attachments/files/{id}/after.csv."),
        ("github", '<a href="{site}/gpu/kernels/files/{id}/after.csv">this</a>'),
        ("github", "[it]({site}/user-attachments/files/{id}/after.csv?download=1 'title')"),
        ("gitlab", "{site}/gpu/team/kernels/uploads/{id:032x}/after.csv"),
        ("gitlab", "[it](/-/project/7/uploads/{id:032x}/after.csv)"),
        ("gitlab", "[it]: <{site}/-/project/7/uploads/{id:032x}/after.csv>"),
    ],
    indirect=["tracker"],
)
def test_the_ways_to_write_a_link(tracker, link):
    file = tracker.store("reporter", "after.csv", PAIR["after.csv"])
    ticket = tracker.open_ticket(link.format(site=tracker.site, id=file.id), {"before.csv": PAIR["before.csv"]})
    assert sides_in(run(tracker, ticket.url).stdout) == [tuple(PAIR)]


@pytest.mark.slow
@on("github", "gitlab")
def test_a_file_linked_twice_is_fetched_once(tracker):
    ticket = tracker.open_ticket(files=PAIR)
    tracker.reply(ticket, f"About {tracker.link_to(ticket.files[0])}: why?", author="")
    assert sides_in(run(tracker, ticket.url).stdout) == [tuple(PAIR)]
    assert len(tracker.sent("GET", tracker.downloads)) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("app", "graphql"), [("github-actions", True), ("github-actions", False), ("perf-app", True)])
def test_a_token_that_is_no_user_still_knows_its_comment(github, app, graphql):
    github.act_as_app(app)
    if not graphql:
        github.fail("POST", "graphql", Response(403))
    ticket = github.open_ticket(files={"before.csv": PAIR["before.csv"]})
    other = github.reply(ticket, run(github, ticket.url).stdout, author="other-app[bot]")
    copied = other.text
    assert post(github, ticket) == "posted"
    github.reply(ticket, files={"after.csv": PAIR["after.csv"]})
    assert post(github, ticket) == "updated"
    assert outcome_in(our_comment(github, ticket)) == "slower"
    assert other.text == copied


@pytest.mark.slow
def test_an_app_that_cannot_learn_its_name_still_ends_with_one_comment(github):
    github.act_as_app("profiler")
    github.fail("POST", "graphql", Response(403))
    ticket = github.open_ticket(files={"before.csv": PAIR["before.csv"]})
    post(github, ticket)
    github.reply(ticket, files={"after.csv": PAIR["after.csv"]})
    assert github.account in run(github, ticket.url, "--post").stderr
    assert outcome_in(our_comment(github, ticket)) == "slower"


def test_an_address_is_shown_without_its_query(github):
    run(github, f"{github.site}/?private_token={github.token}", status=2)  # which looks for the token in the output


@pytest.mark.parametrize("option", ["--max-size", "--timeout"])
def test_a_limit_must_be_a_number(github, option):
    assert option in run(github, github.open_ticket().url, option, "nan", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tracker", "page"),
    [
        ("gitlab", "gpu/team/kernels/-/issues/incident/1"),
        ("gitlab", "groups/gpu/team/-/work_items/1"),
        ("gitlab_below_a_path", "groups/gpu/team/-/epics/1"),
        ("jira", "issues/GPU-1"),
        ("jira_data_center", "secure/RapidBoard.jspa?rapidView=3&selectedIssue=GPU-1"),
    ],
    indirect=["tracker"],
)
def test_a_pasted_address_reaches_its_ticket(tracker, page):
    ticket = tracker.open_ticket(files={"before.csv": PAIR["before.csv"]})
    ticket.url = f"{tracker.site}/{page}"
    assert post(tracker, ticket) == "posted"
    tracker.reply(ticket, files={"after.csv": PAIR["after.csv"]})
    assert (post(tracker, ticket), post(tracker, ticket)) == ("updated", "unchanged")
    assert outcome_in(our_comment(tracker, ticket)) == "slower"


def test_a_label_serves_a_groups_epics(gitlab):
    ticket = gitlab.open_ticket(files=PAIR, labels=["ncu"])
    run(gitlab, f"{gitlab.site}/groups/gpu/team/-/epics", "--label", "ncu", "--post")
    assert outcome_in(our_comment(gitlab, ticket)) == "slower"


@pytest.fixture
def cloud_site(elsewhere, monkeypatch):
    """A Jira Cloud site that refuses a token with scopes, and the gateway that takes it, both on loopback."""
    with closing(Loopback()) as site, closing(FakeJiraCloud(elsewhere, "/ex/jira/0a1b-2c")) as gateway:
        monkeypatch.setattr(jira_adapter, "GATEWAY", gateway.origin)
        monkeypatch.setattr(jira_adapter, "CLOUD_HOST", re.compile(r"127\.0\.0\.1"))
        site.route("GET", "/_edge/tenant_info", lambda _: Response(200, {"cloudId": "0a1b-2c"}))
        site.route("GET", "/rest/api/2/myself", lambda _: Response(401, gateway.unauthorized))
        yield site, gateway


@pytest.mark.slow
@pytest.mark.parametrize("files_named_at_the_site", [True, False])
def test_a_jira_token_with_scopes_goes_through_the_gateway(cloud_site, files_named_at_the_site):
    site, gateway = cloud_site
    if files_named_at_the_site:
        gateway.content_url = lambda file: f"{site.origin}/rest/api/2/attachment/content/{file.id}"
    ticket, address = gateway.open_ticket(files=PAIR), f"{site.origin}/browse/GPU-1"
    assert run(gateway, address, "--post").stdout == f"{address}: posted\n"
    assert b"reread_slice" in gateway.linked_page(ticket)


def test_a_jira_token_that_the_gateway_refuses_too_is_told_its_scopes(cloud_site):
    site, gateway = cloud_site
    assert "read:jira-work" in run(gateway, f"{site.origin}/browse/GPU-1", token="a@b:wrong", status=3).stderr


def test_the_token_of_another_jira_never_goes_to_the_gateway(jira_data_center, elsewhere, monkeypatch):
    monkeypatch.setattr(jira_adapter, "GATEWAY", elsewhere.origin)
    jira_data_center.route("GET", ".*/_edge/tenant_info", lambda _: Response(200, {"cloudId": "0a1b-2c"}))
    run(jira_data_center, jira_data_center.open_ticket().url, token="wrong", status=3)
    assert elsewhere.requests == []


def test_a_jira_key_in_lower_case(jira):
    assert outcome_in(run(jira, jira.open_ticket(files=PAIR).url.lower()).stdout) == "slower"


@pytest.mark.parametrize(
    ("of_ticket", "options"),
    [
        (False, []),
        (True, ["--label", "ncu"]),
        (False, ["--label", "ncu", "-o", "report.html"]),
        (True, ["--post", "-o", "report.pdf"]),
        (True, ["--post", "--page-url", "https://x.example/) @all"]),
    ],
)
def test_a_wrong_call_writes_nothing(github, of_ticket, options):
    ticket = github.open_ticket(files=PAIR, labels=["ncu"])
    run(github, ticket.url if of_ticket else github.project_url, *options, status=2)
    assert ticket.comments == []
