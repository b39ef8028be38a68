"""Tells coordinates that stand for a whole place from those that a phone measured."""

from collections.abc import Mapping

import orjson

from damagemap.engine import Tally
from damagemap.models import Point

from .atlas import REGIONS, Site, atlas
from .distances import metres_between
from .mentions import mentions_in, words_of

# So many people do not stand on one spot, and one person's phone does not repeat itself so often.
CROWD = Tally(posts=20, authors=5)
UNNAMED_RADIUS_M = 10_000

Extent = tuple[str | None, float]
"""The name of a place, and how far it reaches from the point."""


def clue_of(point: Point) -> str:
    return f"{point.longitude},{point.latitude}"


def crowded_points(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {
        clue: orjson.dumps(_town_at(clue)).decode()
        for clue, tally in tallies.items()
        if tally.authors >= CROWD.authors or tally.posts >= CROWD.posts
    }


def _town_at(clue: str) -> Extent:
    longitude, latitude = map(float, clue.split(","))
    point = Point(longitude=longitude, latitude=latitude)
    towns = atlas().towns_around(point)
    town = min(towns, key=lambda each: metres_between(each, point) / each.radius_m, default=None)
    return _extent(town, point) if town else (None, UNNAMED_RADIUS_M)


def check_in(text: str, point: Point, verdicts: Mapping[str, str]) -> Extent | None:
    """The place that the point stands for, if it does."""
    if " @ " in text and (site := _tagged_place(text, point)):
        return _extent(site, point)
    if verdict := verdicts.get(clue_of(point)):
        name, radius_m = orjson.loads(verdict)
        return name, radius_m
    return None


def _tagged_place(text: str, point: Point) -> Site | None:
    """Instagram ends a post with "@ Houston, Texas" and gives it the centre of Houston."""
    words = words_of(text)
    for mention in mentions_in(text):
        if words[mention.start - 1].key == "@" and not words[mention.end].token.isalpha():
            sites = [each.site for each in atlas().senses(mention.key)]
            around = [site for site in sites if metres_between(site, point) < site.radius_m]
            return max(
                around, key=lambda each: (each.kind not in REGIONS, each.radius_m), default=None
            )
    return None


def _extent(site: Site, point: Point) -> Extent:
    return site.name, round(site.radius_m + metres_between(site, point), -2)
