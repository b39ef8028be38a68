"""Reads the named features of an OpenStreetMap extract or any other GIS file."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
import shapely

from ..plugin.locators import Kind
from ..plugin.packs import GazetteerEntry
from ..util.errors import DamagemapError
from .gis_files import GisFeature, as_name, layer_names, read_features

LONGEST_NAME = 200
# In order of preference, without case or punctuation.
NAME_FIELDS = (
    *("name", "fullname", "nombre", "featurename", "placename", "streetname", "street", "stname"),
    *("roadname", "fulladdress", "address", "label", "title", "postcode", "zipcode", "zip"),
)
OSM_SUFFIXES = (".pbf", ".osm")
OSM_LAYERS = ("points", "lines", "multipolygons")
OSM_NAME_TAGS = ("name", "name:en", "alt_name", "short_name", "official_name")
OSM_AREAS = ("suburb", "neighbourhood", "quarter", "borough", "village", "hamlet")
# Larger polygons, of about a square kilometre and up, are areas rather than landmarks.
LARGEST_LANDMARK_SQUARE_DEGREES = 1e-4
_ADDRESS = re.compile(r"(\d+[A-Za-z]?) +([^,]+)")


def read_entries(
    path: Path, layer: str | None, name_field: str | None, kind: Kind | None
) -> Iterator[GazetteerEntry]:
    if path.suffix.lower() not in OSM_SUFFIXES:
        entries = _plain_entries(path, layer, name_field)
    elif layer or name_field:
        raise DamagemapError(f"{path}: an OpenStreetMap extract needs no layer or name field.")
    else:
        entries = _osm_entries(path)
    usable = (entry for entry in entries if 0 < len(entry.name) <= LONGEST_NAME)
    if (first := next(usable, None)) is None:
        raise DamagemapError(f"{path}: it has no feature with both a name and a geometry.")
    for entry in chain([first], usable):
        yield entry._replace(kind=kind) if kind and not entry.house_number else entry


def _plain_entries(
    path: Path, layer: str | None, name_field: str | None
) -> Iterator[GazetteerEntry]:
    fields: set[str] = set()
    is_named = False
    for each in [layer] if layer else layer_names(path):
        features = read_features(path, each)
        if (first := next(features, None)) is None:
            continue
        fields.update(first.properties)
        if field := _name_field(first.properties, name_field):
            is_named = True
            for properties, geometry in chain([first], features):
                yield _plain_entry(as_name(properties[field]), geometry)
    if fields and not is_named:
        raise DamagemapError(
            f"{path}: say which field holds the names with --name-field: "
            f"{', '.join(sorted(fields))}."
        )


def _name_field(properties: Mapping[str, Any], wanted: str | None) -> str | None:
    fields = {_simplified(field): field for field in properties}
    choices = [_simplified(wanted)] if wanted else NAME_FIELDS
    return next((fields[choice] for choice in choices if choice in fields), None)


def _simplified(field: str) -> str:
    return re.sub(r"[\W_]", "", field).casefold()


def _plain_entry(name: str, geometry: shapely.Geometry) -> GazetteerEntry:
    kind = "area" if name.isdigit() else _kind_of(geometry)
    if kind == "landmark" and (address := _ADDRESS.match(name)):
        return GazetteerEntry(address[2], "address", address[1].lower(), geometry)
    return GazetteerEntry(name, kind, None, geometry)


def _kind_of(geometry: shapely.Geometry) -> Kind:
    if shapely.get_dimensions(geometry) == 1:
        return "street"
    return "area" if geometry.area > LARGEST_LANDMARK_SQUARE_DEGREES else "landmark"


def _osm_entries(path: Path) -> Iterator[GazetteerEntry]:
    where = (
        "name IS NOT NULL OR other_tags LIKE '%addr:housenumber%' OR other_tags LIKE '%\"ref\"%'"
    )
    for layer in OSM_LAYERS:
        for feature in read_features(path, layer, where=where, TAGS_FORMAT="JSON"):
            yield from _tagged_entries(feature)


def _tagged_entries(feature: GisFeature) -> Iterator[GazetteerEntry]:
    properties, geometry = feature
    tags = orjson.loads(properties["other_tags"] or "{}")
    tags |= {key: value for key, value in properties.items() if value}
    if "addr:housenumber" in tags and "addr:street" in tags:
        for number in tags["addr:housenumber"].lower().split(";"):
            yield GazetteerEntry(
                as_name(tags["addr:street"]), "address", number[:20], geometry.centroid
            )
    if kind := _osm_kind(tags, geometry):
        keys = (*OSM_NAME_TAGS, "ref") if "highway" in tags else OSM_NAME_TAGS
        names = {as_name(name) for key in keys for name in tags.get(key, "").split(";")}
        yield from (GazetteerEntry(name, kind, None, geometry) for name in sorted(names))


def _osm_kind(tags: Mapping[str, str], geometry: shapely.Geometry) -> Kind | None:
    """None for what only borrows a name, as a bus stop does, and for towns and larger."""
    if "place" in tags:
        return "area" if tags["place"] in OSM_AREAS else None
    if "boundary" in tags or "public_transport" in tags or "power" in tags:
        return None
    kind = _kind_of(geometry)
    if kind == "street":
        return kind if "highway" in tags or "waterway" in tags else None
    return None if "highway" in tags else kind
