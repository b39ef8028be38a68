"""How many posts are alike in a few columns. Triggers keep these current."""

from typing import Any

from sqlalchemy import Boolean, Column, Integer, Table, Text, UniqueConstraint

from .base import KeyText, Timestamp, metadata


def _counts(name: str, *grouped_by: Column[Any]) -> Table:
    key = UniqueConstraint(*grouped_by, name=f"{name}_key", postgresql_nulls_not_distinct=True)
    return Table(name, metadata, *grouped_by, Column("posts", Integer, nullable=False), key)


post_counts = _counts(
    "post_counts",
    Column("event", KeyText, nullable=False),
    Column("location_method", Text),
    Column("has_unplaced_address", Boolean, nullable=False),
)

outcome_counts = _counts(
    "outcome_counts",
    Column("event_id", Integer, nullable=False),
    Column("status", Text, nullable=False),
    *(Column(name, Text) for name in ("review", "language", "hazards", "damage_types")),
)
outcome_counts.append_column(Column("merged_at", Timestamp, nullable=False))
