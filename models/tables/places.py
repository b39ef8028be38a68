"""The gazetteer, and what locators have gathered from each event's posts."""

from sqlalchemy import ARRAY, Column, Index, Integer, LargeBinary, Table, Text, func
from sqlalchemy.dialects.postgresql import JSONB

from .base import KeyText, Timestamp, geometry, identity, metadata, owner

gazetteers = Table(
    "gazetteers",
    metadata,
    identity(),
    Column("name", KeyText, nullable=False, unique=True),
    Column("features", Integer, nullable=False),
    # Of the features, so that loading the same ones again locates nothing again.
    Column("digest", Text, nullable=False),
    Column("credits", ARRAY(Text), nullable=False, server_default="{}"),
    geometry("area", "MULTIPOLYGON"),
)

gazetteer_features = Table(
    "gazetteer_features",
    metadata,
    identity(),
    owner("gazetteer_id", "gazetteers.id"),
    Column("name", KeyText, nullable=False),
    Column("kind", Text, nullable=False),
    # An address has its street as its name.
    Column("house_number", KeyText),
    geometry(kind="GEOMETRY"),
    Column("road_class", Text),
    Index("gazetteer_features_name", "name", "house_number"),
    Index("gazetteer_features_geom", "geom", postgresql_using="gist"),
)

# A trigger removes a post's row when its text or place changes.
post_clues = Table(
    "post_clues",
    metadata,
    owner("post_id", "posts.id", primary_key=True, autoincrement=False),
    Column("event_id", Integer, nullable=False),
    Column("author_hash", LargeBinary),
    # Each is a locator's name, a tab, and the clue.
    Column("clues", ARRAY(KeyText), nullable=False),
    Column("noted_at", Timestamp, nullable=False, server_default=func.now()),
)

surveys = Table(
    "surveys",
    metadata,
    owner("event_id", "events.id", primary_key=True, autoincrement=False),
    Column("locators", Text, nullable=False),
    # Tells whether `post_clues` has changed since the verdicts were drawn.
    Column("drawn_from", Text),
    Column("verdicts", JSONB, nullable=False),
)

location_credits = Table(
    "location_credits",
    metadata,
    Column("method", KeyText, primary_key=True),
    Column("credit", Text, nullable=False),
)
