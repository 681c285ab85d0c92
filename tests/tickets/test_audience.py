"""Our answer is never open to more people than what it was made from."""

import random
import re

import pytest

from tests.loaders.planted import Planter
from tests.tickets.loopback import Response
from tests.tickets.support import (
    HIGH,
    HIGH_TEXT,
    LOW,
    PAIR,
    draft,
    in_block,
    names,
    on,
    our_comment,
    post,
    quoted,
    report_of,
    run,
)

pytestmark = pytest.mark.slow

SECRET = "secret_kernel"
SECRET_TEXT, SECRET_FILE = HIGH_TEXT.replace("reread_slice", SECRET), HIGH.replace(b"reread_slice", SECRET.encode())


def flagged(key, **value):
    return {"properties": [{"key": key, "value": value}]}


INTERNAL, PUBLIC = flagged("sd.public.comment", internal=True), flagged("sd.public.comment", internal=False)
ROLE = {"visibility": {"type": "role", "value": "Developers"}}


@pytest.fixture
def desk(jira_data_center):
    jira_data_center.project_type = "service_desk"
    return jira_data_center


def assert_kept_back(tracker, ticket):
    """Nothing of the secret is fetched or shown, and the log says that something was left out."""
    result = run(tracker, ticket.url, "--post")
    shown = our_comment(tracker, ticket) + result.output + str(tracker.pages(ticket))
    assert "secret" not in shown
    assert "reread_slice" in shown
    assert result.stderr.startswith("Warning:")
    assert post(tracker, ticket) == "unchanged"


@pytest.mark.parametrize("pasted", [True, False], ids=["pasted", "attached"])
@pytest.mark.parametrize(
    ("tracker", "restriction"),
    [
        ("gitlab", {"internal": True}),
        ("gitlab", {"confidential": True}),
        ("jira", ROLE),
        ("jira", {"jsdPublic": False}),
        ("desk", INTERNAL),
        ("desk", flagged("sd.public.comment", internal="true")),
        ("desk", flagged("sd.allow.public.comment", allow=False)),
        ("desk", {"properties": None}),
    ],
    indirect=["tracker"],
)
def test_a_restricted_comment_and_its_files_stay_out_of_ours(tracker, restriction, pasted):
    ticket = tracker.open_ticket(files={"before.csv": LOW})
    content = {"text": in_block(tracker, SECRET_TEXT)} if pasted else {"files": {"secret.csv": SECRET_FILE}}
    tracker.reply(ticket, **content, **restriction)
    assert_kept_back(tracker, ticket)


@pytest.mark.parametrize("flags", [PUBLIC, {}, {"jsdPublic": True, "properties": None}])
def test_a_service_desks_public_comments_are_read(desk, flags, tmp_path):
    ticket = desk.open_ticket(files={"before.csv": LOW})
    desk.reply(ticket, files={"after.csv": HIGH}, author="agent", **flags)
    assert report_of(desk, ticket, tmp_path)["sources"] == ["before.csv", "after.csv"]


def test_a_file_that_no_post_shows_is_read_except_on_a_service_desk(jira_data_center, tmp_path):
    jira = jira_data_center
    ticket = jira.open_ticket(files={"before.csv": LOW})
    ticket.files.append(jira.store("agent", "secret.csv", SECRET_FILE))
    assert "secret.csv" in report_of(jira, ticket, tmp_path)["sources"]
    jira.project_type = "service_desk"
    assert_kept_back(jira, ticket)


@pytest.mark.parametrize("kind", ["service_desk", "customer_service", "a kind yet to come"])
def test_a_file_that_no_post_shows_is_not_even_counted_where_there_may_be_customers(jira, kind):
    jira.project_type = kind
    ticket = jira.open_ticket(files={"before.csv": LOW})
    without = draft(jira, ticket)[1]
    ticket.files.append(jira.store("agent", "secret.csv", SECRET_FILE))
    assert draft(jira, ticket)[1] == without


@on("jira", "jira_data_center")
@pytest.mark.parametrize("in_a_note", [True, False])
def test_an_agent_who_quotes_a_customers_file_does_not_open_his_own_of_that_name(tracker, in_a_note):
    tracker.project_type = "service_desk"
    ticket = tracker.open_ticket(files={"before.csv": LOW})
    asked = tracker.reply(ticket, files={"profile.csv": HIGH})
    tracker.reply(ticket, f"{quoted(tracker, asked.text)} Thanks.", author="agent", **PUBLIC)
    if in_a_note:
        tracker.reply(ticket, files={"profile.csv": SECRET_FILE}, author="agent", **INTERNAL)
    else:
        ticket.files.append(tracker.store("agent", "profile.csv", SECRET_FILE))
    assert_kept_back(tracker, ticket)


def test_a_file_that_was_moved_from_a_public_comment_to_a_note_is_internal(desk):
    ticket = desk.open_ticket(files={"before.csv": LOW})
    desk.reply(ticket, files={"k.csv": SECRET_FILE}, author="agent", **PUBLIC)
    del desk.files[ticket.files[-1].id]
    desk.reply(ticket, files={"k.csv": SECRET_FILE}, author="agent", **INTERNAL)
    assert_kept_back(desk, ticket)


