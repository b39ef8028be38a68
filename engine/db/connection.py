"""Connecting to PostGIS, and saying in one sentence why that failed."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import psycopg
import sqlalchemy
import stamina
from sqlalchemy import URL
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.pool import ConnectionPoolEntry

from ..util.config import Config
from ..util.errors import DamagemapError
from .embedded import EmbeddedServer
from .transactions import run_verbatim

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RESTART_TIMEOUT_S = 60
# PostGIS may live in any schema, and a role named `damagemap` must not make ours the default.
SEARCH_PATH = """
SELECT concat_ws(',', 'public', (
    SELECT extnamespace::regnamespace FROM pg_extension
    WHERE extname = 'postgis' AND extnamespace::regnamespace::text <> 'public'
), 'pg_temp')
"""
SETTINGS = "SET {scope} jit = off; SET {scope} timezone = 'UTC'; SET {scope} search_path = {path}"
# Tables grow from nothing within one run, so a plan made early must not be kept. Nor can a pooler
# keep a prepared statement.
CONNECT_OPTIONS = {"connect_timeout": 10, "prepare_threshold": None}


def database_url(config: Config) -> URL:
    """The user's server, or else the embedded one, started."""
    if config.database_url is None:
        return EmbeddedServer(config.home).start()
    try:
        url = sqlalchemy.make_url(config.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = None
    # An `@` in the host is the rest of a password, which an error would go on to print.
    if url is None or not url.drivername.startswith("postgres") or "@" in (url.host or ""):
        raise DamagemapError(
            "Write the database as postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with %40 for an @ in the password."
        )
    return url.set(drivername="postgresql")


def connect(url: URL) -> sqlalchemy.Engine:
    """A pool of connections, one of which has been tried."""
    database = sqlalchemy.create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args=CONNECT_OPTIONS,
    )
    sqlalchemy.event.listen(database, "connect", _set_up_session, insert=True)
    sqlalchemy.event.listen(database, "begin", _set_up_transaction)
    try:
        for attempt in stamina.retry_context(_is_starting, None, RESTART_TIMEOUT_S):
            with attempt:
                database.connect().close()
    except DBAPIError as error:
        raise DamagemapError(_advice(url, str(error.orig))) from None
    return database


def retry_on_disconnect(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Repeat a whole transaction while the server is away."""
    return stamina.retry(on=_is_disconnected, attempts=None, timeout=RESTART_TIMEOUT_S)(work)


def is_pooled(connection: sqlalchemy.Connection) -> bool:
    """Whether a pooler such as PgBouncer may give each transaction another server session."""
    return "settings" in connection.info


def _set_up_session(connection: psycopg.Connection[Any], record: ConnectionPoolEntry) -> None:
    [(path, pid)] = connection.execute(f"{SEARCH_PATH}, pg_backend_pid()")
    # A pooler makes up the process id that it announces.
    if pid == connection.info.backend_pid:
        connection.execute(SETTINGS.format(scope="SESSION", path=path))
    else:
        record.info["settings"] = SETTINGS.format(scope="LOCAL", path=path)
    connection.commit()


def _set_up_transaction(connection: sqlalchemy.Connection) -> None:
    if is_pooled(connection):
        run_verbatim(connection, connection.info["settings"])


def _is_starting(error: BaseException) -> bool:
    return "the database system is" in str(error)


def _is_disconnected(error: BaseException) -> bool:
    cause = error.orig if isinstance(error, DBAPIError) else error
    # No code means no server; 08 is a broken connection and 57P a shutdown.
    return isinstance(cause, psycopg.OperationalError) and (cause.sqlstate or "08").startswith(
        ("08", "57P")
    )


def _advice(url: URL, message: str) -> str:
    server = f"{url.host or 'this machine'}:{url.port or 5432}"
    if "password" in message:
        return f"The database at {server} refused {url.username!r}: check the name and password."
    if "FATAL:" in message:
        refusal = message.partition("FATAL:")[2].strip().splitlines()[0]
        return f"The database at {server} answered '{refusal}': check the URL, or ask its owner."
    return f"No database answers at {server}: check the host and port, and that it is running."
