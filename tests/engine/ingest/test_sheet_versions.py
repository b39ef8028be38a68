"""A sheet that is corrected and sent again."""

import os
import random
import shutil
from datetime import UTC, datetime

import pytest

from damagemap.engine import Review, review
from damagemap.engine.ingest import store
from damagemap.models import Point, Post

STREETS = ["Main", "Oak", "Travis", "Bellaire", "Westheimer", "Kirby", "Fannin", "Shepherd"]


def row(number, **changes):
    return {
        "id": number,
        "text": f"{STREETS[number % 8]} flooded, house {number * 137}",
        "created_at": f"2017-08-27 {number % 24:02}:30",
        "latitude": round(29.7012 + number / 1000, 4),
        "longitude": round(-95.3712 - number / 1000, 4),
    } | changes


def other_row(number):
    return {
        "id": number,
        "text": f"Tree down across lane {number}",
        "created_at": f"2017-08-28 {number % 24:02}:10",
        "latitude": 30.0811 + number / 1000,
        "longitude": -94.1266,
    }


def without_id(fields):
    return {name: value for name, value in fields.items() if name != "id"}


@pytest.fixture
def send(engine, write_posts):
    engine.save_event("storm")

    def send(*rows, name="sheet.csv", **options):
        return engine.store("storm", write_posts(*rows, name=name), **options)

    return send


@pytest.fixture
def texts(engine):
    return lambda: [text for (text,) in engine.sql("SELECT text FROM posts ORDER BY id")]


def counts(intake):
    return intake.stored, intake.updated, intake.duplicate, intake.gone


def test_a_corrected_row_keeps_its_post_and_review_and_its_past_is_on_record(
    run_with, toys, write_posts, engine
):
    run_with([toys.ToyText()], write_posts(row(1), row(2), name="morning/sheet.csv"))
    review(engine, 2, Review(verdict="confirmed", note="seen"))

    for name, longitude in (("noon", -95.5123), ("evening", -95.6123)):
        sheet = write_posts(row(1), row(2, longitude=longitude), name=f"{name}/sheet.csv")
        assert counts(run_with([toys.ToyText()], sheet).intake) == (0, 1, 1, 0)

    assert engine.sql("SELECT id, ST_X(geom), review FROM damage_reports ORDER BY id") == [
        (1, -95.3722, None),
        (2, -95.6123, "confirmed"),
    ]
    assert engine.sql("SELECT post_id, longitude FROM post_versions ORDER BY id") == [
        (2, -95.3732),
        (2, -95.5123),
    ]


def test_a_corrected_text_is_read_again(run_with, toys, write_posts, statuses):
    run_with([toys.ToyText()], write_posts(row(1)))

    run_with([toys.ToyText()], write_posts(row(1, text="Wrong house, all dry")))

    assert statuses() == {"1": "no_damage"}


@pytest.mark.parametrize("name", ["sheet.csv", "b/sheet.csv", "sheet (1).csv", "noon.csv"])
def test_a_version_is_known_by_its_rows_under_any_name(send, name):
    send(row(1), row(2), row(3))

    assert counts(send(row(1), row(2), row(3, latitude=29.9), row(4), name=name)) == (1, 1, 2, 0)


@pytest.mark.parametrize("name", ["sheet.csv", "b/sheet.csv"])
def test_unrelated_sheets_with_one_name_and_ids_are_each_corrected_alone(send, texts, name):
    send(row(1), row(2))
    intake = send(other_row(1), other_row(2), name=name, replace=True)
    assert (intake.stored, intake.changes[0].is_version) == (2, False)

    send(row(1), row(2, text="Dry now"), replace=True)
    send(other_row(1), name=name, replace=True)

    assert texts() == [row(1)["text"], "Dry now", other_row(1)["text"]]


