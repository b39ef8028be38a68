"""Records when a post was edited, and finds the posts of a deleted account."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE damagemap.posts ADD edited_at timestamptz;
        CREATE INDEX posts_of_author ON damagemap.posts (author_hash) WHERE author_hash IS NOT NULL
    """)
