"""Posts, the records that were set aside, and the traces of purged posts."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.dialects.postgresql import JSONB

from .base import KeyText, Timestamp, geometry, identity, metadata, owner

posts = Table(
    "posts",
    metadata,
    identity(),
    # Triggers stand in for a foreign key, which would take a quarter of the time of storing.
    Column("event", KeyText, nullable=False),
    Column("source", KeyText, nullable=False),
    Column("source_id", KeyText, nullable=False),
    # Tells apart rows of unrelated sheets that share an id. NULL for a platform's post.
    Column("digest", LargeBinary),
    Column("text", Text, nullable=False),
    Column("created_at", Timestamp),
    Column("author_hash", LargeBinary),
    Column("url", Text),
    # What the source said, kept so that the post can be located again.
    Column("longitude", Double),
    Column("latitude", Double),
    Column("accuracy_m", Double),
    Column("platform_place", Text),
    Column("platform_box", ARRAY(Double)),
    # What the locators or a reviewer made of it.
    Column("place_name", Text),
    Column("location_method", Text),
    Column("location_precision", Text),
    Column("location_radius_m", Double),
    geometry(),
    Column("locality", Text),
    Column("county", Text),
    Column("state", Text),
    Column("country", Text),
    Column("unplaced_address", Text),
    Column("neighbourhood_key", KeyText),
    Column("locality_key", KeyText),
    Column("county_key", KeyText),
    Column("state_key", KeyText),
    Column("is_named", Boolean, nullable=False, server_default="false"),
    Column("sheet_id", Integer),
    # Of a photo that is a post of its own.
    Column("photo_sha256", KeyText),
    # Counts its source's changes, so that an analysis of an earlier one is not recorded.
    Column("revision", Integer, nullable=False, server_default="0"),
    # The time as it was written, if it had no zone.
    Column("local_time", DateTime),
    Column("at_scene", Boolean, nullable=False, server_default="false"),
    Column("trusted", Boolean, nullable=False, server_default="false"),
    Column("own_severity", Text),
    Column("own_grade", Text),
    Column("kept", JSONB),
    Column("edited_at", Timestamp),
    # Checked at the end of a statement, in which renumbered rows swap ids.
    UniqueConstraint("event", "source_id", "source", name="posts_key", deferrable=True),
    Index("posts_of_author", "author_hash", postgresql_where="author_hash IS NOT NULL"),
    Index("posts_of_sheet", "sheet_id", postgresql_where="sheet_id IS NOT NULL"),
    Index("posts_of_photo", "event", "photo_sha256", postgresql_where="photo_sha256 IS NOT NULL"),
    Index(
        "posts_unnamed", "event", postgresql_where="location_radius_m IS NOT NULL AND NOT is_named"
    ),
    Index("posts_geom", "geom", postgresql_using="gist", postgresql_where="geom IS NOT NULL"),
)

rejected_records = Table(
    "rejected_records",
    metadata,
    owner("event", "events.name", primary_key=True),
    Column("file", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("cause", Text, nullable=False),
    Column("path", Text, nullable=False, server_default=""),
    Column("author_hash", LargeBinary),
)

# The handles that accounts were seen with, where a post's author is an account's id.
handles = Table(
    "handles",
    metadata,
    Column("handle_hash", LargeBinary, primary_key=True),
    Column("author_hash", LargeBinary, primary_key=True),
)

# Keyed hashes of purged posts, which keep them from being imported again.
purged = Table("purged", metadata, Column("hash", LargeBinary, primary_key=True))
