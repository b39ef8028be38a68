"""Reviewers' verdicts, their history, and who has which post open."""

from sqlalchemy import ARRAY, CheckConstraint, Column, ForeignKey, Index, Integer, Table, Text, func
from sqlalchemy.dialects.postgresql import JSONB

from .base import Timestamp, geometry, identity, metadata, owner

reviews = Table(
    "reviews",
    metadata,
    owner("post_id", "posts.id", primary_key=True, autoincrement=False),
    # Each NULL leaves that part to the models.
    Column("verdict", Text),
    Column("hazard", ForeignKey("hazards.name")),
    Column("severity", Text),
    Column("fema_grade", Text),
    geometry(),
    Column("note", Text),
    Column("reviewer", Text, nullable=False, server_default=func.session_user()),
    Column("reviewed_at", Timestamp, nullable=False, server_default=func.now()),
    # Where the post was before `geom` moved it, for when the move is undone.
    Column("replaced_location", JSONB),
    Column("help_status", Text),
    CheckConstraint("verdict IN ('confirmed', 'rejected')", name="reviews_verdict"),
    CheckConstraint("severity IN ('minor', 'severe')", name="reviews_severity"),
    CheckConstraint(
        "fema_grade IN ('affected', 'minor', 'major', 'destroyed')", name="reviews_fema_grade"
    ),
    CheckConstraint(
        "help_status IN ('open', 'passed_on', 'resolved', 'dismissed')", name="reviews_help_status"
    ),
)

# A trigger on `reviews` writes it.
review_history = Table(
    "review_history",
    metadata,
    identity(),
    owner("post_id", "posts.id"),
    Column("reviewer", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("changed_at", Timestamp, nullable=False),
    Column("fields", ARRAY(Text), nullable=False),
    Column("before", JSONB, nullable=False),
    Column("after", JSONB, nullable=False),
    Column("undoes", Integer),
    Column("session", Text),
    Column("key", Text, unique=True),
    Index("review_history_post", "post_id", "id"),
)

review_claims = Table(
    "review_claims",
    metadata,
    Column("session", Text, primary_key=True),
    Column("post_id", Integer, nullable=False),
    Column("reviewer", Text),
    Column("expires_at", Timestamp, nullable=False),
)
