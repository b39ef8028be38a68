"""Locates an event's posts."""

from collections.abc import Mapping, Sequence
from functools import partial

import sqlalchemy
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Event, Point, Post
from damagemap.models.tables import location_credits

from ..db.transactions import write_transaction
from ..plugin.locators import Locator
from ..util.errors import PluginError
from ..util.hashing import fingerprint_of
from .chooser import Chooser, Placement, clues_of
from .gazetteer import open_gazetteer
from .statistics import PlaceStatistics


class LocateStep:
    """One pass of the locators over an event."""

    def __init__(
        self,
        database: sqlalchemy.Engine,
        event: Event,
        locators: Mapping[str, Locator],
        offline: bool = False,
    ) -> None:
        parts = [
            (name, locator.version, locator.settings.model_dump_json())
            for name, locator in sorted(locators.items())
        ]
        method = fingerprint_of(parts, event.box and event.box.edges)
        gazetteer = open_gazetteer(database, event.box)
        self.fingerprint = fingerprint_of(method, gazetteer and gazetteer.version)
        self._statistics = PlaceStatistics(database, event, list(locators.values()), method)
        self._new_chooser = partial(
            Chooser, event, locators.values(), gazetteer=gazetteer, offline=offline
        )
        self.offline, self._database = offline, database
        self._credits = [
            {"method": each.name, "credit": each.credit}
            for each in locators.values()
            if each.credit
        ]

    def update_statistics(self) -> None:
        """Call this after the posts are stored, and before `locate`."""
        if self._credits:
            added = insert(location_credits)
            with write_transaction(self._database) as connection:
                connection.execute(
                    added.on_conflict_do_update(
                        index_elements=["method"], set_={"credit": added.excluded.credit}
                    ),
                    self._credits,
                )
        self._statistics.update()
        self._chooser = self._new_chooser(self._statistics.conclusions)

    def locate(
        self, post: Post, photo_points: Sequence[Point], is_second_hand: bool = False
    ) -> Placement | PluginError:
        try:
            for locator in self._statistics.suspects:
                clues_of(locator, post)
            return self._statistics.error or self._chooser.place(post, photo_points, is_second_hand)
        except PluginError as error:
            return error
