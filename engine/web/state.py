"""What one running server shares between requests."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from sqlalchemy import select

from damagemap.models import Event
from damagemap.models.tables import places

from ..core import Engine
from ..plugin.analyzers import Embedding, ImageAnalyzer
from ..queries import overview
from ..queries.filters import Filters
from ..util.errors import DamagemapError, NotFoundError, PluginError, describe, require_known
from .background import Upkeep


@dataclass
class AppState:
    engine: Engine
    first_event: str | None
    street_tiles: str | None
    upkeep: Upkeep
    _embedding: threading.Lock = field(default_factory=threading.Lock)

    def ask(self, query: Callable[..., Any], *arguments: object) -> Any:
        """In one snapshot, so that a post's `version` is that of the review beside it."""
        with self.engine.database.connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            return query(connection, *arguments)

    def event(self, name: str) -> Event:
        try:
            return self.engine.event(name)
        except DamagemapError as error:
            raise NotFoundError(str(error)) from error

    def check(self, filters: Filters) -> Event:
        """A misspelt name must not look like a quiet event."""
        event = self.event(filters.event or "")
        if filters.hazard:
            require_known("hazard", filters.hazard, [*self.ask(overview.hazard_colours), "unknown"])
        if filters.damage_type:
            require_known("damage type", filters.damage_type, self.ask(overview.damage_type_names))
        place = select(places.c.key).filter_by(key=filters.place)
        if filters.place and not self.ask(lambda connection: connection.scalar(place)):
            raise DamagemapError(f"There is no place with the key {filters.place!r}.")
        return event

    def ask_filtered(self, query: Callable[..., Any], filters: Filters) -> Any:
        self.check(filters)
        return self.ask(query, filters)

    def embed(self, description: str) -> Embedding:
        """By the first image analyzer that can. One at a time, so that its model loads once."""
        analyzers = self.engine.registry.analyzers.values()
        with self._embedding:
            for analyzer in (each for each in analyzers if isinstance(each, ImageAnalyzer)):
                try:
                    if embedding := analyzer.embed_description(description):
                        return embedding
                except Exception as error:
                    raise PluginError(f"Photos cannot be searched: {describe(error)}") from error
        raise PluginError("No installed analyzer can search photos by description.")


def _site(request: Request) -> AppState:
    return request.app.state.site


State = Annotated[AppState, Depends(_site)]
Id = Annotated[int, Path(ge=0, lt=2**31)]
