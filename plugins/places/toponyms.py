"""The places that a post names, and the one that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from .distances import WIDEST_RADIUS_M
from .mentions import Mention
from .place import Place
from .town_index import REGIONS

WIDEST_SUBJECT_M = WIDEST_RADIUS_M["town"]
# It takes more to overrule coordinates, or to settle for a region, than to believe in a town.
SURE_SCORE = 1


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
    """The likeliest town or, failing that, a county or island no wider than a city."""


NOWHERE = Geoparse()


def geoparse_of(toponyms: Sequence[Toponym]) -> Geoparse:
    if not (toponyms := [each for each in toponyms if each.mention.role != "origin"]):
        return NOWHERE
    sure = [each for each in innermost(toponyms) if each.score > SURE_SCORE]
    towns = [each for each in toponyms if each.place.kind not in REGIONS]
    small = [each for each in sure if each.place.radius_m <= WIDEST_SUBJECT_M]
    return Geoparse(toponyms, sure, _likeliest(towns) or _likeliest(small))


def _likeliest(toponyms: Sequence[Toponym]) -> Place | None:
    named = [each for each in toponyms if each.mention.role != "topic"]
    return max(innermost(named), key=lambda each: each.score).place if named else None


def innermost(toponyms: Sequence[Toponym]) -> Sequence[Toponym]:
    if len(toponyms) < 2:
        return toponyms
    return [a for a in toponyms if not any(a.place.holds(b.place) for b in toponyms)]
