"""Hao & Wang's kernel densities (sections 4.2 and 4.3), with a quartic kernel in true metres.

Only pixels that a report reaches are stored, on one grid of degrees for the whole world.
"""

from pydantic import Field

from damagemap.engine import Aggregator, Settings, Shading

PIXEL_DEGREES = 0.001
# Reports are weighed against the other posts in the same block of five by five pixels.
BLOCK_DEGREES = 5 * PIXEL_DEGREES
WIDEST_BLOCK_M = 620


def _widening(latitude: str) -> str:
    """How many times wider in degrees a pixel is made, to stay 50 to 115 m wide near the poles."""
    return f"(1 << width_bucket(abs({latitude}), '{{60, 75, 82, 86, 88}}'::float8[]))"


def _in_block(table: str) -> str:
    return f"""
    SELECT * FROM (SELECT * FROM damagemap.{table} WHERE geom && b.box OFFSET 0) nearby
    WHERE event = :event AND location_radius_m <= :bandwidth_m
      AND floor(ST_X(geom) / b.width) = b.x AND floor(ST_Y(geom) / {BLOCK_DEGREES}) = b.y
    """


BLOCKS = f"""
blocks AS (
    SELECT *, ST_MakeEnvelope(
        x * width, y * {BLOCK_DEGREES}, (x + 1) * width, (y + 1) * {BLOCK_DEGREES}, 4326
    ) AS box
    FROM (
        SELECT DISTINCT floor(ST_X(r.geom) / width) AS x, y, width
        -- A pixel that touches what changed may have its centre outside it.
        FROM changed,
             damagemap.surroundings(changed.geom, :bandwidth_m + {WIDEST_BLOCK_M} / 5) around,
             LATERAL (SELECT * FROM damagemap.damage_reports WHERE geom && around OFFSET 0) r,
             floor(ST_Y(r.geom) / {BLOCK_DEGREES}) y,
             CAST({BLOCK_DEGREES} * {_widening(f"(y + 0.5) * {BLOCK_DEGREES}")} AS float8) width
        WHERE r.event = :event AND r.location_radius_m <= :bandwidth_m
    ) numbered
)
"""

# Spreads `weighted(hazard, id, weight)` over pixels. The two series are the metres in a degree of
# latitude and of longitude on the WGS 84 ellipsoid.
KERNEL = f"""
SELECT hazard, pixel_x, pixel_y, density, ST_MakeEnvelope(
    pixel_x * {PIXEL_DEGREES}::float8, pixel_y * {PIXEL_DEGREES}::float8,
    (pixel_x + widening) * {PIXEL_DEGREES}::float8, (pixel_y + 1) * {PIXEL_DEGREES}::float8, 4326
) AS geom
FROM (
    SELECT hazard, (x * widening + 540000) % 360000 - 180000 AS pixel_x, pixel_y, widening,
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
        FROM generate_series(
                 floor(greatest(latitude - :bandwidth_m / 110574, -90) / {PIXEL_DEGREES})::int,
                 ceil(least(latitude + :bandwidth_m / 110574, 90) / {PIXEL_DEGREES})::int - 1
             ) pixel_y,
             LATERAL (SELECT (pixel_y + 0.5::float8) * {PIXEL_DEGREES} AS centre) c,
             LATERAL (SELECT radians(centre + latitude) / 2 AS middle,
                             {_widening("centre")} AS widening) m
        OFFSET 0
    ) pixel_rows,
    LATERAL (SELECT least(sqrt(greatest(room, 0)) / stretch, 179.9) AS half) h,
    generate_series(
        ceil((longitude - half) / width - 0.5)::int, floor((longitude + half) / width - 0.5)::int
    ) x
    WHERE room > 0
    GROUP BY 1, 2, 3, 4
) pixels
WHERE density > 0
"""


class DensitySettings(Settings):
    bandwidth_m: float = Field(default=500.0, ge=200, le=5000)


class Density(Aggregator):
    settings: DensitySettings = DensitySettings()
    geometry = "Polygon"
    pixel_degrees = PIXEL_DEGREES
    shading = Shading("density", (0.5, 2, 5, 10), visible=False)
    key: tuple[str, ...] = ("pixel_y", "pixel_x")
    columns = {
        "pixel_x": ("integer", "The pixel's west edge, in thousandths of a degree."),
        "pixel_y": ("integer", "The pixel's south edge, in thousandths of a degree."),
        "density": ("double precision", "Weighted reports per square kilometre at its centre."),
    }

    @property
    def reach_m(self) -> float:  # type: ignore[override]
        return self.settings.bandwidth_m + WIDEST_BLOCK_M


class DamageDensity(Density):
    name = "damage_density"
    description = "Kernel density of reports, each weighted by the local ratio of reports to posts."
    sql = f"""
    WITH {BLOCKS}, weighted AS (
        SELECT 0 AS hazard, w.id, w.weight * w.evidence / everyone.authors AS weight
        FROM blocks b, LATERAL (
            SELECT count(DISTINCT author_hash) + count(*) - count(author_hash) AS authors
            FROM ({_in_block("posts")}) p
        ) everyone, LATERAL (
            SELECT *, sum(weight) OVER () AS evidence
            FROM damagemap.witnesses(ARRAY(SELECT id FROM ({_in_block("damage_reports")}) r))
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
            FROM ({_in_block("damage_reports")}) r, string_to_table(hazards, ',') named
            GROUP BY named
        ) hazards, damagemap.witnesses(ids) w
    )
    {KERNEL}
    """
