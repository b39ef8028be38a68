"""Photos by content, the links that lead to them, and their stored features."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from .base import KeyText, Timestamp, geometry, identity, metadata, owner

photos = Table(
    "photos",
    metadata,
    identity(),
    Column("sha256", KeyText, nullable=False, unique=True),
    Column("copy_group", Integer, index=True),
    Column("perceptual_hashes", ARRAY(BigInteger), nullable=False),
    Column("size_bytes", Integer, nullable=False),
    Column("evicted", Boolean, nullable=False, server_default="false"),
    Column("taken_at", Timestamp),
    # The earliest post that carries this photo or a near copy, in any event.
    Column("first_seen_at", Timestamp),
    Column("accuracy_m", Integer),
    geometry(),
)

photo_links = Table(
    "photo_links",
    metadata,
    identity(),
    Column("link_hash", LargeBinary, nullable=False, unique=True),
    Column("link", Text, nullable=False),
    Column("photo_id", ForeignKey("photos.id"), index=True),
    Column("error", Text),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Index("photo_links_failed", "id", postgresql_where="error IS NOT NULL"),
)

post_photos = Table(
    "post_photos",
    metadata,
    owner("post_id", "posts.id", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("link_id", ForeignKey("photo_links.id"), nullable=False),
    Index("post_photos_link", "link_id"),
)

photo_features = Table(
    "photo_features",
    metadata,
    owner("photo_id", "photos.id", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("npy", LargeBinary, nullable=False),
)

# Files still to be removed from the photo store, which no transaction can reach.
discarded_photos = Table("discarded_photos", metadata, Column("sha256", KeyText, primary_key=True))
