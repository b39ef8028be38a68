"""Places a post at the address, crossing, street or landmark in its text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from damagemap.engine import Locator
from damagemap.engine.plugin import Scene
from damagemap.models import Location, Post

from .addresses import addresses_in
from .distances import are_apart
from .towns import Towns

if TYPE_CHECKING:
    from .street_finder import StreetFinder


class Streets(Locator):
    """A feature of the gazetteer that the user loaded."""

    name = "text_street"
    version = "2"
    order = 30
    conclusions_of = Towns.name
    _finder: StreetFinder | None = None

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not scene.gazetteer:
            return None
        if not self._finder or self._finder.version != scene.gazetteer.version:
            from .street_finder import StreetFinder

            self._finder = StreetFinder(scene.gazetteer)
        # A sheet's column of addresses arrives as a place without a box.
        if post.place and post.place.name and not post.place.box:
            given = post.model_copy(update={"text": f"at {post.place.name}"})
            if found := self._finder.find(given, scene):
                return found
        return self._finder.find(post, scene)

    def unplaced_address(self, post: Post, scene: Scene) -> str | None:
        addresses = addresses_in(post.text)
        return "; ".join(addresses) if addresses and not self.locate(post, scene) else None

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        return are_apart(self.locate(post, scene), sender)
