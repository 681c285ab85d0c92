"""When a request may be sent: again after a failure, and at all under a rate limit."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
from msgspec import Struct
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from ncuinsight.tickets.trackers.failures import RateLimited, Transient, Unavailable

T = TypeVar("T")

MOST_TRIES = 4
LONGEST_WAIT_S = 120.0
UNSTATED_LIMIT_WAIT_S = 60.0  # GitHub's rule for a limit that names no time; it doubles with each try
_LIMIT_WORDS = re.compile(r"rate limit|abuse detection", re.IGNORECASE)


class Pacer(Struct):
    """Holds a request back while the rate limit is spent, and keeps writes `write_gap_s` apart."""

    write_gap_s: float = 0.0
    _owed_s: float = 0.0
    _next_write: float = 0.0

    def wait_before(self, method: str) -> None:
        """Sleeps until the request may go."""
        wait_s = self._owed_s
        if method != "GET":
            wait_s = max(wait_s, self._next_write - time.time())
        if wait_s > 0:
            _sleep(wait_s, "the token's rate limit is spent")
        self._owed_s = 0.0

    def note_success(self, response: httpx.Response) -> None:
        self._owed_s = _seconds_until_reset(response) or 0.0
        if response.request.method != "GET":
            self._next_write = time.time() + self.write_gap_s


def raise_if_transient(response: httpx.Response, message: str) -> None:
    """Raises for a server error or a rate limit. GitHub's limits may be a 403 that only its words give away."""
    wait_s = _seconds_asked(response)
    limited = response.status_code == 429
    if response.status_code == 403:
        limited = wait_s is not None or bool(_LIMIT_WORDS.search(message))
    if limited or response.is_server_error:
        raise Transient(message, wait_s, limited=limited)


def with_retries(attempt: Callable[[], T], landed: Callable[[], T | None] | None = None) -> T:
    """Repeats `attempt` through transient failures.

    A request that creates something may have worked although its reply was lost. `landed` looks for its result
    before each repeat, and one that may still be under way is never repeated.
    """
    retrying = Retrying(
        retry=retry_if_exception(lambda error: isinstance(error, Transient) and not (landed and error.under_way)),
        stop=stop_after_attempt(MOST_TRIES),
        wait=_choose_wait,
        sleep=lambda seconds: _sleep(seconds, "the tracker is busy"),
        reraise=True,
    )
    try:
        return retrying(lambda: (landed and retrying.statistics["attempt_number"] > 1 and landed()) or attempt())
    except Transient as failure:
        if failure.limited or (failure.wait_s or 0.0) > LONGEST_WAIT_S:
            raise RateLimited(f"{failure}; try again later.") from None
        if landed and (result := landed()):
            return result
        raise Unavailable(f"{failure}; try again later.") from None


def _choose_wait(state: RetryCallState) -> float:
    """1, 2 and 4 seconds, or as long as the tracker asks."""
    back_off_s = 2.0 ** (state.attempt_number - 1)
    failure = state.outcome.exception() if state.outcome else None
    assert isinstance(failure, Transient)
    if failure.wait_s is not None:
        return max(failure.wait_s, back_off_s)
    return back_off_s * (UNSTATED_LIMIT_WAIT_S if failure.limited else 1)


def _sleep(seconds: float, cause: str) -> None:
    if seconds > LONGEST_WAIT_S:
        raise RateLimited(f"{cause}; the tracker asks for a pause, so try again in {seconds / 60:.0f} minutes.")
    time.sleep(seconds)


def _seconds_asked(response: httpx.Response) -> float | None:
    asked: str = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(asked) if asked.isdecimal() else parsedate_to_datetime(asked).timestamp() - time.time()
    return _seconds_until_reset(response)


def _seconds_until_reset(response: httpx.Response) -> float | None:
    """None unless this was the last request that GitHub's hourly limit allows."""
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return float(reset) - time.time()
    return None
