"""Events, the vocabulary of findings, and the database's own key."""

from sqlalchemy import ARRAY, Column, Double, LargeBinary, Table, Text, func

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
    # What the user last chose. With neither, the default analyzers run.
    Column("analyzers", ARRAY(Text), nullable=False, server_default="{}"),
    Column("profile", Text),
    # Which of `starts_at` and `ends_at` were given without a zone.
    Column("zoneless", ARRAY(Text), nullable=False, server_default="{}"),
    # Hashed into the tombstones of a purge within the event, which thus outlast a new name.
    Column("purge_scope", Text, nullable=False, server_default=func.gen_random_uuid()),
    Column("observed_hazards", ARRAY(Text), nullable=False, server_default="{}"),
    # The posts that are not in `post_queue` are finished under this fingerprint.
    Column("plan", Text),
    # A fingerprint of the posts that `observed_hazards` was drawn from.
    Column("hazard_sample", Text),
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
