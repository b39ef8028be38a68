"""The user's areas, and the records that keep aggregators' layers up to date."""

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from .base import KeyText, Timestamp, geometry, identity, metadata, owner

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
    Column("post_ids", ARRAY(Integer), nullable=False),
)

# Each post as the last refresh saw it, in rows narrow enough to count by the million.
layer_posts = Table(
    "layer_posts",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("event_id", Integer, primary_key=True, autoincrement=False),
    # The start of the author's hash. Field data, and a post without an author, is its own.
    Column("author", BigInteger, nullable=False),
    Column("created_at", Timestamp),
    Column("longitude", Double),
    Column("latitude", Double),
    Column("radius_m", Double),
    # The latitude in steps of 0.005°, so that a box is a few ranges of one B-tree.
    Column("strip", Integer),
    Column("is_analyzed", Boolean, nullable=False),
    Column("is_report", Boolean, nullable=False),
    Column("is_confirmed", Boolean, nullable=False),
    Column("copy_group", Integer),
    Column("weight", REAL),
    Column("severity", Text),
    Column("hazards", Text),
    Column("damage_types", Text),
    # Shared by reports with one photo or, lacking a photo, one text.
    Column("repeat_key", BigInteger),
    Column("probability", Double),
    Column("water_depth_m", Double),
    Column("needs_help", Boolean),
    Column("casualties", Boolean),
    *(Column(f"{kind}_key", KeyText) for kind in ("neighbourhood", "locality", "county", "state")),
    Column("findings", JSONB),
    Index("layer_posts_place", "event_id", "strip", "longitude", "radius_m"),
    # Partial, so that only a query about time can choose it.
    Index("layer_posts_time", "event_id", "created_at", postgresql_where="created_at IS NOT NULL"),
    Index("layer_posts_reports", "event_id", "author", postgresql_where=text("is_report")),
    Index("layer_posts_repeats", "repeat_key", postgresql_where=text("repeat_key IS NOT NULL")),
)
