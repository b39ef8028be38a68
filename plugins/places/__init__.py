"""The built-in locators."""

from damagemap.engine import Locator, hookimpl


@hookimpl
def register_locators() -> list[Locator]:
    from .nominatim import Nominatim
    from .points import Coordinates, PhotoGps, PlatformPlace
    from .streets import Streets
    from .towns import Towns

    return [Coordinates(), PhotoGps(), Streets(), Nominatim(), PlatformPlace(), Towns()]
