"""Reads addresses, crossings, streets and landmarks in a post against a gazetteer."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import cos, radians

import shapely
from shapely import affinity
from wordfreq import zipf_frequency

from damagemap.engine import Feature, Gazetteer, Scene
from damagemap.models import Location, Point, Post, Precision

from . import cues
from .atlas import Site, atlas
from .distances import METRES_PER_DEGREE, metres_between, precision_of
from .mentions import Word, mentions_in, words_of
from .street_names import HOUSE_NUMBER, Match, NameIndex, has_street_type
from .towns import OUTSKIRTS_M, innermost, readings_of

# By method: what is added to a feature's own extent, and the finest precision that it can have.
ALLOWANCES: dict[str, tuple[float, Precision]] = {
    "address": (50, "street"),
    "crossing": (100, "street"),
    "street": (50, "street"),
    "landmark": (150, "street"),
    "area": (0, "neighbourhood"),
}
AREA_POINT_RADIUS_M = 1_500
# The drawn ends of two streets that meet may be some 30 m apart.
MEETING_DEGREES = 0.0003
SENDERS_SURROUNDINGS_M = 3_000
SENDERS_CITY_M = 40_000
JOINERS = frozenset({"and", "&", "at", "@", "/", "y", "con", "near", "x"})
ON = cues.LOCATIVE | cues.STRIKING | {"on", "off", "along", "down", "by", "@"}


class StreetFinder:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.version = gazetteer.version
        self._index = NameIndex(gazetteer.names())
        self._features = lru_cache(2_000)(gazetteer.features)

    def find(self, post: Post, scene: Scene) -> Location | None:
        """The smallest feature that the post names and that only one place fits."""
        words = words_of(post.text)
        matches = list(self._index.matches(words))
        found = []
        for method, features, used in self._candidates(post.text, matches):
            # Any town may have a Water Street, so that name never leads far from the sender.
            is_unique = len(features) == 1 and any(map(_is_rare, used))
            sender = None if is_unique else post.point
            if feature := _only_one(features, _sites_beside(used, post, scene), sender):
                found.append(_location(method or feature.kind, feature))
        return min(found, key=lambda each: each.radius_m, default=None)

    def _candidates(
        self, text: str, matches: Sequence[Match]
    ) -> Iterator[tuple[str | None, Sequence[Feature], Sequence[Match]]]:
        words = words_of(text)
        for a, b in pairwise(matches):
            if b.start == a.end + 1 and words[a.end].key in JOINERS and _is_crossing(a, b, text):
                yield "crossing", _crossings(self._streets(a), self._streets(b)), (a, b)
        for match in matches:
            number = words[match.start - 1].key
            if HOUSE_NUMBER.fullmatch(number) and (words[match.start].capital or not match.is_bare):
                addresses = self._features(self._index.names_of(match), number)
                named = [each._replace(name=f"{number} {each.name}") for each in addresses]
                yield "address", named, (match,)
            if _is_meant(match, text):
                features = self._features(self._index.names_of(match), "")
                yield None, _likeliest_kind(features, match), (match,)

    def _streets(self, match: Match) -> list[Feature]:
        features = self._features(self._index.names_of(match), "")
        return [each for each in features if each.kind == "street"]


def _is_crossing(a: Match, b: Match, text: str) -> bool:
    """ "Wind and water" is no crossing, though a suburb may have both streets."""
    words = words_of(text)
    return any(_is_meant(each, text) or _is_rare(each) for each in (a, b)) or (
        all(_is_capitalised(each, words) for each in (a, b))
        and words[a.start - 1].key in ON | {"of"}
    )


def _is_meant(match: Match, text: str) -> bool:
    """Whether the words name the feature, rather than a town, a firm or an everyday thing."""
    words = words_of(text)
    before, keys = words[match.start - 1].key, match.key.split()
    is_placed = before in ON or (before == "the" and words[match.start - 2].key in ON)
    is_capitalised = _is_capitalised(match, words)
    if before in cues.STORM or match.key in cues.STORM_NAMES:
        return False
    if has_street_type(match) and len(keys) > 1:
        return is_capitalised or _is_rare(match) or before in ON or before.isdigit()
    if match.key.isdigit():
        return not match.is_bare and len(match.key) > 3 and _is_postcode_here(match, text)
    if _names_a_city(match):
        return False
    if match.is_bare:
        return is_capitalised and _is_rare(match) and before in ("on", "off", "along", "down")
    if _is_rare(match):
        return is_placed or is_capitalised
    return is_capitalised and len(keys) > 1 and (is_placed or keys[-1] in cues.FACILITY)


def _names_a_city(match: Match) -> bool:
    """A shop may be called "Houston", but a post that says so means the city."""
    sites = (each.site for each in atlas().senses(match.key) if not each.is_nickname)
    return any(site.kind != "neighbourhood" and site.population > 100_000 for site in sites)


def _is_postcode_here(match: Match, text: str) -> bool:
    follows_a_place = any(0 <= match.start - each.end <= 1 for each in mentions_in(text))
    return follows_a_place or words_of(text)[match.start - 1].key in cues.POSTAL


def _is_capitalised(match: Match, words: Sequence[Word]) -> bool:
    first = words[match.start]
    return first.capital or first.token[0].isdigit()


def _is_rare(match: Match) -> bool:
    return any(map(_is_rare_word, match.key.split()))


@lru_cache(20_000)
def _is_rare_word(key: str) -> bool:
    is_word = len(key) > 4 and key.isalpha()
    return is_word and all(zipf_frequency(key, each, "small") < 3.3 for each in ("en", "es"))


def _likeliest_kind(features: Sequence[Feature], match: Match) -> list[Feature]:
    """A district lends its name to shops and streets, and a street to what stands on it."""
    kinds = (
        ("street", "area", "landmark") if has_street_type(match) else ("area", "landmark", "street")
    )
    groups = ([each for each in features if each.kind == kind] for kind in kinds)
    return next(filter(None, groups), [])


def _crossings(these: Sequence[Feature], those: Sequence[Feature]) -> list[Feature]:
    if not (these and those):
        return []
    tree = shapely.STRtree([each.geometry for each in those])
    pairs = tree.query([each.geometry for each in these], "dwithin", MEETING_DEGREES)
    return [_crossing(these[a], those[b]) for a, b in pairs.T if these[a].name != those[b].name]


def _crossing(a: Feature, b: Feature) -> Feature:
    meeting = a.geometry.intersection(b.geometry) or shapely.shortest_line(a.geometry, b.geometry)
    return Feature(f"{a.name} & {b.name}", "street", meeting)


def _sites_beside(used: Sequence[Match], post: Post, scene: Scene) -> list[Site]:
    """The towns and regions that the post names outside the words that were used."""
    readings = [
        each
        for each in readings_of(post, scene)
        if each.mention.end <= used[0].start or each.mention.start >= used[-1].end
    ]
    return [each.site for each in innermost(readings)]


def _only_one(
    features: Sequence[Feature], sites: Sequence[Site], sender: Point | None
) -> Feature | None:
    """Narrowed to the places that the post names or, failing that, to the sender's."""
    circles: list[list[tuple[Site | Point, float]]] = []
    if sites:
        circles = [[(site, site.radius_m + more) for site in sites] for more in (0, OUTSKIRTS_M)]
    elif sender:
        circles = [[(sender, SENDERS_SURROUNDINGS_M)], [(sender, SENDERS_CITY_M)]]
    for around in circles:
        area = shapely.union_all([_circle(*each) for each in around])
        if inside := [each for each in features if area.intersects(each.geometry)]:
            return _clipped(inside[0], area) if len(inside) == 1 else None
    return features[0] if len(features) == 1 and not circles else None


