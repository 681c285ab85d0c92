"""A ticket as plain data, the same from every tracker."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

DESCRIPTION = "description"

# Who may see an item, of those who will see our comment. Only what all of them may see is read.
Audience = Literal["all", "some", "unknown"]


class Post(Struct, frozen=True):
    """A comment, or the ticket's description under the id `DESCRIPTION`."""

    id: str
    author: str
    text: str
    created: datetime
    audience: Audience = "all"
    in_review: bool = False  # of a pull request, where our comment never is
    visibility: object = None  # Jira's restriction, which an edit must repeat


class Attachment(Struct, frozen=True):
    """An uploaded file. `url` is on the tracker and stands for one content: no tracker lets an upload change."""

    name: str
    url: str
    author: str
    created: datetime
    post: str | None = None  # None where files belong to the ticket as a whole
    serial: int = 0  # the tracker's number for it, which orders the uploads of one second
    size: int | None = None
    linked: bool = False  # known only from a link in the post's text
    audience: Audience = "all"
    in_request: bool = False  # linked from a pull request, whose readers on Gitea need not be those of the issues


class Thread(Struct, frozen=True):
    """The description, then the comments from oldest to newest, and every file in them."""

    posts: tuple[Post, ...]
    attachments: tuple[Attachment, ...]
    no_page_because: str = ""  # why no page may be attached to this ticket
    warnings: tuple[str, ...] = ()


def moment(timestamp: str | None) -> datetime:
    """Times only order the uploads, so without one the order of the thread will do."""
    try:
        parsed = datetime.fromisoformat(timestamp or "")
    except ValueError:
        parsed = datetime.min
    return parsed.replace(tzinfo=parsed.tzinfo or UTC)
