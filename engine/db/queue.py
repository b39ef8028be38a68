"""The work queue: a post is pending until it is finished under the event's current plan."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
import sqlalchemy
from sqlalchemy import Connection, select, text

from damagemap.models import Event, tables

from ..plugin.analyzers import Analyzer
from ..plugin.enabled import EnabledAnalyzer
from ..util.hashing import fingerprint_of
from .connection import retry_on_disconnect
from .transactions import any_of, write_transaction

MAX_ATTEMPTS = 3
BATCH_POSTS = 2000
BATCH_PHOTOS = 64
_UNFINISHED = """
    SELECT id FROM (SELECT DISTINCT unnest(post_ids) AS id FROM queued ORDER BY 1) q
    WHERE (SELECT plan FROM damagemap.outcomes WHERE post_id = q.id) IS DISTINCT FROM :plan
"""
_QUEUED = "step = 'analysis' AND event_id = (SELECT id FROM damagemap.events WHERE name = :event)"
PENDING = text(f"""
    WITH queued AS (SELECT post_ids FROM damagemap.post_queue WHERE {_QUEUED})
    SELECT id, (SELECT count(*) FROM damagemap.post_photos WHERE post_id = u.id)
    FROM ({_UNFINISHED} OFFSET 0) u,
         LATERAL (SELECT geom, created_at FROM damagemap.posts WHERE id = u.id OFFSET 0) p
    ORDER BY CASE ST_Intersects((SELECT area FROM damagemap.events WHERE name = :event), geom)
                 WHEN true THEN 0 WHEN false THEN 2 ELSE 1 END,
             created_at DESC NULLS LAST, id
""")
DROP_FINISHED = text(f"""
    WITH queued AS (DELETE FROM damagemap.post_queue WHERE {_QUEUED} RETURNING *)
    INSERT INTO damagemap.post_queue (event_id, step, post_ids)
    SELECT (SELECT event_id FROM queued LIMIT 1), 'analysis', array_agg(id)
    FROM ({_UNFINISHED} OFFSET 0) u
    WHERE EXISTS (SELECT FROM damagemap.posts WHERE id = u.id OFFSET 0) HAVING count(*) > 0
""")
QUEUE_ALL = text("""
    WITH e AS (SELECT id FROM damagemap.events WHERE name = :event), replaced AS (
        DELETE FROM damagemap.post_queue WHERE event_id = (TABLE e) AND step = :step
    )
    INSERT INTO damagemap.post_queue (event_id, step, post_ids)
    SELECT (TABLE e), :step, array_agg(id) FROM damagemap.posts WHERE event = :event
    GROUP BY id / 1000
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
    events = tables.events
    replanned = events.update().where(
        events.c.name == event.name, events.c.plan.is_distinct_from(plan)
    )
    with write_transaction(database) as connection:
        if connection.execute(replanned.values(plan=plan)).rowcount:
            queue_all(connection, event, "analysis")
    with database.connect() as connection:
        query = PENDING.execution_options(yield_per=10_000)
        rows = connection.execute(query, {"event": event.name, "plan": plan})
        return [np.array(batch, np.int32) for batch in in_batches(rows, BATCH_PHOTOS)]


def queue_all(connection: Connection, event: Event, step: Literal["clues", "analysis"]) -> None:
    connection.execute(QUEUE_ALL, {"event": event.name, "step": step})


@retry_on_disconnect
def drop_finished(database: sqlalchemy.Engine, event: Event, plan: str) -> None:
    """Leave in the queue only the posts that are still pending."""
    with database.begin() as connection:
        connection.execute(DROP_FINISHED, {"event": event.name, "plan": plan})


def in_batches(rows: Iterable[Sequence[int]], full_size: int) -> Iterator[list[int]]:
    """Groups ids by the sizes beside them. A batch never has more than `BATCH_POSTS`."""
    batch: list[int] = []
    total = 0
    for id, size in rows:
        batch.append(id)
        total += size
        if len(batch) == BATCH_POSTS or total >= full_size:
            yield batch
            batch, total = [], 0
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
