"""Reads addresses, crossings, streets and landmarks in a post against a gazetteer."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from damagemap.engine.plugin import Feature, Gazetteer, Scene
from damagemap.models import Location, Post

from .distances import LonLat
from .event_context import is_remote
from .mentions import Span, spans_in
from .place import Place
from .street_context import (
    house_numbers,
    is_crossing,
    is_explicit,
    is_rare,
    is_worth_reading,
    kinds_meant,
)
from .street_geometry import crossings, location_on, only_one
from .street_names import SUFFIX_TYPES, Match, NameIndex
from .toponyms import innermost
from .towns import geoparse_post
from .words import plain_words, read


class Reading(NamedTuple):
    """One thing that some words of a post can mean."""

    method: str
    matches: tuple[Match, ...]
    house_number: str = ""

    @property
    def span(self) -> Span:
        return self.matches[0].start, self.matches[-1].end

    def anywhere(self) -> "Reading":
        """Without its position in the text, so that posts share their answers."""
        return self._replace(matches=tuple(each._replace(start=0, end=0) for each in self.matches))


class StreetFinder:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.version = gazetteer.version
        self._index = NameIndex(gazetteer.names())
        self._stored = lru_cache(2_000)(gazetteer.features)
        self._place = lru_cache(10_000)(self._place_uncached)

    def find(self, post: Post, scene: Scene) -> Location | None:
        """The smallest feature that the post names and that only one place fits."""
        words = plain_words(post.text)
        matches = [each for each in self._index.matches(words) if is_worth_reading(each, words)]
        if not (readings := list(self._readings(post.text, matches))):
            return None
        spans = spans_in(post.text)
        named = {spans[each.number]: each for each in geoparse_post(post, scene).toponyms}
        readings = [each for each in readings if not (each.span in named and self._is_town(each))]
        # Makasar is the gazetteer's own district, and not the far city of that name.
        local = [each.span for each in readings]
        local += [(each.start, each.end) for each in matches if self._is_outlined(each)]
        beside = [each for span, each in named.items() if not _overlaps(span, local)]
        towns = tuple(each.place for each in innermost(beside))
        found = []
        for reading in readings:
            areas = tuple(
                each.anywhere() for each in readings if each.method == "area" and each != reading
            )
            sender = self._sender(post, reading)
            at = self._place(reading.anywhere(), areas, towns, sender)
            if at and (towns or sender or scene.event.box or not is_remote(at, scene.verdicts)):
                found.append((_rank(reading, at, post.text, is_narrowed=bool(areas)), at))
        return min(found, key=lambda each: each[0])[1] if found else None

    def _readings(self, text: str, matches: Sequence[Match]) -> Iterator[Reading]:
        for a, b in pairwise(matches):
            if is_crossing(a, b, text):
                yield Reading("crossing", (a, b))
        for match in matches:
            for number in house_numbers(match, text):
                if self._features(address := Reading("address", (match,), number)):
                    yield address
            for kind in kinds_meant(match, text):
                if self._of_kind(match, kind):
                    yield Reading(kind, (match,))
                    break

    def _is_town(self, reading: Reading) -> bool:
        """A shop may be called "Rockport", and a town's centre says no more than its name does."""
        if reading.method == "area":
            return not self._is_outlined(reading.matches[0])
        return reading.method != "address"

    def _is_outlined(self, match: Match) -> bool:
        return any(each.geometry.area for each in self._of_kind(match, "area"))

    def _sender(self, post: Post, reading: Reading) -> LonLat | None:
        """Any town may have a Water Street, so such a name never leads far from the sender."""
        if not post.point:
            return None
        language = read(post.text).language
        if (
            any(is_rare(each, language) for each in reading.matches)
            and len(self._features(reading)) == 1
        ):
            return None
        return LonLat(round(post.point.longitude, 2), round(post.point.latitude, 2))

    def _place_uncached(
        self,
        reading: Reading,
        areas: Sequence[Reading],
        towns: Sequence[Place],
        sender: LonLat | None,
    ) -> Location | None:
        # Two towns are unlikely each to have a Gulfway Drive.
        is_unique = all(
            each.words[-1] in SUFFIX_TYPES and is_rare(each, "en") for each in reading.matches
        )
        outlines = [each.geometry for area in areas for each in self._features(area)]
        feature = only_one(self._features(reading), outlines, towns, sender, is_unique)
        return feature and location_on(feature, reading.method)

    def _features(self, reading: Reading) -> Sequence[Feature]:
        method, matches, number = reading
        if method == "crossing":
            return crossings(*(self._of_kind(each, "street") for each in matches))
        if method == "address":
            names = self._index.names_of(matches[0], "address")
            addresses = self._stored(names, number) if names else []
            return [each._replace(name=f"{number} {each.name}") for each in addresses]
        return self._of_kind(matches[0], method)

    def _of_kind(self, match: Match, kind: str) -> list[Feature]:
        names = self._index.names_of(match, kind)
        return [each for each in self._stored(names, "") if each.kind == kind] if names else []


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _rank(reading: Reading, at: Location, text: str, is_narrowed: bool) -> tuple[int, float]:
    """Lowest first. Of several areas, the first named is the smallest, as in an address."""
    if reading.method == "area":
        return (1, reading.span[0]) if at.precision == "neighbourhood" else (2, at.radius_m)
    is_sure = (
        is_narrowed
        or reading.method in ("address", "crossing")
        or is_explicit(reading.matches[0], text)
    )
    return 0 if is_sure else 2, at.radius_m
