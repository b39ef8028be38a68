"""What an event's posts say together: where it is, and which names are not places in it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from math import floor
from typing import NamedTuple

import orjson

from damagemap.engine.plugin import Tally

from . import cues
from .atlas import REGIONS, atlas, least_oddness
from .mentions import LONGEST_CODE, Mention
from .sites import Site

NEIGHBOURS = [north * 360 + east for north in (-1, 0, 1) for east in (-1, 0, 1)]
# Shares of the event's mentions that make a place near to, and central to, the event.
NEAR_SHARE, CENTRAL_SHARE = 0.04, 0.2
# A sense with less of its name's weight does not vote.
NEGLIGIBLE_SHARE = 0.01
# Fewer mentions than this say little about where the event is.
QUORUM = 5
# So many of the commonest names say it well enough.
VOTERS = 1_000


class Verdict(NamedTuple):
    """What the event says about one name."""

    usage: str = ""
    """`storm` or `place`, when the posts use it as one."""
    central: Sequence[int] = ()
    near: Sequence[int] = ()
    spelled_out: Sequence[int] = ()
    """The sense that most posts give a state for, as in "Paradise, California"."""
    is_far: bool = False
    """The event is known to be elsewhere than its other senses."""


def read_verdict(verdict: str | None) -> Verdict:
    return Verdict(*orjson.loads(verdict)) if verdict else Verdict()


@lru_cache(20_000)
def clues_of(mentions: Sequence[Mention]) -> Sequence[str]:
    """Each name, and after a bar each way that it is used: as a storm, a scene or one site."""
    clues = []
    for mention in mentions:
        clues.append(mention.key)
        if mention.role == "storm" or (mention.role == "scene" and mention.evidence > 0):
            clues.append(f"{mention.key}|{mention.role}")
    for inner, outer in pairwise(mentions):
        if outer.link == "," and (site := _site_within(inner.key, outer.key)):
            clues.append(f"{inner.key}|{site.id}")
    return clues


@lru_cache(20_000)
def _site_within(key: str, region_key: str) -> Site | None:
    states = [each.site for each in atlas().senses(region_key) if each.site.kind == "state"]
    towns = [site for site, _, is_nickname in atlas().senses(key) if not is_nickname]
    sites = [site for site in towns if any(each.holds(site) for each in states)]
    return max(sites, key=lambda site: (site.kind not in REGIONS, site.population), default=None)


@dataclass(slots=True)
class Use:
    """How the event's posts use one name."""

    posts: int = 0
    authors: int = 0
    as_storm: int = 0
    as_scene: int = 0
    by_site: dict[int, int] = field(default_factory=dict)

    @property
    def usage(self) -> str:
        if self.as_storm > max(0.03 * self.posts, self.as_scene / 2):
            return "storm"
        return "place" if self.as_scene >= 2 and self.as_scene > 0.1 * self.posts else ""

    @property
    def spelled_out(self) -> list[int]:
        # One "Paris, Texas" does not settle what a thousand other posts mean.
        needed = max(sum(self.by_site.values()) / 2, self.posts / 50)
        return [site_id for site_id, posts in self.by_site.items() if posts > needed]


def conclude(tallies: Mapping[str, Tally]) -> dict[str, str]:
    uses = _uses(tallies)
    ranked = Counter({key: _count_as_place(key, use) for key, use in uses.items()})
    counts = dict(ranked.most_common(VOTERS))
    # Names first vote for their largest places, then again for those near the first winners.
    focus = Focus(counts, Focus(counts))
    return {key: orjson.dumps(tuple(focus.verdict(key, use))).decode() for key, use in uses.items()}


def _uses(tallies: Mapping[str, Tally]) -> dict[str, Use]:
    uses: dict[str, Use] = defaultdict(Use)
    # In one order, so that sums of votes are the same however the posts arrived.
    for clue, tally in sorted(tallies.items()):
        key, _, way = clue.partition("|")
        if not way:
            uses[key].posts, uses[key].authors = tally
        elif way == "storm":
            uses[key].as_storm = tally.posts
        elif way == "scene":
            uses[key].as_scene = tally.posts
        else:
            uses[key].by_site[int(way)] = tally.posts
    return uses


def _count_as_place(key: str, use: Use) -> float:
    if use.usage == "storm" or key in cues.STORM_NAMES or key.isdigit():
        return 0
    oddness = least_oddness(atlas().senses(key))
    if oddness > 0.5 or len(key) <= LONGEST_CODE:
        return use.as_scene / 10 ** max(0, oddness - 1)
    return use.authors


class Focus:
    """How the mentions of places are spread over map cells, states and countries."""

    def __init__(self, counts: Mapping[str, float], prior: "Focus | None" = None) -> None:
        self._counts = counts
        self._total = sum(counts.values())
        self._ballots = {key: _ballot(key, count, prior) for key, count in counts.items() if count}
        self._votes: dict[Hashable, float] = defaultdict(float)
        for ballot in self._ballots.values():
            for district, votes in ballot.items():
                self._votes[district] += votes

    def verdict(self, key: str, use: Use) -> Verdict:
        shares = self.shares(key).items()
        central = [site_id for site_id, share in shares if share >= CENTRAL_SHARE]
        near = [site_id for site_id, share in shares if NEAR_SHARE <= share < CENTRAL_SHARE]
        is_far = self._total - self._counts.get(key, 0) >= 4 * QUORUM
        return Verdict(use.usage, central, near, use.spelled_out, is_far)

    def shares(self, key: str) -> dict[int, float]:
        """For each site of a name, the share of the other names' mentions that lie around it."""
        own = self._ballots.get(key, {})
        others = self._total - self._counts.get(key, 0) + QUORUM
        shares = {}
        for site, _, _ in atlas().senses(key):
            votes = 0.0
            for district in (site.country, (site.country, site.state), _cell(site)):
                if district in self._votes:
                    votes += self._votes[district] - own.get(district, 0)
            shares[site.id] = votes / others
        return shares


def _ballot(key: str, count: float, prior: Focus | None) -> Mapping[Hashable, float]:
    """A name's mentions, divided among the districts of its senses."""
    senses = atlas().senses(key)
    shares = prior.shares(key) if prior and len(senses) > 1 else {}
    weights = [
        site.population / 10**oddness * (0.001 + shares.get(site.id, 0))
        for site, oddness, _ in senses
    ]
    ballot: dict[Hashable, float] = defaultdict(float)
    total = sum(weights)
    for sense, weight in zip(senses, weights, strict=True):
        if weight > NEGLIGIBLE_SHARE * total:
            for district, part in _districts(sense.site):
                ballot[district] += count * part * weight / total
    return ballot


def _districts(site: Site) -> list[tuple[Hashable, float]]:
    """What a mention of the site votes for. A large country says little about where in it."""
    if site.kind == "country":
        return [(site.country, min(1, 300_000 / site.radius_m) ** 2)]
    if site.kind in REGIONS:
        return [((site.country, site.state), 1)]
    cell = _cell(site)
    return [((site.country, site.state), 0.3), *[(cell + step, 1) for step in NEIGHBOURS]]


def _cell(site: Site) -> int:
    """A square of one degree, numbered row by row."""
    return floor(site.latitude) * 360 + floor(site.longitude)
