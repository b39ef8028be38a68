"""Writes a layer of pixels as a sparse GeoTIFF, so that empty ground costs next to nothing."""

from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import cast

import numpy as np
import rasterio
from sqlalchemy import Connection, text

from ..plugin.aggregators import Aggregator
from ..util.errors import DamagemapError
from .selection import Selection

TILE_PIXELS = 512
PROFILE = {
    "driver": "GTiff",
    "crs": "EPSG:4326",
    "dtype": "float32",
    "nodata": 0,
    "tiled": True,
    "blockxsize": TILE_PIXELS,
    "blockysize": TILE_PIXELS,
    "interleave": "band",
    "compress": "deflate",
    "sparse_ok": True,
}
# Whether the layer is narrower if longitudes run on past 180.
CROSSES_ANTIMERIDIAN = """
    SELECT max(ST_XMin(geom)) - min(ST_XMin(geom))
         > 1 + max(ST_XMin(geom) + (ST_XMin(geom) < 0)::int * 360)
             - min(ST_XMin(geom) + (ST_XMin(geom) < 0)::int * 360)
"""


def write_geotiff(
    connection: Connection, selection: Selection, layer: Aggregator, path: Path, credits: str
) -> int:
    """Returns the number of pixels that have a value."""
    pixels, size = _pixels(selection, layer), cast(float, layer.pixel_degrees)
    parameters = selection.parameters | {"size": size}
    if connection.scalar(text(CROSSES_ANTIMERIDIAN + selection.clauses), parameters):
        pixels = (
            f"SELECT band, value, y, x + (x < 0)::int * {round(360 / size)} AS x FROM ({pixels}) p"
        )
    extent = "SELECT min(x), min(y), max(x), max(y), array_agg(DISTINCT band), count(*)"
    west, south, east, north, bands, count = connection.execute(
        text(f"{extent} FROM ({pixels}) pixels"), parameters
    ).one()
    if not count:
        raise DamagemapError(
            f"The layer {layer.name} is empty here, so there is no raster to write."
        )
    rows = connection.execute(
        text(
            f"SELECT band, (:top - y) / {TILE_PIXELS}, (x - :left) / {TILE_PIXELS}, "
            f"(:top - y) % {TILE_PIXELS}, (x - :left) % {TILE_PIXELS}, value "
            f"FROM ({pixels}) pixels ORDER BY 1, 2, 3"
        ),
        parameters | {"top": north, "left": west},
        execution_options={"yield_per": 20_000},
    )
    corner = rasterio.Affine(size, 0, west * size, 0, -size, north * size)
    grid = {"width": east - west + 1, "height": north - south + 1, "transform": corner}
    with rasterio.open(path, "w", count=len(bands), **grid, **PROFILE) as raster:
        raster.descriptions = bands
        raster.update_tags(TIFFTAG_COPYRIGHT=credits)
        for (name, tile_row, tile_column), members in groupby(rows, itemgetter(0, 1, 2)):
            window = raster.block_window(1, tile_row, tile_column)
            tile = np.zeros((window.height, window.width), np.float32)
            for *_, row, column, value in members:
                tile[row, column] = value
            raster.write(tile, bands.index(name) + 1, window=window)
    return int(count)


def _pixels(selection: Selection, layer: Aggregator) -> str:
    value = layer.shading and layer.shading.column
    band = f't."{layer.band}"::text' if layer.band else f"'{value}'"
    # Towards the poles a square spans several columns.
    return f"""
        SELECT {band} AS band, t."{value}" AS value, round(ST_YMax(t.geom) / :size)::int AS y,
               generate_series(round(ST_XMin(t.geom) / :size)::int,
                               round(ST_XMax(t.geom) / :size)::int - 1) AS x
        {selection.clauses}"""
