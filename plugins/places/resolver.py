"""Decides which place, if any, each name in a post means.

A candidate's score is in rough log-odds, and it is believed above zero.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from damagemap.models import Box

from . import lexicon
from .distances import Edges, LonLat, Position, metres_between
from .mentions import Mention, mentions_in
from .place import Place
from .priors import NEARBY_M, Name, Wording, name_of
from .toponyms import NOWHERE, Geoparse, Toponym, geoparse_of
from .town_index import REGIONS, town_index

QUALIFIED = 5.0
MISFIT = 3.5
# No words around a name make up for this score.
MIN_SCORE = -3.0
WELL_KNOWN_POPULATION = 300_000
# Beyond the leading candidates of a name, only one that the post spells out can win.
MAX_CANDIDATES = 8


def geoparse(
    text: str, box: Box | None, conclusions: Mapping[str, str], sender: Position | None = None
) -> Geoparse:
    if not (mentions := mentions_in(text)):
        return NOWHERE
    context = tuple([conclusions.get(each.key) for each in mentions])
    # To some 10 km, which is close enough here and lets neighbours share answers.
    tenths = (round(sender.longitude * 10), round(sender.latitude * 10)) if sender else None
    return _resolve(mentions, context, box.edges if box else None, tenths)


@lru_cache(20_000)
def _resolve(
    mentions: Sequence[Mention],
    context: Sequence[str | None],
    edges: Edges | None,
    tenths: tuple[int, int] | None,
) -> Geoparse:
    names = {
        number: name_of(
            Wording(mention.key, mention.language, mention.is_lower, mention.role == "scene"),
            context[number],
            edges,
        )
        for number, mention in enumerate(mentions)
        if mention.role not in ("storm", "namesake")
    }
    sender = LonLat(tenths[0] / 10, tenths[1] / 10) if tenths else None
    return geoparse_of(_toponyms(mentions, names, sender))


def _toponyms(
    mentions: Sequence[Mention], names: Mapping[int, Name], sender: LonLat | None
) -> list[Toponym]:
    # What each mention means if the post's other names are left aside.
    leaders = {
        number: name.ranked[0][1]
        for number, name in names.items()
        if name.ranked[0][0] + mentions[number].evidence > 0
    }
    toponyms: list[Toponym] = []
    for number, name in names.items():
        mention = mentions[number]
        if toponyms and (qualifier := _qualifier(toponyms[-1], number, mention)):
            toponyms.append(qualifier)
            continue
        outer_key = _outer_key(name, mention, mentions[number + 1]) if number + 1 in names else None
        if outer_key or name.ranked[0][0] > MIN_SCORE:
            others = tuple([each for each in leaders.values() if each != leaders.get(number)])
            score, place = _best(name, outer_key, others, sender)
            score += mention.evidence
            if score > 0:
                toponyms.append(Toponym(number, mention, place, score))
    return toponyms


def _outer_key(name: Name, mention: Mention, following: Mention) -> str | None:
    """The next name, if it may say where this one is."""
    if following.link == " " and name.needs_comma and mention.role != "scene":
        return None
    return following.key if following.link else None


def _qualifier(inner: Toponym, number: int, mention: Mention) -> Toponym | None:
    """The state in "Paris, Texas", or the postcode in "TX 77096"."""
    if mention.link and number == inner.number + 1:
        for place, _, _ in town_index().candidates(mention.key):
            if place.holds(inner.place) or (place.kind == "postcode" and inner.place.holds(place)):
                return Toponym(
                    number, mention._replace(role=inner.mention.role), place, inner.score
                )
    return None


@lru_cache(20_000)
def _best(
    name: Name, outer_key: str | None, others: tuple[Place, ...], sender: Position | None
) -> tuple[float, Place]:
    candidates = _within(name, outer_key) if outer_key else []
    if not candidates:
        candidates = name.ranked[:MAX_CANDIDATES]
        # "Manchester, South Dakota" is not the Manchester that the index knows.
        outers = [each.place for each in town_index().candidates(outer_key)] if outer_key else []
        is_abbreviated = outer_key in lexicon.ABBREVIATED_STATES
        if is_abbreviated or any(_is_wide(each) and each in others for each in outers):
            candidates = [(score - MISFIT, place) for score, place in candidates]
    scored = [
        (score + _support(place, others, sender, place.id in name.remote), place)
        for score, place in candidates
    ]
    score, place = max(scored, key=lambda each: each[0])
    return (MIN_SCORE if any(_is_rival(place, score, *each) for each in scored) else score), place


@lru_cache(20_000)
def _within(name: Name, outer_key: str) -> list[tuple[float, Place]]:
    """The candidates that lie in a region or city of the name that follows."""
    candidates = town_index().candidates(outer_key)
    outers = [
        place for place, ambiguity, _ in candidates if place.kind in REGIONS or ambiguity < 0.5
    ]
    return [
        (score + QUALIFIED, place)
        for score, place in name.ranked
        if any(outer.holds(place) for outer in outers)
    ][:MAX_CANDIDATES]


def _is_wide(place: Place) -> bool:
    return place.kind in ("state", "country")


def _support(
    place: Place, others: Sequence[Place], sender: Position | None, is_remote: bool
) -> float:
    """A candidate gains from lying near the sender, or near or in the post's other places."""
    if sender and metres_between(place, sender) < place.radius_m + NEARBY_M / 3:
        return 1.5
    if not others:
        # A well-known city is what a post is about when it names nothing else.
        is_well_known = place.kind == "town" and place.population > WELL_KNOWN_POPULATION
        return 1.2 if is_well_known and not is_remote else 0
    return max(_closeness(place, other) for other in others)


def _closeness(place: Place, other: Place) -> float:
    if _is_wide(other):
        return (1.8 if other.kind == "state" else 1.3) if other.holds(place) else 0
    return 1 if metres_between(place, other) < NEARBY_M else 0


def _is_rival(place: Place, score: float, other_score: float, other: Place) -> bool:
    """A far namesake that is about as likely leaves the name in doubt."""
    return (
        score - other_score < 0.25
        and not (_is_wide(place) or _is_wide(other))
        and metres_between(place, other) > place.radius_m + other.radius_m + NEARBY_M / 3
    )
