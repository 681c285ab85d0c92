"""Real profiles to attach, and the command as a user runs it."""

import io
import json
import re
import zipfile

import httpx
import pytest
from click.testing import CliRunner

from ncuinsight.cli import main
from ncuinsight.tickets.service import TicketService
from ncuinsight.tickets.trackers.address import locate
from tests.paths import FIXTURES


def capture(name):
    return (FIXTURES / name).read_bytes()


# Four times the warps make L1_REUSE slower, and COPY faster.
LOW, HIGH = capture("l1_reuse_w16.raw.csv"), capture("l1_reuse_w64.raw.csv")
COPY_LOW, COPY_HIGH = capture("copy_scalar_w8.raw.csv"), capture("copy_scalar_w32.raw.csv")
LOW_TEXT, HIGH_TEXT = capture("l1_reuse_w16.details.txt").decode(), capture("l1_reuse_w64.details.txt").decode()
PAIR = {"before.csv": LOW, "after.csv": HIGH}
LOW_AGAIN = re.sub(rb'"353,?056', b'"356000', LOW)  # as another capture of it might be; a mere export counts once
SCREENSHOT = b"\x89PNG\r\n\x1a\n" + bytes(64)


def timed(microseconds, kernel="reread_slice", occupancy=50):
    """The smallest profile, for tests of what does not depend on the analysis."""
    return f"Kernel,Duration (us),Achieved Occupancy (%)\n{kernel},{microseconds},{occupancy}\n".encode()


SMALL_PAIR = {"before.csv": timed(350, occupancy=24), "after.csv": timed(500, occupancy=95)}


def on(*trackers):
    return pytest.mark.parametrize("tracker", trackers, indirect=True)


every_tracker = on("gitea", "github", "gitlab", "jira")
every_fake = on("github", "gitlab", "jira")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def run(tracker, url, *options, status=0, token=None):
    """`status` is the exit status to expect, or None for any."""
    env = {"NCUINSIGHT_TOKEN": tracker.token if token is None else token}
    result = CliRunner().invoke(main, ["ticket", url, *map(str, options)], env=env, catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    assert tracker.token.rpartition(":")[2] not in result.output
    return result


def post(tracker, ticket, *options, status=0):
    """Posts, and gives the outcome."""
    return run(tracker, ticket.url, "--post", *options, status=status).stdout.rpartition(": ")[2].strip()


def report_of(tracker, ticket, folder, **options):
    """The JSON report that the ticket would get."""
    run(tracker, ticket.url, "-o", folder / "report.json", **options)
    return json.loads((folder / "report.json").read_text())


def draft(tracker, ticket, largest_mb=500):
    """What is made of the ticket, as data, and its comment."""
    with httpx.Client() as client:
        adapter, key = locate(ticket.url, tracker.kind, client, tracker.token)
        return TicketService(adapter, int(largest_mb * 10**6), warn=lambda _: None).draft(key)


def names(items):
    return [item.name for item in items]


def our_comment(tracker, ticket):
    (text,) = tracker.comments_by(ticket, tracker.account)
    return text


def plain(markup):
    """A comment without the marks for code and emphasis, the same in Markdown and Jira's markup."""
    for mark in ("`", "{{", "}}", "*"):
        markup = markup.replace(mark, "")
    return re.sub(r"\\(?=\W|_)|\u2060", "", markup)


def sides_in(markup):
    """The before and the after of each comparison, as the comment names them."""
    return re.findall(r"Before: (.+) After: (.+) \(assumed", plain(markup))


def outcome_in(markup):
    """Whether the first pair of durations in a comment's tables rises or falls, however the verdict is worded."""
    figure = r" ([\d.]+) (µs|ms) \|"
    before, before_unit, after, after_unit = re.search(rf"\|{figure}{figure}", markup).groups()
    microseconds = {"µs": 1, "ms": 1000}
    return "slower" if float(after) * microseconds[after_unit] > float(before) * microseconds[before_unit] else "faster"


def in_block(tracker, text):
    return f"{{noformat}}\n{text}\n{{noformat}}" if tracker.kind == "jira" else f"```text\n{text}\n```"


def quoted(tracker, text):
    return f"{{quote}}{text}{{quote}}" if tracker.kind == "jira" else "> " + text.replace("\n", "\n> ")
