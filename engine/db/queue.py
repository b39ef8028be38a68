"""The work queue: a post is pending until it is finished under the event's current plan."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import sqlalchemy
from sqlalchemy import Connection, select, text

from damagemap.models import Event, tables

from ..plugin.analyzers import Analyzer
from ..plugin.enabled import EnabledAnalyzer
from ..util.hashing import fingerprint_of
from .transactions import any_of, write_transaction

MAX_ATTEMPTS = 3
BATCH_POSTS = 2000
BATCH_PHOTOS = 64
PENDING = text("""
    SELECT p.id, (SELECT count(*) FROM damagemap.post_photos WHERE post_id = p.id)
    FROM damagemap.posts p
    JOIN damagemap.events e ON e.name = p.event
    LEFT JOIN damagemap.outcomes o ON o.post_id = p.id
    WHERE p.event = :event AND o.plan IS DISTINCT FROM :plan
    ORDER BY CASE ST_Intersects(e.area, p.geom) WHEN true THEN 0 WHEN false THEN 2 ELSE 1 END,
             p.created_at DESC NULLS LAST, p.id
""")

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
    SELECT count(*) FROM damagemap.reopen_posts(ARRAY(TABLE failed))
""")


def plan_fingerprint(event: Event, analyzers: Sequence[EnabledAnalyzer], located_with: str) -> str:
    """A post that is finished under this fingerprint needs no second look."""
    work = [
        (entry.analyzer.fingerprint, entry.decides, entry.only_on_damage) for entry in analyzers
    ]
    starts_at = event.starts_at and event.starts_at.timestamp()
    return fingerprint_of(work, located_with, sorted(event.hazards), starts_at)


def pending_batches(database: sqlalchemy.Engine, event: Event, plan: str) -> list[np.ndarray]:
    """Batches of post ids: those in the event's area first, and the newest first."""
    with database.connect() as connection:
        query = PENDING.execution_options(yield_per=10_000)
        rows = connection.execute(query, {"event": event.name, "plan": plan})
        return [np.array(batch, np.int32) for batch in _batches(rows)]


def _batches(rows: Iterable[Sequence[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    photos = 0
    for post_id, carried in rows:
        batch.append(post_id)
        photos += carried
        if len(batch) == BATCH_POSTS or photos >= BATCH_PHOTOS:
            yield batch
            batch, photos = [], 0
    if batch:
        yield batch


def enable(
    connection: Connection, event: Event, analyzers: Sequence[EnabledAnalyzer]
) -> dict[str, int]:
    """Make these the event's analyzers, and give the id of each one's current version.

    A medium that none of them reads keeps its analyzers, so that their results stand.
    """
    ids = {entry.analyzer.name: _version_id(connection, entry.analyzer) for entry in analyzers}
    enabled = tables.event_analyzers
    wanted = {(event.name, ids[entry.analyzer.name], entry.decides) for entry in analyzers}
    media = any_of(tables.analyzers.c.medium, {entry.analyzer.medium for entry in analyzers})
    replaced = select(tables.analyzers.c.id).where(media)
    ours = (enabled.c.event == event.name) & enabled.c.analyzer_id.in_(replaced)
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
    columns = ("medium", "version", "weights_hash", "languages")
    described = {name: getattr(analyzer, name) for name in columns}
    added = versions.insert().values(key | described).returning(versions.c.id)
    return connection.execute(added).scalar_one()


def reset_attempts(database: sqlalchemy.Engine, event: Event) -> None:
    with write_transaction(database) as connection:
        connection.execute(RESET_ATTEMPTS, {"event": event.name})