def test_sheets_that_share_only_a_date_and_stock_phrases_are_unrelated(send):
    def sheet(latitude):
        return [
            {
                "id": n,
                "text": "Flooded",
                "date": "2017-08-27",
                "lat": latitude + n / 99,
                "lon": -95.1,
            }
            for n in (1, 2, 3)
        ]

    send(*sheet(29.1))

    assert counts(send(*sheet(30.1))) == (3, 0, 0, 0)


def test_a_source_says_what_is_a_version_and_what_is_not(send, texts):
    send(row(1), source="north")
    send(row(1, latitude=29.9), name="south.csv", source="south")

    assert send(other_row(1), name="anything.csv", source="north").updated == 1
    assert texts() == [other_row(1)["text"], row(1)["text"]]


def test_a_row_that_has_gone_stays_until_replace_and_returns_with_its_review(send, engine, texts):
    send(row(1), row(2), row(3))
    review(engine, 3, Review(verdict="confirmed", pin={"longitude": -95.1, "latitude": 29.1}))

    assert (send(row(1), row(2)).gone, len(texts())) == (1, 3)
    assert (send(row(1), row(2), replace=True).withdrawn, len(texts())) == (1, 2)
    assert engine.sql("TABLE damage_reports") == []

    send(row(1), row(2), row(3))
    assert engine.sql("SELECT source_id, review, ST_X(geom) FROM damage_reports") == [
        ("3", "confirmed", -95.1)
    ]


def test_a_withdrawn_row_returns_with_its_review_history(send, engine):
    history = "SELECT id, reviewer, changed_at, before, after FROM review_history ORDER BY id"
    send(row(1), row(2))
    review(engine, 2, Review(verdict="confirmed"))
    review(engine, 2, Review(verdict="rejected", note="Another street"))
    before = engine.sql(history)
    assert len(before) == 2

    send(row(1), replace=True)
    send(row(1), row(2))
    assert engine.sql(history) == before

    engine.sql("DELETE FROM reviews")
    send(row(1), replace=True)
    send(row(1), row(2))
    assert (engine.sql("TABLE reviews"), len(engine.sql(history))) == ([], 3)


@pytest.mark.parametrize("has_places", [False, True])
def test_rows_without_ids_stay_the_same_when_a_title_joins_their_text(send, engine, has_places):
    notes = [f"Water in the house at no. {n}" for n in range(30)] + ["Dry", "Mud"]
    rows = [{"notes": note, "lat": 29.7 if has_places else "", "lon": -95.3} for note in notes]
    send(*rows)
    engine.sql("UPDATE sheets SET path = NULL, header = NULL")

    assert counts(send(*({"title": "Flood"} | each for each in rows))) == (0, 32, 0, 0)
    assert engine.sql("SELECT text FROM posts ORDER BY id") == [(f"Flood\n{n}",) for n in notes]


def test_replace_never_withdraws_a_row_for_a_typo(send, texts):
    send(row(1), row(2))

    intake = send(row(1), row(2, latitude="299.7"), replace=True)

    assert (intake.rejected, intake.withdrawn, len(texts())) == (1, 0, 2)


def test_renumbered_rows_keep_their_own_posts(send, engine):
    send(row(1), row(2), row(3), row(4))

    intake = send(row(2, id=1), row(3, id=2, latitude=29.9), row(4, id=3), replace=True)

    assert (intake.stored, intake.withdrawn) == (0, 1)
    assert engine.sql("SELECT id, source, source_id FROM posts ORDER BY id") == [
        (number + 1, "sheet.csv", str(number)) for number in (1, 2, 3)
    ]


@pytest.mark.parametrize("change", [{"text": "Roof gone"}, {"latitude": 29.9}])
def test_a_row_without_an_id_is_corrected_too(send, change):
    send(*map(without_id, (row(1), row(2))))

    assert counts(send(*map(without_id, (row(1), row(2, **change), row(3))))) == (1, 1, 1, 0)


