"""Lists of posts, most urgent first: the review queues, and the reports at one spot."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from damagemap.models.geography import Latitude, Longitude
from damagemap.models.tables import IS_PIN

from .filters import Filters
from .rows import has_layer, rows

RowId = Annotated[int, Field(ge=0, lt=2**31)]
Queue = Literal[
    "all", "unreviewed", "needs_help", "unlocated", "unpinned", "confirmed", "rejected", "failed"
]

_URGENCY = "damagemap.urgency(flags, severity, probability)"
_REPORTS = "damagemap.damage_reports WHERE"
_QUEUES: dict[Queue, str] = {
    "all": f"{_REPORTS} true",
    "unreviewed": f"{_REPORTS} review IS NULL",
    # The same as its flag, but found by the queue's index.
    "needs_help": f"{_REPORTS} {_URGENCY} >= 8",
    "unlocated": f"{_REPORTS} location_precision IS NULL",
    "unpinned": f"{_REPORTS} ({IS_PIN}) IS NOT TRUE",
    "confirmed": f"{_REPORTS} review = 'confirmed'",
    "rejected": """damagemap.post_results
        WHERE id IN (SELECT post_id FROM damagemap.reviews WHERE verdict = 'rejected')""",
    "failed": "damagemap.post_results WHERE status = 'failed'",
}
_OF_INCIDENT = """id = ANY ((
    SELECT string_to_array(report_ids, ',') FROM damagemap.incidents WHERE id = :incident
)::integer[])"""
_AT_SPOT = "geom && ST_Expand(ST_Point(:longitude, :latitude, 4326), :within_degrees)"


class Listing(Filters):
    queue: Queue = Field(default="all", description="`rejected` and `failed` ignore the filters.")
    incident: RowId | None = None
    longitude: Longitude | None = Field(default=None, description="With `latitude`: one spot.")
    latitude: Latitude | None = None
    within_degrees: float = Field(default=0, ge=0, le=360)
    radius_m: float | None = Field(default=None, description="A coarse place's; omit for pins.")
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
    flags: str | None
    review: str | None
    place_name: str | None
    location_precision: str | None
    has_photo: bool
    urgency: float


def list_posts(connection: Connection, listing: Listing) -> list[Row]:
    no_reports = listing.queue in ("rejected", "failed")
    conditions = [_QUEUES[listing.queue], "event = :event" if no_reports else listing.where]
    if listing.incident is not None:
        conditions.append(_OF_INCIDENT if has_layer(connection, "incidents") else "false")
    if listing.longitude is not None or listing.latitude is not None:
        kind = IS_PIN if listing.radius_m is None else "location_radius_m = :radius_m"
        conditions += [_AT_SPOT, kind]
    query = f"""
        SELECT id, created_at, left(text, 300) AS text, status, hazard, severity, flags, review,
               place_name, location_precision, photo_url IS NOT NULL AS has_photo,
               {_URGENCY} AS urgency
        FROM {" AND ".join(conditions)} AND ({_URGENCY}, id) < (:after_urgency, :after_id)
        ORDER BY {_URGENCY} DESC, id DESC LIMIT :limit"""
    return [Row(**row) for row in rows(connection, query, **listing.values)]
