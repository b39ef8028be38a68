"""Calls a web service at its pace, tries again when that may help, and keeps keys out of errors."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, unquote, urlsplit

from damagemap.engine import DamagemapError, FeedError, parse_time

if TYPE_CHECKING:
    import httpx

Result = TypeVar("Result")

ATTEMPTS = 6
TIMEOUT_S = 30
LONGEST_BACKOFF_S = 320
# For a rate limit that does not say when it ends, and the most that one is believed to last.
RATE_LIMIT_WAIT_S = 60
LONGEST_WAIT_S = 24 * 3600
# As X, Mastodon and Bluesky spell them.
_LIMIT_HEADERS = ("x-rate-limit", "x-ratelimit", "ratelimit")

log = logging.getLogger(__name__)


class Unavailable(DamagemapError):
    """A failure that is likely to pass."""

    def __init__(self, message: str, wait_s: float | None = None) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class Refused(FeedError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Service:
    def __init__(self, name: str, url: str, pause_s: float) -> None:
        self.name = name
        self._url = url.rstrip("/")
        self._pause_s = pause_s
        self._secrets: set[str] = set()
        self._turn = Lock()
        self._next_call = 0.0

    def key(self, variable: str) -> str:
        """A key from the environment, which no message will show."""
        key = os.environ.get(variable, "").strip()
        if not key:
            raise FeedError(f"{self.name} needs a key: set {variable}.")
        if not (key.isascii() and key.isprintable()):
            raise FeedError(f"{variable} holds characters that no key has.")
        return self.secret(key)

    def secret(self, value: str) -> str:
        self._secrets.add(value)
        return value

    def scrubbed(self, message: object) -> str:
        """Services quote the request in their errors, key and all."""
        text = str(message)
        for secret in self._secrets:
            for spelling in (secret, unquote(secret), quote(secret, safe="")):
                text = text.replace(spelling, "***")
        return " ".join(text.split())[:300]

    def json(
        self, method: str, path: str, check: Callable[[Any], None] | None = None, **request: Any
    ) -> Any:
        """The reply's body. `check` raises for an error that comes with status 200."""

        def call() -> Any:
            response = self._read(method, self._url + path, **request)
            try:
                body = response.json()
            except (ValueError, RecursionError):
                raise Unavailable(f"{self.name}'s reply is not JSON") from None
            if check:
                check(body)
            return body

        return self._retried(call)

    def transfer(self, method: str, url: str, token: str, **request: Any) -> bytes:
        """Use a signed link that the service gave. The token goes along only to its own address."""
        own_token = token if url.startswith(f"{self._url}/") else None
        self.secret(urlsplit(url).query or url)
        return self._retried(lambda: self._read(method, url, token=own_token, **request).content)

    @contextmanager
    def lines(self, path: str, **request: Any) -> Iterator[Iterator[bytes]]:
        """The lines of a reply that does not end. A broken connection is `Unavailable`."""
        response = self._retried(lambda: self._send("GET", self._url + path, **request))
        with closing(response), self._network_faults():
            yield _split_lines(response.iter_bytes())

    def _retried(self, call: Callable[[], Result]) -> Result:
        import stamina

        def backoff(error: BaseException) -> bool | float:
            if not isinstance(error, Unavailable):
                return False
            log.warning("%s%s", error, f"; waiting {error.wait_s:.0f} s" if error.wait_s else "")
            return error.wait_s or True

        retry = stamina.retry(
            on=backoff,
            attempts=ATTEMPTS,
            timeout=None,
            wait_initial=5 * self._pause_s,
            wait_max=LONGEST_BACKOFF_S,
            wait_jitter=self._pause_s,
        )
        return retry(call)()

    def _read(self, method: str, url: str, **request: Any) -> "httpx.Response":
        with closing(self._send(method, url, **request)) as response, self._network_faults():
            response.read()
        return response

    def _send(self, method: str, url: str, token: str | None = None, **request: Any) -> Any:
        with self._turn:
            time.sleep(max(0, self._next_call - time.monotonic()))
            self._next_call = time.monotonic() + self._pause_s
        with self._network_faults():
            built = self._client.build_request(method, url, **request)
            if token:
                built.headers["Authorization"] = f"Bearer {token}"
            response = self._client.send(built, stream=True)
            if not response.is_success:
                response.read()
                raise self._error_of(response)
        if any(response.headers.get(f"{name}-remaining") == "0" for name in _LIMIT_HEADERS):
            self._next_call = time.monotonic() + _seconds_to_reset(response)
        return response

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        # Redirects stay unfollowed, so that a key goes to this service alone.
        return httpx.Client(
            timeout=TIMEOUT_S,
            headers={"User-Agent": "damagemap"},
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    @contextmanager
    def _network_faults(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except httpx.RequestError as error:
            cause = self.scrubbed(error) or type(error).__name__
            raise Unavailable(f"the connection to {self.name} failed: {cause}") from None

    def _error_of(self, response: "httpx.Response") -> DamagemapError:
        status = response.status_code
        is_page = "html" in response.headers.get("content-type", "")
        detail = self.scrubbed(response.reason_phrase if is_page else response.text)
        message = f"{self.name} answered {status} {detail}".strip()
        if status == 429 and "usage-capped" not in response.text:
            return Unavailable(f"{self.name}'s rate limit is reached", _seconds_to_reset(response))
        return Unavailable(message) if status >= 500 or status == 408 else Refused(message, status)


def _seconds_to_reset(response: "httpx.Response") -> float:
    headers = response.headers
    seconds: float = RATE_LIMIT_WAIT_S
    with suppress(ValueError):
        if (after := headers.get("retry-after", "")).isdigit():
            seconds = int(after)
        elif reset := after or next(
            filter(None, (headers.get(f"{name}-reset") for name in _LIMIT_HEADERS)), ""
        ):
            seconds = parse_time(reset).timestamp() - time.time()
    return min(max(seconds, 1), LONGEST_WAIT_S)


def _split_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """At line feeds only: a post may hold the other characters that Python ends lines at."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
