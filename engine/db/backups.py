"""The `damagemap` schema to and from one file, with the home's photos and models beside it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from uuid import uuid4

import sqlalchemy
import stamina
from sqlalchemy import URL, Connection, text

from damagemap.models.tables import SCHEMA

from ..util.atomic import atomic_path
from ..util.config import Config
from ..util.errors import DamagemapError
from .connection import SEARCH_PATH, connect, database_url, is_pooled
from .embedded import client_programs
from .schema import prepare_schema

POSTGIS_SCHEMA = text(
    "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'"
)
OF_OUR_POOL = """
    FROM pg_stat_activity
    WHERE (datname, usename) = (current_database(), session_user) AND pid <> pg_backend_pid()
"""
OTHERS_ARE_ACTIVE = text(f"""SELECT EXISTS (
    SELECT {OF_OUR_POOL} AND backend_type = 'client backend' AND application_name <> :name
       AND (state <> 'idle' OR state_change > now() - interval '1 second')
)""")
END_SESSIONS = text(
    f"SELECT pg_terminate_backend(pid, 5000) {OF_OUR_POOL} AND application_name = :name"
)
QUIET_TIMEOUT_S = 10
HOME_FILES = ("photos/??/" + "?" * 64, "models/[!.]*")
# Known to servers from version 17, and set by those versions' pg_restore whatever the server.
NEWER_SETTING = b"SET transaction_timeout = 0;"


def prepare(database: sqlalchemy.Engine) -> None:
    """Fetch the programs for this server, and those that read an embedded server's backups."""
    with database.connect() as connection:
        _programs_for(connection)
    client_programs()


def files_of(backup: Path) -> Path:
    return backup.with_name(f"{backup.name}.files")


def back_up(config: Config, file: Path) -> None:
    """Write a pg_dump archive that only its owner can read. An older one stays until then."""
    url = database_url(config).update_query_dict({"application_name": f"damagemap-{uuid4().hex}"})
    with _connected(url) as database, atomic_path(file) as draft:
        with database.connect() as connection:
            programs = _programs_for(connection)
        draft.touch(mode=0o600)
        options = ("--format=custom", f"--schema={SCHEMA}", f"--file={draft}")
        with _own_sessions(database), _program(programs / "pg_dump", *options, url=url):
            pass
        # After the dump, so that it has every photo that the dump names.
        with atomic_path(files_of(file)) as folder:
            _copy_folders(config.home, folder)


def restore(config: Config, file: Path) -> None:
    """Load a backup, in one transaction, into a database that has no damagemap tables yet."""
    url = database_url(config)
    with _connected(url) as database, database.begin() as connection:
        if connection.scalar(text(f"SELECT to_regclass('{SCHEMA}.posts')")):
            raise DamagemapError(
                "This database already holds damagemap's tables: restore into a new "
                "DAMAGEMAP_HOME or an empty database."
            )
        prepare_schema(connection)
        postgis, search_path = (
            connection.scalar(POSTGIS_SCHEMA),
            connection.scalar(text(SEARCH_PATH)),
        )
        programs = _programs_for(connection)
    listing = subprocess.run(
        [programs / "pg_restore", "--list", file.resolve()], capture_output=True
    )
    if listing.returncode:
        # A newer pg_dump may have made it.
        programs = client_programs()
    options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--output={os.devnull}")
    with _program(programs / "psql", *options, url=url, stdin=subprocess.PIPE) as psql:
        psql.stdin.writelines(_script(programs, file, postgis, search_path))
        # Before the commit, so that a restore that fails here can be run again.
        _copy_folders(files_of(file), config.home)
        psql.stdin.write(b"COMMIT;\n")


def _copy_folders(source: Path, target: Path) -> None:
    """Adds the photos and models that the target lacks."""

    def copy(original: Path, path: Path) -> None:
        # A run or a purge may remove a photo meanwhile.
        with suppress(FileNotFoundError), atomic_path(path, tidy=False) as draft:
            (shutil.copytree if original.is_dir() else shutil.copyfile)(original, draft)

    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    for original in (each for pattern in HOME_FILES for each in source.glob(pattern)):
        if not (path := target / original.relative_to(source)).exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy(original, path)


def _script(programs: Path, file: Path, postgis: str, search_path: str) -> Iterator[bytes]:
    """The archive as SQL for this server, whose version and PostGIS schema may be others."""

    def section(name: str) -> Iterator[bytes]:
        options = ("--no-owner", "--no-privileges", f"--schema={SCHEMA}", f"--section={name}")
        command = (programs / "pg_restore", *options, "--file=-", str(file.resolve()))
        with _program(*command, stdout=subprocess.PIPE) as pg_restore:
            for line in pg_restore.stdout:
                if line.rstrip() != NEWER_SETTING:
                    yield line
                if line.startswith(b"COPY "):
                    yield from pg_restore.stdout

    before, after = (b"".join(section(name)).decode() for name in ("pre-data", "post-data"))
    if not (old := re.search(r'(\w+|"[^"]+")\.geometry\(', before)):
        raise DamagemapError(f"{file} is not a backup of damagemap.")

    def adapted(sql: str) -> bytes:
        sql = re.sub(rf"(?<![\w.]){re.escape(old[1])}\.(?![\s'])", lambda _: f"{postgis}.", sql)
        sql = re.sub(r"(?<=SET search_path TO ).*'pg_temp'", lambda _: search_path, sql)
        return sql.encode()

    yield b"BEGIN;\n" + adapted(before)
    yield from section("data")
    # Behind a pooler, the script's settings would stay for the session's next client.
    yield adapted(after) + b"RESET ALL;\n"


@contextmanager
def _own_sessions(database: sqlalchemy.Engine) -> Iterator[None]:
    """pg_dump changes its session's settings, which a pooler would pass on to other clients."""
    with database.connect() as connection:
        pooled = is_pooled(connection)
    if not pooled:
        yield
        return
    name = {"name": database.url.query["application_name"]}
    for attempt in stamina.retry_context(DamagemapError, None, QUIET_TIMEOUT_S, wait_max=1):
        with attempt, database.connect() as connection:
            if connection.scalar(OTHERS_ARE_ACTIVE, name):
                raise DamagemapError(
                    "pg_dump cannot share a connection pooler with this role's other work: "
                    "give --database the server's direct address, or try again when it is idle."
                )
    try:
        yield
    finally:
        with database.connect() as connection:
            connection.execute(END_SESSIONS, name)
            # A pooler also ends a session whose client leaves in mid-transaction.
            connection.invalidate()


@contextmanager
def _connected(url: URL) -> Iterator[sqlalchemy.Engine]:
    database = connect(url)
    try:
        yield database
    finally:
        database.dispose()


def _programs_for(connection: Connection) -> Path:
    return client_programs(str(int(connection.scalar(text("SHOW server_version_num"))) // 10_000))


@contextmanager
def _program(program: Path, *arguments: str, url: URL | None = None, **pipes: Any) -> Iterator[Any]:
    """Its process, which is then waited for. What it says on failing becomes the error."""
    # Other users can read a command line, but not an environment.
    environment = os.environ | ({"PGPASSWORD": url.password} if url and url.password else {})
    address = [f"--dbname={url._replace(password=None)}"] if url else []
    command = [str(program), *address, *arguments]
    with TemporaryFile() as errors:
        process = subprocess.Popen(command, env=environment, stderr=errors, **pipes)
        with suppress(BrokenPipeError), process:
            yield process
        if process.wait():
            errors.seek(0)
            raise DamagemapError(errors.read().decode(errors="replace").strip())
