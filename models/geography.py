"""Points, boxes and where a post is. Coordinates are WGS 84 degrees."""

from collections.abc import Sequence
from math import cos, radians, sqrt
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .record import Record, Text

Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Precision = Literal["exact", "street", "neighbourhood", "town", "region"]
METRES_PER_DEGREE = 111_195
WIDEST_TOWN_M = 40_000


def town_radius_m(population: int) -> float:
    """The built-up area at 800 people a square kilometre, and 2 km of outskirts."""
    return round(min(2_000 + 20 * sqrt(population), WIDEST_TOWN_M), -2)


class Point(Record):
    """Coordinates that a post or photo carries, with their accuracy when the source gives it."""

    longitude: Longitude
    latitude: Latitude
    radius_m: Annotated[float, Field(ge=0)] | None = None


class Box(Record):
    """A bounding box. West lies east of east when it crosses the antimeridian."""

    west: Longitude
    south: Latitude
    east: Longitude
    north: Latitude

    @model_validator(mode="after")
    def _south_is_below_north(self) -> Self:
        if self.south > self.north:
            raise ValueError(f"south ({self.south}) is above north ({self.north})")
        return self

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `W,S,E,N`."""
        edges = text.split(",")
        if len(edges) != len(cls.model_fields):
            raise ValueError(f"a box is four numbers, W,S,E,N, not {text!r}")
        return cls.from_edges(edges)

    @classmethod
    def from_edges(cls, edges: Sequence[float | str]) -> Self:
        return cls.model_validate(dict(zip(cls.model_fields, edges, strict=True)))

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.west, self.south, self.east, self.north

    @property
    def width(self) -> float:
        """In degrees of longitude."""
        return self.east - self.west + (360 if self.west > self.east else 0)

    @property
    def centre(self) -> tuple[float, float]:
        """Its longitude and latitude."""
        return (self.west + self.width / 2 + 180) % 360 - 180, (self.south + self.north) / 2

    def parts(self) -> list[tuple[float, float, float, float]]:
        """Its edges or, when it crosses the antimeridian, those of its two halves."""
        if self.west <= self.east:
            return [self.edges]
        return [(self.west, self.south, 180, self.north), (-180, self.south, self.east, self.north)]

    def contains(self, longitude: float, latitude: float) -> bool:
        return self.south <= latitude <= self.north and (longitude - self.west) % 360 <= self.width

    def intersects(self, other: "Box") -> bool:
        south = max(self.south, other.south)
        return any(
            a.contains(b.west, south) and b.north >= south
            for a, b in [(self, other), (other, self)]
        )

    def widened(self, metres: float) -> Self:
        """With a margin on every side, to four decimals."""
        margin = metres / METRES_PER_DEGREE
        south, north = max(self.south - margin, -90), min(self.north + margin, 90)
        margin /= cos(radians(max(-south, north)))
        west, east = (self.west - margin + 180) % 360 - 180, (self.east + margin + 180) % 360 - 180
        if self.width + 2 * margin >= 360:
            west, east = -180, 180
        return self.from_edges([round(edge, 4) for edge in (west, south, east, north)])


class Place(Record):
    """The place that a platform attached to a post."""

    name: Text | None = None
    box: Box | None = None


class Location(Record):
    """Where a locator puts a post, and how far off that may be."""

    longitude: Longitude
    latitude: Latitude
    method: str
    precision: Precision
    radius_m: Annotated[float, Field(ge=0)]
    place_name: Text | None = None
