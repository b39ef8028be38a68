"""What an engine holds: its settings, plugins, database, photo store and events."""

# Each method imports what it needs, so that assessing a text never waits for SQLAlchemy.
from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from damagemap.models import Event

from .layers import incidents
from .plugin.registry import Registry
from .util.config import Config
from .util.errors import DamagemapError, describe

if TYPE_CHECKING:
    import sqlalchemy

    from .photos.store import PhotoStore
    from .places.place_store import PlaceStore


class Workspace:
    """The part of `Engine` that runs no step."""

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

    def sql(self, query: str, **parameters: Any) -> list[sqlalchemy.Row[*tuple[Any, ...]]]:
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

    def rename_event(self, name: str, new_name: str) -> Event:
        from .db.events import exclusive_event, rename_event

        with exclusive_event(self.database, name) as connection:
            return rename_event(connection, name, new_name)

    def delete_event(self, name: str) -> int:
        """Remove an event and count its posts. Unlike `purge`, it bars none from a later import."""
        from .db.events import exclusive_event
        from .ingest.purge import delete_event

        with exclusive_event(self.database, name) as connection:
            count = delete_event(connection, name)
        self._forget()
        return count

    def _forget(self) -> None:
        """Remove what is kept outside the database of posts that are gone."""
        self.photo_store.remove_discarded(self.database)
        for plugin in (*self.registry.locators.values(), *self.registry.analyzers.values()):
            plugin.forget()

    def _event(self, event: Event | str) -> Event:
        return self.event(event) if isinstance(event, str) else event
