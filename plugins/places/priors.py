"""How likely each place of a name is in an event, before any one post is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log10
from typing import NamedTuple

from . import lexicon
from .distances import Edges, metres_outside
from .event_context import NameContext, read_context
from .languages import SCRIPTS, ambiguity_in
from .place import Place
from .tokens import script_of
from .town_index import REGIONS, Candidate, least_ambiguity, town_index

AMBIGUITY_WEIGHT = 2.0
NEARBY_M = 60_000
FAR_M = 1_500_000
REMOTE = -3.2
# A country is named far more often than a town with as many people.
RANK = {"country": 2.5, "state": 1.0}
SIZEABLE_POPULATION, CITY_POPULATION = 20_000, 150_000


@dataclass(slots=True, eq=False)
class Name:
    """A name as one event sees it."""

    ranked: list[tuple[float, Place]]
    """Its candidates, likeliest first."""
    remote: frozenset[int]
    """The ids of those in another part of the world, or far off when one is near."""
    needs_comma: bool
    """Without one, "#Harvey #Louisiana" and "Hope Arkansas is safe" are not addresses."""


class Wording(NamedTuple):
    """What the prior takes from a mention."""

    key: str
    language: str
    is_lower: bool
    is_scene: bool


@lru_cache(20_000)
def name_of(wording: Wording, stored: str | None, edges: Edges | None) -> Name:
    context, candidates = read_context(stored), town_index().candidates(wording.key)
    relevances = {
        each: _relevance(each.place, context, edges)
        for each in _without_regions_named_for_towns(candidates)
    }
    least = least_ambiguity(candidates)
    # Petrópolis is a city in Brazil, though some call Saint Petersburg that too.
    has_owner = any(
        not each.is_alias and each.place.population > SIZEABLE_POPULATION for each in candidates
    )
    ranked = []
    for candidate, relevance in relevances.items():
        place, ambiguity, is_alias = candidate
        # What a larger namesake adds to the name's frequency does not make it less of a place.
        if place.population > CITY_POPULATION or (wording.is_scene and relevance > 1):
            ambiguity = min(ambiguity, least + 0.2)
        is_local = _is_local(wording, place)
        if wording.language != "en" and not is_local:
            words = wording.key.split()
            ambiguity = max(
                ambiguity, ambiguity_in(wording.language, words, place, is_foreign=True)
            )
        score = _plausibility(wording, place, ambiguity, context) + relevance
        score += _language_fit(wording, candidate, is_local, relevance)
        score -= is_alias and has_owner and relevance < 1
        # Far from the event, a name that it uses as a place is one that the index lacks.
        if context.usage == "place" and relevance > -1:
            score += min(AMBIGUITY_WEIGHT * ambiguity, 2) + 0.5
        ranked.append((score + (place.id in context.spelled_out), place))
    ranked.sort(key=lambda each: (-each[0], -each[1].population, each[1].id))
    farthest = -1 if max(relevances.values()) > 1 else REMOTE
    remote = frozenset(each.place.id for each, found in relevances.items() if found <= farthest)
    is_storm = wording.key in lexicon.STORM_NAMES or context.usage == "storm"
    return Name(ranked, remote, is_storm or least >= 1)


def _is_local(wording: Wording, place: Place) -> bool:
    """Whether the post is in a language of the place's country, other than English."""
    # Languages that share a script other than Latin are easily taken for each other.
    likely = {wording.language, *SCRIPTS.get(script_of(wording.key), ())} - {"en"}
    return not likely.isdisjoint(town_index().languages[place.country])


def _language_fit(
    wording: Wording, candidate: Candidate, is_local: bool, relevance: float
) -> float:
    """A French post means the Brest in France, and may call a town there by a local name."""
    is_misspelt = wording.key.startswith("~") and not wording.key.startswith("~~")
    score = -1.2 if is_misspelt else -0.7 if candidate.is_alias and not is_local else 0
    if not is_local:
        return score - (wording.language != "en" and relevance < 1)
    if relevance < -1:
        return score
    is_main = wording.language in town_index().languages[candidate.place.country][:2]
    return score + (1 if is_main else 0.5)


def _without_regions_named_for_towns(candidates: Sequence[Candidate]) -> list[Candidate]:
    towns = [candidate for candidate in candidates if candidate.place.kind not in REGIONS]
    regions = [candidate for candidate in candidates if candidate.place.kind in REGIONS]
    return towns + [each for each in regions if not _is_named_for_one(each.place, towns)]


def _is_named_for_one(region: Place, towns: Sequence[Candidate]) -> bool:
    """People mean the city by "Puebla" and "Singapore", but the country by "Mexico"."""
    for town, _, is_alias in towns:
        needed = 0.25 if is_alias or region.kind == "country" else 0.02
        is_chief = region.kind == "county" or town.population > needed * region.population
        if is_chief and region.holds(town):
            return True
    return False


def _plausibility(wording: Wording, place: Place, ambiguity: float, context: NameContext) -> float:
    key = wording.key
    if place.kind == "postcode":
        return -1.0
    score = 0.6 * (log10(place.population) - 4) + RANK.get(place.kind, 0)
    score -= (AMBIGUITY_WEIGHT + 1.5 * wording.is_lower) * ambiguity
    if context.usage == "storm" or key in lexicon.ORGANISATION_NAMES:
        return min(score, 0) - 5
    # Some exports drop apostrophes, and "Matthews path" is not about the town of Matthews.
    if key.removesuffix("s") in lexicon.STORM_NAMES and context.usage != "place":
        return min(score, 0) - 3.5
    return score


def _relevance(place: Place, context: NameContext, edges: Edges | None) -> float:
    """What the event's area and its other posts add."""
    level = 2 if place.id in context.central else 1 if place.id in context.near else 0
    if edges is None:
        if level or context.domestic is None:
            return (-0.3, 0.5, 1.5)[level]
        return -1.5 if place.id in context.domestic else REMOTE
    if (outside_m := metres_outside(edges, place) - place.radius_m) <= 0:
        return 1.2 + 0.4 * level
    if outside_m < NEARBY_M:
        return -0.5 + level / 2
    is_domestic = outside_m < FAR_M or place.id in (context.domestic or ())
    return (-1.8 if is_domestic else REMOTE) + level / 2
