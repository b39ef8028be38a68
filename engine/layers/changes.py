"""What has changed in an event since its layers were refreshed, and where."""

from typing import Literal

from sqlalchemy import Connection, exists, select, text

from damagemap.models.tables import layer_changes

from ..plugin.aggregators import Aggregator

Change = Literal["few", "many"]

# Past this many places it is about as quick to compute a layer in full.
MAX_PLACES = 2_000
# Gives a point's surroundings an area even when the reach is zero.
MIN_REACH_M = 0.01

_COPY_NOTED = (
    """CREATE TEMPORARY TABLE noted_ids ON COMMIT DROP AS
       WITH taken AS (DELETE FROM damagemap.layer_changes WHERE event_id = :event_id RETURNING *)
       SELECT DISTINCT id FROM taken, unnest(post_ids) id ORDER BY id""",
    """CREATE TEMPORARY TABLE noted_posts ON COMMIT DROP AS
       WITH old AS (
           DELETE FROM damagemap.layer_posts WHERE ctid = ANY (ARRAY(
               SELECT p.ctid FROM noted_ids n, LATERAL (
                   SELECT ctid, event_id FROM damagemap.layer_posts WHERE id = n.id OFFSET 0
               ) p WHERE event_id = :event_id
           )) RETURNING *
       ) SELECT *, -1 AS sign FROM old""",
    # Neighbours are stored together, since layers read them together.
    """WITH new AS (
           INSERT INTO damagemap.layer_posts
           SELECT p.id, :event_id,
                  CASE WHEN trusted OR author_hash IS NULL THEN p.id
                       ELSE ('x' || encode(author_hash, 'hex'))::bit(64)::bigint END, created_at,
                  ST_X(geom) AS longitude, ST_Y(geom), location_radius_m,
                  damagemap.strip(ST_Y(geom)) AS strip,
                  (status IN ('damage', 'no_damage')) IS TRUE, (status = 'damage') IS TRUE,
                  (review = 'confirmed') IS TRUE, copy_group,
                  damagemap.witness_weight(review, flags), severity, hazards, damage_types,
                  CASE WHEN status = 'damage' AND NOT trusted THEN coalesce(
                      copy_group, damagemap.text_key(p.text, strpos(flags, 'second_hand') > 0)
                  ) END,
                  CASE WHEN status = 'damage' THEN probability END, water_depth_m,
                  help_status <> 'resolved', strpos(flags, 'casualties') > 0,
                  neighbourhood_key, locality_key, county_key, state_key
           FROM noted_ids n,
                LATERAL (SELECT * FROM damagemap.posts WHERE id = n.id OFFSET 0) p
                LEFT JOIN LATERAL (
                    SELECT * FROM damagemap.outcomes WHERE post_id = p.id OFFSET 0
                ) o ON true
           WHERE event = (SELECT name FROM damagemap.events WHERE id = :event_id)
           ORDER BY strip, longitude
           RETURNING *
       ) INSERT INTO noted_posts SELECT *, 1 FROM new""",
)
_NOTED = {"posts": "TABLE noted_posts", "reports": "SELECT * FROM noted_posts WHERE is_report"}
_PLACES = "SELECT DISTINCT longitude, latitude FROM ({posts}) p"
WORLD = "SELECT ST_MakeEnvelope(-181, -90, 181, 90, 4326)"


def take_changes(connection: Connection, event_id: int) -> dict[str, Change]:
    """Bring `layer_posts` up to date, and say how much changed of `posts` and of `reports`.

    The rows that came and went stay in `noted_posts` until the transaction ends.
    """
    if not connection.scalar(select(exists().where(layer_changes.c.event_id == event_id))):
        return {}
    for statement in _COPY_NOTED:
        connection.execute(text(statement), {"event_id": event_id})
    changes: dict[str, Change] = {}
    for kind, posts in _NOTED.items():
        places = f"{_PLACES.format(posts=posts)} LIMIT {MAX_PLACES + 1}"
        if count := len(connection.execute(text(places)).all()):
            changes[kind] = "many" if count > MAX_PLACES else "few"
    return changes


def mark_changed(connection: Connection, aggregator: Aggregator, event: str) -> None:
    """Make `changed_posts` of the posts that were noted, and `changed` of the ground they reach."""
    posts = _NOTED[aggregator.reads]
    if aggregator.reach_m is None:
        return _mark(connection, posts, WORLD)
    boxes = f"""
        SELECT box FROM ({_PLACES.format(posts=posts)}) places, damagemap.surroundings(
            ST_Point(longitude, latitude, 4326), {aggregator.reach_m or MIN_REACH_M:f}
        ) box WHERE longitude IS NOT NULL"""
    _mark(connection, posts, boxes)
    aggregator.widen(connection, event)


def mark_everything(connection: Connection, event_id: int) -> None:
    posts = f"SELECT *, 1 AS sign FROM damagemap.layer_posts WHERE event_id = {event_id}"
    _mark(connection, posts, WORLD)


def _mark(connection: Connection, posts: str, boxes: str) -> None:
    connection.execute(
        text(f"""CREATE TEMPORARY VIEW changed_posts AS {posts};
                 CREATE TEMPORARY TABLE changed (geom) AS {boxes};
                 CREATE INDEX ON changed USING gist (geom); ANALYZE changed""")
    )
