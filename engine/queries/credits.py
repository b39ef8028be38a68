"""Whom a map, a report or an export of an event must credit."""

from collections.abc import Iterable

from sqlalchemy import Connection, text

from ..plugin.places import PlaceSource

# An event with no area may use any pack.
PACKS = text("""
    SELECT unnest(credits) FROM damagemap.gazetteers g
    WHERE EXISTS (
        SELECT FROM damagemap.events e
        WHERE e.name = coalesce(:event, e.name) AND ST_Intersects(e.area, g.area) IS NOT FALSE
    )
    ORDER BY id
""")


def data_credits(
    connection: Connection, event: str | None, sources: Iterable[PlaceSource] = ()
) -> list[str]:
    """Those of the area packs and the place sources, once each. None means every event."""
    packs = connection.scalars(PACKS, {"event": event})
    return list(dict.fromkeys([*packs, *(each for source in sources for each in source.credits)]))
