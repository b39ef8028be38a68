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
from .distances import Edges, Position, metres_between, metres_outside
from .focus import Verdict, read_verdict
from .mentions import Mention, mentions_in

ODDNESS_WEIGHT = 2.0
QUALIFIED = 5.0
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


def read_places(
    text: str, box: Box | None, verdicts: Mapping[str, str], sender: Position | None = None
) -> list[Reading]:
    """The places that a text names, in its order."""
    mentions = [each for each in mentions_in(text) if each.role not in ("storm", "namesake")]
    edges = box and box.edges
    rankings = [_ranked(each.key, verdicts.get(each.key), edges) for each in mentions]
    leaders = [
        ranking[0][1]
        for mention, ranking in zip(mentions, rankings, strict=True)
        if ranking[0][0] + mention.evidence > 0
    ]
    readings: list[Reading] = []
    for number, (mention, ranking) in enumerate(zip(mentions, rankings, strict=True)):
        if readings and mention.attached and (outer := _qualifier(readings[-1], mention)):
            readings.append(outer)
            continue
        following = mentions[number + 1 : number + 2]
        outers = [each for each in following if each.attached and each.start <= mention.end + 1]
        reading = _best(mention, ranking, outers, leaders, sender)
        if reading.score > 0:
            readings.append(reading)
    return readings


def _qualifier(inner: Reading, mention: Mention) -> Reading | None:
    """The state in "Paris, Texas", or the postcode in "TX 77096"."""
    for site, *_ in atlas().senses(mention.key):
        if site.holds(inner.site) or (site.kind == "postcode" and inner.site.holds(site)):
            return Reading(mention._replace(role=inner.mention.role), site, inner.score)
    return None


def _best(
    mention: Mention,
    ranking: Sequence[tuple[float, Site]],
    outers: Sequence[Mention],
    leaders: Sequence[Site],
    sender: Position | None,
) -> Reading:
    wider = [sense for outer in outers for sense in atlas().senses(outer.key)]
    for score, site in ranking if wider else ():
        if any(_qualifies(sense, site) for sense in wider):
            return Reading(mention, site, score + mention.evidence + QUALIFIED)
    score, site = ranking[0]
    if score + mention.evidence < -3:
        return Reading(mention, site, score + mention.evidence)
    company = [each for each in leaders if each is not site]
    scored = [(base + _support(site, company, sender), site) for base, site in ranking[:CONTENDERS]]
    score, site = max(scored, key=lambda each: each[0])
    if any(_is_rival(site, score, *other) for other in scored):
        score = min(score, 0) - mention.evidence
    return Reading(mention, site, score + mention.evidence)


def _qualifies(outer: Sense, site: Site) -> bool:
    return outer.site.holds(site) and (outer.site.kind in REGIONS or outer.oddness < 0.5)


def _support(site: Site, company: Sequence[Site], sender: Position | None) -> float:
    """A sense gains from lying near the sender, or near or in the post's other places."""
    if sender and metres_between(site, sender) < site.radius_m + NEARBY_M / 3:
        return 1.5
    for other in company:
        if other.kind == "state" and other.holds(site):
            return 1.3
        if other.radius_m < NEARBY_M and metres_between(site, other) < NEARBY_M:
            return 1.0
    return 0.0


def _is_rival(site: Site, score: float, other_score: float, other: Site) -> bool:
    """A far namesake that is about as likely leaves the name in doubt."""
    return (
        score - other_score < 0.25
        and site.kind not in REGIONS
        and other.kind not in REGIONS
        and metres_between(site, other) > site.radius_m + other.radius_m + NEARBY_M / 3
    )


@lru_cache(20_000)
def _ranked(key: str, verdict: str | None, edges: Edges | None) -> list[tuple[float, Site]]:
    """The senses of a name, likeliest first, before any one post is looked at."""
    said = read_verdict(verdict)
    senses = _without_regions_named_for_towns(atlas().senses(key))
    scored = [
        (_plausibility(key, sense, said) + _relevance(sense, said, edges), sense.site)
        for sense in senses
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


def _plausibility(key: str, sense: Sense, said: Verdict) -> float:
    site, oddness, is_nickname = sense
    if site.kind == "postcode":
        return -1.0
    score = 0.6 * (log10(site.population) - 4) - ODDNESS_WEIGHT * oddness + RANK.get(site.kind, 0)
    if is_nickname:
        score -= 1.2 if key.startswith("~") else 0.7
    if said.usage == "storm":
        return min(score, 0) - 4
    if key in cues.STORM_NAMES and said.usage != "place":
        return min(score, 0) - 3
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
