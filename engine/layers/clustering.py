"""Which incident each report belongs to, recomputed incrementally.

A report's choice depends on the incidents that start within one distance of it, and so on the
reports within two. Where none of those has changed, its stored choice stands.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from ..plugin.base import Settings
from .sql import near_changed, stream

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Metres from the Earth's centre, which work alike at any latitude and longitude.
Position = list[float]
Cube = tuple[int, ...]

PLACED_REPORTS = f"""
WITH nearby AS (
    SELECT DISTINCT r.id, r.created_at, r.geom
    FROM ({near_changed("damage_reports", ":reach_m")}) r
    JOIN damagemap.events e ON e.name = r.event
    WHERE r.location_radius_m <= :widest_radius_m
      AND (e.area IS NULL OR ST_Intersects(e.area, r.geom))
), stored AS (
    SELECT DISTINCT CAST(member AS integer) AS id, first_report_id
    FROM ({near_changed("incidents", "2 * :reach_m")}) i, string_to_table(report_ids, ',') member
)
SELECT id, date_part('epoch', created_at), ARRAY[ST_X(position), ST_Y(position), ST_Z(position)],
       first_report_id,
       EXISTS (SELECT FROM changed WHERE ST_Intersects(changed.geom, nearby.geom) OFFSET 0)
FROM nearby FULL JOIN stored USING (id),
     LATERAL (SELECT ST_Transform(ST_Force3D(geom), 4978) AS position OFFSET 0) p
-- Written so, the join stays a full one, which is hashed whatever sizes the planner guesses.
WHERE coalesce(nearby.id, 0) = id
ORDER BY created_at NULLS FIRST, id
"""


class IncidentSettings(Settings):
    distance_m: float = Field(default=300.0, gt=0)
    """How far a report may be from an incident's first."""
    gap_hours: float = Field(default=24.0, gt=0)
    """How long after an incident's latest report another may join it."""
    widest_radius_m: float = Field(default=1000.0, gt=0)
    """A report whose location is less certain than this joins no incident."""

    @property
    def reach_m(self) -> float:
        """The width of an incident, and a little more, since distances are chords."""
        return 2.01 * self.distance_m


class Report(NamedTuple):
    id: int
    time_s: float | None
    position: Position
    stored_first_id: int | None
    is_changed: bool
    """Whether it is near a change, and so must choose again."""


@dataclass(slots=True)
class Seed:
    report_id: int
    position: Position
    latest_s: float = -math.inf


def cluster_near_changes(
    connection: Connection, event: str, settings: IncidentSettings
) -> Iterator[tuple[Report, int]]:
    """The reports in and around `changed`, each with the first report of its incident."""
    values = {"event": event, "reach_m": settings.reach_m, **dict(settings)}
    rows = stream(connection, PLACED_REPORTS, **values)
    clusterer = Clusterer(settings.distance_m, settings.gap_hours * 3600)
    return clusterer.cluster(map(Report._make, rows))


class Clusterer:
    """Measuring from an incident's first report keeps a busy city from chaining into one."""

    def __init__(self, distance_m: float, gap_s: float) -> None:
        self._distance_m, self._gap_s = distance_m, gap_s
        # A seed is filed under each cube that it reaches, so a report looks in just its own.
        self._side_m = 4 * distance_m
        self._cubes: dict[Cube, list[Seed]] = defaultdict(list)
        self._with_undated: set[Cube] = set()

    def cluster(self, reports: Iterable[Report]) -> Iterator[tuple[Report, int]]:
        """Takes the undated reports and then the rest, oldest first. The undated choose last."""
        undated = []
        for report in reports:
            if report.time_s is None:
                undated.append(report)
                self._with_undated.add(self._cube(report.position))
            else:
                yield report, self._join(report)
        for report in undated:
            yield report, self._join(report)

    def _join(self, report: Report) -> int:
        seeds = self._open_seeds(report)
        if report.is_changed:
            seed = self._nearest(seeds, report.position) or self._new_seed(report)
        elif report.stored_first_id == report.id:
            seed = self._new_seed(report)
        else:
            # A seed that was not read is too far from any change to matter.
            unread = Seed(report.stored_first_id or report.id, report.position)
            seed = next((each for each in seeds if each.report_id == unread.report_id), unread)
        if report.time_s is not None:
            seed.latest_s = report.time_s
        return seed.report_id

    def _open_seeds(self, report: Report) -> list[Seed]:
        cube = self._cube(report.position)
        if report.time_s is None:
            return self._cubes[cube]
        since_s = report.time_s - self._gap_s
        seeds = [seed for seed in self._cubes[cube] if seed.latest_s >= since_s]
        # Only an undated report can join an incident that has fallen silent.
        if cube not in self._with_undated:
            self._cubes[cube] = seeds
        return seeds

    def _nearest(self, seeds: Collection[Seed], position: Position) -> Seed | None:
        seed = min(seeds, key=lambda seed: math.dist(seed.position, position), default=None)
        return seed if seed and math.dist(seed.position, position) <= self._distance_m else None

    def _new_seed(self, report: Report) -> Seed:
        seed = Seed(report.id, report.position)
        ends = [
            self._cube([axis + offset for axis in report.position])
            for offset in (-self._distance_m, self._distance_m)
        ]
        for cube in product(*map(set, zip(*ends, strict=True))):
            self._cubes[cube].append(seed)
        return seed

    def _cube(self, position: Position) -> Cube:
        return tuple(int(axis // self._side_m) for axis in position)
