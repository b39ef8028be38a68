"""Who has which post open, so that two reviewers in one queue are given different posts."""

from datetime import timedelta

import sqlalchemy
from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, func, insert, select, text

from damagemap.models.tables import posts, review_claims, reviews

from ..db.transactions import any_of, lock
from .post_lists import RowId
from .reviews import Name

LEASE = timedelta(minutes=3)


class Claim(BaseModel):
    session: Name
    reviewer: Name | None = None
    post_id: int


class ClaimRequest(BaseModel):
    session: Name = Field(description="Whatever it held before is released.")
    reviewer: Name | None = None
    candidates: list[RowId] = Field(max_length=1000, description="Posts, in the order wanted.")
    undecided: bool = Field(default=False, description="Pass over posts that have a verdict.")


def may_review(connection: Connection) -> bool:
    return bool(
        connection.scalar(text("SELECT has_table_privilege('damagemap.reviews', 'INSERT')"))
    )


def current_claims(connection: Connection) -> list[Claim]:
    held = select(review_claims).where(review_claims.c.expires_at > func.now())
    return [Claim(**row) for row in connection.execute(held.order_by("session")).mappings()]


def claim_first(database: sqlalchemy.Engine, request: ClaimRequest) -> int | None:
    """The first candidate that still exists and that nobody else holds."""
    with database.begin() as connection:
        lock(connection, "claims")
        free = select(posts.c.id).where(any_of(posts.c.id, request.candidates))
        if request.undecided:
            verdict = select(reviews.c.verdict).filter_by(post_id=posts.c.id).scalar_subquery()
            free = free.where(verdict.is_(None))
        held = {
            each.post_id for each in current_claims(connection) if each.session != request.session
        }
        available = set(connection.scalars(free)) - held
        chosen = next((each for each in request.candidates if each in available), None)
        if may_review(connection):
            _hold(connection, request, chosen)
        return chosen


def _hold(connection: Connection, request: ClaimRequest, post_id: int | None) -> None:
    column = review_claims.c
    ended = (column.session == request.session) | (column.expires_at <= func.now())
    connection.execute(delete(review_claims).where(ended))
    if post_id is not None:
        who = request.model_dump(include={"session", "reviewer"})
        connection.execute(
            insert(review_claims).values(**who, post_id=post_id, expires_at=func.now() + LEASE)
        )
