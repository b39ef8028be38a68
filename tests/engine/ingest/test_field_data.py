import json
from collections import namedtuple
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from damagemap.engine import DamagemapError, Engine, Review, export, review
from damagemap.models import Box, Point, Post

GRADES = "SELECT status, review, severity, fema_grade FROM post_results ORDER BY id"
ROWS = [
    {"id": 1, "text": "flooded", "lat": 29.7123, "lon": -95.4321, "time": datetime(2017, 8, 27, 9)},
    {"id": 2, "text": "dry", "lat": None, "lon": None, "time": None},
]


@pytest.fixture
def inspect(run_with, toys, write_posts):
    def inspect(grade, **options):
        sheet = write_posts(
            {"id": 1, "notes": "Foundation shifted", "fema_grade": grade, "Parcel": "007"},
            {"id": 2, "notes": "Yard flooded", "fema_grade": "No damage", "Parcel": ""},
            {"id": 3, "notes": "Shed leaning", "fema_grade": "", "Parcel": "=9"},
        )
        return run_with([toys.ToyText()], sheet, **options).intake

    return inspect


def test_a_trusted_rows_grade_stands_until_a_reviewer_gives_another(inspect, engine):
    inspect("Major")
    assert [row.status for row in engine.sql(GRADES)] == ["no_damage", "damage", "no_damage"]

    inspect("Major", trusted=True)
    assert engine.sql(GRADES) == [
        ("damage", "confirmed", "severe", "major"),
        ("no_damage", "rejected", "none", None),
        ("damage", "confirmed", None, None),
    ]

    assert inspect("Affected").updated == 1
    assert engine.sql(GRADES)[0] == ("damage", "confirmed", "minor", "affected")
    review(engine, 1, Review(fema_grade="destroyed"))
    assert engine.sql(GRADES)[0] == ("damage", "confirmed", "severe", "destroyed")


@pytest.mark.parametrize("grade", ["Inaccessible", "Not assessed"])
def test_a_site_that_was_not_inspected_is_no_confirmed_report(inspect, engine, grade):
    inspect("Major", trusted=True)

    assert inspect(grade).updated == 1

    assert engine.sql(GRADES)[0] == ("no_damage", None, "none", None)
    assert inspect(grade).duplicate == 3


def test_the_summary_says_when_a_sheets_grades_do_not_count(inspect):
    assert "--trusted" in inspect("Major").sheets[0].assumed[0]
    assert inspect("Major", trusted=True).sheets[0].assumed == ()


def test_kept_columns_reach_the_reports_and_are_remembered(inspect, engine):
    inspect("Major", trusted=True, keep=["Parcel"])

    assert inspect("Major").duplicate == 3
    assert [
        json.loads(kept) for (kept,) in engine.sql("SELECT kept FROM damage_reports ORDER BY id")
    ] == [
        {"Parcel": "007"},
        {"Parcel": "=9"},
    ]


def test_findings_are_exported_beside_their_posts(
    run_with, toys, write_posts, write_photo, engine, tmp_path
):
    write_photo("a.jpg", blue=True)
    sheet = write_posts({"id": 7, "text": "flooded", "photos": "a.jpg", "lat": 29.7, "lon": -95.4})
    run_with([toys.ToyText(), toys.ToyPhoto()], sheet)

    assert export(engine, tmp_path / "a.gpkg", layers=["findings"]) == {"findings": 2}
    export(engine, tmp_path / "a.csv", layers=["findings"], event="storm")

    found = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert sorted(found[["analyzer", "source_id", "photo_url", "latitude"]].values.tolist()) == [
        ["toy-photo", 7, "a.jpg", 29.7],
        ["toy-text", 7, "", 29.7],
    ]


def test_a_senders_position_gives_way_to_the_text(run_with, toys, write_posts, engine):
    sheet = write_posts({"text": "Homes flooded in Rockport, TX", "lat": 40.7123, "lon": -74.0061})
    where = "SELECT round(ST_Y(geom)) FROM post_results"

    run_with([toys.ToyText()], sheet)
    assert engine.sql(where) == [(41,)]
    run_with([toys.ToyText()], sheet, positions="sender")
    assert engine.sql(where) == [(28,)]


@pytest.mark.parametrize(
    "shape",
    [
        pd.DataFrame,
        lambda rows: [pd.DataFrame(rows).set_index("id")],
        pa.Table.from_pylist,
        iter,
        lambda rows: [namedtuple("Row", row)(**row) for row in rows],
    ],
)
def test_a_programs_rows_are_read_like_a_sheet(engine, shape):
    assert engine.store(engine.save_event("storm"), shape(ROWS)).stored == 2
    assert engine.sql("SELECT source_id, text, latitude, created_at FROM posts ORDER BY id") == [
        ("1", "flooded", 29.7123, datetime(2017, 8, 27, 9, tzinfo=UTC)),
        ("2", "dry", None, None),
    ]

    assert engine.store("storm", shape([ROWS[0] | {"lat": 29.9}]), replace=True).withdrawn == 1
    assert engine.sql("SELECT id, latitude FROM posts") == [(1, 29.9)]


def test_a_row_without_names_is_set_aside(engine):
    intake = engine.store(engine.save_event("storm"), [ROWS[0], (2, "dry")])

    assert (intake.stored, intake.rejected) == (1, 1)
    assert engine.sql("SELECT place FROM rejected_records") == [("row 2",)]


def test_many_texts_are_assessed_at_once(toys):
    engine = Engine()
    engine.registry.analyzers = {"toy-text": toys.ToyText()}

    assessed = engine.assess(text=pd.Series(["flooded", "dry"]))

    assert [each.status for each in assessed] == ["damage", "no_damage"]
    with pytest.raises(DamagemapError, match="Text 2 is None"):
        engine.assess(text=["flooded", None])


@pytest.mark.parametrize("trust", ["--trusted", "--no-trusted"])
def test_the_summary_counts_coordinates_outside_the_area(cli, database_url, tmp_path, trust):
    def run(longitude):
        path = tmp_path / "survey.csv"
        rows = f"1,Roof gone,29.7,{longitude}\n2,Wall down,29.8,-95.3\n3,Shed leaning,,\n"
        path.write_text(f"id,notes,lat,lon\n{rows}")
        options = ("-e", "storm", "--area=-96,29,-95,30", "--offline", "-a", "keywords", trust)
        outcome = cli("run", path, *options)
        assert outcome.exit_code == 0
        return " ".join(outcome.stdout.split())

    assert "1 post has coordinates outside the event's area" in run(95.4)
    assert "1 post has coordinates outside the event's area" in run(95.4)
    assert "outside" not in run(-95.4)


def test_only_the_posts_that_were_read_count_as_outside(engine):
    engine.save_event("cyclone", box=Box.parse("177,-19,-178,-16"))
    posts = [
        Post(source="x", source_id=str(n), id_is_global=True, text="Roof gone", point=point)
        for n, point in enumerate(Point(longitude=x, latitude=-17) for x in (178, -179, 0, 17.8))
    ]

    assert engine.store("cyclone", posts + posts).outside == 2
    assert engine.store("cyclone", posts[:3]).outside == 1
