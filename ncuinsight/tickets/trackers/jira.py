"""Jira Cloud and Data Center, through version 2 of the API, which takes wiki markup on both."""

import base64
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx
from msgspec.structs import replace

from ncuinsight.errors import TrackerError
from ncuinsight.tickets.trackers.failures import Refused
from ncuinsight.tickets.trackers.http import Credentials, Query
from ncuinsight.tickets.trackers.jira_audience import comment_audiences, file_audience, may_have_customers, shows_file
from ncuinsight.tickets.trackers.replies import is_list_of_objects
from ncuinsight.tickets.trackers.thread import DESCRIPTION, Attachment, Audience, Post, Thread, moment
from ncuinsight.tickets.trackers.tracker import Tracker, TrackerWithUploads, site_of

GATEWAY = "https://api.atlassian.com"
CLOUD_HOST = re.compile(r".+\.atlassian\.net")

_PROJECT_KEY = r"[A-Za-z][A-Za-z0-9_]*"
_ISSUE_KEY = re.compile(rf"{_PROJECT_KEY}-\d+")
_PROJECT_PATH = re.compile(rf"/(?:browse|projects)/({_PROJECT_KEY})(?:-\d+)?(?:/|$)")
# Where Jira's own pages begin. What stands before is the path under which it is installed.
_VIEWS = r"(?:/jira/(?:software|core|servicedesk|polaris)(?:/c)?)?/projects|/browse|/issues|/secure|/servicedesk"
_PREFIX = re.compile(rf"((?:/[\w.~-]+)*?)(?:{_VIEWS})(?:/|$)")


