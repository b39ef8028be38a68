"""Puts the web application together and serves it."""

import secrets
import socket
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from ipaddress import ip_address
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from psycopg.errors import InsufficientPrivilege
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..core import Engine
from ..queries.overview import newest_event
from ..queries.reviews import ConflictError
from ..util.errors import DamagemapError, NotFoundError
from . import DEFAULT_PORT, STREET_TILES, api, assets, posts_api
from .background import Upkeep
from .error_page import error_response
from .guard import Guard, tile_origin, token_for
from .state import AppState

MAX_BODY_BYTES = 64 * 1024
_STATUSES: dict[type, int] = {NotFoundError: 404, ConflictError: 409}


def create_app(
    engine: Engine,
    event: str | None = None,
    *,
    token: str | None = None,
    street_tiles: str | None = STREET_TILES,
) -> FastAPI:
    """The map as an ASGI application. Its token, by default the home's, is `app.state.token`."""
    site = AppState(engine, event, street_tiles, Upkeep(engine))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with site.upkeep:
            yield

    app = FastAPI(
        title="damagemap",
        version=version("damagemap"),
        summary="Damage reports, their evidence, vector tiles and reviewers' verdicts.",
        description="Send `Authorization: Bearer TOKEN`, with the token of the printed link.",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.site = site
    app.state.token = token_for(engine.config.home, token)
    app.state.tickets = set()
    app.include_router(api.router)
    app.include_router(posts_api.router)
    app.include_router(assets.router)
    app.mount("/static", StaticFiles(directory=assets.STATIC))
    for kind in (DamagemapError, DBAPIError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Guard, app.state.token, app.state.tickets, tile_origin(street_tiles))
    return app


def _explain(request: Request, error: Exception) -> Response:
    sentence = str(error)
    status = _STATUSES.get(type(error), 422)
    if isinstance(error, RequestValidationError):
        sentence = "; ".join(f"{fault['loc'][-1]!a}: {fault['msg']}" for fault in error.errors())
    elif isinstance(error, HTTPException):
        status = error.status_code
        sentence = "There is nothing at this address." if status == 404 else error.detail
    elif isinstance(error, DBAPIError):
        status = 403 if isinstance(error.orig, InsufficientPrivilege) else 503
        sentence = "The database refused: " + str(error.orig).partition("\n")[0] + "."
        if error.connection_invalidated or not getattr(error.orig, "sqlstate", None):
            sentence = "The database does not answer."
    return error_response(request, status, sentence)


def serve(
    engine: Engine,
    event: str | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    token: str | None = None,
    street_tiles: str | None = STREET_TILES,
    open_browser: bool = False,
) -> None:
    """Print the map's address and serve it until interrupted.

    Without `port` it takes the default one or, if that is in use, any free one.
    """
    app = create_app(engine, event, token=token, street_tiles=street_tiles)
    # A wrong name or an unreachable database should fail here, not in the browser.
    event = engine.event(event).name if event else app.state.site.ask(newest_event)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = _address(listener, event, app.state.token)
        print(f"The map is at {address}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:
            # Other users can read a browser's command line, so its token works only once.
            app.state.tickets.add(ticket := secrets.token_urlsafe(24))
            webbrowser.open(_address(listener, event, ticket))
        # No access log: the first request's address holds the token.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int | None) -> socket.socket:
    listener = _bind(host, port)
    # asyncio skips this for a socket that it did not make, and small answers then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bind(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        place = f"{host}, port {port}" if port else host
        raise DamagemapError(f"Cannot listen on {place}: {error.strerror}.") from error


def _address(listener: socket.socket, event: str | None, token: str) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    query = ({"event": event} if event else {}) | {"token": token}
    return f"http://{host}:{port}/?{urlencode(query)}"
