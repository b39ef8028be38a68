"""The built-in locators."""

from damagemap.engine import Locator, hookimpl


@hookimpl
def register_locators() -> list[Locator]:
    from .points import Coordinates, PhotoGps, PlatformPlace

    return [Coordinates(), PhotoGps(), PlatformPlace()]
