"""Lays a JSON object or a GeoJSON feature out as a row of named text cells."""

import json
import math
from typing import Any

from damagemap.engine import as_object
from damagemap.engine.ingest import header_key
from damagemap.engine.util import InputError

from .cells import photo_link
from .columns import SYNONYMS

_PHOTO_KEYS = frozenset(map(header_key, SYNONYMS["photos"]))
_POSITION_KEYS = ("geometry", "geom", "coordinates", "location", "geo", "point", "position")
_NAME_KEYS = ("username", "screen_name", "handle", "full_name", "name", "id")
METRES_PER_DEGREE = 111_320


def flattened(record: Any) -> dict[str, str]:
    record = as_object(record)
    if "geometry" in record and "properties" in record:
        return _feature(record)
    cells: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[key] = value
        elif not isinstance(value, dict | list):
            cells[key] = "" if value is None else str(value)
        else:
            cells = _nested(key, value) | cells
    return cells


def _feature(feature: dict[str, Any]) -> dict[str, str]:
    cells = flattened(feature.get("properties") or {})
    if feature.get("id") is not None and "id" not in map(header_key, cells):
        cells["id"] = str(feature["id"])
    # Of two columns with one name the first counts, so the geometry outranks any property.
    position = _geometry(feature["geometry"]) if feature.get("geometry") else {}
    return position | cells | position


def _nested(key: str, value: dict[str, Any] | list[Any]) -> dict[str, str]:
    name = header_key(key)
    if name in _PHOTO_KEYS:
        photos = value if isinstance(value, list) else [value]
        return {key: json.dumps([photo_link(photo) for photo in photos])}
    if isinstance(value, list):
        # A bare pair may be in either order, so it is judged like a cell that holds both.
        return {key: ", ".join(str(item) for item in value if not isinstance(item, dict | list))}
    if name in _POSITION_KEYS and "coordinates" in value:
        return _geometry(value)
    plain = {
        inner: str(item) for inner, item in value.items() if isinstance(item, str | int | float)
    }
    if name in _POSITION_KEYS:
        return {
            inner: item
            for inner, item in plain.items()
            if inner.lower().startswith(("la", "lo", "ln"))
        }
    cells = {f"{key}.{inner}": item for inner, item in plain.items()}
    return cells | {key: next((plain[inner] for inner in _NAME_KEYS if inner in plain), "")}


def _geometry(geometry: Any) -> dict[str, str]:
    """A point as it is. A line or an area as its centre, with a radius that covers it."""
    try:
        if geometry.get("type", "Point") == "Point":
            longitude, latitude, *_ = geometry["coordinates"] or ("", "")
            return {"longitude": str(longitude), "latitude": str(latitude)}
        from shapely.geometry import shape

        west, south, east, north = shape(geometry).bounds
    except Exception as error:  # Shapely raises many kinds on malformed geometry.
        raise InputError(f"the geometry is not valid GeoJSON: {error}") from error
    latitude = (south + north) / 2
    width = (east - west) * math.cos(math.radians(latitude))
    return {
        "longitude": str((west + east) / 2),
        "latitude": str(latitude),
        "radius_m": str(math.hypot(width, north - south) / 2 * METRES_PER_DEGREE),
    }
