"""Where requests and the token go, and what users' text may become. `elsewhere` is a second server on loopback."""

import re
import tempfile

import pytest
from markdown_it import MarkdownIt

from tests.tickets.loopback import Response
from tests.tickets.support import (
    HIGH,
    LOW,
    PAIR,
    every_fake,
    on,
    our_comment,
    outcome_in,
    post,
    run,
    zipped,
)

ODD_NAME = "@all #1 [a|b](c) {code}[~admin] `<b>\n/close\n"


@pytest.mark.slow
@on("github", "jira")
def test_a_redirect_to_storage_carries_no_credentials(tracker, elsewhere):
    assert outcome_in(run(tracker, tracker.open_ticket(files=PAIR).url).stdout) == "slower"
    assert len(elsewhere.requests) == 2
    assert not any(each.headers["Authorization"] or each.headers["Cookie"] for each in elsewhere.requests)


def test_github_gets_the_token_for_a_private_file_and_its_storage_does_not(github, elsewhere):
    github.fail("GET", github.downloads, lambda r: github.handle(r) if r.headers["Authorization"] else Response(404))
    assert outcome_in(run(github, github.open_ticket(files=PAIR).url, "--signed-in-downloads").stdout) == "slower"
    assert [each.headers["Authorization"] for each in elsewhere.requests] == [None, None]


def test_storage_cannot_send_a_download_on_to_another_host(jira, elsewhere):
    elsewhere.fail("GET", "", Response(302, headers={"Location": f"{jira.site}/rest/api/2/myself"}))
    result = run(jira, jira.open_ticket(files=PAIR).url, status=3)
    assert jira.sent("GET", "myself") == []
    assert "SIGNED" not in result.output


@every_fake
def test_links_to_other_hosts_are_not_followed(tracker, elsewhere):
    paths = ["/user-attachments/files/101/a.csv", f"/uploads/{101:032x}/a.csv", "/secure/attachment/101/a.csv"]
    links = [f"[a.csv]({elsewhere.origin}{path}) {elsewhere.origin}/?to={tracker.site}{path}" for path in paths]
    assert post(tracker, tracker.open_ticket("\n".join(links))) == "no profile"
    assert elsewhere.requests == []
    assert tracker.sent("GET", tracker.downloads) == []


@pytest.mark.slow
@on("github", "gitlab")
@pytest.mark.parametrize("name", ["../../../api/v3/user", "..%2F..%2Fuser.csv", "%2e%2e", "..", "a%5Cb.csv"])
def test_a_link_cannot_leave_the_attachments(tracker, name):
    text = f"[a]({tracker.site}/user-attachments/files/1/{name}) [b](/uploads/{1:032x}/{name})"
    run(tracker, tracker.open_ticket(text).url, "--tracker", tracker.kind, status=2)
    assert all(re.search(r"/(version|1|comments|notes|[^/]*kernels)$", each.path) for each in tracker.requests)


def test_the_api_is_not_followed_to_another_host(github, elsewhere):
    github.fail("GET", "/issues/1$", Response(301, headers={"Location": f"{elsewhere.origin}/issues/1"}))
    assert elsewhere.origin in run(github, github.open_ticket().url, status=3).stderr
    assert elsewhere.requests == []


@pytest.mark.slow
def test_a_renamed_repository_is_followed(github):
    def moved(request):
        location = request.path.replace("old-name", "kernels")
        return Response(301 if request.method == "GET" else 307, headers={"Location": location})

    github.fail("GET", "old-name", moved)
    github.fail("POST", "old-name", moved)
    ticket = github.open_ticket(files=PAIR)
    run(github, ticket.url.replace("kernels", "old-name"), "--post")
    assert outcome_in(our_comment(github, ticket)) == "slower"


def test_a_next_page_on_another_host_is_asked_of_the_tracker(github, elsewhere):
    ticket = github.open_ticket(files={"before.csv": LOW})
    for files in ({}, {}, {}, {"after.csv": HIGH}):
        github.reply(ticket, "Hm.", files)

    def misnamed(request):
        reply = github.handle(request)
        reply.headers = {name: value.replace(github.origin, elsewhere.origin) for name, value in reply.headers.items()}
        return reply

    github.fail("GET", "/comments$", misnamed)
    assert outcome_in(run(github, ticket.url).stdout) == "slower"
    assert elsewhere.sent("GET", "comments") == []


def test_jira_is_asked_for_its_files_whatever_host_it_names(jira, elsewhere, monkeypatch):
    monkeypatch.setattr(jira, "content_url", lambda file: f"{elsewhere.origin}/rest/api/2/attachment/content/{file.id}")
    assert outcome_in(run(jira, jira.open_ticket(files=PAIR).url).stdout) == "slower"
    assert elsewhere.sent("GET", "/rest/") == []


def test_the_token_is_held_back_until_the_tracker_is_known(gitlab_below_a_path):
    gitlab = gitlab_below_a_path
    run(gitlab, gitlab.open_ticket(files=PAIR).url)
    signed = [each.path for each in gitlab.requests if each.headers["Authorization"]]
    assert len(signed) < len(gitlab.requests)
    assert all(path.startswith("/tools/gitlab/api/v4/projects/") for path in signed)


def odd_ticket(tracker):
    profiles = {f"{ODD_NAME}{name}": data.replace(b"reread_slice", b"@all #1 /close") for name, data in PAIR.items()}
    return tracker.open_ticket(files={"p.zip": zipped({**profiles, f"{ODD_NAME}.ncu-rep": b"NVR\0", "../../x": b"x"})})


@pytest.mark.slow
def test_text_from_files_is_no_mention_link_or_quick_action(gitlab):
    ticket = odd_ticket(gitlab)
    post(gitlab, ticket)
    comment = our_comment(gitlab, ticket)
    assert "@all" in comment
    assert not re.search(r"^\s*/", comment, re.MULTILINE)
    pieces = [piece for block in MarkdownIt().enable("table").parse(comment) for piece in block.children or ()]
    assert not any(re.search("[@#]", piece.content) for piece in pieces if piece.type != "code_inline")
    assert [piece.attrs["href"][:9] for piece in pieces if piece.type == "link_open"] == ["/uploads/"]


def test_file_names_stay_in_a_temporary_folder_that_is_removed(jira_data_center, tmp_path, monkeypatch):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(inner))
    ticket = jira_data_center.open_ticket(files={"../../../before.csv": LOW, "é" * 300 + "after.csv": HIGH, "..": b""})
    assert outcome_in(run(jira_data_center, ticket.url).stdout) == "slower"
    assert sorted(tmp_path.rglob("*")) == [inner.parent, inner]


@pytest.mark.slow
def test_the_comment_fits_the_tightest_limit_whatever_the_names(jira):
    broken = {f"{'#' * 200}{number}.ncu-rep": b"NVR\0" for number in range(26)}
    copies = {f"{'#' * 200}{number}.csv": LOW for number in range(26)}
    ticket = jira.open_ticket(files={**broken, **copies, "after.csv": HIGH})
    assert post(jira, ticket) == "posted"
    assert outcome_in(our_comment(jira, ticket)) == "slower"
