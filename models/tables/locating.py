"""The gazetteer, and what locators have gathered from each event's posts."""

from sqlalchemy import ARRAY, BigInteger, Column, Index, Integer, LargeBinary, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from .base import KeyText, geometry, identity, metadata, owner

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

post_clues = Table(
    "post_clues",
    metadata,
    Column("event_id", Integer, nullable=False),
    Column("post_id", Integer, nullable=False),
    # A hash of the locator's name and the clue.
    Column("clue_key", BigInteger, nullable=False),
    # The author's hash. A post without an author is its own.
    Column("author", LargeBinary, nullable=False),
    Index("post_clues_post", "post_id"),
    Index("post_clues_clue", "clue_key", "event_id", "author"),
)

# Running counts of `post_clues`.
clue_tallies = Table(
    "clue_tallies",
    metadata,
    Column("clue_key", BigInteger, primary_key=True, autoincrement=False),
    Column("event_id", Integer, primary_key=True, autoincrement=False),
    Column("locator", KeyText, nullable=False),
    Column("clue", Text, nullable=False),
    Column("posts", Integer, nullable=False),
    Column("authors", Integer, nullable=False),
    Index("clue_tallies_commonest", "event_id", "locator", "posts", "clue_key"),
    Index("clue_tallies_emptied", "posts", postgresql_where="posts = 0"),
)

surveys = Table(
    "surveys",
    metadata,
    owner("event_id", "events.id", primary_key=True, autoincrement=False),
    Column("locators", Text, nullable=False),
    Column("verdicts", JSONB, nullable=False),
    # How often the tallies have changed since the locators drew those conclusions.
    Column("changes", Integer, nullable=False, server_default="1"),
)

location_credits = Table(
    "location_credits",
    metadata,
    Column("method", KeyText, primary_key=True),
    Column("credit", Text, nullable=False),
)
