"""Tells coordinates that stand for a whole place from those that a phone measured."""

from collections.abc import Mapping
from functools import lru_cache

import orjson

from damagemap.engine.plugin import Tally

from .atlas import REGIONS, atlas
from .distances import Spot, metres_between
from .mentions import mentions_in
from .sites import Site

# So many people do not stand on one spot, and one person's phone does not repeat itself so often.
CROWD = Tally(posts=20, authors=5)
UNNAMED_RADIUS_M = 10_000

Extent = tuple[str | None, float]
"""The name of a place, and how far it reaches from the point."""


@lru_cache(5_000)
def clue_of(spot: Spot) -> str:
    return f"{spot.longitude},{spot.latitude}"


def crowded_points(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {
        clue: orjson.dumps(_town_at(clue)).decode()
        for clue, tally in tallies.items()
        if tally.authors >= CROWD.authors or tally.posts >= CROWD.posts
    }


def _town_at(clue: str) -> Extent:
    spot = Spot(*map(float, clue.split(",")))
    towns = atlas().towns_around(spot)
    town = min(towns, key=lambda each: metres_between(each, spot) / each.radius_m, default=None)
    return _extent(town, spot) if town else (None, UNNAMED_RADIUS_M)


def check_in(text: str, spot: Spot, verdicts: Mapping[str, str]) -> Extent | None:
    """The place that the point stands for, if it does."""
    if " @ " in text:
        tag = next((each.key for each in mentions_in(text) if each.is_tag), None)
        if tag and (extent := _tagged_place(tag, spot)):
            return extent
    if verdict := verdicts.get(clue_of(spot)):
        name, radius_m = orjson.loads(verdict)
        return name, radius_m
    return None


@lru_cache(5_000)
def _tagged_place(key: str, spot: Spot) -> Extent | None:
    """Instagram ends a post with "@ Houston, Texas" and gives it the centre of Houston."""
    sites = [each.site for each in atlas().senses(key)]
    around = [site for site in sites if metres_between(site, spot) < site.radius_m]
    site = max(around, key=lambda each: (each.kind not in REGIONS, each.radius_m), default=None)
    return site and _extent(site, spot)


def _extent(site: Site, spot: Spot) -> Extent:
    return site.name, round(site.radius_m + metres_between(site, spot), -2)
