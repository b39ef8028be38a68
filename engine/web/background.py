"""Keeps slow work off the path of a request."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..util.errors import describe

Result = TypeVar("Result")
SLOW_SECONDS = 0.5
log = logging.getLogger(__name__)


class Refresher:
    """Runs `aggregate` for the events that ask, one at a time, folding repeated requests."""

    def __init__(self, aggregate: Callable[[str], Sequence[Exception]]) -> None:
        self.errors: dict[str, str | None] = {}
        self._aggregate = aggregate
        self._waiting: dict[str, None] = {}
        self._changed = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._work, name="aggregate", daemon=True)

    def __enter__(self) -> "Refresher":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Finish what was asked for, so that the last verdict reaches the layers."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def request(self, event: str) -> None:
        with self._changed:
            self._waiting[event] = None
            self._changed.notify()

    def _work(self) -> None:
        while event := self._next():
            started = time.monotonic()
            self._refresh(event)
            # Resting as long as it worked leaves a laptop's cores to the map and to `run`.
            with self._changed:
                self._changed.wait_for(lambda: self._closing, time.monotonic() - started)

    def _next(self) -> str | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            event = next(iter(self._waiting), None)
            if event:
                del self._waiting[event]
            return event

    def _refresh(self, event: str) -> None:
        try:
            faults = self._aggregate(event)
        except Exception as error:  # Whatever it was, the map says so and tries again later.
            faults = [error]
        message = "; ".join(map(describe, faults)) or None
        if message and message != self.errors.get(event):
            log.warning("The layers of %s were not refreshed: %s", event, message)
        self.errors[event] = message


class AdaptiveCache:
    """Reuses a slow answer for ten times as long as it took. Quick ones are always fresh."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, Any]] = {}
        self._one_at_a_time = threading.Lock()

    def get(self, key: str, compute: Callable[[], Result]) -> Result:
        with self._one_at_a_time:
            started = time.monotonic()
            self._kept = {name: kept for name, kept in self._kept.items() if kept[0] > started}
            if key in self._kept:
                return self._kept[key][1]
            answer = compute()
            took = time.monotonic() - started
            if took > SLOW_SECONDS:
                self._kept[key] = started + 11 * took, answer
            return answer
