"""The Procrastinate queue that `run --workers` fills and `worker` drains."""

from pathlib import Path
from typing import Any

import sqlalchemy
from pydantic import BaseModel
from sqlalchemy import select, text

from damagemap.models.tables import SCHEMA, queue_migrations

from ..db.transactions import run_verbatim, session_lock
from ..util.errors import DamagemapError

try:
    import procrastinate
    from procrastinate.schema import SchemaManager
except ImportError as error:
    raise DamagemapError("Workers need an extra: pip install '.[worker]'.") from error

TASK = "analyze"
HEARTBEAT_S = 3
STALLED_AFTER_S = 20


class JobSpec(BaseModel):
    """What every batch of one run has in common."""

    run: str
    event: str
    fingerprint: str
    analyzers: list[str]
    profile: str | None
    offline: bool


def open_queue(database: sqlalchemy.Engine) -> procrastinate.App:
    _migrate(database)
    _, arguments = database.dialect.create_connect_args(database.url)
    arguments.pop("context", None)
    settings: dict[str, Any] = {**arguments, "options": f"-c search_path={SCHEMA}"}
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
                connection.execute(text(f"SET LOCAL search_path = {SCHEMA}"))
                run_verbatim(connection, script.read_text(encoding="utf-8"))
                connection.execute(queue_migrations.insert().values(name=script.name))
