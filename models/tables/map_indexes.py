"""Indexes that keep the map's tiles and review queue quick."""

from sqlalchemy import Index, func, text

from .results import damage_reports, outcomes

# Anything coarser is drawn as an area.
IS_PIN = "location_precision IN ('exact', 'street')"
_column = damage_reports.c

Index("damage_reports_pins", _column.geom, postgresql_using="gist", postgresql_where=text(IS_PIN))
Index(
    "damage_reports_copies",
    _column.copy_group,
    _column.event,
    _column.created_at,
    _column.id,
    postgresql_where=text(f"copy_group IS NOT NULL AND {IS_PIN}"),
)
Index(
    "damage_reports_queue",
    _column.event,
    func.damagemap.urgency(_column.flags, _column.severity, _column.probability),
    _column.id,
)

IS_NEAR_MISS = "status = 'no_damage' AND probability >= 0.05"
Index(
    "outcomes_doubtful",
    outcomes.c.event_id,
    outcomes.c.status,
    text("COALESCE(probability, 0::double precision)"),
    outcomes.c.post_id,
    postgresql_where=text(f"status IN ('failed', 'unread') OR {IS_NEAR_MISS}"),
)
