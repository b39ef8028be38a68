"""The user's areas, and the records that keep aggregators' layers up to date."""

from sqlalchemy import Boolean, Column, Index, Table, Text, UniqueConstraint, func

from .base import Timestamp, geometry, identity, metadata, owner

areas = Table(
    "areas",
    metadata,
    identity(),
    Column("area_set", Text, nullable=False),
    Column("name", Text, nullable=False),
    geometry(kind="MULTIPOLYGON"),
    UniqueConstraint("area_set", "name", name="areas_key"),
    Index("areas_geom", "geom", postgresql_using="gist"),
)

layers = Table(
    "layers",
    metadata,
    Column("name", Text, primary_key=True),
    # A hash of the statements that made the table.
    Column("shape", Text, nullable=False),
)

# A layer without a row here for an event is computed in full.
layer_states = Table(
    "layer_states",
    metadata,
    owner("layer", "layers.name", primary_key=True),
    owner("event_id", "events.id", primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("refreshed_at", Timestamp, nullable=False, server_default=func.now()),
)

# Triggers add a row for each statement that touches an event's posts; a refresh takes them.
layer_changes = Table(
    "layer_changes",
    metadata,
    owner("event_id", "events.id", index=True),
    Column("of_reports", Boolean, nullable=False),
    Column("everywhere", Boolean, nullable=False),
    geometry("points", "MULTIPOINT"),
)
