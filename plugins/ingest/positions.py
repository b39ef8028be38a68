"""Cells that hold a whole position: a pair of coordinates, a geometry or a link to a map."""

import re
from contextlib import suppress
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from damagemap.engine.util import InputError, zone_at
from damagemap.models import Point

from .columns import Column
from .coordinates import SIGNED, degrees, is_degrees, parse_point, point_of
from .geometries import written_geometry
from .vocabulary import TERMS, tokens

_MAP_LINK = re.compile(
    rf"(?:geo:|https?://\S{{0,200}}?(?:[?&](?:q|ll|query|coordinate|mlat)=(?:loc:)?|/place/|/@))"
    rf"({SIGNED})(?:,\+? ?|&mlon=)({SIGNED})"
)
# A link to a named place has the view's centre after the @, and the place itself here.
_MAP_PIN = re.compile(rf"!3d({SIGNED})!4d({SIGNED})")
# ODK and Kobo: latitude, longitude, altitude and accuracy.
_GEOPOINT = re.compile(rf"(-?\d+\.\d+) (-?\d+\.\d+) {SIGNED}(?: ({SIGNED}))?")
_LABELLED = re.compile(
    r"\b(?P<axis>la|lo|ln)[a-z]*['\"]? ?[:=]? ?['\"]?(?P<degrees>[+-]?\d+\.\d+(?:°? ?[NSEW]\b)?)",
    re.IGNORECASE,
)
# Socrata puts the position after the address.
_AFTER_ADDRESS = re.compile(rf"\s\(({SIGNED}), ({SIGNED})\)$")
# Programs write these longitude first, and people latitude first.
_EITHER_ORDER = ("coordinates", "coords", "geometry", "geom", "wkt")


class Positions:
    """Reads one column, in the order that its header or its values prove."""

    def __init__(self, column: Column, event_zone: ZoneInfo) -> None:
        self._column = column
        self._event_zone = event_zone
        self._named = _named_order(column.header)
        proven = set()
        for cell in column.values:
            with suppress(InputError):
                proven |= {_proven_order(cell)} - {None}
        self._usual = proven.pop() if len(proven) == 1 else None

    def read(self, cell: str) -> Point | None:
        if point := stated_point(cell):
            return point
        # A geometry or geopoint at 0,0, or an empty one.
        if re.fullmatch(r"(?i:point)?[0.,()\[\] ]*(?i:empty)?", cell):
            return None
        first, second = _halves(cell)
        for order in (self._named, _proven_order(cell), self._usual):
            if order is not None:
                return parse_point(second, first) if order else parse_point(first, second)
        readings = [parse_point(second, first), parse_point(first, second)]
        is_list = cell.startswith("[") and "geolocation" not in self._column.words
        if not (is_list or self._column.key in _EITHER_ORDER):
            return readings[0]
        local = [point for point in readings if point and zone_at(point) == self._event_zone]
        if len(local) != 1:
            raise InputError(
                f"{cell!r} may be latitude first or longitude first; "
                "name the column lat_lon or lon_lat"
            )
        return local[0]


def linked_point(text: str) -> Point | None:
    """The spot that a link to a map shows."""
    text = unquote(text[:2000])
    found = _MAP_PIN.search(text) or _MAP_LINK.search(text)
    return point_of(float(found[2]), float(found[1])) if found else None


def stated_point(cell: str) -> Point | None:
    """The position of a cell in which the notation says which half is which."""
    if geopoint := _GEOPOINT.fullmatch(cell):
        return point_of(float(geopoint[2]), float(geopoint[1]), float(geopoint[3] or 0) or None)
    if after := _AFTER_ADDRESS.search(cell):
        return point_of(float(after[2]), float(after[1]))
    axes = {
        found["axis"].lower() == "la": found["degrees"] for found in _LABELLED.finditer(cell[:300])
    }
    if len(axes) == 2:
        return parse_point(axes[False], axes[True])
    return written_geometry(cell) or linked_point(cell)


def _halves(cell: str) -> tuple[str, str]:
    """The two coordinates of a cell, in the order written."""
    pair = " ".join(cell[:200].strip("[]() ").split())
    for separator in (";|/|\\|", r"(?<=[NS]),? ?(?=[-\d])", r",? (?=[EW] ?\d)", ", ", ",", " "):
        if len(parts := re.split(separator, pair)) == 2 and all(parts):
            return parts[0].strip(" ,"), parts[1].strip()
    if commas := re.fullmatch(r"(-?\d+,\d+),(-?\d+,\d+)", pair):
        return commas[1], commas[2]
    raise InputError(f"{cell[:60]!r} is not a pair of coordinates")


def is_position(cell: str) -> bool:
    """Whether a cell can be nothing else. `3, 4` and `12.50` are not."""
    try:
        if stated_point(cell.strip()):
            return True
        return all(re.search(r"\d[.,]\d|[°º]", half) and is_degrees(half) for half in _halves(cell))
    except InputError:
        return False


def _proven_order(cell: str) -> bool | None:
    """Whether the latitude is first, if a pair's hemispheres or sizes prove it."""
    first, second = _halves(cell)
    if re.search("[NS]", first) or re.search("[EW]", second) or abs(degrees(second)) > 90:
        return True
    return False if re.search("[EW]", first) or abs(degrees(first)) > 90 else None


def _named_order(header: str) -> bool | None:
    """Whether the latitude is first, if a header such as `Position (lon, lat)` says so."""
    spaced = re.sub(r"(?i)(lat)(l)|(lon|lng|long)(la)|\b(x)(y)\b", _apart, header)
    north, east = (frozenset().union(*TERMS[axis].heads) for axis in ("latitude", "longitude"))
    axes = [word in north for word in tokens(spaced) if word in north | east]
    return axes[0] if len(set(axes)) == 2 else None


def _apart(joined: re.Match[str]) -> str:
    return " ".join(filter(None, joined.groups()))
