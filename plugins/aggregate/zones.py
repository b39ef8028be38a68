"""Damage rates in hexagons and in the user's own areas."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pydantic import Field

from damagemap.engine import Aggregator, Settings, Shading
from damagemap.engine.layers import WITNESSES, split_at_antimeridian, stream
from damagemap.engine.plugin import ColumnType

from .ranking import RANK, by_score

if TYPE_CHECKING:
    from sqlalchemy import Connection

# The score counts this many more authors who saw nothing, so that one voice cannot top the list.
UNHEARD_AUTHORS = 10
Z_95 = 1.959964
BREAKS = (0.02, 0.05, 0.1, 0.2)
KM_PER_DEGREE = 111

STATISTICS: dict[str, tuple[ColumnType, str]] = {
    "posts": ("integer", "Posts in it whose location radius is no wider than its own."),
    "pending": ("integer", "Those that are pending, failed or unread. The rate leaves them out."),
    "authors": ("integer", "Distinct authors of the others. A post with no author counts as one."),
    "reports": ("integer", "Posts that report damage."),
    "witnesses": ("integer", WITNESSES),
    "evidence": (
        "double precision",
        "Witnesses, plus 0.25 for each second-hand source or old photo.",
    ),
    "minor": ("integer", "Reports of minor damage."),
    "severe": ("integer", "Reports of severe damage."),
    "severity": ("text", "The worst severity reported."),
    "mean_dav": ("double precision", "Mean Damage Assessment Value of the reports that have one."),
    "rate": ("double precision", "evidence / authors. NULL, for unknown, where nobody posted."),
    "rate_low": ("double precision", "Lower end of the rate's 95% Wilson interval."),
    "rate_high": ("double precision", "Upper end of the rate's 95% Wilson interval."),
    "score": ("double precision", f"evidence / (authors + {UNHEARD_AUTHORS})."),
}

ROUNDED_POINTS = """
SELECT DISTINCT round(latitude / :step), round(longitude / :step)
FROM changed_posts WHERE latitude IS NOT NULL
"""
HEXAGONS = f"""
SELECT cell, {split_at_antimeridian("outline")} AS geom
FROM unnest(CAST(:cells AS text[]), CAST(:outlines AS text[])) AS given (cell, wkt),
     ST_GeomFromText(wkt, 4326) outline
