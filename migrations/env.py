"""Runs revisions on the engine's connection or, under `alembic`, on the configured database."""

from alembic import context
from alembic.operations import Operations
from sqlalchemy import Connection

from damagemap.engine.db.connection import connect, database_url
from damagemap.engine.db.schema import MIGRATION_OPTIONS, prepare_schema
from damagemap.engine.util.config import Config
from damagemap.migrations import install_routines
from damagemap.models.tables import metadata


def migrate(connection: Connection) -> None:
    prepare_schema(connection)
    context.configure(connection=connection, target_metadata=metadata, **MIGRATION_OPTIONS)
    migration = context.get_context()
    before = migration.get_current_revision()
    context.run_migrations()
    if before != migration.get_current_revision() == context.get_head_revision():
        with Operations.context(migration):
            install_routines()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with connect(database_url(Config())).begin() as own:
        migrate(own)
