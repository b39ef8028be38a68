import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from damagemap.engine import DamagemapError, Engine
from damagemap.engine.db.connection import connect
from damagemap.engine.db.schema import MIGRATION_OPTIONS
from damagemap.models.tables import metadata


def test_migrations_and_table_definitions_agree(engine):
    engine.sql("CREATE TABLE public.parcels (id int)")
    engine.aggregate(engine.save_event("storm"))

    with engine.database.connect() as connection:
        context = MigrationContext.configure(connection, opts=MIGRATION_OPTIONS)
        changes = compare_metadata(context, metadata)

    changes = [part for each in changes for part in (each if isinstance(each, list) else [each])]
    assert [change for change in changes if "comment" not in change[0]] == []


def test_the_alembic_command_builds_the_schema(server, monkeypatch):
    url = server.create_database()
    monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", url.render_as_string(hide_password=False))

    root = Path(__file__).parents[3]
    subprocess.run(
        [Path(sys.executable).with_name("alembic"), "upgrade", "head"], cwd=root, check=True
    )

    with connect(url).connect() as connection:
        assert connection.exec_driver_sql("TABLE damagemap.damage_reports").all() == []
    server.drop_database(url)


def test_a_newer_schema_is_refused(engine):
    engine.sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(DamagemapError, match="upgrade damagemap"):
        Engine().events()
