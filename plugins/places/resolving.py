"""Decides which place, if any, each name in a post means.

A sense's score is in rough log-odds, and it is believed above zero.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log10

from damagemap.models import Box

from . import cues
from .atlas import REGIONS, Sense, atlas, least_oddness
from .distances import Edges, Position, Spot, metres_between, metres_outside
from .focus import Verdict, read_verdict
from .mentions import Mention, mentions_in
from .readings import NOWHERE, Places, Reading, places_of
from .sites import Site

ODDNESS_WEIGHT = 2.0
QUALIFIED = 5.0
MISFIT = 2.0
# No words around a name make up for this score.
HOPELESS = -3.0
WELL_KNOWN_POPULATION = 300_000
NEARBY_M = 60_000
FAR_M = 1_500_000
# A country is named far more often than a town with as many people.
RANK = {"country": 2.5, "state": 1.0}
# Beyond the leading senses of a name, only one that the post spells out can win.
CONTENDERS = 8


@dataclass(slots=True, eq=False)
class Name:
    """A name as one event sees it."""

    ranked: list[tuple[float, Site]]
    """Its senses, likeliest first, before any one post is looked at."""
    needs_comma: bool
    """Without one, "#Harvey #Louisiana" and "Hope Arkansas is safe" are not addresses."""


def read_places(
    text: str, box: Box | None, verdicts: Mapping[str, str], sender: Position | None = None
) -> Places:
    if not (mentions := mentions_in(text)):
        return NOWHERE
    said = tuple([verdicts.get(each.key) for each in mentions])
    # To some 10 km, which is close enough here and lets neighbours share answers.
    tenths = (round(sender.longitude * 10), round(sender.latitude * 10)) if sender else None
    return _read(mentions, said, box.edges if box else None, tenths)


@lru_cache(20_000)
def _read(
    mentions: Sequence[Mention],
    said: Sequence[str | None],
    edges: Edges | None,
    tenths: tuple[int, int] | None,
) -> Places:
    names = {
        number: _name(mention.key, mention.is_lower, said[number], edges)
        for number, mention in enumerate(mentions)
        if mention.role not in ("storm", "namesake")
    }
    sender = Spot(tenths[0] / 10, tenths[1] / 10) if tenths else None
    return places_of(_in_order(mentions, names, sender))


def _in_order(
    mentions: Sequence[Mention], names: Mapping[int, Name], sender: Spot | None
) -> list[Reading]:
    # What each mention means if the post's other names are left aside.
    leaders = {
        number: name.ranked[0][1]
        for number, name in names.items()
        if name.ranked[0][0] + mentions[number].evidence > 0
    }
    readings: list[Reading] = []
    for number, name in names.items():
        mention = mentions[number]
        if readings and (qualifier := _qualifier(readings[-1], number, mention)):
            readings.append(qualifier)
            continue
        outer_key = _outer_key(name, mention, mentions[number + 1]) if number + 1 in names else None
        if outer_key or name.ranked[0][0] > HOPELESS:
            company = tuple([each for each in leaders.values() if each != leaders.get(number)])
            score, site = _best(name, outer_key, company, sender)
            score += mention.evidence
            if score > 0:
                readings.append(Reading(number, mention, site, score))
    return readings


def _outer_key(name: Name, mention: Mention, following: Mention) -> str | None:
    """The next name, if it may say where this one is."""
    if following.link == " " and name.needs_comma and mention.role != "scene":
        return None
    return following.key if following.link else None


def _qualifier(inner: Reading, number: int, mention: Mention) -> Reading | None:
    """The state in "Paris, Texas", or the postcode in "TX 77096"."""
    if mention.link and number == inner.number + 1:
        for site, _, _ in atlas().senses(mention.key):
            if site.holds(inner.site) or (site.kind == "postcode" and inner.site.holds(site)):
                return Reading(number, mention._replace(role=inner.mention.role), site, inner.score)
    return None


@lru_cache(20_000)
def _best(
    name: Name, outer_key: str | None, company: tuple[Site, ...], sender: Position | None
) -> tuple[float, Site]:
    contenders = _within(name, outer_key) if outer_key else []
    if not contenders:
        contenders = name.ranked[:CONTENDERS]
        # "Manchester, South Dakota" is not the Manchester that the atlas knows.
        outers = [each.site for each in atlas().senses(outer_key)] if outer_key else []
        if any(_is_wide(each) and each in company for each in outers):
            contenders = [(score - MISFIT, site) for score, site in contenders]
    scored = [(score + _support(site, company, sender), site) for score, site in contenders]
    score, site = max(scored, key=lambda each: each[0])
    return (HOPELESS if any(_is_rival(site, score, *each) for each in scored) else score), site


@lru_cache(20_000)
def _within(name: Name, outer_key: str) -> list[tuple[float, Site]]:
    """The senses that lie in a region or city of the name that follows."""
    senses = atlas().senses(outer_key)
    outers = [site for site, oddness, _ in senses if site.kind in REGIONS or oddness < 0.5]
    return [
        (score + QUALIFIED, site)
        for score, site in name.ranked
        if any(outer.holds(site) for outer in outers)
    ][:CONTENDERS]


def _is_wide(site: Site) -> bool:
    return site.kind in ("state", "country")


def _support(site: Site, company: Sequence[Site], sender: Position | None) -> float:
    """A sense gains from lying near the sender, or near or in the post's other places."""
    if sender and metres_between(site, sender) < site.radius_m + NEARBY_M / 3:
        return 1.5
    if not company:
        # A well-known city is what a post is about when it names nothing else.
        return 1.2 if site.kind == "town" and site.population > WELL_KNOWN_POPULATION else 0
    return max(_closeness(site, other) for other in company)


