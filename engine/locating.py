"""Locates an event's posts."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

import sqlalchemy

from damagemap.models import Event, Location, Point, Post

from .contracts.locators import Locator
from .errors import PluginError
from .places.choosing import Chooser


class Locating:
    """One pass of the locators over an event. Make it after the posts are stored."""

    def __init__(
        self,
        database: sqlalchemy.Engine,
        event: Event,
        locators: Mapping[str, Locator] | Iterable[Locator],
    ) -> None:
        locators = list(locators.values() if isinstance(locators, Mapping) else locators)
        parts = sorted(
            (each.name, each.version, each.settings.model_dump_json()) for each in locators
        )
        self.fingerprint = hashlib.sha256(repr((parts, event.box)).encode()).hexdigest()[:16]
        self._chooser = Chooser(event, locators, {})

    def stale_post_ids(self) -> Iterable[int]:
        """Posts that are already located, and whose answer newer posts may have changed."""
        return ()

    def locate(
        self, posts: Sequence[Post], photo_points: Sequence[Sequence[Point]]
    ) -> list[Location | PluginError | None]:
        """An answer for each post, given the GPS of its photos."""
        return [self._chooser.choose(*each) for each in zip(posts, photo_points, strict=True)]
