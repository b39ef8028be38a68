"""Reports that are close in place and time, merged and ranked by independent evidence."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

from ..plugin.aggregators import Aggregator, Shading
from ..plugin.hookspecs import hookimpl
from .clustering import IncidentSettings, cluster_near_changes
from .sql import BATCH_ROWS, WITNESSES, run

if TYPE_CHECKING:
    from sqlalchemy import Connection

# When a photo's first report changes, any of the later ones may become a repost or cease to be.
AROUND_COPIES = """
INSERT INTO changed
SELECT DISTINCT box
FROM (
    SELECT geom, location_radius_m, bool_or(
        (coalesce(r.created_at, 'infinity'), r.id) < (coalesce(c.created_at, 'infinity'), c.id)
    ) OVER (PARTITION BY copy_group) AS has_earlier
    FROM damagemap.damage_reports r JOIN (
        SELECT DISTINCT ON (copy_group) * FROM changed_posts WHERE copy_group IS NOT NULL
        ORDER BY copy_group, created_at, id
    ) c USING (copy_group)
    WHERE event = :event
) copies, damagemap.surroundings(geom, :metres) box
WHERE NOT has_earlier AND location_radius_m <= :widest_radius_m
"""
AROUND_REPORTS = """
INSERT INTO changed
SELECT DISTINCT box FROM damagemap.damage_reports, damagemap.surroundings(geom, :metres) box
WHERE id = ANY (CAST(:ids AS integer[]))
"""
NEW_MEMBERS = (
    "CREATE TEMPORARY TABLE clustered (id integer, first_report_id integer) ON COMMIT DROP"
)
ADD_MEMBERS = """
INSERT INTO clustered SELECT * FROM unnest(CAST(:ids AS integer[]), CAST(:firsts AS integer[]))
"""


class Incidents(Aggregator):
    name = "incidents"
    description = "Well-located reports in the event's box, grouped by place and time, and ranked."
    settings: IncidentSettings = IncidentSettings()
    reads = "reports"
    ranked_by = "score DESC, last_at DESC NULLS LAST, first_report_id"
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
        FROM clustered m,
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
            WHERE event = :event
              AND (copy_group IN (SELECT DISTINCT copy_group FROM members)) IS TRUE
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
           cardinality(ids) AS reports, array_to_string(ids, ',') AS report_ids,
           (SELECT string_agg(DISTINCT name, ',') FROM string_to_table(hazards, ',') name)
               AS hazards,
           (SELECT string_agg(DISTINCT name, ',') FROM string_to_table(damage_types, ',') name)
               AS damage_types,
           (SELECT ceil(max(ST_Distance(point::geography, geom::geography, false) + radius))
            FROM unnest(points, radii) AS spread (point, radius)) AS radius_m
    FROM weighed
    """

    @property
    def reach_m(self) -> float:  # type: ignore[override]
        return self.settings.reach_m

    def widen(self, connection: Connection, event: str) -> None:
        """A report that changes incident can make later ones do so, further and further out."""
        metres = self.reach_m
        run(connection, AROUND_COPIES, event=event, metres=metres, **dict(self.settings))
        followed: set[int] = set()
        while moved := self._moved(connection, event) - followed:
            run(connection, AROUND_REPORTS, ids=list(moved), metres=metres)
            followed |= moved
            # Looking ever further ahead keeps a long chain to a few rounds.
            metres *= 1.5

    def _moved(self, connection: Connection, event: str) -> set[int]:
        """The reports that are now in another incident than the stored one."""
        clustered = cluster_near_changes(connection, event, self.settings)
        return {each.id for each, first in clustered if each.stored_first_id not in (None, first)}

    def parameters(self, connection: Connection, event: str) -> Mapping[str, object]:
        clustered = cluster_near_changes(connection, event, self.settings)
        members = ((report.id, first) for report, first in clustered)
        run(connection, NEW_MEMBERS)
        while batch := dict(islice(members, BATCH_ROWS)):
            run(connection, ADD_MEMBERS, ids=list(batch), firsts=list(batch.values()))
        return {}


@hookimpl
def register_aggregators() -> list[Aggregator]:
    return [Incidents()]