@pytest.mark.parametrize("refusal", [None, 403, 404])
def test_a_description_is_read_only_if_customers_are_known_to_see_it(desk, refusal):
    if refusal:
        desk.fail("GET", "servicedeskapi", Response(refusal))
    else:
        desk.customers_fields = ("summary",)
    ticket = desk.open_ticket(in_block(desk, SECRET_TEXT), {"secret.csv": SECRET_FILE})
    desk.reply(ticket, files={"before.csv": LOW})
    assert_kept_back(desk, ticket)


def test_a_restricted_comment_hides_its_replies_and_the_files_that_no_public_post_shows(jira):
    ticket = jira.open_ticket(files={"before.csv": LOW})
    parent = jira.reply(ticket, "See [^4f1c-media-id]", **ROLE)
    ticket.files.append(jira.store("reporter", "secret.csv", SECRET_FILE))
    jira.reply(ticket, in_block(jira, SECRET_TEXT), {"secret2.csv": SECRET_FILE}, parentId=parent.id)
    assert_kept_back(jira, ticket)


@pytest.mark.parametrize(
    ("method", "path", "reply"),
    [
        ("GET", "hidden", Response(502)),
        ("GET", "hidden", Response(403)),
        ("GET", "hidden", Response(302, headers={"Location": f"ftp://127.0.0.1/{7:032x}/hidden.csv"})),
        ("DELETE", "/uploads/", Response(403)),
    ],
)
def test_a_schedules_log_has_no_uploads_address_or_name(gitlab, method, path, reply):
    ticket = gitlab.open_ticket(files=PAIR, labels=["ncu"])
    post(gitlab, ticket)
    gitlab.reply(ticket, files={"hidden.csv": SECRET_FILE, "hidden.ncu-rep": b"NVR\0"})
    gitlab.fail(method, path, reply)
    result = run(gitlab, gitlab.project_url, "--label", "ncu", "--post", status=None)
    assert result.stderr
    assert not re.search("[0-9a-f]{32}|hidden", result.output)


@pytest.mark.parametrize("seed", range(6))
def test_nothing_planted_in_a_log_reaches_the_comment_the_page_or_our_own_log(jira, gitlab, seed):
    tracker, planter = (jira, gitlab)[seed % 2], Planter(random.Random(seed))
    ticket = tracker.open_ticket(files={f"ncu{number}.log": planter.make_log().encode() for number in range(2)})
    tracker.reply(ticket, in_block(tracker, planter.make_log()))
    shown = run(tracker, ticket.url, "--post").output + our_comment(tracker, ticket) + str(tracker.pages(ticket))
    assert planter.find_leaks(shown) == []


def test_naming_an_internal_file_in_public_does_not_open_it(desk):
    ticket = desk.open_ticket(files={"before.csv": LOW})
    desk.reply(ticket, files={"secret.csv": SECRET_FILE}, author="agent", **INTERNAL)
    desk.reply(ticket, "What is in [^secret.csv]?", **PUBLIC)
    assert_kept_back(desk, ticket)


def test_an_internal_file_does_not_pass_for_a_public_one_of_its_name(desk):
    ticket = desk.open_ticket(files={"before.csv": LOW})
    desk.reply(ticket, files={"k.csv": SECRET_FILE}, author="agent", **INTERNAL)
    desk.reply(ticket, files={"k.csv": HIGH}, author="agent", **PUBLIC)
    assert_kept_back(desk, ticket)


@on("gitlab")
def test_a_public_file_stays_public_when_an_internal_note_mentions_it(tracker, tmp_path):
    ticket = tracker.open_ticket(files=PAIR)
    tracker.reply(ticket, f"Look at {tracker.link_to(ticket.files[1])}", author="agent", internal=True, **INTERNAL)
    assert report_of(tracker, ticket, tmp_path)["sources"] == list(PAIR)


def test_what_is_made_internal_later_leaves_the_comment_and_the_page(desk):
    ticket = desk.open_ticket(files={"before.csv": LOW})
    paste = desk.reply(ticket, in_block(desk, SECRET_TEXT), **PUBLIC)
    post(desk, ticket)
    assert SECRET.encode() in desk.linked_page(ticket)
    paste.extra = INTERNAL
    assert_kept_back(desk, ticket)


def test_a_file_that_never_came_does_not_keep_in_the_comment_what_is_made_internal(desk):
    ticket = desk.open_ticket(files={"before.csv": LOW, "lost.csv": HIGH})
    desk.fail("GET", "lost.csv", Response(404))
    paste = desk.reply(ticket, in_block(desk, SECRET_TEXT), **PUBLIC)
    post(desk, ticket, status=3)
    assert SECRET.encode() in desk.linked_page(ticket)
    paste.extra = INTERNAL
    assert post(desk, ticket, status=3) == "updated"
    assert SECRET not in our_comment(desk, ticket) + str(desk.pages(ticket))


