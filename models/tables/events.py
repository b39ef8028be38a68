"""Events, the vocabulary of findings, and the database's own key."""

from sqlalchemy import ARRAY, Column, Double, LargeBinary, Table, Text

from .base import KeyText, Timestamp, geometry, identity, metadata

events = Table(
    "events",
    metadata,
    identity(),
    Column("name", KeyText, nullable=False, unique=True),
    # West, south, east and north; `area` is the same box, split at the antimeridian.
    Column("box", ARRAY(Double)),
    geometry("area", "MULTIPOLYGON"),
    Column("starts_at", Timestamp),
    Column("ends_at", Timestamp),
    Column("hazards", ARRAY(Text), nullable=False, server_default="{}"),
    Column("timezone", Text, nullable=False, server_default="UTC"),
)

hazards = Table(
    "hazards",
    metadata,
    Column("name", Text, primary_key=True),
    Column("colour", Text),
)

damage_types = Table("damage_types", metadata, Column("name", Text, primary_key=True))

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)
