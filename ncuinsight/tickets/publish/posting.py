"""Brings a ticket to one comment, one page and a link that works, from whatever state it is in."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct, field

from ncuinsight.errors import TrackerError
from ncuinsight.render.html import to_html
from ncuinsight.tickets.marker import Marker, digest_edition, marker_in
from ncuinsight.tickets.publish.comment import compose, page_elsewhere, page_missing
from ncuinsight.tickets.publish.page import attach_page, is_page, names_a_page
from ncuinsight.tickets.review import Review
from ncuinsight.tickets.trackers.failures import RateLimited, Refused, Unavailable
from ncuinsight.tickets.trackers.retry import with_retries
from ncuinsight.tickets.trackers.thread import Attachment, Post, Thread
from ncuinsight.tickets.trackers.tracker import Tracker, TrackerWithUploads

_GONE_OR_CHANGED = (404, 409)


class Publisher(Struct):
    """One run's work on one ticket.

    No tracker has a lock, so runs agree by rule: the oldest comment and the oldest page of the right name stay.
    The caller reads the ticket again after each change, so whichever run writes last also checks last.
    """

    tracker: Tracker
    key: str
    account: str
    warn: Callable[[str], None]
    page_url: str | None = None  # where the caller keeps the page, so that we need not attach it
    source_text: bool = True
    added: bool = False
    changed: bool = False
    fault: str = ""  # what went wrong, although the comment was written
    _written: bool = False
    _must_write: bool = False
    _upload_failure: str = ""
    _unlisted_pages: list[Attachment] = field(default_factory=list)
    _removals_tried: set[str] = field(default_factory=set)

    def find_comments(self, thread: Thread) -> list[Post]:
        """Those that have both our account and a marker, oldest first. The description is never ours to edit."""
        ours = (post for post in thread.posts[1:] if post.author == self.account and not post.in_review)
        return [post for post in ours if marker_in(post.text, self.tracker.markup)]

    def mend(self, thread: Thread, offered: str, get_review: Callable[[], Review]) -> bool:
        """Puts right what `thread` shows to be wrong, and says whether it must be read again.

        `offered` is the digest of its uploads. `get_review` downloads them, so it is called only where needed.
        """
        comment = self._find_comment(thread)
        if self.added and not comment:
            return False  # the tracker's list lags behind, and adding another would double it
        stored = marker_in(comment.text, self.tracker.markup) if comment else None
        if stored and stored.offered == offered and stored.read.endswith(digest_edition(self.source_text)):
            read = stored.read
        else:
            read = get_review().marker.read
        page = self._find_page(thread, read)
        in_step = comment and stored and stored.read == read and self._links_rightly(thread, comment, page)
        if self._must_write or not in_step:
            review = get_review()
            if stored and review.collection.lacks_files_of(stored):
                raise TrackerError(
                    "a file that the comment may rest on could not be downloaded or read, "
                    "so the comment was left as it is; if the file is gone for good, remove the link to it."
                )
            if (comment or review.has_news) and self._publish(thread, review, stored):
                return True
            page = self._find_page(thread, review.marker.read)
        return self._remove_surplus(thread, page)

    def _find_comment(self, thread: Thread) -> Post | None:
        return next(iter(self.find_comments(thread)), None)

    def _list_pages(self, thread: Thread) -> list[Attachment]:
        """Every page that we have put on the ticket, or link to there."""
        places = {None, *(comment.id for comment in self.find_comments(thread))}
        ours = [file for file in thread.attachments if file.author == self.account and file.post in places]
        pages: dict[str, Attachment] = {}
        for file in (*ours, *self._unlisted_pages):
            if is_page(file.name):
                pages.setdefault(file.url, file)
        return list(pages.values())

    def _find_page(self, thread: Thread, read: str) -> Attachment | None:
        """The page that should stay: the oldest made from these files that is still there."""
        if not (tracker := self._page_holder(thread)):
            return None
        comment = self._find_comment(thread)
        places = (None, comment.id if comment else None)
        fitting = [page for page in self._list_pages(thread) if read in page.name and page.post in places]
        return next((page for page in sorted(fitting, key=lambda page: page.serial) if tracker.holds(page)), None)

    def _page_holder(self, thread: Thread) -> TrackerWithUploads | None:
        """The tracker, if the page is to be attached there."""
        if isinstance(self.tracker, TrackerWithUploads) and not (self.page_url or thread.no_page_because):
            return self.tracker
        return None

    def _links_rightly(self, thread: Thread, comment: Post, page: Attachment | None) -> bool:
        if self.page_url:
            # Once ours has been written, another address is that of a later run.
            return self._written or any(f"{self.page_url}{end}" in comment.text for end in ")]|")
        if tracker := self._page_holder(thread):
            return page is not None and tracker.is_linked(page, comment.text)
        return not self._has_old_link(comment)

    def _has_old_link(self, comment: Post) -> bool:
        return names_a_page(comment.text) and not self._written  # after that, it can only be some user's file name

    def _publish(self, thread: Thread, review: Review, stored: Marker | None) -> bool:
        """Writes the comment, with a page if it is due one. False if there was nothing better to write."""
        tracker, comment = self.tracker, self._find_comment(thread)
        holder = self._page_holder(thread) if review.sections else None
        page_follows = holder and holder.uploads_to_comment and not comment
        page = None
        if holder and not page_follows:
            page = self._find_page(thread, review.marker.read) or self._attach(holder, thread, review)
        has_new_link = bool(page or (review.sections and self.page_url))
        says_the_same = comment and stored and stored.read == review.marker.read and not self._has_old_link(comment)
        if says_the_same and not (has_new_link or self._must_write):
            return False
        page_line = ""
        if holder and page:
            page_line = f"Full report: {holder.link_to(page)}"
        elif review.sections and not page_follows:  # the first text is the one that is sent by e-mail
            page_line = self._explain_page(thread)
        self._unlisted_pages += [old for old in self._list_pages(thread) if old.linked]  # their links are about to go
        self._write(comment, compose(review, tracker, page_line))
        return True

    def _explain_page(self, thread: Thread) -> str:
        if self.page_url:
            return page_elsewhere(self.page_url, self.tracker.markup)
        return page_missing(thread.no_page_because or self._upload_failure, self.tracker.markup)

    def _attach(self, tracker: TrackerWithUploads, thread: Thread, review: Review) -> Attachment | None:
        """A new page. If the upload fails, the comment goes without, unless waiting would save an earlier page."""
        if self._upload_failure:
            return None
        comment, read = self._find_comment(thread), review.marker.read

        def upload(name: str, content: bytes) -> Attachment:
            attempt = partial(tracker.upload, self.key, comment, name, content)
            return with_retries(attempt, landed=lambda: self._find_page(tracker.read(self.key), read))

        html = to_html(review.sections[0].results, source_text=self.source_text)
        try:
            page = attach_page(upload, html, read, packed=tracker.shows_html_as_text)
        except RateLimited:
            raise
        except TrackerError as error:
            had_page = any(map(tracker.holds, self._list_pages(thread)))
            if isinstance(error, Unavailable) and had_page:
                raise
            self._note_upload_failure(error, had_page)
            return None
        if page.linked:
            self._unlisted_pages.append(page)
        return page

    def _note_upload_failure(self, error: TrackerError, had_page: bool) -> None:
        """A refusal is how the tracker is set up, and no fault, unless it has taken a page before."""
        message = f"the page was not attached: {error}"
        if isinstance(error, Refused):
            self._upload_failure = f"the tracker refused it: {error.status}, {error.reason}"
        else:
            self._upload_failure = "the upload failed"
        if isinstance(error, Refused) and not had_page:
            self.warn(message)
        else:
            self.fault = message
        self._must_write = self.added  # a comment that awaited its page must now say why it has none

    def _write(self, comment: Post | None, text: str) -> None:
        if comment:
            try:
                self.tracker.edit_comment(self.key, comment, text)
            except Refused as refusal:
                if refusal.status not in _GONE_OR_CHANGED or comment in self.tracker.read(self.key).posts:
                    raise
                return
        else:
            attempt = partial(self.tracker.add_comment, self.key, text)
            author = with_retries(attempt, landed=lambda: self._find_comment(self.tracker.read(self.key))).author
            self.added = True
            if author and author != self.account:  # GitHub does not always tell an app its name
                self.warn(f"the token posts as {author}, which the tracker did not say beforehand.")
                self.account = author
        self.changed = self._written = True
        self._must_write = False

    def _remove_surplus(self, thread: Thread, kept: Attachment | None) -> bool:
        """Removes every other page and comment of ours, and says whether there was one."""
        tracker, removed = self.tracker, False
        if isinstance(tracker, TrackerWithUploads):
            for page in self._list_pages(thread):
                if kept and page.url == kept.url:
                    continue
                if self._remove(page.url, f"the page {page.name}", partial(tracker.delete_upload, self.key, page)):
                    removed = True
                    # Jira Cloud ties a link to one file of that name when the comment is written.
                    self._must_write |= kept is not None and tracker.link_to(page) == tracker.link_to(kept)
        for comment in self.find_comments(thread)[1:]:
            removed |= self._remove(comment.id, "a second comment", partial(tracker.delete_comment, self.key, comment))
        self.changed |= removed
        return removed

    def _remove(self, identity: str, name: str, delete: Callable[[], None]) -> bool:
        if identity in self._removals_tried:
            return False
        self._removals_tried.add(identity)
        try:
            delete()
        except Refused as refusal:
            if refusal.status != 404:  # which means that another run was quicker
                self.warn(f"{name} was not removed: {refusal}")
                return False
        return True
