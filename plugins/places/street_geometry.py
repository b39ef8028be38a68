"""Crosses, narrows and measures a gazetteer's features."""

from collections.abc import Sequence
from math import cos, radians

import shapely
from shapely import affinity

from damagemap.engine.plugin import Feature
from damagemap.models import Location, Point, Precision

from .distances import METRES_PER_DEGREE, metres_between, precision_of
from .place import Place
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
    features: Sequence[Feature], places: Sequence[Place], sender: Point | None
) -> Feature | None:
    """Narrowed to the places that the post names or, failing that, to the sender's."""
    circles: list[list[tuple[Place | Point, float]]] = []
    if places:
        circles = [
            [(place, place.radius_m + more) for place in places] for more in (0, OUTSKIRTS_M)
        ]
    elif sender:
        circles = [[(sender, SENDERS_SURROUNDINGS_M)], [(sender, SENDERS_CITY_M)]]
    for around in circles:
        area = shapely.union_all([_circle(*each) for each in around])
        if inside := [each for each in features if area.intersects(each.geometry)]:
            if len(inside) > 1:
                return None
            return _clipped(inside[0], area) if places else inside[0]
    return features[0] if len(features) == 1 and not circles else None


def _clipped(feature: Feature, area: shapely.Geometry) -> Feature:
    """Only the stretch of a long street that lies in the town is meant."""
    if feature.kind != "street":
        return feature
    return feature._replace(geometry=feature.geometry.intersection(area))


def _circle(centre: Place | Point, radius_m: float) -> shapely.Geometry:
    circle = shapely.Point(centre.longitude, centre.latitude).buffer(radius_m / METRES_PER_DEGREE)
    return affinity.scale(circle, xfact=1 / max(cos(radians(centre.latitude)), 0.01))


def location_on(feature: Feature, method: str) -> Location:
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
