import subprocess
import sys

import pytest
import sqlalchemy

from damagemap.engine import DamagemapError, Engine
from damagemap.engine.db import embedded
from damagemap.engine.db.connection import connect
from damagemap.engine.db.embedded import EmbeddedServer


def test_two_first_starts_make_one_private_server_that_keeps_its_address(home, cli, monkeypatch):
    command = [sys.executable, "-m", "damagemap.engine", "db", "url"]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    [printed] = {racer.communicate()[0] for racer in racers}

    assert [racer.returncode for racer in racers] == [0, 0]
    assert (home / "database").stat().st_mode & 0o077 == 0
    with pytest.raises(DamagemapError, match="password"):
        connect(sqlalchemy.make_url(printed.strip()).set(password="guess"))

    assert cli("db", "stop").stdout == "Stopped.\n"
    # A later release moves on, and this data folder stays with the version that made it.
    monkeypatch.setattr(embedded, "MAJOR_VERSION", "99")
    assert cli("db", "url").stdout == printed


def test_a_backup_restores_into_a_new_home(
    run_with, toys, write_posts, write_photo, engine, cli, home, tmp_path, monkeypatch
):
    write_photo("a.jpg", blue=True)
    posts = write_posts({"id": 1, "photos": "a.jpg", "latitude": 29.7123, "longitude": -95.4})
    run_with([toys.ToyPhoto()], posts)
    (home / "models/mine").mkdir(parents=True)
    (home / "models/mine/MODEL_CARD.md").write_text("Mine")
    assert cli("db", "backup", tmp_path / "storm.dump").exit_code == 0
    assert (tmp_path / "storm.dump.files").stat().st_mode & 0o077 == 0
    assert "already holds" in cli("db", "restore", tmp_path / "storm.dump").stderr

    monkeypatch.delenv("DAMAGEMAP_DATABASE_URL")
    monkeypatch.setenv("DAMAGEMAP_HOME", str(tmp_path / "new"))
    try:
        outcome = cli("db", "restore", tmp_path / "storm.dump")
        assert outcome.exit_code == 0, outcome.output
        with Engine() as restored:
            for table in ("damage_reports", "findings", "incidents", "secrets"):
                assert restored.sql(f"TABLE {table}") == engine.sql(f"TABLE {table}") != []
            [(sha256,)] = restored.sql("SELECT sha256 FROM photos")
            assert restored.photo_store.read(sha256) == (tmp_path / "a.jpg").read_bytes()
        assert (tmp_path / "new/models/mine/MODEL_CARD.md").read_text() == "Mine"
        summary = run_with([toys.ToyPhoto()], posts)
        assert (summary.intake.duplicate, summary.work.analyzed) == (1, {})
    finally:
        EmbeddedServer(tmp_path / "new").stop()
