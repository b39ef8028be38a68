"""Names for positions, and the sources of area packs."""

from damagemap.engine import PlaceSource, hookimpl


@hookimpl
def register_place_sources() -> list[PlaceSource]:
    from .world import World

    return [World()]
