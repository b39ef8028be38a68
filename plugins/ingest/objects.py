"""Lays a JSON object, a GeoJSON feature or an ArcGIS feature out as a row of named text cells."""

import json
import re
from typing import Any

from damagemap.engine import as_object
from damagemap.models import Point

from .cells import photo_link
from .geometries import centre_of_box, geojson_centre
from .vocabulary import TERMS, words_of

_MAX_DEPTH = 3
_NESTED = dict | list
_NAME_KEYS = ("username", "screen_name", "handle", "full_name", "name", "id")
_LINK_KEYS = frozenset({"url", "path", "download_url"})
_GEOJSON_CRS = re.compile(r'"crs"\s*:\s*\{[^[]*?"(?:name"\s*:\s*"([^"]+)|code"\s*:\s*"?(\d+))')
_ARCGIS_CRS = re.compile(r'"spatialReference"\s*:\s*\{[^}]*"(?:wkid|latestWkid)"\s*:\s*(\d+)')


def crs_named_in(head: str) -> str | None:
    """The coordinate system that a file of features declares before them."""
    if found := _GEOJSON_CRS.search(head):
        return found[1] or f"EPSG:{found[2]}"
    if found := _ARCGIS_CRS.search(head):
        return f"{'ESRI' if int(found[1]) > 50_000 else 'EPSG'}:{found[1]}"
    return None


def flattened(record: Any, crs: str | None = None) -> dict[str, str]:
    record = as_object(record)
    geometry = record.get("geometry")
    if "geometry" in record and "properties" in record:
        cells = _cells(as_object(record["properties"] or {}))
        if record.get("id") is not None and "id" not in map(str.lower, cells):
            cells["id"] = str(record["id"])
    elif isinstance(record.get("attributes"), dict) and record.keys() <= {"attributes", "geometry"}:
        cells = _cells(record["attributes"])
    else:
        return _cells(record)
    return with_position(cells, _feature_point(geometry, crs) if geometry else None)


def with_position(cells: dict[str, Any], point: Point | None) -> dict[str, Any]:
    if point is None:
        return cells
    position = {"longitude": str(point.longitude), "latitude": str(point.latitude)}
    position |= {"radius_m": f"{point.radius_m:f}"} if point.radius_m else {}
    # Of two columns with one name the first counts, so the geometry outranks any property.
    return position | cells | position


def _feature_point(geometry: Any, crs: str | None) -> Point | None:
    if "x" in geometry:
        x, y = geometry["x"], geometry["y"]
        return None if x in (None, "NaN") else centre_of_box((x, y, x, y), crs)
    if lines := geometry.get("paths") or geometry.get("rings"):
        geometry = {"type": "MultiLineString", "coordinates": lines}
    return geojson_centre(geometry, crs)


def _cells(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[prefix + key] = value
        elif not isinstance(value, _NESTED):
            cells[prefix + key] = "" if value is None else str(value)
        elif prefix.count(".") < _MAX_DEPTH:
            cells |= {
                name: cell
                for name, cell in _nested(prefix + key, value).items()
                if name not in cells
            }
    return cells


def _nested(key: str, value: dict[str, Any] | list[Any]) -> dict[str, str]:
    if value == []:
        return {key: ""}
    items = value if isinstance(value, list) else [value]
    if words_of(key.rpartition(".")[2]) & TERMS["photos"].heads[0] and all(
        not isinstance(item, dict) or item.keys() & _LINK_KEYS for item in items
    ):
        return {key: json.dumps([photo_link(photo) for photo in items])}
    if isinstance(value, list):
        plain = [item for item in value if isinstance(item, str | int | float)]
        are_numbers = plain and not any(isinstance(item, str) for item in plain)
        return {key: str(plain) if are_numbers else ", ".join(map(str, plain))}
    if "coordinates" in value and not isinstance(value["coordinates"], dict):
        point = with_position({}, geojson_centre(value))
        return {f"{key}.{name}": cell for name, cell in point.items()}
    cells = _cells(value, f"{key}.")
    names = (cells[f"{key}.{name}"] for name in _NAME_KEYS if f"{key}.{name}" in cells)
    return {key: next(names, "")} | cells
