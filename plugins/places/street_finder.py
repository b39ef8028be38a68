"""Reads addresses, crossings, streets and landmarks in a post against a gazetteer."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from damagemap.engine.plugin import Feature, Gazetteer, Scene
from damagemap.models import Location, Post

from .mentions import Span, spans_in, words_of
from .place import Place
from .street_context import house_numbers, is_crossing, is_rare, kinds_meant
from .street_geometry import crossings, location_on, only_one
from .street_names import Match, NameIndex
from .toponyms import Toponym, innermost
from .towns import geoparse_post


class StreetFinder:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.version = gazetteer.version
        self._index = NameIndex(gazetteer.names())
        self._features = lru_cache(2_000)(gazetteer.features)

    def find(self, post: Post, scene: Scene) -> Location | None:
        """The smallest feature that the post names and that only one place fits."""
        if not (matches := list(self._index.matches(words_of(post.text)))):
            return None
        spans, found = spans_in(post.text), []
        named = [(spans[each.number], each) for each in geoparse_post(post, scene).toponyms]
        for method, features, used in self._candidates(post.text, matches):
            # A shop may be called "Rockport", but a post that says so means the town.
            if method not in ("address", "area") and all(_is_town(each, named) for each in used):
                continue
            # Any town may have a Water Street, so that name never leads far from the sender.
            is_unique = len(features) == 1 and any(map(is_rare, used))
            sender = None if is_unique else post.point
            if feature := only_one(features, _places_beside(used, named), sender):
                found.append(location_on(feature, method))
        return min(found, key=lambda each: each.radius_m, default=None)

    def _candidates(
        self, text: str, matches: Sequence[Match]
    ) -> Iterator[tuple[str, Sequence[Feature], Sequence[Match]]]:
        """Each is a method, the features that fit, and the names that it used."""
        for a, b in pairwise(matches):
            if is_crossing(a, b, text):
                yield (
                    "crossing",
                    crossings(self._of_kind(a, "street"), self._of_kind(b, "street")),
                    (a, b),
                )
        for match in matches:
            for number in house_numbers(match, text):
                addresses = self._features(self._index.names_of(match), number)
                named = [each._replace(name=f"{number} {each.name}") for each in addresses]
                yield "address", named, (match,)
            for kind in kinds_meant(match, text):
                if features := self._of_kind(match, kind):
                    yield kind, features, (match,)
                    break

    def _of_kind(self, match: Match, kind: str) -> list[Feature]:
        features = self._features(self._index.names_of(match), "")
        return [each for each in features if each.kind == kind]


def _is_town(match: Match, named: Sequence[tuple[Span, Toponym]]) -> bool:
    return any(span == (match.start, match.end) for span, _ in named)


def _places_beside(used: Sequence[Match], named: Sequence[tuple[Span, Toponym]]) -> list[Place]:
    """The towns and regions that the post names outside the words that were used."""
    beside = [each for (start, end), each in named if end <= used[0].start or start >= used[-1].end]
    return [each.place for each in innermost(beside)]
