"""Keeps an event's layers in step with its posts, recomputing only what has changed."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy
from sqlalchemy import Connection, delete, func, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Event
from damagemap.models.tables import events, layer_states

from .contracts.aggregators import Aggregator
from .database.writing import lock, notify_gis
from .errors import PluginError
from .gis.layers import LayerError, create_layers, may_refresh
from .gis.refreshing import refresh

# A new post is noted up to four times on its way through the pipeline.
MOST_NOTED_POINTS = 10_000
TAKE_CHANGES = """
WITH taken AS (DELETE FROM damagemap.layer_changes WHERE event_id = :event_id RETURNING *)
SELECT kind, everywhere, CASE WHEN NOT everywhere THEN ST_AsEWKB((
    SELECT ST_Collect(DISTINCT point.geom) FROM taken, ST_Dump(points) point
    WHERE of_reports OR kind = 'posts'
)) END
FROM (
    SELECT kind, bool_or(everywhere) OR coalesce(sum(ST_NPoints(points)), 0) > :most AS everywhere
    FROM taken JOIN unnest(ARRAY['posts', 'reports']) kind ON of_reports OR kind = 'posts'
    GROUP BY kind
) kinds
"""


class Change(NamedTuple):
    everywhere: bool
    points: bytes | None
    """Where posts came, went or changed, as EWKB. None when all of them were unlocated."""


def aggregate(
    database: sqlalchemy.Engine, event: Event, aggregators: Iterable[Aggregator]
) -> list[PluginError]:
    """Refresh the event's layers in one transaction, and return the aggregators' failures.

    A role that only reads or reviews leaves the work to the next call by the owner.
    """
    aggregators = list(aggregators)
    failures = create_layers(database, aggregators)
    with database.begin() as connection:
        if not may_refresh(connection):
            return []
        lock(connection, "layers")
        named = select(events.c.id).where(events.c.name == event.name)
        # Keeps the event from being renamed or deleted meanwhile.
        event_id = connection.scalar(named.with_for_update(read=True, key_share=True))
        if event_id is not None:
            sound = [each for each in aggregators if each.name not in failures]
            failures |= _refresh_all(connection, event, event_id, sound)
    return list(failures.values())


def _refresh_all(
    connection: Connection, event: Event, event_id: int, aggregators: list[Aggregator]
) -> dict[str, PluginError]:
    of_event = layer_states.c.event_id == event_id
    states = select(layer_states.c.layer, layer_states.c.fingerprint).where(of_event)
    known = dict(connection.execute(states).all())
    changes = _take_changes(connection, event_id)
    failures: dict[str, PluginError] = {}
    for aggregator in aggregators:
        try:
            fingerprint = _fingerprint(aggregator, event)
            is_known = known.get(aggregator.name) == fingerprint
            if change := changes.get(aggregator.reads) if is_known else Change(True, None):
                with connection.begin_nested():
                    _apply(connection, aggregator, event, change)
                    _record(connection, aggregator, event_id, fingerprint)
        except Exception as error:
            if getattr(error, "connection_invalidated", False):
                raise
            failures[aggregator.name] = LayerError(aggregator.name, error)
    if changes:
        # A layer that has missed these changes must start afresh.
        current = [each.name for each in aggregators if each.name not in failures]
        connection.execute(delete(layer_states).where(of_event, ~layer_states.c.layer.in_(current)))
    return failures


def _take_changes(connection: Connection, event_id: int) -> dict[str, Change]:
    """What has changed since the last refresh, among all `posts` and among `reports`."""
    rows = connection.execute(text(TAKE_CHANGES), {"event_id": event_id, "most": MOST_NOTED_POINTS})
    return {kind: Change(everywhere, points) for kind, everywhere, points in rows}


def _apply(connection: Connection, aggregator: Aggregator, event: Event, change: Change) -> None:
    if change.everywhere or aggregator.reach_m is None:
        refresh(connection, aggregator, event, None)
    elif change.points:
        refresh(connection, aggregator, event, change.points)


def _record(
    connection: Connection, aggregator: Aggregator, event_id: int, fingerprint: str
) -> None:
    state = {"fingerprint": fingerprint, "refreshed_at": func.clock_timestamp()}
    connection.execute(
        insert(layer_states)
        .values(layer=aggregator.name, event_id=event_id, **state)
        .on_conflict_do_update(index_elements=["layer", "event_id"], set_=state)
    )
    notify_gis(connection)


def _fingerprint(aggregator: Aggregator, event: Event) -> str:
    parts = (
        aggregator.version,
        aggregator.sql,
        aggregator.settings.model_dump_json(),
        event.model_dump_json(exclude={"name"}),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()
