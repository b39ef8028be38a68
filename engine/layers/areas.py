"""Loads the user's own areas, such as tracts or postcodes, from any GIS file."""

import re
from collections import defaultdict
from pathlib import Path

import shapely
import sqlalchemy
from sqlalchemy import delete, text

from damagemap.models.tables import areas, layer_states

from ..db.transactions import lock
from ..ingest.gis_files import GisFeature, as_name, read_features
from ..util.errors import DamagemapError

# Codes come before names, which repeat: many counties have a tract called 101.
NAME_FIELDS = (
    r"geoid\d*",
    r"zip_?(code)?|zcta\w*|post(al)?_?code",
    r"name\d*",
    r"\w*name\w*",
    "code|id",
)
UPSERT = """
INSERT INTO damagemap.areas AS old (area_set, name, geom)
VALUES (:area_set, :name, ST_Multi(ST_GeomFromWKB(:shape, 4326)))
ON CONFLICT (area_set, name) DO UPDATE SET geom = excluded.geom WHERE NOT old.geom = excluded.geom
"""


def store_areas(
    database: sqlalchemy.Engine, area_set: str, path: Path, layer: str | None, field: str | None
) -> int:
    shapes = _named_shapes(path, layer, field)
    with database.begin() as connection:
        lock(connection, "layers")
        connection.execute(
            delete(areas).where(areas.c.area_set == area_set, text("name <> ALL (:names)")),
            {"names": list(shapes)},
        )
        rows = [{"area_set": area_set, "name": name, "shape": s.wkb} for name, s in shapes.items()]
        connection.execute(text(UPSERT), rows)
        connection.execute(delete(layer_states))
    return len(shapes)


def _named_shapes(path: Path, layer: str | None, field: str | None) -> dict[str, shapely.Geometry]:
    features = [each for each in read_features(path, layer) if each.geometry.area > 0]
    if not features:
        raise DamagemapError(f"{path}: it has no polygons, and areas must be polygons.")
    field = _name_field(path, features, field)
    parts: dict[str, list[shapely.Polygon]] = defaultdict(list)
    for number, feature in enumerate(features, 1):
        name = as_name(feature.properties[field]) if field else ""
        polygons = shapely.get_parts(shapely.get_parts(feature.geometry))
        parts[name or f"unnamed {number}"] += [each for each in polygons if each.area > 0]
    return {name: shapely.union_all(polygons) for name, polygons in parts.items()}


def _name_field(path: Path, features: list[GisFeature], wanted: str | None) -> str | None:
    fields = list(features[0].properties)
    patterns = [re.escape(wanted)] if wanted else NAME_FIELDS
    likely = [field for each in patterns for field in fields if re.fullmatch(each, field, re.I)]
    if wanted and likely:
        return likely[0]
    if not wanted:
        # Guessing a field whose values repeat would merge different areas.
        for field in likely or fields:
            if len({each.properties[field] for each in features}) == len(features):
                return field
        if not fields:
            return None
    raise DamagemapError(
        f"{path}: say with --name-field which of these names the areas: {', '.join(fields)}. "
        "Polygons with the same name become one area."
    )