def _clipped(feature: Feature, area: shapely.Geometry) -> Feature:
    """Only the stretch of a long street that lies in the town is meant."""
    if feature.kind != "street":
        return feature
    return feature._replace(geometry=feature.geometry.intersection(area))


def _circle(centre: Site | Point, radius_m: float) -> shapely.Geometry:
    circle = shapely.Point(centre.longitude, centre.latitude).buffer(radius_m / METRES_PER_DEGREE)
    return affinity.scale(circle, xfact=1 / max(cos(radians(centre.latitude)), 0.01))


def _location(method: str, feature: Feature) -> Location:
    """A point on the feature, with a radius that covers all of it."""
    geometry = feature.geometry
    middle = shapely.shortest_line(geometry, geometry.envelope.centroid).coords[0]
    at, *corners = (
        Point(longitude=x, latitude=y)
        for x, y in [middle, *shapely.get_coordinates(geometry.convex_hull)]
    )
    allowance_m, finest = ALLOWANCES[method]
    radius_m = allowance_m + max(metres_between(at, each) for each in corners)
    if method == "area" and not geometry.area:
        radius_m += AREA_POINT_RADIUS_M
    return Location(
        longitude=at.longitude,
        latitude=at.latitude,
        method=f"text_{method}",
        precision=precision_of(radius_m, finest),
        radius_m=round(radius_m),
        place_name=feature.name,
    )
