"""Asks the locators about a post and picks one answer."""

from collections.abc import Iterable, Mapping, Sequence

from damagemap.models import Event, Location, Point, Post

from ..plugin.locators import Locator, Scene
from ..util.errors import PluginError, describe
from .gazetteer import Gazetteer

Conclusions = Mapping[str, Mapping[str, str]]
"""By locator, then by clue."""


class Chooser:
    def __init__(
        self,
        event: Event,
        locators: Iterable[Locator],
        conclusions: Conclusions,
        gazetteer: Gazetteer | None = None,
    ) -> None:
        ordered = sorted(locators, key=lambda each: (each.last_resort, each.order, each.name))
        self._scenes = [
            (each, Scene(event, (), conclusions.get(each.name, {}), gazetteer)) for each in ordered
        ]

    def choose(self, post: Post, photo_points: Sequence[Point] = ()) -> Location | None:
        """The first answer that is not disputed, unless a later one is much tighter."""
        scenes = self._scenes
        if photo_points:
            scenes = [(each, scene._replace(photo_points=photo_points)) for each, scene in scenes]
        best = None
        for locator, scene in scenes:
            if best and _is_enough(best, locator):
                break
            found = _ask(locator, post, scene)
            if found is None or (best and found.radius_m >= best.radius_m / 2):
                continue
            if not (locator.finds_sender and _is_disputed(found, post, scenes)):
                best = found
        return best


def _is_enough(best: Location, next_locator: Locator) -> bool:
    return best.precision == "exact" or (next_locator.last_resort and best.precision == "street")


def _ask(locator: Locator, post: Post, scene: Scene) -> Location | None:
    try:
        found = locator.locate(post, scene)
    except Exception as error:
        raise failure(locator, error) from error
    if found is not None and not isinstance(found, Location):
        raise failure(locator, PluginError(f"it gave a {type(found).__name__}, not a Location"))
    return found


def _is_disputed(sender: Location, post: Post, scenes: Sequence[tuple[Locator, Scene]]) -> bool:
    for locator, scene in scenes:
        try:
            if locator.disputes(post, sender, scene):
                return True
        except Exception as error:
            raise failure(locator, error) from error
    return False


def clues_of(locator: Locator, post: Post) -> set[str]:
    try:
        return set(locator.clues(post))
    except Exception as error:
        raise failure(locator, error) from error


def failure(locator: Locator, error: Exception) -> PluginError:
    return PluginError(f"The locator {locator.name!r} failed: {describe(error)}")
