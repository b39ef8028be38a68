"""Asks the locators about a post and picks one answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from damagemap.models import Event, Location, Point, Post
from damagemap.models.record import storable

from ..plugin.locators import Locator, Scene
from ..util.errors import PluginError, PostponedError, describe
from .gazetteer import Gazetteer

NEAR_SENDER_M = 25_000
LONGEST_ADDRESS = 200
Conclusions = Mapping[str, Mapping[str, str]]
"""By locator, then by clue."""


class Placement(NamedTuple):
    location: Location | None = None
    unplaced_address: str | None = None
    postponed: str | None = None
    """Why a locator has yet to answer."""


class Chooser:
    def __init__(
        self,
        event: Event,
        locators: Iterable[Locator],
        conclusions: Conclusions,
        gazetteer: Gazetteer | None = None,
        offline: bool = False,
    ) -> None:
        ordered = sorted(locators, key=lambda each: (each.last_resort, each.order, each.name))
        scene = Scene(event, gazetteer=gazetteer, offline=offline)
        self._scenes = [
            (each, scene._replace(verdicts=conclusions.get(each.conclusions_of or each.name, {})))
            for each in ordered
        ]

    def place(
        self, post: Post, photo_points: Sequence[Point] = (), is_second_hand: bool = False
    ) -> Placement:
        """The first answer that is not disputed, unless a later one is much tighter."""
        scenes = self._scenes
        if photo_points:
            scenes = [(each, scene._replace(photo_points=photo_points)) for each, scene in scenes]
        marks_scene = post.positions == "scene"
        best = near_sender = postponed = None
        for locator, scene in scenes:
            if best and _is_enough(best, locator):
                break
            try:
                found = _ask(locator, post, scene)
            except PostponedError as error:
                postponed = f"The locator {locator.name!r} is left for a later run: {error}"
                continue
            if found is None or (best and found.radius_m >= best.radius_m / 2):
                continue
            if not locator.finds_sender:
                best = found
            elif marks_scene:
                best = found
                if post.point:
                    break
            elif _is_disputed(found, post, scenes):
                continue
            elif is_second_hand and not post.trusted:
                near_sender = near_sender or _widened(found)
            else:
                best = found
        best = best or near_sender
        is_fine = best is not None and best.precision in ("exact", "street")
        return Placement(best, None if is_fine else _unplaced_address(post, scenes), postponed)


def _widened(sender: Location) -> Location:
    """One who passes on a report was not at the scene, but is likely to be in its district."""
    if sender.radius_m >= NEAR_SENDER_M:
        return sender
    coarse = {"method": "near_sender", "precision": "town", "radius_m": NEAR_SENDER_M}
    return sender.model_copy(update=coarse | {"place_name": None})


def _is_enough(best: Location, next_locator: Locator) -> bool:
    return best.precision == "exact" or (next_locator.last_resort and best.precision == "street")


def _ask(locator: Locator, post: Post, scene: Scene) -> Location | None:
    try:
        found = locator.locate(post, scene)
    except PostponedError:
        raise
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


def _unplaced_address(post: Post, scenes: Sequence[tuple[Locator, Scene]]) -> str | None:
    for locator, scene in scenes:
        try:
            if address := locator.unplaced_address(post, scene):
                return str(storable(address[:LONGEST_ADDRESS]))
        except Exception as error:
            raise failure(locator, error) from error
    return None


def clues_of(locator: Locator, post: Post) -> set[str]:
    try:
        return set(locator.clues(post))
    except Exception as error:
        raise failure(locator, error) from error


def failure(locator: Locator, error: Exception) -> PluginError:
    return PluginError(f"The locator {locator.name!r} failed: {describe(error)}")
