"""Areas, the upkeep of layers, the SQL functions, and comments on what users query."""

from damagemap.migrations import run_sql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run_sql("layers")
    run_sql("functions")
    run_sql("comments")
