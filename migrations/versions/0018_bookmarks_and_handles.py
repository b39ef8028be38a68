"""Adds bookmarks in watched files, accounts' handles, and withdrawn rows' review history.

Triggers take the place of the foreign key from posts to events.
"""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE damagemap.posts DROP CONSTRAINT posts_event_fkey;
        ALTER TABLE damagemap.watched_files ADD path text COLLATE "C", ADD bookmark jsonb;
        ALTER TABLE damagemap.post_versions
            ADD review_history jsonb,
            ALTER source TYPE text COLLATE "C",
            ALTER source_id TYPE text COLLATE "C",
            ALTER photo_sha256 TYPE text COLLATE "C";
        CREATE TABLE damagemap.handles (
            handle_hash bytea, author_hash bytea, PRIMARY KEY (handle_hash, author_hash)
        )
    """)
