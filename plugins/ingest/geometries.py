"""Geometries of any kind and coordinate system, each as a point with a radius."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from damagemap.engine.util import InputError
from damagemap.models import Point

from .coordinates import point_of

METRES_PER_DEGREE = 111_320
_WKT = re.compile(
    r"(?:SRID=(\d+);)?((?:MULTI)?(?:POINT|LINESTRING|POLYGON)[ ZM]*\(.*)", re.I | re.S
)
_HEX_WKB = re.compile(r"0[01]([0-9a-f]{2}){20,}", re.IGNORECASE)


def written_geometry(cell: str) -> Point | None:
    """That of a cell of WKT, hexadecimal WKB, or GeoJSON as JSON or Python prints it."""
    is_json = cell.startswith("{") and "coordinates" in cell
    if not (is_json or (wkt := _WKT.fullmatch(cell)) or _HEX_WKB.fullmatch(cell)):
        return None
    import shapely

    try:
        if is_json:
            return centre(shapely.from_geojson(cell.replace("'", '"')))
        geometry = shapely.from_wkt(wkt[2]) if wkt else shapely.from_wkb(cell)
    except shapely.GEOSException as error:
        raise InputError(f"the geometry {cell[:60]!r} is not valid: {error}") from error
    srid = wkt[1] if wkt else shapely.get_srid(geometry)
    return centre(geometry, f"EPSG:{srid}" if srid else None)


def centre(geometry: Any, crs: str | None = None) -> Point | None:
    """A point as it is. A line or an area as its centre, with a radius that covers it."""
    if geometry is None or geometry.is_empty:
        return None
    return centre_of_box(geometry.bounds, crs)


def centre_of_box(bounds: Sequence[float], crs: str | None) -> Point | None:
    west, south, east, north = bounds
    if crs:
        (west, east), (south, north) = _transformer(crs).transform((west, east), (south, north))
    latitude = (south + north) / 2
    width = (east - west) * math.cos(math.radians(latitude))
    radius_m = math.hypot(width, north - south) / 2 * METRES_PER_DEGREE
    return point_of((west + east) / 2, latitude, radius_m or None)


def geojson_centre(geometry: Any, crs: str | None = None) -> Point | None:
    try:
        if geometry.get("type", "Point") == "Point":
            position = [float(number) for number in (geometry["coordinates"] or ())[:2]]
            box = position * 2 if position else None
        else:
            from shapely.geometry import shape

            box = None if (figure := shape(geometry)).is_empty else figure.bounds
    except Exception as error:  # Shapely raises many kinds on malformed geometry.
        raise InputError(f"the geometry is not valid GeoJSON: {error}") from error
    return centre_of_box(box, crs) if box else None


@lru_cache(8)
def _transformer(crs: str) -> Any:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    except ProjError as error:
        raise InputError(f"the coordinate system {crs[:60]!r} is not known") from error
