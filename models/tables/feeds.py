"""How far each live feed and watched folder has been read."""

from sqlalchemy import Column, Integer, LargeBinary, Table
from sqlalchemy.dialects.postgresql import JSONB

from .base import KeyText, Timestamp, metadata, owner

feed_cursors = Table(
    "feed_cursors",
    metadata,
    owner("event", "events.name", primary_key=True),
    Column("feed", KeyText, primary_key=True),
    Column("query", KeyText, primary_key=True),
    Column("since", Timestamp, nullable=False),
    Column("cursor", JSONB, nullable=False, server_default="{}"),
    Column("paid_reads", Integer, nullable=False, server_default="0"),
)

watched_files = Table(
    "watched_files",
    metadata,
    owner("event", "events.name", primary_key=True),
    # A hash of the file's path, size and time of change when it was read.
    Column("version", LargeBinary, primary_key=True),
    # Of a file of lines, with where to resume if more are added.
    Column("path", KeyText),
    Column("bookmark", JSONB(none_as_null=True)),
)
