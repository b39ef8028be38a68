"""Indexes that keep the map's tiles and review queue quick among millions of reports."""

from alembic import op

from damagemap.migrations import run_sql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("""
        CREATE INDEX damage_reports_pins ON damagemap.damage_reports USING gist (geom)
        WHERE location_precision IN ('exact', 'street')
    """)
    op.execute("""
        CREATE INDEX damage_reports_copies
        ON damagemap.damage_reports (copy_group, event, created_at, id)
        WHERE copy_group IS NOT NULL AND location_precision IN ('exact', 'street')
    """)
    run_sql("routines/urgency")
    op.execute("""
        CREATE INDEX damage_reports_queue
        ON damagemap.damage_reports (event, damagemap.urgency(flags, severity, probability), id)
    """)
