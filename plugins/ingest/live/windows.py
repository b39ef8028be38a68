"""Reads a service one closed span of time after another, so that a restart leaves no gap."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from pydantic import NonNegativeFloat

from damagemap.engine import Feed, Page, Settings
from damagemap.engine.plugin import Cursor, Incoming, Search

from .service import Service


class ServiceSettings(Settings):
    url: str | None = None
    """Where the service is, if not at its usual address."""
    pause_s: NonNegativeFloat = 1
    """The least time between calls."""


@dataclass(frozen=True)
class Window:
    since: datetime
    until: datetime
    position: Any = None
    """How far the span has been read, in the service's own terms. None at its start."""


class WindowedFeed(Feed):
    title: str
    usual_url: str
    settings: ServiceSettings = ServiceSettings()
    lag = timedelta(0)
    """How long a post takes to become searchable. A window ends that long ago."""
    overlap = timedelta(0)
    """How far each window reaches into the last, for posts that arrive with an earlier time."""

    @cached_property
    def service(self) -> Service:
        return Service(self.title, self.settings.url or self.usual_url, self.settings.pause_s)

    @abstractmethod
    def page(self, search: Search, window: Window) -> tuple[Sequence[Incoming], Any]:
        """The records at the window's position, and the next position or None."""

    def pages(self, search: Search, cursor: Cursor) -> Iterator[Page]:
        since = datetime.fromisoformat(cursor["since"]) if cursor else search.since
        if "until" in cursor:
            window = Window(since, datetime.fromisoformat(cursor["until"]), cursor["position"])
            yield from self._read(search, window)
            since = self._after(search, window)
        now = datetime.now(UTC) - self.lag
        until = min(now, search.event.ends_at or now).replace(microsecond=0)
        if since < until:
            yield from self._read(search, Window(since, until))

    def _read(self, search: Search, window: Window) -> Iterator[Page]:
        span = {"since": window.since.isoformat(), "until": window.until.isoformat()}
        while True:
            records, position = self.page(search, window)
            # A service that repeats its position would otherwise be asked for ever.
            if position is None or position == window.position:
                yield Page(records, {"since": self._after(search, window).isoformat()})
                return
            yield Page(records, span | {"position": position})
            window = replace(window, position=position)

    def _after(self, search: Search, window: Window) -> datetime:
        return max(window.until - self.overlap, search.since)


def timestamp(moment: datetime, timespec: str = "seconds") -> str:
    return moment.astimezone(UTC).isoformat(timespec=timespec).replace("+00:00", "Z")
