"""What the flow asks of a tracker. An adapter holds one project; a ticket is named by a key within it."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal

import httpx

from ncuinsight.tickets.trackers.http import Credentials, Session
from ncuinsight.tickets.trackers.thread import Attachment, Post, Thread

Markup = Literal["markdown", "jira"]


class Tracker(ABC):
    title: ClassVar[str]
    example: ClassVar[str]  # a ticket's address
    read_needs: ClassVar[str]
    write_needs: ClassVar[str]
    comment_limit: ClassVar[int]  # characters
    write_gap_s: ClassVar[float] = 0.0
    markup: ClassVar[Markup] = "markdown"
    download_remedy: ClassVar[str] = "attach it again, or paste ncu's text output in a code block"
    signed_in_downloads = False  # may the token fetch a linked file whose readers the tracker does not tell?

    def __init__(self, client: httpx.Client, token: str | None, site: str, project: str) -> None:
        self.site = site  # the installation's root, with no final slash
        self.project = project
        self.session = Session(client, self._credentials(token) if token else None, self.write_gap_s)

    def _credentials(self, token: str) -> Credentials:
        return Credentials(f"Bearer {token}", (self.site,), (token,))

    @classmethod
    @abstractmethod
    def at(cls, url: httpx.URL, client: httpx.Client, token: str | None) -> tuple["Tracker", str | None] | None:
        """The project at an address and the ticket's key, if it names one. None for an address of another shape."""

    @abstractmethod
    def address_of(self, key: str) -> str:
        """The ticket's web page."""

    @abstractmethod
    def account(self) -> str:
        """The token's account, as `Post.author` gives it."""

    @abstractmethod
    def labelled(self, label: str) -> list[str]:
        """The keys of the open tickets that have the label."""

    @abstractmethod
    def read(self, key: str) -> Thread:
        """The whole ticket, with each post and file marked by who may see it."""

    @abstractmethod
    def add_comment(self, key: str, text: str) -> Post:
        """One try only: the caller looks before it repeats."""

    @abstractmethod
    def edit_comment(self, key: str, comment: Post, text: str) -> None: ...

    @abstractmethod
    def delete_comment(self, key: str, comment: Post) -> None: ...

    def download(self, attachment: Attachment, target: Path, limit: int) -> None:
        self.session.download(attachment.url, target, limit, self.read_needs)


class TrackerWithUploads(Tracker):
    """A tracker whose API takes files."""

    uploads_to_comment: ClassVar[bool] = False  # so the comment must exist first
    shows_html_as_text: ClassVar[bool] = False

    @abstractmethod
    def upload(self, key: str, comment: Post | None, name: str, content: bytes) -> Attachment:
        """One try only: the caller looks before it repeats."""

    @abstractmethod
    def delete_upload(self, key: str, attachment: Attachment) -> None: ...

    def holds(self, attachment: Attachment) -> bool:
        """Whether one of our own uploads is still there. A link alone does not show that."""
        return not attachment.linked

    @abstractmethod
    def link_to(self, attachment: Attachment) -> str:
        """Markup that links to one of our own uploads."""

    def is_linked(self, attachment: Attachment, text: str) -> bool:
        return self.link_to(attachment) in text


def site_of(url: httpx.URL, prefix: str = "") -> str:
    return f"{url.scheme}://{url.netloc.decode()}{prefix}"
