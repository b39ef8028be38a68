"""Joins a pack's towns and regions to those already known, so that each keeps one identity."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import shapely
from sqlalchemy import Connection, text

from ..plugin.packs import GazetteerEntry
from ..plugin.places import NamedPlace, PlaceKind
from .place_store import add_places, with_ancestors

LEVELS: list[PlaceKind] = ["country", "state", "county", "locality", "neighbourhood"]
TOWNS = ("locality", "neighbourhood")
CITY_POPULATION = 50_000
# Two sources may disagree this much on where a village is.
CENTRES_APART_M = 2_000
SURROUNDINGS = text(f"""
    SELECT (SELECT country_key FROM damagemap.places WHERE key IN (a.state_key, a.locality_key)
            LIMIT 1),
           a.state_key, a.county_key, a.locality_key, EXISTS (
        SELECT FROM damagemap.places t WHERE key = a.locality_key AND population > {CITY_POPULATION}
        AND coalesce(
            (SELECT bool_or(ST_Intersects(geom, spot)) FROM damagemap.place_boundaries
             WHERE place_key = t.key),
            damagemap.rough_metres(spot, t.geom) < t.radius_m / 2
        )
    ) AS is_in_city
    FROM unnest(CAST(:longitudes AS float8[]), CAST(:latitudes AS float8[]))
             WITH ORDINALITY c (longitude, latitude, number),
         ST_Point(longitude, latitude, 4326) spot, damagemap.places_at(spot, 0) a
    ORDER BY number
""")


class PackPlaces:
    def __init__(self, known: Iterable[NamedPlace]) -> None:
        self._known = {each.key: each for each in with_ancestors(known)}
        self._places: dict[str, NamedPlace] = {}
        self._keys: dict[str, str] = {}
        self._groups: dict[str, list[NamedPlace]] = defaultdict(list)
        for place in self._known.values():
            self._index(place)

    def add(self, place: NamedPlace) -> None:
        """A second record of a place adds its names, boundary and population to the first."""
        key = self._keys.get(place.key) or self._same_as(place) or place.key
        self._keys[place.key] = key
        if not (first := self._places.get(key) or self._known.get(key)):
            self._places[key] = place
            return self._index(place)
        is_resized = place.boundary and key not in self._known
        self._places[key] = replace(
            first,
            population=first.population or place.population,
            boundary=place.boundary or (first.boundary if key in self._places else None),
            radius_m=place.radius_m if is_resized else first.radius_m,
            aliases=(*first.aliases, place.name, *place.aliases),
        )

    def gazetteer_entries(self) -> Iterator[GazetteerEntry]:
        """What the locators cannot find already: new villages, and neighbourhoods' outlines."""
        for key, place in self._places.items():
            is_outlined = place.kind == "neighbourhood" and place.boundary
            if place.kind in TOWNS and (key not in self._known or is_outlined):
                shape = place.boundary or shapely.Point(place.longitude, place.latitude)
                for name in dict.fromkeys((place.name, *place.aliases)):
                    yield GazetteerEntry(name, "area", None, shape)

    def store(self, connection: Connection, gazetteer_id: int) -> int:
        """Store the places, the widest first so that each finds those around it.

        Gives the number of boundaries.
        """
        known = [each for key, each in self._places.items() if key in self._known]
        add_places(connection, with_ancestors(self._known[each.key] for each in known))
        add_places(connection, known, gazetteer_id)
        new = sorted(
            (each for each in self._places.values() if each.key not in self._known), key=_order
        )
        for _, group in groupby(new, _order):
            add_places(connection, _with_parents(connection, list(group)), gazetteer_id)
        return sum(bool(each.boundary) for each in self._places.values())

    def _index(self, place: NamedPlace) -> None:
        self._groups[place.name.casefold() if place.kind in TOWNS else place.kind].append(place)

    def _same_as(self, place: NamedPlace) -> str | None:
        if place.key in self._known:
            return place.key
        names = {name.casefold() for name in (place.name, *place.aliases)}
        if place.kind in TOWNS:
            namesakes = [each for name in sorted(names) for each in self._groups.get(name, ())]
        else:
            # One source's "Rieti" is another's "Provincia di Rieti".
            namesakes = [each for each in self._groups[place.kind] if _shares_a_name(each, names)]
            namesakes.sort(key=lambda each: each.name != place.name)
        return next((each.key for each in namesakes if _overlap(each, place)), None)


def _shares_a_name(region: NamedPlace, names: Iterable[str]) -> bool:
    ours = set(region.name.casefold().split())
    return any(ours <= (theirs := set(name.split())) or theirs <= ours for name in names)


def _overlap(a: NamedPlace, b: NamedPlace) -> bool:
    """Whether the smaller one's centre lies in the larger."""
    smaller, larger = sorted((a, b), key=lambda each: each.radius_m)
    if larger.boundary and larger.kind not in TOWNS:
        return shapely.contains_xy(larger.boundary, smaller.longitude, smaller.latitude)
    return larger.box.widened(CENTRES_APART_M).contains(smaller.longitude, smaller.latitude)


def _order(place: NamedPlace) -> tuple[int, bool]:
    return LEVELS.index(place.kind), not place.boundary


def _with_parents(connection: Connection, places: Sequence[NamedPlace]) -> Iterator[NamedPlace]:
    """A village without limits of its own that lies within a city is a neighbourhood of it."""
    centres = {
        "longitudes": [each.longitude for each in places],
        "latitudes": [each.latitude for each in places],
    }
    rows = connection.execute(SURROUNDINGS, centres).all()
    for place, (*keys, is_in_city) in zip(places, rows, strict=True):
        if place.kind == "locality" and is_in_city and not place.boundary:
            place = replace(place, kind="neighbourhood")
        parent = None
        for kind, key in zip(LEVELS[: LEVELS.index(place.kind)], keys, strict=False):
            # These are stored already, so only the key and kind count.
            parent = replace(place, key=key, kind=kind, parent=parent) if key else parent
        yield replace(place, parent=parent)
