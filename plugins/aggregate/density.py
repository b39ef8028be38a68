"""Hao & Wang's kernel densities (sections 4.2 and 4.3), with a quartic kernel in true metres.

Only pixels that a report reaches are stored, on one grid of degrees for the whole world.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from damagemap.engine import Aggregator, Settings, Shading
from damagemap.engine.layers import near_changed, run

if TYPE_CHECKING:
    from sqlalchemy import Connection

PIXEL_DEGREES = 0.001
# Reports are weighed against the other posts in the same block of five by five pixels, which is
# as high as a strip of `layer_posts`.
BLOCK_DEGREES = 5 * PIXEL_DEGREES
WIDEST_PIXEL_M = 124
# From each latitude on, a pixel is this many times wider in degrees. Each divides 180,000.
WIDENING = {
    **{0: 1, 60: 2, 75: 4, 82: 8, 86: 16, 88: 32, 89: 60, 89.5: 120, 89.75: 240, 89.875: 480},
    **{89.94: 1000, 89.97: 2000, 89.985: 4000, 89.993: 9000, 89.997: 20000},
}


def _widening(latitude: str) -> str:
    """How many times wider in degrees a pixel is made, to stay 50 to 124 m wide near the poles."""
    step = f"width_bucket(abs({latitude}), CAST(ARRAY{list(WIDENING)} AS float8[]))"
    return f"(ARRAY{list(WIDENING.values())})[{step}]"


_BLOCK_OF_POINT = f"""
    damagemap.strip(latitude) y,
    CAST({BLOCK_DEGREES} * {_widening(f"(y + 0.5) * {BLOCK_DEGREES}")} AS float8) width,
    floor(longitude / width) x
"""
# The index takes a range, which rounding must not narrow.
_POSTS_IN_BLOCK = """
    SELECT * FROM damagemap.layer_posts
    WHERE event_id = b.event_id AND strip = b.y AND radius_m <= :bandwidth_m
      AND longitude BETWEEN b.x * b.width - 1e-9 AND (b.x + 1) * b.width + 1e-9
      AND floor(longitude / b.width) = b.x OFFSET 0
