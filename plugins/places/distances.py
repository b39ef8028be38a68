"""Distances on the globe, and the precision that a radius deserves."""

from math import asin, cos, radians, sin, sqrt
from typing import NamedTuple, Protocol

from damagemap.models import Location, Precision

METRES_PER_DEGREE = 111_195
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


def metres_between(a: Position, b: Position) -> float:
    north = sin(radians(b.latitude - a.latitude) / 2)
    east = sin(radians(b.longitude - a.longitude) / 2)
    haversine = north**2 + cos(radians(a.latitude)) * cos(radians(b.latitude)) * east**2
    return 2 * METRES_PER_DEGREE * asin(min(1, sqrt(haversine))) / radians(1)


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


class Spot(NamedTuple):
    longitude: float
    latitude: float


def metres_outside(edges: Edges, position: Position) -> float:
    """How far a position is from a box, which may cross the antimeridian. Zero inside it."""
    west, south, east, north = edges
    latitude = min(max(position.latitude, south), north)
    is_between = (position.longitude - west) % 360 <= east - west + (360 if west > east else 0)
    longitudes = [position.longitude] if is_between else [west, east]
    return min(metres_between(position, Spot(each, latitude)) for each in longitudes)
