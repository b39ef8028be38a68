import pytest

from damagemap.engine import TextAnalyzer
from damagemap.models import Box, Finding

TABLES = ("posts", "photos", "photo_links", "analyses", "findings", "outcomes", "damage_reports")


def row_versions(engine):
    return {name: engine.sql(f"SELECT ctid::text FROM {name} ORDER BY 1") for name in TABLES}


@pytest.fixture
def feed(write_posts, write_photo):
    write_photo("water.jpg", 1, blue=True)
    write_photo("dry.jpg", 2)
    return write_posts(
        {"id": "text", "text": "house flooded", "latitude": 29.7, "longitude": -95.4},
        {"id": "photo", "text": "look", "photos": "water.jpg"},
        {"id": "same photo", "photos": "water.jpg"},
        {"id": "clean", "text": "all fine", "photos": "dry.jpg"},
    )


def test_text_and_photos_become_reports(run_with, toys, feed, statuses):
    summary = run_with([toys.ToyText(), toys.ToyPhoto()], feed)

    assert statuses() == {
        "text": "damage",
        "photo": "damage",
        "same photo": "damage",
        "clean": "no_damage",
    }
    assert summary.work.analyzed == {"toy-text": 3, "toy-photo": 2}
    assert summary.reports == {"flood": 3, "building": 1}
    assert (summary.located, summary.is_clean) == (1, True)


def test_a_second_run_analyzes_nothing_and_touches_no_row(run_with, toys, feed, engine):
    run_with([toys.ToyText(), toys.ToyPhoto()], feed)
    before = row_versions(engine)

    summary = run_with([toys.ToyText(), toys.ToyPhoto()], feed)

    assert (summary.intake.duplicate, summary.work.analyzed) == (4, {})
    assert row_versions(engine) == before


def test_a_new_analyzer_runs_alone_and_from_stored_features(run_with, toys, feed):
    run_with([toys.ToyText(), toys.ToyPhoto()], feed)
    newcomer = toys.ToyPhoto()
    newcomer.name = "newcomer"

    summary = run_with([toys.ToyText(), toys.ToyPhoto(), newcomer])

    assert (summary.work.analyzed, newcomer.decoded) == ({"newcomer": 2}, 0)


def test_a_changed_setting_replaces_old_results(run_with, toys, feed, statuses, engine):
    run_with([toys.ToyText(), toys.ToyPhoto()], feed)
    changed = toys.ToyText()
    changed.settings = toys.ToySettings(word="fine")

    run_with([changed, toys.ToyPhoto()])

    assert (statuses()["text"], statuses()["clean"]) == ("no_damage", "damage")
    assert engine.sql("SELECT count(*) FROM analyses WHERE post_id IS NOT NULL") == [(3,)]


def test_old_results_stand_when_a_new_version_fails(run_with, toys, feed, statuses):
    class Broken(toys.ToyText):
        version = "2"

        def analyze(self, batch):
            raise RuntimeError

    run_with([toys.ToyText()], feed)
    run_with([Broken()])

    assert statuses()["text"] == "damage"


def test_a_failure_costs_one_post_and_is_retried_three_times(
    run_with, toys, write_posts, statuses, engine
):
    posts = write_posts({"id": 1, "text": "explode"}, {"id": 2, "text": "flooded"})

    summaries = [run_with([toys.ToyText()], posts) for _ in range(4)]

    assert statuses() == {"1": "failed", "2": "damage"}
    assert [each.work.analyzed["toy-text"] for each in summaries] == [2, 1, 1, 0]
    assert summaries[0].failures[0].cause == "toy-text failed: RuntimeError: cannot read this"
    engine.retry_failed("storm")
    assert run_with([toys.ToyText()]).work.analyzed == {"toy-text": 1}


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (lambda: [], "returned 0 results for a batch of 1"),
        (lambda: [None], "instead of a list of findings"),
        (lambda: [[Finding(probability=float("nan"))]], "finite"),
        (lambda: [[Finding.model_construct(dav=float("nan"))]], "finite"),
    ],
)
def test_a_broken_contract_is_named(run_with, toys, write_posts, statuses, answer, fault):
    class Sloppy(TextAnalyzer):
        name = "sloppy"

        def analyze(self, batch):
            return answer()

    summary = run_with([Sloppy(), toys.ToyText()], write_posts({"id": 1, "text": "hello"}))

    assert statuses() == {"1": "failed"}
    assert summary.work.problems["sloppy"].startswith("sloppy")
    assert fault in summary.work.problems["sloppy"]


def test_an_analyzer_that_cannot_load_leaves_posts_pending(run_with, toys, feed, statuses):
    class Offline(toys.ToyPhoto):
        def load(self):
            raise OSError("download cut")

    summary = run_with([toys.ToyText(), Offline()], feed)
    assert (statuses()["clean"], statuses()["text"]) == ("pending", "damage")
    assert "download cut" in summary.work.problems["toy-photo"]

    run_with([toys.ToyText(), toys.ToyPhoto()])
    assert statuses()["clean"] == "no_damage"


def test_newest_posts_in_the_area_go_first(run_with, toys, write_posts, monkeypatch):
    monkeypatch.setattr("damagemap.engine.db.queue.BATCH_POSTS", 1)
    seen = []

    class Watching(toys.ToyText):
        def analyze(self, batch):
            seen.extend(batch)
            return super().analyze(batch)

    posts = write_posts(
        {"text": "far", "created_at": "2017-08-29T00:00Z", "latitude": 50, "longitude": 8},
        {"text": "old", "created_at": "2017-08-26T00:00Z", "latitude": 29.7, "longitude": -95.4},
        {"text": "new", "created_at": "2017-08-27T00:00Z", "latitude": 29.7, "longitude": -95.4},
        {"text": "unknown", "created_at": "2017-08-28T00:00Z"},
    )
    run_with([Watching()], posts, box=Box.parse("-96,29,-95,30"))

    assert seen == ["new", "old", "unknown", "far"]


def test_a_photo_is_analyzed_once_for_all_events(run_with, toys, feed, statuses):
    run_with([toys.ToyText(), toys.ToyPhoto()], feed)

    summary = run_with([toys.ToyText(), toys.ToyPhoto()], feed, event="other")

    assert "toy-photo" not in summary.work.analyzed
    assert statuses("other") == statuses()


def test_evidence_that_decides_nothing_follows_every_report(
    run_with, toys, feed, statuses, engine, monkeypatch
):
    monkeypatch.setattr("damagemap.engine.db.queue.BATCH_POSTS", 1)
    seen = []

    class Measuring(toys.ToyPhoto):
        name, rank, runs = "measuring", 1, "on_damage"

        def analyze(self, batch):
            seen.extend(sorted(statuses().values()) for _ in batch)
            return [[Finding(dav=0.5)] for _ in batch]

    summary = run_with([toys.ToyText(), toys.ToyPhoto(), Measuring()], feed)

    assert seen == [["damage", "damage", "damage", "no_damage"]]
    assert summary.work.analyzed == {"toy-text": 3, "toy-photo": 2, "measuring": 1}
    assert engine.sql("SELECT dav FROM damage_reports WHERE photo_url IS NOT NULL") == [(0.5,)] * 2
    assert engine.sql("TABLE post_queue") == []


def test_a_feature_that_no_analyzer_asks_for_is_not_read(run_with, toys, feed, engine):
    run_with([toys.ToyPhoto()], feed)
    engine.sql("INSERT INTO photo_features SELECT id, 'unwanted', 'not an array' FROM photos")
    newcomer = toys.ToyPhoto()
    newcomer.name = "newcomer"

    assert run_with([newcomer]).is_clean
