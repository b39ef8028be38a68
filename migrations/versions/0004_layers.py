"""Areas, and the upkeep of layers."""

from damagemap.migrations import run_sql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run_sql("versions/0004_layers")
