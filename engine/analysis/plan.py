"""Records which analyzers an event's posts go through, so that pending work can be told."""

from collections.abc import Sequence

import sqlalchemy
from sqlalchemy import Connection, select, text

from damagemap.models import Event, tables

from ..contracts.analyzers import Analyzer
from ..database.writing import writing
from ..storage.hashing import digest
from .steps import Step

MAX_ATTEMPTS = 3
RESET_ATTEMPTS = text("""
    WITH failed AS (SELECT post_id FROM damagemap.failures WHERE event = :event),
    carried AS (
        SELECT l.id, l.photo_id FROM failed
        JOIN damagemap.post_photos pp USING (post_id)
        JOIN damagemap.photo_links l ON l.id = pp.link_id
    ), links AS (
        UPDATE damagemap.photo_links SET attempts = 0 WHERE id IN (SELECT id FROM carried)
    ), analyses AS (
        UPDATE damagemap.analyses SET attempts = 0
        WHERE status = 'failed'
          AND (post_id IN (TABLE failed) OR photo_id IN (SELECT photo_id FROM carried))
    )
    UPDATE damagemap.outcomes SET plan = NULL, located_with = NULL WHERE post_id IN (TABLE failed)
""")


def plan_fingerprint(event: Event, steps: Sequence[Step], located_with: str) -> str:
    """A post that is finished under this fingerprint needs no second look."""
    work = [(step.analyzer.fingerprint, step.decides, step.only_on_damage) for step in steps]
    starts_at = event.starts_at and event.starts_at.timestamp()
    return digest(work, located_with, sorted(event.hazards), starts_at)[:8].hex()


def enable(connection: Connection, event: Event, steps: Sequence[Step]) -> dict[str, int]:
    """Make these the event's analyzers, and give the id of each one's current version."""
    ids = {step.analyzer.name: _version_id(connection, step.analyzer) for step in steps}
    enabled = tables.event_analyzers
    wanted = {(event.name, ids[step.analyzer.name], step.decides) for step in steps}
    ours = enabled.c.event == event.name
    if wanted != set(map(tuple, connection.execute(select(enabled).where(ours)))):
        connection.execute(enabled.delete().where(ours))
        if wanted:
            connection.execute(enabled.insert().values(sorted(wanted)))
    return ids


def _version_id(connection: Connection, analyzer: Analyzer) -> int:
    versions = tables.analyzers
    key = {"name": analyzer.name, "fingerprint": analyzer.fingerprint}
    if known := connection.scalar(select(versions.c.id).filter_by(**key)):
        return known
    described = {name: getattr(analyzer, name) for name in ("medium", "version", "weights_hash")}
    added = versions.insert().values(key | described).returning(versions.c.id)
    return connection.execute(added).scalar_one()


def reset_attempts(database: sqlalchemy.Engine, event: Event) -> None:
    with writing(database) as connection:
        connection.execute(RESET_ATTEMPTS, {"event": event.name})
