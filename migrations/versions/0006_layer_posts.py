"""A narrow copy of the posts for the layers to read, and notes of changes by id."""

from damagemap.migrations import run_sql

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_sql("versions/0006_layer_posts")
