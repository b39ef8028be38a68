"""Everything that is known about one post."""

import json
from datetime import datetime
from io import BytesIO

from pydantic import BaseModel, Field, JsonValue
from sqlalchemy import Connection

from ..photos.decode import decode
from ..photos.overlay import overlay
from ..photos.store import PhotoStore
from ..util.errors import NotFoundError, PhotoError
from ..util.links import split_frame
from .reviews import Change, Review, current_review, history_of
from .rows import rows


class ShownFinding(BaseModel):
    """One analyzer's finding."""

    id: int
    photo_id: int | None = Field(description="Null for a finding in the text.")
    analyzer: str
    version: str
    weights_hash: str | None
    decides: bool = Field(description="Otherwise it only adds evidence.")
    hazard: str | None
    damage_type: str | None
    severity: str | None
    probability: float | None
    dav: float | None
    evidence: dict[str, JsonValue]
    has_overlay: bool


class PostPhoto(BaseModel):
    id: int | None = Field(description="Null until the photo is fetched.")
    evicted: bool | None
    error: str | None
    frame_s: float | None = Field(description="For a video's frame, its time in the video.")
    taken_at: datetime | None
    first_seen_at: datetime | None
    copies: int = Field(description="The event's posts that carry it or a near copy.")


class PostDetails(BaseModel):
    id: int
    event: str
    source: str
    source_id: str
    created_at: datetime | None
    text: str
    url: str | None
    status: str
    hazard: str | None
    severity: str | None
    damage_types: str | None
    probability: float | None
    dav: float | None
    flags: str | None
    help_status: str | None
    language: str | None
    water_depth_m: float | None
    fema_grade: str | None
    place_name: str | None
    locality: str | None
    county: str | None
    state: str | None
    country: str | None
    unplaced_address: str | None
    trusted: bool = Field(description="Whether it is field data.")
    kept: dict[str, JsonValue] | None = Field(description="The cells that `--keep` named.")
    location_method: str | None
    location_precision: str | None
    location_radius_m: float | None
    longitude: float | None
    latitude: float | None
    review: Review
    version: int = Field(description="Of the review: the id of its latest change, or 0.")
    history: list[Change]
    photos: list[PostPhoto] = Field(description="The one that best shows damage is first.")
    findings: list[ShownFinding]
    failures: list[str]


_POST = """
    SELECT *, ST_X(located) AS longitude, ST_Y(located) AS latitude,
           (SELECT trusted FROM damagemap.posts WHERE id = :id) IS TRUE AS trusted
    FROM damagemap.post_results
    LEFT JOIN LATERAL (SELECT geom AS located) l ON location_precision IS NOT NULL
    WHERE id = :id"""
_PHOTOS = """
    SELECT ph.id, ph.evicted, l.link, l.error, ph.taken_at, ph.first_seen_at, (
        SELECT count(DISTINCT post.id)
        FROM damagemap.photos copy
        JOIN damagemap.photo_links link ON link.photo_id = copy.id
        JOIN damagemap.post_photos used ON used.link_id = link.id
        JOIN damagemap.posts post ON post.id = used.post_id
        WHERE (copy.copy_group = ph.copy_group OR copy.id = ph.id) AND post.event = :event
    ) AS copies
    FROM damagemap.post_photos pp
    JOIN damagemap.photo_links l ON l.id = pp.link_id
    LEFT JOIN damagemap.photos ph ON ph.id = l.photo_id
    LEFT JOIN damagemap.outcomes o ON o.post_id = pp.post_id
    WHERE pp.post_id = :id ORDER BY (ph.id = o.photo_id) IS NOT TRUE, pp.position"""
_FINDINGS = """
    SELECT f.*, a.version, a.weights_hash, e.decides, f.heatmap IS NOT NULL AS has_overlay
    FROM damagemap.findings f
    JOIN damagemap.analyzers a ON a.id = f.analyzer_id
    JOIN damagemap.analyzers enabled ON enabled.name = a.name
    JOIN damagemap.event_analyzers e ON e.analyzer_id = enabled.id AND e.event = :event
    WHERE f.post_id = :id OR f.photo_id = ANY (:photo_ids)
    ORDER BY e.decides DESC, f.probability DESC NULLS LAST, f.id"""
_FAILURES = """
    SELECT CASE step WHEN 'fetch' THEN 'A photo could not be fetched'
                     WHEN 'locate' THEN 'It could not be located'
                     ELSE 'The analyzer ' || step || ' failed' END || ': ' || cause AS failure
    FROM damagemap.failures WHERE post_id = :id"""


def post_details(connection: Connection, post_id: int) -> PostDetails:
    found = rows(connection, _POST, id=post_id)
    if not found:
        raise NotFoundError(f"There is no post {post_id}.")
    key = {"id": post_id, "event": found[0]["event"]}
    photos = rows(connection, _PHOTOS, **key)
    photo_ids = [photo["id"] for photo in photos if photo["id"]]
    history = history_of(connection, post_id)
    parts = {
        "kept": json.loads(found[0]["kept"] or "null"),
        "history": history,
        "version": history[-1].id if history else 0,
        "review": current_review(connection, post_id),
        "photos": [{**photo, "frame_s": split_frame(photo["link"])[1]} for photo in photos],
        "findings": rows(connection, _FINDINGS, **key, photo_ids=photo_ids),
        "failures": [row["failure"] for row in rows(connection, _FAILURES, **key)],
    }
    return PostDetails.model_validate({**found[0], **parts})


def photo_jpeg(
    connection: Connection,
    store: PhotoStore,
    photo_id: int,
    side: int,
    finding_id: int | None = None,
) -> bytes:
    """A photo that any browser shows, without its EXIF, under a finding's heat map if given."""
    query = """
        SELECT sha256, heatmap FROM damagemap.photos ph
        LEFT JOIN damagemap.findings f ON f.photo_id = ph.id AND f.id = :finding
        WHERE ph.id = :photo AND NOT evicted"""
    found = rows(connection, query, photo=photo_id, finding=finding_id)
    if not found or (finding_id is not None and found[0]["heatmap"] is None):
        raise NotFoundError("That photo or overlay is not stored.")
    try:
        image = decode(store.read(found[0]["sha256"]), side)
    except PhotoError as error:
        raise NotFoundError(f"The photo cannot be shown: {error}") from error
    image.thumbnail((side, side))
    if finding_id is not None:
        image = overlay(image, found[0]["heatmap"])
    encoded = BytesIO()
    # A photo's comment would otherwise be copied, and may name its owner.
    image.save(encoded, "JPEG", quality=82, comment=b"")
    return encoded.getvalue()
