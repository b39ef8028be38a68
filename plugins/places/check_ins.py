"""Tells coordinates that stand for a whole place from those that a phone measured."""

from collections.abc import Mapping
from functools import lru_cache

import orjson

from damagemap.engine.plugin import Tally

from .distances import LonLat, metres_between
from .mentions import mentions_in
from .place import Place
from .town_index import REGIONS, town_index

# So many people do not stand on one point, and one person's phone does not repeat itself so often.
CROWD = Tally(posts=20, authors=5)
UNNAMED_RADIUS_M = 10_000

Extent = tuple[str | None, float]
"""The name of a place, and how far it reaches from the point."""


@lru_cache(5_000)
def clue_of(point: LonLat) -> str:
    return f"{point.longitude},{point.latitude}"


def crowded_points(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {
        clue: orjson.dumps(_town_at(clue)).decode()
        for clue, tally in tallies.items()
        if tally.authors >= CROWD.authors or tally.posts >= CROWD.posts
    }


def _town_at(clue: str) -> Extent:
    point = LonLat(*map(float, clue.split(",")))
    towns = town_index().towns_around(point)
    town = min(towns, key=lambda each: metres_between(each, point) / each.radius_m, default=None)
    return _extent(town, point) if town else (None, UNNAMED_RADIUS_M)


def check_in(text: str, point: LonLat, conclusions: Mapping[str, str]) -> Extent | None:
    """The place that the point stands for, if it does."""
    if " @ " in text:
        tag = next((each.key for each in mentions_in(text) if each.is_tag), None)
        if tag and (extent := _tagged_place(tag, point)):
            return extent
    if stored := conclusions.get(clue_of(point)):
        name, radius_m = orjson.loads(stored)
        return name, radius_m
    return None


@lru_cache(5_000)
def _tagged_place(key: str, point: LonLat) -> Extent | None:
    """Instagram ends a post with "@ Houston, Texas" and gives it the centre of Houston."""
    places = [each.place for each in town_index().candidates(key)]
    around = [place for place in places if metres_between(place, point) < place.radius_m]
    place = max(around, key=lambda each: (each.kind not in REGIONS, each.radius_m), default=None)
    return place and _extent(place, point)


def _extent(place: Place, point: LonLat) -> Extent:
    return place.name, round(place.radius_m + metres_between(place, point), -2)
