"""Writes a layer's rows, a batch at a time, with no handles and nothing that would be run."""

import csv
import html
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, text

from damagemap.models.tables import IS_PIN

from ..layers.styles import StyledLayer, style_file
from ..queries.redaction import public_link, strip_handles
from ..util.spreadsheets import escape_formula
from .selection import Selection

BATCH_ROWS = 5000
STYLES_TABLE = "layer_styles"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# KML viewers draw every point as a pin, so a coarse report is given as the circle that it is in.
PIN_OR_CIRCLE = f"""CASE WHEN {IS_PIN} THEN t.geom
    ELSE ST_Buffer(t.geom::geography, t.location_radius_m)::geometry END"""


def write_csv(connection: Connection, selection: Selection, path: Path) -> int:
    """Points get `longitude` and `latitude`, and other shapes `WKT`, as GIS tools expect."""
    shape = {
        None: {},
        "Point": {"longitude": "ST_X(t.geom)", "latitude": "ST_Y(t.geom)"},
    }.get(selection.geometry_type, {"WKT": "ST_AsText(t.geom, 7)"})
    count = 0
    # Without the byte order mark, Excel garbles every accent and emoji.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*selection.types, *shape])
        for rows in _batches(connection, selection, list(shape.values())):
            writer.writerows(
                [each.isoformat() if isinstance(each, datetime) else each for each in row]
                for row in rows
            )
            count += len(rows)
    return count


def write_features(connection: Connection, selection: Selection, path: Path, driver: str) -> int:
    """Write the layer through GDAL. A GeoPackage keeps the layers that it already has."""
    import pyarrow as pa
    import pyogrio

    arrow_types = {
        "int4": pa.int32(),
        "float8": pa.float64(),
        "timestamptz": pa.timestamp("ms", "UTC"),
    }
    fields = [(name, arrow_types.get(kind, pa.string())) for name, kind in selection.types.items()]
    geometry_type = selection.geometry_type
    shape, geometry = "t.geom", {}
    if driver == "KML" and "location_precision" in selection.types:
        shape, geometry_type = PIN_OR_CIRCLE, "Unknown"
    if geometry_type:
        fields.append(("geom", pa.binary()))
        geometry = {"geometry_name": "geom", "geometry_type": geometry_type, "crs": "EPSG:4326"}
    schema, counts = pa.schema(fields), []

    def record_batches() -> Iterator[Any]:
        shapes = [f"ST_AsBinary({shape})"] if geometry else []
        for rows in _batches(connection, selection, shapes, _for_kml if driver == "KML" else str):
            counts.append(len(rows))
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=schema)

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(schema, record_batches()),
            path,
            layer=selection.layer,
            driver=driver,
            # Older GIS tools warn about the newest version of the format.
            dataset_options={"VERSION": "1.3"} if driver == "GPKG" else None,
            **geometry,
        )
    return sum(counts)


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


def _batches(
    connection: Connection,
    selection: Selection,
    shapes: list[str],
    escape: Callable[[str], str] = str,
) -> Iterator[list[list[Any]]]:
    names = list(selection.types)
    columns = ", ".join([*(f't."{name}"' for name in names), *shapes])
    result = connection.execute(
        text(f"SELECT {columns} {selection.clauses} ORDER BY t.id"),
        selection.parameters,
        execution_options={"yield_per": BATCH_ROWS},
    )
    texts = [(index, name) for index, name in enumerate(names) if selection.types[name] == "text"]
    for partition in result.partitions(BATCH_ROWS):
        rows = [list(row) for row in partition]
        for row in rows:
            for index, name in texts:
                if row[index]:
                    public = _public(name, row[index])
                    row[index] = public and escape(str(escape_formula(public)))
        yield rows


def _public(column: str, value: str) -> str | None:
    if column == "photo_url" and "://" not in value:
        # The folders above a file name their owner.
        return strip_handles(re.split(r"[/\\]", value)[-1])
    return public_link(value) if column in ("url", "photo_url") else strip_handles(value)


def _for_kml(value: str) -> str:
    """Viewers show a placemark's fields as HTML."""
    return NOT_IN_XML.sub(" ", html.escape(value, quote=False) if "<" in value else value)
