"""Events, posts, photos, findings, reviews and their merge."""

from damagemap.migrations import run_sql

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_sql("core_tables")
    run_sql("merge")
    run_sql("reviews")
