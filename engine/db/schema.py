"""Bringing the `damagemap` schema up to date."""

from typing import Any

import sqlalchemy
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from damagemap.models.tables import SCHEMA, metadata

from ..util.errors import DamagemapError
from .transactions import lock


def _is_ours(name: str | None, kind: str, parents: dict[str, str]) -> bool:
    """Leaves out other people's schemas, and the layers that aggregators make."""
    if kind == "schema":
        return name == SCHEMA
    return kind != "table" or parents["schema_qualified_table_name"] in metadata.tables


MIGRATION_OPTIONS: dict[str, Any] = {
    "version_table_schema": SCHEMA,
    "include_schemas": True,
    "include_name": _is_ours,
}


def upgrade(database: sqlalchemy.Engine) -> str:
    """Apply the revisions that the database lacks, in one transaction, and name the newest."""
    from alembic import command
    from alembic.config import Config
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", "damagemap.migrations:")
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with database.begin() as connection:
        stored = MigrationContext.configure(connection, opts=MIGRATION_OPTIONS)
        revision = stored.get_current_revision()
        if revision is not None and revision not in known:
            raise DamagemapError(
                f"The database was made by a newer damagemap (schema {revision}): "
                "upgrade damagemap to open it."
            )
        if revision != known[0]:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    return known[0]


def prepare_schema(connection: Connection) -> None:
    """Make PostGIS and our schema, after waiting for any other process that is migrating."""
    lock(connection, "migrate")
    name, role = connection.execute(text("SELECT current_database(), current_user")).one()
    _create(
        connection,
        exists="SELECT FROM pg_extension WHERE extname = 'postgis'",
        statement="CREATE EXTENSION postgis",
        advice=f"The database {name} lacks PostGIS: have its administrator install PostGIS "
        "and run CREATE EXTENSION postgis in it.",
    )
    _create(
        connection,
        exists=f"SELECT FROM pg_namespace WHERE nspname = '{SCHEMA}'",
        statement=f"CREATE SCHEMA {SCHEMA}",
        advice=f"The role {role} may not create schemas in {name}: have its administrator "
        f"run CREATE SCHEMA {SCHEMA} AUTHORIZATION {role} in it.",
    )


def _create(connection: Connection, exists: str, statement: str, advice: str) -> None:
    if not connection.scalar(text(f"SELECT EXISTS ({exists})")):
        try:
            connection.execute(text(statement))
        except DBAPIError as error:
            raise DamagemapError(advice) from error
