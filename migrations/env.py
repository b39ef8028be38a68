"""Runs revisions on the engine's connection or, under `alembic`, on the configured database."""

from alembic import context
from sqlalchemy import Connection

from damagemap.engine.config import Config
from damagemap.engine.database.connection import connect, database_url
from damagemap.engine.database.schema import MIGRATION_OPTIONS, prepare_schema
from damagemap.models.tables import metadata


def migrate(connection: Connection) -> None:
    prepare_schema(connection)
    context.configure(connection=connection, target_metadata=metadata, **MIGRATION_OPTIONS)
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with connect(database_url(Config())).begin() as own:
        migrate(own)
