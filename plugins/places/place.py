"""A place in the town index."""

from typing import Literal, NamedTuple

from .distances import metres_between

LONGEST_NAME_WORDS = 6


class Place(NamedTuple):
    """A named place. A region's circle holds nearly all its towns."""

    id: int
    name: str
    kind: Literal["postcode", "neighbourhood", "town", "county", "state", "country"]
    longitude: float
    latitude: float
    radius_m: float
    population: int
    country: str
    state: str

    def holds(self, other: "Place") -> bool:
        """Whether the other is a part of this one."""
        if self.country != other.country or self.id == other.id:
            return False
        if self.kind in ("country", "state"):
            return self.kind == "country" or self.state == other.state
        return self.radius_m > other.radius_m and metres_between(self, other) < self.radius_m
