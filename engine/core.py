"""The engine, as programs use it."""

# Each method imports what it needs, so that assessing a text never waits for SQLAlchemy.
from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from damagemap.models import Box, Event

from .layers import incidents
from .plugin.enabled import EnabledAnalyzer, enable_analyzers
from .plugin.registry import Registry
from .util.config import Config
from .util.errors import DamagemapError, PluginError, describe
from .util.progress import Progress, silent

if TYPE_CHECKING:
    import sqlalchemy

    from .ingest.store import Intake
    from .photos.store import PhotoStore
    from .pipeline.analyze import Work
    from .pipeline.assess import Assessment
    from .pipeline.steps import Pipeline
    from .pipeline.summary import Summary
    from .places.place_store import PlaceStore
    from .plugin.ingestors import Incoming


class Engine:
    """Holds the plugins and, from first use, the database.

    `plugins` are objects or modules with hook implementations, beside the installed ones.
    Keywords override fields of `Config`, such as `database_url` and `home`.
    """

    def __init__(
        self, config: Config | None = None, plugins: Iterable[object] = (), **overrides: Any
    ) -> None:
        try:
            self.config = Config(**(dict(config or {}) | overrides))
        except (ValidationError, ValueError) as error:
            raise DamagemapError(
                f"Check damagemap.toml and the DAMAGEMAP_ variables: {describe(error)}"
            ) from error
        self.registry = Registry(self.config, plugins, core=incidents)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. The embedded server keeps running."""
        if database := vars(self).pop("database", None):
            database.dispose()

    @cached_property
    def database(self) -> sqlalchemy.Engine:
        """Started, if it is the embedded one, and migrated."""
        from .db.connection import connect, database_url
        from .db.schema import upgrade

        database = connect(database_url(self.config))
        upgrade(database)
        return database

    @cached_property
    def photo_store(self) -> PhotoStore:
        from .photos.store import PhotoStore

        if (url := self.config.photo_store) is None:
            folder = self.config.home / "photos"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            url = str(folder)
        return PhotoStore(url, self.config.photo_store_limit)

    @property
    def place_store(self) -> PlaceStore:
        from .places.place_store import PlaceStore

        return PlaceStore(self.database, self.registry.place_sources.values())

    def run(
        self,
        inputs: Sequence[str | PathLike[str]] = (),
        *,
        event: str,
        box: Box | None = None,
        hazards: Sequence[str] | None = None,
        timezone: str | None = None,
        starts_at: datetime | None = None,
        ends_at: datetime | None = None,
        columns: Mapping[str, str] | None = None,
        analyzers: Sequence[str] = (),
        profile: str | None = None,
        offline: bool = False,
        workers: bool = False,
        progress: Progress = silent,
    ) -> Summary:
        """Ingest the inputs, analyze whatever is pending in the event, and aggregate."""
        from .ingest.inputs import read_inputs
        from .ingest.store import forget_rejected

        paths = [Path(each) for each in inputs]
        self.enabled_analyzers(analyzers, profile)
        if missing := [path for path in paths if not path.exists()]:
            raise DamagemapError(f"{missing[0]}: no such file or folder.")
        if not paths:
            self.event(event)
        saved = self.save_event(
            event, box=box, hazards=hazards, timezone=timezone, starts_at=starts_at, ends_at=ends_at
        )
        records = read_inputs(
            paths,
            self.registry.ingestors.values(),
            timezone=saved.timezone,
            columns=columns or {},
            allow_outside_files=self.config.allow_outside_files,
        )
        if paths:
            forget_rejected(self.database, saved)
        with closing(self.pipeline(saved, analyzers, profile, offline, workers)) as pipeline:
            return pipeline.run(records, self.aggregate, progress)

    def store(
        self,
        event: Event | str,
        records: Iterable[Incoming],
        progress: Progress = silent,
    ) -> Intake:
        """Store posts, each once, without analyzing them."""
        from .ingest.store import store

        intake = store(self.database, self._event(event), records, progress)
        if intake.deleted:
            self.photo_store.remove_discarded(self.database)
        return intake

    def analyze(
        self,
        event: Event | str,
        analyzers: Sequence[str] = (),
        profile: str | None = None,
        offline: bool = False,
        workers: bool = False,
        progress: Progress = silent,
    ) -> Work:
        """Finish the event's pending posts, here or by handing them to workers."""
        with closing(self.pipeline(event, analyzers, profile, offline, workers)) as pipeline:
            pipeline.process_pending(progress)
        return pipeline.work

    def pipeline(
        self,
        event: Event | str,
        analyzers: Sequence[str] = (),
        profile: str | None = None,
        offline: bool = False,
        workers: bool = False,
    ) -> Pipeline:
        """The steps of one pass over the event, each with what it needs."""
        from .photos.links import LinkResolver
        from .pipeline.steps import Pipeline
        from .places.locate import LocateStep

        event, enabled, dispatch = (
            self._event(event),
            self.enabled_analyzers(analyzers, profile),
            None,
        )
        if workers:
            from .pipeline.dispatch import dispatch_batches

            dispatch = partial(
                dispatch_batches, analyzers=analyzers, profile=profile, offline=offline
            )
        links = LinkResolver(
            self.database, self.photo_store, event, offline, self.config.allow_private_hosts
        )
        locate_step = LocateStep(self.database, event, self.registry.locators)
        return Pipeline(
            self.database, event, links, locate_step, self.place_store, enabled, dispatch
        )

    def aggregate(self, event: Event | str) -> list[PluginError]:
        """Bring the event's layers up to date, and give the faults of any aggregators."""
        from .db.connection import retry_on_disconnect
        from .layers.aggregate import aggregate

        event, aggregators = self._event(event), self.registry.aggregators.values()
        faults = retry_on_disconnect(self.place_store.name_posts)(event)
        return faults + retry_on_disconnect(aggregate)(self.database, event, aggregators)

    def assess(
        self,
        photos: Sequence[str | PathLike[str]] = (),
        text: str | None = None,
        analyzers: Sequence[str] = (),
        profile: str | None = None,
    ) -> list[Assessment]:
        """Findings for each photo and then the text. Needs no database."""
        from .pipeline.assess import assess

        return assess(
            self.enabled_analyzers(analyzers, profile), [Path(each) for each in photos], text
        )

    def enabled_analyzers(
        self, analyzers: Sequence[str] = (), profile: str | None = None
    ) -> list[EnabledAnalyzer]:
        """The analyzers that a run with these choices would use, in order."""
        chosen = self.registry.choose_analyzers(analyzers, profile)
        return enable_analyzers(chosen, chosen_by_user=bool(analyzers or profile))

    def sql(self, query: str, **parameters: Any) -> list[sqlalchemy.Row[Any]]:
        """Run and commit a statement. `:name` stands for the keyword of that name."""
        from .db.user_sql import query_rows

        with query_rows(self.database, query, parameters) as result:
            return list(result) if result.returns_rows else []

    def events(self) -> list[Event]:
        from .db.events import list_events

        with self.database.connect() as connection:
            return list_events(connection)

    def event(self, name: str) -> Event:
        from .db.events import load_event

        with self.database.connect() as connection:
            return load_event(connection, name)

    def credits(self, event: str | None = None) -> list[str]:
        """Whom to credit for the places and streets in this event's results, or in any event's."""
        from .queries.credits import data_credits

        with self.database.connect() as connection:
            return data_credits(connection, event, self.registry.place_sources.values())

    def save_event(self, name: str, **changes: Any) -> Event:
        """Create an event, or change the given fields of `Event`."""
        from .db.events import save_event, save_hazards
        from .db.transactions import write_transaction

        known = self.registry.hazards
        if unknown := [each for each in changes.get("hazards") or () if each not in known]:
            raise DamagemapError(f"No hazard is named {unknown[0]!r}. Hazards: {', '.join(known)}.")
        with write_transaction(self.database) as connection:
            save_hazards(connection, known.values())
            return save_event(connection, name, **changes)

    def retry_failed(self, event: Event | str) -> None:
        """Give the event's failed photo links and analyses a fresh set of attempts."""
        from .db.queue import reset_attempts

        reset_attempts(self.database, self._event(event))

    def purge(
        self,
        ids: Sequence[str] = (),
        *,
        source: str | None = None,
        author: str | None = None,
        event: str | None = None,
        before: datetime | None = None,
    ) -> int:
        """Remove for good the posts that meet all that is given, and count them."""
        from .ingest.purge import purge

        if event is not None:
            self.event(event)
        count = purge(self.database, ids, source, author, event, before)
        self.photo_store.remove_discarded(self.database)
        for each in self.events():
            if faults := self.aggregate(each):
                raise PluginError(
                    f"The posts are purged, but a layer still counts them: {faults[0]}"
                )
        return count

    def prepare(self, progress: Progress = silent) -> None:
        """Download and build everything, so that later runs need no network."""
        from .db.embedded import EmbeddedServer

        registry = self.registry
        kinds = (registry.analyzers, registry.locators, registry.ingestors, registry.aggregators)
        plugins = [each for kind in (*kinds, registry.place_sources) for each in kind.values()]
        if self.config.database_url is None:
            EmbeddedServer(self.config.home).start()
        for done, plugin in enumerate(plugins):
            progress("Preparing", done, len(plugins))
            try:
                plugin.prepare()
            except Exception as error:
                raise PluginError(f"{plugin.name} is not prepared: {describe(error)}") from error

    def _event(self, event: Event | str) -> Event:
        return self.event(event) if isinstance(event, str) else event
