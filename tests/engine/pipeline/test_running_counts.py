"""What is counted as posts come and go equals a recount."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from damagemap.engine import Locator
from damagemap.engine.places.locate import LocateStep
from damagemap.models import Location

WORDS = ["flooded", "depot", "bridge", "school", "dry"]
COUNTS = {
    "post_counts": ("event, location_method, has_unplaced_address", """
        (SELECT *, unplaced_address IS NOT NULL AS has_unplaced_address FROM posts) p"""),
    "outcome_counts": ("event_id, status, review, language, hazards, damage_types", "outcomes"),
}  # fmt: skip


class Words(Locator):
    name = "words"

    def clues(self, post):
        return post.text.split()

    def conclude(self, tallies, event):
        return {clue: f"{posts} by {authors}" for clue, (posts, authors) in tallies.items()}

    def locate(self, post, scene):
        if "depot" in post.text:
            return Location(
                longitude=1, latitude=2, method=self.name, precision="street", radius_m=200
            )


@pytest.fixture
def engine(engine, toys):
    engine.registry.analyzers = {"toy-text": toys.ToyText()}
    engine.registry.locators = {"words": Words()}
    engine.registry.aggregators = {}
    return engine


def sheet(seed, count=40):
    random = Random(seed)
    authors = ["ana", "ben", "cy", "di", ""]
    return [
        {"id": n, "text": " ".join(random.sample(WORDS, 2)), "author": random.choice(authors)}
        for n in range(count)
    ]


def assert_recounted(engine):
    for table, (columns, rows) in COUNTS.items():
        recount = engine.sql(f"SELECT {columns}, count(*) FROM {rows} GROUP BY {columns}")
        assert set(engine.sql(f"SELECT {columns}, posts FROM {table}")) == set(recount)
    for event in engine.events():
        query = "SELECT text, coalesce(author_hash, int4send(id)) FROM posts WHERE event = :event"
        posts = engine.sql(query, event=event.name)
        uses = [(word, author) for text, author in posts for word in text.split()]
        authors = Counter(word for word, _ in set(uses))
        counts = Counter(word for word, _ in uses)
        drawn = "SELECT verdicts FROM surveys JOIN events ON id = event_id WHERE name = :event"
        assert engine.sql(drawn, event=event.name) == [
            ({"words": {word: f"{count} by {authors[word]}" for word, count in counts.items()}},)
        ]


def test_counts_follow_edits_reviews_purges_and_events(engine):
    for change in (
        lambda: engine.run(sheet(0), event="other"),
        lambda: engine.run(sheet(1), event="storm", source="s"),
        lambda: engine.run(sheet(2, 50), event="storm", source="s"),
        lambda: engine.run(sheet(2, 30), event="storm", source="s", replace=True),
        lambda: engine.sql("INSERT INTO reviews (post_id, verdict) VALUES (45, 'rejected')"),
        lambda: engine.purge(author="ana"),
        lambda: engine.rename_event("storm", "flood"),
        lambda: engine.delete_event("other"),
    ):
        change()
        assert_recounted(engine)
    engine.run(event="flood")
    assert engine.sql("TABLE post_queue") == []

    engine.delete_event("flood")
    assert engine.sql("TABLE post_clues") == engine.sql("TABLE clue_tallies") == []
    assert_recounted(engine)


def test_two_workers_count_each_post_once(engine):
    event = engine.save_event("storm")
    steps = [LocateStep(engine.database, event, engine.registry.locators) for _ in range(2)]
    with ThreadPoolExecutor(2) as workers:
        for seed in range(3):
            engine.store(event, sheet(seed, 500), source="s")
            list(workers.map(LocateStep.update_statistics, steps))
            assert_recounted(engine)


def test_a_post_edited_while_it_is_read_is_read_again(engine):
    class Interrupted(Words):
        def clues(self, post):
            if post.text == "dry":
                engine.store("storm", [{"id": 1, "text": "flooded"}], source="s")
            return super().clues(post)

    engine.registry.locators = {"words": Interrupted()}
    engine.run([{"id": 1, "text": "dry"}], event="storm", source="s")
    engine.run(event="storm")
    assert_recounted(engine)


def test_a_late_worker_with_an_old_plan_leaves_its_posts_pending(engine):
    engine.run(sheet(0, 2), event="storm")
    engine.sql("SELECT merge_posts(ARRAY[1], 'old plan', '')")
    engine.run(event="storm")
    assert len(engine.sql("SELECT DISTINCT plan FROM outcomes")) == 1
