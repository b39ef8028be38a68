"""Writes a layer's rows to a GIS file, a batch at a time."""

import html
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from damagemap.models.tables import IS_PIN

from ..layers.sql import split_at_antimeridian
from ..layers.styles import StyledLayer, style_file
from .selection import Column, Selection

STYLES_TABLE = "layer_styles"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# KML viewers draw every point as a pin, so a coarse report is given as the circle that it is in.
PIN_OR_CIRCLE = f"""CASE WHEN {IS_PIN} THEN t.geom ELSE (
    SELECT {split_at_antimeridian("circle")}
    FROM geometry(ST_Buffer(t.geom::geography, t.location_radius_m)) circle
) END"""
# LIBKML takes a field of such a name for a part of the placemark, and drops its value.
KML_ELEMENTS = {
    "altitudemode", "begin", "draworder", "end", "extrude", "icon", "tessellate", "visibility",
}  # fmt: skip
REPORT_NAME = """concat_ws(', ',
    concat_ws(' ', t.severity, coalesce(t.hazard, t.status)),
    coalesce(t.place_name, t.locality, t.county, t.state))"""


def write_features(selection: Selection, path: Path, driver: str, credits: str) -> int:
    """Write the layer through GDAL. A GeoPackage keeps the layers that it already has."""
    import pyarrow as pa
    import pyogrio

    columns, shape, geometry_type = selection.columns, "t.geom", selection.geometry_type
    if driver == "KML":
        columns = _placemark_fields(selection) | {
            f"kept_{name}" if name.lower() in KML_ELEMENTS else name: column
            for name, column in columns.items()
        }
        if "location_precision" in columns:
            shape, geometry_type = PIN_OR_CIRCLE, "Unknown"
    options = _gdal_options(driver, credits)
    if geometry_type:
        columns = columns | {"geom": Column(f"ST_AsBinary({shape})", "bytea")}
        options |= {"geometry_name": "geom", "geometry_type": geometry_type, "crs": "EPSG:4326"}
    schema, counts = _schema(columns), []
    failures: list[BaseException] = []

    def record_batches() -> Iterable[Any]:
        try:
            for rows in selection.batches(columns):
                counts.append(len(rows))
                yield _record_batch(map(_for_kml, rows) if driver == "KML" else rows, schema)
        except (Exception, KeyboardInterrupt) as error:  # pyogrio would lose the cause.
            failures.append(error)

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        reader = pa.RecordBatchReader.from_batches(schema, record_batches())
        pyogrio.write_arrow(reader, path, layer=selection.layer, **options)
    if failures:
        raise failures[0]
    return sum(counts)


def write_geoparquet(selection: Selection, path: Path, credits: str) -> int:
    """A layer without geometry is plain Parquet."""
    from pyarrow import parquet

    columns, metadata, count = selection.columns, {"credits": credits}, 0
    if selection.geometry_type:
        shape = Column("ST_AsBinary(ST_ForcePolygonCCW(t.geom))", "bytea")
        columns = columns | {"geom": shape}
        # With no CRS named, the format means WGS 84 longitudes and latitudes.
        geom = {"encoding": "WKB", "geometry_types": [selection.geometry_type]}
        geo = {"version": "1.1.0", "primary_column": "geom", "columns": {"geom": geom}}
        metadata["geo"] = json.dumps(geo)
    schema = _schema(columns).with_metadata(metadata)
    with parquet.ParquetWriter(path, schema) as writer:
        for rows in selection.batches(columns):
            writer.write_batch(_record_batch(rows, schema))
            count += len(rows)
    return count


def write_styles(layers: Sequence[StyledLayer], path: Path) -> None:
    """Add the table from which QGIS styles a GeoPackage's layers."""
    import pyarrow as pa
    import pyogrio

    rows = [
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer.name,
            "f_geometry_column": "geom",
            "styleName": "damagemap",
            "styleQML": style_file(layer),
            "styleSLD": "",
            "useAsDefault": True,
            "description": "",
            "owner": "",
            "ui": "",
            "update_time": datetime.now(UTC),
        }
        for layer in layers
    ]
    if rows:
        pyogrio.write_arrow(pa.Table.from_pylist(rows), path, layer=STYLES_TABLE, driver="GPKG")


def _gdal_options(driver: str, credits: str) -> dict[str, Any]:
    if driver == "GPKG":
        # Older GIS tools warn about the newest version of the format.
        return {"driver": "GPKG", "VERSION": "1.3", "DESCRIPTION": credits}
    if driver == "GeoJSON":
        members = json.dumps({"attribution": credits})
        return {"driver": "GeoJSON", "RFC7946": "YES", "FOREIGN_MEMBERS_COLLECTION": members}
    return {"driver": "LIBKML", "dataset_options": {"DESCRIPTION": credits}}


def _placemark_fields(selection: Selection) -> dict[str, Column]:
    """The fields that become a placemark's name and time. A layer's own `name` is used as it is."""
    own = selection.columns
    name = f"CAST({list(own.values())[2].sql} AS text)"
    if "location_precision" in own:
        name = REPORT_NAME
    elif {"rank", "place_name"} <= own.keys():
        name = "concat_ws('. ', t.rank, t.place_name)"
    times = {"timestamp": "created_at", "begin": "first_at", "end": "last_at"}
    dated = {k: own[v] for k, v in times.items() if v in own and own[v].kind == "timestamptz"}
    return {"name": Column(name, "text")} | dated


def _schema(columns: dict[str, Column]) -> Any:
    import pyarrow as pa

    types = {
        "int4": pa.int32(),
        "float8": pa.float64(),
        "timestamptz": pa.timestamp("ms", "UTC"),
        "bytea": pa.binary(),
    }
    return pa.schema((name, types.get(each.kind, pa.string())) for name, each in columns.items())


def _record_batch(rows: Iterable[Sequence[Any]], schema: Any) -> Any:
    import pyarrow as pa

    return pa.record_batch(list(zip(*rows, strict=True)), schema=schema)


def _for_kml(row: Sequence[Any]) -> list[Any]:
    """Viewers show a placemark's fields as HTML."""
    return [
        NOT_IN_XML.sub(" ", html.escape(each, quote=False) if "<" in each else each)
        if isinstance(each, str)
        else each
        for each in row
    ]
