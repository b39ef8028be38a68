"""The addresses that could not be placed, and the credits that locators need."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE damagemap.posts ADD unplaced_address text;
        ALTER TABLE damagemap.damage_reports ADD unplaced_address text;
        CREATE TABLE damagemap.location_credits (
            method text COLLATE "C" PRIMARY KEY, credit text NOT NULL
        )
    """)
