"""Projects a map panel's shapes and the basemap into SVG coordinates."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyogrio.raw
import shapely

from ..queries.basemap import OUTLINE, OUTLINE_ZOOM
from ..queries.overview import Bounds

# As wide as a phone or half a page, so that labels keep their size on both.
WIDTH, HEIGHT = 360, 300
MARGIN = 1.25
EARTH_RADIUS_M = 6_378_137
WORLD_M = math.tau * EARTH_RADIUS_M


def _northing(latitude: Any) -> Any:
    return EARTH_RADIUS_M * np.arcsinh(np.tan(np.radians(np.clip(latitude, -85, 85))))


class Frame:
    """Web Mercator, scaled so that some bounds fill the picture."""

    def __init__(self, bounds: Bounds, narrowest_m: float) -> None:
        west, south, east, north = map(float, bounds)
        self.longitude, self.latitude = (west + east) / 2, (south + north) / 2
        self.y = (_northing(south) + _northing(north)) / 2
        across = max((east - west) / 360 * WORLD_M, narrowest_m) / WIDTH
        self.metres_per_pixel = MARGIN * max(
            across, float(_northing(north) - _northing(south)) / HEIGHT
        )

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

    def placed(self, mark: Any) -> dict[str, Any]:
        """Anything with a longitude and a latitude, with its `x` and `y`."""
        x, y = self.project(mark["longitude"], mark["latitude"])
        return {**mark, "x": round(float(x), 1), "y": round(float(y), 1)}

    def shows(self, mark: Any) -> bool:
        x, y = self.project(mark["longitude"], mark["latitude"])
        return bool(0 <= x <= WIDTH and 0 <= y <= HEIGHT)

    def path(self, wkb: bytes) -> str:
        return svg_path(shapely.transform(shapely.from_wkb(wkb), self.project, interleaved=False))

    @property
    def edges(self) -> Bounds:
        half = WIDTH / 2 * self.metres_per_pixel / WORLD_M * 360
        south, north = (
            math.degrees(math.atan(math.sinh(northing / EARTH_RADIUS_M)))
            for northing in self.y + np.array([-0.5, 0.5]) * HEIGHT * self.metres_per_pixel
        )
        return float(self.longitude - half), south, float(self.longitude + half), north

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


def svg_path(shape: shapely.Geometry) -> str:
    """Of a shape in pixels."""
    visible = shapely.clip_by_rect(shapely.make_valid(shape), -9, -9, WIDTH + 9, HEIGHT + 9)
    parts = shapely.get_parts(shapely.get_parts(visible.simplify(0.3)))
    lines = [*shapely.get_rings(parts), *(part for part in parts if part.area == 0)]
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line.coords) for line in lines)
