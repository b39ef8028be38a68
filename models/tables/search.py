"""The index by which the map searches texts."""

from sqlalchemy import ARRAY, Column, Index, Integer, Table
from sqlalchemy.dialects.postgresql import TSVECTOR

from .base import identity, metadata, owner

post_words = Table(
    "post_words",
    metadata,
    owner("post_id", "posts.id", primary_key=True, autoincrement=False),
    Column("event_id", Integer, nullable=False),
    Column("words", TSVECTOR, nullable=False),
    Index("post_words_event", "event_id", "post_id"),
    Index("post_words_words", "words", postgresql_using="gin"),
)

# Posts that are not in `post_words` yet.
search_queue = Table(
    "search_queue",
    metadata,
    identity(),
    owner("event_id", "events.id"),
    Column("post_ids", ARRAY(Integer), nullable=False),
    Index("search_queue_event", "event_id", "id"),
)
