"""Downloads photos from links that strangers wrote."""

import socket
import time
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

import httpx
import stamina

from ..util.errors import PhotoError
from ..util.http import is_retryable
from ..util.limits import check_size

TIMEOUT_S = 10
DEADLINE_S = 60
MAX_REDIRECTS = 5
# IPv6 addresses whose last 32 bits are an IPv4 address that a gateway will reach.
IPV4_CARRIERS = [ip_network(network) for network in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]

# Of the download on this thread, since a connection outlives the download that opened it.
_deadline: ContextVar[float] = ContextVar("deadline")


class TransientPhotoError(PhotoError):
    """A later run may do better."""


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address) and any(parsed in each for each in IPV4_CARRIERS):
        parsed = ip_address(int(parsed) & 0xFFFFFFFF)
    return parsed.is_global and not parsed.is_multicast


class Fetcher:
    """Safe to share between threads."""

    def __init__(self, allow_private_hosts: bool) -> None:
        self._client = httpx.Client(
            timeout=TIMEOUT_S,
            headers={"User-Agent": "damagemap", "Accept-Encoding": "identity"},
            event_hooks={"request": [] if allow_private_hosts else [_guard]},
        )

    def fetch(self, url: str) -> bytes:
        _deadline.set(time.monotonic() + DEADLINE_S)
        try:
            return self._download(url)
        except httpx.HTTPStatusError as error:
            kind = TransientPhotoError if is_retryable(error) else PhotoError
            raise kind(f"the server answered {error.response.status_code}") from error
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            kind = TransientPhotoError if is_retryable(error) else PhotoError
            raise kind(f"{type(error).__name__}: {error}") from error

    def close(self) -> None:
        self._client.close()

    @stamina.retry(on=is_retryable, attempts=3, wait_initial=0.2, timeout=30)
    def _download(self, url: str) -> bytes:
        request = self._client.build_request("GET", url, extensions={"trace": _limit_reads})
        # httpx would read each redirect's whole body, however long.
        for _ in range(MAX_REDIRECTS + 1):
            with closing(self._client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return _body(response.raise_for_status())
                request = response.next_request
        raise PhotoError(f"more than {MAX_REDIRECTS} redirects")


def _body(response: httpx.Response) -> bytes:
    check_size(int(response.headers.get("Content-Length", 0)))
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        check_size(len(body))
    if body[:1000].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise TransientPhotoError("a web page, such as a network's login page, and not a photo")
    return bytes(body)


def _limit_reads(step: str, details: dict[str, Any]) -> None:
    """httpx limits each read, but not their number: even headers can come a byte at a time."""
    if step.endswith((".connect_tcp.complete", ".start_tls.complete")):
        stream = details["return_value"]
        stream.read = partial(_read_in_time, stream.read)


def _read_in_time(read: Callable[[int, float], bytes], max_bytes: int, timeout: float) -> bytes:
    if time.monotonic() > _deadline.get():
        raise TransientPhotoError(f"took more than {DEADLINE_S} s")
    return read(max_bytes, timeout)


def _guard(request: httpx.Request) -> None:
    """Check the name's addresses, then the one connected to, as DNS may answer differently."""
    host = request.url.raw_host.decode()
    for *_, address in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
        _refuse_private(host, str(address[0]))
    direct = False

    def trace(step: str, details: dict[str, Any]) -> None:
        nonlocal direct
        _limit_reads(step, details)
        if step == "connection.connect_tcp.started":
            # The user's own proxy may well be private.
            direct = details["host"] == host
        elif step == "connection.connect_tcp.complete" and direct:
            stream = details["return_value"]
            peer = stream.get_extra_info("server_addr")[0]
            if not is_public(peer):
                stream.close()
            _refuse_private(host, peer)

    request.extensions = {**request.extensions, "trace": trace}


def _refuse_private(host: str, address: str) -> None:
    if not is_public(address):
        raise TransientPhotoError(f"{host} is a private address; --allow-private-hosts permits it")
