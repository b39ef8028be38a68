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

from .errors import DamagemapError

# Lets a sheet with coordinate columns be read as points.
CSV_OPTIONS = {"X_POSSIBLE_NAMES": "lon,lng,long,longitude,x", "Y_POSSIBLE_NAMES": "lat,latitude,y"}


class GisFeature(NamedTuple):
    properties: dict[str, Any]
    """Missing values are None."""
    geometry: shapely.Geometry
    """Valid, flat and not empty, in longitude and latitude."""


def layer_names(path: Path) -> list[str]:
    """The layers that have geometry."""
    if not path.exists():
        raise DamagemapError(f"{path}: no such file.")
    if path.suffix.lower() == ".csv":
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
    if path.suffix.lower() == ".csv":
        options |= CSV_OPTIONS
    with _gdal(path):
        meta, _, shapes, columns = pyogrio.raw.read(
            path.resolve(), layer, where=where, force_2d=True, datetime_as_string=True, **options
        )
        if shapes is None:
            raise DamagemapError(f"{path}: it has no geometry, and no latitude and longitude.")
        geometries = _in_degrees(path, shapely.from_wkb(shapes, on_invalid="fix"), meta["crs"])
    for geometry, *values in zip(geometries, *(each.tolist() for each in columns), strict=True):
        if geometry is not None and not geometry.is_empty:
            present = (value if value == value else None for value in values)
            yield GisFeature(dict(zip(meta["fields"], present, strict=True)), geometry)


def _chosen_layer(path: Path, layer: str | None) -> str:
    names = layer_names(path)
    if layer in names or (layer is None and len(names) == 1):
        return layer or names[0]
    raise DamagemapError(f"{path}: choose one of its layers with --layer: {', '.join(names)}.")


def _in_degrees(path: Path, geometries: np.ndarray, crs: str | None) -> np.ndarray:
    if crs:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        geometries = shapely.transform(geometries, transformer.transform, interleaved=False)
    if not (np.abs(shapely.get_coordinates(geometries)) <= (180.001, 90.001)).all():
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
