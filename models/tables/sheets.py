"""The user's sheets, and what their rows said before they were corrected or withdrawn."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from .base import Timestamp, identity, metadata, owner
from .posts import posts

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

# The columns of `posts` that a version keeps.
VERSIONED = (
    "sheet_id", "source", "source_id", "digest", "text", "created_at", "author_hash", "url",
    "longitude", "latitude", "platform_place", "own_severity", "own_grade", "kept", "photo_sha256",
)  # fmt: skip
post_versions = Table(
    "post_versions",
    metadata,
    identity(),
    # No foreign key, since a withdrawn row outlasts its post.
    Column("post_id", Integer, nullable=False),
    owner("event", "events.name"),
    Column("change", Text, nullable=False),
    Column("changed_at", Timestamp, nullable=False, server_default=func.now()),
    *(Column(each.name, each.type, nullable=each.nullable) for each in posts.c[VERSIONED]),
    Column("photos", ARRAY(Text), nullable=False),
    Column("review", JSONB),
    Column("review_history", JSONB),
    Index("post_versions_of_post", "post_id"),
    Index("post_versions_withdrawn", "sheet_id", postgresql_where="change = 'withdrawn'"),
)
