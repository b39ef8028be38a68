"""Keeps slow work off the path of a request."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy.exc import SQLAlchemyError

from ..core import Engine
from ..queries.changes import events_with_stale_layers
from ..queries.search import index_batch
from ..util.errors import describe

POLL_SECONDS = 1
log = logging.getLogger(__name__)


class Upkeep:
    """Refreshes the layers after any change, whoever made it, and indexes viewed events' texts."""

    def __init__(self, engine: Engine) -> None:
        self.errors: dict[str, str | None] = {}
        self._engine = engine
        self._viewed: dict[str, None] = {}
        self._closing = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=(work,), daemon=True)
            for work in (self._refresh_layers, self._index_texts)
        ]

    def __enter__(self) -> "Upkeep":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()
        # The last verdict must reach the layers.
        self._attempt(self._refresh_layers)

    def note_viewed(self, event: str) -> None:
        self._viewed[event] = None

    def _repeat(self, work: Callable[[], bool]) -> None:
        while not self._closing.is_set():
            started = time.monotonic()
            has_more = self._attempt(work)
            # Resting as long as it worked leaves a laptop's cores to the map and to `run`.
            took = time.monotonic() - started
            self._closing.wait(took if has_more else max(took, POLL_SECONDS))

    def _attempt(self, work: Callable[[], bool]) -> bool:
        try:
            return work()
        except SQLAlchemyError as error:  # The page reports a database that is away.
            log.debug("Upkeep waits for the database: %s", describe(error))
            return False

    def _index_texts(self) -> bool:
        return any(index_batch(self._engine.database, event) for event in list(self._viewed))

    def _refresh_layers(self) -> bool:
        with self._engine.database.connect() as connection:
            stale = events_with_stale_layers(connection)
        # A plugin may be new, so each event is refreshed once when it is first viewed.
        unseen = [event for event in list(self._viewed) if event not in self.errors]
        for event in dict.fromkeys(unseen + stale):
            self._refresh(event)
        return False

    def _refresh(self, event: str) -> None:
        faults: list[Exception] = []
        try:
            faults += self._engine.aggregate(event)
        except Exception as error:  # Whatever it was, the map says so.
            faults.append(error)
        message = "; ".join(map(describe, faults)) or None
        if message and message != self.errors.get(event):
            log.warning("The layers of %s were not refreshed: %s", event, message)
        self.errors[event] = message
