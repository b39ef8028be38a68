"""Places a post at the address, crossing, street or landmark in its text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from damagemap.engine import Locator
from damagemap.engine.plugin import Scene
from damagemap.models import Location, Post

from .distances import are_apart

if TYPE_CHECKING:
    from .street_finder import StreetFinder


class Streets(Locator):
    """A feature of the gazetteer that the user loaded."""

    name = "text_street"
    order = 30
    _finder: StreetFinder | None = None

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not scene.gazetteer or not post.text:
            return None
        if not self._finder or self._finder.version != scene.gazetteer.version:
            from .street_finder import StreetFinder

            self._finder = StreetFinder(scene.gazetteer)
        return self._finder.find(post, scene)

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        return are_apart(self.locate(post, scene), sender)
