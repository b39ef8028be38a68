"""Reading and changing events."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy
from pydantic import ValidationError
from sqlalchemy import Connection, Row, exists, func, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Box, Event
from damagemap.models.tables import events, hazards, outcomes, posts

from ..plugin.hazards import Hazard
from ..util.errors import DamagemapError, describe
from .results import merge, refresh_first_seen
from .transactions import any_of, lock, notify_gis

PERIOD = ("starts_at", "ends_at")
BATCH_POSTS = 10_000
REZONE = text("""
    UPDATE damagemap.posts SET created_at = local_time AT TIME ZONE :zone
    WHERE event = :event AND local_time IS NOT NULL RETURNING id
""")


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
        event = Event.model_validate(_as_written(connection, stored, name) | given)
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
        "zoneless": [field for field in PERIOD if (at := getattr(event, field)) and not at.tzinfo],
    }
    if stored is None:
        connection.execute(events.insert().values(values))
    elif given:
        connection.execute(events.update().where(events.c.name == name).values(values))
        if event.timezone != stored.timezone:
            _apply_zone(connection, event)
    return load_event(connection, name)


def _as_written(connection: Connection, stored: Event | None, name: str) -> dict[str, Any]:
    """The event's fields, with a start or an end that had no zone as it was given."""
    if stored is None:
        return {"name": name}
    fields = dict(stored)
    for field in connection.execute(select(events.c.zoneless).filter_by(name=name)).scalar_one():
        if moment := fields[field]:
            fields[field] = moment.astimezone(stored.timezone).replace(tzinfo=None)
    return fields


def _apply_zone(connection: Connection, event: Event) -> None:
    """Read again, in the event's zone, the posts' times that had none."""
    ids = connection.scalars(REZONE, {"event": event.name, "zone": event.timezone.key}).all()
    for start in range(0, len(ids), BATCH_POSTS):
        batch = ids[start : start + BATCH_POSTS]
        finished = connection.scalars(
            select(outcomes.c.post_id).where(any_of(outcomes.c.post_id, batch))
        )
        merge(connection, {*finished, *refresh_first_seen(connection, batch)})


@contextmanager
def exclusive_event(database: sqlalchemy.Engine, name: str) -> Iterator[Connection]:
    """A transaction that begins once no run is analyzing the event or refreshing layers."""
    with database.begin() as connection:
        for purpose in (f"analyze {name}", "layers", "write"):
            lock(connection, purpose)
        load_event(connection, name)
        yield connection


def drop_if_empty(database: sqlalchemy.Engine, name: str) -> bool:
    """Delete the event if it has no post, and say whether it did."""
    is_empty = (events.c.name == name) & ~exists().where(posts.c.event == name)
    with database.connect() as connection:
        if not connection.scalar(select(exists().where(is_empty))):
            return False
    with exclusive_event(database, name) as connection:
        return bool(connection.execute(events.delete().where(is_empty)).rowcount)


def rename_event(connection: Connection, name: str, new_name: str) -> Event:
    event = load_event(connection, name)
    try:
        Event(name=new_name)
    except ValidationError as error:
        raise DamagemapError(f"The event {name!r} cannot be renamed: {describe(error)}") from error
    if new_name != name and any(each.name == new_name for each in list_events(connection)):
        raise DamagemapError(f"An event is already named {new_name!r}.")
    connection.execute(events.update().filter_by(name=name).values(name=new_name))
    notify_gis(connection)
    return event.model_copy(update={"name": new_name})


class Choice(NamedTuple):
    """The analyzers that the user named for an event. With none, the default ones run."""

    analyzers: Sequence[str] = ()
    profile: str | None = None


def remember_choice(database: sqlalchemy.Engine, name: str, choice: Choice) -> Choice:
    """Save a choice or, given an empty one, load the last."""
    with database.begin() as connection:
        row = connection.execute(select(*events.c[Choice._fields]).filter_by(name=name)).first()
        stored, given = Choice(*row or ()), Choice(list(choice.analyzers), choice.profile)
        if not any(given) or given == stored:
            return stored
        lock(connection)
        connection.execute(events.update().filter_by(name=name).values(given._asdict()))
    return given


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
