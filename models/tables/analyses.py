"""Which analyzer looked at what, and what it found."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from .base import Timestamp, identity, metadata, owner

analyzers = Table(
    "analyzers",
    metadata,
    identity(),
    Column("name", Text, nullable=False),
    Column("medium", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("weights_hash", Text),
    Column("fingerprint", Text, nullable=False),
    Column("languages", ARRAY(Text)),
    Index("analyzers_key", "name", "fingerprint", unique=True),
)

event_analyzers = Table(
    "event_analyzers",
    metadata,
    owner("event", "events.name", primary_key=True),
    Column("analyzer_id", ForeignKey("analyzers.id"), primary_key=True),
    Column("decides", Boolean, nullable=False),
)


def _subject_index(name: str, column: str, *more: str, unique: bool = False) -> Index:
    return Index(name, column, *more, unique=unique, postgresql_where=f"{column} IS NOT NULL")


analyses = Table(
    "analyses",
    metadata,
    owner("post_id", "posts.id", nullable=True),
    owner("photo_id", "photos.id", nullable=True),
    Column("analyzer_id", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("attempts", Integer, nullable=False),
    # The highest probability among its findings, kept when they say no more than that.
    Column("score", Double),
    Column("analyzed_at", Timestamp, nullable=False, server_default=func.now()),
    Column("language", Text),
    CheckConstraint("status IN ('done', 'failed')", name="analyses_status"),
    Index("analyses_failed", "analyzer_id", postgresql_where="status = 'failed'"),
    _subject_index("analyses_of_post", "post_id", "analyzer_id", unique=True),
    _subject_index("analyses_of_photo", "photo_id", "analyzer_id", unique=True),
)

findings = Table(
    "findings",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    owner("post_id", "posts.id", nullable=True),
    owner("photo_id", "photos.id", nullable=True),
    Column("analyzer_id", ForeignKey("analyzers.id"), nullable=False),
    Column("analyzer", Text, nullable=False),
    Column("hazard", ForeignKey("hazards.name")),
    Column("other_hazards", ARRAY(Text), nullable=False),
    Column("damage_type", ForeignKey("damage_types.name")),
    Column("severity", Text),
    Column("probability", Double),
    Column("dav", Double),
    Column("flags", ARRAY(Text), nullable=False),
    Column("evidence", JSONB, nullable=False),
    # A small greyscale PNG.
    Column("heatmap", LargeBinary),
    Column("water_depth_m", Double),
    _subject_index("findings_of_post", "post_id"),
    _subject_index("findings_of_photo", "photo_id"),
)
