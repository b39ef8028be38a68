"""Reports that are close in place and time, merged and ranked by independent evidence."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from pydantic import Field

from damagemap.engine import Aggregator, Settings, Shading

from .counts import WITNESSES

if TYPE_CHECKING:
    from sqlalchemy import Connection

Position = tuple[float, ...]
# Positions are metres from the Earth's centre, which work alike at any latitude and longitude.
PLACED_REPORTS = """
SELECT r.id, date_part('epoch', r.created_at), ST_X(position), ST_Y(position), ST_Z(position)
FROM damagemap.damage_reports r JOIN damagemap.events e ON e.name = r.event,
     LATERAL (SELECT ST_Transform(ST_Force3D(r.geom), 4978) AS position OFFSET 0) p
WHERE r.event = :event AND r.location_radius_m <= :widest_radius_m
  AND (e.area IS NULL OR ST_Intersects(e.area, r.geom))
ORDER BY r.created_at, r.id
"""


class IncidentSettings(Settings):
    distance_m: float = Field(default=300.0, gt=0)
    """How far a report may be from an incident's first."""
    gap_hours: float = Field(default=24.0, gt=0)
    """How long after an incident's latest report another may join it."""
    widest_radius_m: float = Field(default=1000.0, gt=0)
    """A report whose location is less certain than this joins no incident."""


@dataclass
class Seed:
    report_id: int
    position: Position
    latest_s: float | None


