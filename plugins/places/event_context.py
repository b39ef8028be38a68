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

from . import lexicon
from .mentions import LONGEST_CODE, Mention
from .place import Place
from .town_index import REGIONS, least_ambiguity, town_index

NEIGHBOURS = [north * 360 + east for north in (-1, 0, 1) for east in (-1, 0, 1)]
# Shares of the event's mentions that make a place near to, and central to, the event.
NEAR_SHARE, CENTRAL_SHARE = 0.04, 0.2
# A candidate with less of its name's weight does not vote.
NEGLIGIBLE_SHARE = 0.01
# Fewer mentions than this say little about where the event is.
MIN_MENTIONS = 5
# So many of the commonest names say it well enough.
MAX_NAMES = 1_000


class NameContext(NamedTuple):
    """What the event says about one name."""

    usage: str = ""
    """`storm` or `place`, when the posts use it as one."""
    central: Sequence[int] = ()
    near: Sequence[int] = ()
    spelled_out: Sequence[int] = ()
    """The candidate that most posts give a state for, as in "Paradise, California"."""
    is_far: bool = False
    """The event is known to be elsewhere than its other candidates."""


def read_context(stored: str | None) -> NameContext:
    return NameContext(*orjson.loads(stored)) if stored else NameContext()


@lru_cache(20_000)
def clues_of(mentions: Sequence[Mention]) -> Sequence[str]:
    """Each name, and after a bar each way that it is used: as a storm, a scene or one place."""
    clues = []
    for mention in mentions:
        clues.append(mention.key)
        if mention.role == "storm" or (mention.role == "scene" and mention.evidence > 0):
            clues.append(f"{mention.key}|{mention.role}")
    for inner, outer in pairwise(mentions):
        if outer.link == "," and (place := _place_within(inner.key, outer.key)):
            clues.append(f"{inner.key}|{place.id}")
    return clues


@lru_cache(20_000)
def _place_within(key: str, region_key: str) -> Place | None:
    states = [
        each.place for each in town_index().candidates(region_key) if each.place.kind == "state"
    ]
    towns = [place for place, _, is_alias in town_index().candidates(key) if not is_alias]
    places = [place for place in towns if any(each.holds(place) for each in states)]
    return max(
        places, key=lambda place: (place.kind not in REGIONS, place.population), default=None
    )


@dataclass(slots=True)
class Use:
    """How the event's posts use one name."""

    posts: int = 0
    authors: int = 0
    as_storm: int = 0
    as_scene: int = 0
    by_place: dict[int, int] = field(default_factory=dict)

    @property
    def usage(self) -> str:
        if self.as_storm > max(0.03 * self.posts, self.as_scene / 2):
            return "storm"
        return "place" if self.as_scene >= 2 and self.as_scene > 0.1 * self.posts else ""

    @property
    def spelled_out(self) -> list[int]:
        # One "Paris, Texas" does not settle what a thousand other posts mean.
        needed = max(sum(self.by_place.values()) / 2, self.posts / 50)
        return [place_id for place_id, posts in self.by_place.items() if posts > needed]


def conclude(tallies: Mapping[str, Tally]) -> dict[str, str]:
    uses = _uses(tallies)
    ranked = Counter({key: _count_as_place(key, use) for key, use in uses.items()})
    counts = dict(ranked.most_common(MAX_NAMES))
    # Names first vote for their largest places, then again for those near the first winners.
    spread = Distribution(counts, Distribution(counts))
    return {
        key: orjson.dumps(tuple(spread.context(key, use))).decode() for key, use in uses.items()
    }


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
            uses[key].by_place[int(way)] = tally.posts
    return uses


def _count_as_place(key: str, use: Use) -> float:
    if use.usage == "storm" or key in lexicon.STORM_NAMES or key.isdigit():
        return 0
    ambiguity = least_ambiguity(town_index().candidates(key))
    if ambiguity > 0.5 or len(key) <= LONGEST_CODE:
        return use.as_scene / 10 ** max(0, ambiguity - 1)
    return use.authors


class Distribution:
    """How the mentions of places are spread over map cells, states and countries."""

    def __init__(self, counts: Mapping[str, float], prior: "Distribution | None" = None) -> None:
        self._counts = counts
        self._total = sum(counts.values())
        self._by_name = {key: _weights(key, count, prior) for key, count in counts.items() if count}
        self._votes: dict[Hashable, float] = defaultdict(float)
        for by_area in self._by_name.values():
            for area, votes in by_area.items():
                self._votes[area] += votes

    def context(self, key: str, use: Use) -> NameContext:
        shares = self.shares(key).items()
        central = [place_id for place_id, share in shares if share >= CENTRAL_SHARE]
        near = [place_id for place_id, share in shares if NEAR_SHARE <= share < CENTRAL_SHARE]
        is_far = self._total - self._counts.get(key, 0) >= 4 * MIN_MENTIONS
        return NameContext(use.usage, central, near, use.spelled_out, is_far)

    def shares(self, key: str) -> dict[int, float]:
        """For each place of a name, the share of the other names' mentions that lie around it."""
        own = self._by_name.get(key, {})
        others = self._total - self._counts.get(key, 0) + MIN_MENTIONS
        shares = {}
        for place, _, _ in town_index().candidates(key):
            votes = 0.0
            for area in (place.country, (place.country, place.state), _cell(place)):
                if area in self._votes:
                    votes += self._votes[area] - own.get(area, 0)
            shares[place.id] = votes / others
        return shares


def _weights(key: str, count: float, prior: Distribution | None) -> Mapping[Hashable, float]:
    """A name's mentions, divided among the districts of its candidates."""
    candidates = town_index().candidates(key)
    shares = prior.shares(key) if prior and len(candidates) > 1 else {}
    weights = [
        place.population / 10**ambiguity * (0.001 + shares.get(place.id, 0))
        for place, ambiguity, _ in candidates
    ]
    by_area: dict[Hashable, float] = defaultdict(float)
    total = sum(weights)
    for candidate, weight in zip(candidates, weights, strict=True):
        if weight > NEGLIGIBLE_SHARE * total:
            for area, part in _areas(candidate.place):
                by_area[area] += count * part * weight / total
    return by_area


def _areas(place: Place) -> list[tuple[Hashable, float]]:
    """What a mention of the place votes for. A large country says little about where in it."""
    if place.kind == "country":
        return [(place.country, min(1, 300_000 / place.radius_m) ** 2)]
    if place.kind in REGIONS:
        return [((place.country, place.state), 1)]
    cell = _cell(place)
    return [((place.country, place.state), 0.3), *[(cell + step, 1) for step in NEIGHBOURS]]


def _cell(place: Place) -> int:
    """A square of one degree, numbered row by row."""
    return floor(place.latitude) * 360 + floor(place.longitude)
