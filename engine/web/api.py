"""The JSON API and the tiles."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from pydantic import BaseModel, Field

from damagemap.models import Event
from damagemap.models.record import Text

from ..core import Engine
from ..queries import overview
from ..queries.evidence import PostDetails, photo_jpeg, post_details
from ..queries.filters import Filters
from ..queries.post_lists import Listing, Row, list_posts
from ..queries.reviews import Review, Signature, save_review
from ..queries.shaded_layers import (
    Fact,
    ShadedLayer,
    describe_shape,
    shaded_aggregator,
    shaded_layers,
)
from ..queries.streets import streets_tile
from ..queries.tiles import Tile, incidents_tile, reports_tile, shading_tile
from ..queries.timeline import Timeline, timeline
from ..util.errors import DamagemapError, NotFoundError
from .background import AdaptiveCache, Refresher

MVT = "application/vnd.mapbox-vector-tile"


@dataclass
class AppState:
    """What one running server shares between requests."""

    engine: Engine
    first_event: str | None
    street_tiles: str | None
    refresher: Refresher
    counts: AdaptiveCache = field(default_factory=AdaptiveCache)

    def ask(self, query: Callable[..., Any], *arguments: object) -> Any:
        with self.engine.database.connect() as connection:
            return query(connection, *arguments)

    def event(self, name: str) -> Event:
        try:
            return self.engine.event(name)
        except DamagemapError as error:
            raise NotFoundError(str(error)) from error


def _site(request: Request) -> AppState:
    return request.app.state.site


State = Annotated[AppState, Depends(_site)]
Filtered = Annotated[Filters, Query()]
Id = Annotated[int, Path(ge=0, lt=2**31)]
router = APIRouter(prefix="/api")


class Setup(BaseModel):
    events: list[str]
    event: str | None = Field(description="The one asked for, or else the one to show first.")
    timezone: str = "UTC"
    bounds: overview.Bounds | None = None
    hazards: dict[str, str] = Field(description="Each hazard's colour.")
    event_hazards: list[str] = []
    damage_types: list[str]
    shadings: list[ShadedLayer] = []
    street_tiles: str | None
    credits: list[str] = Field(description="Whom to credit for places and streets.")


class Status(overview.Counts):
    layers_at: datetime | None = Field(description="When the aggregate layers last changed.")
    layers_error: str | None


@router.get("/setup", tags=["event"])
def read_setup(site: State, event: Text | None = None) -> Setup:
    """The events, and what a map of one needs before its first tile."""
    names = [each.name for each in site.engine.events()]
    name = event or site.first_event or site.ask(overview.newest_event)
    setup = Setup(
        events=names,
        event=name,
        hazards=site.ask(overview.hazard_colours),
        damage_types=site.ask(overview.damage_type_names),
        street_tiles=site.street_tiles,
        credits=site.engine.credits(name),
    )
    if name is not None:
        chosen = site.event(name)
        setup.timezone = chosen.timezone.key
        setup.bounds = site.ask(overview.first_view, chosen)
        setup.event_hazards = list(chosen.hazards or setup.hazards)
        aggregators = site.engine.registry.aggregators
        setup.shadings = site.ask(shaded_layers, aggregators, name, setup.event_hazards)
    return setup


@router.get("/status", tags=["event"])
def read_status(site: State, event: Text) -> Status:
    """Counts and freshness. Asking also brings the layers up to date, in the background."""
    site.event(event)
    site.refresher.request(event)
    return Status(
        **site.counts.get(event, lambda: site.ask(overview.count_posts, event)).model_dump(),
        layers_at=site.ask(overview.layers_refreshed_at, event),
        layers_error=site.refresher.errors.get(event),
    )


@router.get("/timeline", tags=["event"])
def read_timeline(site: State, filters: Filtered) -> Timeline:
    """Reports over the whole event's time."""
    return site.ask(timeline, filters, site.event(filters.event or "").timezone)


@router.get("/places", tags=["event"])
def read_places(site: State, filters: Filtered) -> list[overview.CoarsePlace]:
    """Reports that are too coarse for a pin, by place."""
    return site.ask(overview.coarse_places, filters)


@router.get("/incidents", tags=["event"])
def read_incidents(
    site: State, event: Text, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[overview.Incident]:
    """The incidents with the most independent evidence."""
    return site.ask(overview.top_incidents, event, limit)


@router.get("/posts", tags=["posts"])
def read_posts(site: State, listing: Annotated[Listing, Query()]) -> list[Row]:
    """A page of a queue: calls for help first, then first-hand, severe and likely reports."""
    return site.ask(list_posts, listing)


@router.get("/posts/{post_id}", tags=["posts"])
def read_post(site: State, post_id: Id) -> PostDetails:
    """A post with its photos, evidence and review."""
    return site.ask(post_details, post_id)


@router.patch("/posts/{post_id}/review", tags=["posts"])
def change_review(site: State, post_id: Id, changes: Review) -> PostDetails:
    """Give or change a verdict. A hazard, severity or grade also confirms the report."""
    save_review(site.engine.database, post_id, changes, Signature())
    details = site.ask(post_details, post_id)
    site.refresher.request(details.event)
    return details


@router.get("/photos/{photo_id}.jpg", tags=["posts"], response_class=Response)
def read_photo(
    site: State,
    photo_id: Id,
    side: Annotated[int, Query(ge=32, le=2048)] = 900,
    overlay: Annotated[int | None, Query(ge=0, lt=2**63, description="A finding's id.")] = None,
) -> Response:
    """A photo, as JPEG."""
    jpeg = site.ask(photo_jpeg, site.engine.photo_store, photo_id, side, overlay)
    return Response(jpeg, media_type="image/jpeg")


def _tile(z: Annotated[int, Path(ge=0, le=22)], x: Id, y: Id) -> Tile:
    if max(x, y) >= 2**z:
        raise NotFoundError(f"There is no tile {z}/{x}/{y}.")
    return Tile(z, x, y)


AddressedTile = Annotated[Tile, Depends(_tile)]


@router.get("/streets/{z}/{x}/{y}.mvt", tags=["tiles"], response_class=Response)
def read_streets(site: State, tile: AddressedTile) -> Response:
    """A Mapbox vector tile of the streets in area packs."""
    return Response(site.ask(streets_tile, tile), media_type=MVT)


@router.get("/tiles/{layer}/{z}/{x}/{y}.mvt", tags=["tiles"], response_class=Response)
def read_tile(
    site: State,
    layer: Text,
    tile: AddressedTile,
    filters: Filtered,
) -> Response:
    """A Mapbox vector tile of `reports`, `incidents` or a shaded layer.

    Only `reports` follows the filters; the rest cover the whole event.
    """
    query = {"reports": reports_tile, "incidents": incidents_tile}.get(layer) or partial(
        shading_tile, layer=shaded_aggregator(site.engine.registry.aggregators, layer)
    )
    return Response(site.ask(query, tile, filters), media_type=MVT)


@router.get("/layers/{layer}/{shape_id}", tags=["tiles"])
def read_shape(site: State, layer: Text, shape_id: Id) -> list[Fact]:
    """One row of a shaded layer, with the meaning of each column."""
    return site.ask(
        describe_shape, shaded_aggregator(site.engine.registry.aggregators, layer), shape_id
    )