"""
# A post changes the weights of all reports in its block, and those reach a bandwidth further.
WIDEN = f"""
INSERT INTO changed
SELECT box
FROM (
    SELECT event_id, x, y, width,
           array_agg(ST_Point(longitude, latitude, 4326)) FILTER (WHERE is_report) AS points
    FROM changed_posts, {_BLOCK_OF_POINT} WHERE radius_m <= :bandwidth_m GROUP BY 1, 2, 3, 4
) b, LATERAL (
    SELECT ST_Collect(points || array_agg(ST_Point(longitude, latitude, 4326))) AS reports
    FROM ({_POSTS_IN_BLOCK}) p WHERE is_report
) r, damagemap.surroundings(reports, :bandwidth_m) box
WHERE reports IS NOT NULL
"""
# A pixel that touches what changed may have its centre outside it.
BLOCKS = f"""
blocks AS (
    SELECT DISTINCT CAST(:event_id AS integer) AS event_id, x, y, width
    FROM ({near_changed("damage_reports", f":bandwidth_m + {WIDEST_PIXEL_M / 2}")}) r,
         ST_X(geom) longitude, ST_Y(geom) latitude, {_BLOCK_OF_POINT}
    WHERE location_radius_m <= :bandwidth_m ORDER BY y, x
)
"""

# The pixels that touch what changed, numbered row by row. The rest are not worth adding up.
_WANTED = f"""(
    SELECT range_agg(int8range(start + west - {_widening("centre")}, start + east, '(]'))
    FROM changed, generate_series(
        floor(ST_YMin(geom) / {PIXEL_DEGREES} - 1e-6)::int,
        floor(ST_YMax(geom) / {PIXEL_DEGREES} + 1e-6)::int
    ) y, LATERAL (
        SELECT y * 1000000::int8 AS start, (y + 0.5) * {PIXEL_DEGREES} AS centre,
               floor(ST_XMin(geom) / {PIXEL_DEGREES} - 1e-6)::int AS west,
               floor(ST_XMax(geom) / {PIXEL_DEGREES} + 1e-6)::int AS east
    ) edges
)"""
_PIXEL_X = "(x * widening + 540000) % 360000 - 180000"

# Spreads `weighted(hazard, id, weight)` over pixels. The two series are the metres in a degree of
# latitude and of longitude on the WGS 84 ellipsoid.
KERNEL = f"""
SELECT hazard, pixel_x, pixel_y, density, ST_MakeEnvelope(
    pixel_x * {PIXEL_DEGREES}::float8, pixel_y * {PIXEL_DEGREES}::float8,
    (pixel_x + widening) * {PIXEL_DEGREES}::float8, (pixel_y + 1) * {PIXEL_DEGREES}::float8, 4326
) AS geom
FROM (
    SELECT hazard, {_PIXEL_X} AS pixel_x, pixel_y, widening,
           round(1e6 * 3e6 / (pi() * :bandwidth_m * :bandwidth_m) * sum(
               weight * (room - (((x + 0.5::float8) * width - longitude) * stretch) ^ 2) ^ 2
           )) / 1e6 AS density
    FROM (
        SELECT hazard, ST_X(geom) AS longitude, ST_Y(geom) AS latitude, sum(weight) AS weight
        FROM weighted w,
             LATERAL (SELECT geom FROM damagemap.damage_reports WHERE id = w.id OFFSET 0) r
        GROUP BY 1, 2, 3
    ) points,
    LATERAL (
        SELECT pixel_y, widening, widening * {PIXEL_DEGREES}::float8 AS width,
               1 - ((centre - latitude) * (111132.954 - 559.822 * cos(2 * middle)
                    + 1.175 * cos(4 * middle)) / :bandwidth_m) ^ 2 AS room,
               (111412.84 * cos(middle) - 93.5 * cos(3 * middle) + 0.118 * cos(5 * middle))
                    / :bandwidth_m AS stretch
        FROM (
                 SELECT generate_series(
                     floor(greatest(latitude - :bandwidth_m / 110574, -90) / {PIXEL_DEGREES})::int,
                     ceil(least(latitude + :bandwidth_m / 110574, 90) / {PIXEL_DEGREES})::int - 1
                 ) AS pixel_y
             ) ys,
             LATERAL (SELECT (pixel_y + 0.5::float8) * {PIXEL_DEGREES} AS centre) c,
             LATERAL (SELECT radians(centre + latitude) / 2 AS middle,
                             {_widening("centre")} AS widening) m
        OFFSET 0
    ) pixel_rows,
    LATERAL (SELECT least(sqrt(greatest(room, 0)) / stretch, 179.9) AS half) h,
    LATERAL (
        SELECT generate_series(
            ceil((longitude - half) / width - 0.5)::int,
            floor((longitude + half) / width - 0.5)::int
        ) AS x
    ) xs
    WHERE room > 0 AND (:afresh OR {_WANTED} @> (pixel_y * 1000000::int8 + {_PIXEL_X}))
    GROUP BY 1, 2, 3, 4
) pixels
WHERE density > 0
"""


class DensitySettings(Settings):
    bandwidth_m: float = Field(default=500.0, ge=200, le=5000)


class Density(Aggregator):
    settings: DensitySettings = DensitySettings()
    geometry = "Polygon"
    reach_m = 0
    pixel_degrees = PIXEL_DEGREES
    shading = Shading("density", (0.5, 2, 5, 10), visible=False)
    labels = {"density": ("Weighted reports", "per km²")}
    key: tuple[str, ...] = ("pixel_y", "pixel_x")
    columns = {
        "pixel_x": ("integer", "The pixel's west edge, in thousandths of a degree."),
        "pixel_y": ("integer", "The pixel's south edge, in thousandths of a degree."),
        "density": ("double precision", "Weighted reports per square kilometre at its centre."),
    }

    def widen(self, connection: Connection, event: str) -> None:
        run(connection, WIDEN, **dict(self.settings))


class DamageDensity(Density):
    name = "damage_density"
    description = "Kernel density of reports, each weighted by the local ratio of reports to posts."
    sql = f"""
    WITH {BLOCKS}, weighted AS (
        SELECT 0 AS hazard, w.id, w.weight * w.evidence / everyone.authors AS weight
        FROM blocks b, LATERAL (
            SELECT count(DISTINCT author) AS authors, array_agg(id) FILTER (WHERE is_report) AS ids
            FROM ({_POSTS_IN_BLOCK}) p
        ) everyone, LATERAL (
            SELECT *, sum(weight) OVER () AS evidence FROM damagemap.witnesses(ids)
        ) w
    )
    {KERNEL}
    """


class HazardDensity(Density):
    name = "hazard_density"
    description = "Kernel density of each hazard's reports, severe ones counting double."
    reads = "reports"
    band = "hazard"
    key = ("hazard", *Density.key)
    columns = {"hazard": ("text", "The hazard reported."), **Density.columns}
    sql = f"""
    WITH {BLOCKS}, weighted AS (
        SELECT hazard, w.id, w.weight * CASE w.severity WHEN 'severe' THEN 2 ELSE 1 END AS weight
        FROM blocks b, LATERAL (
            SELECT named AS hazard, array_agg(id) AS ids
            FROM ({_POSTS_IN_BLOCK}) p, string_to_table(hazards, ',') named
            WHERE is_report GROUP BY named
        ) hazards, damagemap.witnesses(ids) w
    )
    {KERNEL}
    """
