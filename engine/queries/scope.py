"""The period and area that a report or an export covers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Self

from psycopg.errors import NoDataFound, RaiseException, TooManyRows
from sqlalchemy import Connection, RowMapping
from sqlalchemy.exc import DBAPIError

from damagemap.models import Event

from ..layers.scope import function_name, narrowed
from ..places.area_names import find_place
from ..plugin.places import PlaceSource
from ..util.errors import DamagemapError
from ..util.periods import Time, read_time
from .rows import rows

_AREA = """
    SELECT title, keys AS area_keys, CAST(outline AS text) AS outline, widest_m,
           (SELECT id FROM damagemap.events WHERE name = :event) AS event_id
    FROM damagemap.find_area(:event, :area)"""


@dataclass(frozen=True)
class Scope:
    event: Event
    since: datetime | None
    until: datetime | None
    area: str | None
    """As the layers' SQL functions take it."""
    found: Mapping[Any, Any]
    """What the database makes of the area."""

    @property
    def is_whole(self) -> bool:
        return not (self.since or self.until or self.area)

    @property
    def values(self) -> dict[str, Any]:
        period = {"since": self.since, "until": self.until}
        return {"event": self.event.name, "area": self.area, **period, **self.found}

    def everywhere(self) -> Self:
        nowhere = dict.fromkeys(("title", "area_keys", "outline", "widest_m"))
        return replace(self, area=None, found={**self.found, **nowhere})

    def rows(self, connection: Connection, query: str, **values: Any) -> list[RowMapping]:
        """Run a query whose posts and reports are only those in scope."""
        return rows(connection, narrowed(query), **self.values, **values)

    def layer(self, name: str, suffix: str = "") -> str:
        """A layer's rows, for a FROM clause. The parameters are `values`, with a suffix."""
        if self.is_whole:
            return f'(SELECT * FROM damagemap."{name}" WHERE event = :event{suffix})'
        arguments = ", ".join(f":{each}{suffix}" for each in ("event", "since", "until", "area"))
        return f'(SELECT * FROM damagemap."{function_name(name)}"({arguments}))'


def resolve_scope(
    connection: Connection,
    event: Event,
    since: Time | str | None,
    until: Time | str | None,
    area: str | None,
    sources: Iterable[PlaceSource],
) -> Scope:
    """A span for `since` counts back from `until`, if there is one."""
    since, until = read_time(since), read_time(until)
    end = ago(connection, event, until) if isinstance(until, timedelta) else event.zoned(until)
    if isinstance(since, timedelta):
        since = (
            end - since if end and isinstance(until, datetime) else ago(connection, event, since)
        )
    start = event.zoned(since)
    if start and end and start >= end:
        raise DamagemapError(f"--since ({start}) must be before --until ({end}).")
    found = _find_area(connection, event, area)
    if area is not None and found is None:
        # The sources know more spellings, and which of several namesakes is meant.
        place = find_place(sources, area, event.box)
        if not (found := _find_area(connection, event, area := place.key)):
            raise DamagemapError(f"No post of {event.name} lies in or near {place.label}.")
    assert found
    return Scope(event, start, end, area, found)


def ago(connection: Connection, event: Event, span: timedelta) -> datetime:
    query = "SELECT damagemap.ago(:event, :span) AS at"
    return rows(connection, query, event=event.name, span=span)[0]["at"]


def _find_area(connection: Connection, event: Event, area: str | None) -> RowMapping | None:
    try:
        with connection.begin_nested():
            return rows(connection, _AREA, event=event.name, area=area)[0]
    except DBAPIError as error:
        if isinstance(error.orig, RaiseException):
            raise DamagemapError(str(error.orig.diag.message_primary)) from None
        if isinstance(error.orig, NoDataFound | TooManyRows):
            return None
        raise
