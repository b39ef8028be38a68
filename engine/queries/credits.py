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
LOCATORS = text("""
    SELECT credit FROM damagemap.location_credits
    WHERE EXISTS (
        SELECT FROM damagemap.post_counts
        WHERE event = coalesce(:event, event) AND location_method = method
    )
    ORDER BY method
""")


def data_credits(
    connection: Connection, event: str | None, sources: Iterable[PlaceSource]
) -> list[str]:
    """Those of the area packs, locators and place sources, once each. None means every event."""
    credits = [
        each for query in (PACKS, LOCATORS) for each in connection.scalars(query, {"event": event})
    ]
    return list(dict.fromkeys(credits + [each for source in sources for each in source.credits]))
