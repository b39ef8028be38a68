"""Tells the demo's event from a real one, whatever it is called."""

from sqlalchemy import Connection

from .rows import rows

# The first row of the demo's sheet.
_INVENTED = """
    SELECT FROM damagemap.posts
    WHERE event = :event AND source_id = 'invented-001' AND url = 'https://example.org/invented/001'"""


def is_invented(connection: Connection, event: str) -> bool:
    return bool(rows(connection, _INVENTED, event=event))
