"""The API of an event as a whole, and the tiles."""

from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from damagemap.models.record import Text

from ..db.events import list_events
from ..queries import changes, overview, ranks
from ..queries.claims import Claim, current_claims, may_review
from ..queries.demo import is_invented
from ..queries.filters import Filters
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
from ..util.errors import NotFoundError
from ..util.hashing import fingerprint_of
from .state import Id, State

MVT = "application/vnd.mapbox-vector-tile"
Filtered = Annotated[Filters, Query()]
router = APIRouter(prefix="/api")


class Freshness(BaseModel):
    layers_at: datetime | None = Field(description="When the aggregate layers last changed.")
    layers_error: str | None


class Pulse(Freshness):
    revision: str = Field(description="Changes whenever the event's posts or reviews do.")
    events: list[str]
    claims: list[Claim] = Field(description="The posts that reviewers have open.")


class Status(overview.PostCounts, overview.ReportCounts, Freshness):
    """The counts of reports follow the filters, and those of posts are the whole event's."""


class Setup(BaseModel):
    events: list[str]
    event: str | None = Field(description="The one asked for, or else the one to show first.")
    database: str = Field(description="Tells this database from others that a browser has seen.")
    may_review: bool
    timezone: str = "UTC"
    bounds: overview.Bounds | None = None
    is_mostly_coarse: bool = False
    is_invented: bool = False
    hazards: dict[str, str] = Field(description="Each hazard's colour.")
    event_hazards: list[str] = []
    damage_types: list[str]
    analyzers: dict[str, str] = Field(description="What each does.")
    shadings: list[ShadedLayer] = []
    street_tiles: str | None
    credits: list[str] = Field(description="Whom to credit for places and streets.")
    pulse: Pulse | None = None


def _freshness(connection: Connection, site: State, event: str) -> Freshness:
    return Freshness(
        layers_at=changes.layers_refreshed_at(connection, event),
        layers_error=site.upkeep.errors.get(event),
    )


def _pulse(connection: Connection, site: State, event: str) -> Pulse:
    return Pulse(
        **dict(_freshness(connection, site, event)),
        revision=changes.revision(connection, event),
        events=[each.name for each in list_events(connection)],
        claims=current_claims(connection),
    )


@router.get("/setup", tags=["event"])
def read_setup(site: State, event: Text | None = None) -> Setup:
    """The events, and what a map of one needs before its first tile."""
    engine = site.engine
    names = [each.name for each in engine.events()]
    first = site.first_event if site.first_event in names else site.ask(overview.newest_event)
    name = event or first
    chosen = site.event(name) if name else None
    url = engine.database.url
    setup = Setup(
        events=names,
        event=name,
        database=fingerprint_of(url.host, url.port, url.database),
        may_review=site.ask(may_review),
        hazards=site.ask(overview.hazard_colours),
        damage_types=site.ask(overview.damage_type_names),
        analyzers={each.name: each.description for each in engine.registry.analyzers.values()},
        street_tiles=site.street_tiles,
        credits=engine.credits(name),
    )
    if chosen:
        setup.pulse = site.ask(_pulse, site, chosen.name)
        setup.is_invented = site.ask(is_invented, chosen.name)
        setup.timezone = chosen.timezone.key
        setup.bounds, setup.is_mostly_coarse = site.ask(overview.first_view, chosen)
        setup.event_hazards = list(chosen.hazards or setup.hazards)
        aggregators = engine.registry.aggregators
        setup.shadings = site.ask(shaded_layers, aggregators, chosen.name, setup.event_hazards)
    return setup


@router.get("/pulse", tags=["event"])
def read_pulse(site: State, event: Text) -> Pulse:
    """Whether anything has changed. Cheap enough to ask every second."""
    site.upkeep.note_viewed(site.event(event).name)
    return site.ask(_pulse, site, event)


@router.get("/status", tags=["event"])
def read_status(site: State, filters: Filtered) -> Status:
    """Counts and freshness."""
    event = site.check(filters).name
    site.upkeep.note_viewed(event)
    return Status(
        **dict(site.ask(overview.count_posts, event)),
        **dict(site.ask(overview.count_reports, filters)),
        **dict(site.ask(_freshness, site, event)),
    )


@router.get("/timeline", tags=["event"])
def read_timeline(site: State, filters: Filtered) -> Timeline:
    """Reports over the whole event's time."""
    return site.ask(timeline, filters, site.check(filters).timezone)


@router.get("/places", tags=["event"])
def read_places(site: State, filters: Filtered) -> list[overview.CoarsePlace]:
    """Reports that are too coarse for a pin, by place."""
    return site.ask_filtered(overview.coarse_places, filters)


@router.get("/damage-places", tags=["event"])
def read_ranked_places(
    site: State, ranking: Annotated[ranks.PlaceRanking, Query()]
) -> list[ranks.RankedPlace]:
    """Towns, counties and states, the worst first."""
    return site.ask_filtered(ranks.top_places, ranking)


@router.get("/incidents", tags=["event"])
def read_incidents(site: State, ranking: Annotated[ranks.Ranking, Query()]) -> list[ranks.Incident]:
    """Incidents, by rank."""
    return site.ask_filtered(ranks.top_incidents, ranking)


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
def read_tile(site: State, layer: Text, tile: AddressedTile, filters: Filtered) -> Response:
    """A Mapbox vector tile of `reports`, `incidents` or a shaded layer.

    A shaded layer covers the whole event, whatever the filters.
    """
    site.check(filters)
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
