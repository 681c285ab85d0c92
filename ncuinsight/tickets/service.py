"""One ticket from start to end, the same on every tracker."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from msgspec import Struct

from ncuinsight.errors import TrackerError
from ncuinsight.model.quantities import counted
from ncuinsight.tickets.intake.collect import collect
from ncuinsight.tickets.intake.uploads import Offer, find_uploads
from ncuinsight.tickets.marker import digest_edition
from ncuinsight.tickets.publish.comment import compose, page_elsewhere
from ncuinsight.tickets.publish.posting import Publisher
from ncuinsight.tickets.review import Review, review
from ncuinsight.tickets.trackers.thread import Thread
from ncuinsight.tickets.trackers.tracker import Tracker

MOST_READINGS = 10  # of one ticket in one run; a first comment takes up to three


class Served(Struct, frozen=True):
    """What became of the comment. With a `fault`, it stands but is not all that it should be."""

    outcome: Literal["posted", "updated", "unchanged", "no profile"]
    fault: str = ""


class TicketService(Struct, frozen=True):
    """Serves the tickets of one project. `keep` receives each review, for a caller that saves the report."""

    tracker: Tracker
    largest_bytes: int
    warn: Callable[[str], None]
    keep: Callable[[Review], None] | None = None
    page_url: str | None = None
    source_text: bool = True
    unattended: bool = False  # so that its log may have more readers than a ticket

    def draft(self, key: str) -> tuple[Review, str | None]:
        """The review, and the comment if the ticket would get one. Writes nothing to the tracker."""
        _, offer = self._read(key, self.warn)
        reviewed = self._review(key, offer, discreet=False)
        page_line = ""
        if self.page_url and reviewed.sections:
            page_line = page_elsewhere(self.page_url, self.tracker.markup)
        return reviewed, compose(reviewed, self.tracker, page_line) if reviewed.has_news else None

    def post(self, key: str, account: str) -> Served:
        """Mends the ticket until a fresh reading shows nothing to mend, as uploads and other runs may come between."""
        publisher = Publisher(self.tracker, key, account, self.warn, self.page_url, self.source_text)
        warn_once = cache(self.warn)
        reviews: dict[str, Review] = {}

        def get_review(offer: Offer) -> Review:
            if offer.digest() not in reviews:
                reviews[offer.digest()] = self._review(
                    key, offer, discreet=self.unattended or bool(thread.no_page_because)
                )
            return reviews[offer.digest()]

        for _ in range(MOST_READINGS):
            thread, offer = self._read(key, warn_once)
            if self.keep:
                get_review(offer)
            if not publisher.mend(thread, offer.digest(), partial(get_review, offer)):
                download_fault = get_review(offer).fault if offer.digest() in reviews else ""
                return _summarise(publisher, thread, publisher.fault or download_fault)
        raise TrackerError("the ticket kept changing while it was answered; run again.")

    def _read(self, key: str, warn: Callable[[str], None]) -> tuple[Thread, Offer]:
        thread = self.tracker.read(key)
        offer = find_uploads(thread, self.tracker.markup)
        for warning in thread.warnings:
            warn(warning)
        if offer.withheld:
            warn(f"{key}: {offer.withheld} of its uploads left out, as not all of its readers are known to see them.")
        return thread, offer

    def _review(self, key: str, offer: Offer, *, discreet: bool) -> Review:
        edition = digest_edition(self.source_text)
        with TemporaryDirectory(prefix="ncuinsight-") as folder:
            reviewed = review(collect(self.tracker, offer, Path(folder), self.largest_bytes, edition))
        if discreet and reviewed.problems:
            self.warn(f"{key}: {counted(len(reviewed.problems), 'file')} not read; a run without --post says why.")
        for problem in () if discreet else reviewed.problems:
            self.warn(f"{problem.name}: {problem.cause}; {problem.remedy}.")
        if self.keep:
            self.keep(reviewed)
        return reviewed


def _summarise(publisher: Publisher, thread: Thread, fault: str) -> Served:
    if publisher.added:
        return Served("posted", fault)
    if not publisher.find_comments(thread):
        return Served("no profile", fault)
    return Served("updated" if publisher.changed else "unchanged", fault)
