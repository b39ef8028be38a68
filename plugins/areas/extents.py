"""How far places reach."""

from collections.abc import Sequence
from math import cos, hypot, radians

import numpy as np

from damagemap.engine.plugin import NamedPlace, PlaceKind
from damagemap.models import METRES_PER_DEGREE, Box, town_radius_m

HAMLET_RADIUS_M = 800


def settlement(
    key: str,
    names: Sequence[str],
    kind: PlaceKind,
    longitude: float,
    latitude: float,
    population: int | None,
) -> NamedPlace:
    """A place that is known by its centre alone. One without a population is taken to be small."""
    radius_m = town_radius_m(population) if population else HAMLET_RADIUS_M
    if kind == "neighbourhood":
        radius_m = max(radius_m / 3, HAMLET_RADIUS_M)
    name, *aliases = names
    return NamedPlace(
        key, name, kind, longitude, latitude, radius_m, population or None, aliases=tuple(aliases)
    )


def box_around(points: np.ndarray) -> Box:
    """The narrowest box that holds rows of longitude and latitude, even across the antimeridian."""
    longitudes, latitudes = np.sort(points[:, 0]), points[:, 1]
    after_gap = np.diff(longitudes, prepend=longitudes[-1] - 360).argmax()
    edges = longitudes[after_gap], latitudes.min(), longitudes[after_gap - 1], latitudes.max()
    return Box.from_edges([round(float(edge), 4) for edge in edges])


def region(key: str, name: str, kind: PlaceKind, extent: Box) -> NamedPlace:
    """A place at the middle of its extent, with a radius that reaches the corners."""
    longitude, latitude = extent.centre
    diagonal = hypot(extent.width * cos(radians(latitude)), extent.north - extent.south)
    radius_m = round(diagonal / 2 * METRES_PER_DEGREE)
    return NamedPlace(key, name, kind, longitude, latitude, radius_m, extent=extent)
