"""The posts that await a step, and the workers' queue."""

from sqlalchemy import ARRAY, Column, Index, Integer, Table, Text

from .base import identity, metadata, owner

# Triggers add to it. Every post that needs a step is here, among some that no longer do.
post_queue = Table(
    "post_queue",
    metadata,
    identity(),
    owner("event_id", "events.id"),
    # `clues` or `analysis`.
    Column("step", Text, nullable=False),
    Column("post_ids", ARRAY(Integer), nullable=False),
    Index("post_queue_event", "event_id", "step"),
)

# Procrastinate's own scripts make its tables; this records which have run.
queue_migrations = Table("queue_migrations", metadata, Column("name", Text, primary_key=True))
