"""The report's map, as coordinates for an SVG."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from sqlalchemy import Connection

from damagemap.models.tables import IS_PIN

from ..queries.basemap import OUTLINE, OUTLINE_ZOOM
from ..queries.filters import NEEDS_HELP, Filters
from ..queries.overview import Bounds, Incident, coarse_places
from ..queries.rows import has_layer, rows
from ..queries.shaded_layers import ShadedLayer
from ..queries.tiles import is_drawn

WIDTH, HEIGHT = 920, 520
EARTH_RADIUS_M = 6_378_137
WORLD_M = math.tau * EARTH_RADIUS_M
MIN_WIDTH_M = 6_000
COUNTIES_BELOW_M_PER_PX = 1_500
PIN_SPACING_PX = 5
MAX_CELLS, MAX_PLACES, MAX_TOWNS = 3_000, 40, 22
OUTLINE_LAYERS = ("land", "counties", "lakes", "rivers", "states", "countries")


def _northing(latitude: Any) -> Any:
    return EARTH_RADIUS_M * np.arcsinh(np.tan(np.radians(np.clip(latitude, -85, 85))))


class Frame:
    """Web Mercator, scaled so that some bounds fill the picture."""

    def __init__(self, bounds: Bounds) -> None:
        west, south, east, north = bounds
        self.longitude, self.latitude = (west + east) / 2, (south + north) / 2
        self.y = (_northing(south) + _northing(north)) / 2
        across = max((east - west) / 360 * WORLD_M, MIN_WIDTH_M) / WIDTH
        self.metres_per_pixel = 1.08 * max(across, (_northing(north) - _northing(south)) / HEIGHT)

    def project(self, longitude: Any, latitude: Any) -> tuple[Any, Any]:
        eastward = (longitude - self.longitude + 180) % 360 - 180
        return self.from_metres(eastward / 360 * WORLD_M, _northing(latitude))

    def from_metres(self, eastward: Any, northing: Any) -> tuple[Any, Any]:
        return (
            WIDTH / 2 + eastward / self.metres_per_pixel,
            HEIGHT / 2 - (northing - self.y) / self.metres_per_pixel,
        )

    def pixels(self, metres: float, latitude: float) -> float:
        return metres / self.metres_per_pixel / math.cos(math.radians(min(abs(latitude), 85)))

    def outline(self, layer: str) -> Iterator[tuple[shapely.Geometry, dict[str, Any]]]:
        """The basemap's features in pixels, from both sides of the antimeridian."""
        half_width, half_height = (side / 2 * self.metres_per_pixel for side in (WIDTH, HEIGHT))
        for turns in (-1, 0, 1):
            x = (self.longitude / 360 + turns) * WORLD_M
            if abs(x) - half_width > WORLD_M / 2:
                continue
            box = (x - half_width, self.y - half_height, x + half_width, self.y + half_height)
            meta, _, shapes, columns = pyogrio.raw.read(
                OUTLINE, layer=layer, bbox=box, ZOOM_LEVEL=OUTLINE_ZOOM, CLIP="NO"
            )
            for shape, *values in zip(shapely.from_wkb(shapes), *columns, strict=True):
                shifted = shapely.transform(shape, lambda xy, x=x: xy - (x, 0))
                moved = shapely.transform(shifted, self.from_metres, interleaved=False)
                yield moved, dict(zip(meta["fields"], values, strict=True))


@dataclass
class Drawing:
    outline: dict[str, list[str]]
    towns: list[dict[str, Any]]
    cells: list[dict[str, Any]]
    places: list[dict[str, Any]]
    pins: list[dict[str, Any]]
    badges: list[dict[str, Any]]
    outside: int
    """Pins beyond the picture's edge."""
    scale_km: float
    scale_px: float
    width: int = WIDTH
    height: int = HEIGHT


def draw(
    connection: Connection,
    event: str,
    bounds: Bounds,
    incidents: Sequence[Incident],
    shading: ShadedLayer | None,
) -> Drawing:
    frame, filters = Frame(bounds), Filters(event=event)
    pins = _pins(connection, frame, filters)
    scale_km = 10 ** math.floor(math.log10(200 / frame.pixels(1000, frame.latitude)))
    return Drawing(
        outline={
            layer: [path for shape, _ in frame.outline(layer) if (path := _path(shape))]
            for layer in OUTLINE_LAYERS
            if layer != "counties" or frame.metres_per_pixel < COUNTIES_BELOW_M_PER_PX
        },
        towns=_towns(frame),
        cells=_cells(connection, frame, event, shading) if shading else [],
        places=[
            _placed(frame, dict(place)) | {"radius": frame.pixels(place.radius_m, place.latitude)}
            for place in coarse_places(connection, filters)[:MAX_PLACES]
        ],
        pins=[pin for pin in pins if _is_inside(pin)],
        badges=_badges(frame, incidents),
        outside=sum(pin["reports"] for pin in pins if not _is_inside(pin)),
        scale_km=scale_km,
        scale_px=frame.pixels(1000 * scale_km, frame.latitude),
    )


