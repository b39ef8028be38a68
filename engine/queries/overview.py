"""An event at a glance: where it is, its counts and its coarse places."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, select, text

from damagemap.models import METRES_PER_DEGREE, Event
from damagemap.models.tables import IS_PIN, damage_types, events

from ..db.counts import event_counts
from .filters import UNRESOLVED_CALL, Filters
from .post_lists import CIRCLE_KEY
from .rows import rows

Bounds = tuple[float, float, float, float]
MAX_PLACES = 2_000
NEWEST = text("""
    SELECT max(created_at) FROM damagemap.layer_posts
    WHERE event_id = (SELECT id FROM damagemap.events WHERE name = :event)
""")


class PostCounts(BaseModel):
    """Of the whole event."""

    posts: int
    pending: int = Field(description="Posts that are not analyzed yet.")
    failed: int = Field(description="Posts that could not be analyzed, and may show damage.")
    unread: int = Field(description="Posts in a language that no deciding analyzer reads.")
    rejected: int
    languages: list[str] = Field(description="Of the reports and the unread posts.")
    newest_post_at: datetime | None
    updated_at: datetime | None = Field(description="When any post's result last changed.")


class ReportCounts(BaseModel):
    """Of the reports that match the filters."""

    reports: int
    severe: int
    needs_help: int = Field(description="Calls for help that are not resolved.")
    pinned: int = Field(description="Reports located to a street or better.")
    coarse: int = Field(description="Reports located only to a neighbourhood, town or region.")
    unlocated: int
    unreviewed: int
    confirmed: int


class CoarsePlace(BaseModel):
    """Reports that are located only to one place."""

    key: str
    place_name: str | None
    longitude: float
    latitude: float
    radius_m: float
    reports: int
    needs_help: int


class FirstView(NamedTuple):
    bounds: Bounds | None
    is_mostly_coarse: bool


def count_posts(connection: Connection, event: str) -> PostCounts:
    counts = event_counts(connection, event)
    return PostCounts(
        posts=counts.posts,
        **{name: counts.statuses.get(name, 0) for name in ("pending", "failed", "unread")},
        rejected=counts.rejected,
        languages=counts.languages,
        newest_post_at=connection.scalar(NEWEST, {"event": event}),
        updated_at=counts.updated_at,
    )


def count_reports(connection: Connection, filters: Filters) -> ReportCounts:
    conditions = {
        "reports": "true",
        "severe": "severity = 'severe'",
        "needs_help": UNRESOLVED_CALL,
        "pinned": IS_PIN,
        "coarse": f"NOT {IS_PIN}",
        "unlocated": "location_precision IS NULL",
        "unreviewed": "review IS NULL",
        "confirmed": "review = 'confirmed'",
    }
    counts = (f"count(*) FILTER (WHERE {each}) AS {name}" for name, each in conditions.items())
    query = f"SELECT {', '.join(counts)} FROM damagemap.damage_reports WHERE {filters.where}"
    return ReportCounts(**rows(connection, query, **filters.values)[0])


def first_view(connection: Connection, event: Event) -> FirstView:
    """The event's box, or else where most of its reports are."""
    query = f"""
        SELECT ST_X(geom), ST_Y(geom), location_radius_m, {IS_PIN} FROM damagemap.damage_reports
        WHERE event = :event AND location_precision IS NOT NULL
        ORDER BY damagemap.urgency(flags, severity, probability) DESC, id DESC LIMIT 2000"""
    sample = connection.execute(text(query), {"event": event.name}).all()
    x, y, radius_m, is_pin = np.array(sample, float).reshape(-1, 4).T
    bounds = bounds_of_most(x, y, radius_m) if sample else None
    if box := event.box:
        bounds = box.west, box.south, box.west + box.width, box.north
    return FirstView(bounds, bool(2 * is_pin.sum() < len(sample)))


def bounds_of_most(x: np.ndarray, y: np.ndarray, radius_m: np.ndarray) -> Bounds:
    """Every feed has a few posts from far away, which must not shrink the storm to a speck."""
    # Measured from their mean direction, longitudes run on across the antimeridian.
    middle = np.angle(np.exp(1j * np.radians(x)).sum(), deg=True)
    x = middle + (x - middle + 180) % 360 - 180
    distances = np.hypot(x - np.median(x), y - np.median(y))
    near = distances <= 2 * np.quantile(distances, 0.8)
    margin = np.median(radius_m) / METRES_PER_DEGREE
    west, east = x[near].min() - margin, x[near].max() + margin
    return west, max(y[near].min() - margin, -90), east, min(y[near].max() + margin, 90)


def coarse_places(connection: Connection, filters: Filters) -> list[CoarsePlace]:
    """The places with most coarse reports, each once, whatever centres its reports were given."""
    query = f"""
        SELECT c.key, coalesce(p.name, c.place_name) AS place_name,
               coalesce(ST_X(p.geom), c.longitude) AS longitude,
               coalesce(ST_Y(p.geom), c.latitude) AS latitude,
               coalesce(p.radius_m, c.radius_m) AS radius_m, reports, needs_help
        FROM (
            SELECT {CIRCLE_KEY} AS key, min(place_name) AS place_name, sum(reports) AS reports,
                   min(ST_X(geom)) AS longitude, min(ST_Y(geom)) AS latitude,
                   max(location_radius_m) AS radius_m, sum(needs_help) AS needs_help
            FROM (
                -- Reports with one location have one key, so it is looked up once.
                SELECT min(id) AS id, geom, location_radius_m, place_name, count(*) AS reports,
                       count(*) FILTER (WHERE {UNRESOLVED_CALL}) AS needs_help
                FROM damagemap.damage_reports WHERE {filters.where} AND NOT {IS_PIN}
                GROUP BY geom, location_radius_m, place_name
            ) post
            GROUP BY 1 ORDER BY needs_help DESC, reports DESC, 1 LIMIT {MAX_PLACES}
        ) c LEFT JOIN damagemap.places p USING (key)
        ORDER BY needs_help DESC, reports DESC, key"""
    return [CoarsePlace(**row) for row in rows(connection, query, **filters.values)]


def hazard_colours(connection: Connection) -> dict[str, str]:
    """Colours come from plugins and end up in pages, so only plain hex ones pass."""
    query = """
        SELECT name, coalesce(substring(colour FROM '^#[0-9a-fA-F]{6}$'), '#7b3294') AS colour
        FROM damagemap.hazards ORDER BY name"""
    return {row["name"]: row["colour"] for row in rows(connection, query)}


def newest_event(connection: Connection) -> str | None:
    return connection.scalar(select(events.c.name).order_by(events.c.id.desc()).limit(1))


def damage_type_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(damage_types.c.name)))
