"""The cursors of live feeds and watched folders."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE damagemap.feed_cursors (
            event text COLLATE "C"
                REFERENCES damagemap.events (name) ON UPDATE CASCADE ON DELETE CASCADE,
            feed text COLLATE "C",
            query text COLLATE "C",
            since timestamptz NOT NULL,
            cursor jsonb NOT NULL DEFAULT '{}',
            paid_reads integer NOT NULL DEFAULT 0,
            PRIMARY KEY (event, feed, query)
        );
        CREATE TABLE damagemap.watched_files (
            event text COLLATE "C"
                REFERENCES damagemap.events (name) ON UPDATE CASCADE ON DELETE CASCADE,
            version bytea,
            PRIMARY KEY (event, version)
        )
    """)
