"""Which incident each report belongs to, recomputed incrementally.

A report's choice depends on the incidents that start within one span of it, and so on the reports
within two. Where none of those has changed, its stored choice stands.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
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
# A report beyond an incident's distance still joins it if this share of that from a member.
NEIGHBOUR_SHARE = 0.5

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
SELECT id, date_part('epoch', created_at), ARRAY[ST_X(position), ST_Y(position), ST_Z(position)],
       is_first_hand, first_report_id,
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
        return 2.01 * (1 + NEIGHBOUR_SHARE) * self.distance_m


class Report(NamedTuple):
    id: int
    time_s: float | None
    position: Position
    is_first_hand: bool
    stored_first_id: int | None
    is_changed: bool
    """Whether it is near a change, and so must choose again."""


@dataclass(slots=True)
class Seed:
    report_id: int
    position: Position
    first_s: float = math.inf
    latest_s: float = -math.inf
    members: set[tuple[float, ...]] = field(default_factory=set)
    """Where its reports within the distance are."""


def cluster_near_changes(
    connection: Connection, event: str, settings: IncidentSettings
) -> Iterator[tuple[Report, int | None]]:
    """The reports in and around `changed`, each with the first report of its incident, if any."""
    values = {"event": event, "reach_m": settings.reach_m, **dict(settings)}
    rows = stream(connection, PLACED_REPORTS, **values)
    clusterer = Clusterer(settings.distance_m, settings.gap_hours * 3600)
    return clusterer.cluster(map(Report._make, rows))


class Clusterer:
    """Measuring from an incident's first report keeps a busy city from chaining into one."""

    def __init__(self, distance_m: float, gap_s: float) -> None:
        self._distance_m, self._gap_s = distance_m, gap_s
        self._neighbour_m = NEIGHBOUR_SHARE * distance_m
        self._span_m = distance_m + self._neighbour_m
        # A seed is filed under each cube that it reaches, so a report looks in just its own.
        self._side_m = 3 * self._span_m
        self._all: dict[Cube, list[Seed]] = defaultdict(list)
        self._open: dict[Cube, list[Seed]] = defaultdict(list)

    def cluster(self, reports: Iterable[Report]) -> Iterator[tuple[Report, int | None]]:
        """Takes reports oldest first. The undated choose after the dated, and second-hand last."""
        later = []
        for report in reports:
            if report.time_s is None or not report.is_first_hand:
                later.append(report)
            else:
                yield report, self._join(report, self._open_seeds(report.position, report.time_s))
        for report in sorted(later, key=lambda report: not report.is_first_hand):
            seeds = self._all[self._cube(report.position)]
            if report.is_first_hand:
                yield report, self._join(report, seeds)
            else:
                yield report, self._support(report, seeds)

    def _join(self, report: Report, seeds: list[Seed]) -> int:
        if report.is_changed:
            seed = self._choose(seeds, report.position) or self._new_seed(report)
        elif report.stored_first_id == report.id:
            seed = self._new_seed(report)
        else:
            # A seed that was not read is too far from any change to matter.
            unread = Seed(report.stored_first_id or report.id, report.position)
            seed = next((each for each in seeds if each.report_id == unread.report_id), unread)
        if report.time_s is not None:
            seed.first_s, seed.latest_s = min(seed.first_s, report.time_s), report.time_s
        if math.dist(seed.position, report.position) <= self._distance_m:
            seed.members.add(tuple(report.position))
        return seed.report_id

    def _support(self, report: Report, seeds: list[Seed]) -> int | None:
        if not report.is_changed:
            return report.stored_first_id
        if (time_s := report.time_s) is not None:
            seeds = [
                s for s in seeds if s.first_s - self._gap_s <= time_s <= s.latest_s + self._gap_s
            ]
        seed = self._choose(seeds, report.position)
        return seed.report_id if seed else None

    def _open_seeds(self, position: Position, time_s: float) -> list[Seed]:
        seeds = self._open[self._cube(position)]
        seeds[:] = [seed for seed in seeds if seed.latest_s >= time_s - self._gap_s]
        return seeds

    def _choose(self, seeds: list[Seed], position: Position) -> Seed | None:
        for metres, _, seed in sorted(
            (metres, order, seed)
            for order, seed in enumerate(seeds)
            if (metres := math.dist(seed.position, position)) <= self._span_m
        ):
            if metres <= self._distance_m or any(
                math.dist(member, position) <= self._neighbour_m for member in seed.members
            ):
                return seed
        return None

    def _new_seed(self, report: Report) -> Seed:
        seed = Seed(report.id, report.position)
        ends = [
            self._cube([axis + offset for axis in report.position])
            for offset in (-self._span_m, self._span_m)
        ]
        for cube in product(*map(set, zip(*ends, strict=True))):
            self._all[cube].append(seed)
            self._open[cube].append(seed)
        return seed

    def _cube(self, position: Position) -> Cube:
        return tuple(int(axis // self._side_m) for axis in position)
