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

# Someone who reports from more places than this is passing on what others saw, as a bot does.
MOST_SPOTS = 5
SPOTS = """(
    SELECT count(DISTINCT (round(longitude * 100), round(latitude * 100)))
    FROM damagemap."layer_posts"
    WHERE event_id = {0}.event_id AND author = {0}.author AND is_report
      AND radius_m <= :widest_radius_m
)"""
# When a photo's or text's first report changes, any later one may become a repost or cease to be.
AROUND_COPIES = """
INSERT INTO changed
SELECT DISTINCT box
FROM (
    SELECT r.longitude, r.latitude, r.radius_m, bool_or(
        (coalesce(r.created_at, 'infinity'), r.id) < (coalesce(c.created_at, 'infinity'), c.id)
    ) OVER (PARTITION BY c.repeat_key) AS has_earlier
    FROM (
        SELECT DISTINCT ON (repeat_key) * FROM changed_posts WHERE repeat_key IS NOT NULL
        ORDER BY repeat_key, created_at, id
    ) c, LATERAL (SELECT * FROM damagemap.layer_posts WHERE repeat_key = c.repeat_key OFFSET 0) r
    WHERE r.event_id = c.event_id
) copies, damagemap.surroundings(ST_Point(longitude, latitude, 4326), :metres) box
WHERE NOT has_earlier AND radius_m <= :widest_radius_m
"""
# The reports of authors whom the changes may have taken across that limit.
AROUND_AUTHORS = f"""
INSERT INTO changed
SELECT DISTINCT box
FROM (
    SELECT * FROM (
        SELECT event_id, author, count(*) FROM changed_posts WHERE is_report GROUP BY 1, 2
    ) a WHERE abs({SPOTS.format("a")} - {MOST_SPOTS + 0.5}) < count OFFSET 0
) a, LATERAL (
    SELECT * FROM damagemap.layer_posts
    WHERE event_id = a.event_id AND author = a.author AND is_report OFFSET 0
) r, damagemap.surroundings(ST_Point(longitude, latitude, 4326), :metres) box
WHERE radius_m <= :widest_radius_m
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
STORED_MEMBERS = """(
    SELECT CAST(member AS integer) AS id, first_report_id
    FROM damagemap.incidents, string_to_table(report_ids, ',') member WHERE event = :event
)"""


def _incidents(memberships: str) -> str:
    """A quoted "layer_posts" has the whole event's, even when a period or an area is chosen."""
    return f"""
    WITH members AS MATERIALIZED (
        SELECT m.first_report_id, r.*
        FROM {memberships} m,
             LATERAL (SELECT * FROM damagemap.layer_posts WHERE id = m.id OFFSET 0) p,
             LATERAL (
                 SELECT p.*, hazard, place_name, geom
                 FROM damagemap."damage_reports" WHERE id = p.id OFFSET 0
             ) r
    ), originals AS MATERIALIZED (
        SELECT first.* FROM (SELECT DISTINCT repeat_key FROM members) keys, LATERAL (
            SELECT repeat_key, author, radius_m, ST_Point(longitude, latitude, 4326) AS geom
            FROM damagemap."layer_posts"
            -- The sum keeps the planner off the indexes that start with the event.
            WHERE repeat_key = keys.repeat_key AND event_id + 0 = :event_id
            ORDER BY created_at, id LIMIT 1
        ) first
    ), reposts AS MATERIALIZED (
        -- What was first posted somewhere else says little about this place.
        SELECT m.id FROM members m FULL JOIN originals o USING (repeat_key)
        WHERE coalesce(o.author IS NOT NULL AND NOT m.is_confirmed, false) AND NOT coalesce(
            ST_DWithin(m.geom::geography, o.geom::geography, :distance_m + m.radius_m + o.radius_m),
            m.author = o.author
        )
    ), relays AS MATERIALIZED (
        SELECT author FROM (SELECT DISTINCT event_id, author FROM members) a
        WHERE {SPOTS.format("a")} > {MOST_SPOTS}
    ), merged AS (
        SELECT first_report_id, array_agg(id ORDER BY created_at, id) AS ids,
               count(*) FILTER (WHERE is_confirmed) AS confirmed,
               count(*) FILTER (WHERE needs_help) AS needs_help,
               count(*) FILTER (WHERE casualties) AS casualties,
               mode() WITHIN GROUP (ORDER BY hazard) AS hazard,
               mode() WITHIN GROUP (ORDER BY place_name) AS street,
               string_agg(hazards, ',') AS hazards, string_agg(damage_types, ',') AS damage_types,
               max(severity) AS severity, max(water_depth_m) AS water_depth_m,
               min(created_at) AS first_at, max(created_at) AS last_at,
               array_agg(geom) AS points, array_agg(radius_m) AS radii
        FROM members GROUP BY first_report_id
    ), weighed AS (
        SELECT m.*, w.*
        FROM merged m, LATERAL (
            SELECT count(*) FILTER (WHERE weight = 1) AS witnesses, sum(weight) AS evidence,
                   round((
                       sum(strength) + least(m.needs_help + m.casualties, 1) * max(weight)
                   )::numeric, 4) AS score,
                   (array_agg(id ORDER BY weight DESC, strength DESC, id))[1] AS top_report_id
            FROM (
                SELECT r.id, d.weight,
                       d.weight * CASE r.severity WHEN 'severe' THEN 1.5 ELSE 1 END
                       * CASE WHEN is_confirmed THEN 1
                              WHEN author IN (TABLE relays) THEN coalesce(probability, 0.5) / 4
                              ELSE coalesce(probability, 0.5) END AS strength
                FROM damagemap.witnesses(m.ids) w,
                     LATERAL (SELECT * FROM damagemap."layer_posts" WHERE id = w.id OFFSET 0) r,
                     LATERAL (
                         SELECT CASE WHEN w.id IN (TABLE reposts) THEN 0.25 ELSE w.weight END
                         OFFSET 0
                     ) d (weight)
            ) strengths
        ) w
    )
    SELECT first_report_id, score, witnesses, evidence, confirmed, needs_help, casualties, hazard,
           severity, water_depth_m, first_at, last_at, top_report_id, geom,
           cardinality(ids) AS reports, array_to_string(ids, ',') AS report_ids,
           coalesce(
               nullif(concat_ws(
                   ', ', nullif(coalesce(neighbourhood, split_part(street, ',', 1)), town), town
               ), ''),
               concat(round(ST_Y(geom)::numeric, 3), ', ', round(ST_X(geom)::numeric, 3))
           ) AS place_name,
           (SELECT string_agg(DISTINCT name, ',') FROM string_to_table(hazards, ',') name)
               AS hazards,
           (SELECT string_agg(DISTINCT name, ',') FROM string_to_table(damage_types, ',') name)
               AS damage_types,
           (SELECT ceil(max(ST_Distance(point::geography, geom::geography, false) + radius))
            FROM unnest(points, radii) AS spread (point, radius)) AS radius_m
    FROM weighed, LATERAL (
        SELECT geom, coalesce(locality, county, state, country) AS town,
               (SELECT name FROM damagemap.places WHERE key = neighbourhood_key) AS neighbourhood
        FROM damagemap."posts" WHERE id = first_report_id OFFSET 0
    ) start
    """


