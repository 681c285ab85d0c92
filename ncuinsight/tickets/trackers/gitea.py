"""Gitea and Forgejo."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ncuinsight.tickets.trackers.failures import NotShared, Refused
from ncuinsight.tickets.trackers.forge import Forge, make_review_post, merge_posts
from ncuinsight.tickets.trackers.http import Credentials
from ncuinsight.tickets.trackers.links import linked_file
from ncuinsight.tickets.trackers.thread import Attachment, Post, Thread, moment
from ncuinsight.tickets.trackers.tracker import TrackerWithUploads

_UPLOAD_NEEDS = "the write:issue scope, on an account with write access to the repository's issues"
_REVIEW_NEEDS = "the read:repository scope"


class Gitea(Forge, TrackerWithUploads):
    title = "Gitea"
    example = "https://HOST/OWNER/REPOSITORY/issues/12"
    read_needs = "the read:issue scope, on an account that can see the repository"
    write_needs = "the write:issue scope, on an account that may comment in the repository"
    comment_limit = 65_535
    uploads_to_comment = True
    shows_html_as_text = True

    @property
    def api(self) -> str:
        return f"{self.site}/api/v1"

    def _credentials(self, token: str) -> Credentials:
        return Credentials(f"token {token}", (self.site,), (token,))

    def account(self) -> str:
        return str(self.session.get(f"{self.api}/user", "the read:user scope, to know its own comment")["login"])

    def _has_label(self, issue: Any, label: str) -> bool:
        """Asked for a label that does not exist, Gitea lists every ticket."""
        return any(held["name"].casefold() == label.casefold() for held in issue["labels"])

    def read(self, key: str) -> Thread:
        conversation = self._read_conversation(key)
        files = {post: fields.get("assets") or () for post, fields in conversation}
        is_request = bool(conversation[0][1].get("pull_request"))
        warnings = []
        try:
            in_reviews = self._read_reviews(key) if is_request else {}
        except Refused as refusal:
            if refusal.status != 403 or "scope" not in refusal.reason:
                raise
            in_reviews = {}
            warnings.append(f"the reviews of {self.address_of(key)} were not read: the token needs {_REVIEW_NEEDS}.")
        posts = merge_posts(files, in_reviews)
        assets = [self._asset(asset, post) for post, held in (files | in_reviews).items() for asset in held]
        held_urls = {asset.url for asset in assets}
        links = [link for post in posts for link in self._links(post, is_request) if link.url not in held_urls]
        return Thread(posts, (*assets, *links), warnings=tuple(warnings))

    def download(self, attachment: Attachment, target: Path, limit: int) -> None:
        """A link may be to any file on the site, so it gets the token only if the file has this ticket's readers."""
        if attachment.linked:
            try:
                return self.session.download(attachment.url, target, limit, self.read_needs, signed_in=False)
            except Refused:
                if not self._has_same_readers(attachment):
                    raise NotShared from None
        return super().download(attachment, target, limit)

    def _has_same_readers(self, link: Attachment) -> bool:
        """Whether the file is on a ticket of this repository and kind: a team may see issues but no pull requests.

        No API says where a file was uploaded, so the repository's tickets and comments are searched.
        """
        posts = chain(
            self.session.pages(self.issues, self.read_needs, {"state": "all", "limit": 50}),
            self.session.pages(f"{self.issues}/comments", self.read_needs, {"limit": 50}),
        )
        for post in posts:
            if any(link.url.endswith(asset["uuid"]) for asset in post.get("assets") or ()):
                return bool(post.get("pull_request") or post.get("pull_request_url")) == link.in_request
        return False

    def _read_reviews(self, key: str) -> dict[Post, Any]:
        """Each review and each of its comments on a line, with its files."""
        found = {}
        for review in self._list_reviews(key, _REVIEW_NEEDS):
            # A review's own text is a comment too, whose number only its address gives.
            found[make_review_post(review, "review")] = review.get("html_url", "").partition("#issuecomment-")[2]
            if review.get("comments_count"):
                url = f"{self.repository}/pulls/{key}/reviews/{review['id']}/comments"
                found |= {
                    make_review_post(one, "line"): one["id"] for one in self.session.pages(url, _REVIEW_NEEDS, {})
                }
        return {post: self._list_assets(number) if number else () for post, number in found.items()}

    def _list_assets(self, comment: int | str) -> list[Any]:
        return list(self.session.pages(f"{self.issues}/comments/{comment}/assets", self.read_needs, {}))

    def upload(self, key: str, comment: Post | None, name: str, content: bytes) -> Attachment:
        assert comment is not None
        url = f"{self.issues}/comments/{comment.id}/assets"
        reply = self.session.send_once("POST", url, _UPLOAD_NEEDS, files={"attachment": (name, content)})
        return self._asset(reply.data, comment)

    def delete_upload(self, key: str, attachment: Attachment) -> None:
        if self.holds(attachment):
            url = f"{self.issues}/comments/{attachment.post}/assets/{attachment.serial}"
            self.session.send("DELETE", url, _UPLOAD_NEEDS)

    def link_to(self, attachment: Attachment) -> str:
        # Relative to the repository: the site's address as we reach it may not be the readers'.
        return f"[{attachment.name}]({attachment.url.removeprefix(self.site)})"

    def _asset(self, fields: Any, post: Post) -> Attachment:
        url = f"{self.site}/attachments/{fields['uuid']}"
        created = moment(fields.get("created_at"))
        return Attachment(fields["name"], url, post.author, created, post.id, fields["id"], fields["size"])

    def _links(self, post: Post, in_request: bool) -> list[Attachment]:
        """Links to files that were uploaded elsewhere on the site. Only a link's text gives the name."""
        site = rf"(?:{re.escape(self.site)}(?:/[\w.-]+/[\w.-]+)?)?"
        link = rf"(?<!!)\[([^\[\]\n]{{1,255}})\]\({site}/?attachments/([0-9a-f-]{{36}})\)"
        files = (
            linked_file(post, name, f"{self.site}/attachments/{uuid}") for name, uuid in re.findall(link, post.text)
        )
        return [replace(file, in_request=in_request) for file in files]
