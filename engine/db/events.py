"""Reading and changing events."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Box, Event
from damagemap.models.tables import events, hazards

from ..plugin.hazards import Hazard
from ..util.errors import DamagemapError, describe


def list_events(connection: Connection) -> list[Event]:
    return [_record(row) for row in connection.execute(select(events).order_by(events.c.id))]


def load_event(connection: Connection, name: str) -> Event:
    known = {event.name: event for event in list_events(connection)}
    if name not in known:
        raise DamagemapError(f"No event is named {name!r}. Events: {', '.join(known) or 'none'}.")
    return known[name]


def save_event(connection: Connection, name: str, **changes: Any) -> Event:
    """Create the event or change it. What is None stays as it is."""
    stored = next((event for event in list_events(connection) if event.name == name), None)
    given = {field: value for field, value in changes.items() if value is not None}
    try:
        event = Event.model_validate(dict(stored or {"name": name}) | given)
    except ValidationError as error:
        raise DamagemapError(f"The event {name!r} cannot be saved: {describe(error)}") from error
    starts_at, ends_at = event.zoned(event.starts_at), event.zoned(event.ends_at)
    if starts_at and ends_at and ends_at < starts_at:
        raise DamagemapError(f"The event {name!r} would end before it starts.")
    values = {
        "name": name,
        "box": list(event.box.edges) if event.box else None,
        "area": area_of(event.box) if event.box else None,
        "starts_at": starts_at,
        "ends_at": ends_at,
        "hazards": list(event.hazards),
        "timezone": event.timezone.key,
    }
    if stored is None:
        connection.execute(events.insert().values(values))
    elif event != stored:
        connection.execute(events.update().where(events.c.name == name).values(values))
    return load_event(connection, name)


def area_of(box: Box) -> Any:
    spans = [(box.west, box.east)] if box.west <= box.east else [(box.west, 180), (-180, box.east)]
    parts = [func.ST_MakeEnvelope(west, box.south, east, box.north, 4326) for west, east in spans]
    return func.ST_Multi(parts[0]) if len(parts) == 1 else func.ST_Collect(*parts)


def _record(row: Row[Any]) -> Event:
    fields = {name: getattr(row, name) for name in Event.model_fields}
    return Event.model_validate(fields | {"box": Box.from_edges(row.box) if row.box else None})


def save_hazards(connection: Connection, installed: Iterable[Hazard]) -> None:
    if rows := [{"name": hazard.name, "colour": hazard.colour} for hazard in installed]:
        added = insert(hazards).values(rows)
        connection.execute(
            added.on_conflict_do_update(
                index_elements=["name"],
                set_={"colour": added.excluded.colour},
                where=hazards.c.colour.is_distinct_from(added.excluded.colour),
            )
        )