def gather(
    reports: Iterable[tuple[int, float | None, Position]], distance_m: float, gap_s: float
) -> dict[int, int]:
    """The first report of each report's incident. Reports come oldest first, undated ones last.

    Measuring from the first report, not from any, keeps a busy city from chaining into one
    incident.
    """
    # A seed is filed under each cube that it reaches, so a report looks in just its own.
    cubes: dict[tuple[int, ...], list[Seed]] = defaultdict(list)
    side_m = 4 * distance_m
    firsts = {}
    for report_id, time_s, position in reports:
        cube = cubes[tuple(int(axis // side_m) for axis in position)]
        if time_s is not None:
            open_seeds = [s for s in cube if s.latest_s is None or time_s - s.latest_s <= gap_s]
        else:
            open_seeds = cube
        seed = min(open_seeds, key=lambda seed: math.dist(seed.position, position), default=None)
        if seed is None or math.dist(seed.position, position) > distance_m:
            seed = Seed(report_id, position, time_s)
            reached = (
                {int((a + d) // side_m) for d in (-distance_m, distance_m)} for a in position
            )
            for index in product(*reached):
                cubes[index].append(seed)
        seed.latest_s = seed.latest_s if time_s is None else time_s
        firsts[report_id] = seed.report_id
    return firsts


class Incidents(Aggregator):
    name = "incidents"
    description = "Well-located reports in the event's box, grouped by place and time, and ranked."
    settings: IncidentSettings = IncidentSettings()
    reads = "reports"
    geometry = "Point"
    shading = Shading("score", (1, 2, 4, 8))
    columns = {
        "first_report_id": ("integer", "Its earliest report."),
        "rank": ("integer", "1 is where to look first."),
        "score": ("double precision", "Evidence, times probability, raised by severity and need."),
        "reports": ("integer", "Posts merged into it."),
        "witnesses": ("integer", WITNESSES),
        "evidence": ("double precision", "Witnesses; second-hand, old or reposted counts 0.25."),
        "confirmed": ("integer", "Reports that a reviewer confirmed."),
        "needs_help": ("integer", "Reports that ask for help."),
        "hazard": ("text", "The hazard that most reports name."),
        "hazards": ("text", "All hazards named, comma-separated."),
        "severity": ("text", "The worst severity reported."),
        "damage_types": ("text", "All damage types named, comma-separated."),
        "place_name": ("text", "The place that most reports name."),
        "first_at": ("timestamptz", "When the earliest report was posted."),
        "last_at": ("timestamptz", "When the latest report was posted."),
        "radius_m": ("double precision", "Holds every report with its own location radius."),
        "top_report_id": ("integer", "The strongest report. The point is where that one is."),
        "report_ids": ("text", "Ids in damage_reports, oldest first, comma-separated."),
    }
    sql = """
    WITH members AS MATERIALIZED (
        SELECT m.first_report_id, r.*, coalesce(r.flags LIKE '%needs_help%', false) AS needs_help
        FROM unnest(CAST(:ids AS integer[]), CAST(:firsts AS integer[])) m (id, first_report_id),
             LATERAL (
                 SELECT id, created_at, hazard, hazards, severity, damage_types, probability,
                        copy_group, flags, place_name, location_radius_m, review, geom
                 FROM damagemap.damage_reports WHERE id = m.id OFFSET 0
             ) r
    ), reposts AS (
        -- A photo that was first posted somewhere else says little about this place.
        SELECT id FROM (
            SELECT id, review, geom, location_radius_m,
                   first_value(geom) OVER earliest AS origin,
                   first_value(location_radius_m) OVER earliest AS origin_radius_m,
                   first_value(coalesce(author_hash, int4send(id))) OVER earliest
                       = coalesce(author_hash, int4send(id)) AS by_first_author
            FROM damagemap.damage_reports r,
                 LATERAL (SELECT author_hash FROM damagemap.posts WHERE id = r.id OFFSET 0) p
            WHERE event = :event AND copy_group IS NOT NULL
            WINDOW earliest AS (PARTITION BY copy_group ORDER BY created_at, id)
        ) copies
        WHERE review IS NULL AND NOT coalesce(ST_DWithin(
            geom::geography, origin::geography, :distance_m + location_radius_m + origin_radius_m
        ), by_first_author)
    ), merged AS (
        SELECT first_report_id, array_agg(id ORDER BY created_at, id) AS ids,
               count(review) AS confirmed, count(*) FILTER (WHERE needs_help) AS needs_help,
               mode() WITHIN GROUP (ORDER BY hazard) AS hazard,
               mode() WITHIN GROUP (ORDER BY place_name) AS place_name,
               string_agg(hazards, ',') AS hazards, string_agg(damage_types, ',') AS damage_types,
               max(severity) AS severity, min(created_at) AS first_at, max(created_at) AS last_at,
               array_agg(geom) AS points, array_agg(location_radius_m) AS radii
        FROM members GROUP BY first_report_id
    ), weighed AS (
        SELECT m.*, w.*
        FROM merged m, LATERAL (
            SELECT count(*) AS witnesses, sum(weight) AS evidence,
                   round(sum(strength)::numeric + least(m.needs_help, 1) * max(weight)::numeric, 4)
                       AS score,
                   (array_agg(id ORDER BY strength DESC, id))[1] AS top_report_id,
                   (array_agg(geom ORDER BY strength DESC, id))[1] AS geom
            FROM (
                SELECT r.id, r.geom, d.weight,
                       d.weight * CASE r.severity WHEN 'severe' THEN 1.5 ELSE 1 END
                       * CASE WHEN r.review IS NULL THEN coalesce(r.probability, 0.5) ELSE 1 END
                           AS strength
                FROM damagemap.witnesses(m.ids) w,
                     LATERAL (SELECT * FROM damagemap.damage_reports WHERE id = w.id OFFSET 0) r,
                     LATERAL (
                         SELECT CASE WHEN w.id IN (SELECT id FROM reposts)
                                     THEN 0.25 ELSE w.weight END AS weight OFFSET 0
                     ) d
            ) strengths
        ) w
    )
    SELECT first_report_id, score, witnesses, evidence, confirmed, needs_help, hazard, severity,
           place_name, first_at, last_at, top_report_id, geom,
           row_number() OVER (ORDER BY score DESC, last_at DESC NULLS LAST, first_report_id)
               AS rank,
           cardinality(ids) AS reports, array_to_string(ids, ',') AS report_ids,
           (SELECT string_agg(DISTINCT name, ',') FROM string_to_table(hazards, ',') name)
               AS hazards,
           (SELECT string_agg(DISTINCT name, ',') FROM string_to_table(damage_types, ',') name)
               AS damage_types,
           (SELECT ceil(max(ST_Distance(point::geography, geom::geography, false) + radius))
            FROM unnest(points, radii) AS spread (point, radius)) AS radius_m
    FROM weighed
    """

    def parameters(self, connection: Connection, event: str) -> Mapping[str, object]:
        from sqlalchemy import text

        rows = connection.execute(text(PLACED_REPORTS), {"event": event, **dict(self.settings)})
        reports = ((row[0], row[1], row[2:]) for row in rows)
        firsts = gather(reports, self.settings.distance_m, self.settings.gap_hours * 3600)
        return {"ids": list(firsts), "firsts": list(firsts.values())}
