"""An event at a glance: where it is, its counts, its coarse places and its incidents."""

from datetime import datetime

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, select, text

from damagemap.models import Event
from damagemap.models.tables import IS_PIN, damage_types, events

from .filters import NEEDS_HELP, Filters
from .rows import has_layer, rows

Bounds = tuple[float, float, float, float]
MAX_PLACES = 2_000
METRES_PER_DEGREE = 111_320


class Counts(BaseModel):
    posts: int
    pending: int = Field(description="Posts that are not analyzed yet.")
    failed: int = Field(description="Posts that could not be analyzed, and may show damage.")
    reports: int
    severe: int
    needs_help: int
    pinned: int = Field(description="Reports located to a street or better.")
    coarse: int = Field(description="Reports located only to a neighbourhood, town or region.")
    unlocated: int
    unreviewed: int
    confirmed: int
    rejected: int
    newest_post_at: datetime | None
    updated_at: datetime | None = Field(description="When any post's result last changed.")


class CoarsePlace(BaseModel):
    """Reports that are somewhere in one circle."""

    place_name: str | None
    longitude: float
    latitude: float
    radius_m: float
    reports: int


class Incident(BaseModel):
    id: int
    rank: int
    reports: int
    witnesses: int
    confirmed: int
    needs_help: int
    hazard: str | None
    severity: str | None
    damage_types: str | None
    place_name: str | None
    first_at: datetime | None
    last_at: datetime | None
    longitude: float
    latitude: float
    radius_m: float
    top_report_id: int
    text: str = Field(description="Of its best report.")


def count_posts(connection: Connection, event: str) -> Counts:
    def reports(condition: str) -> str:
        return f"count(*) FILTER (WHERE status = 'damage' AND {condition})"

    query = f"""
        SELECT count(*) AS posts,
               count(*) FILTER (WHERE coalesce(status, 'pending') = 'pending') AS pending,
               count(*) FILTER (WHERE status = 'failed') AS failed,
               count(*) FILTER (WHERE review = 'rejected') AS rejected,
               {reports("true")} AS reports,
               {reports("severity = 'severe'")} AS severe,
               {reports(NEEDS_HELP)} AS needs_help,
               {reports(IS_PIN)} AS pinned,
               {reports(f"NOT {IS_PIN}")} AS coarse,
               {reports("location_precision IS NULL")} AS unlocated,
               {reports("review IS NULL")} AS unreviewed,
               {reports("review = 'confirmed'")} AS confirmed,
               max(created_at) AS newest_post_at, max(merged_at) AS updated_at
        FROM damagemap.posts p LEFT JOIN damagemap.outcomes o ON o.post_id = p.id
        WHERE event = :event"""
    return Counts(**rows(connection, query, event=event)[0])


def first_view(connection: Connection, event: Event) -> Bounds | None:
    """The event's box, or else where most of its reports are."""
    if box := event.box:
        return box.west, box.south, box.east + (360 if box.west > box.east else 0), box.north
    query = """
        SELECT ST_X(geom), ST_Y(geom), location_radius_m FROM damagemap.damage_reports
        WHERE event = :event AND location_precision IS NOT NULL
        ORDER BY damagemap.urgency(flags, severity, probability) DESC, id DESC LIMIT 2000"""
    sample = connection.execute(text(query), {"event": event.name}).all()
    return bounds_of_most(*np.array(sample, float).T) if sample else None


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
    """The places with most reports. A photo counts once in each, however often it was posted."""
    query = f"""
        SELECT min(place_name) AS place_name, ST_X(geom) AS longitude, ST_Y(geom) AS latitude,
               location_radius_m AS radius_m,
               count(DISTINCT copy_group) + count(*) FILTER (WHERE copy_group IS NULL) AS reports
        FROM damagemap.damage_reports WHERE {filters.where} AND NOT {IS_PIN}
        GROUP BY 2, 3, 4 ORDER BY reports DESC, 4, 2, 3 LIMIT {MAX_PLACES}"""
    return [CoarsePlace(**row) for row in rows(connection, query, **filters.values)]


def top_incidents(connection: Connection, event: str, limit: int) -> list[Incident]:
    if not has_layer(connection, "incidents"):
        return []
    query = """
        SELECT i.*, ST_X(i.geom) AS longitude, ST_Y(i.geom) AS latitude, r.text
        FROM damagemap.incidents i JOIN damagemap.damage_reports r ON r.id = i.top_report_id
        WHERE i.event = :event ORDER BY i.rank LIMIT :limit"""
    return [Incident(**row) for row in rows(connection, query, event=event, limit=limit)]


def hazard_colours(connection: Connection) -> dict[str, str]:
    """Colours come from plugins and end up in pages, so only plain hex ones pass."""
    query = """
        SELECT name, coalesce(substring(colour FROM '^#[0-9a-fA-F]{6}$'), '#7b3294') AS colour
        FROM damagemap.hazards ORDER BY name"""
    return {row["name"]: row["colour"] for row in rows(connection, query)}


def layers_refreshed_at(connection: Connection, event: str) -> datetime | None:
    query = """
        SELECT max(refreshed_at) AS at
        FROM damagemap.layer_states s JOIN damagemap.events e ON e.id = s.event_id
        WHERE e.name = :event"""
    return rows(connection, query, event=event)[0]["at"]


def newest_event(connection: Connection) -> str | None:
    return connection.scalar(select(events.c.name).order_by(events.c.id.desc()).limit(1))


def damage_type_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(damage_types.c.name)))
