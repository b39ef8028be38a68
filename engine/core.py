"""The engine, as programs use it."""

# Each method imports what it needs, so that assessing a text never waits for SQLAlchemy.
from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from damagemap.models import Box, Event

from .plugin.enabled import EnabledAnalyzer, enable_analyzers
from .plugin.registry import DEFAULT_PROFILE
from .util.errors import DamagemapError, PluginError, describe
from .util.progress import Progress, silent
from .workspace import Workspace

if TYPE_CHECKING:
    from .ingest.importer import Importer
    from .ingest.intake import Intake
    from .ingest.options import SheetOptions
    from .pipeline.analyze import Work
    from .pipeline.assess import Assessment
    from .pipeline.steps import Pipeline
    from .pipeline.summary import Summary


class Engine(Workspace):
    """Holds the plugins and, from first use, the database.

    `plugins` are objects or modules with hook implementations, beside the installed ones.
    Keywords override fields of `Config`, such as `database_url` and `home`.
    """

    def run(
        self,
        inputs: Any = (),
        *,
        event: str,
        box: Box | None = None,
        hazards: Sequence[str] | None = None,
        timezone: str | None = None,
        starts_at: datetime | None = None,
        ends_at: datetime | None = None,
        analyzers: Sequence[str] = (),
        profile: str | None = None,
        offline: bool = False,
        workers: bool = False,
        progress: Progress = silent,
        **sheet_options: Any,
    ) -> Summary:
        """Ingest the inputs, analyze whatever is pending in the event, and aggregate.

        `inputs` are paths or data frames, or one iterable of rows or of `Post` records.
        `sheet_options` are `columns`, `source`, `replace`, `trusted`, `keep` and `positions`.
        """
        from .db.events import drop_if_empty
        from .ingest.options import SheetOptions
        from .ingest.rows import as_inputs

        self.enabled_analyzers(analyzers, profile)
        options, given = SheetOptions.parse(sheet_options), as_inputs(inputs)
        if not given:
            self.event(event)
        is_new = all(each.name != event for each in self.events())
        saved = self.save_event(
            event, box=box, hazards=hazards, timezone=timezone, starts_at=starts_at, ends_at=ends_at
        )
        try:
            records = self.importer(saved, options).read(given)
            with closing(self.pipeline(saved, analyzers, profile, offline, workers)) as pipeline:
                summary = pipeline.run(records, self.aggregate, progress)
        finally:
            is_dropped = is_new and drop_if_empty(self.database, event)
        return replace(summary, is_event_kept=not is_dropped)

    def store(
        self, event: Event | str, records: Any, progress: Progress = silent, **sheet_options: Any
    ) -> Intake:
        """Store posts, each once, without analyzing them. It takes what `run` does."""
        from .ingest.options import SheetOptions
        from .ingest.rows import as_inputs
        from .ingest.store import store

        event = self._event(event)
        importer = self.importer(event, SheetOptions.parse(sheet_options))
        intake = store(self.database, event, importer.read(as_inputs(records)), progress)
        if intake.deleted or intake.changes:
            self.photo_store.remove_discarded(self.database)
        return intake

    def importer(self, event: Event, options: SheetOptions) -> Importer:
        from .ingest.importer import Importer

        ingestors, allow = self.registry.ingestors.values(), self.config.allow_outside_files
        return Importer(self.database, event, ingestors, options, allow)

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
        """The steps of one pass over the event, each with what it needs.

        The event remembers `analyzers` and `profile`, for when neither is given.
        """
        from .db.events import Choice, remember_choice
        from .photos.links import LinkResolver
        from .pipeline.steps import Pipeline
        from .places.locate import LocateStep

        event, dispatch = self._event(event), None
        self.enabled_analyzers(analyzers, profile)
        analyzers, profile = remember_choice(self.database, event.name, Choice(analyzers, profile))
        enabled = self.enabled_analyzers(analyzers, profile)
        if workers:
            from .pipeline.dispatch import dispatch_batches

            dispatch = partial(
                dispatch_batches, analyzers=analyzers, profile=profile, offline=offline
            )
        links = LinkResolver(
            self.database, self.photo_store, event, offline, self.config.allow_private_hosts
        )
        locate_step = LocateStep(self.database, event, self.registry.locators, offline)
        hazards = self.registry.hazards.values()
        return Pipeline(
            self.database, event, links, locate_step, self.place_store, enabled, hazards, dispatch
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
        text: str | Iterable[str] | None = None,
        analyzers: Sequence[str] = (),
        profile: str | None = None,
    ) -> list[Assessment]:
        """Findings for each photo and then each text. Needs no database."""
        from .pipeline.assess import assess

        paths = [photos] if isinstance(photos, str | PathLike) else photos
        texts = [] if text is None else [text] if isinstance(text, str) else list(text)
        return assess(self.enabled_analyzers(analyzers, profile), [*map(Path, paths)], texts)

    def enabled_analyzers(
        self, analyzers: Sequence[str] = (), profile: str | None = None
    ) -> list[EnabledAnalyzer]:
        """The analyzers that a run with these choices would use, in order."""
        chosen = self.registry.choose_analyzers(analyzers, profile)
        is_default = not analyzers and profile in (None, DEFAULT_PROFILE)
        return enable_analyzers(chosen, chosen_by_user=not is_default)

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
        author_of: str | None = None,
        event: str | None = None,
        before: datetime | None = None,
        confirm: Callable[[int], object] | None = None,
    ) -> int:
        """Remove for good the posts that meet all that is given, and count them.

        `confirm` is first given their number, and raises to keep them.
        """
        from .ingest.handles import look_up_handle
        from .ingest.purge import Purge
        from .layers.purge import purge_with_layers
        from .places.locate import LocateStep

        if event is not None:
            self.event(event)
        chosen = Purge(ids, source, author, event, before, author_of)
        failures = []
        if author:
            failures = look_up_handle(self.database, self.registry.feeds.values(), author, source)
        if confirm:
            with self.database.connect() as connection:
                found = chosen.count(connection)
            confirm(found)
        aggregators = self.registry.aggregators
        count, events, faults = purge_with_layers(self.database, chosen, aggregators.values())
        self._forget()
        for name in events:
            # The counts of place names hold words of the posts.
            LocateStep(self.database, self.event(name), self.registry.locators).update_statistics()
        if faults:
            raise PluginError(f"The posts are purged, but a layer still counts them: {faults[0]}")
        if failures:
            raise DamagemapError(
                f"Posts purged: {count:,}. Any that came without a handle remain: {failures[0]} "
                "Try again, or name one of them with --author-of."
            )
        return count

    def prepare(self, progress: Progress = silent) -> None:
        """Download and build everything, so that later runs need no network."""
        from .db import backups

        registry = self.registry
        kinds = (registry.analyzers, registry.locators, registry.ingestors, registry.aggregators)
        plugins = [each for kind in (*kinds, registry.place_sources) for each in kind.values()]
        backups.prepare(self.database)
        for done, plugin in enumerate(plugins):
            progress("Preparing", done, len(plugins))
            try:
                plugin.prepare()
            except Exception as error:
                raise PluginError(f"{plugin.name} is not prepared: {describe(error)}") from error
