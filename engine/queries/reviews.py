"""Changing a review, and taking a change back. Triggers keep the history, whoever writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, Literal

import sqlalchemy
from psycopg.errors import CheckViolation
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, func, insert, select, text, update
from sqlalchemy.exc import IntegrityError

from damagemap.models import FemaGrade
from damagemap.models.geography import Latitude, Longitude
from damagemap.models.record import Record, Text
from damagemap.models.tables import hazards, posts, review_history, reviews

from ..db.transactions import write_transaction
from ..util.errors import DamagemapError, NotFoundError, require_known

Name = Annotated[Text, Field(min_length=1, max_length=100)]
DESCRIPTION = ("hazard", "severity", "fema_grade")
# Each of these bears on the others, so a later change to one builds on all.
ASSESSMENT = {"verdict", *DESCRIPTION}


class ConflictError(DamagemapError):
    """A change that would replace one which its author has not seen."""


class Pin(Record):
    longitude: Longitude
    latitude: Latitude


class Review(Record):
    """A field that is left out stays as it was. Null hands that part back to the models."""

    model_config = ConfigDict(defer_build=False)

    verdict: Literal["confirmed", "rejected"] | None = None
    hazard: Text | None = None
    severity: Literal["minor", "severe"] | None = None
    fema_grade: FemaGrade | None = None
    pin: Pin | None = None
    note: Annotated[Text, Field(max_length=2000)] | None = None
    help_status: Literal["open", "passed_on", "resolved", "dismissed"] | None = None


class Signature(Record):
    """Who makes a change, and on what view."""

    model_config = ConfigDict(defer_build=False)

    reviewer: Name | None = Field(default=None, description="By default, the database role.")
    seen: int | None = Field(
        default=None, description="The post's `version`. If it has a newer one, the answer is 409."
    )
    session: Name | None = Field(default=None, description="Its own changes count as seen.")
    key: Name | None = Field(default=None, description="A change with a known key is not repeated.")


class Change(BaseModel):
    """A row of `review_history`."""

    id: int
    reviewer: str
    changed_at: datetime
    fields: list[str]
    before: dict[str, Any]
    after: dict[str, Any]
    undoes: int | None
    session: str | None
    key: str | None


def current_review(connection: Connection, post_id: int) -> dict[str, Any]:
    query = text("SELECT damagemap.review_json(r) FROM damagemap.reviews r WHERE post_id = :id")
    return connection.scalar(query, {"id": post_id}) or {}


def history_of(connection: Connection, post_id: int) -> list[Change]:
    """Oldest first."""
    query = select(review_history).filter_by(post_id=post_id).order_by(review_history.c.id)
    return [Change(**row) for row in connection.execute(query).mappings()]


def save_review(
    database: sqlalchemy.Engine, post_id: int, changes: Review, signature: Signature
) -> None:
    with _editing(database, post_id) as (connection, history):
        if _is_repeat(history, signature):
            return
        if signature.seen is not None:
            _refuse_later(
                [
                    each
                    for each in history
                    if each.id > signature.seen
                    and (each.session is None or each.session != signature.session)
                ]
            )
        if changes.hazard is not None:
            known = connection.scalars(select(hazards.c.name).order_by(hazards.c.name)).all()
            require_known("hazard", [changes.hazard], known)
        _write(connection, post_id, _with_implied(changes), signature)


def undo_change(database: sqlalchemy.Engine, post_id: int, key: str, signature: Signature) -> None:
    """Restore the fields that one's own change replaced, unless a later change builds on them."""
    with _editing(database, post_id) as (connection, history):
        undone = {each.undoes for each in history}
        standing = [each for each in history if each.id not in undone and not each.undoes]
        change = next((each for each in standing if each.key == key), None)
        if change is None:
            return
        if change.reviewer != (signature.reviewer or connection.scalar(func.session_user())):
            raise DamagemapError(f"That change is {change.reviewer}'s, so only they can undo it.")
        related = {*change.fields, *(ASSESSMENT if ASSESSMENT & {*change.fields} else ())}
        _refuse_later(
            [each for each in standing if each.id > change.id and related & {*each.fields}]
        )
        restored = {field: change.before.get(field) for field in change.fields}
        _write(connection, post_id, restored, signature, undoes=change.id)


@contextmanager
def _editing(
    database: sqlalchemy.Engine, post_id: int
) -> Iterator[tuple[Connection, list[Change]]]:
    try:
        with write_transaction(database) as connection:
            if connection.scalar(select(posts.c.id).filter_by(id=post_id)) is None:
                raise NotFoundError(f"There is no post {post_id}.")
            yield connection, history_of(connection, post_id)
    except IntegrityError as error:
        if not isinstance(error.orig, CheckViolation):
            raise
        raise DamagemapError(error.orig.diag.message_primary) from error


def _is_repeat(history: list[Change], signature: Signature) -> bool:
    return signature.key is not None and any(each.key == signature.key for each in history)


def _refuse_later(changes: list[Change]) -> None:
    if names := dict.fromkeys(each.reviewer for each in changes):
        raise ConflictError(f"{' and '.join(names)} changed this review in the meantime.")


def _with_implied(changes: Review) -> dict[str, Any]:
    """To describe damage is to confirm it, and to reject a post drops its description."""
    fields = changes.model_dump(include={*changes.model_fields_set} & {*Review.model_fields})
    if changes.verdict == "rejected":
        return fields | dict.fromkeys(DESCRIPTION)
    if any(fields.get(name) for name in DESCRIPTION):
        fields.setdefault("verdict", "confirmed")
    return fields


def _write(
    connection: Connection,
    post_id: int,
    fields: dict[str, Any],
    signature: Signature,
    undoes: int | None = None,
) -> None:
    """In one statement, which is one row of the history."""
    described = {name: getattr(signature, name) for name in ("reviewer", "session", "key")}
    described |= {"fields": list(fields), "undoes": undoes}
    connection.execute(select(func.set_config("damagemap.change", json.dumps(described), True)))
    own = reviews.c.post_id == post_id
    if not any((current_review(connection, post_id) | fields).values()):
        connection.execute(delete(reviews).where(own))
    elif fields:
        columns: dict[str, Any] = fields | {"reviewer": signature.reviewer or func.session_user()}
        if "pin" in columns:
            pin = columns.pop("pin")
            columns["geom"] = pin and func.ST_Point(pin["longitude"], pin["latitude"], 4326)
        if not connection.execute(update(reviews).where(own).values(columns)).rowcount:
            connection.execute(insert(reviews).values(post_id=post_id, **columns))
