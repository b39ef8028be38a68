"""Sheets and their rows' earlier versions, field data, and what an event remembers."""

from damagemap.migrations import grant_to_readers, run_sql

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_sql("versions/0012_sheets")
    grant_to_readers("post_versions")
