"""Distances on the globe, and the precision that a radius deserves."""

from math import asin, cos, degrees, pi, radians, sin, sqrt
from typing import NamedTuple, Protocol

from damagemap.models import METRES_PER_DEGREE, Location, Precision

EARTH_RADIUS_M = degrees(METRES_PER_DEGREE)
SAME_SCENE_M = 500
WIDEST_RADIUS_M: dict[Precision, float] = {
    "exact": 100,
    "street": 1_000,
    "neighbourhood": 5_000,
    "town": 60_000,
}


Edges = tuple[float, float, float, float]
"""West, south, east and north."""


class Position(Protocol):
    @property
    def longitude(self) -> float: ...
    @property
    def latitude(self) -> float: ...


class LonLat(NamedTuple):
    longitude: float
    latitude: float


def metres_between(a: Position, b: Position) -> float:
    north = sin(radians(b.latitude - a.latitude) / 2)
    east = sin(radians(b.longitude - a.longitude) / 2)
    haversine = north * north + cos(radians(a.latitude)) * cos(radians(b.latitude)) * east * east
    return 2 * EARTH_RADIUS_M * (asin(sqrt(haversine)) if haversine < 1 else pi / 2)


def are_apart(a: Location | None, b: Location) -> bool:
    """Whether two locations cannot be the same scene."""
    return a is not None and metres_between(a, b) > a.radius_m + b.radius_m + SAME_SCENE_M


def precision_of(radius_m: float, finest: Precision = "exact") -> Precision:
    """The finest level, no finer than `finest`, that is wide enough for the radius."""
    needed_m = max(radius_m, WIDEST_RADIUS_M[finest])
    for level, widest_m in WIDEST_RADIUS_M.items():
        if needed_m <= widest_m:
            return level
    return "region"


def edges_around(centre: Position, radius_m: float) -> Edges:
    """The box around a circle."""
    north = radius_m / METRES_PER_DEGREE
    east = north / max(cos(radians(centre.latitude)), 0.01)
    longitude, latitude = centre.longitude, centre.latitude
    return longitude - east, latitude - north, longitude + east, latitude + north


def metres_outside(edges: Edges, position: Position) -> float:
    """How far a position is from a box, which may cross the antimeridian. Zero inside it."""
    west, south, east, north = edges
    latitude = min(max(position.latitude, south), north)
    if (position.longitude - west) % 360 <= east - west + (360 if west > east else 0):
        return abs(position.latitude - latitude) * METRES_PER_DEGREE
    is_west_nearer = (west - position.longitude) % 360 < (position.longitude - east) % 360
    return metres_between(position, LonLat(west if is_west_nearer else east, latitude))
