"""The Procrastinate queue that `run --workers` fills and `worker` drains."""

from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy
from pydantic import BaseModel
from sqlalchemy import select, text

from damagemap.models.tables import SCHEMA, queue_migrations

from ..util.errors import DamagemapError
from .connection import CONNECT_OPTIONS
from .transactions import run_verbatim, session_lock

try:
    import procrastinate
    from procrastinate.schema import SchemaManager
except ImportError as error:
    raise DamagemapError("Workers need an extra: pip install '.[worker]'.") from error

TASK = "analyze"
HEARTBEAT_S = 3
STALLED_AFTER_S = 20
# A pooler passes on no notifications, so workers poll.
POLL_S = 0.25
# Procrastinate names its tables without a schema, and a pooler keeps no setting past a transaction.
FIND_QUEUE = f"SET LOCAL search_path = {SCHEMA}"


class JobSpec(BaseModel):
    """What every batch of one run has in common."""

    run: str
    event: str
    fingerprint: str
    analyzers: list[str]
    profile: str | None
    offline: bool


class _Cursor(psycopg.Cursor[Any]):
    def execute(self, *arguments: Any, **options: Any) -> Any:
        if not self.connection.autocommit:
            super().execute(FIND_QUEUE)
        return super().execute(*arguments, **options)


class _AsyncCursor(psycopg.AsyncCursor[Any]):
    async def execute(self, *arguments: Any, **options: Any) -> Any:
        if not self.connection.autocommit:
            await super().execute(FIND_QUEUE)
        return await super().execute(*arguments, **options)


def open_queue(database: sqlalchemy.Engine, is_async: bool = False) -> procrastinate.App:
    _migrate(database)
    _, arguments = database.dialect.create_connect_args(database.url)
    settings = {**arguments, **CONNECT_OPTIONS}
    settings.pop("context", None)
    settings["cursor_factory"] = _AsyncCursor if is_async else _Cursor
    connector = procrastinate.PsycopgConnector(kwargs=settings, min_size=1, max_size=4)
    return procrastinate.App(connector=connector)


def _migrate(database: sqlalchemy.Engine) -> None:
    """Apply, in our schema, the installed Procrastinate's scripts that the database lacks."""
    scripts = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    with session_lock(database, "migrate"):
        with database.connect() as connection:
            applied = set(connection.scalars(select(queue_migrations.c.name)))
        for script in (script for script in scripts if script.name not in applied):
            with database.begin() as connection:
                connection.execute(text(FIND_QUEUE))
                run_verbatim(connection, script.read_text(encoding="utf-8"))
                connection.execute(queue_migrations.insert().values(name=script.name))
