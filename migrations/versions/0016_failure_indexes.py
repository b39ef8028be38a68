"""Finds failures without reading the rows that did not fail."""

from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.execute("""
        CREATE INDEX analyses_failed ON damagemap.analyses (analyzer_id) WHERE status = 'failed';
        CREATE INDEX photo_links_failed ON damagemap.photo_links (id) WHERE error IS NOT NULL;
        CREATE INDEX outcomes_unlocatable ON damagemap.outcomes (post_id)
        WHERE location_error IS NOT NULL
    """)
