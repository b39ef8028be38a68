"""An analyzed event of any size, written straight into the database."""

from damagemap.engine import Engine
from damagemap.engine.db.transactions import run_verbatim
from damagemap.models import Box

# Over a week, two in five posts are located, most only to one of 200 towns and the rest exactly.
# One in nineteen is a report, and one report in 53 a call for help. Triggers are off for speed.
FILL = """
SET LOCAL session_replication_role = replica;
SET LOCAL search_path = public, damagemap;
WITH towns AS (
    SELECT row_number() OVER (ORDER BY population DESC NULLS LAST) AS size, * FROM places
    WHERE kind = 'locality' AND ST_Intersects(geom, (SELECT area FROM events))
)
INSERT INTO posts (event, source, source_id, text, created_at, author_hash, is_named, locality,
                   locality_key, county_key, state_key, location_precision, location_radius_m, geom)
SELECT 'storm', 'invented', lpad(n::text, 8, '0'), n || repeat(' water in the street', 5),
       timestamptz '2017-08-25Z' + interval '7 days' * n / {count},
       int8send(hashint8extended(n / 3, 0)), true, name, key, county_key, state_key,
       CASE WHEN n % 37 < 2 THEN 'exact' WHEN n % 37 < 15 THEN 'town' END,
       CASE WHEN n % 37 < 2 THEN 30 WHEN n % 37 < 15 THEN radius_m END,
       CASE WHEN n % 37 < 2 THEN ST_Translate(geom, random() / 20, random() / 20) ELSE geom END
FROM generate_series(1, {count}) n
LEFT JOIN towns
     ON size = CASE WHEN n % 37 < 15 THEN floor(200::float8 ^ (n % 997 / 997.0))::int END;

INSERT INTO outcomes (post_id, event_id, status)
SELECT id, 1, 'no_damage' FROM posts WHERE id % 19 > 0;
INSERT INTO outcomes (post_id, event_id, status, hazard, hazards, severity, damage_types,
                      probability, flags, help_status)
SELECT id, 1, 'damage', 'flood', 'flood', CASE WHEN id % 7 = 0 THEN 'severe' ELSE 'minor' END,
       (ARRAY['building', 'road', 'power_outage', 'building,vehicle'])[id % 4 + 1], random(),
       CASE WHEN id % 53 = 0 THEN 'needs_help' WHEN id % 5 < 2 THEN 'second_hand' END,
       CASE WHEN id % 53 = 0 THEN 'open' END
FROM posts WHERE id % 19 = 0;
INSERT INTO damage_reports SELECT * FROM post_results WHERE status = 'damage';
INSERT INTO layer_changes SELECT (SELECT id FROM events), array_agg(id) FROM posts
"""


def fill(engine: Engine, count: int) -> None:
    engine.aggregate(engine.save_event("storm", box=Box.parse("-98,27.5,-93.5,31")))
    with engine.database.begin() as connection:
        run_verbatim(connection, FILL.format(count=count))
