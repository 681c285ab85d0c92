"""Every request to a tracker: who gets the token, and what a refusal tells the user."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from ncuinsight.errors import TrackerError
from ncuinsight.sanitise import clip, printable
from ncuinsight.tickets.trackers.failures import Refused, Transient
from ncuinsight.tickets.trackers.redirects import origin_of, redirect_target
from ncuinsight.tickets.trackers.replies import (
    Reply,
    describe,
    is_list_of_objects,
    is_web_page,
    mask_uploads,
    read_chunks,
    read_object,
    read_reply,
)
from ncuinsight.tickets.trackers.retry import Pacer, raise_if_transient, with_retries

MOST_REDIRECTS = 5

Query = Mapping[str, str | int]


@dataclass(frozen=True, slots=True)
class Credentials:
    """The Authorization header, the addresses whose origins may see it, and what messages must never show."""

    header: str = field(repr=False)
    addresses: tuple[str, ...]
    secrets: tuple[str, ...] = field(repr=False)


class Session:
    """Requests to one tracker. `needs` is always the permission to name if the request is refused."""

    def __init__(self, client: httpx.Client, credentials: Credentials | None = None, write_gap_s: float = 0) -> None:
        self._pacer = Pacer(write_gap_s)
        self._client = client
        self._credentials = credentials
        self.has_token = credentials is not None

    def get(self, url: str, needs: str, query: Query | None = None) -> Any:
        """The JSON object at an address."""
        data = self.send("GET", url, needs, params=query).data
        if not isinstance(data, dict):
            raise TrackerError(f"GET {url} did not give an object; check the address and --tracker.")
        return data

    def pages(self, url: str, needs: str, query: Query) -> Iterator[Any]:
        """The items of every page. Only the query of a next-page link is used: its host is not ours to trust."""
        seen = set()
        page: httpx.QueryParams | None = httpx.QueryParams(query)
        while page is not None and page not in seen:
            seen.add(page)
            reply = self.send("GET", url, needs, params=page)
            # Gitea writes some empty lists as null. An empty body is none: the ticket would seem to be bare.
            if reply.data is not None and not is_list_of_objects(reply.data):
                raise TrackerError(f"GET {url} did not give a list; check the address and --tracker.")
            yield from reply.data or ()
            page = reply.next_page if reply.data else None

    def send(self, method: str, url: str, needs: str, **content: Any) -> Reply:
        """A request that is safe to repeat."""
        return with_retries(lambda: self.send_once(method, url, needs, **content))

    def send_once(self, method: str, url: str, needs: str, **content: Any) -> Reply:
        """One try, for `with_retries`. `content` is httpx's params, json, files or headers."""
        with self._open(method, httpx.URL(url), needs, content) as response:
            return read_reply(response)

    def download(self, url: str, target: Path, limit: int, needs: str, *, signed_in: bool = True) -> None:
        """Write at most `limit` bytes to `target`."""

        def attempt() -> None:
            content = {"headers": {"Accept": "*/*", "Accept-Encoding": "identity"}}
            with self._open("GET", httpx.URL(url), needs, content, signed_in=signed_in, storage=True) as response:
                if is_web_page(response):
                    raise self._refusal(response, 401, "a web page came instead of the file", needs)
                with target.open("wb") as file:
                    file.writelines(read_chunks(response, limit))

        with_retries(attempt)

    def exists(self, url: str, needs: str) -> bool:
        """Whether a file is there. Its content is not read."""

        def attempt() -> bool:
            with self._open("GET", httpx.URL(url), needs, {"headers": {"Accept": "*/*"}}, storage=True):
                return True

        try:
            return with_retries(attempt)
        except Refused as refusal:
            if refusal.status != 404:
                raise
        return False

    def probe(self, url: str) -> tuple[int, Mapping[str, Any]]:
        """The status and JSON object at an address, asked without the token: it may not be a tracker's."""

        def attempt() -> tuple[int, Mapping[str, Any]]:
            request = self._request("GET", httpx.URL(url), {}, signed_in=False)
            with self._stream(request) as response:
                fields = read_object(response)
                self._check_failure(response, fields)
                return response.status_code, fields

        return with_retries(attempt)

    @contextmanager
    def _open(
        self,
        method: str,
        url: httpx.URL,
        needs: str,
        content: Mapping[str, Any],
        *,
        signed_in: bool = True,
        storage: bool = False,
    ) -> Iterator[httpx.Response]:
        """The successful response at the end of the redirects. Only `storage` lets them leave the tracker."""
        home = origin_of(url)
        self._pacer.wait_before(method)
        for _ in range(MOST_REDIRECTS + 1):
            with self._stream(self._request(method, url, content, signed_in=signed_in)) as response:
                if not response.has_redirect_location:
                    if not response.is_success:
                        reason = self._check_failure(response, read_object(response))
                        raise self._refusal(response, response.status_code, reason, needs)
                    self._pacer.note_success(response)
                    yield response
                    return
                url = redirect_target(response, home, storage)
                signed_in = signed_in and origin_of(url) == home
                content = {key: value for key, value in content.items() if key != "params"}
        raise TrackerError(f"{describe(response.request)} redirects without end; check the address.")

    def _request(self, method: str, url: httpx.URL, content: Mapping[str, Any], *, signed_in: bool) -> httpx.Request:
        # Not built by the client, which would add cookies; they are shared between the ports of a host.
        headers = {"Accept": "application/json", "User-Agent": "ncuinsight", **content.get("headers", {})}
        if signed_in and self._credentials and origin_of(url) in map(origin_of, self._credentials.addresses):
            headers["Authorization"] = self._credentials.header
        extensions = {"timeout": self._client.timeout.as_dict()}
        return httpx.Request(method, url, **{**content, "headers": headers}, extensions=extensions)

    @contextmanager
    def _stream(self, request: httpx.Request) -> Iterator[httpx.Response]:
        try:
            with closing(self._client.send(request, stream=True, follow_redirects=False)) as response:
                yield response
        except httpx.TimeoutException as error:
            under_way = isinstance(error, httpx.ReadTimeout)
            raise Transient(f"{describe(request)} timed out", under_way=under_way) from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            message = f"{describe(request)} failed ({self._clean(str(error))})"
            if "CERTIFICATE_VERIFY_FAILED" in message:
                raise TrackerError(f"{message}; set SSL_CERT_FILE to your organisation's certificates.") from None
            raise Transient(message) from None

    def _check_failure(self, response: httpx.Response, fields: Mapping[str, Any]) -> str:
        """Raises if the response is a failure that may pass; otherwise gives the tracker's words for it."""
        said = fields.get("message") or fields.get("errorMessages") or fields.get("error") or response.reason_phrase
        reason = self._clean(" ".join(map(str, said)) if isinstance(said, list) else str(said))
        raise_if_transient(response, f"{describe(response.request)} answered {response.status_code} ({reason})")
        return reason

    def _refusal(self, response: httpx.Response, status: int, reason: str, needs: str) -> Refused:
        token = "the token" if self._credentials else "a token, in NCUINSIGHT_TOKEN,"
        advice = {
            401: f"the token is missing, wrong or expired: NCUINSIGHT_TOKEN needs {needs}",
            403: f"{token} needs {needs}",
            404: f"either it does not exist, or it is private and {token} needs {needs}",
        }.get(status, "check the address and the tracker's limits")
        return Refused(f"{describe(response.request)} answered {status} ({reason}); {advice}.", status, reason)

    def _clean(self, text: str) -> str:
        """Another program's words, as one short line. Some servers repeat a token that they reject."""
        for secret in self._credentials.secrets if self._credentials else ():
            text = text.replace(secret, "[token]")
        return clip(" ".join(mask_uploads(printable(text)).split()), 200)
