"""`places_at` becomes a table function, which the planner can fold into a query."""

from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.execute("DROP FUNCTION IF EXISTS damagemap.places_at")
