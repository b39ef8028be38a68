"""Locates an event's posts."""

from collections.abc import Mapping, Sequence

import sqlalchemy

from damagemap.models import Event, Location, Point, Post

from ..contracts.locators import Locator
from ..errors import PluginError
from ..storage.hashing import digest
from .choosing import Chooser, clues_of
from .gazetteer import open_gazetteer
from .survey import Survey


class Locating:
    """One pass of the locators over an event. Make it after the posts are stored.

    Making it also makes pending again the posts that newer ones may have moved.
    """

    def __init__(
        self, database: sqlalchemy.Engine, event: Event, locators: Mapping[str, Locator]
    ) -> None:
        parts = [
            (name, locator.version, locator.settings.model_dump_json())
            for name, locator in sorted(locators.items())
        ]
        method = digest(parts, event.box and event.box.edges)[:8].hex()
        gazetteer = open_gazetteer(database, event.box)
        self.fingerprint = digest(method, gazetteer and gazetteer.version)[:8].hex()
        self._survey = Survey(database, event, list(locators.values()), method)
        self._chooser = Chooser(event, locators.values(), self._survey.verdicts, gazetteer)

    def locate(
        self, posts: Sequence[Post], photo_points: Sequence[Sequence[Point]]
    ) -> list[Location | PluginError | None]:
        """An answer for each post, given the GPS of its photos."""
        return [self._locate(*each) for each in zip(posts, photo_points, strict=True)]

    def _locate(self, post: Post, photo_points: Sequence[Point]) -> Location | PluginError | None:
        try:
            for locator in self._survey.suspects:
                clues_of(locator, post)
            return self._survey.error or self._chooser.choose(post, photo_points)
        except PluginError as error:
            return error
