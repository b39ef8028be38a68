"""Asks the locators about a post and picks one answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from damagemap.models import Event, Location, Point, Post, Precision

from ..contracts.locators import Locator, Scene
from ..errors import PluginError, describe
from .gazetteer import Gazetteer

COARSENESS = {precision: rank for rank, precision in enumerate(get_args(Precision))}

Verdicts = Mapping[str, Mapping[str, str]]
"""By locator, then by clue."""


class Chooser:
    def __init__(
        self,
        event: Event,
        locators: Iterable[Locator],
        verdicts: Verdicts,
        gazetteer: Gazetteer | None = None,
    ) -> None:
        self._scenes = [
            (locator, Scene(event, (), verdicts.get(locator.name, {}), gazetteer))
            for locator in sorted(
                locators, key=lambda each: (each.last_resort, each.order, each.name)
            )
        ]

    def choose(self, post: Post, photo_points: Sequence[Point] = ()) -> Location | None:
        """The most precise answer that is not disputed; the earliest among equals."""
        scenes = self._scenes
        if photo_points:
            scenes = [(each, scene._replace(photo_points=photo_points)) for each, scene in scenes]
        return _best(post, scenes)


def _best(post: Post, scenes: Sequence[tuple[Locator, Scene]]) -> Location | None:
    best, coarseness = None, len(COARSENESS)
    for locator, scene in scenes:
        if locator.last_resort and coarseness < COARSENESS["town"]:
            break
        found = _ask(locator, post, scene)
        if found is None or COARSENESS[found.precision] >= coarseness:
            continue
        if locator.finds_sender and any(_disputes(*each, post, found) for each in scenes):
            continue
        best, coarseness = found, COARSENESS[found.precision]
        if found.precision == "exact":
            break
    return best


def _ask(locator: Locator, post: Post, scene: Scene) -> Location | None:
    try:
        found = locator.locate(post, scene)
    except Exception as error:
        raise failure(locator, error) from error
    if found is not None and not isinstance(found, Location):
        raise failure(locator, PluginError(f"it gave a {type(found).__name__}, not a Location"))
    return found


def _disputes(locator: Locator, scene: Scene, post: Post, sender: Location) -> bool:
    try:
        return locator.disputes(post, sender, scene)
    except Exception as error:
        raise failure(locator, error) from error


def clues_of(locator: Locator, post: Post) -> set[str]:
    try:
        return set(locator.clues(post))
    except Exception as error:
        raise failure(locator, error) from error


def failure(locator: Locator, error: Exception) -> PluginError:
    return PluginError(f"The locator {locator.name!r} failed: {describe(error)}")
