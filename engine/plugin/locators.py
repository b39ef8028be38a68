"""Locators say where a post is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

from damagemap.models import Event, Location, Point, Post

from .base import Plugin

if TYPE_CHECKING:
    import shapely

Kind = Literal["street", "landmark", "area", "address"]


class Feature(NamedTuple):
    name: str
    kind: Kind
    geometry: shapely.Geometry


class Gazetteer(ABC):
    """The loaded features within an event's area."""

    version: str
    """Changes when the features or the area do."""

    @abstractmethod
    def names(self) -> Iterator[tuple[str, Kind]]:
        """Each name once for each kind. An address goes by the name of its street."""

    @abstractmethod
    def features(self, names: Sequence[str], house_number: str = "") -> list[Feature]:
        """What has any of these names or, given a number, the addresses on those streets."""


class Scene(NamedTuple):
    """What a locator may know besides the post itself."""

    event: Event
    photo_points: Sequence[Point] = ()
    """The GPS of the post's photos."""
    verdicts: Mapping[str, str] = MappingProxyType({})
    """What this locator concluded from all the event's posts."""
    gazetteer: Gazetteer | None = None
    """The features that the user loaded, if any."""
    offline: bool = False
    """No server may be asked. A locator that needs one raises `PostponedError`."""


class Tally(NamedTuple):
    """How many of an event's posts carry a clue, and by how many authors."""

    posts: int
    authors: int


class Locator(Plugin):
    """Implement `locate`. The first undisputed answer places the post, or a much tighter one."""

    order: int = 50
    """Lower is asked first. A later answer wins with less than half the radius."""
    finds_sender: bool = False
    """Its answer is where the post was sent from, so other locators may dispute it."""
    last_resort: bool = False
    """Ask it only when nothing as fine as a street was found, because asking is costly."""
    conclusions_of: str | None = None
    """The name of another locator, whose conclusions it is given in place of its own."""
    min_posts: int = 1
    """`conclude` is not given the clues that fewer posts carry."""
    credit: str | None = None
    """What maps and exports must say when they hold a location whose method is its name."""

    def locate(self, post: Post, scene: Scene) -> Location | None:
        """Where the post is, or None when in doubt."""
        raise NotImplementedError

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        """Whether the post is about somewhere other than where it was sent from."""
        return False

    def unplaced_address(self, post: Post, scene: Scene) -> str | None:
        """A road or address that the post names and that it could not place, for the reviewer."""
        return None

    def clues(self, post: Post) -> Iterable[str]:
        """What to count across the event, such as the names that the post uses."""
        return ()

    def conclude(self, tallies: Mapping[str, Tally], event: Event) -> Mapping[str, str]:
        """A conclusion by clue. When one changes, the posts with that clue are located again."""
        return {}
