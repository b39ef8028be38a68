"""Feeds bring posts from a live service."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from damagemap.models import Event

from ..util.errors import DamagemapError
from .base import Plugin
from .ingestors import Incoming

Cursor = Mapping[str, Any]


class FeedError(DamagemapError):
    """Ends a feed, since trying again would not help. Other errors are retried next round."""


class Budget(Protocol):
    """The paid reads that an event has left. It is kept in the database, across restarts."""

    def take(self, wanted: int, at_least: int = 1) -> int:
        """Reserve up to `wanted` reads before making them. Raises `FeedError` if too few remain."""

    def give_back(self, unused: int) -> None:
        """Return reserved reads that were not made."""


@dataclass(frozen=True)
class Search:
    query: str
    event: Event
    since: datetime
    """How far back to go when there is no cursor yet."""
    budget: Budget
    once: bool = False
    """Whether to stop when caught up, even for a stream."""


@dataclass(frozen=True)
class Page:
    """Records, and the cursor that comes after them. The engine stores both or neither."""

    records: Sequence[Incoming]
    cursor: Cursor
    """Any JSON that lets `pages` go on from here. It must hold no key."""


class Feed(Plugin, ABC):
    """A client of one service. Set `name`, and write `pages`."""

    source: str = ""
    """The `source` of the feed's posts, if it can tell which of them were `deleted`."""

    def check(self, search: Search) -> None:
        """Raise `FeedError` if a key is missing or the query cannot work."""

    @abstractmethod
    def pages(self, search: Search, cursor: Cursor) -> Iterable[Page]:
        """Everything after the cursor, which at first is empty. Called again each round.

        Overlap is harmless, since a post is stored once. A stream yields empty pages when quiet.
        """

    def account_of(self, handle: str) -> str | None:
        """For a purge: the `author` that a handle's posts have, if they came without the handle."""
        return None

    def deleted(self, source_ids: Sequence[str], cursor: Cursor) -> Iterable[str]:
        """Those that the service confirms are gone. Ask about as many of the first as it allows."""
        return ()
