"""From an address to its tracker and ticket."""

import base64
import json
import re
from contextlib import suppress
from ipaddress import ip_address

import httpx

from ncuinsight.errors import InputError
from ncuinsight.tickets.trackers.gitea import Gitea
from ncuinsight.tickets.trackers.github import GitHub
from ncuinsight.tickets.trackers.gitlab import GitLab, find_gitlab
from ncuinsight.tickets.trackers.http import Session
from ncuinsight.tickets.trackers.jira import CLOUD_HOST, Jira
from ncuinsight.tickets.trackers.tracker import Tracker, site_of

TRACKERS: dict[str, type[Tracker]] = {"gitea": Gitea, "github": GitHub, "gitlab": GitLab, "jira": Jira}

_HOSTS = {
    "gitea": r"codeberg\.org|gitea\.com",
    "github": r"(www\.)?github\.com|.+\.ghe\.com",
    "gitlab": r"gitlab\.com",
    "jira": CLOUD_HOST.pattern,
}
_PATHS = {
    "gitlab": r"/-/|/merge_requests/\d",
    "gitea": r"/pulls/\d",
    "github": r"/pull/\d",
    "jira": r"/(browse|projects)/[A-Z][A-Z0-9_]+(-\d+)?(/|$)|/(browse|issues|portal/\d+)/\w+-\d+/?$",
}


def locate(
    address: str, kind: str | None, client: httpx.Client, token: str | None, *, allow_http: bool = False
) -> tuple[Tracker, str | None]:
    """The project's adapter, and the ticket's key unless the address is the project's own."""
    url = _leave_side_panel(_parse(address))
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InputError("NCUINSIGHT_TOKEN", "it holds a space or a character that no token has", "copy it again")
    if token and url.scheme == "http" and not (allow_http or is_plain_loopback(address)):
        remedy = "give the https:// address, or pass --allow-http if you trust the network"
        raise InputError(_shown(url), "over http:// the token would travel in the clear", remedy)
    adapter = TRACKERS[kind or _by_look(url) or _by_asking(url, client)]
    if found := adapter.at(url, client, token):
        return found
    raise InputError(_shown(url), f"not a {adapter.title} ticket or project", f"give an address like {adapter.example}")


def is_plain_loopback(address: str) -> bool:
    """Whether it is an http:// address of this machine."""
    url = _parse(address)
    with suppress(ValueError):
        return url.scheme == "http" and (url.host == "localhost" or ip_address(url.host).is_loopback)
    return False


def _parse(address: str) -> httpx.URL:
    if re.match(r"[^/]*(//)?[^/]*@", address.strip()):
        raise InputError("the address", "it holds a user name or password", "put the token in NCUINSIGHT_TOKEN instead")
    try:
        url = httpx.URL(address.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(address, "not a web address", "copy the ticket's address from the browser, with its https://")
    return url


def _leave_side_panel(url: httpx.URL) -> httpx.URL:
    """The ticket's own address, where a GitHub project or a GitLab list shows it in a panel."""
    if shown := re.fullmatch(r"([\w-]+)\|([\w.-]+)\|(\d+)", url.params.get("issue", ""), re.ASCII):
        return url.copy_with(path=f"/{shown[1]}/{shown[2]}/issues/{shown[3]}", query=None)
    listed, _, view = url.path.partition("/-/")
    if view.startswith(("issues", "work_items", "boards", "epics")) and "show" in url.params:
        with suppress(ValueError, LookupError, TypeError, httpx.InvalidURL):
            ticket = json.loads(base64.b64decode(url.params["show"]))
            # A group's list holds its projects' tickets too.
            prefix, is_group, group = listed.partition("/groups/")
            if is_group and group != ticket["full_path"]:
                path = f"{prefix}/{ticket['full_path']}"
            else:
                path = listed
            return url.copy_with(path=f"{path}/-/work_items/{int(ticket['iid'])}", query=None)
    return url


def _shown(url: httpx.URL) -> str:
    """Without the query, where some people put a token."""
    return site_of(url, url.path)


def _by_look(url: httpx.URL) -> str | None:
    by_host = (kind for kind, pattern in _HOSTS.items() if re.fullmatch(pattern, url.host))
    by_path = (kind for kind, pattern in _PATHS.items() if re.search(pattern, url.path))
    by_query = "jira" if "selectedIssue" in url.params else None
    return next(by_host, None) or next(by_path, by_query)


def _by_asking(url: httpx.URL, client: httpx.Client) -> str:
    """Three trackers share /OWNER/REPOSITORY/issues/12. Each API gives itself away, even to a stranger."""
    if found := Gitea.at(url, client, None):
        site, probe = found[0].site, Session(client).probe
        status, fields = probe(f"{site}/api/v1/version")
        if "version" in fields or (status == 403 and "signed in" in str(fields.get("message"))):
            return "gitea"
        _, fields = probe(f"{site}/api/v3/meta")
        if "installed_version" in fields or "documentation_url" in fields:
            return "github"
        if find_gitlab(url, client) is not None:
            return "gitlab"
    raise InputError(_shown(url), "cannot tell which tracker this is", f"name it with --tracker {'|'.join(TRACKERS)}")