def _placed(frame: Frame, row: dict[str, Any]) -> dict[str, Any]:
    x, y = frame.project(row["longitude"], row["latitude"])
    return row | {"x": round(x, 1), "y": round(y, 1)}


def _is_inside(mark: dict[str, Any], margin: int = 0) -> bool:
    return margin <= mark["x"] <= WIDTH - margin and margin <= mark["y"] <= HEIGHT - margin


def _path(shape: shapely.Geometry) -> str:
    visible = shapely.clip_by_rect(shapely.make_valid(shape), -9, -9, WIDTH + 9, HEIGHT + 9)
    parts = shapely.get_parts(shapely.get_parts(visible.simplify(0.4)))
    lines = [*shapely.get_rings(parts), *(part for part in parts if part.area == 0)]
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line.coords) for line in lines)


def _pins(connection: Connection, frame: Frame, filters: Filters) -> list[dict[str, Any]]:
    """Pins that would overlap become one, which keeps the page small at any count."""
    query = f"""
        SELECT avg(ST_X(geom)) AS longitude, avg(ST_Y(geom)) AS latitude, count(*) AS reports,
               mode() WITHIN GROUP (ORDER BY hazard) AS hazard,
               bool_or(severity = 'severe') AS severe,
               bool_or({NEEDS_HELP}) AS needs_help
        FROM damagemap.damage_reports report
        WHERE {filters.where} AND {IS_PIN} AND {is_drawn(filters)}
        GROUP BY floor(ST_X(geom) / :step), floor(ST_Y(geom) / :step)
        ORDER BY needs_help NULLS FIRST, severe NULLS FIRST, 1, 2"""
    step = PIN_SPACING_PX * frame.metres_per_pixel / WORLD_M * 360
    found = rows(connection, query, **filters.values, step=float(step))
    return [_placed(frame, dict(row)) for row in found]


def _cells(
    connection: Connection, frame: Frame, event: str, shading: ShadedLayer
) -> list[dict[str, Any]]:
    if not has_layer(connection, shading.layer):
        return []
    query = f"""
        SELECT "{shading.column}" AS value, ST_AsBinary(geom) AS shape
        FROM damagemap."{shading.layer}" WHERE event = :event AND "{shading.column}" IS NOT NULL
        ORDER BY 1 DESC, id LIMIT {MAX_CELLS}"""
    cells = []
    for row in rows(connection, query, event=event):
        shape = shapely.transform(shapely.from_wkb(row["shape"]), frame.project, interleaved=False)
        if path := _path(shape):
            colour = shading.colours[bisect_right(shading.breaks, row["value"])]
            cells.append({"colour": colour, "path": path})
    return cells


def _badges(frame: Frame, incidents: Sequence[Incident]) -> list[dict[str, Any]]:
    """Each incident's number, at the nearest spot around it that hides no other."""
    badges: list[dict[str, Any]] = []
    for incident in incidents:
        badge = _placed(frame, dict(incident))
        spots = (
            (
                round(badge["x"] + reach * math.sin(angle)),
                round(badge["y"] - reach * math.cos(angle)),
            )
            for reach in count(20, 20)
            for angle in np.radians(range(0, 360, 30))
        )
        badge["spot"] = next(
            spot for spot in spots if all(math.dist(spot, by["spot"]) > 23 for by in badges)
        )
        badges.append(badge)
    return badges


def _towns(frame: Frame) -> list[dict[str, Any]]:
    """The largest towns whose names do not collide."""
    towns = (
        fields | {"x": round(shape.centroid.x), "y": round(shape.centroid.y)}
        for shape, fields in frame.outline("towns")
    )
    shown: list[dict[str, Any]] = []
    for town in sorted(
        (town for town in towns if _is_inside(town, 45)), key=lambda town: -town["thousands"]
    ):
        if all(abs(town["x"] - by["x"]) > 90 or abs(town["y"] - by["y"]) > 30 for by in shown):
            shown.append(town)
            if len(shown) == MAX_TOWNS:
                break
    return shown
