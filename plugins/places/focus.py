"""What an event's posts say together: where it is, and which names are not places in it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import orjson

from damagemap.engine import Tally

from . import cues
from .atlas import REGIONS, Sense, Site, atlas
from .mentions import Mention

CELL_DEGREES = 1.0
# Shares of the event's mentions that make a place near to, and central to, the event.
NEAR_SHARE, CENTRAL_SHARE = 0.04, 0.2
# Fewer mentions than this say little about where the event is.
QUORUM = 5


class Verdict(NamedTuple):
    """What the event says about one name."""

    usage: str = ""
    """`storm` or `place`, when the posts use it as one."""
    central: tuple[int, ...] = ()
    near: tuple[int, ...] = ()
    spelled_out: tuple[int, ...] = ()
    """The sense that most posts give a state for, as in "Paradise, California"."""
    is_far: bool = False
    """The event is known to be elsewhere than its other senses."""


@lru_cache(20_000)
def read_verdict(verdict: str | None) -> Verdict:
    if verdict is None:
        return Verdict()
    usage, central, near, spelled_out, is_far = orjson.loads(verdict)
    return Verdict(usage, tuple(central), tuple(near), tuple(spelled_out), is_far)


def clues_of(mentions: Sequence[Mention]) -> Iterator[str]:
    for mention in mentions:
        yield mention.key
        if mention.role == "storm":
            yield f"{mention.key}|storm"
        elif mention.role == "scene" and mention.evidence > 0:
            yield f"{mention.key}|scene"
    for inner, outer in pairwise(mentions):
        if (
            outer.attached
            and outer.start > inner.end
            and (site := _site_within(inner.key, outer.key))
        ):
            yield f"{inner.key}|{site.id}"


@lru_cache(20_000)
def _site_within(key: str, region_key: str) -> Site | None:
    states = [each.site for each in atlas().senses(region_key) if each.site.kind == "state"]
    towns = [site for site, _, is_nickname in atlas().senses(key) if not is_nickname]
    sites = [site for site in towns if any(each.holds(site) for each in states)]
    return max(sites, key=lambda site: (site.kind not in REGIONS, site.population), default=None)


def conclude(tallies: Mapping[str, Tally]) -> dict[str, str]:
    usages = {key: _usage(key, tallies) for key in tallies if "|" not in key}
    counts = {key: _count_as_place(key, usage, tallies) for key, usage in usages.items()}
    # Names first vote for their largest places, then again for those near the first winners.
    focus = Focus(counts, Focus(counts))
    verdicts = {
        key: focus.verdict(key, usage)._replace(spelled_out=_spelled_out(key, tallies))
        for key, usage in usages.items()
    }
    return {key: orjson.dumps(tuple(verdict)).decode() for key, verdict in verdicts.items()}


def _spelled_out(key: str, tallies: Mapping[str, Tally]) -> tuple[int, ...]:
    posts = {site.id: _posts(f"{key}|{site.id}", tallies) for site, *_ in atlas().senses(key)}
    # One "Paris, Texas" does not settle what a thousand other posts mean.
    needed = max(sum(posts.values()) / 2, tallies[key].posts / 50)
    return tuple(site_id for site_id, count in posts.items() if count > needed)


def _posts(clue: str, tallies: Mapping[str, Tally]) -> int:
    return tallies[clue].posts if clue in tallies else 0


def _usage(key: str, tallies: Mapping[str, Tally]) -> str:
    posts, as_storm, as_scene = (_posts(key + each, tallies) for each in ("", "|storm", "|scene"))
    if as_storm > max(0.03 * posts, as_scene / 2):
        return "storm"
    return "place" if as_scene >= 2 and as_scene > 0.1 * posts else ""


def _count_as_place(key: str, usage: str, tallies: Mapping[str, Tally]) -> float:
    if usage == "storm" or key in cues.STORM_NAMES or key.isdigit():
        return 0
    oddness = min(sense.oddness for sense in atlas().senses(key))
    if oddness > 0.5 or len(key) <= 3:
        return _posts(f"{key}|scene", tallies) / 10 ** max(0, oddness - 1)
    return tallies[key].authors


class Focus:
    """How the mentions of places are spread over map cells, states and countries."""

    def __init__(self, counts: Mapping[str, float], prior: "Focus | None" = None) -> None:
        self._counts = counts
        self._prior = prior
        self._total = sum(counts.values())
        self._ballots = {key: self._ballot(key) for key in sorted(counts)}
        self._votes: dict[Hashable, float] = defaultdict(float)
        for ballot in self._ballots.values():
            for district, votes in ballot.items():
                self._votes[district] += votes

    def verdict(self, key: str, usage: str) -> Verdict:
        shares = self._shares(key)
        central = [site.id for site, share in shares.items() if share >= CENTRAL_SHARE]
        near = [site.id for site, share in shares.items() if NEAR_SHARE <= share < CENTRAL_SHARE]
        is_far = self._total - self._counts[key] >= 4 * QUORUM
        return Verdict(usage, tuple(central), tuple(near), (), is_far)

    def _shares(self, key: str) -> dict[Site, float]:
        """For each sense of a name, the share of the other names' mentions that lie around it."""
        own = self._ballots[key]
        others = self._total - self._counts[key] + QUORUM
        shares = {}
        for site, *_ in atlas().senses(key):
            districts = [each for each in _around(site) if each in self._votes]
            shares[site] = (
                sum([self._votes[each] - own.get(each, 0) for each in districts]) / others
            )
        return shares

    def _ballot(self, key: str) -> Mapping[Hashable, float]:
        ballot: dict[Hashable, float] = defaultdict(float)
        if count := self._counts[key]:
            shares = self._prior._shares(key) if self._prior else Counter[Site]()
            weights = {each.site: _weight(each, shares[each.site]) for each in atlas().senses(key)}
            total = sum(weights.values())
            for site, weight in weights.items():
                for district, part in _districts(site):
                    ballot[district] += count * part * weight / total
        return ballot


def _weight(sense: Sense, share: float) -> float:
    return sense.site.population / 10**sense.oddness * (0.001 + max(share, 0))


def _districts(site: Site) -> Iterator[tuple[Hashable, float]]:
    """What a mention of the site votes for. A large country says little about where in it."""
    if site.kind == "country":
        yield site.country, min(1, 300_000 / site.radius_m) ** 2
    elif site.kind in REGIONS:
        yield (site.country, site.state), 1
    else:
        yield _cell(site), 1
        yield (site.country, site.state), 0.3


@lru_cache(20_000)
def _around(site: Site) -> list[Hashable]:
    column, row = _cell(site)
    cells = [(column + east, row + north) for east in (-1, 0, 1) for north in (-1, 0, 1)]
    return [site.country, (site.country, site.state), *cells]


def _cell(site: Site) -> tuple[int, int]:
    return int(site.longitude // CELL_DEGREES), int(site.latitude // CELL_DEGREES)
