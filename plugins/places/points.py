"""Locators that read coordinates: the post's, its photos' and its platform place's."""

from collections.abc import Mapping
from functools import lru_cache

from damagemap.engine import Locator
from damagemap.engine.plugin import Scene, Tally
from damagemap.models import METRES_PER_DEGREE, Event, Location, Post, Precision

from . import check_ins
from .distances import LonLat, Position, are_apart, metres_between, precision_of
from .resolver import geoparse
from .towns import location_of

PHONE_GPS_RADIUS_M = 30
VENUE_RADIUS_M = 500


class Coordinates(Locator):
    """The post's own coordinates."""

    name = "coordinates"
    order = 10
    finds_sender = True
    min_posts = min(check_ins.CROWD)

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not (point := post.point):
            return None
        at = LonLat(point.longitude, point.latitude)
        if post.trusted:
            return _sent_from(at, point.radius_m, None)
        return _sent_from(at, point.radius_m, check_ins.check_in(post.text, at, scene.verdicts))

    def clues(self, post: Post) -> list[str]:
        point = post.point
        return [check_ins.clue_of(LonLat(point.longitude, point.latitude))] if point else []

    def conclude(self, tallies: Mapping[str, Tally], event: Event) -> dict[str, str]:
        return check_ins.crowded_points(tallies)


class PhotoGps(Locator):
    """Where the post's photos were taken."""

    name = "photo_gps"
    order = 20

    def locate(self, post: Post, scene: Scene) -> Location | None:
        points = [point for point in scene.photo_points if not _is_null_island(point)]
        if not points:
            return None
        radius_m = max(
            metres_between(points[0], point) + _radius_m(point, point.radius_m) for point in points
        )
        return _at(points[0], radius_m, self.name)

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        return are_apart(self.locate(post, scene), sender)


class PlatformPlace(Locator):
    """The box of the place that the platform attached."""

    name = "platform_place"
    order = 40
    finds_sender = True

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not post.place:
            return None
        if not (box := post.place.box):
            return _named(post.place.name or "", scene, self.name)
        if _is_null_island(centre := LonLat(*box.centre)):
            return None
        corners = (LonLat(box.west, edge) for edge in (box.south, box.north))
        radius_m = max(metres_between(centre, corner) for corner in corners)
        # A box without area is a venue that the author picked, not a measured position.
        return _at(centre, max(radius_m, VENUE_RADIUS_M), self.name, post.place.name)


# Many posts are sent from the same few points.
@lru_cache(5_000)
def _sent_from(
    point: LonLat, accuracy_m: float | None, place: check_ins.Extent | None
) -> Location | None:
    if _is_null_island(point):
        return None
    radius_m = _radius_m(point, accuracy_m)
    if place:
        return _at(point, max(radius_m, place[1]), "check_in", place[0], "neighbourhood")
    return _at(point, radius_m, Coordinates.name)


def _named(name: str, scene: Scene, method: str) -> Location | None:
    """Some exports keep the name of a place and drop its box."""
    town = geoparse(f"in {name}", scene.event.box, {}).subject
    return town and location_of(town, method).model_copy(update={"place_name": name})


def _is_null_island(point: Position) -> bool:
    """Devices and platforms write 0, 0 for "unknown"."""
    return abs(point.longitude) < 1e-3 and abs(point.latitude) < 1e-3


def _radius_m(point: Position, accuracy_m: float | None) -> float:
    """The stated accuracy, or what rounding the coordinates has left of it."""
    radius_m = accuracy_m or PHONE_GPS_RADIUS_M
    for decimals in (3, 2, 1, 0):
        rounded = round(point.longitude, decimals), round(point.latitude, decimals)
        if rounded != (point.longitude, point.latitude):
            break
        # Half the diagonal of the square that rounds to this point.
        radius_m = max(radius_m, 0.71 * METRES_PER_DEGREE / 10**decimals)
    return radius_m


def _at(
    point: Position,
    radius_m: float,
    method: str,
    name: str | None = None,
    finest: Precision = "exact",
) -> Location:
    return Location(
        longitude=point.longitude,
        latitude=point.latitude,
        method=method,
        precision=precision_of(radius_m, finest),
        radius_m=round(radius_m),
        place_name=name,
    )
