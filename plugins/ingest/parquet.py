"""The rows of a Parquet or GeoParquet file, as objects."""

import json
from collections.abc import Iterator
from typing import Any

from damagemap.engine.plugin import InputFile
from damagemap.engine.util import InputError

from .geometries import centre
from .objects import with_position

BATCH_ROWS = 5_000


def parquet_rows(file: InputFile) -> Iterator[tuple[str, Any]]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with file.open() as stream:
        try:
            table = ParquetFile(stream, coerce_int96_timestamp_unit="us")
            column, crs = _geometry_column(table.schema_arrow)
            batches = table.iter_batches(BATCH_ROWS)
            rows = (row for batch in batches for row in _in_microseconds(batch).to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"row {number}", _located(row, column, crs)
        except pyarrow.ArrowException as error:
            raise InputError(f"not a readable Parquet file: {error}") from error


def _in_microseconds(batch: Any) -> Any:
    """Python's times hold no nanoseconds."""
    import pyarrow

    fields = [
        field.with_type(pyarrow.timestamp("us", field.type.tz))
        if pyarrow.types.is_timestamp(field.type)
        else field
        for field in batch.schema
    ]
    return batch.cast(pyarrow.schema(fields), safe=False)


def _geometry_column(schema: Any) -> tuple[str, str | None]:
    """Its name and its coordinate system."""
    geo = json.loads((schema.metadata or {}).get(b"geo", "{}"))
    name = geo.get("primary_column", "geometry")
    crs = geo.get("columns", {}).get(name, {}).get("crs")
    return name, json.dumps(crs) if isinstance(crs, dict) else crs


def _located(row: dict[str, Any], column: str, crs: str | None) -> Any:
    import shapely

    geometry = row.get(column)
    cells = {name: value for name, value in row.items() if not isinstance(value, bytes)}
    try:
        if isinstance(geometry, bytes):
            point = centre(shapely.from_wkb(geometry), crs)
        elif isinstance(geometry, dict) and "x" in geometry:
            point = centre(shapely.Point(geometry["x"], geometry["y"]), crs)
        else:
            return cells
    except (shapely.GEOSException, InputError) as error:
        return InputError(f"the geometry cannot be read: {error}")
    return with_position(cells, point)
