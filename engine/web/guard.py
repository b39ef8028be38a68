"""Who may talk to the server, and what its pages may load."""

import hashlib
import re
import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..util.errors import DamagemapError

_TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)
_TILE_SERVER = re.compile(r"(https?://[\w.:\[\]-]+)/\S*", re.ASCII)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_for(host: str, token: str | None) -> str | None:
    """The given token. Without one, any address that others can reach gets a random one."""
    if token is None:
        return None if is_loopback(host) else secrets.token_urlsafe(24)
    if not _TOKEN.fullmatch(token):
        raise DamagemapError("A token is 16 to 200 letters, digits, dots, dashes or underscores.")
    return token


def tile_origin(template: str | None) -> str:
    if template is None:
        return ""
    match = _TILE_SERVER.fullmatch(template)
    if not match or not all(part in template for part in ("{z}", "{x}", "{y}")):
        raise DamagemapError(
            f"Street tiles need an address like https://host/{{z}}/{{x}}/{{y}}.png, not {template}"
        )
    return match[1]


class Guard:
    """Middleware that turns away other sites and strangers, and sets the security headers."""

    def __init__(self, app: ASGIApp, token: str | None, tiles: str) -> None:
        """`tiles` is the origin of the street tiles, if any."""
        self._app, self._token = app, token
        # Cookies ignore ports, so two servers on one machine need two names.
        self._cookie = f"damagemap_{hashlib.sha256((token or '').encode()).hexdigest()[:8]}"
        self._headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; "
                f"img-src 'self' data: blob: {tiles}; connect-src 'self' {tiles}; "
                "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
            ),
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "strict-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                # A purged post must not live on in a browser's cache.
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        answer = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        if _is_from_another_site(request):
            return _refusal(403, "Other sites may not use this server.")
        if self._token is None:
            # Another site can point a name of its own at this machine.
            if not is_loopback(_host_name(request)):
                return _refusal(403, "Without a token, this server answers only to localhost.")
            return None
        if request.url.path == "/" and self._is_token(request.query_params.get("token", "")):
            return self._sign_in(request, self._token)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie, "")):
            return None
        return _refusal(401, "Open the whole link that `damagemap serve` printed, with its token.")

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), (self._token or "").encode())

    def _sign_in(self, request: Request, token: str) -> Response:
        """Move the token out of the address bar, into a cookie that scripts cannot read."""
        query = request.url.remove_query_params("token").query
        response = RedirectResponse(f"./?{query}" if query else "./", 303)
        response.set_cookie(self._cookie, token, httponly=True, secure=request.url.is_secure)
        return response


def _host_name(request: Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False  # Someone followed a link here.
    if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return True
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
