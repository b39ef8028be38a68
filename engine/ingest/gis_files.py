"""Reads any file that GDAL can, in any coordinate system, as WGS 84 features."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import Transformer
from pyproj.exceptions import ProjError

from damagemap.models.record import storable

from ..util.errors import DamagemapError, describe
from .sheets import read_rows

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
SHEET_COLUMNS = {
    "longitude": ["longitude", "lon", "lng", "long", "x"],
    "latitude": ["latitude", "lat", "y"],
    "wkt": ["wkt", "geometry", "geom"],
}


class GisFeature(NamedTuple):
    properties: dict[str, Any]
    """Missing values are None."""
    geometry: shapely.Geometry
    """Valid, flat and not empty, in longitude and latitude."""


def layer_names(path: Path) -> list[str]:
    """The layers that have geometry."""
    if not path.exists():
        raise DamagemapError(f"{path}: no such file.")
    if path.suffix.lower() in SHEET_SUFFIXES:
        return [path.stem]
    with _gdal(path):
        names = [name for name, kind in pyogrio.list_layers(path.resolve()) if kind]
    if not names:
        raise DamagemapError(f"{path}: it has no layer with geometry.")
    return names


def read_features(
    path: Path, layer: str | None = None, *, where: str | None = None, **options: str
) -> Iterator[GisFeature]:
    """The features of a layer that have geometry. Name the layer if there are several."""
    layer = _chosen_layer(path, layer)
    if path.suffix.lower() in SHEET_SUFFIXES:
        yield from _sheet_features(path)
        return
    with _gdal(path):
        meta, _, shapes, columns = pyogrio.raw.read(
            path.resolve(), layer, where=where, force_2d=True, datetime_as_string=True, **options
        )
        geometries = _in_degrees(path, shapely.from_wkb(shapes, on_invalid="fix"), meta["crs"])
    for geometry, *values in zip(geometries, *(each.tolist() for each in columns), strict=True):
        if geometry is not None and not geometry.is_empty:
            present = (value if value == value else None for value in values)
            yield GisFeature(dict(zip(meta["fields"], present, strict=True)), geometry)


def as_name(value: object) -> str:
    """A column of postcodes with a gap in it is read as fractions."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else " ".join(str(storable(str(value))).split())


def _sheet_features(path: Path) -> Iterator[GisFeature]:
    """GDAL would silently drop the rows of a sheet that it misreads."""
    for place, row in read_rows(path, SHEET_COLUMNS):
        try:
            geometry = _geometry_of(row)
        except (ValueError, shapely.GEOSException) as error:
            raise DamagemapError(f"{path}: {place}: {describe(error)}") from error
        if geometry is not None:
            yield GisFeature({name: cell or None for name, cell in row.items()}, geometry)


def _geometry_of(row: dict[str, str]) -> shapely.Geometry | None:
    if row.get("wkt"):
        shape = shapely.force_2d(shapely.from_wkt(row["wkt"]))
    elif not ("wkt" in row or {"longitude", "latitude"} <= row.keys()):
        raise ValueError("a sheet needs latitude and longitude columns, or a WKT column")
    elif row.get("longitude") or row.get("latitude"):
        cells = (row.get(name, "").replace(",", ".") for name in ("longitude", "latitude"))
        shape = shapely.Point(*map(float, cells))
    else:
        return None
    if not _are_degrees(shape):
        raise ValueError("the coordinates are not longitude and latitude")
    return shapely.make_valid(shape, method="structure") or None


def _are_degrees(geometries: Any) -> bool:
    return bool((np.abs(shapely.get_coordinates(geometries)) <= (180.001, 90.001)).all())


def _chosen_layer(path: Path, layer: str | None) -> str:
    names = layer_names(path)
    if layer in names or (layer is None and len(names) == 1):
        return layer or names[0]
    raise DamagemapError(f"{path}: choose one of its layers with --layer: {', '.join(names)}.")


def _in_degrees(path: Path, geometries: np.ndarray, crs: str | None) -> np.ndarray:
    if crs:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        geometries = shapely.transform(geometries, transformer.transform, interleaved=False)
    if not _are_degrees(geometries):
        raise DamagemapError(
            f"{path}: its coordinates are not longitude and latitude, and it does not name the "
            "right coordinate system. Assign one in your GIS (a shapefile needs its .prj file)."
        )
    return shapely.make_valid(geometries, method="structure")


@contextmanager
def _gdal(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            yield
    except (DataSourceError, DataLayerError, ProjError, UnicodeError) as error:
        cause = str(error).split(";")[0].rstrip(".")
        raise DamagemapError(f"{path}: it cannot be read as a GIS file: {cause}.") from error
