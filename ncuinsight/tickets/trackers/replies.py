"""Reads a tracker's responses, within bounds on their size and time."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import httpx
from msgspec import Struct

from ncuinsight.errors import TrackerError
from ncuinsight.tickets.trackers.failures import TooLarge

MEGABYTE = 1_000_000
LARGEST_REPLY = 64 * MEGABYTE
LONGEST_TRANSFER_S = 900.0
# Whoever knows this part of an upload's address on GitLab or Gitea may be able to download it.
_UPLOAD_SECRET = re.compile(r"/[0-9a-f-]{32,}(?:/\S*)?")


class Reply(Struct, frozen=True):
    data: Any
    next_page: httpx.QueryParams | None = None


class _Fields(dict[str, Any]):
    """A JSON object whose missing field is the tracker's failure, not a crash of ours."""

    def __missing__(self, key: str) -> NoReturn:
        raise TrackerError(f"the tracker's reply has no field {key!r}; check the address and --tracker.")


def is_list_of_objects(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(item, dict) for item in data)


def describe(request: httpx.Request) -> str:
    """The request, fit for a public log: without its query, which holds the signature of a storage address."""
    return mask_uploads(f"{request.method} {request.url.copy_with(query=None, fragment=None, userinfo=b'')}")


def mask_uploads(text: str) -> str:
    return _UPLOAD_SECRET.sub("/…", text)


def read_reply(response: httpx.Response) -> Reply:
    body = b"".join(read_chunks(response, LARGEST_REPLY))
    try:
        return Reply(json.loads(body or b"{}", object_hook=_Fields), _next_page(response))
    except ValueError:
        raise TrackerError(
            f"{describe(response.request)} did not give JSON; check the address and --tracker, "
            "and that no sign-in page stands before the API."
        ) from None


def is_web_page(response: httpx.Response) -> bool:
    """Whether a download ended at a sign-in page. Pages themselves are never asked for."""
    headers = response.headers
    return headers.get("content-type", "").startswith("text/html") and "content-disposition" not in headers


def read_chunks(response: httpx.Response, limit: int) -> Iterator[bytes]:
    too_large = TooLarge(f"{describe(response.request)} gives more than {limit / MEGABYTE:g} MB.")
    announced = response.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise too_large
    deadline, size = time.monotonic() + LONGEST_TRANSFER_S, 0
    for chunk in response.iter_bytes():
        size += len(chunk)
        if size > limit:
            raise too_large
        if time.monotonic() > deadline:
            raise TrackerError(f"{describe(response.request)} is too slow; try again later.")
        yield chunk


def read_object(response: httpx.Response) -> Mapping[str, Any]:
    """The JSON object of a response that need not hold one, such as an error."""
    try:
        data = json.loads(b"".join(read_chunks(response, MEGABYTE)))
    except (ValueError, TooLarge):
        return {}
    return data if isinstance(data, dict) else {}


def _next_page(response: httpx.Response) -> httpx.QueryParams | None:
    asked = response.request.url.params
    if link := response.links.get("next"):
        return asked.merge(httpx.URL(link["url"]).params)
    if number := response.headers.get("x-next-page"):
        return asked.set("page", number)
    return None
