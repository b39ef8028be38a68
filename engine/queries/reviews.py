"""Reviewers' verdicts."""

from typing import Annotated, Any, Literal

import sqlalchemy
from pydantic import ConfigDict, Field
from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models.geography import Latitude, Longitude
from damagemap.models.record import Record, Text
from damagemap.models.tables import hazards, posts, reviews

from ..util.errors import DamagemapError, NotFoundError

SEVERITY_OF_GRADE = {
    "affected": "minor",
    "minor": "minor",
    "major": "severe",
    "destroyed": "severe",
}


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


def save_review(database: sqlalchemy.Engine, post_id: int, changes: Review) -> None:
    columns = _columns(changes)
    with database.begin() as connection:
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
