import json
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest

from damagemap.engine import DamagemapError
from damagemap.models import Deletion, Post


@pytest.fixture
def load(run_with, toys, write_posts, write_photo):
    write_photo("own.jpg", 1, blue=True)
    write_photo("shared.jpg", 2, blue=True)
    place = {"text": "flooded", "latitude": 29.7123, "longitude": -95.4321}
    posts = write_posts(
        {"id": 1, "author": "ana", "created_at": "2017-08-01", "photos": "own.jpg", **place},
        {"id": 2, "author": "ana", "created_at": "2017-08-20", "photos": "shared.jpg", **place},
        {"id": 3, "author": "ben", "created_at": "2017-08-30", "photos": "shared.jpg", **place},
    )
    return lambda event="storm": run_with([toys.ToyText(), toys.ToyPhoto()], posts, event=event)


def test_an_account_is_purged_by_any_handle_that_it_was_seen_with(engine, tmp_path):
    def post(did, key, handle):
        record = {"text": "Roof gone", "createdAt": "2024-10-01T10:00:00Z"}
        view = {"uri": f"at://{did}/app.bsky.feed.post/{key}", "record": record}
        return json.dumps(view | {"author": {"did": did, "handle": handle}})

    handles = "ana.bsky.social", "ana.example", "handle.invalid"
    posts = [post("did:plc:a", key, handle) for key, handle in enumerate(handles)]
    (tmp_path / "a.jsonl").write_text("\n".join([*posts, post("did:plc:b", 1, "bo.example")]))
    engine.store(engine.save_event("storm"), tmp_path / "a.jsonl")

    assert engine.purge(author="handle.invalid") == 0
    assert engine.purge(author="@Ana.bsky.social") == 3
    assert engine.store("storm", tmp_path / "a.jsonl").purged == 3


@pytest.mark.parametrize(
    ("choice", "left"),
    [
        ({"ids": ["1"]}, {"2", "3"}),
        ({"author": "@Ana"}, {"3"}),
        ({"author_of": "2"}, {"3"}),
        ({"event": "storm"}, set()),
        ({"before": datetime(2017, 8, 25, tzinfo=UTC)}, {"3"}),
    ],
)
def test_purged_posts_go_with_all_that_is_theirs_and_stay_out(
    load, engine, statuses, home, choice, left
):
    load()

    assert engine.purge(**choice) == 3 - len(left)

    photos = 1 if left else 0
    assert len(list(home.glob("photos/*/*"))) == len(engine.sql("TABLE photos")) == photos
    assert len(engine.sql("TABLE findings")) == len(left) + photos
    assert engine.sql("SELECT coalesce(sum(reports), 0) FROM incidents") == [(len(left),)]
    assert load().intake.purged == 3 - len(left)
    assert set(statuses()) == left


def test_purging_an_event_leaves_its_posts_free_for_another(load, engine):
    load()
    engine.purge(event="storm")

    assert load("second try").intake.stored == 3


def test_an_id_that_two_sheets_share_is_refused(engine):
    rows = [Post(source=name, source_id="7", text=name) for name in ("a.csv", "b.csv")]
    engine.store(engine.save_event("storm"), rows)

    with pytest.raises(DamagemapError, match="names different posts"):
        engine.purge(["7"])
    assert engine.purge(["7"], source="a.csv") == 1


@pytest.mark.parametrize("choice", [{}, {"source": "twitter"}, {"ids": ["1"], "author": ""}])
def test_a_vague_purge_is_refused(engine, choice):
    with pytest.raises(DamagemapError):
        engine.purge(**choice)


def test_a_deletion_that_comes_before_its_post_still_holds(engine):
    event = engine.save_event("storm")
    engine.store(event, [Deletion(source="twitter", source_id="1")])

    intake = engine.store(event, [Post(source="twitter", source_id="1", id_is_global=True)])

    assert (intake.stored, intake.purged) == (0, 1)


def test_a_photo_unpacked_from_a_zip_goes_too(run_with, toys, write_photo, engine, tmp_path):
    own = write_photo("a.jpg")
    with ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(write_photo("b.jpg", seed=1), "b.jpg")
    run_with([toys.ToyPhoto()], tmp_path / "export.zip", own)
    links = [Path(link) for (link,) in engine.sql("SELECT link FROM photo_links")]
    assert [link.exists() for link in links] == [True, True]

    engine.purge(event="storm")

    assert [link for link in links if link.exists()] == [own]


@pytest.mark.parametrize("choice", [{"author": "ana"}, {"ids": ["1"]}])
def test_a_purged_row_leaves_no_trace_and_stays_out_after_an_edit(
    run_with, toys, write_posts, engine, statuses, choice
):
    def send(text):
        spot = {"latitude": 29.7123, "longitude": -95.4321}
        return write_posts(
            {"id": 1, "author": "ana", "text": text, **spot},
            {"id": 2, "author": "ben", "text": "our street is flooded"},
            {"id": 3, "author": "ana", "text": "x", "latitude": "Rockport", "longitude": 1},
        )

    for text in ("flooded in Rockport, TX", "badly flooded in Rockport, TX"):
        run_with([toys.ToyText()], send(text))
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'damagemap'"

    def holders():
        has_word = "SELECT FROM {} t WHERE CAST(t AS text) ILIKE '%rockport%'"
        return {name for (name,) in engine.sql(tables) if engine.sql(has_word.format(name))}

    assert {"post_versions", "rejected_records", "surveys"} <= holders()

    engine.purge(**choice)

    assert holders() <= {"places"}
    assert engine.store("storm", send("badly flooded in Rockport, TX!")).stored == 0
    assert set(statuses()) == {"2"}


def test_a_withdrawn_row_can_be_purged(engine, write_posts):
    event, rows = engine.save_event("storm"), [{"id": n, "text": "flood" * n} for n in (1, 2)]
    engine.store(event, write_posts(*rows))
    engine.store(event, write_posts(rows[0]), replace=True)

    engine.purge(["2"])

    assert engine.sql("TABLE post_versions") == []
    assert engine.store(event, write_posts(*rows)).purged == 1


def test_an_interrupted_purge_leaves_posts_and_layers_in_step(load, engine, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    load()
    monkeypatch.setattr("damagemap.engine.layers.aggregate.refresh", interrupt)

    with pytest.raises(KeyboardInterrupt):
        engine.purge(author="ana")

    assert engine.sql("SELECT sum(reports) FROM incidents") == engine.sql(
        "SELECT count(*) FROM damage_reports"
    )


@pytest.mark.parametrize("id_", ["", "7"])
@pytest.mark.parametrize("stored", ["title", "notes"])
def test_a_purged_row_stays_out_when_more_of_its_cells_are_read_as_text(
    engine, write_posts, id_, stored
):
    cells = {"title": "Roof gone", "notes": "Ana is in the attic\nwith her son"}
    row = {"id": id_, "created_at": "2017-08-27 10:00", "author": "ana"}
    engine.store(engine.save_event("storm"), write_posts(row | {stored: cells[stored]}))
    assert engine.purge(event="storm") == 1

    other = row | cells | {"id": id_ and "8", "author": "ben"}
    intake = engine.store("storm", write_posts(row | cells, other))

    assert (intake.purged, intake.stored) == (1, 1)
