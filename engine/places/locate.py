"""Locates an event's posts."""

from collections.abc import Mapping, Sequence
from functools import partial

import sqlalchemy

from damagemap.models import Event, Location, Point, Post

from ..plugin.locators import Locator
from ..util.errors import PluginError
from ..util.hashing import fingerprint_of
from .chooser import Chooser, clues_of
from .gazetteer import open_gazetteer
from .statistics import PlaceStatistics


class LocateStep:
    """One pass of the locators over an event."""

    def __init__(
        self, database: sqlalchemy.Engine, event: Event, locators: Mapping[str, Locator]
    ) -> None:
        parts = [
            (name, locator.version, locator.settings.model_dump_json())
            for name, locator in sorted(locators.items())
        ]
        method = fingerprint_of(parts, event.box and event.box.edges)
        gazetteer = open_gazetteer(database, event.box)
        self.fingerprint = fingerprint_of(method, gazetteer and gazetteer.version)
        self._statistics = PlaceStatistics(database, event, list(locators.values()), method)
        self._new_chooser = partial(Chooser, event, locators.values(), gazetteer=gazetteer)

    def update_statistics(self) -> None:
        """Call this after the posts are stored, and before `locate`."""
        self._statistics.update()
        self._chooser = self._new_chooser(self._statistics.conclusions)

    def locate(self, post: Post, photo_points: Sequence[Point]) -> Location | PluginError | None:
        try:
            for locator in self._statistics.suspects:
                clues_of(locator, post)
            return self._statistics.error or self._chooser.choose(post, photo_points)
        except PluginError as error:
            return error
