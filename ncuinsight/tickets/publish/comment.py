"""The comment: the news, the report, our notes on the files, the page, and the marker."""

from ncuinsight import defaults
from ncuinsight.render import jira, markdown
from ncuinsight.render.comment import TITLE, fit_comment
from ncuinsight.render.document import Code, Paragraph
from ncuinsight.tickets.publish.footer import Footer
from ncuinsight.tickets.publish.opening import write_opening
from ncuinsight.tickets.review import Review
from ncuinsight.tickets.trackers.tracker import Markup, Tracker

_LIST_LENGTHS = (25, 5, 1)
_WRITERS = {"markdown": markdown.write, "jira": jira.write}
_MAKE_PAGE = Code("ncuinsight ticket URL -o report.html")


def compose(review: Review, tracker: Tracker, page_line: str) -> str:
    """`page_line` is markup; all else is escaped here."""
    write = _WRITERS[tracker.markup]
    for most in _LIST_LENGTHS:
        opening, notes = list(write_opening(review, most)), write(Footer(review, most).blocks())
        if len(write(opening) + notes) < min(defaults.COMMENT_CHARACTERS, tracker.comment_limit) // 2:
            break
    ending = [notes, page_line, review.marker.written(tracker.markup)]
    room = min(defaults.COMMENT_CHARACTERS, tracker.comment_limit - sum(len(part) + 2 for part in ending))
    if review.sections:
        report = fit_comment(review.sections[0].results, write, private=False, limit=room, opening=opening)
    else:
        text = (
            "No profile on this ticket could be read." if review.has_news else "This ticket no longer holds a profile."
        )
        report = write([TITLE, Paragraph([text]), *opening])
    return "\n\n".join(part.strip() for part in [report, *ending] if part.strip())


def page_elsewhere(url: str, markup: Markup) -> str:
    """The line for a page that the caller keeps, perhaps not for ever."""
    write = _WRITERS[markup]
    link = f"[open it|{url}]" if markup == "jira" else f"[open it]({url})"
    return f"Full report: {link}. {write([Paragraph(['If that has expired, run', _MAKE_PAGE])])}"


def page_missing(reason: str, markup: Markup) -> str:
    write = _WRITERS[markup]
    why = f" ({reason})" if reason else ""
    return write([Paragraph([f"The full report is not attached{why}. To make it, run", _MAKE_PAGE])])
