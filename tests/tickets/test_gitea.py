"""The whole way through a real Gitea, with the installed command, ending in a browser."""

import os
import subprocess
import sys
import zipfile

import pytest
import zstandard

from tests.tickets.real_gitea import PASSWORD, running_gitea
from tests.tickets.support import (
    HIGH,
    LOW,
    LOW_AGAIN,
    PAIR,
    capture,
    draft,
    our_comment,
    outcome_in,
    post,
    run,
    sides_in,
    zipped,
)


def report(name):
    return zstandard.ZstdDecompressor().stream_reader(capture(f"{name}.ncu-repz")).read()


def post_as_a_process(gitea, ticket):
    command = [sys.executable, "-m", "ncuinsight", "ticket", ticket.url, "--post"]
    done = subprocess.run(command, env={**os.environ, "NCUINSIGHT_TOKEN": gitea.token}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.removeprefix(f"{ticket.url}: ").strip()


@pytest.fixture
def browser_page(gitea, launch_chromium):
    """Chromium, signed in to Gitea, and unable to resolve any other host."""
    with launch_chromium("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server") as browser:
        page = browser.new_page()
        page.goto(f"{gitea.site}/user/login")
        page.fill("#user_name", "reporter")
        page.fill("#password", PASSWORD)
        with page.expect_navigation():
            page.press("#password", "Enter")
        yield page


def test_two_reports_in_a_private_repository(gitea):
    files = {"before.ncu-rep": report("l1_reuse_w16"), "after.zip": zipped({"k.ncu-rep": report("l1_reuse_w64")})}
    ticket = gitea.open_ticket("From 25% to 100% occupancy, and it takes longer.", files)

    assert post_as_a_process(gitea, ticket) == "posted"
    (comment,) = gitea.snapshot(ticket)
    assert outcome_in(comment["body"]) == "slower"
    assert sides_in(comment["body"]) == [("before.ncu-rep", "after.zip")]
    ((name, page),) = gitea.pages(ticket).items()
    assert b"reread_slice" in page
    assert gitea.token.encode() not in page

    assert post_as_a_process(gitea, ticket) == "unchanged"
    assert gitea.snapshot(ticket) == [comment]

    # On the description, which comes first in the thread but here holds the newest file.
    gitea.reply(ticket, "I will try once more.")
    gitea.attach(ticket.number, {"third.csv": LOW_AGAIN})
    assert post_as_a_process(gitea, ticket) == "updated"
    updated, _ = gitea.snapshot(ticket)
    assert updated["id"] == comment["id"]
    assert sides_in(updated["body"]) == [("before.ncu-rep", "third.csv"), ("after.zip", "third.csv")]
    (new_name,) = gitea.pages(ticket)
    assert new_name != name


def test_in_a_browser_users_text_stays_text_and_the_link_gives_the_page(gitea, browser_page):
    odd_name = "@reporter #1 [x](javascript:a) <b>www.example.com"
    files = {
        f"{odd_name} before.csv": LOW.replace(b"reread_slice", odd_name.encode()),
        "after.csv": HIGH.replace(b"reread_slice", odd_name.encode()),
        "@reporter.ncu-rep": b"NVR\0",
    }
    ticket = gitea.open_ticket("Slower.", files)
    post(gitea, ticket)
    ((name, content),) = gitea.pages(ticket).items()

    browser_page.goto(ticket.url)
    body = browser_page.locator(f"#issuecomment-{gitea.snapshot(ticket)[0]['id']} .render-content")
    shown = body.inner_text()
    assert "slower" in shown
    assert "@reporter #1" in shown
    assert "ncuinsight.v1" not in shown
    assert "**" not in shown
    assert body.locator("table").count() > 0
    links = body.locator("a:not(.anchor)")
    assert links.all_inner_texts() == [name]
    with browser_page.expect_download() as download:
        links.click()
    assert zipfile.ZipFile(download.value.path()).read(name.replace(".zip", ".html")) == content


def test_in_a_browser_nothing_is_cut_off_on_a_desktop_or_a_phone(gitea, browser_page):
    uploads = [
        {f"{side}.csv.xz": capture(f"workloads/inductor_{side}.csv.xz") for side in ("before", "after")},
        {"transformer.csv.xz": capture("transformer.basic.csv.xz")},
        {"copy.ncu-repz": capture("copy_scalar_w8.ncu-repz")},
        {"sweep.csv": capture("l1_reuse_sweep.raw.csv")},
    ]
    for files in uploads:
        ticket = gitea.open_ticket("Slower.", files)
        post(gitea, ticket)
        browser_page.goto(ticket.url)
        body = browser_page.locator(f"#issuecomment-{gitea.snapshot(ticket)[0]['id']} .render-content")
        body.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        for width in (1280, 360):
            browser_page.set_viewport_size({"width": width, "height": 800})
            boxes = body.or_(body.locator("table, li"))
            assert set(boxes.evaluate_all("boxes => boxes.map(box => box.scrollWidth > box.clientWidth)")) == {False}


def test_a_link_to_another_tickets_attachment_is_followed_once(gitea):
    (asset,) = gitea.attach(gitea.open_ticket().number, {"baseline.csv": LOW})
    link = f"[baseline.csv](/attachments/{asset['uuid']})"
    ticket = gitea.open_ticket(f"Against {link}, or [baseline.csv]({asset['browser_download_url']})", {"t.csv": HIGH})
    review, comment = draft(gitea, ticket)
    assert (sides_in(comment), review.files.duplicates) == ([("baseline.csv", "t.csv")], [])


def test_deleting_the_profiles_takes_the_verdict_and_the_page_away(gitea):
    ticket = gitea.open_ticket()
    assets = gitea.attach(ticket.number, PAIR)
    post(gitea, ticket)
    for asset in assets:
        gitea.call("DELETE", f"{gitea.repo}/issues/{ticket.number}/assets/{asset['id']}")
    assert post(gitea, ticket) == "updated"
    assert "reread_slice" not in our_comment(gitea, ticket)
    assert gitea.pages(ticket) == {}
    assert post(gitea, ticket) == "unchanged"


def test_an_account_that_may_only_read_comments_without_the_page(gitea_site):
    gitea = gitea_site.new_project(permission="read")
    ticket = gitea.open_ticket(files=PAIR)
    assert "write:issue" in run(gitea, ticket.url, "--post").stderr
    assert outcome_in(our_comment(gitea, ticket)) == "slower"
    assert gitea.pages(ticket) == {}
    assert post(gitea, ticket) == "unchanged"


def test_with_default_attachment_types_the_page_goes_as_a_zip(gitea_program):
    with running_gitea(gitea_program, any_attachment=False) as site:
        gitea = site.new_project()
        ticket = gitea.open_ticket(files=PAIR)
        assert post(gitea, ticket) == "posted"
        ((name, content),) = gitea.pages(ticket).items()
        assert name in our_comment(gitea, ticket)
        assert b"reread_slice" in content
        assert post(gitea, ticket) == "unchanged"
