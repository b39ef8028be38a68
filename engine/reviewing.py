"""Reviewers' verdicts: recording them, and reading them back as training examples."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field
from sqlalchemy import Connection, delete, func, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Labels
from damagemap.models.geography import Latitude, Longitude
from damagemap.models.record import Record, Text
from damagemap.models.tables import hazards, posts, reviews

from .contracts.analyzers import Medium
from .contracts.training import Example
from .errors import DamagemapError
from .photos.photo import Photo

if TYPE_CHECKING:
    from .core import Engine

SEVERITY_OF_GRADE = {
    "affected": "minor",
    "minor": "minor",
    "major": "severe",
    "destroyed": "severe",
}


class NotFoundError(DamagemapError):
    """A post, photo or event that is not in the database."""


class Pin(Record):
    longitude: Longitude
    latitude: Latitude


class Review(Record):
    """A field that is left out stays as it was. Null hands that part back to the models."""

    model_config = ConfigDict(defer_build=False)

    verdict: Literal["confirmed", "rejected"] | None = None
    hazard: Text | None = None
    severity: Literal["minor", "severe"] | None = None
    fema_grade: Literal["affected", "minor", "major", "destroyed"] | None = None
    pin: Pin | None = None
    note: Annotated[Text, Field(max_length=2000)] | None = None


def review(engine: "Engine", post_id: int, changes: Review) -> None:
    """Record a verdict. The post's result follows at once, and layers at the next `aggregate`."""
    columns = _columns(changes)
    with engine.database.begin() as connection:
        _check(connection, post_id, changes.hazard)
        signed = columns | {"reviewer": func.session_user(), "reviewed_at": func.now()}
        connection.execute(
            insert(reviews)
            .values(post_id=post_id, **signed)
            .on_conflict_do_update(index_elements=["post_id"], set_=signed)
        )
        parts = reviews.c["verdict", "hazard", "severity", "fema_grade", "geom", "note"]
        connection.execute(
            delete(reviews).where(reviews.c.post_id == post_id, func.num_nonnulls(*parts) == 0)
        )


def _columns(changes: Review) -> dict[str, Any]:
    """The given fields, and what they imply: to describe damage is to confirm it."""
    columns = changes.model_dump(exclude_unset=True)
    if "pin" in columns:
        pin = columns.pop("pin")
        columns["geom"] = pin and func.ST_Point(pin["longitude"], pin["latitude"], 4326)
    if changes.verdict == "rejected":
        return columns | dict.fromkeys(("hazard", "severity", "fema_grade"))
    if changes.fema_grade:
        columns.setdefault("severity", SEVERITY_OF_GRADE[changes.fema_grade])
    if changes.hazard or changes.severity or changes.fema_grade:
        columns.setdefault("verdict", "confirmed")
    return columns


def _check(connection: Connection, post_id: int, hazard: str | None) -> None:
    if connection.scalar(select(posts.c.id).where(posts.c.id == post_id)) is None:
        raise NotFoundError(f"There is no post {post_id}.")
    known = connection.scalars(select(hazards.c.name).order_by(hazards.c.name)).all()
    if hazard is not None and hazard not in known:
        raise DamagemapError(f"There is no hazard {hazard!r}; choose from {', '.join(known)}.")


# A verdict is on the whole post. A confirmation labels only the part that showed the damage: the
# post's only part, or one in which a deciding analyzer found some. An old photo may be rejected
# for its age while it does show damage, so rejecting it labels nothing.
_LABELLED = text("""
    WITH parts AS (
        SELECT r.post_id, 'text' AS medium, p.text AS subject, p.id AS text_id,
               NULL::integer AS photo_id, NULL::timestamptz AS seen_at, false AS evicted
        FROM damagemap.reviews r JOIN damagemap.posts p ON p.id = r.post_id
        WHERE p.text <> ''
        UNION ALL
        SELECT r.post_id, 'image', ph.sha256, NULL, ph.id, least(ph.first_seen_at, ph.taken_at),
               ph.evicted
        FROM damagemap.reviews r
        JOIN damagemap.post_photos pp USING (post_id)
        JOIN damagemap.photo_links l ON l.id = pp.link_id
        LEFT JOIN damagemap.photos ph ON ph.id = l.photo_id
    )
    SELECT s.subject, p.event, r.verdict = 'confirmed' AS damage, p.hazard, r.severity
    FROM (SELECT *, count(*) OVER (PARTITION BY post_id) = 1 AS alone FROM parts) s
    JOIN damagemap.reviews r USING (post_id)
    JOIN damagemap.post_results p ON p.id = s.post_id
    JOIN damagemap.events e ON e.name = p.event
    WHERE s.medium = :medium AND NOT s.evicted AND p.event = coalesce(:event, p.event)
      AND CASE r.verdict
          WHEN 'rejected' THEN
              (s.seen_at < damagemap.old_before(e.starts_at, p.created_at)) IS NOT TRUE
          WHEN 'confirmed' THEN s.alone OR EXISTS (
              SELECT FROM damagemap.findings f
              JOIN damagemap.analyzers a ON a.name = f.analyzer
              JOIN damagemap.event_analyzers d ON d.analyzer_id = a.id
              WHERE (f.post_id = s.text_id OR f.photo_id = s.photo_id)
                AND d.event = p.event AND d.decides AND f.severity IS DISTINCT FROM 'none')
      END
    ORDER BY r.reviewed_at, r.post_id
""")


def reviewed_examples(
    engine: "Engine", medium: Medium, event: str | None = None
) -> list[Example[Any]]:
    """The photos or texts that verdicts label, each once, less those with opposite verdicts."""
    if event is not None:
        engine.event(event)
    labels_of: dict[str, list[Labels]] = defaultdict(list)
    with engine.database.connect() as connection:
        for row in connection.execute(_LABELLED, {"medium": medium, "event": event}).mappings():
            fields = dict(row)
            subject = fields.pop("subject")
            if not fields["damage"]:
                fields["severity"] = None
            labels_of[subject].append(Labels(**fields))
    return [
        Example(_subject(engine, medium, key), labels[-1])
        for key, labels in labels_of.items()
        if len({each.damage for each in labels}) == 1
    ]


def _subject(engine: "Engine", medium: Medium, key: str) -> Photo | str:
    return key if medium == "text" else Photo(key, partial(engine.photo_store.read, key))
