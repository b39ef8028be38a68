"""A queue of the posts that changed, and running counts, so that no run reads a whole event."""

from damagemap.migrations import grant_to_readers, run_sql

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    run_sql("versions/0019_running_counts")
    grant_to_readers("post_counts", "outcome_counts")