"""
STORED_HEXAGONS = "SELECT cell, geom FROM damagemap.damage_cells WHERE event = :event"


def _statistics(zones: str) -> str:
    """Adds `STATISTICS` to each row of a query whose `geom` meets what changed."""
    return f"""
    SELECT z.*, posts, pending, authors, reports, witnesses, evidence, minor, severe, severity,
           mean_dav, rate, greatest(centre - margin, 0) * sign(rate) AS rate_low,
           CASE WHEN authors > 0 THEN least(centre + margin, 1) END AS rate_high,
           CASE WHEN authors > 0 THEN evidence / (authors + {UNHEARD_AUTHORS}) END AS score
    FROM (
        SELECT *, sqrt(ST_Area(geom::geography, false) / pi()) AS radius_m FROM ({zones}) shapes
        WHERE EXISTS (SELECT FROM changed WHERE ST_Intersects(shapes.geom, changed.geom)) OFFSET 0
    ) z,
    LATERAL (
        SELECT count(*) AS posts, count(*) FILTER (WHERE NOT is_analyzed) AS pending,
               count(DISTINCT author) FILTER (WHERE is_analyzed) AS authors,
               array_agg(id) FILTER (WHERE is_report) AS ids
        FROM ST_Dump(z.geom) part,
             generate_series(
                 damagemap.strip(ST_YMin(part.geom)), damagemap.strip(ST_YMax(part.geom))
             ) crossed,
             LATERAL (
                 SELECT * FROM damagemap.layer_posts
                 WHERE event_id = :event_id AND strip = crossed AND radius_m <= z.radius_m
                   AND longitude BETWEEN ST_XMin(part.geom) AND ST_XMax(part.geom) OFFSET 0
             ) p
        WHERE ST_Intersects(part.geom, ST_Point(longitude, latitude, 4326))
    ) everyone,
    LATERAL (
        SELECT count(*) AS reports, count(*) FILTER (WHERE severity = 'minor') AS minor,
               count(*) FILTER (WHERE severity = 'severe') AS severe, max(severity) AS severity,
               avg(dav::numeric) AS mean_dav
        FROM unnest(ids) wanted,
             LATERAL (SELECT * FROM damagemap.damage_reports WHERE id = wanted OFFSET 0) r
    ) reported,
    LATERAL (
        SELECT count(*) FILTER (WHERE weight = 1) AS witnesses,
               coalesce(sum(weight), 0) AS evidence
        FROM damagemap.witnesses(ids)
    ) independent,
    LATERAL (SELECT evidence / nullif(authors, 0) AS rate, {Z_95**2}::float8 AS z2) observed,
    LATERAL (
        SELECT (evidence + z2 / 2) / (authors + z2) AS centre,
               sqrt(z2 * (evidence * (1 - rate) + z2 / 4)) / (authors + z2) AS margin
    ) wilson
    """


class Zones(Aggregator):
    geometry = "MultiPolygon"
    reach_m = 0
    labels = {
        "reports": ("Reports of damage", ""),
        "severe": ("Reports of severe damage", ""),
        "witnesses": ("Independent witnesses", ""),
        "posts": ("All posts", ""),
        "authors": ("People who posted", ""),
        "score": ("People reporting damage, a cautious estimate", "%"),
    }


class Areas(Zones):
    name = "damage_areas"
    description = "Damage in each loaded area that meets the event's box, silent ones included."
    shading = Shading("score", BREAKS, visible=False)
    ranked_by = by_score(within="area_set")
    labels = {"name": ("Area", ""), "rank": ("Rank", ""), **Zones.labels}
    columns = {
        "area_id": ("integer", "The id in areas."),
        "area_set": ("text", "The set that it was loaded with."),
        "name": ("text", "Its name or code."),
        **STATISTICS,
        "rank": ("integer", RANK),
    }
    sql = _statistics("""
        SELECT a.id AS area_id, a.area_set, a.name, a.geom
        FROM damagemap.areas a JOIN damagemap.events e ON e.name = :event
        WHERE e.area IS NULL OR ST_Intersects(e.area, a.geom)
    """)
    scoped_sql = f"""
    SELECT * FROM ({sql}) areas
    WHERE posts > 0 OR ST_Intersects(:outline, ST_PointOnSurface(geom)) IS NOT FALSE
    """


class CellSettings(Settings):
    resolution: int = Field(default=7, ge=6, le=10)
    """Of H3: 7 is about 5 square kilometres, and each step is seven times smaller."""


class Cells(Zones):
    name = "damage_cells"
    description = "Damage in each H3 hexagon that has posts. No hexagon means unknown."
    settings: CellSettings = CellSettings()
    shading = Shading("score", BREAKS)
    columns = {"cell": ("text", "The H3 index."), **STATISTICS}
    sql = f"SELECT * FROM ({_statistics(HEXAGONS)}) cells WHERE posts > 0"
    scoped_sql = f"SELECT * FROM ({_statistics(STORED_HEXAGONS)}) cells WHERE posts > 0"

    def parameters(self, connection: Connection, event: str) -> Mapping[str, object]:
        """The hexagons around the posts that changed."""
        import h3

        resolution = self.settings.resolution
        # Rounded to half an edge, a point is still in its own hexagon or in a neighbour.
        step = h3.average_hexagon_edge_length(resolution, "km") / KM_PER_DEGREE / 2
        points = stream(connection, ROUNDED_POINTS, step=step)
        near = {h3.latlng_to_cell(y * step, x * step, resolution) for y, x in points}
        cells = {cell for middle in near for cell in h3.grid_disk(middle)}
        outlines = [_polygon_text(h3.cell_to_boundary(cell)) for cell in cells]
        return {"cells": list(cells), "outlines": outlines}


def _polygon_text(corners: tuple[tuple[float, float], ...]) -> str:
    ring = ",".join(
        f"{longitude:.7f} {latitude:.7f}" for latitude, longitude in (*corners, corners[0])
    )
    return f"POLYGON(({ring}))"
