"""The workers' queue. Procrastinate's own scripts make its tables; this records which have run."""

from sqlalchemy import Column, Table, Text

from .base import metadata

queue_migrations = Table("queue_migrations", metadata, Column("name", Text, primary_key=True))
