"""Lists of posts, most urgent first: the review queues, and the reports at one spot."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from damagemap.models.geography import Latitude, Longitude
from damagemap.models.record import Text
from damagemap.models.tables import IS_NEAR_MISS, IS_PIN

from .filters import UNRESOLVED_CALL, Filters
from .rows import by_id, has_layer, rows

RowId = Annotated[int, Field(ge=0, lt=2**31)]
ReportQueue = Literal["all", "unreviewed", "needs_help", "unlocated", "unpinned", "confirmed"]
OtherQueue = Literal["near_misses", "unread", "rejected", "failed"]

ROW_COLUMNS = """
    id, created_at, left(text, 300) AS text, status, hazard, severity, probability, flags, review,
    help_status, place_name, locality, location_precision, photo_url IS NOT NULL AS has_photo,
    (SELECT photo_id FROM damagemap.outcomes WHERE post_id = post.id) AS photo_id"""
_URGENCY = "damagemap.urgency(flags, severity, probability)"
# The urgency says no more than the status, but finds them by the queue's index.
CALLS = f"{_URGENCY} >= 8 AND {UNRESOLVED_CALL}"
_REPORT_QUEUES: dict[str, str] = {
    "all": "true",
    "unreviewed": "review IS NULL",
    "needs_help": CALLS,
    "unlocated": "location_precision IS NULL",
    "unpinned": f"({IS_PIN}) IS NOT TRUE",
    "confirmed": "review = 'confirmed'",
}
_OTHER_QUEUES: dict[str, str] = {
    "near_misses": f"{IS_NEAR_MISS} AND review IS NULL",
    "unread": "status = 'unread'",
    "rejected": "post_id IN (SELECT post_id FROM damagemap.reviews WHERE verdict = 'rejected')",
    "failed": "status = 'failed'",
}
_OF_INCIDENT = """id = ANY ((
    SELECT string_to_array(report_ids, ',') FROM damagemap.incidents WHERE id = :incident
)::integer[])"""
_AT_SPOT = "geom && ST_Expand(ST_Point(:longitude, :latitude, 4326), :within_degrees)"
# The place whose circle a coarse report is in: the finest named one, or else its own.
CIRCLE_KEY = """(
    SELECT coalesce(neighbourhood_key, locality_key, county_key, state_key, ST_AsText(p.geom, 3))
    FROM damagemap.posts p WHERE p.id = post.id
)"""


class Listing(Filters):
    queue: ReportQueue | OtherQueue = Field(
        default="all",
        description="The last four hold no reports, and follow only time, place and language.",
    )
    incident: RowId | None = None
    circle: Text | None = Field(default=None, description="The `key` of one of `/api/places`.")
    longitude: Longitude | None = Field(default=None, description="With `latitude`: one spot.")
    latitude: Latitude | None = None
    within_degrees: float = Field(default=0, ge=0, le=360)
    radius_m: float | None = Field(default=None, description="A coarse report's; omit for pins.")
    after_urgency: float = Field(default=100, description="With `after_id`: the last row seen.")
    after_id: RowId = 0
    limit: int = Field(default=50, ge=1, le=1000)


class Row(BaseModel):
    id: int
    created_at: datetime | None
    text: str
    status: str
    hazard: str | None
    severity: str | None
    probability: float | None
    flags: str | None
    review: str | None
    help_status: str | None
    place_name: str | None
    locality: str | None
    location_precision: str | None
    has_photo: bool
    photo_id: int | None
    urgency: float = Field(description="Lists are in descending order of this, then of `id`.")


def list_posts(connection: Connection, listing: Listing) -> list[Row]:
    conditions = []
    if listing.incident is not None:
        conditions.append(_OF_INCIDENT if has_layer(connection, "incidents") else "false")
    if listing.circle is not None:
        conditions.append(f"NOT {IS_PIN} AND {CIRCLE_KEY} = :circle")
    if listing.longitude is not None or listing.latitude is not None:
        kind = IS_PIN if listing.radius_m is None else "location_radius_m = :radius_m"
        conditions += [_AT_SPOT, kind]
    if listing.queue in _REPORT_QUEUES:
        conditions += [_REPORT_QUEUES[listing.queue], listing.where]
        query = f"""
            SELECT {ROW_COLUMNS}, {_URGENCY} AS urgency FROM damagemap.damage_reports post
            WHERE {" AND ".join(conditions)} AND ({_URGENCY}, id) < (:after_urgency, :after_id)
            ORDER BY {_URGENCY} DESC, id DESC LIMIT :limit"""
    else:
        conditions.append(listing.for_any_post().where)
        query = f"""
            SELECT {ROW_COLUMNS}, urgency FROM (
                SELECT post_id, coalesce(probability, 0) AS urgency FROM damagemap.outcomes
                WHERE event_id = (SELECT id FROM damagemap.events WHERE name = :event)
                  AND {_OTHER_QUEUES[listing.queue]}
                  AND (coalesce(probability, 0), post_id) < (:after_urgency, :after_id)
                ORDER BY 2 DESC, 1 DESC OFFSET 0
            ) queued, LATERAL {by_id("post_results", "queued.post_id")} post
            WHERE {" AND ".join(conditions)} LIMIT :limit"""
    return [Row(**row) for row in rows(connection, query, **listing.values)]


def open_calls(connection: Connection, event: str) -> list[int]:
    """Calls for help that nobody has passed on or resolved, whatever the filters."""
    query = f"""
        SELECT id FROM damagemap.damage_reports
        WHERE event = :event AND {CALLS} AND help_status = 'open'
        ORDER BY {_URGENCY} DESC, id DESC"""
    return [row["id"] for row in rows(connection, query, event=event)]
