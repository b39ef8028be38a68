"""Distances on the globe, and the precision that a radius deserves."""

from math import asin, cos, radians, sin, sqrt
from typing import Protocol

from damagemap.models import Precision

METRES_PER_DEGREE = 111_195
WIDEST_RADIUS_M: dict[Precision, float] = {
    "exact": 100,
    "street": 1_000,
    "neighbourhood": 3_000,
    "town": 50_000,
}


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


def precision_of(radius_m: float, finest: Precision = "exact") -> Precision:
    """The finest level, no finer than `finest`, that is wide enough for the radius."""
    needed = max(radius_m, WIDEST_RADIUS_M.get(finest, float("inf")))
    return next((level for level, widest in WIDEST_RADIUS_M.items() if needed <= widest), "region")