class Incidents(Aggregator):
    name = "incidents"
    description = "Well-located reports in the event's box, grouped by place and time, and ranked."
    settings: IncidentSettings = IncidentSettings()
    reads = "reports"
    ranked_by = (
        "needs_help > 0 DESC, casualties > 0 DESC, score DESC, last_at DESC NULLS LAST, "
        "first_report_id"
    )
    geometry = "Point"
    shading = Shading("score", (1, 2, 4, 8))
    columns = {
        "first_report_id": ("integer", "The report that started it. The point is where that is."),
        "rank": ("integer", "1 is where to look first: calls for help, casualties, then score."),
        "score": ("double precision", "Evidence, times probability, raised by severity and need."),
        "reports": ("integer", "Posts merged into it."),
        "witnesses": ("integer", WITNESSES),
        "evidence": ("double precision", "Witnesses; second-hand, old or reposted counts 0.25."),
        "confirmed": ("integer", "Reports that a reviewer confirmed."),
        "needs_help": ("integer", "Calls for help that are not resolved."),
        "hazard": ("text", "The hazard that most reports name."),
        "hazards": ("text", "All hazards named, comma-separated."),
        "severity": ("text", "The worst severity reported."),
        "damage_types": ("text", "All damage types named, comma-separated."),
        "place_name": ("text", "Its neighbourhood or street, and its town. Never empty."),
        "first_at": ("timestamptz", "When the earliest report was posted."),
        "last_at": ("timestamptz", "When the latest report was posted."),
        "radius_m": ("double precision", "Holds every report with its own location radius."),
        "top_report_id": ("integer", "The strongest report."),
        "report_ids": ("text", "Ids in damage_reports, oldest first, comma-separated."),
        "casualties": ("integer", "Reports of people killed or injured."),
        "water_depth_m": ("double precision", "The deepest water reported."),
    }
    sql = _incidents("clustered")
    scoped_sql = _incidents(STORED_MEMBERS)

    @property
    def reach_m(self) -> float:  # type: ignore[override]
        return self.settings.reach_m

    def widen(self, connection: Connection, event: str) -> None:
        """A report that changes incident can make later ones do so, further and further out."""
        metres = self.reach_m
        for statement in (AROUND_COPIES, AROUND_AUTHORS):
            run(connection, statement, metres=metres, **dict(self.settings))
        followed: set[int] = set()
        while moved := self._moved(connection, event) - followed:
            run(connection, AROUND_REPORTS, ids=list(moved), metres=metres)
            followed |= moved
            # Looking ever further ahead keeps a long chain to a few rounds.
            metres *= 1.5

    def _moved(self, connection: Connection, event: str) -> set[int]:
        """The reports that are now in another incident than the stored one."""
        clustered = cluster_near_changes(connection, event, self.settings)
        return {report for report, first, stored in clustered if stored not in (0, first)}

    def parameters(self, connection: Connection, event: str) -> Mapping[str, object]:
        clustered = cluster_near_changes(connection, event, self.settings)
        members = ((report, first) for report, first, _ in clustered if first)
        run(connection, NEW_MEMBERS)
        while batch := dict(islice(members, BATCH_ROWS)):
            run(connection, ADD_MEMBERS, ids=list(batch), firsts=list(batch.values()))
        return {}


@hookimpl
def register_aggregators() -> list[Aggregator]:
    return [Incidents()]
