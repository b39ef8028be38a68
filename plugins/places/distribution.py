"""How an event's mentions of places are spread over the world."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from math import floor

from .place import Place
from .town_index import REGIONS, town_index

NEIGHBOURS = [north * 360 + east for north in (-1, 0, 1) for east in (-1, 0, 1)]
# A candidate with less of its name's weight does not vote.
NEGLIGIBLE_SHARE = 0.01
# Fewer mentions than this say little about where the event is.
MIN_MENTIONS = 5
# The event is in the countries with this share each, provided that they have most of the mentions.
COUNTRY_SHARE, KNOWN_SHARE = 0.15, 0.6


class Distribution:
    """How the mentions of places are spread over map cells, states and countries."""

    def __init__(
        self,
        counts: Mapping[str, float],
        senders: Mapping[Place, float],
        prior: "Distribution | None" = None,
    ) -> None:
        self._counts = counts
        self._total = sum(counts.values()) + sum(senders.values())
        shared = {key: _divided(key, count, prior) for key, count in counts.items() if count}
        self._by_name = {key: _by_area(places) for key, places in shared.items()}
        by_place: dict[Place, float] = defaultdict(float, senders)
        for places in shared.values():
            for place, mentions in places.items():
                by_place[place] += mentions
        self._votes = _by_area(by_place)
        self._centre = max(by_place, key=by_place.__getitem__, default=None)
        self.countries = _main_countries(by_place)

    def known_centre(self, without: str = "") -> Place | None:
        """The most mentioned place, once enough other mentions agree on a part of the world."""
        others = self._total - self._counts.get(without, 0)
        return self._centre if self.countries and others >= MIN_MENTIONS else None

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


def _main_countries(by_place: Mapping[Place, float]) -> set[str]:
    """None, when the posts are about the whole world."""
    shares: dict[str, float] = defaultdict(float)
    total = sum(by_place.values())
    for place, mentions in by_place.items():
        shares[place.country] += mentions / total
    main = {country for country, share in shares.items() if share >= COUNTRY_SHARE}
    return main if sum(shares[country] for country in sorted(main)) >= KNOWN_SHARE else set()


def _divided(key: str, count: float, prior: Distribution | None) -> Mapping[Place, float]:
    """A name's mentions, divided among its candidates."""
    candidates = town_index().candidates(key)
    shares = prior.shares(key) if prior and len(candidates) > 1 else {}
    weights = {
        place: place.population / 10 ** (ambiguity + is_alias) * (0.001 + shares.get(place.id, 0))
        for place, ambiguity, is_alias in candidates
    }
    total = sum(weights.values())
    return {
        place: count * weight / total
        for place, weight in weights.items()
        if weight > NEGLIGIBLE_SHARE * total
    }


def _by_area(by_place: Mapping[Place, float]) -> Mapping[Hashable, float]:
    votes: dict[Hashable, float] = defaultdict(float)
    for place, mentions in by_place.items():
        for area, part in _areas(place):
            votes[area] += mentions * part
    return votes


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
