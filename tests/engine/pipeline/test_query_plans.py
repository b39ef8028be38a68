from collections import Counter

import pytest
from sqlalchemy import text

from damagemap.engine.db.queue import PENDING
from damagemap.engine.pipeline.summary import FAILURES
from damagemap.engine.queries.overview import count_posts

POSTS = 250
FILL = """
    WITH added AS (
        INSERT INTO damagemap.posts (event, source, source_id, text)
        SELECT :event, 's', n::text, 'text' FROM generate_series(1, :posts) n RETURNING id
    ), analyzed AS (
        INSERT INTO damagemap.analyses (post_id, analyzer_id, status, attempts)
        SELECT id, 1, 'done', 1 FROM added
    ), linked AS (
        INSERT INTO damagemap.post_photos SELECT id, 0, (SELECT id FROM damagemap.photo_links)
        FROM added
    )
    INSERT INTO damagemap.outcomes (post_id, event_id, status)
    SELECT id, (SELECT id FROM damagemap.events WHERE name = :event), 'no_damage' FROM added
"""
SESSIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend'
"""
ROWS_READ = "SELECT relname, seq_tup_read + coalesce(idx_tup_fetch, 0) FROM pg_stat_user_tables"


def rows_handled(node):
    own = sum(
        value for key, value in node.items() if key.startswith(("Actual Rows", "Rows Removed"))
    )
    return own * node["Actual Loops"] + sum(map(rows_handled, node.get("Plans", ())))


@pytest.mark.parametrize("query", [FAILURES, PENDING], ids=["failures", "pending"])
def test_a_new_event_does_not_read_the_rows_of_an_old_one(engine, query):
    engine.sql("INSERT INTO photo_links (link_hash, link) VALUES ('a', 'a')")
    for event, posts in (("old", 20 * POSTS), ("new", POSTS)):
        engine.sql("ANALYZE")
        engine.save_event(event)
        engine.sql(FILL, event=event, posts=posts)
    explain = text(f"EXPLAIN (ANALYZE, TIMING off, FORMAT json) {query.text}")
    with engine.database.connect() as connection:
        [explained] = connection.scalar(explain, {"event": "new", "listed": 5, "plan": "p"})
    assert rows_handled(explained["Plan"]) < 15 * POSTS


def test_a_small_run_and_its_map_read_no_table_whole(engine, toys, monkeypatch, wait_until):
    def store(event, numbers):
        said = ["flooded", "dry", "dry"]
        rows = [{"id": n, "text": f"{said[n % 3]} {n}", "author": f"a{n}"} for n in numbers]
        engine.store(engine.save_event(event), rows, source="sheet")

    def rows_read():
        # A session reports its counts when it ends.
        engine.close()
        wait_until(lambda: engine.sql(SESSIONS) == [(1,)])
        return Counter(dict(engine.sql(ROWS_READ)))

    monkeypatch.setattr("damagemap.engine.pipeline.event_hazards.SAMPLE_POSTS", 10)
    engine.registry.analyzers, engine.registry.locators = {"toy-text": toys.ToyText()}, {}
    store("old", range(6000))
    engine.run(event="old")
    engine.sql("ANALYZE")
    for event in ("old", "new"):
        store(event, range(6000, 6009))
    before = rows_read()

    for event in ("old", "new"):
        engine.run(event=event)
        with engine.database.connect() as connection:
            assert count_posts(connection, event).pending == 0

    read = rows_read() - before
    assert {table: count for table, count in read.items() if count >= 2000} == {}


def test_the_planner_learns_of_a_large_event(engine, monkeypatch):
    monkeypatch.setattr("damagemap.engine.layers.planner.MIN_POSTS", POSTS)
    engine.registry.aggregators = {}
    engine.sql("INSERT INTO photo_links (link_hash, link) VALUES ('a', 'a')")
    for event in ("old", "new"):
        engine.sql("ANALYZE")
        engine.save_event(event)
        engine.sql(FILL, event=event, posts=POSTS)
        engine.aggregate(event)
    [([explained],)] = engine.sql("EXPLAIN (FORMAT json) SELECT FROM posts WHERE event = 'new'")
    assert explained["Plan"]["Plan Rows"] == POSTS
