"""What the layers need to rank named places, and to count repeated text once."""

from alembic import op

from damagemap.migrations import grant_to_readers

revision = "0015"
down_revision = "0014"

SQL = """
TRUNCATE damagemap.layer_posts, damagemap.layer_changes, damagemap.layer_states;
DROP INDEX damagemap.layer_posts_reports;
ALTER TABLE damagemap.layer_posts
    ADD repeat_key bigint, ADD probability float8, ADD water_depth_m float8,
    ADD needs_help boolean, ADD casualties boolean,
    ADD neighbourhood_key text COLLATE "C", ADD locality_key text COLLATE "C",
    ADD county_key text COLLATE "C", ADD state_key text COLLATE "C";
CREATE INDEX layer_posts_reports ON damagemap.layer_posts (event_id, author) WHERE is_report;
CREATE INDEX layer_posts_repeats ON damagemap.layer_posts (repeat_key) WHERE repeat_key IS NOT NULL;

-- Each event's next refresh copies all its posts, and so computes its layers in full.
INSERT INTO damagemap.layer_changes
SELECT e.id, array_agg(p.id)
FROM damagemap.posts p JOIN damagemap.events e ON e.name = p.event GROUP BY e.id;
"""


def upgrade() -> None:
    op.execute(SQL)
    grant_to_readers("layer_posts")
