"""Points, boxes and where a post is. Coordinates are WGS 84 degrees."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .record import Record, Text

Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Precision = Literal["exact", "street", "neighbourhood", "town", "region"]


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

    def contains(self, longitude: float, latitude: float) -> bool:
        width = self.east - self.west + (360 if self.west > self.east else 0)
        return self.south <= latitude <= self.north and (longitude - self.west) % 360 <= width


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
