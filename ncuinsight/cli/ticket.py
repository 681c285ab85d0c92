"""`ncuinsight ticket`."""

import math
import os
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from ncuinsight.cli import output
from ncuinsight.cli.delivery import Delivery
from ncuinsight.errors import InputError, TrackerError

if TYPE_CHECKING:
    from ncuinsight.tickets.review import Review
    from ncuinsight.tickets.service import TicketService


def _checked_link(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(r"https?://[\w.~:/?#@&=+%-]+", url, re.ASCII):
        raise click.BadParameter("not a plain web address; percent-encode its spaces and brackets")
    return url


def _checked_number(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if math.isnan(value):  # which passes every range
        raise click.BadParameter("not a number")
    return value


@click.command("ticket")
@click.argument("url")
@click.option(
    "--tracker",
    "kind",
    type=click.Choice(["gitea", "github", "gitlab", "jira"]),
    help="The kind of tracker, where it cannot be worked out. Forgejo is gitea.",
)
@click.option("--post", is_flag=True, help="Post the comment and attach the page, instead of printing the comment.")
@click.option("--label", metavar="NAME", help="Answer every open ticket with this label in the project at URL.")
@click.option(
    "-o",
    "--output",
    "files",
    metavar="FILE",
    multiple=True,
    help="Also write the report to FILE: .html, .md, .json or .txt. Repeatable.",
)
@click.option("--page-url", metavar="URL", callback=_checked_link, help="Link to the page there, and do not attach it.")
@click.option("--no-source", is_flag=True, help="Leave source text and instructions out of the page.")
@click.option(
    "--signed-in-downloads",
    is_flag=True,
    help="In a private GitHub repository, fetch attachments with the token. Use one that reaches no other repository.",
)
@click.option("--allow-http", is_flag=True, help="Send the token over plain http:// to another machine.")
@click.option(
    "--max-size",
    metavar="MB",
    type=click.FloatRange(min=0, max=1e6, min_open=True),
    default=500,
    callback=_checked_number,
    help="The largest attachment to download (default: 500).",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, max=3600, min_open=True),
    default=30,
    callback=_checked_number,
    help="How long to wait for the tracker to answer (default: 30).",
)
def command(
    url: str,
    kind: str | None,
    post: bool,
    label: str | None,
    files: tuple[str, ...],
    page_url: str | None,
    no_source: bool,
    signed_in_downloads: bool,
    allow_http: bool,
    max_size: float,
    timeout: float,
) -> None:
    """Answer a ticket from the profiles attached to it or pasted in it.

    URL is an issue, pull request or merge request on Gitea, Forgejo, GitHub, GitLab or Jira; with --label, a project.
    The token is read from NCUINSIGHT_TOKEN; for Jira Cloud it is EMAIL:API_TOKEN.
    """
    import httpx

    from ncuinsight.tickets.service import TicketService
    from ncuinsight.tickets.trackers.address import is_plain_loopback, locate
    from ncuinsight.tickets.trackers.replies import MEGABYTE

    if label is not None and (files or page_url):
        raise click.UsageError("-o and --page-url are for one ticket, so they cannot go with --label.")
    keep = partial(_save, Delivery((), files, None, private=False, no_source=no_source)) if files else None
    token = os.environ.get("NCUINSIGHT_TOKEN", "").strip() or None
    # A proxy would carry the token off this machine, in the clear.
    with httpx.Client(timeout=timeout, trust_env=not is_plain_loopback(url)) as client:
        tracker, key = locate(url, kind, client, token, allow_http=allow_http)
        tracker.signed_in_downloads = signed_in_downloads
        if bool(key) == bool(label):
            raise click.UsageError(f"Give a ticket's address, like {tracker.example}, or a project's with --label.")
        if post and not token:
            raise TrackerError(f"--post needs a token in NCUINSIGHT_TOKEN, with {tracker.write_needs}.")
        service = TicketService(
            tracker, int(max_size * MEGABYTE), _warn, keep, page_url, not no_source, unattended=not key
        )
        if post:
            serve = partial(_post, service, tracker.account())
        else:
            serve = partial(_print, service, alone=bool(key))
        if key:
            serve(key)
        elif label:
            _serve_each(service, tracker.labelled(label), serve)


def _post(service: "TicketService", account: str, key: str) -> None:
    served = service.post(key, account)
    output.print_result(f"{service.tracker.address_of(key)}: {served.outcome}\n")
    if served.fault:
        raise TrackerError(served.fault)


def _print(service: "TicketService", key: str, *, alone: bool) -> None:
    address = service.tracker.address_of(key)
    reviewed, comment = service.draft(key)
    if not alone:
        output.print_result(f"{address}:\n\n{comment}\n\n" if comment else f"{address}: no profile\n", document=True)
    elif comment:
        output.print_result(f"{comment}\n", document=True)
    if reviewed.fault:
        raise TrackerError(reviewed.fault)
    if alone and not reviewed.sections:
        raise InputError(address, "it holds no profile that can be read", "attach an Nsight Compute report or export")


def _serve_each(service: "TicketService", keys: list[str], serve: Callable[[str], None]) -> None:
    from ncuinsight.tickets.trackers.failures import RateLimited

    failures = 0
    for place, key in enumerate(keys):
        try:
            serve(key)
        except RateLimited as error:
            raise TrackerError(f"{error} {len(keys) - place} of {len(keys)} tickets are left for then.") from None
        except Exception as error:  # a fault of ours included: one ticket must not hold up the rest for ever
            failures += 1
            reason = str(error) if isinstance(error, TrackerError) else repr(error)
            output.tell(f"Error: {service.tracker.address_of(key)}: {reason}")
    if failures:
        raise TrackerError(f"{failures} of {len(keys)} tickets failed; the rest were served.")
    if not keys:
        output.tell("No open ticket has that label.")


def _save(delivery: Delivery, reviewed: "Review") -> None:
    from ncuinsight.api import Report

    if reviewed.sections:
        delivery.send(Report(reviewed.sections[0].results))


def _warn(message: str) -> None:
    output.tell(f"Warning: {message}")
