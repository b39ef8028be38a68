"""Locators that read coordinates: the post's, its photos' and its platform place's."""

from collections.abc import Mapping

from damagemap.engine import Locator, Scene, Tally
from damagemap.models import Event, Location, Point, Post, Precision

from . import check_ins
from .distances import METRES_PER_DEGREE, are_apart, metres_between, precision_of
from .resolving import read_places
from .towns import location_of, subject_of

PHONE_GPS_RADIUS_M = 30
VENUE_RADIUS_M = 500


class Coordinates(Locator):
    """The post's own coordinates."""

    name = "coordinates"
    order = 10
    finds_sender = True

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not post.point or _is_null_island(post.point):
            return None
        radius_m = _radius_m(post.point)
        if place := check_ins.check_in(post.text, post.point, scene.verdicts):
            return _at(post.point, max(radius_m, place[1]), "check_in", place[0], "neighbourhood")
        return _at(post.point, radius_m, self.name)

    def clues(self, post: Post) -> list[str]:
        return [check_ins.clue_of(post.point)] if post.point else []

    def conclude(self, tallies: Mapping[str, Tally], event: Event) -> dict[str, str]:
        return check_ins.crowded_points(tallies)


class PhotoGps(Locator):
    """Where the post's photos were taken."""

    name = "photo_gps"
    order = 20

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not scene.photo_points:
            return None
        points = [point for point in scene.photo_points if not _is_null_island(point)]
        if not points:
            return None
        radius_m = max(metres_between(points[0], point) + _radius_m(point) for point in points)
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
        width = box.east - box.west + (360 if box.west > box.east else 0)
        longitude = (box.west + width / 2 + 180) % 360 - 180
        centre = Point(longitude=longitude, latitude=(box.south + box.north) / 2)
        if _is_null_island(centre):
            return None
        corners = (Point(longitude=box.west, latitude=edge) for edge in (box.south, box.north))
        radius_m = max(metres_between(centre, corner) for corner in corners)
        # A box without area is a venue that the author picked, not a measured position.
        return _at(centre, max(radius_m, VENUE_RADIUS_M), self.name, post.place.name)


def _named(name: str, scene: Scene, method: str) -> Location | None:
    """Some exports keep the name of a place and drop its box."""
    town = subject_of(read_places(f"in {name}", scene.event.box, {}))
    return town and location_of(town, method).model_copy(update={"place_name": name})


def _is_null_island(point: Point) -> bool:
    """Devices and platforms write 0, 0 for "unknown"."""
    return abs(point.longitude) < 1e-3 and abs(point.latitude) < 1e-3


def _radius_m(point: Point) -> float:
    """The stated accuracy, or what rounding the coordinates has left of it."""
    radius_m = point.radius_m or PHONE_GPS_RADIUS_M
    for decimals in (3, 2, 1, 0):
        rounded = round(point.longitude, decimals), round(point.latitude, decimals)
        if rounded != (point.longitude, point.latitude):
            break
        # Half the diagonal of the square that rounds to this point.
        radius_m = max(radius_m, 0.71 * METRES_PER_DEGREE / 10**decimals)
    return radius_m


def _at(
    point: Point, radius_m: float, method: str, name: str | None = None, finest: Precision = "exact"
) -> Location:
    return Location(
        longitude=point.longitude,
        latitude=point.latitude,
        method=method,
        precision=precision_of(radius_m, finest),
        radius_m=round(radius_m),
        place_name=name,
    )
