"""What a ticket offers to read, in the order it came: attached files and pasted text."""

import re
from datetime import datetime, timedelta
from itertools import accumulate

from msgspec import Struct

from ncuinsight.loaders import looks_like_profile
from ncuinsight.model.run_labels import Side, side_of
from ncuinsight.tickets.intake.file_names import is_unrelated
from ncuinsight.tickets.intake.post_parser import Excerpt, code_blocks, labelled_parts, prose
from ncuinsight.tickets.marker import digest, marker_in
from ncuinsight.tickets.publish.page import is_page
from ncuinsight.tickets.trackers.thread import DESCRIPTION, Attachment, Audience, Post, Thread
from ncuinsight.tickets.trackers.tracker import Markup

_WORD_IN_A_SENTENCE = re.compile(r"\b(before|after|old|new) +(?=\w)", re.IGNORECASE)
_ONE_SITTING = timedelta(minutes=10)


class Paste(Struct, frozen=True):
    name: str
    text: str
    created: datetime
    post: str
    audience: Audience


Upload = Attachment | Paste


class Offer(Struct, frozen=True):
    """The uploads that all of a ticket's readers may see, and how many others there are, which only the log counts."""

    uploads: tuple[Upload, ...]
    withheld: int = 0

    def digest(self) -> str:
        """Changes just when there is something new to read or to say, and needs no download."""
        return digest([(one.name, one.text if isinstance(one, Paste) else one.url) for one in self.uploads])


def find_uploads(thread: Thread, markup: Markup) -> Offer:
    """Leaves out our own output, whichever account posted it, and what its name shows to be no profile."""
    ours = {post.id for post in thread.posts if marker_in(post.text, markup)}
    files: dict[str, Attachment] = {}
    for file in sorted(thread.attachments, key=lambda file: file.audience != "all"):
        if not (is_page(file.name) or is_unrelated(file.name) or (file.linked and file.post in ours)):
            files.setdefault(file.url, file)
    pastes = [paste for post in thread.posts if post.id not in ours for paste in _pastes(post, markup)]
    found: list[Upload] = [*pastes, *files.values()]
    shared = _by_arrival([upload for upload in found if upload.audience == "all"], thread)
    return Offer(tuple(shared), len(found) - len(shared))


def came_together(one: Upload, other: Upload) -> bool:
    """Files can be added to an old post, and on Jira they belong to none, so their times count too."""
    return one.post == other.post and abs(one.created - other.created) < _ONE_SITTING


def _by_arrival(uploads: list[Upload], thread: Thread) -> list[Upload]:
    """Within one second, files go by their numbers, and text comes after the files of earlier posts."""
    serials = {file.post: file.serial for file in sorted(thread.attachments, key=lambda file: file.serial)}
    earlier = accumulate((serials.get(post.id, 0) for post in thread.posts), max, initial=0)
    places = {post.id: (serial, place) for place, (post, serial) in enumerate(zip(thread.posts, earlier, strict=False))}

    def arrival(upload: Upload) -> tuple[datetime, int, int]:
        if isinstance(upload, Attachment) and not upload.linked:
            return upload.created, upload.serial, -1
        return upload.created, *places[upload.post or DESCRIPTION]

    return sorted(uploads, key=arrival)


def _pastes(post: Post, markup: Markup) -> list[Paste]:
    blocks = _profiles(code_blocks(post.text, markup)) or _profiles([Excerpt(prose(post.text, markup), "")])
    found = [part for block in blocks for part in _by_side(block)]
    sides = _sides([block.caption for block in found])
    names = [f"pasted text ({side})" if side else "pasted text" for side in sides]
    return [
        Paste(name, block.text, post.created, post.id, post.audience) for name, block in zip(names, found, strict=True)
    ]


def _profiles(blocks: list[Excerpt]) -> list[Excerpt]:
    return [block for block in blocks if looks_like_profile(block.text)]


def _by_side(block: Excerpt) -> list[Excerpt]:
    """One paste may hold both runs, each under its label, and in either order."""
    parts = _profiles(labelled_parts(block.text))
    if {side_of(part.caption) for part in parts} == {"before", "after"}:
        return parts
    return [block]


def _sides(captions: list[str]) -> list[Side | None]:
    """A sentence ("After profiling I get") names a side only where the post names the other one too."""
    sides = [side_of(caption.replace("/", " ")) for caption in captions]
    if {"before", "after"} <= set(sides):
        return sides
    return [side_of(_WORD_IN_A_SENTENCE.sub("", caption).replace("/", " ")) for caption in captions]
