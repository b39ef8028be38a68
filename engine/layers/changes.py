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

# Of the post `p` in the event `e`.
_FINDINGS = """(
    SELECT jsonb_agg(DISTINCT jsonb_build_object(
        'medium', medium, 'hazard', coalesce(v.hazard, h.hazard), 'damage_type', damage_type,
        'severity', coalesce(v.severity, f.severity)
    ))
    FROM (
        SELECT 'text' AS medium, * FROM damagemap.findings WHERE post_id = p.id
        UNION ALL
        SELECT 'photo', f.* FROM damagemap.post_photos pp, LATERAL (
            SELECT * FROM damagemap.findings WHERE photo_id = (
                SELECT photo_id FROM damagemap.photo_links WHERE id = pp.link_id
            ) OFFSET 0
        ) f WHERE pp.post_id = p.id
        OFFSET 0
    ) f
    CROSS JOIN damagemap.hazard_in_event(f.hazard, f.other_hazards, e.hazards) h (hazard)
    LEFT JOIN (SELECT * FROM damagemap.reviews WHERE post_id = p.id OFFSET 0) v ON true
    WHERE analyzer = ANY (e.deciders) AND f.severity IS DISTINCT FROM 'none'
      AND (f.hazard IS NULL OR h.hazard IS NOT NULL)
)"""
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
    f"""WITH e AS MATERIALIZED (
           SELECT name, hazards, ARRAY(
               SELECT a.name FROM damagemap.event_analyzers
               JOIN damagemap.analyzers a ON a.id = analyzer_id WHERE event = e.name AND decides
           ) AS deciders
           FROM damagemap.events e WHERE id = :event_id
       ), new AS (
           INSERT INTO damagemap.layer_posts
           SELECT p.id, :event_id,
                  CASE WHEN trusted OR author_hash IS NULL THEN p.id
                       ELSE ('x' || encode(author_hash, 'hex'))::bit(64)::bigint END, created_at,
                  ST_X(geom) AS longitude, ST_Y(geom), location_radius_m,
                  damagemap.strip(ST_Y(geom)) AS strip,
                  (status IN ('damage', 'no_damage')) IS TRUE, (status = 'damage') IS TRUE,
                  (review = 'confirmed') IS TRUE, copy_group,
                  damagemap.witness_weight(review, flags), severity, o.hazards, damage_types,
                  CASE WHEN status = 'damage' AND NOT trusted THEN coalesce(
                      copy_group, damagemap.text_key(p.text, strpos(flags, 'second_hand') > 0)
                  ) END,
                  CASE WHEN status = 'damage' THEN probability END, water_depth_m,
                  help_status <> 'resolved', strpos(flags, 'casualties') > 0,
                  neighbourhood_key, locality_key, county_key, state_key,
                  CASE WHEN status = 'damage' THEN {_FINDINGS} END
           FROM e, noted_ids n,
                LATERAL (SELECT * FROM damagemap.posts WHERE id = n.id OFFSET 0) p
                LEFT JOIN LATERAL (
                    SELECT * FROM damagemap.outcomes WHERE post_id = p.id OFFSET 0
                ) o ON true
           WHERE event = e.name
           ORDER BY strip, longitude
           RETURNING *
       ) INSERT INTO noted_posts SELECT *, 1 FROM new""",
)
_COPIES = """
SELECT r.* FROM (SELECT DISTINCT repeat_key FROM {}) keys, LATERAL (
    SELECT * FROM damagemap.layer_posts WHERE repeat_key = keys.repeat_key OFFSET 0
) r WHERE event_id = :event_id
"""
# A change can make another report the first of its copies, and so alter what that one's author
# counts for. Counting an author takes all their reports, and all copies of those.
_GATHER_AFFECTED = f"""
CREATE TEMPORARY TABLE noted_reports ON COMMIT DROP AS
WITH noted AS (SELECT * FROM noted_posts WHERE is_report), authors AS (
    SELECT author FROM noted UNION SELECT author FROM ({_COPIES.format("noted")}) copies
), theirs AS (
    SELECT r.* FROM authors a, LATERAL (
        SELECT * FROM damagemap.layer_posts
        WHERE event_id = :event_id AND author = a.author AND is_report OFFSET 0
    ) r
), now AS (TABLE theirs UNION {_COPIES.format("theirs")})
SELECT *, 1 AS sign FROM now
UNION ALL
SELECT now.*, -1 FROM now FULL JOIN noted USING (id) WHERE noted.id IS NULL
UNION ALL
SELECT * FROM noted WHERE sign = -1
"""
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
    if changes.get("reports") != "many":
        connection.execute(text(_GATHER_AFFECTED), {"event_id": event_id})
    return changes


def mark_changed(connection: Connection, aggregator: Aggregator, event: str) -> None:
    """Make `changed_posts`, `affected_reports`, and `changed` of the ground that they reach."""
    posts, affected = _NOTED[aggregator.reads], "TABLE noted_reports"
    if aggregator.reach_m is None:
        return _mark(connection, posts, affected, WORLD)
    boxes = f"""
        SELECT box FROM ({_PLACES.format(posts=posts)}) places, damagemap.surroundings(
            ST_Point(longitude, latitude, 4326), {aggregator.reach_m or MIN_REACH_M:f}
        ) box WHERE longitude IS NOT NULL"""
    _mark(connection, posts, affected, boxes)
    aggregator.widen(connection, event)


def mark_everything(connection: Connection, event_id: int) -> None:
    posts = f"SELECT *, 1 AS sign FROM damagemap.layer_posts WHERE event_id = {event_id}"
    _mark(connection, posts, f"{posts} AND is_report", WORLD)


def _mark(connection: Connection, posts: str, affected: str, boxes: str) -> None:
    connection.execute(
        text(f"""CREATE TEMPORARY VIEW changed_posts AS {posts};
                 CREATE TEMPORARY VIEW affected_reports AS {affected};
                 CREATE TEMPORARY TABLE changed (geom) AS {boxes};
                 CREATE INDEX ON changed USING gist (geom); ANALYZE changed""")
    )
