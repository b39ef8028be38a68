"""The `damagemap` schema to and from one file, through PostgreSQL's own programs."""

import os
import subprocess
from pathlib import Path

from sqlalchemy import URL, text

from damagemap.models.tables import SCHEMA

from ..util.atomic import atomic_path
from ..util.config import Config
from ..util.errors import DamagemapError
from .connection import connect, database_url
from .embedded import EmbeddedServer
from .schema import prepare_schema


def back_up(config: Config, file: Path) -> None:
    """Write a pg_dump archive that only its owner can read. An older one stays until then."""
    with atomic_path(file) as draft:
        draft.touch(mode=0o600)
        options = ("--format=custom", f"--schema={SCHEMA}", f"--file={draft}")
        _run(config, database_url(config), "pg_dump", *options)


def restore(config: Config, file: Path) -> None:
    """Load a backup into a database that has no damagemap tables yet."""
    url = database_url(config)
    database = connect(url)
    with database.begin() as connection:
        if connection.scalar(text(f"SELECT to_regclass('{SCHEMA}.posts')")):
            raise DamagemapError(
                "This database already holds damagemap's tables: restore into a new "
                "DAMAGEMAP_HOME or an empty database."
            )
        prepare_schema(connection)
    database.dispose()
    options = ("--no-owner", "--no-privileges", "--single-transaction", f"--schema={SCHEMA}")
    _run(config, url, "pg_restore", *options, str(file.resolve()))


def _run(config: Config, url: URL, program: str, *arguments: str) -> None:
    # Other users can read a command line, but not an environment.
    environment = os.environ | ({"PGPASSWORD": url.password} if url.password else {})
    address = URL.create(
        url.drivername, url.username, None, url.host, url.port, url.database, url.query
    )
    command = [
        str(EmbeddedServer(config.home).programs / program),
        f"--dbname={address}",
        *arguments,
    ]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise DamagemapError(done.stderr.strip())
