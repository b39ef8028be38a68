"""A server as Supabase sets one up, behind a real PgBouncer in transaction mode.

Only `scripts/test-debian-server` runs this file, since it needs PgBouncer installed.
"""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from os import geteuid
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import psycopg
import pytest

from damagemap.engine import Engine
from damagemap.engine.db import backups
from damagemap.engine.db.connection import connect
from damagemap.engine.db.transactions import session_lock

RELEASED_BACKUP = Path(__file__).parent / "released_home/made/backup.dump"
SETUP = """
    CREATE SCHEMA extensions; CREATE EXTENSION postgis SCHEMA extensions;
    GRANT USAGE ON SCHEMA extensions TO PUBLIC; GRANT CREATE ON SCHEMA public TO {role};
    CREATE SCHEMA damagemap AUTHORIZATION {role};
    ALTER DEFAULT PRIVILEGES FOR ROLE {role} IN SCHEMA public GRANT ALL ON TABLES TO anon;
"""
# Taking the sessions in turn shows whatever relies on getting the same one again.
POOLER = """
[databases]
* = host={url.host} port={url.port} user={role} password=secret
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
"""
LEFT_IN_SESSION = """
    SELECT name FROM pg_settings WHERE source = 'session'
        AND name NOT IN ('application_name', 'client_encoding')
    UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""


@pytest.fixture
def managed(server, tmp_path, wait_until):
    """Makes databases, each with its pooled URL and a superuser's `sql`."""
    role = f"analyst_{uuid4().hex}"
    server.run(f"CREATE ROLE {role} LOGIN PASSWORD 'secret'; CREATE ROLE anon")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = tmp_path / "pgbouncer.ini"
    settings.write_text(POOLER.format(url=server.url, role=role, port=port))

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def make():
        direct = server.create_database()
        stack.callback(server.drop_database, direct)
        admin = connect(direct)
        stack.callback(admin.dispose)

        def sql(statement):
            with admin.begin() as connection:
                result = connection.exec_driver_sql(statement)
                return result.all() if result.returns_rows else None

        sql(SETUP.format(role=role))
        url = direct.set(port=port, username=role, password="unused")
        in_sessions(url, "SELECT 1")
        return SimpleNamespace(url=url, text=url.render_as_string(hide_password=False), sql=sql)

    with ExitStack() as stack:
        stack.callback(server.run, f"DROP ROLE {role}, anon")
        user = ["--user=nobody"] if geteuid() == 0 else []
        pooler = stack.enter_context(subprocess.Popen(["pgbouncer", "--quiet", *user, settings]))
        stack.callback(pooler.kill)
        wait_until(listening)
        yield make


def in_sessions(url, query):
    """The query's rows from each of the pooler's sessions, as another program would see them."""
    with ExitStack() as stack:
        address = url.render_as_string(hide_password=False)
        others = [stack.enter_context(psycopg.connect(address)) for _ in range(12)]
        return [row for other in others for row in other.execute(query)]


def test_a_run_workers_backup_and_restore(
    managed, cli, toy_site, write_posts, write_photo, tmp_path, monkeypatch
):
    first, second = managed(), managed()
    monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", first.text)
    at = {"latitude": 29.7123, "longitude": -95.4, "created_at": "2017-08-27T12:00Z"}

    def succeed(*command):
        outcome = cli(*command)
        assert outcome.exit_code == 0, outcome.output

    succeed("run", write_posts({"text": "flooded", **at}), "--event", "storm", *toy_site)
    more = write_posts({"photos": write_photo("a.jpg", blue=True).name, **at}, name="more.csv")
    with subprocess.Popen([sys.executable, "-m", "damagemap.engine", "worker"]) as worker:
        try:
            succeed("run", more, "--event", "storm", "--workers")
        finally:
            worker.kill()
    assert in_sessions(first.url, LEFT_IN_SESSION) == []
    succeed("db", "backup", tmp_path / "storm.dump")
    succeed("db", "restore", tmp_path / "storm.dump", "--database", second.text)

    for table, count in (("damage_reports", 2), ("incidents", 1)):
        rows = first.sql(f"SELECT * FROM damagemap.{table} ORDER BY id")
        assert len(rows) == count
        assert second.sql(f"SELECT * FROM damagemap.{table} ORDER BY id") == rows
    assert in_sessions(first.url, LEFT_IN_SESSION) + in_sessions(second.url, LEFT_IN_SESSION) == []
    may_write = (
        "SELECT has_table_privilege('anon', 'public.layer_styles', 'INSERT, UPDATE, DELETE')"
    )
    assert first.sql(may_write) == [(False,)]

    # The backup's own routines must find PostGIS in `public` too.
    monkeypatch.delenv("DAMAGEMAP_DATABASE_URL")
    succeed("db", "restore", tmp_path / "storm.dump")
    succeed("run", write_posts({"text": "flooded too", **at}, name="c.csv"), "--event", "storm")
    with Engine() as engine:
        assert engine.sql("SELECT count(*) FROM damage_reports") == [(3,)]


def test_an_embedded_servers_backup_restores_whole_or_not_at_all(managed, cli, tmp_path):
    target, cut = managed(), tmp_path / "cut.dump"
    cut.write_bytes(RELEASED_BACKUP.read_bytes()[:-5000])
    assert cli("db", "restore", cut, "--database", target.text).exit_code == 1
    assert target.sql("SELECT to_regclass('damagemap.posts')") == [(None,)]

    outcome = cli("db", "restore", RELEASED_BACKUP, "--database", target.text)

    assert outcome.exit_code == 0, outcome.output
    with Engine(database_url=target.text) as engine:
        engine.aggregate(engine.event("storm"))
        assert engine.sql("SELECT 1 FROM damage_reports WHERE geom IS NOT NULL")


def test_the_events_lock_keeps_others_out_until_it_ends(
    managed, wait_until, cli, monkeypatch, tmp_path
):
    target, entered = managed(), threading.Event()
    role = target.url.username
    target.sql(f"ALTER ROLE {role} SET idle_in_transaction_session_timeout = '2s'")
    sessions = f"pg_stat_activity WHERE usename = '{role}'"
    target.sql(f"SELECT pg_terminate_backend(pid, 60000) FROM {sessions}")
    database = connect(target.url)
    monkeypatch.setattr(backups, "QUIET_TIMEOUT_S", 1)

    def enter():
        with session_lock(database, "storm"):
            entered.set()

    with ThreadPoolExecutor(1) as thread:
        with session_lock(database, "storm"):
            holding = "SELECT backend_xmin FROM pg_locks JOIN pg_stat_activity USING (pid)"
            holding += " WHERE locktype = 'advisory' AND datname = current_database()"
            assert target.sql(holding) == [(None,)]
            second = thread.submit(enter)
            refused = cli("db", "backup", tmp_path / "a.dump", "--database", target.text)
            assert "direct address" in refused.stderr
            assert not entered.wait(3)
        second.result(60)
    wait_until(lambda: not target.sql(holding))
    database.dispose()
