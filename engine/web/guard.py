"""Who may talk to the server, and what its pages may load."""

import hashlib
import re
import secrets
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..util.atomic import atomic_path
from ..util.errors import DamagemapError
from .error_page import error_response

TOKEN_FILE = "map-token"
# The page that asks for the token needs these.
_PUBLIC = ("/static/layout.css", "/static/parts.css")
_TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)
_TILE_SERVER = re.compile(r"(https?://[\w.:\[\]-]+)/\S*", re.ASCII)


def token_for(home: Path, given: str | None) -> str:
    """The given token, or else the home's own, which outlasts a restart so that open pages do."""
    if given is None:
        file = home / TOKEN_FILE
        if not file.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic_path(file) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(24))
        given = file.read_text().strip()
    if not _TOKEN.fullmatch(given):
        raise DamagemapError("A token is 16 to 200 letters, digits, dots, dashes or underscores.")
    return given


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

    def __init__(self, app: ASGIApp, token: str, tickets: set[str], tiles: str) -> None:
        """A ticket signs in once. `tiles` is the origin of the street tiles, if any."""
        self._app, self._token, self._tickets = app, token, tickets
        # Cookies ignore ports, so two servers on one machine need two names.
        self._cookie = f"damagemap_{hashlib.sha256(token.encode()).hexdigest()[:8]}"
        self._headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; "
                f"img-src 'self' data: blob: {tiles}; connect-src 'self' {tiles}; "
                "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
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
            return error_response(request, 403, "Other sites may not use this server.")
        path = request.url.path.removeprefix(request.scope.get("root_path", ""))
        offered = request.query_params.get("token", "").strip()
        if path == "/" and (self._is_token(offered) or offered in self._tickets):
            self._tickets.discard(offered)
            return self._sign_in(request)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        cookie = request.cookies.get(self._cookie, "")
        if path in _PUBLIC or self._is_token(bearer) or self._is_token(cookie):
            return None
        fault = (
            "That token is not this map's." if offered or bearer else "This map needs its token."
        )
        advice = "Open the whole link that “damagemap serve” printed."
        return error_response(request, 401, f"{fault} {advice}")

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self._token.encode())

    def _sign_in(self, request: Request) -> Response:
        """Move the token out of the address bar, into a cookie that scripts cannot read."""
        query = request.url.remove_query_params("token").query
        response = RedirectResponse(f"./?{query}" if query else "./", 303)
        response.set_cookie(self._cookie, self._token, httponly=True, secure=request.url.is_secure)
        return response


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False  # Someone followed a link here.
    # Browsers send this over HTTPS and to loopback, and it holds whatever a proxy does to `Host`.
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    hosts = (headers.get("host"), headers.get("x-forwarded-host"))
    return origin is not None and origin.partition("://")[2] not in hosts