@pytest.mark.parametrize("before", ["002", "22"])
def test_a_row_whose_id_was_corrected_or_lost_its_zeros_is_the_same(send, before):
    send(row(1), row(2, id=before))

    assert counts(send(row(1), row(2))) == (0, 1, 1, 0)


def test_a_version_that_was_taken_for_another_sheet_can_be_named_one(send, texts):
    send(row(1), row(2))
    send(other_row(1), other_row(2))

    send(other_row(1), other_row(2), source="sheet.csv", replace=True)

    assert texts() == [other_row(1)["text"], other_row(2)["text"]]


@pytest.mark.parametrize("shape", [dict, without_id])
def test_a_renamed_sheet_that_lost_its_seconds_is_the_same(send, shape):
    send(*(shape(row(n, created_at=f"2017-08-27 0{n}:30:15")) for n in (1, 2)))

    assert counts(send(*(shape(row(n)) for n in (2, 1)), name="pm.csv")) == (0, 2, 0, 0)


def test_rows_that_share_an_id_in_one_sheet_are_all_kept(send, texts):
    send(row(1), other_row(1), row(2))

    assert send(other_row(1) | {"latitude": 30.2}, row(1), row(2)).updated == 1
    assert len(texts()) == 3


def test_a_folders_latest_version_stands(engine, write_posts, texts, tmp_path):
    os.utime(write_posts(row(1), row(2), name="sheet.csv"), (1e9, 1e9))
    write_posts(row(1), row(2, text="Dry now"), name="sheet (1).csv")

    engine.store(engine.save_event("storm"), tmp_path)

    assert texts() == [row(1)["text"], "Dry now"]


def test_a_sheet_remembers_its_columns_and_another_is_not_held_to_them(send, texts):
    first = {"id": 1, "Said": "house flooded", "notes": "called back"}
    send(first, columns={"text": "Said"})

    assert send(first, name="renamed.csv").duplicate == 1
    assert send(other_row(1), name="b/sheet.csv").stored == 1
    assert texts() == ["house flooded", other_row(1)["text"]]


def test_a_files_rejections_last_until_it_is_sent_again(send, engine):
    send(row(1), row(2, latitude="299.7"), name="morning/sheet.csv")
    send(other_row(7) | {"latitude": "299.7"}, name="other.csv")
    assert len(engine.sql("TABLE rejected_records")) == 2

    send(row(1), row(2), name="noon/sheet.csv")

    [(file,)] = engine.sql("SELECT file FROM rejected_records")
    assert file.endswith("other.csv")


def test_a_row_gets_exactly_its_last_photos(send, engine, write_photo, tmp_path):
    def photos():
        query = "SELECT link FROM post_photos JOIN photo_links ON id = link_id ORDER BY position"
        return [link.removeprefix(f"{tmp_path}/") for (link,) in engine.sql(query)]

    write_photo("a.jpg")
    write_photo("b.jpg", 1)
    send(row(1, photos="a.jpg;b.jpg"))

    assert (send(row(1, photos="b.jpg")).updated, photos()) == (1, ["b.jpg"])
    send(row(1, photos="b.jpg", latitude=29.9), name="without_its_photos/sheet.csv")
    assert photos() == ["b.jpg"]
    assert len(engine.sql("TABLE photo_links")) == 1


def test_a_photo_is_one_post_under_any_name_until_a_row_carries_it(send, engine, write_photo):
    photo = write_photo("camera/IMG_1.jpg")
    engine.store("storm", photo)
    review(engine, 1, Review(verdict="confirmed"))
    assert engine.store("storm", shutil.copy(photo, photo.with_name("roof.jpg"))).duplicate == 1
    assert engine.store("storm", write_photo("camera/IMG_2.jpg", 2)).stored == 1

    send(row(1, photos="camera/IMG_1.jpg"))

    assert engine.store("storm", photo).duplicate == 1
    assert engine.sql("SELECT source_id, review FROM post_results ORDER BY id") == [
        ("IMG_2.jpg", None),
        ("1", "confirmed"),
    ]


