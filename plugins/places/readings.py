"""The places that a post names, and the one that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from .atlas import REGIONS
from .distances import WIDEST_RADIUS_M
from .mentions import Mention
from .sites import Site

WIDEST_SUBJECT_M = WIDEST_RADIUS_M["town"]
# It takes more to overrule coordinates, or to settle for a region, than to believe in a town.
SURE_SCORE = 1


class Reading(NamedTuple):
    number: int
    """Which of the text's mentions it reads."""
    mention: Mention
    site: Site
    score: float


class Places(NamedTuple):
    """What a text names, without the places that someone comes from or goes to."""

    readings: Sequence[Reading] = ()
    sure: Sequence[Reading] = ()
    """The finest that leave little doubt. "In Rockport, Texas" is not about the rest of Texas."""
    subject: Site | None = None
    """The likeliest town or, failing that, a county or island no wider than a city."""


NOWHERE = Places()


def places_of(readings: Sequence[Reading]) -> Places:
    if not (readings := [each for each in readings if each.mention.role != "origin"]):
        return NOWHERE
    sure = [each for each in innermost(readings) if each.score > SURE_SCORE]
    towns = [each for each in readings if each.site.kind not in REGIONS]
    small = [each for each in sure if each.site.radius_m <= WIDEST_SUBJECT_M]
    return Places(readings, sure, _likeliest(towns) or _likeliest(small))


def _likeliest(readings: Sequence[Reading]) -> Site | None:
    named = [each for each in readings if each.mention.role != "topic"]
    return max(innermost(named), key=lambda each: each.score).site if named else None


def innermost(readings: Sequence[Reading]) -> Sequence[Reading]:
    if len(readings) < 2:
        return readings
    return [a for a in readings if not any(a.site.holds(b.site) for b in readings)]
