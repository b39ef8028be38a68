"""Tells the planner of an event that its statistics have missed.

The built-in queries do not rely on this, but a plugin's or a user's may: an event that is thought
to have one post gets plans that take quadratic time.
"""

from sqlalchemy import Connection, text

from ..db.transactions import run_verbatim

MIN_POSTS = 5_000
MAX_UNDERESTIMATE = 10
POSTS = text("SELECT coalesce(sum(posts), 0) FROM damagemap.outcome_counts WHERE event_id = :id")
ESTIMATE = "EXPLAIN (FORMAT json) SELECT FROM damagemap.layer_posts WHERE event_id = {:d}"
ANALYZE = """
ANALYZE (SKIP_LOCKED) damagemap.layer_posts (event_id), damagemap.outcomes (event_id),
                      damagemap.posts (event), damagemap.damage_reports (event)
"""


def analyze_if_underestimated(connection: Connection, event_id: int) -> None:
    """Autovacuum waits until a tenth of a table has changed, which a new event may never do."""
    posts = connection.scalar(POSTS, {"id": event_id})
    if posts >= MIN_POSTS:
        [explained] = run_verbatim(connection, ESTIMATE.format(event_id)).scalar_one()
        if posts > MAX_UNDERESTIMATE * explained["Plan"]["Plan Rows"]:
            run_verbatim(connection, ANALYZE)