def _closeness(site: Site, other: Site) -> float:
    if _is_wide(other):
        return (1.8 if other.kind == "state" else 1.3) if other.holds(site) else 0
    return 1 if metres_between(site, other) < NEARBY_M else 0


def _is_rival(site: Site, score: float, other_score: float, other: Site) -> bool:
    """A far namesake that is about as likely leaves the name in doubt."""
    return (
        score - other_score < 0.25
        and not (_is_wide(site) or _is_wide(other))
        and metres_between(site, other) > site.radius_m + other.radius_m + NEARBY_M / 3
    )


@lru_cache(20_000)
def _name(key: str, is_lower: bool, verdict: str | None, edges: Edges | None) -> Name:
    said, senses = read_verdict(verdict), atlas().senses(key)
    ranked = [
        (_plausibility(key, is_lower, sense, said) + _relevance(sense, said, edges), sense.site)
        for sense in _without_regions_named_for_towns(senses)
    ]
    ranked.sort(key=lambda each: (-each[0], -each[1].population, each[1].id))
    is_storm = key in cues.STORM_NAMES or said.usage == "storm"
    return Name(ranked, is_storm or least_oddness(senses) >= 1)


def _without_regions_named_for_towns(senses: Sequence[Sense]) -> list[Sense]:
    towns = [sense for sense in senses if sense.site.kind not in REGIONS]
    regions = [sense for sense in senses if sense.site.kind in REGIONS]
    return towns + [each for each in regions if not _is_named_for_one(each.site, towns)]


def _is_named_for_one(region: Site, towns: Sequence[Sense]) -> bool:
    """People mean the city by "Puebla" and "Singapore", but the country by "Mexico"."""
    for town, _, is_nickname in towns:
        needed = 0.25 if is_nickname or region.kind == "country" else 0.02
        is_chief = region.kind == "county" or town.population > needed * region.population
        if is_chief and region.holds(town):
            return True
    return False


def _plausibility(key: str, is_lower: bool, sense: Sense, said: Verdict) -> float:
    site, oddness, is_nickname = sense
    if site.kind == "postcode":
        return -1.0
    score = 0.6 * (log10(site.population) - 4) - ODDNESS_WEIGHT * oddness + RANK.get(site.kind, 0)
    if is_lower:
        score -= 1.5 * oddness
    if is_nickname:
        score -= 1.2 if key.startswith("~") else 0.7
    if said.usage == "storm":
        return min(score, 0) - 5
    # Some exports drop apostrophes, and "Matthews path" is not about the town of Matthews.
    if key.removesuffix("s") in cues.STORM_NAMES and said.usage != "place":
        return min(score, 0) - 3.5
    return score


def _relevance(sense: Sense, said: Verdict, edges: Edges | None) -> float:
    """What the event's area and its other posts add."""
    site = sense.site
    focus = 2 if site.id in said.central else 1 if site.id in said.near else 0
    if edges is None:
        score = (-2.3 if said.is_far else -0.5, 0.5, 1.5)[focus]
    elif (outside_m := metres_outside(edges, site) - site.radius_m) <= 0:
        score = 1.2 + 0.4 * focus
    else:
        score = (-0.5 if outside_m < NEARBY_M else -2.2 if outside_m < FAR_M else -3.2) + focus / 2
    # A name that the event uses as a place, with no sense nearby, is a place that the atlas lacks.
    if said.usage == "place" and score > -1:
        score += min(ODDNESS_WEIGHT * sense.oddness, 2) + 0.5
    return score + (1 if site.id in said.spelled_out else 0)
