import os
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from types import SimpleNamespace

import pytest

from damagemap.engine import DamagemapError, Feed, FeedError, Page, TextAnalyzer, watch
from damagemap.engine.ingest.options import SheetOptions
from damagemap.engine.live import feeds, folders
from damagemap.engine.photos import backoff
from damagemap.models import Deletion, Post


class Nothing(TextAnalyzer):
    name = "nothing"

    def analyze(self, batch):
        return [[] for _ in batch]


def post(number, **fields):
    return Post(source="radio", source_id=str(number), id_is_global=True, text="Hi", **fields)


class Radio(Feed):
    """Gives its script one item a page, and raises those that are errors, once."""

    name = source = "radio"

    def __init__(self, *script, gone=()):
        self.script, self.gone, self.starts = list(script), gone, []

    def pages(self, search, cursor):
        self.starts.append(cursor.get("next", 0))
        for index in range(self.starts[-1], len(self.script)):
            if isinstance(self.script[index], Exception):
                raise self.script.pop(index)
            yield Page([self.script[index]], {"next": index + 1})

    def deleted(self, source_ids, cursor):
        return [source_id for source_id in source_ids if source_id in self.gone]


@pytest.fixture
def start(engine):
    engine.registry.analyzers = {"nothing": Nothing()}
    engine.registry.locators = {}
    engine.registry.aggregators = {}
    engine.save_event("storm")

    def start(*sources, **options):
        engine.registry.feeds = {feed.name: feed for feed in sources}
        return watch(engine, "storm", feeds=[(feed.name, "") for feed in sources], **options)

    return start


@pytest.fixture
def held(engine):
    query = "SELECT source_id FROM damagemap.posts ORDER BY 1"
    return lambda: [source_id for (source_id,) in engine.sql(query)]


def test_a_failed_round_resumes_from_the_cursor(start, held):
    radio = Radio(post(1), OSError("static"), post(2))
    problems = []
    with closing(start(radio, interval_s=0.01)) as updates:
        for update in updates:
            problems += update.problems
            if update.summary.statuses.get("no_damage") == 2:
                break
    assert held() == ["1", "2"]
    assert radio.starts[:2] == [0, 1]
    assert len(problems) == 1 and "static" in problems[0]


def test_the_cursor_does_not_pass_a_page_that_was_not_stored(start, held, monkeypatch):
    def store_and_fail(*arguments, store=feeds.store_batch):
        store(*arguments)
        raise OSError("power cut")

    with monkeypatch.context() as patched:
        patched.setattr(feeds, "store_batch", store_and_fail)
        list(start(Radio(post(1)), once=True))
    assert held() == []
    list(start(Radio(post(1)), once=True))
    assert held() == ["1"]


def test_a_feed_that_ends_stops_no_other(start, held):
    refused = Radio(FeedError("bad key"))
    refused.name = "other"
    updates = list(start(refused, Radio(post(1)), once=True))
    assert [each for update in updates for each in update.problems] == ["other stopped: bad key"]
    assert held() == ["1"]


def test_deleted_posts_go_and_stay_out(start, held):
    notice = Deletion(source="radio", source_id="1")
    *_, last = start(Radio(post(1), post(2), post(3), notice, post(1), gone=["3"]), once=True)
    assert (held(), last.summary.intake.deleted) == (["2"], 2)


def test_a_deleted_account_takes_its_posts_even_those_yet_to_come(start, held):
    elsewhere = post(3, author="ana").model_copy(update={"source": "tv"})
    notice = Deletion(source="radio", author="ana")
    script = post(1, author="ana"), post(2, author="bo"), elsewhere, notice, post(4, author="ana")
    list(start(Radio(*script), once=True))
    assert held() == ["2", "3"]


