"""Purges posts and their share of the layers in one transaction, so a kill leaves neither half."""

from collections.abc import Iterable

import sqlalchemy

from ..db.events import list_events
from ..db.transactions import lock, run_verbatim
from ..ingest.purge import Purge
from ..plugin.aggregators import Aggregator
from ..util.errors import PluginError
from .aggregate import refresh_all
from .tables import create_layers


def purge_with_layers(
    database: sqlalchemy.Engine, purge: Purge, aggregators: Iterable[Aggregator]
) -> tuple[int, set[str], list[PluginError]]:
    """Gives the number of posts, their events, and the faults of any aggregators."""
    aggregators = list(aggregators)
    failures = create_layers(database, aggregators)
    sound = [each for each in aggregators if each.name not in failures]
    with database.begin() as connection:
        lock(connection, "layers")
        lock(connection)
        count, events = purge.apply(connection)
        for event in list_events(connection):
            failures |= refresh_all(connection, event, sound)
            run_verbatim(connection, "DISCARD TEMP")
    return count, events, list(failures.values())
