"""The places that a post names, and the one that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from .mentions import Mention
from .place import Place
from .town_index import REGIONS

WIDEST_SUBJECT_M = 75_000
# It takes more to overrule coordinates, or to settle for a region, than to believe in a town.
SURE_SCORE, REGION_SCORE = 1, 0.5


class Toponym(NamedTuple):
    number: int
    """Which of the text's mentions it reads."""
    mention: Mention
    place: Place
    score: float


class Geoparse(NamedTuple):
    """What a text names, without the places that someone comes from or goes to."""

    toponyms: Sequence[Toponym] = ()
    sure: Sequence[Toponym] = ()
    """The finest that leave little doubt. "In Rockport, Texas" is not about the rest of Texas."""
    subject: Place | None = None
    """The likeliest town or, failing that, a county or island not much wider than a city."""


NOWHERE = Geoparse()


def geoparse_of(toponyms: Sequence[Toponym]) -> Geoparse:
    if not (toponyms := [each for each in toponyms if each.mention.role != "origin"]):
        return NOWHERE
    sure = [each for each in innermost(toponyms) if each.score > SURE_SCORE]
    named = innermost([each for each in toponyms if each.mention.role != "topic"])
    towns = [each for each in named if each.place.kind not in REGIONS]
    small = [
        each
        for each in named
        if each.score > REGION_SCORE and each.place.radius_m <= WIDEST_SUBJECT_M
    ]
    likeliest = max(towns or small, key=lambda each: each.score, default=None)
    return Geoparse(toponyms, sure, likeliest and likeliest.place)


def innermost(toponyms: Sequence[Toponym]) -> Sequence[Toponym]:
    if len(toponyms) < 2:
        return toponyms
    return [a for a in toponyms if not any(a.place.holds(b.place) for b in toponyms)]
