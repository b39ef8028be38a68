"""Names for positions, and the sources of area packs."""

from damagemap.engine import PackSource, PlaceSource, hookimpl


@hookimpl
def register_place_sources() -> list[PlaceSource]:
    from .world import World

    return [World()]


@hookimpl
def register_pack_sources() -> list[PackSource]:
    from .geonames import GeoNames
    from .overture import Overture

    return [Overture(), GeoNames()]
