"""Indexes that keep the map's tiles and review queue quick among millions of reports."""

from alembic import op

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
    op.execute("""
        CREATE FUNCTION damagemap.urgency(flags text, severity text, probability double precision)
        RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
        RETURN CASE WHEN strpos(flags, 'needs_help') > 0 THEN 8 ELSE 0 END
             + CASE WHEN strpos(flags, 'second_hand') > 0 THEN 0 ELSE 4 END
             + CASE WHEN severity = 'severe' THEN 2 ELSE 0 END + coalesce(probability, 0.5)
    """)
    op.execute("""
        CREATE INDEX damage_reports_queue
        ON damagemap.damage_reports (event, damagemap.urgency(flags, severity, probability), id)
    """)
