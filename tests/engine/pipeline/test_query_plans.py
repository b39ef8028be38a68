import pytest
from sqlalchemy import text

from damagemap.engine.db.queue import PENDING
from damagemap.engine.pipeline.summary import FAILURES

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
