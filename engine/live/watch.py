"""Keeps an event current from live feeds and folders."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from math import inf
from os import PathLike
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event as Signal
from threading import Thread
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from damagemap.models.tables import events, layer_changes

from ..core import Engine
from ..ingest.intake import Intake
from ..ingest.options import SheetOptions
from ..photos.backoff import LinkBackoff
from ..pipeline.summary import Summary
from ..plugin.feeds import Feed, FeedError
from ..util.errors import DamagemapError, PluginError, describe
from ..util.progress import silent
from .feeds import FollowedFeed
from .folders import LONGEST_WAIT_S, FollowedFolder

DEFAULT_BUDGET = 1000
DEFAULT_INTERVAL_S = 60
# A stream brings posts one by one, and they are analyzed in batches of this long.
BATCH_WINDOW_S = 2
IDLE_CHECK_S = 5

Source = FollowedFeed | FollowedFolder


@dataclass(frozen=True)
class Update:
    """What a watch has done since its last update."""

    intake: Intake
    problems: list[str]
    """Sources that failed or stopped, and why."""
    summary: Summary
    """The event as it now stands, with the intake of the whole watch."""


@dataclass(frozen=True)
class _Ended:
    problem: str | None = None


News = Intake | str | _Ended


def watch(
    engine: Engine,
    event: str,
    *,
    feeds: Sequence[tuple[str, str]] = (),
    folders: Sequence[str | PathLike[str]] = (),
    since: datetime | None = None,
    budget: int = DEFAULT_BUDGET,
    interval_s: float = DEFAULT_INTERVAL_S,
    once: bool = False,
    analyzers: Sequence[str] = (),
    profile: str | None = None,
    offline: bool = False,
    **sheet_options: Any,
) -> Generator[Update, None, None]:
    """Collect, analyze and aggregate, with an update after each change, until closed.

    `feeds` pairs a feed's name with a query. `budget` is the event's paid reads over all watches.
    With `once`, it ends when every source has caught up. `sheet_options` are those of `Engine.run`.
    """
    if not (feeds or folders):
        raise DamagemapError("Give a folder to watch, or a feed, such as --feed mastodon=harvey.")
    engine.enabled_analyzers(analyzers, profile)
    saved, options = engine.event(event), SheetOptions.parse(sheet_options)
    sources: list[Source] = [
        FollowedFeed(
            engine.database,
            saved,
            _feed_named(engine, name),
            query,
            since=since,
            budget=budget,
            once=once,
        )
        for name, query in dict.fromkeys(feeds)
    ]
    sources += [FollowedFolder(engine, saved, Path(folder), options, once) for folder in folders]

    total, backoff = Intake(), LinkBackoff()
    links = summary = None
    with _Collectors(sources, interval_s, once) as collectors:
        for news in collectors.batches():
            intake, problems = news or (Intake(), [])
            total += intake
            has_changed = intake.read or intake.deleted or intake.withdrawn
            if backoff.release_due() or has_changed or not summary or _layers_lag(engine, event):
                with closing(engine.pipeline(event, analyzers, profile, offline)) as pipeline:
                    pipeline.links.resume(links, backoff)
                    links, summary = (
                        pipeline.links,
                        pipeline.finish(total, engine.aggregate, silent),
                    )
            elif not news:
                continue
            yield Update(intake, problems, replace(summary, intake=total))


def _layers_lag(engine: Engine, event: str) -> bool:
    """Whether posts have changed outside the watch, as by a review made in a GIS."""
    noted = select(layer_changes.c.event_id).join(events, events.c.id == layer_changes.c.event_id)
    with suppress(OperationalError), engine.database.connect() as connection:
        return connection.scalar(noted.where(events.c.name == event).limit(1)) is not None
    return False


def _feed_named(engine: Engine, name: str) -> Feed:
    feeds = engine.registry.feeds
    if name not in feeds:
        raise PluginError(f"No feed is named {name!r}. Choose from {', '.join(feeds)}.")
    return feeds[name]


class _Collectors:
    """A thread for each source, so that a rate limit or a long analysis holds up no other."""

    def __init__(self, sources: Sequence[Source], interval_s: float, once: bool) -> None:
        self._interval_s, self._once = interval_s, once
        self._stop = Signal()
        # Each with how long it may wait for more to join it.
        self._news: SimpleQueue[tuple[News, float]] = SimpleQueue()
        self._running = len(sources)
        self._threads = [Thread(target=self._follow, args=[each], daemon=True) for each in sources]

    def __enter__(self) -> "_Collectors":
        # Even with nothing new, posts left pending by an earlier watch are to be finished.
        self._news.put((Intake(), BATCH_WINDOW_S))
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        # One that is waiting on its service ends when it wakes.
        for thread in self._threads:
            thread.join(timeout=1)

    def batches(self) -> Iterator[tuple[Intake, list[str]] | None]:
        """What arrived, or None after a quiet while, until every source has ended."""
        while self._running:
            intake, problems = Intake(), []
            for news in (gathered := list(self._gather())):
                if isinstance(news, Intake):
                    intake += news
                elif problem := news if isinstance(news, str) else news.problem:
                    problems.append(problem)
            yield (intake, problems) if gathered else None

    def _gather(self) -> Iterator[News]:
        deadline = inf
        while self._running:
            try:
                wait_s = min(IDLE_CHECK_S if deadline == inf else inf, deadline - time.monotonic())
                news, window_s = self._news.get(timeout=max(0, wait_s))
            except Empty:
                return
            deadline = min(deadline, time.monotonic() + window_s)
            self._running -= isinstance(news, _Ended)
            yield news

    def _follow(self, source: Source) -> None:
        ending = _Ended()
        try:
            wait_s = self._round(source)
            while not (self._once or self._stop.wait(min(wait_s, self._interval_s))):
                wait_s = self._round(source)
        except FeedError as error:
            ending = _Ended(f"{source} stopped: {error}")
        finally:
            self._news.put((ending, BATCH_WINDOW_S))

    def _round(self, source: Source) -> float:
        """Gives the most seconds to wait before the next."""
        window_s = 0 if isinstance(source, FollowedFolder) and not self._once else BATCH_WINDOW_S
        try:
            for intake in source.round():
                if intake.read or intake.deleted or intake.gone or intake.sheets:
                    self._news.put((intake, window_s))
                if self._stop.is_set():
                    break
        except FeedError:
            raise
        except Exception as error:
            problem = f"{source} failed, and will resume from there: {describe(error)}"
            self._news.put((problem, window_s))
            return LONGEST_WAIT_S if isinstance(source, FollowedFolder) else inf
        return source.wait_s if isinstance(source, FollowedFolder) else inf
