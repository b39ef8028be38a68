"""Events, posts, photos, findings, reviews and merged results."""

from damagemap.migrations import run_sql

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_sql("versions/0001_core")
