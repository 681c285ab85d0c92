"""Who may see a comment or a file on Jira, where a service desk's customers see less than its agents."""

from collections.abc import Sequence
from typing import Any

from ncuinsight.tickets.trackers.thread import Attachment, Audience, Post

_FILE_LINKS = (("^", "]"), ("^", "|"), ("!", "!"), ("!", "|"))  # around the name: [^a.csv], [text^a.csv], !a.csv!


def may_have_customers(project: Any) -> bool:
    """Any kind of project may, but for the two that are known to have none."""
    return (project or {}).get("projectTypeKey") not in ("software", "business")


def comment_audiences(comments: Sequence[Any], has_customers: bool) -> dict[str, Audience]:
    """By id, for comments given oldest first. A reply has no more readers than the comment that it is under."""
    audiences: dict[str, Audience] = {}
    for comment in comments:
        audience = _own_audience(comment, has_customers)
        if audience == "all" and (parent := comment.get("parentId")):
            audience = audiences.get(str(parent), "unknown")
        audiences[str(comment["id"])] = audience
    return audiences


def file_audience(
    file: Attachment, files: Sequence[Attachment], posts: Sequence[Post], has_customers: bool
) -> Audience:
    """Files belong to the issue, and posts show them by name, which need not be unique, or in ways that we cannot see.

    So wherever anything is hidden, a file is public only if public posts alone account for every file of its name.
    """
    if not has_customers and all(post.audience == "all" for post in posts):
        return "all"
    showing = [post for post in posts if shows_file(post.text, file.name)]
    if hidden := [post.audience for post in showing if post.audience != "all"]:
        return hidden[0]
    # Only its uploader's posts count: anyone can type the name of a file that they cannot see.
    shown = sum(post.author == file.author for post in showing)
    return "all" if shown >= sum(other.name == file.name for other in files) else "unknown"


def shows_file(text: str, name: str) -> bool:
    """In any of the forms for that: Cloud may give a comment back with another than it was written with."""
    return any(f"{mark}{name}{end}" in text for mark, end in _FILE_LINKS)


def _own_audience(comment: Any, has_customers: bool) -> Audience:
    """Cloud tells by `jsdPublic`, Data Center only by properties. With no property set, a comment is like ours."""
    if comment.get("visibility") or _is_internal(comment):
        return "some"
    if has_customers and comment.get("jsdPublic") is None and comment.get("properties") is None:
        return "unknown"
    return "all"


def _is_internal(comment: Any) -> bool:
    held = {each.get("key"): each.get("value") or {} for each in comment.get("properties") or ()}
    # Values are JSON that any client may have written, so "false" occurs beside false.
    internal = str(held.get("sd.public.comment", {"internal": False}).get("internal")).lower() != "false"
    barred = str(held.get("sd.allow.public.comment", {}).get("allow")).lower() == "false"
    return internal or barred or comment.get("jsdPublic") is False
