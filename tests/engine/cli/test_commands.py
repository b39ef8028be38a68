import json
import subprocess
import sys

from PIL import Image


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "damagemap.engine", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "sqlalchemy", "pydantic"}


def test_run_sums_up_and_says_what_was_set_aside(database_url, cli, toy_site, write_posts):
    posts = write_posts(
        {"text": "flooded", "created_at": "2017-08-27 07:00", "latitude": 29.7, "longitude": -95.4},
        {"text": "dry", "latitude": 297, "longitude": -95.4},
    )

    outcome = cli("run", posts, "--event", "storm", "--timezone", "America/Chicago", *toy_site)

    assert outcome.exit_code == 3
    assert "2 records: 1 stored, 0 duplicate, 1 rejected" in outcome.stdout
    assert "posts.csv: line 3" in outcome.stdout
    assert "read in America/Chicago" in outcome.stdout
    assert "1 building, 1 flood" in outcome.stdout


def test_a_mistyped_option_stores_nothing(engine, cli, write_posts):
    posts = write_posts({"text": "flooded"})
    mistakes = [
        ("--hazard", "flod"),
        ("--analyzer", "nobody"),
        ("--timezone", "Houston"),
        ("--bbox", "1,2,3"),
        ("--bbox", "29,-96,30,-95"),
    ]

    for option, value in mistakes:
        assert cli("run", posts, "--event", "storm", option, value).exit_code in (1, 2)
    assert engine.events() == []


def test_sql_keeps_text_as_text(database_url, cli):
    query = "SELECT '=1+1' AS a, '[bold]50%:x' || chr(27) AS b, -3 AS c"

    assert cli("sql", query, "--csv").stdout == "a,b,c\n'=1+1,[bold]50%:x\x1b,-3\n"
    assert "[bold]50%:x " in cli("sql", query).stdout
    assert '{"á": null}' in cli("sql", "SELECT jsonb_build_object('á', NULL)").stdout
    assert 'relation "nothing" does not exist' in cli("sql", "TABLE nothing").stderr


def test_an_error_cannot_send_commands_to_the_terminal(cli, tmp_path):
    (folder := tmp_path / "\x1b]0;title\x9b2J").mkdir()
    (folder / "file").touch()

    outcome = cli("new-hazard", "hail", "--folder", folder)

    assert " ]0;title 2J already exists" in outcome.stderr


def test_a_purge_refuses_an_age_that_no_date_can_have(cli):
    assert cli("purge", "--older-than", "20170827", "--yes").exit_code == 2


def test_run_lifts_a_limit_on_hazards_as_event_does(engine, cli, toy_site):
    engine.save_event("storm", hazards=["wind"])

    assert cli("run", "--event", "storm", "--hazard", "all", *toy_site).exit_code == 0
    assert engine.event("storm").hazards == ()


def test_event_changes_only_what_is_given(engine, cli):
    cli("event", "fiji", "--bbox", "177,-19,-179,-16", "--hazard", "wind,flood")
    cli("event", "fiji", "--timezone", "Pacific/Fiji", "--start", "2016-02-20")

    assert "2016-02-20 00:00:00+12:00" in cli("event").stdout
    assert engine.event("fiji").hazards == ("wind", "flood")
    assert engine.sql("SELECT ST_Area(area) FROM events") == [(12,)]


def test_assess_needs_no_database(cli, toy_site, write_photo, tmp_path, home):
    photo, missing = write_photo("water.jpg", blue=True), tmp_path / "missing.jpg"

    outcome = cli("assess", photo, missing, "-t", "dry", *toy_site, "--json", "--overlay", tmp_path)

    results = json.loads(outcome.stdout)
    assert [each["status"] for each in results] == ["damage", "failed", "no_damage"]
    assert outcome.exit_code == 3
    drawn, original = Image.open(results[0]["overlay"]), Image.open(photo)
    assert drawn.getpixel((0, 0)) == original.getpixel((0, 0))
    assert drawn.getpixel((319, 0)) != original.getpixel((319, 0))
    assert not (home / "database").exists()
