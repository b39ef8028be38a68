"""Puts the web application together and serves it."""

import socket
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import DBAPIError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..core import Engine
from ..util.errors import DamagemapError, NotFoundError
from . import DEFAULT_PORT, STREET_TILES, api, assets
from .background import Refresher
from .guard import Guard, tile_origin, token_for

MAX_BODY_BYTES = 64 * 1024


def create_app(
    engine: Engine,
    event: str | None = None,
    *,
    token: str | None = None,
    street_tiles: str | None = STREET_TILES,
) -> FastAPI:
    """The map as an ASGI application. Without a token it answers only to loopback names."""
    site = api.AppState(engine, event, street_tiles, Refresher(engine.aggregate))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with site.refresher:
            yield

    app = FastAPI(
        title="damagemap",
        version=version("damagemap"),
        summary="Damage reports, their evidence, vector tiles and reviewers' verdicts.",
        description="If the server has a token, send `Authorization: Bearer TOKEN`.",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.site = site
    app.include_router(api.router)
    app.include_router(assets.router)
    app.mount("/static", StaticFiles(directory=assets.STATIC))
    for kind in (DamagemapError, DBAPIError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Guard, token, tile_origin(street_tiles))
    return app


def _explain(_: Request, error: Exception) -> Response:
    """Every error is one sentence under `detail`."""
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]!a}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)
    if isinstance(error, DBAPIError):
        cause = str(error.orig).partition("\n")[0]
        return JSONResponse({"detail": f"The database refused: {cause}"}, 503)
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 422)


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

    Any `host` but loopback needs a token, and gets a random one if none is given. Without `port`
    it takes the default one or, if that is in use, any free one.
    """
    token = token_for(host, token)
    app = create_app(engine, event, token=token, street_tiles=street_tiles)
    # A wrong name or an unreachable database should fail here, not in the browser.
    engine.events() if event is None else engine.event(event)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = _address(listener, token)
        print(f"The map is at {address}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:
            webbrowser.open(address)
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


def _address(listener: socket.socket, token: str | None) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}/" + (f"?token={token}" if token else "")