@pytest.mark.parametrize("restriction", [ROLE, INTERNAL, {"properties": None}])
def test_our_comment_is_still_ours_once_restricted_and_stays_so(desk, restriction):
    ticket = desk.open_ticket(files={"before.csv": LOW})
    post(desk, ticket)
    ticket.comments[0].extra = dict(restriction)
    desk.reply(ticket, files={"after.csv": HIGH})
    assert post(desk, ticket) == "updated"
    assert [entry.extra for entry in ticket.comments if entry.author == desk.account] == [restriction]


def test_a_confidential_gitlab_ticket_has_no_page(gitlab):
    ticket = gitlab.open_ticket(files=PAIR)
    post(gitlab, ticket)
    ticket.extra["confidential"] = True
    assert (post(gitlab, ticket), post(gitlab, ticket)) == ("updated", "unchanged")
    assert gitlab.pages(ticket) == {}
    assert "/uploads/" not in our_comment(gitlab, ticket)


@pytest.mark.parametrize(
    ("visibility", "closed", "pages"),
    [("public", "issues", 0), ("internal", "issues", 0), ("private", "issues", 1), ("public", "merge_requests", 1)],
)
def test_a_gitlab_ticket_for_members_only_has_no_page_in_a_project_for_more(gitlab, visibility, closed, pages):
    gitlab.settings = {"visibility": visibility, f"{closed}_access_level": "private"}
    ticket = gitlab.open_ticket(files=PAIR)
    assert (post(gitlab, ticket), len(gitlab.pages(ticket))) == ("posted", pages)


@pytest.mark.parametrize("on_a_comment", [False, True])
def test_a_private_gitea_pull_requests_file_is_not_read_for_an_issue(gitea, on_a_comment):
    """A team may be given a repository's issues without its pull requests."""
    request = gitea.open_ticket(is_request=True)
    gitea.reply(request)
    place = f"comments/{gitea.snapshot(request)[0]['id']}" if on_a_comment else request.number
    (asset,) = gitea.attach(place, {"after.csv": SECRET_FILE})
    ticket = gitea.open_ticket(f"[after.csv](/attachments/{asset['uuid']})", {"before.csv": LOW})
    review, comment = draft(gitea, ticket)
    assert (names(review.problems), SECRET in comment) == (["after.csv"], False)


@pytest.mark.parametrize(
    ("is_private", "folder", "options"),
    [
        (True, "user-attachments", []),
        (True, "gpu/kernels", []),
        (False, "user-attachments", ["--signed-in-downloads"]),
        (True, "gpu/other", ["--signed-in-downloads"]),
    ],
)
def test_the_token_fetches_no_file_of_another_github_repository(github, is_private, folder, options):
    github.is_private = is_private
    file = github.store("reporter", "after.csv", SECRET_FILE)
    github.fail("GET", "after.csv", lambda r: github.handle(r) if r.headers["Authorization"] else Response(404))
    ticket = github.open_ticket(f"{github.site}/{folder}/files/{file.id}/after.csv", {"before.csv": LOW})
    assert post(github, ticket, *options, status=3) == "posted"
    assert [each.headers["Authorization"] for each in github.sent("GET", "after.csv")] == [None]


@pytest.mark.parametrize("private", [True, False])
def test_a_file_of_another_gitea_repository_is_read_only_if_public(gitea_site, private):
    other = gitea_site.new_project(private=private)
    (asset,) = other.attach(other.open_ticket().number, {"after.csv": SECRET_FILE})
    gitea = gitea_site.new_project(private=False)
    ticket = gitea.open_ticket(f"[after.csv](/attachments/{asset['uuid']})", {"before.csv": LOW})
    assert post(gitea, ticket, status=3 if private else 0) == "posted"
    assert (SECRET.encode() in gitea.linked_page(ticket)) != private


@on("gitea", "github")
def test_reviews_are_read_once_submitted(tracker, tmp_path):
    ticket = tracker.open_ticket(files={"a.csv": LOW}, is_request=True)
    tracker.review(ticket, "Slower here:", "This line.", {"b.csv": HIGH})
    tracker.review(ticket, in_block(tracker, SECRET_TEXT), in_block(tracker, SECRET_TEXT), submitted=False)
    assert report_of(tracker, ticket, tmp_path)["sources"] == ["a.csv", "b.csv"]
    assert (post(tracker, ticket), post(tracker, ticket)) == ("posted", "unchanged")


@on("gitea", "github")
@pytest.mark.parametrize("place", [0, 1], ids=["in the summary", "on a line"])
def test_output_pasted_in_a_review_is_read(tracker, place, tmp_path):
    ticket = tracker.open_ticket(files={"before.csv": LOW}, is_request=True)
    texts = ["Hm.", "Hm."]
    texts[place] = in_block(tracker, HIGH_TEXT)
    tracker.review(ticket, *texts)
    assert [each["outcome"] for each in report_of(tracker, ticket, tmp_path)["comparisons"]] == ["slower"]


def test_a_gitea_token_that_cannot_read_reviews_still_answers(gitea):
    ticket = gitea.open_ticket(files=PAIR, is_request=True)
    assert run(gitea, ticket.url, "--post", token=gitea.narrow_token).stderr.count("read:repository") == 1
    assert gitea.count_pages(ticket) == 1
