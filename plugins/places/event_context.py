"""What an event's posts say together: where it is, and which names are not places in it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import orjson

from damagemap.engine.plugin import Tally

from . import lexicon
from .distances import LonLat, Position, metres_between
from .distribution import Distribution
from .languages import ambiguity_in
from .mentions import Mention
from .place import Place
from .roles import LONGEST_CODE
from .town_index import REGIONS, least_ambiguity, town_index

# Shares of the event's mentions that make a place near to, and central to, the event.
NEAR_SHARE, CENTRAL_SHARE = 0.04, 0.2
# So many of the commonest names say it well enough.
MAX_NAMES = 1_000
# Marks the clue for where a post was sent from, which says less about the event than a name does.
SENDER, SENDER_WEIGHT, MAX_SENDER_CELLS = "/", 0.5, 200
# How far from its centre an event may reach abroad, and how far a street is still of use.
DOMESTIC_M, STREETS_M = 2_000_000, 1_000_000
# The clue of a post that names a road. Its conclusion is the event's centre, to two degrees.
CENTRE = "@"


class NameContext(NamedTuple):
    """What the event says about one name."""

    usage: str = ""
    """`storm` or `place`, when the posts use it as one."""
    central: Sequence[int] = ()
    near: Sequence[int] = ()
    spelled_out: Sequence[int] = ()
    """The candidate that most posts give a state for, as in "Paradise, California"."""
    domestic: Sequence[int] | None = None
    """The candidates in the event's countries or near it. None until its place is known."""


def read_context(stored: str | None) -> NameContext:
    return NameContext(*orjson.loads(stored)) if stored else NameContext()


@lru_cache(20_000)
def clues_of(mentions: Sequence[Mention]) -> Sequence[str]:
    """Each name, and after a bar each way that it is used: as a storm, a scene or one place."""
    clues = []
    for mention in mentions:
        if mention.role != "namesake":
            clues.append(mention.key)
        if mention.role != "namesake" and _is_doubtful(mention):
            clues.append(f"{mention.key}|doubtful")
        if mention.role == "storm" or (mention.role == "scene" and mention.evidence > 0):
            clues.append(f"{mention.key}|{mention.role}")
    for inner, outer in pairwise(mentions):
        if (
            outer.link == ","
            and inner.role != "namesake"
            and (place := _place_within(inner.key, outer.key))
        ):
            clues.append(f"{inner.key}|{place.id}")
    return clues


def _is_doubtful(mention: Mention) -> bool:
    """In another language than English, it is more likely an ordinary word."""
    if mention.language == "en":
        return False
    words, candidates = mention.key.split(), town_index().candidates(mention.key)
    return mention.evidence < -1 or all(
        ambiguity_in(mention.language, words, each.place) > 0.5 for each in candidates
    )


def sender_clue(point: Position) -> str:
    return f"{SENDER}{point.longitude:.1f},{point.latitude:.1f}"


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
    doubtful: int = 0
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
    uses = _uses(
        {clue: tally for clue, tally in tallies.items() if clue[0] not in (SENDER, CENTRE)}
    )
    senders = _sender_towns(tallies)
    ranked = Counter({key: _count_as_place(key, use) for key, use in uses.items()})
    counts = dict(ranked.most_common(MAX_NAMES))
    # Names first vote for their largest places, then again for those near the first winners.
    distribution = Distribution(counts, senders, Distribution(counts, senders))
    conclusions: dict[str, object] = {
        key: tuple(_context(distribution, key, use)) for key, use in uses.items()
    }
    if centre := distribution.known_centre():
        conclusions[CENTRE] = 2 * round(centre.longitude / 2), 2 * round(centre.latitude / 2)
    return {clue: orjson.dumps(each).decode() for clue, each in conclusions.items()}


def is_remote(position: Position, conclusions: Mapping[str, str]) -> bool:
    """Whether the event's posts show it to be far from there."""
    centre = conclusions.get(CENTRE)
    return (
        centre is not None and metres_between(position, LonLat(*orjson.loads(centre))) > STREETS_M
    )


def _sender_towns(tallies: Mapping[str, Tally]) -> Mapping[Place, float]:
    cells = sorted((-tally.authors, clue) for clue, tally in tallies.items() if clue[0] == SENDER)
    towns: dict[Place, float] = defaultdict(float)
    for _, clue in cells[:MAX_SENDER_CELLS]:
        if around := town_index().towns_around(LonLat(*map(float, clue[1:].split(",")))):
            towns[min(around)] += SENDER_WEIGHT * tallies[clue].authors
    return towns


def _uses(tallies: Mapping[str, Tally]) -> dict[str, Use]:
    uses: dict[str, Use] = defaultdict(Use)
    # In one order, so that sums of votes are the same however the posts arrived.
    for clue, tally in sorted(tallies.items()):
        key, _, way = clue.partition("|")
        if not way:
            uses[key].posts, uses[key].authors = tally
        elif way == "storm":
            uses[key].as_storm = tally.posts
        elif way == "doubtful":
            uses[key].doubtful = tally.authors
        elif way == "scene":
            uses[key].as_scene = tally.posts
        else:
            uses[key].by_place[int(way)] = tally.posts
    return uses


def _count_as_place(key: str, use: Use) -> float:
    if (
        use.usage == "storm"
        or key in lexicon.STORM_NAMES | lexicon.ORGANISATION_NAMES
        or key.isdigit()
    ):
        return 0
    ambiguity = least_ambiguity(town_index().candidates(key))
    if ambiguity > 0.5 or len(key) <= LONGEST_CODE:
        return use.as_scene / 10 ** max(0, ambiguity - 1)
    return max(use.authors - use.doubtful, 0)


def _context(distribution: Distribution, key: str, use: Use) -> NameContext:
    shares = distribution.shares(key).items()
    central = [place_id for place_id, share in shares if share >= CENTRAL_SHARE]
    near = [place_id for place_id, share in shares if NEAR_SHARE <= share < CENTRAL_SHARE]
    domestic = None
    if centre := distribution.known_centre(without=key):
        domestic = [
            place.id
            for place, _, _ in town_index().candidates(key)
            if place.country in distribution.countries or metres_between(place, centre) < DOMESTIC_M
        ]
    return NameContext(use.usage, central, near, use.spelled_out, domestic)
