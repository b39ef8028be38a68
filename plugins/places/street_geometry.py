"""Crosses, narrows and measures a gazetteer's features."""

from collections.abc import Sequence
from math import cos, radians

import shapely
from shapely import affinity

from damagemap.engine.plugin import Feature
from damagemap.models import METRES_PER_DEGREE, Location, Precision

from .distances import SAME_SCENE_M, LonLat, Position, metres_between, precision_of
from .place import Place
from .town_index import town_index
from .towns import OUTSKIRTS_M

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
# People name the neighbourhood from a little way outside it.
AREA_EDGE_M = 700
TWIN_CITY_POPULATION = 500_000
# Streets of one name are one street if they fit such a radius.
WIDEST_JOINED_M, WIDEST_IN_A_TOWN_M, WIDEST_UNIQUE_M = 2_000, 6_000, 25_000


def crossings(these: Sequence[Feature], those: Sequence[Feature]) -> list[Feature]:
    if not (these and those):
        return []
    tree = shapely.STRtree([each.geometry for each in those])
    pairs = tree.query([each.geometry for each in these], "dwithin", MEETING_DEGREES)
    return [_crossing(these[a], those[b]) for a, b in pairs.T if these[a].name != those[b].name]


def _crossing(a: Feature, b: Feature) -> Feature:
    meeting = a.geometry.intersection(b.geometry) or shapely.shortest_line(a.geometry, b.geometry)
    return Feature(f"{a.name} & {b.name}", "street", meeting)


def only_one(
    features: Sequence[Feature],
    areas: Sequence[shapely.Geometry],
    towns: Sequence[Place],
    sender: Position | None,
    is_unique: bool,
) -> Feature | None:
    """Narrowed to the areas or towns that the post names or, failing that, to the sender's."""
    if not features:
        return None
    if areas:
        near = [
            each.buffer(
                (AREA_EDGE_M + (0 if each.area else AREA_POINT_RADIUS_M)) / METRES_PER_DEGREE, 2
            )
            for each in areas
        ]
        if inside := _within(features, shapely.union_all(near)):
            return _joined(inside)
        if features[0].kind != "area":
            return None
    if towns:
        for more in (0, OUTSKIRTS_M):
            circles = [_circle(town, town.radius_m + more) for town in towns]
            inside = _within(features, shapely.union_all(circles))
            if inside := [each for each in inside if not _is_in_a_twin_city(each, towns)]:
                return _joined(inside, WIDEST_IN_A_TOWN_M)
        return None
    if sender:
        for radius_m in (SENDERS_SURROUNDINGS_M, SENDERS_CITY_M):
            around = _circle(sender, radius_m)
            if inside := [each for each in features if around.intersects(each.geometry)]:
                return _joined(inside)
        return None
    return _joined(features, WIDEST_UNIQUE_M if is_unique else WIDEST_JOINED_M)


def _within(features: Sequence[Feature], area: shapely.Geometry) -> list[Feature]:
    """Only the stretch of a long street that lies in the area is meant."""
    return [
        each._replace(geometry=each.geometry.intersection(area)) if each.kind == "street" else each
        for each in features
        if area.intersects(each.geometry)
    ]


def _is_in_a_twin_city(feature: Feature, towns: Sequence[Place]) -> bool:
    """The circle of Bekasi covers most of Jakarta, whose streets it does not share."""
    if (
        len(towns) > 1
        or (town := towns[0]).population < TWIN_CITY_POPULATION
        or town.kind != "town"
    ):
        return False
    at = LonLat(*feature.geometry.centroid.coords[0])
    return any(
        other.population > town.population and metres_between(other, at) < metres_between(town, at)
        for other in town_index().towns_around(LonLat(town.longitude, town.latitude))
    )


def _joined(features: Sequence[Feature], widest_m: float = WIDEST_JOINED_M) -> Feature | None:
    """The pieces of a broken street, or the streets of one estate. Far ones are namesakes."""
    if len(features) == 1:
        return features[0]
    ranked = sorted(features, key=lambda each: -each.geometry.length)
    whole = ranked[0]._replace(
        geometry=shapely.GeometryCollection([each.geometry for each in ranked])
    )
    # A long road is drawn in pieces that run end to end.
    widest_m = max(widest_m, whole.geometry.length * METRES_PER_DEGREE * 0.6)
    fits = _circle_of(whole.geometry)[1] <= (widest_m if whole.kind == "street" else SAME_SCENE_M)
    return whole if fits else None


def _circle(centre: Position, radius_m: float) -> shapely.Geometry:
    circle = shapely.Point(centre.longitude, centre.latitude).buffer(radius_m / METRES_PER_DEGREE)
    return affinity.scale(circle, xfact=1 / max(cos(radians(centre.latitude)), 0.01))


def _circle_of(geometry: shapely.Geometry) -> tuple[LonLat, float]:
    """A point on it, and how far it reaches from there."""
    middle = (geometry if geometry.area else geometry.envelope).centroid
    at = LonLat(*shapely.shortest_line(geometry, middle).coords[0])
    corners = shapely.get_coordinates(geometry.convex_hull).tolist()
    return at, max(metres_between(at, LonLat(*each)) for each in corners)


def location_on(feature: Feature, method: str) -> Location:
    """A point on the feature, with a radius that covers all of it."""
    at, radius_m = _circle_of(feature.geometry)
    allowance_m, finest = ALLOWANCES[method]
    radius_m += allowance_m
    if method == "area" and not feature.geometry.area:
        radius_m += AREA_POINT_RADIUS_M
    return Location(
        longitude=at.longitude,
        latitude=at.latitude,
        method=f"text_{method}",
        precision=precision_of(radius_m, finest),
        radius_m=round(radius_m),
        place_name=feature.name,
    )
