import shutil
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from pydantic import ValidationError

from damagemap.engine import DamagemapError
from damagemap.engine.ingest.identity import content_digests, digest
from damagemap.models import Place, Point, Post, PostBatch, Rejected

OFFSETS = st.sampled_from([timezone(timedelta(seconds=s)) for s in (0, -19_800, 3_630)])


@pytest.fixture
def event(engine):
    return engine.save_event("storm", timezone="America/Chicago")


def tweet(source_id="1", **fields):
    return Post(source="twitter", source_id=source_id, id_is_global=True, **fields)


def test_every_record_is_accounted_for(engine, event):
    bad = Rejected(file="a.csv", place="line 2", cause="no such date")

    intake = engine.store(event, [tweet(), tweet(), tweet("2"), bad])

    assert (intake.read, intake.stored, intake.duplicate, intake.rejected) == (4, 2, 1, 1)
    assert engine.sql("SELECT place, cause FROM rejected_records") == [("line 2", "no such date")]


def test_unrelated_sheets_of_one_name_and_numbering_lose_nothing(engine, event):
    sheets = [[Post(source="a.csv", source_id="1", text=text)] for text in ("roof", "road", "car")]

    assert [engine.store(event, sheet).stored for sheet in sheets * 2] == [1, 1, 1, 0, 0, 0]
    assert engine.sql("SELECT DISTINCT source_id FROM posts") == [("1",)]


def test_an_export_that_was_moved_and_renamed_doubles_nothing(
    run_with, toys, write_posts, write_photo, tmp_path
):
    write_photo("first/a.jpg")
    run_with([toys.ToyPhoto()], write_posts({"photos": "a.jpg"}, name="first/posts.csv"))
    moved = shutil.copytree(tmp_path / "first", tmp_path / "second")

    summary = run_with([toys.ToyPhoto()], (moved / "posts.csv").rename(moved / "copy.csv"))

    assert (summary.intake.stored, summary.intake.duplicate) == (0, 1)


def test_reloading_uses_up_no_ids(engine, event):
    for source_id in "1112":
        engine.store(event, [tweet(source_id)])

    assert engine.sql("SELECT id FROM posts ORDER BY id") == [(1,), (2,)]


def test_a_fuller_copy_completes_the_stored_post(engine, event, run_with, toys, statuses):
    engine.store(event, [tweet(text="our house is…")])
    run_with([toys.ToyText()])
    where = Point(longitude=-95.4, latitude=29.7)

    engine.store(event, [tweet(text="our house is flooded", point=where), tweet(text="our…")])
    assert statuses() == {"1": "pending"}
    run_with([toys.ToyText()])

    assert engine.sql("SELECT text, ST_X(geom) FROM damage_reports") == [
        ("our house is flooded", -95.4)
    ]


def test_a_time_without_a_zone_is_read_in_the_events(engine, event):
    intake = engine.store(event, [tweet(created_at=datetime(2017, 8, 27, 7))])

    assert engine.sql("SELECT created_at FROM posts") == [(datetime(2017, 8, 27, 12, tzinfo=UTC),)]
    assert intake.zoneless == 1


def test_an_author_is_stored_only_as_a_hash(engine, event):
    engine.store(event, [tweet(author="@Marisol"), tweet("2", author="marisol")])

    assert engine.sql("SELECT count(DISTINCT author_hash) FROM posts") == [(1,)]
    assert "marisol" not in str(engine.sql("TABLE posts")).lower()


@seed(1)
@given(
    st.lists(
        st.builds(
            Post,
            source=st.just("a.csv"),
            text=st.text(),
            author=st.none() | st.text(),
            created_at=st.none() | st.datetimes(timezones=st.none() | OFFSETS | st.timezones()),
            point=st.none()
            | st.builds(Point, longitude=st.floats(-180, 180), latitude=st.floats(-1e-3, 1e-3))
            | st.builds(Point, longitude=st.integers(-180, 180), latitude=st.floats(1, 90)),
            place=st.none() | st.builds(Place, name=st.none() | st.text()),
            photos=st.sampled_from([(), ("https://example.invalid/a.jpg",)]),
        ),
        max_size=3,
    )
)
def test_a_rows_digest_is_that_of_its_values_as_python_writes_them(posts):
    assert content_digests(PostBatch.of(posts)) == [
        digest(
            post.text,
            post.created_at and post.created_at.isoformat(),
            post.author,
            post.url,
            post.point and (post.point.longitude, post.point.latitude),
            post.place and post.place.name,
            list(post.photos),
        )
        for post in posts
    ]


@pytest.mark.parametrize("columns", [{"text": ["a"]}, {"latitude": [1, 2]}, {"url": [1, 2]}])
def test_a_batch_with_a_short_or_faulty_column_is_refused(columns):
    with pytest.raises(ValidationError):
        PostBatch(source=["a", "a"], **columns)


def test_posts_need_their_event_and_follow_it(engine, event):
    engine.store(event, [tweet()])
    for statement in (
        "INSERT INTO posts (event, source, source_id, text) VALUES ('other', '', '', '')",
        "UPDATE posts SET event = 'other'",
    ):
        with pytest.raises(DamagemapError, match="no event 'other'"):
            engine.sql(statement)

    engine.sql("UPDATE events SET name = 'other'")
    assert engine.sql("SELECT event FROM posts") == [("other",)]
    engine.sql("DELETE FROM events")
    assert engine.sql("TABLE posts") == []


def test_text_stays_text(engine, event):
    engine.store(event, [tweet(text="a\0b \ud83c 🌊 \\N\t'); DROP TABLE posts; --")])

    assert engine.sql("SELECT text FROM posts") == [("a�b � 🌊 \\N\t'); DROP TABLE posts; --",)]


def test_more_values_than_a_statement_has_parameters(engine, event):
    posts = (tweet(str(n), photos=[f"https://example.invalid/{n}"]) for n in range(12_000))

    assert engine.store(event, posts).stored == 12_000
    assert engine.sql("SELECT count(*) FROM post_photos") == [(12_000,)]
