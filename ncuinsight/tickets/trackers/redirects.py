"""Which redirects are followed."""

import httpx

from ncuinsight.errors import TrackerError
from ncuinsight.tickets.trackers.replies import describe, mask_uploads

Origin = tuple[str, str, int | None]


def origin_of(url: httpx.URL | str) -> Origin:
    url = httpx.URL(url)
    return url.scheme, url.host, url.port


def redirect_target(response: httpx.Response, home: Origin, storage: bool) -> httpx.URL:
    """Where a redirect leads. Raises if that is away from `home`, unless `storage` allows a file store."""
    source = response.request.url
    target = source.join(response.headers["location"])
    if response.request.method != "GET" and response.status_code not in (307, 308):
        allowed = False
    elif origin_of(target) == origin_of(source):
        allowed = True
    else:
        # The tracker may hand a download to its file store, and that to its own network, but no further.
        handed_on = origin_of(source) == home or _same_domain(source.host, target.host)
        allowed = storage and handed_on and target.scheme in ("https", source.scheme)
    if not allowed or target.userinfo:
        shown = mask_uploads(f"{target.scheme}://{target.netloc.decode()}{target.path}")
        raise TrackerError(
            f"{describe(response.request)} redirects to {shown}, "
            "which is not followed; if the project has moved, give its new address."
        )
    return target


def _same_domain(one: str, other: str) -> bool:
    return one[-1:].isalpha() and "." in one and one.split(".")[-2:] == other.split(".")[-2:]
