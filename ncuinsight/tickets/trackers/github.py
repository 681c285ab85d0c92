"""GitHub, GitHub Enterprise Cloud and GitHub Enterprise Server."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import httpx

from ncuinsight.tickets.trackers.failures import Refused
from ncuinsight.tickets.trackers.forge import Forge, make_review_post, merge_posts
from ncuinsight.tickets.trackers.http import Credentials
from ncuinsight.tickets.trackers.links import linked_files
from ncuinsight.tickets.trackers.thread import Attachment, Post, Thread

WORKFLOW_ACCOUNT = "github-actions[bot]"


class GitHub(Forge):
    title = "GitHub"
    example = "https://github.com/OWNER/REPOSITORY/issues/12"
    read_needs = "the permission `issues: read`, or `pull-requests: read` on a pull request"
    write_needs = "the permission `issues: write`, or `pull-requests: write` on a pull request"
    comment_limit = 65_536
    write_gap_s = 1.0  # as GitHub asks, to stay under its secondary limits
    download_remedy = (
        "attach it to this ticket again or paste ncu's text output in a code block; "
        "a private repository's attachments are read only with --signed-in-downloads"
    )

    def __init__(self, client: httpx.Client, token: str | None, site: str, project: str) -> None:
        super().__init__(client, token, site.replace("://www.github.com", "://github.com"), project)

    @property
    def api(self) -> str:
        host = httpx.URL(self.site).host
        if host == "github.com" or host.endswith(".ghe.com"):
            return f"https://api.{host}"
        return f"{self.site}/api/v3"

    def _credentials(self, token: str) -> Credentials:
        return Credentials(f"Bearer {token}", (self.api, self.site), (token,))

    def account(self) -> str:
        try:
            return str(self.session.get(f"{self.api}/user", self.write_needs)["login"])
        except Refused as refusal:
            if refusal.status != 403:
                raise
        return self._app_account()

    def _app_account(self) -> str:
        """A workflow's token, like any app's, is no user: only GraphQL tells its name."""
        url = f"{self.api.removesuffix('/v3')}/graphql"
        with suppress(Refused):
            reply = self.session.send("POST", url, self.write_needs, json={"query": "{ viewer { login } }"})
            if viewer := (reply.data.get("data") or {}).get("viewer"):
                return f"{viewer['login'].removesuffix('[bot]')}[bot]"
        return WORKFLOW_ACCOUNT

    def read(self, key: str) -> Thread:
        conversation = self._read_conversation(key)
        if conversation[0][1].get("pull_request"):
            in_reviews = self._read_reviews(key)
        else:
            in_reviews = []
        posts = merge_posts((post for post, _ in conversation), in_reviews)
        # The second form is that of uploads before 2024.
        folder = rf"{re.escape(self.site)}/((?:user-attachments|\w[\w.-]*/(?!\.\.?/)[\w.-]+)/files/\d+)"
        return Thread(posts, linked_files(posts, folder, self.site))

    def download(self, attachment: Attachment, target: Path, limit: int) -> None:
        """Tries without the token first: public files need none, and the file server does not take every kind.

        An address does not show which repository holds the file, and the token must not carry it into a wider circle.
        """
        try:
            self.session.download(attachment.url, target, limit, self.read_needs, signed_in=False)
        except Refused:
            own_folders = (f"{self.site}/user-attachments/", f"{self.site}/{self.project}/".lower())
            if not (self.signed_in_downloads and attachment.url.lower().startswith(own_folders) and self._is_private):
                raise
            super().download(attachment, target, limit)

    @cached_property
    def _is_private(self) -> bool:
        return bool(self.session.get(self.repository, self.read_needs)["private"])

    def _read_reviews(self, key: str) -> list[Post]:
        reviews = self._list_reviews(key, self.read_needs)
        submitted = {None, *(review["id"] for review in reviews)}
        comments = self.session.pages(f"{self.repository}/pulls/{key}/comments", self.read_needs, {"per_page": 100})
        return [
            *(make_review_post(review, "review") for review in reviews),
            *(make_review_post(one, "line") for one in comments if one.get("pull_request_review_id") in submitted),
        ]
