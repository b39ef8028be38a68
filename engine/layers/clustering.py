"""Which incident each report belongs to, recomputed incrementally."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from ..plugin.base import Settings
from .sql import near_changed, stream

if TYPE_CHECKING:
    from sqlalchemy import Connection

PLACED_REPORTS = f"""
WITH nearby AS (
    SELECT DISTINCT r.id, r.created_at, r.geom,
           damagemap.witness_weight(r.review, r.flags) = 1 AS is_first_hand
    FROM ({near_changed("damage_reports", ":reach_m")}) r
    JOIN damagemap.events e ON e.name = r.event
    WHERE r.location_radius_m <= :widest_radius_m
      AND (e.area IS NULL OR ST_Intersects(e.area, r.geom))
), stored AS (
    SELECT DISTINCT CAST(member AS integer) AS id, first_report_id
    FROM ({near_changed("incidents", "2 * :reach_m")}) i, string_to_table(report_ids, ',') member
)
SELECT id, coalesce(date_part('epoch', created_at), 'NaN'),
       ST_X(position), ST_Y(position), ST_Z(position), is_first_hand, coalesce(first_report_id, 0),
       EXISTS (SELECT FROM changed WHERE ST_Intersects(changed.geom, nearby.geom) OFFSET 0)
FROM nearby FULL JOIN stored USING (id),
     LATERAL (SELECT ST_Transform(ST_Force3D(geom), 4978) AS position OFFSET 0) p
-- Written so, the join stays a full one, which is hashed whatever sizes the planner guesses.
WHERE coalesce(nearby.id, 0) = id
ORDER BY created_at NULLS LAST, id
"""


class IncidentSettings(Settings):
    distance_m: float = Field(default=300.0, gt=0)
    """How far a report may be from an incident's first, unless neighbours link it."""
    gap_hours: float = Field(default=24.0, gt=0)
    """How long after an incident's latest report another may join it."""
    widest_radius_m: float = Field(default=1000.0, gt=0)
    """A report whose location is less certain than this joins no incident."""

    @property
    def neighbour_m(self) -> float:
        """A report this close to a member joins too."""
        return self.distance_m / 2

    @property
    def span_m(self) -> float:
        """No member is further from the first, which keeps a busy city from chaining into one."""
        return self.distance_m * 2.5

    @property
    def reach_m(self) -> float:
        """The width of an incident, and a little more, since distances are chords."""
        return 2.01 * self.span_m


def cluster_near_changes(
    connection: Connection, event: str, settings: IncidentSettings
) -> Iterator[tuple[int, int, int]]:
    """Each report around `changed`, and the first of its incident now and as stored, or 0."""
    import numpy as np

    from .region_growing import REPORT, assign

    values = {"event": event, "reach_m": settings.reach_m, **dict(settings)}
    reports = np.fromiter(map(tuple, stream(connection, PLACED_REPORTS, **values)), REPORT)
    firsts = assign(
        reports,
        settings.distance_m,
        settings.neighbour_m,
        settings.span_m,
        settings.gap_hours * 3600,
    )
    return zip(reports["id"].tolist(), firsts.tolist(), reports["stored"].tolist(), strict=True)
