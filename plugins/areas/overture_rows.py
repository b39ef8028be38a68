"""Turns Overture's rows into streets, landmarks and named places."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import shapely

from damagemap.engine.plugin import GazetteerEntry, NamedPlace, PlaceKind

from .extents import box_around, region, settlement

Row = Mapping[str, Any]

OPENSTREETMAP = "© OpenStreetMap contributors (ODbL)"
OVERTURE = "Overture Maps Foundation"
MAJOR_ROADS = ("motorway", "trunk", "primary", "secondary")
# Without a name, these are driveways and pavements, which would only crowd the map.
LESSER_WAYS = ("service", "footway", "path", "steps", "cycleway", "bridleway", "track", "unknown")
DIVISIONS: dict[str, PlaceKind] = {
    "region": "state",
    "county": "county",
    "locality": "locality",
    **dict.fromkeys(("borough", "macrohood", "neighborhood", "microhood"), "neighbourhood"),
}
# Most rows are businesses, whose names ("Water Damage Pros") would misplace posts.
LANDMARK = re.compile(
    r"(?:^|_)(?:hospital|school|university|college|church|cathedral|mosque|temple|synagogue|"
    r"worship|park|stadium|arena|airport|bridge|dam|library|museum|zoo|hotel|apartments?|marina|"
    r"pier|beach|cemetery|courthouse|prison|market|mall|monument|(?:town|city)_hall|"
    r"(?:shopping|community|convention)_center|(?:retirement|nursing)_home|"
    r"(?:fire|police|train|bus|metro)_(?:station|department))$"
)
LEAST_CONFIDENCE = 0.6


def _names(row: Row) -> list[str]:
    """The primary name, and then the others."""
    names = row["names"] or {}
    found = [
        names.get("primary"),
        *dict(names.get("common") or ()).values(),
        *(rule["value"] for rule in names.get("rules") or ()),
    ]
    return list(dict.fromkeys(filter(None, found)))


def _route_names(row: Row) -> Iterator[str]:
    """Route 10 of the network `US:I` is "I 10", and route 73 of `US:TX` is also "Highway 73"."""
    for route in row.get("routes") or ():
        number, network = route.get("ref") or "", (route.get("network") or "").rpartition(":")[2]
        if number[:1].isalpha() and number[-1:].isdigit():
            yield number
        elif number[:1].isdigit():
            if network.isupper():
                yield f"{network} {number}"
            yield f"Highway {number}"


def _street(row: Row, line: shapely.Geometry) -> Iterator[GazetteerEntry]:
    is_lesser = row["class"] in LESSER_WAYS
    names = dict.fromkeys([*_names(row), *(() if is_lesser else _route_names(row))])
    road_class: Literal["major", "minor"] = "major" if row["class"] in MAJOR_ROADS else "minor"
    for number, name in enumerate(names or ([] if is_lesser else [""])):
        yield GazetteerEntry(name, "street", None, line, None if number else road_class)


def _landmark(row: Row, point: shapely.Geometry) -> Iterator[GazetteerEntry]:
    category = (row.get("taxonomy") or row.get("categories") or {}).get("primary")
    is_sure = row["confidence"] is None or row["confidence"] >= LEAST_CONFIDENCE
    is_closed = row.get("operating_status") == "permanently_closed"
    kinds = filter(None, (category, row.get("basic_category")))
    if is_sure and not is_closed and any(map(LANDMARK.search, kinds)):
        yield from (GazetteerEntry(name, "landmark", None, point) for name in _names(row))


def _division(row: Row, point: shapely.Geometry) -> Iterator[NamedPlace]:
    if names := _names(row):
        key, kind = f"overture:{row['id']}", DIVISIONS[row["subtype"]]
        yield settlement(key, names, kind, point.x, point.y, row.get("population"))


def _division_area(row: Row, outline: shapely.Geometry) -> Iterator[NamedPlace]:
    if row["class"] == "land" and (names := _names(row)):
        extent = box_around(shapely.get_coordinates(outline))
        place = region(
            f"overture:{row['division_id']}", names[0], DIVISIONS[row["subtype"]], extent
        )
        inside = outline.point_on_surface()
        yield replace(
            place, longitude=inside.x, latitude=inside.y, boundary=outline, aliases=tuple(names[1:])
        )


class FeatureType(NamedTuple):
    convert: Callable[[Row, shapely.Geometry], Iterator[GazetteerEntry | NamedPlace]]
    own_columns: Sequence[str]
    credits: Sequence[str]
    subtypes: Sequence[str] = ()
    has_wide_rows: bool = False
    """One country's outline makes its row group meet every box in that country."""

    @property
    def columns(self) -> set[str]:
        return {"geometry", "bbox", "names", "subtype", *self.own_columns}


DIVISION_CREDITS = (
    OPENSTREETMAP,
    OVERTURE,
    "geoBoundaries, Esri Community Maps contributors and LINZ (CC BY 4.0)",
)
# Outlines come before points, as they tell better which known place a division is.
FEATURE_TYPES = {
    "segment": FeatureType(
        _street, ["class", "routes"], (OPENSTREETMAP, OVERTURE, "TomTom"), ["road"]
    ),
    "place": FeatureType(
        _landmark,
        ["taxonomy", "categories", "basic_category", "confidence", "operating_status"],
        (OVERTURE, "Meta and Microsoft (CDLA Permissive 2.0)", "Foursquare (Apache 2.0)"),
    ),
    "division_area": FeatureType(
        _division_area, ["division_id", "class"], DIVISION_CREDITS, list(DIVISIONS), True
    ),
    "division": FeatureType(_division, ["id", "population"], DIVISION_CREDITS, list(DIVISIONS)),
}
