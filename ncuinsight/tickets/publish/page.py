"""The HTML report as an attachment."""

import io
import re
import zipfile
from collections.abc import Callable

from ncuinsight.tickets.trackers.failures import Refused
from ncuinsight.tickets.trackers.thread import Attachment

# Stored on tickets, like the marker: later releases must know these names for their own.
_NAME = re.compile(r"ncuinsight-report-[0-9a-f]{12}\.(html|zip)")
_TYPE_OR_SIZE_REFUSED = (400, 413, 415, 422)


def is_page(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def names_a_page(text: str) -> bool:
    return bool(_NAME.search(text))


def attach_page(upload: Callable[[str, bytes], Attachment], html: str, digest: str, *, packed: bool) -> Attachment:
    """Uploads the page: as a zip if `packed`, or where HTML is refused."""
    stem, content = f"ncuinsight-report-{digest}", html.encode(errors="replace")
    if not packed:
        try:
            return upload(f"{stem}.html", content)
        except Refused as refusal:
            if refusal.status not in _TYPE_OR_SIZE_REFUSED:
                raise
    return upload(f"{stem}.zip", _zip(f"{stem}.html", content))


def _zip(name: str, content: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()