class Jira(TrackerWithUploads):
    title = "Jira"
    example = "https://SITE.atlassian.net/browse/KEY-12"
    read_needs = (
        "the Browse Projects permission (on Jira Cloud it is EMAIL:API_TOKEN, "
        "and if it has scopes they must include read:jira-user and read:jira-work)"
    )
    write_needs = "the permissions Add Comments and Edit Own Comments (and write:jira-work, if it has scopes)"
    comment_limit = 32_767
    markup = "jira"

    @classmethod
    def at(cls, url: httpx.URL, client: httpx.Client, token: str | None) -> tuple[Tracker, str | None] | None:
        candidates = (url.params.get("selectedIssue", ""), url.path.rstrip("/").rpartition("/")[2])
        key = next((each.upper() for each in candidates if _ISSUE_KEY.fullmatch(each)), None)
        if key:
            project = key.partition("-")[0]
        elif named := _PROJECT_PATH.search(url.path):
            project = named[1].upper()
        else:
            return None
        if CLOUD_HOST.fullmatch(url.host):
            return cls(client, token, site_of(url), project), key
        prefix = _PREFIX.match(url.path)
        if prefix:
            return (cls(client, token, site_of(url, prefix[1]), project), key)
        return None

    @property
    def api(self) -> str:
        return f"{self._root}/rest/api/2"

    @property
    def _is_cloud(self) -> bool:
        return bool(CLOUD_HOST.fullmatch(httpx.URL(self.site).host))

    @cached_property
    def _root(self) -> str:
        """The site, or Atlassian's gateway to it if the site refuses the token: one with scopes works only there."""
        if not (self._is_cloud and self.session.has_token):
            return self.site
        try:
            self.session.get(f"{self.site}/rest/api/2/myself", self.read_needs)
        except Refused as refusal:
            if refusal.status in (401, 403):
                _, tenant = self.session.probe(f"{self.site}/_edge/tenant_info")
                if not re.fullmatch(r"[\w-]+", cloud_id := str(tenant.get("cloudId", ""))):
                    raise
                return f"{GATEWAY}/ex/jira/{cloud_id}"
        return self.site

    def _credentials(self, token: str) -> Credentials:
        """Cloud takes `EMAIL:API_TOKEN`; Data Center takes a personal access token, which has no colon."""
        addresses = (self.site, GATEWAY) if self._is_cloud else (self.site,)
        if ":" not in token:
            return Credentials(f"Bearer {token}", addresses, (token,))
        encoded = base64.b64encode(token.encode()).decode()
        return Credentials(f"Basic {encoded}", addresses, (encoded, token.partition(":")[2] or token))

    def address_of(self, key: str) -> str:
        return f"{self.site}/browse/{key}"

    def account(self) -> str:
        return _account(self.session.get(f"{self.api}/myself", self.read_needs))

    def labelled(self, label: str) -> list[str]:
        quoted = json.dumps(label, ensure_ascii=False)
        jql = f'project = "{self.project}" AND labels = {quoted} AND statusCategory != Done ORDER BY key'
        query = {"jql": jql, "fields": "key"}
        # Cloud has withdrawn /search for /search/jql, which Data Center lacks.
        try:
            return [issue["key"] for issue in self._by_token(f"{self.api}/search/jql", query)]
        except Refused as refusal:
            if refusal.status not in (404, 405):
                raise
        return [issue["key"] for issue in self._by_offset(f"{self.api}/search", "issues", query)]

    def read(self, key: str) -> Thread:
        url = f"{self.api}/issue/{key}"
        wanted = "description,attachment,created,creator,project"
        fields = self.session.get(url, self.read_needs, {"fields": wanted})["fields"]
        comments = list(self._by_offset(f"{url}/comment", "comments", {"orderBy": "created", "expand": "properties"}))
        has_customers = may_have_customers(fields.get("project"))
        audiences = comment_audiences(comments, has_customers)
        text, created = _text(fields.get("description")), moment(fields.get("created"))
        audience = self._ask_who_sees_description(key) if has_customers and text else "all"
        description = Post(DESCRIPTION, _account(fields.get("creator")), text, created, audience)
        posts = (description, *(_post(comment, audiences[str(comment["id"])]) for comment in comments))
        files = [self._attachment(file) for file in fields.get("attachment") or ()]
        marked = (replace(file, audience=file_audience(file, files, posts, has_customers)) for file in files)
        return Thread(posts, tuple(marked))

    def _ask_who_sees_description(self, key: str) -> Audience:
        """Customers see only the fields of their request's type."""
        try:
            request = self.session.get(f"{self._root}/rest/servicedeskapi/request/{key}", self.read_needs)
        except Refused:
            return "unknown"
        shown = {field.get("fieldId") for field in request.get("requestFieldValues") or ()}
        return "all" if "description" in shown else "some"

    def add_comment(self, key: str, text: str) -> Post:
        url = f"{self.api}/issue/{key}/comment"
        return _post(self.session.send_once("POST", url, self.write_needs, json={"body": text}).data)

    def edit_comment(self, key: str, comment: Post, text: str) -> None:
        if comment.visibility:
            fields = {"body": text, "visibility": comment.visibility}
        else:
            fields = {"body": text}
        self.session.send("PUT", f"{self.api}/issue/{key}/comment/{comment.id}", self.write_needs, json=fields)

    def delete_comment(self, key: str, comment: Post) -> None:
        url = f"{self.api}/issue/{key}/comment/{comment.id}"
        self.session.send("DELETE", url, "the Delete Own Comments permission")

    def upload(self, key: str, comment: Post | None, name: str, content: bytes) -> Attachment:
        reply = self.session.send_once(
            "POST",
            f"{self.api}/issue/{key}/attachments",
            "the Create Attachments permission",
            files={"file": (name, content)},
            headers={"X-Atlassian-Token": "no-check"},
        )
        if not (reply.data and is_list_of_objects(reply.data)):
            raise TrackerError("Jira accepted the upload, but lists no attachment.")
        return self._attachment(reply.data[0])

    def delete_upload(self, key: str, attachment: Attachment) -> None:
        url = f"{self.api}/attachment/{attachment.serial}"
        self.session.send("DELETE", url, "the Delete Own Attachments permission")

    def link_to(self, attachment: Attachment) -> str:
        return f"[^{attachment.name}]"

    def is_linked(self, attachment: Attachment, text: str) -> bool:
        return shows_file(text, attachment.name)

    def _attachment(self, fields: Any) -> Attachment:
        # The path on the host that we were given: Jira may know itself by another name.
        path = httpx.URL(fields["content"]).raw_path.decode()
        _, api, rest = path.partition("/rest/api/")
        if api:
            url = f"{self._root}{api}{rest}"
        else:
            url = site_of(httpx.URL(self.site), path)
        author, created = _account(fields.get("author")), moment(fields.get("created"))
        return Attachment(fields["filename"], url, author, created, serial=int(fields["id"]), size=fields.get("size"))

    def _by_offset(self, url: str, items: str, query: Query) -> Iterator[Any]:
        start = 0
        while True:
            page = self.session.get(url, self.read_needs, {**query, "startAt": start, "maxResults": 100})
            yield from page[items]
            start += len(page[items])
            if not page[items] or start >= page["total"]:
                return

    def _by_token(self, url: str, query: Query) -> Iterator[Any]:
        seen: set[str] = set()
        while True:
            page = self.session.get(url, self.read_needs, {**query, "maxResults": 100})
            yield from page["issues"]
            token = page.get("nextPageToken")
            if not token or token in seen:
                return
            seen.add(token)
            query = {**query, "nextPageToken": token}


def _account(user: Any) -> str:
    """Cloud knows an account by id, Data Center by name."""
    if user:
        return str(user.get("accountId") or user.get("name") or "")
    return ""


def _text(body: object) -> str:
    if body is None or isinstance(body, str):
        return body or ""
    raise TrackerError("Jira gave a document where version 2 of its API gives text; check that no proxy rewrites it.")


def _post(fields: Any, audience: Audience = "all") -> Post:
    author, text, created = _account(fields.get("author")), _text(fields.get("body")), moment(fields.get("created"))
    return Post(str(fields["id"]), author, text, created, audience, visibility=fields.get("visibility"))
