"""A home that the released version made opens whole. `released_home/make.py` says what is in it.

A migration that moves or backfills data adds a test of that data here.
"""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest
import sqlalchemy

from damagemap.engine import Engine
from damagemap.engine.db.connection import connect
from damagemap.engine.db.counts import event_counts
from damagemap.engine.db.embedded import install

MADE = Path(__file__).parent / "released_home/made"
INPUTS = MADE.parent / "inputs"
HAZE = SimpleNamespace(**run_path(str(MADE.parent / "haze_plugin.py")))
ROLES = "released_reader, released_reviewer"
# What users stored or can query. The engine's own bookkeeping may change freely.
RELATIONS = """
    events posts post_results damage_reports reviews rejected_records purged secrets
    photos photo_links post_photos analyses findings gazetteers gazetteer_features areas
    incidents damage_cells damage_areas damage_density damage_counts daily_counts
""".split()  # noqa: SIM905


def read_relations(url, like=None):
    """Each relation's columns and sorted rows, in only the columns of `like` if that is given."""
    database, relations = connect(sqlalchemy.make_url(url)), {}
    with database.connect() as connection:
        for name in RELATIONS:
            columns = ", ".join(like[name].columns) if like else "*"
            rows = connection.exec_driver_sql(f"SELECT {columns} FROM damagemap.{name}")
            relations[name] = SimpleNamespace(columns=[*rows.keys()], rows=sorted(rows, key=repr))
    database.dispose()
    return relations


@pytest.fixture(scope="module")
def released(server):
    """The database as the release left it, to copy, and its rows before any migration."""
    for role in ROLES.split(", "):
        server.run(f"CREATE ROLE {role}")
    url = server.create_database()
    address = url.render_as_string(hide_password=False)
    restore = [install() / "pg_restore", "--no-owner", "--exit-on-error", f"--dbname={address}"]
    subprocess.run([*restore, MADE / "database.dump"], check=True)
    relations = read_relations(address)
    assert [name for name, relation in relations.items() if not relation.rows] == []
    yield SimpleNamespace(template=url.database, relations=relations)
    server.drop_database(url)
    server.run(f"DROP ROLE {ROLES}")


@pytest.fixture
def use_database(server, home, monkeypatch):
    """Fills the home with the released photos and models, and gives it a copy of a database."""
    shutil.copytree(MADE / "home", home, dirs_exist_ok=True)
    made = []

    def use(*template):
        made.append(server.create_database(*template))
        address = made[-1].render_as_string(hide_password=False)
        monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", address)
        return address

    yield use
    for url in made:
        server.drop_database(url)


@pytest.fixture
def upgraded(released, use_database):
    """Today's engine on the released home."""
    use_database(released.template)
    with Engine(plugins=[HAZE]) as engine:
        engine.events()
        yield engine


def test_every_row_is_kept(released, upgraded):
    address = upgraded.database.url.render_as_string(hide_password=False)

    assert read_relations(address, like=released.relations) == released.relations


@pytest.mark.parametrize("relation", ["post_results", "damage_reports"])
def test_new_columns_follow_the_released_ones(released, upgraded, relation):
    columns = released.relations[relation].columns
    [row] = upgraded.sql(f"SELECT * FROM {relation} LIMIT 1")

    assert list(row._fields[: len(columns)]) == columns


def test_the_running_counts_start_from_what_was_stored(upgraded):
    with upgraded.database.begin() as connection:
        connection.exec_driver_sql("SET LOCAL ROLE released_reader")
        counts = event_counts(connection, "storm")
    assert counts.statuses == dict(
        upgraded.sql("SELECT status, count(*) FROM post_results GROUP BY 1")
    )
    assert [(counts.located,)] == upgraded.sql("SELECT count(location_method) FROM posts")
    assert upgraded.sql("TABLE clue_tallies")

    upgraded.sql("DELETE FROM posts")

    assert upgraded.sql("TABLE clue_tallies") == upgraded.sql("TABLE outcome_counts") == []


def test_a_reviewers_grade_reaches_the_report(upgraded):
    graded = "SELECT source_id, fema_grade FROM damage_reports WHERE fema_grade IS NOT NULL"

    assert upgraded.sql(graded) == [("3", "major")]


def test_granted_roles_can_still_read_and_review(released, upgraded):
    with upgraded.database.begin() as connection:
        run = connection.exec_driver_sql
        run("SET LOCAL ROLE released_reviewer")
        run("DELETE FROM damagemap.reviews WHERE hazard = 'wind'")
        run("SET LOCAL ROLE released_reader")
        for relation in ("post_results", "incidents"):
            assert run(f"SELECT count(*) FROM damagemap.{relation}").scalar()
        reports = run("SELECT count(*) FROM damagemap.damage_reports").scalar()

    assert reports == len(released.relations["damage_reports"].rows) - 1