def test_a_photo_that_comes_after_its_row_joins_it(
    run_with, toys, write_posts, write_photo, statuses
):
    run_with([toys.ToyPhoto()], write_posts(row(1, photos="late.jpg")))
    assert statuses() == {"1": "pending"}

    run_with([toys.ToyPhoto()], write_photo("late.jpg", blue=True))

    assert statuses() == {"1": "damage"}


def test_a_post_that_changes_during_its_analysis_is_analyzed_again(run_with, toys, engine):
    tweet = Post(source="twitter", source_id="1", id_is_global=True, text="flooded")
    engine.store(engine.save_event("storm"), [tweet])

    class Overtaken(toys.ToyText):
        def analyze(self, batch):
            point = Point(longitude=-95.4321, latitude=29.7123)
            engine.store("storm", [tweet.model_copy(update={"point": point})])
            return super().analyze(batch)

    for _ in range(2):
        run_with([Overtaken()])

    assert engine.sql("SELECT location_method FROM damage_reports") == [("coordinates",)]


def test_a_new_zone_corrects_the_times_that_had_none(send, engine):
    engine.save_event("storm", starts_at=datetime(2017, 8, 25))
    rows = row(1), row(2, created_at="2017-08-27T02:30:00Z")
    send(*rows, trusted=True)
    review(engine, 1, Review(verdict="confirmed"))

    event = engine.save_event("storm", timezone="America/Chicago")

    assert event.starts_at == datetime(2017, 8, 25, 5, tzinfo=UTC)
    times = [datetime(2017, 8, 27, hour, 30, tzinfo=UTC) for hour in (6, 2)]
    assert [at for (at,) in engine.sql("SELECT created_at FROM posts ORDER BY id")] == times
    assert engine.sql("SELECT created_at FROM damage_reports WHERE id = 1") == [(times[0],)]
    assert send(*rows).duplicate == 2


@pytest.mark.parametrize(("seed", "batch"), [(0, 1000), (1, 1000), (2, 7)])
def test_any_days_edits_account_for_every_row_and_leave_the_last(
    send, engine, monkeypatch, seed, batch
):
    monkeypatch.setattr(store, "BATCH_RECORDS", batch)
    rng = random.Random(seed)
    sheet, before = {n: row(n) for n in range(1, 21)}, {}
    send(*map(other_row, range(1, 21)))
    for version in range(5):
        repeats = rng.sample(list(sheet.values()), 2)
        rows = rng.sample([*sheet.values(), *repeats], len(sheet) + 2)
        intake = send(*rows, name=f"{version}/sheet.csv", replace=True)
        new = len(sheet.keys() - before.keys())
        updated = sum(sheet[n] != before[n] for n in sheet.keys() & before.keys())
        gone = len(before.keys() - sheet.keys())
        assert counts(intake) == (new, updated, len(rows) - new - updated, gone)
        expected = [*sheet.values(), *map(other_row, range(1, 21))]
        assert sorted(engine.sql("SELECT source_id::int, text, latitude FROM posts")) == sorted(
            (each["id"], each["text"], each["latitude"]) for each in expected
        )

        before = dict(sheet)
        dropped, moved, reworded, both = rng.sample(sorted(sheet), 4)
        del sheet[dropped]
        for n in (moved, both):
            sheet[n] = sheet[n] | {"latitude": round(rng.uniform(29, 30), 4)}
        for n in (reworded, both):
            sheet[n] = sheet[n] | {"text": f"Second visit {rng.random()}"}
        sheet[21 + version] = row(21 + version)
        intake = send(*rows, row(99, latitude="299.7"), name=f"{version}/sheet.csv")
        assert (intake.duplicate, intake.rejected, intake.read) == (len(rows), 1, len(rows) + 1)
