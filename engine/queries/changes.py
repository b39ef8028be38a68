"""Cheap questions about what has changed, for polling."""

from datetime import datetime

from sqlalchemy import Connection, func, text

from .rows import rows


def revision(connection: Connection, event: str) -> str:
    return str(connection.scalar(func.damagemap.event_revision(event)))


def layers_refreshed_at(connection: Connection, event: str) -> datetime | None:
    query = """
        SELECT max(refreshed_at) AS at
        FROM damagemap.layer_states s JOIN damagemap.events e ON e.id = s.event_id
        WHERE e.name = :event"""
    return rows(connection, query, event=event)[0]["at"]


def events_with_stale_layers(connection: Connection) -> list[str]:
    """None for a role that could not refresh them."""
    if not connection.scalar(
        text("SELECT has_table_privilege('damagemap.layer_changes', 'DELETE')")
    ):
        return []
    query = """
        SELECT name FROM damagemap.events e
        WHERE EXISTS (SELECT FROM damagemap.layer_changes WHERE event_id = e.id OFFSET 0)"""
    return list(connection.scalars(text(query)))
