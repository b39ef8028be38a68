"""Keeps an event's layers in step with its posts, recomputing only what has changed."""

from collections.abc import Iterable

import sqlalchemy
from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Event
from damagemap.models.tables import events, layer_states

from ..db.transactions import lock, notify_gis
from ..plugin.aggregators import Aggregator
from ..util.errors import PluginError
from ..util.hashing import fingerprint_of
from .changes import take_changes
from .planner import analyze_if_underestimated
from .refresh import refresh
from .tables import LayerError, create_layers, may_refresh


def aggregate(
    database: sqlalchemy.Engine, event: Event, aggregators: Iterable[Aggregator]
) -> list[PluginError]:
    """Refresh the event's layers in one transaction, and return the aggregators' failures.

    A role that only reads or reviews leaves the work to the next call by the owner.
    """
    aggregators = list(aggregators)
    failures = create_layers(database, aggregators)
    with database.begin() as holder:
        if not may_refresh(holder):
            return []
        lock(holder, "layers")
        # Every layer sees the posts as they were at one moment, which must follow the wait.
        with database.execution_options(isolation_level="REPEATABLE READ").begin() as connection:
            sound = [each for each in aggregators if each.name not in failures]
            failures |= refresh_all(connection, event, sound)
    return list(failures.values())


def refresh_all(
    connection: Connection, event: Event, aggregators: list[Aggregator]
) -> dict[str, PluginError]:
    named = select(events.c.id).where(events.c.name == event.name)
    # Keeps the event from being renamed or deleted meanwhile.
    event_id = connection.scalar(named.with_for_update(read=True, key_share=True))
    if event_id is None:
        return {}
    of_event = layer_states.c.event_id == event_id
    states = select(layer_states.c.layer, layer_states.c.fingerprint).where(of_event)
    known = dict(connection.execute(states).all())
    if changes := take_changes(connection, event_id):
        analyze_if_underestimated(connection, event_id)
    failures: dict[str, PluginError] = {}
    for aggregator in aggregators:
        try:
            fingerprint = _fingerprint(aggregator, event)
            is_known = known.get(aggregator.name) == fingerprint
            if change := changes.get(aggregator.reads) if is_known else "many":
                with connection.begin_nested():
                    refresh(connection, aggregator, event, event_id, afresh=change == "many")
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
    return fingerprint_of(
        aggregator.version,
        aggregator.sql,
        aggregator.ranked_by,
        aggregator.settings.model_dump_json(),
        event.model_dump_json(exclude={"name"}),
    )
