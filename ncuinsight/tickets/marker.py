"""The line by which we know our comment. It is stored on tickets: every later release must read it."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from ncuinsight.tickets.intake.post_parser import prose
from ncuinsight.tickets.trackers.tracker import Markup

UNSETTLED = "0"
FILE_DIGITS = 8  # of the 12 in `read`; the rest stand for the code and options that made the answer

# Jira has no hidden text that survives Cloud's editor, so the marker shows there, in grey.
_FORMS = {"markdown": "<!-- {} -->", "jira": "{{color:#97a0af}}{}{{color}}"}
_LINE = re.compile(
    r"^(?:<!-- |\{color:#\w+\})ncuinsight\.v(?P<version>\d+)\.(?P<fields>\S*?)(?: -->|\{color\})[ \t]*$", re.MULTILINE
)


class Marker(Struct, frozen=True):
    """Digests of what the ticket offered, and of what was read from that.

    While a file is to be tried again, `offered` is `UNSETTLED` and a digest of those that failed, so it fits no offer.
    """

    offered: str = UNSETTLED
    read: str = UNSETTLED

    def written(self, markup: Markup) -> str:
        return _FORMS[markup].format(f"ncuinsight.v1.{self.offered}.{self.read}")


def marker_in(text: str, markup: Markup) -> Marker | None:
    """A post's own marker, not one that it quotes. That of an unknown version still marks the comment."""
    if "ncuinsight.v" not in text or not (match := _LINE.search(prose(text, markup))):
        return None
    fields = match["fields"].split(".")
    if match["version"] == "1" and len(fields) == 2:
        return Marker(*fields)
    return Marker()


@cache
def digest_edition(source_text: bool) -> str:
    """Changes with any upgrade, even one from a branch whose version number stays, and with --no-source."""
    files = sorted(path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".json"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return digest([code, source_text])[FILE_DIGITS:]


def digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]
