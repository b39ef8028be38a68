"""Alembic revisions of the `damagemap` schema."""
