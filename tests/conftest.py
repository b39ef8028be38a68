import logging
import os
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest
import sqlalchemy

from damagemap.engine import Engine
from damagemap.engine.cli.app import main
from damagemap.engine.db.connection import connect
from damagemap.engine.db.embedded import EmbeddedServer
from damagemap.engine.db.schema import upgrade

ROOT = Path(__file__).parent.parent
NEEDS_DATA = "needs the real data sets: set DAMAGEMAP_TEST_DATA to their folder"
NEEDS_MOUNT = "needs the right to mount a tmpfs"


def fail_unexpected_skip(report):
    """A test may skip only for want of the real data or of root, so that none stops unnoticed."""
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        is_expected = {
            NEEDS_DATA: "DAMAGEMAP_TEST_DATA" not in os.environ,
            NEEDS_MOUNT: not (os.environ.get("CI") and os.geteuid() == 0),
        }
        if not is_expected.get(reason):
            report.outcome, report.longrepr = "failed", f"Unexpected skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_unexpected_skip((yield))


class Server:
    """A real PostGIS server, on which tests make databases of their own."""

    def __init__(self, url):
        self.url = url
        self._admin = connect(url.set(database="postgres"))

    def run(self, statement):
        with self._admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(statement)

    def create_database(self, template="template0"):
        name = f"test_{uuid4().hex}"
        self.run(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url.set(database=name)

    def drop_database(self, url):
        self.run(f"DROP DATABASE {url.database} WITH (FORCE)")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The superuser's URL in DAMAGEMAP_TEST_SERVER, or else an embedded server."""
    if url := os.environ.get("DAMAGEMAP_TEST_SERVER"):
        yield Server(sqlalchemy.make_url(url))
        return
    embedded = EmbeddedServer(tmp_path_factory.mktemp("server"))
    yield Server(embedded.start())
    embedded.stop()


@pytest.fixture(scope="session")
def template(server):
    """The name of a migrated database to copy."""
    url = server.create_database()
    database = connect(url)
    upgrade(database)
    database.dispose()
    yield url.database
    server.drop_database(url)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the user's own home and database."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DAMAGEMAP_HOME", str(folder))
    monkeypatch.delenv("DAMAGEMAP_DATABASE_URL", raising=False)
    yield folder
    EmbeddedServer(folder).stop()


@pytest.fixture(autouse=True)
def warnings_stay_on():
    """Blames the test after which warnings are lost, not a later one that expects a warning."""
    log = logging.getLogger("damagemap")
    yield
    if not log.isEnabledFor(logging.WARNING):
        log.disabled = False
        logging.disable(logging.NOTSET)
        logging.root.setLevel(logging.WARNING)
        pytest.fail("This test, or a library that it calls, turned off logged warnings.")


@pytest.fixture
def database_url(server, template, home, monkeypatch):
    """A fresh, migrated database, which engines and commands then use by default."""
    url = server.create_database(template)
    monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", url.render_as_string(hide_password=False))
    yield url.render_as_string(hide_password=False)
    server.drop_database(url)


@pytest.fixture
def engine(database_url):
    with Engine() as engine:
        yield engine


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. Ask for `database_url` too if it needs a database."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, with `photos/` and `text/`, which is not part of the project."""
    folder = Path(os.environ.get("DAMAGEMAP_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(NEEDS_DATA)
    return folder
