"""Vector tiles from PostGIS, of a size that does not grow with the number of rows in view.

A tile holds its rows as they are, up to a limit. Past that it is cut into squares. For reports, the
index is asked for a few of each: a crowd is summed up, and a lone report is still drawn.
A call for help never joins a crowd.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, text

from damagemap.models.tables import IS_PIN

from ..plugin.aggregators import Aggregator
from .filters import UNRESOLVED_CALL, Filters
from .post_lists import CALLS
from .ranks import incident_matches
from .rows import has_layer

EXTENT = 4096
MAX_ROWS = 8_000
MAX_INCIDENTS = 200
PIN_SQUARES = 16
PINS_PER_SQUARE = 10
SHAPE_SQUARES = 48
# From here in, a tile is small enough for any plan, and steering the planner would only cost time.
DISTRICT_ZOOM = 12

# Parsing a query's parameters takes a sixth of a small tile's time.
_parsed = lru_cache(text)
# Other scans read every match before they return the first, whatever the LIMIT.
_INDEX_SCANS_ONLY = text("""
    SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)
""")
_IN_TILE = "geom && ST_MakeEnvelope(:west, :south, :east, :north, 4326)"
_IN_SQUARE = "geom && square.box"
_OUTLINE = "ST_MakeEnvelope(x * :side, y * :side, (x + 1) * :side, (y + 1) * :side)"
_SQUARES = f"""(
    SELECT {_OUTLINE} AS outline, ST_MakeEnvelope(
               :west + (:east - :west) * x / :squares, edges[:squares - y],
               :west + (:east - :west) * (x + 1) / :squares, edges[:squares - y + 1], 4326
           ) AS box
    FROM generate_series(0, :squares - 1) x, generate_series(0, :squares - 1) y,
         CAST(:edges AS float8[]) edges
) square"""
# Web Mercator written out: for a point it is much less work than ST_Transform.
_PIXEL = """ST_MakePoint(floor((ST_X(geom) - :west) * :across),
                         floor((:top - asinh(tand(ST_Y(geom)))) * :down))"""
_PIN_COLUMNS = f"id, hazard, severity, review, {UNRESOLVED_CALL} AS needs_help"


@dataclass(frozen=True)
class Tile:
    z: int
    x: int
    y: int

    def longitude(self, part: float) -> float:
        return (self.x + part) / 2**self.z * 360 - 180

    def northing(self, part: float) -> float:
        return math.pi * (1 - 2 * (self.y + part) / 2**self.z)

    def latitude(self, part: float) -> float:
        return math.degrees(math.atan(math.sinh(self.northing(part))))

    @property
    def values(self) -> dict[str, Any]:
        return vars(self) | {
            "west": self.longitude(0),
            "east": self.longitude(1),
            "north": self.latitude(0),
            "south": self.latitude(1),
            "top": self.northing(0),
            "across": EXTENT * 2**self.z / 360,
            "down": EXTENT * 2**self.z / math.tau,
        }

    def squares(self, count: int) -> dict[str, Any]:
        """The latitudes of their `edges` run from south to north, and their rows the other way."""
        edges = [self.latitude(row / count) for row in range(count, -1, -1)]
        return {"squares": count, "side": EXTENT / count, "edges": edges}


def is_drawn(filters: Filters) -> str:
    """Of the pins that share a photo, the first is drawn, and any that a reader must not miss."""
    return f"""(
        copy_group IS NULL OR review IS NOT NULL OR help_status IS NOT NULL
        OR location_method = 'review' OR id = (
            SELECT id FROM damagemap.damage_reports
            WHERE copy_group = report.copy_group AND {filters.where} AND {IS_PIN}
            ORDER BY created_at, id LIMIT 1))"""


def reports_tile(connection: Connection, tile: Tile, filters: Filters) -> bytes:
    values = _values("reports", tile, filters)
    pins = f"""SELECT id, hazard, severity, review, help_status, location_method, copy_group, geom
               FROM damagemap.damage_reports report WHERE {filters.where} AND {IS_PIN}"""
    each = f"SELECT {_PIN_COLUMNS}, {_PIXEL} AS shape FROM found report WHERE {is_drawn(filters)}"
    crowds = f"""
        SELECT crowd.* FROM {_SQUARES}, LATERAL (
            SELECT min(id) AS id, count(*)::integer AS count, max(severity) AS severity,
                   mode() WITHIN GROUP (ORDER BY hazard) AS hazard,
                   CASE count(*) WHEN 1 THEN min(review) END AS review,
                   false AS needs_help,
                   CASE count(*) WHEN 1 THEN (array_agg({_PIXEL}))[1]
                                 ELSE ST_Centroid(square.outline) END AS shape
            FROM (
                {pins} AND {_IN_SQUARE} AND {is_drawn(filters)} AND ({UNRESOLVED_CALL}) IS NOT TRUE
                LIMIT {PINS_PER_SQUARE}
            ) few
            HAVING count(*) > 0
        ) crowd
        UNION ALL (
            SELECT id, 1, severity, hazard, review, true, {_PIXEL}
            FROM (
                SELECT * FROM damagemap.damage_reports WHERE {filters.where} AND {CALLS} OFFSET 0
            ) calls
            WHERE {IS_PIN} AND {_IN_TILE} LIMIT {MAX_ROWS}
        )"""
    encoded = _encode_few(connection, f"{pins} AND {_IN_TILE}", each, values)
    if encoded is None:
        connection.execute(_INDEX_SCANS_ONLY)
        return _encode(connection, crowds, values | tile.squares(PIN_SQUARES))
    return encoded


def incidents_tile(connection: Connection, tile: Tile, filters: Filters) -> bytes:
    if not has_layer(connection, "incidents"):
        return b""
    features = f"""
        SELECT id, rank, witnesses, top_report_id, {_PIXEL} AS shape FROM damagemap.incidents i
        WHERE event = :event AND {_IN_TILE} AND {incident_matches(filters)}
        ORDER BY rank LIMIT {MAX_INCIDENTS}"""
    return _encode(connection, features, _values("incidents", tile, filters))


def shading_tile(connection: Connection, tile: Tile, filters: Filters, layer: Aggregator) -> bytes:
    if not layer.shading or not has_layer(connection, layer.name):
        return b""
    values = _values(layer.name, tile, filters)
    source = f'"{layer.shading.column}" AS value FROM damagemap."{layer.name}" WHERE event = :event'
    if layer.band and filters.hazard:
        source += " AND hazard = ANY (:hazard)"
    each = f"""SELECT id, value, ST_AsMVTGeom(ST_Transform(geom, 3857), ST_TileEnvelope(:z, :x, :y),
                                              {EXTENT}, 16) AS shape FROM found"""
    squares = f"""
        SELECT NULL::integer AS id, max(value) AS value, {_OUTLINE} AS shape
        FROM (
            SELECT width_bucket(ST_XMin(geom), :west, :east, :squares) - 1 AS first_x,
                   width_bucket(ST_XMax(geom), :west, :east, :squares) - 1 AS last_x,
                   :squares - width_bucket(ST_YMax(geom), CAST(:edges AS float8[])) AS first_y,
                   :squares - width_bucket(ST_YMin(geom), CAST(:edges AS float8[])) AS last_y,
                   max(value) AS value
            FROM (SELECT geom, {source} AND {_IN_TILE}) shapes GROUP BY 1, 2, 3, 4
        ) spans, generate_series(first_x, last_x) x, generate_series(first_y, last_y) y
        WHERE least(x, y) >= 0 AND greatest(x, y) < :squares GROUP BY x, y"""
    encoded = _encode_few(connection, f"SELECT id, geom, {source} AND {_IN_TILE}", each, values)
    if encoded is None:
        return _encode(connection, squares, values | tile.squares(SHAPE_SQUARES))
    return encoded


def _values(layer: str, tile: Tile, filters: Filters) -> dict[str, Any]:
    return filters.values | tile.values | {"layer": layer}


def _tile_of(features: str) -> str:
    return f"SELECT coalesce(ST_AsMVT(t, :layer, {EXTENT}, 'shape', 'id'), '') FROM ({features}) t"


def _encode(connection: Connection, features: str, values: dict[str, Any]) -> bytes:
    return connection.execute(_parsed(_tile_of(features)), values).scalar_one()


def _encode_few(
    connection: Connection, found: str, features: str, values: dict[str, Any]
) -> bytes | None:
    """The tile of features made from the rows `found` or, if those are too many, None."""
    if values["z"] < DISTRICT_ZOOM:
        connection.execute(_INDEX_SCANS_ONLY)
    query = f"""WITH found AS ({found} LIMIT {MAX_ROWS + 1})
                SELECT ({_tile_of(features)}) WHERE (SELECT count(*) FROM found) <= {MAX_ROWS}"""
    return connection.scalar(_parsed(query), values)