def test_a_stream_learns_of_deletions_and_so_does_a_feed_without_budget(start, held, monkeypatch):
    list(start(Radio(post(1), post(2), feeds.BudgetSpent("spent"), gone=["1"]), once=True))
    assert held() == ["2"]
    monkeypatch.setattr(feeds, "RECHECK_INTERVAL_S", 0)
    list(start(Radio(post(1), post(2), post(3), FeedError("cut off"), gone=["2"]), once=True))
    assert held() == ["3"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("together", [False, True])
def test_the_latest_edit_replaces_a_posts_text_and_photos(engine, order, together):
    versions = [
        post(1, photos=[f"https://radio.test/{n}/{i}.jpg" for i in range(3 - n)]).model_copy(
            update={"text": text, "edited_at": datetime(2017, 8, n, tzinfo=UTC) if n else None}
        )
        for n, text in enumerate(["Roof gone at 12 Elm St", "Roof gone on Elm", "Shed gone"])
    ]
    event, arriving = engine.save_event("storm"), [versions[n] for n in order]
    for batch in [arriving] if together else zip(arriving):
        engine.store(event, batch)
    assert engine.sql("SELECT text FROM posts") == [("Shed gone",)]
    assert engine.sql("SELECT link FROM photo_links") == [("https://radio.test/2/0.jpg",)]


def test_an_earlier_start_reads_again_and_a_later_one_does_not(start):
    radio = Radio(post(1))
    for day in (20, 25, 10):
        list(start(radio, since=datetime(2017, 8, day, tzinfo=UTC), once=True))
    assert radio.starts == [0, 1, 0]


def test_a_live_post_cannot_name_a_local_file(start, engine, tmp_path):
    photos = (str(tmp_path / "a.jpg"), f"file://{tmp_path}/a.jpg", "https://radio.test/a.jpg")
    list(start(Radio(post(1, photos=photos)), once=True, offline=True))
    assert engine.sql("SELECT link FROM damagemap.photo_links") == [("https://radio.test/a.jpg",)]


def test_a_watch_needs_a_source(start):
    with pytest.raises(DamagemapError, match="--feed"):
        list(start())


def test_a_folder_is_read_once_until_a_file_changes(start, held, tmp_path):
    def read():
        return sum(update.intake.read for update in start(folders=[tmp_path], once=True))

    (tmp_path / "a.csv").write_text("id,text\n1,Roof\n")
    (tmp_path / "b.csv").write_text("id,text\n2,Tree\n")
    assert (read(), read()) == (2, 0)
    (tmp_path / "b.csv").write_text("id,text\n2,Tree\n3,Road\n")
    assert (read(), held()) == (2, ["1", "2", "3"])


@pytest.fixture
def texts_after(start, engine, tmp_path, monkeypatch):
    """Looks at the folder as if that many seconds had passed."""
    folder = folders.FollowedFolder(
        engine, engine.event("storm"), tmp_path, SheetOptions(), once=False
    )

    def look(seconds):
        monkeypatch.setattr(folders, "time", SimpleNamespace(time=lambda: time.time() + seconds))
        list(folder.round())
        return [text for (text,) in engine.sql("SELECT text FROM damagemap.posts ORDER BY id")]

    return look


def test_a_row_that_is_still_being_written_waits(texts_after, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,Roof\n2,Tr")
    assert texts_after(10) == ["Roof"]
    (tmp_path / "a.csv").write_text("id,text\n1,Roof\n2,Tree\n")
    assert texts_after(10) == ["Roof", "Tree"]


def test_a_single_pass_leaves_a_half_written_row_and_takes_a_whole_one(start, held, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,place\n1,Roof,Katy\n2,Tr")
    list(start(folders=[tmp_path], once=True))
    assert held() == ["1"]

    (tmp_path / "a.csv").write_text("id,text,place\n1,Roof,Katy\n2,Tree,Katy")
    list(start(folders=[tmp_path], once=True))
    assert held() == ["1", "2"]


def test_a_link_outlasts_an_outage_and_a_login_page(
    start, engine, photo_host, write_photo, monkeypatch
):
    monkeypatch.setattr(backoff, "FIRST_WAIT_S", 0)
    monkeypatch.setattr("damagemap.engine.live.watch.IDLE_CHECK_S", 0.01)
    engine.config = engine.config.model_copy(update={"allow_private_hosts": True})
    login, photo = (200, {}, b"<html>Sign in</html>"), write_photo("a.jpg").read_bytes()
    photo_host.replies["/a"] = [login] * 4 + [(200, {}, photo)]
    engine.store("storm", [post(1, photos=[f"{photo_host.url}/a"])])

    with closing(start(Radio())) as updates:
        assert len(list(islice(updates, 5))) == 5

    assert engine.sql("SELECT error, photo_id FROM photo_links") == [(None, 1)]


def test_a_quiet_watch_takes_in_a_review_made_in_sql(start, engine, monkeypatch):
    monkeypatch.setattr("damagemap.engine.live.watch.IDLE_CHECK_S", 0.01)
    engine.store("storm", [post(1)])

    with closing(start(Radio())) as updates:
        next(updates)
        engine.sql("INSERT INTO reviews (post_id, verdict) VALUES (1, 'confirmed')")
        assert next(updates).summary.statuses == {"damage": 1}

    assert engine.sql("TABLE layer_changes") == []


def test_a_sheet_waits_for_photos_that_are_being_copied_in(texts_after, tmp_path, write_photo):
    (tmp_path / "a.csv").write_text("text,photos\nRoof,a.jpg\n")
    os.utime(write_photo("a.jpg"), (time.time() + 100,) * 2)
    assert texts_after(100) == []
    assert texts_after(200) == ["Roof"]
