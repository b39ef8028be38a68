"""The user's sheets, and what their rows said before they were corrected or withdrawn."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from .base import Timestamp, identity, metadata, owner

sheets = Table(
    "sheets",
    metadata,
    identity(),
    owner("event", "events.name"),
    # Unrelated sheets may share a name, unless the user gave it.
    Column("name", Text, nullable=False),
    Column("is_named", Boolean, nullable=False, server_default="false"),
    # Of its latest file, and a hash of that file's first line.
    Column("path", Text),
    Column("header", LargeBinary),
    Column("columns", JSONB, nullable=False, server_default="{}"),
    Column("keep", ARRAY(Text)),
    Column("trusted", Boolean),
    Column("positions", Text),
    Column("sent_at", Timestamp, nullable=False, server_default=func.now()),
)

post_versions = Table(
    "post_versions",
    metadata,
    identity(),
    # No foreign key, since a withdrawn row outlasts its post.
    Column("post_id", Integer, nullable=False),
    owner("event", "events.name"),
    Column("change", Text, nullable=False),
    Column("changed_at", Timestamp, nullable=False, server_default=func.now()),
    Column("sheet_id", Integer),
    Column("source", Text, nullable=False),
    Column("source_id", Text, nullable=False),
    Column("digest", LargeBinary),
    Column("text", Text, nullable=False),
    Column("created_at", Timestamp),
    Column("author_hash", LargeBinary),
    Column("url", Text),
    Column("longitude", Double),
    Column("latitude", Double),
    Column("platform_place", Text),
    Column("own_severity", Text),
    Column("own_grade", Text),
    Column("kept", JSONB),
    Column("photo_sha256", Text),
    Column("photos", ARRAY(Text), nullable=False),
    Column("review", JSONB),
    Index("post_versions_of_post", "post_id"),
    Index("post_versions_withdrawn", "sheet_id", postgresql_where="change = 'withdrawn'"),
)
