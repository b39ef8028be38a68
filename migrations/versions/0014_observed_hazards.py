"""The hazards that an event's posts name or show."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("ALTER TABLE damagemap.events ADD observed_hazards text[] NOT NULL DEFAULT '{}'")
