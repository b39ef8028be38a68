"""Decides which place, if any, each name in a post means.

A sense's score is in rough log-odds, and it is believed above zero.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log10
from typing import NamedTuple

from damagemap.models import Box

from . import cues
from .atlas import REGIONS, Sense, Site, atlas
from .distances import Edges, Position, Spot, metres_between, metres_outside
from .focus import Verdict, read_verdict
from .mentions import Mention, mentions_in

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


class Reading(NamedTuple):
    mention: Mention
    site: Site
    score: float


class Name(NamedTuple):
    """A name as one event sees it."""

    key: str
    is_lower: bool
    verdict: str | None
    edges: Edges | None


def read_places(
    text: str, box: Box | None, verdicts: Mapping[str, str], sender: Position | None = None
) -> Sequence[Reading]:
    """The places that a text names, in its order."""
    if not (mentions := mentions_in(text)):
        return ()
    said = tuple([verdicts.get(each.key) for each in mentions])
    # To some 10 km, which is close enough here and lets neighbours share answers.
    spot = Spot(round(sender.longitude, 1), round(sender.latitude, 1)) if sender else None
    return _read(mentions, said, box.edges if box else None, spot)


@lru_cache(20_000)
def _read(
    found: Sequence[Mention], said: Sequence[str | None], edges: Edges | None, sender: Spot | None
) -> Sequence[Reading]:
    mentions, names = [], []
    for mention, verdict in zip(found, said, strict=True):
        if mention.role not in ("storm", "namesake"):
            mentions.append(mention)
            names.append(Name(mention.key, mention.is_lower, verdict, edges))
    return _in_order(mentions, names, sender)


def _in_order(
    mentions: Sequence[Mention], names: Sequence[Name], sender: Spot | None
) -> list[Reading]:
    leaders = list(map(_leader, names, mentions))
    readings: list[Reading] = []
    for number, (mention, name) in enumerate(zip(mentions, names, strict=True)):
        if readings and (qualifier := _qualifier(readings[-1], mention)):
            readings.append(qualifier)
            continue
        outer_key = _outer_key(name, mention, mentions[number + 1 :])
        if outer_key or _ranked(name)[0][0] > HOPELESS:
            company = tuple([each for each in leaders if each and each is not leaders[number]])
            score, site = _best(name, outer_key, company, sender)
            if score + mention.evidence > 0:
                readings.append(Reading(mention, site, score + mention.evidence))
    return readings


def _leader(name: Name, mention: Mention) -> Site | None:
    """What a mention means if the post's other names are left aside."""
    score, site = _ranked(name)[0]
    return site if score + mention.evidence > 0 else None


def _adjoins(inner: Mention, outer: Mention) -> bool:
    return outer.attached and outer.start <= inner.end + 1


def _outer_key(name: Name, mention: Mention, later: Sequence[Mention]) -> str | None:
    """The next name, if it may say where this one is."""
    if not later or not _adjoins(mention, later[0]):
        return None
    if later[0].start > mention.end or mention.role == "scene":
        return later[0].key
    # Without the comma of an address, "#Harvey #Louisiana" and "Hope Arkansas is safe" are not one.
    is_storm = name.key in cues.STORM_NAMES or read_verdict(name.verdict).usage == "storm"
    is_odd = min(each.oddness for each in atlas().senses(name.key)) >= 1
    return None if is_storm or is_odd else later[0].key


def _qualifier(inner: Reading, mention: Mention) -> Reading | None:
    """The state in "Paris, Texas", or the postcode in "TX 77096"."""
    if not _adjoins(inner.mention, mention):
        return None
    for site, *_ in atlas().senses(mention.key):
        if site.holds(inner.site) or (site.kind == "postcode" and inner.site.holds(site)):
            return Reading(mention._replace(role=inner.mention.role), site, inner.score)
    return None


@lru_cache(20_000)
def _best(
    name: Name, outer_key: str | None, company: tuple[Site, ...], sender: Position | None
) -> tuple[float, Site]:
    contenders = _within(name, outer_key) if outer_key else []
    if not contenders:
        contenders = _ranked(name)[:CONTENDERS]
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
        for score, site in _ranked(name)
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
        return (1.3 if other.kind == "state" else 0.7) if other.holds(site) else 0
    return 1 if metres_between(site, other) < NEARBY_M else 0


def _is_rival(site: Site, score: float, other_score: float, other: Site) -> bool:
    """A far namesake that is about as likely leaves the name in doubt."""
    return (
        score - other_score < 0.25
        and site.kind not in REGIONS
        and other.kind not in REGIONS
        and metres_between(site, other) > site.radius_m + other.radius_m + NEARBY_M / 3
    )


@lru_cache(20_000)
def _ranked(name: Name) -> list[tuple[float, Site]]:
    """The senses of a name, likeliest first, before any one post is looked at."""
    said = read_verdict(name.verdict)
    scored = [
        (_plausibility(name, sense, said) + _relevance(sense, said, name.edges), sense.site)
        for sense in _without_regions_named_for_towns(atlas().senses(name.key))
    ]
    return sorted(scored, key=lambda each: (-each[0], -each[1].population, each[1].id))


def _without_regions_named_for_towns(senses: Sequence[Sense]) -> list[Sense]:
    towns = [sense for sense in senses if sense.site.kind not in REGIONS]
    return [each for each in senses if not any(_is_named_for(each.site, town) for town in towns)]


def _is_named_for(region: Site, town: Sense) -> bool:
    """People mean the city by "Puebla" and "Singapore", but the country by "Mexico"."""
    if region.kind not in REGIONS or not region.holds(town.site):
        return False
    share = town.site.population / region.population
    if region.kind == "county":
        return True
    return share > (0.25 if town.is_nickname or region.kind == "country" else 0.02)


def _plausibility(name: Name, sense: Sense, said: Verdict) -> float:
    site, oddness, is_nickname = sense
    if site.kind == "postcode":
        return -1.0
    score = 0.6 * (log10(site.population) - 4) - ODDNESS_WEIGHT * oddness + RANK.get(site.kind, 0)
    if name.is_lower:
        score -= 1.5 * oddness
    if is_nickname:
        score -= 1.2 if name.key.startswith("~") else 0.7
    if said.usage == "storm":
        return min(score, 0) - 5
    # Some exports drop apostrophes, and "Matthews path" is not about the town of Matthews.
    if name.key.removesuffix("s") in cues.STORM_NAMES and said.usage != "place":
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