def test_every_photo_is_in_the_store(upgraded):
    hashes = [sha256 for (sha256,) in upgraded.sql("SELECT sha256 FROM photos")]

    assert len(hashes) == 4
    assert [
        hashlib.sha256(upgraded.photo_store.read(each)).hexdigest() for each in hashes
    ] == hashes


def test_the_trained_hazard_gives_its_old_answers(use_database):
    old = json.loads((MADE / "haze_answers.json").read_text())

    with Engine(plugins=[HAZE]) as engine:
        assessed = engine.assess([INPUTS / name for name in old], analyzers=["photo:haze"])

    for answer, assessment in zip(old.values(), assessed, strict=True):
        [finding] = assessment.findings["photo:haze"]
        assert finding.hazard == answer["hazard"]
        # The int8 networks round differently on each kind of processor.
        assert (finding.probability or 0) == pytest.approx(answer["probability"] or 0, abs=0.05)


def test_the_backup_restores(released, use_database, cli):
    address = use_database()

    restored = cli("db", "restore", MADE / "backup.dump")

    assert restored.exit_code == 0, restored.output
    with Engine() as engine:
        assert [event.name for event in engine.events()] == ["storm"]
    assert read_relations(address, like=released.relations) == released.relations


def test_the_same_run_again_doubles_nothing_and_keeps_the_reviews(upgraded):
    queries = (
        "SELECT id, source, source_id, text, created_at FROM posts ORDER BY id",
        "SELECT id, sha256 FROM photos ORDER BY id",
        "SELECT post_id, count(*) FROM post_photos GROUP BY 1 ORDER BY 1",
        "SELECT post_id, verdict, fema_grade, geom, note, reviewed_at FROM reviews ORDER BY 1",
        "SELECT source_id, review, status FROM post_results WHERE review IS NOT NULL ORDER BY 1",
        "SELECT ST_AsText(geom) FROM post_results WHERE source_id = '5'",
        "SELECT place_name FROM post_results WHERE location_method = 'text_street'",
        "SELECT source_id FROM damage_reports WHERE hazards LIKE '%haze%'",
    )
    before = [upgraded.sql(query) for query in queries]
    assert all(before)

    upgraded.run([INPUTS], event="storm")

    assert [upgraded.sql(query) for query in queries] == before
    assert upgraded.sql("SELECT id FROM post_results WHERE status IN ('pending', 'failed')") == []
    assert upgraded.sql(
        "SELECT reports FROM damage_counts WHERE medium = 'any' AND kind = 'total'"
    ) == upgraded.sql("SELECT count(*) FROM damage_reports")


def test_released_sheets_are_corrected_and_their_purges_hold(upgraded, tmp_path):
    sent = shutil.copytree(INPUTS, tmp_path / "sent")
    for sheet in (sent / "survey.csv", sent / "calls.csv"):
        sheet.write_text(sheet.read_text().replace("the roof", "a wall").replace("29.7611", "29.8"))
    (sent / "loose").rename(sent / "sorted")
    before = upgraded.sql("SELECT id FROM posts ORDER BY id")

    intake = upgraded.store("storm", sent)

    assert (intake.stored, intake.updated, intake.purged, intake.gone) == (0, 2, 1, 0)
    assert upgraded.sql("SELECT id FROM posts ORDER BY id") == before
    assert upgraded.sql("SELECT fema_grade FROM post_results WHERE text ~ 'a wall'") == [("major",)]


def test_old_posts_and_pins_get_their_place_names(upgraded):
    for event in upgraded.events():
        upgraded.aggregate(event)

    for relation in ("post_results", "damage_reports"):
        located = (
            f"SELECT DISTINCT country IS NULL FROM {relation} WHERE location_method IS NOT NULL"
        )
        assert upgraded.sql(located) == [(False,)]
    assert upgraded.sql("SELECT DISTINCT state FROM posts WHERE location_method = 'review'") == [
        ("Texas",)
    ]


def test_stored_reviews_begin_their_history_and_stored_posts_can_be_searched(upgraded):
    reviews = upgraded.sql("SELECT post_id, reviewer, damagemap.review_json(r) FROM reviews r")
    history = upgraded.sql("SELECT post_id, reviewer, after FROM review_history")
    assert reviews and sorted(reviews) == sorted(history)
    calls = "SELECT id FROM damage_reports WHERE {} ORDER BY id"
    assert upgraded.sql(calls.format("help_status = 'open'")) == upgraded.sql(
        calls.format("strpos(flags, 'needs_help') > 0")
    )
    upgraded.sql("SELECT damagemap.index_for_search(name) FROM events")
    assert upgraded.sql("SELECT post_id FROM post_words ORDER BY 1") == upgraded.sql(
        "SELECT id FROM posts WHERE text <> '' ORDER BY 1"
    )
