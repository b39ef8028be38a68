"""Hands an event's batches to workers, and sees each one through."""

import time
from collections.abc import Iterable, Iterator, Sequence
from uuid import uuid4

import sqlalchemy
from sqlalchemy import text

from ..db.connection import retry_on_disconnect
from ..db.job_queue import FIND_QUEUE, POLL_S, STALLED_AFTER_S, TASK, JobSpec, open_queue
from ..db.queue import MAX_ATTEMPTS
from .steps import Pipeline

# Procrastinate leaves the job of a dead worker running for ever, so it is taken back here.
TAKE_ENDED = text("""
    DELETE FROM damagemap.procrastinate_jobs j
    WHERE args -> 'order' ->> 'run' = :run AND status <> 'todo'
      AND NOT (status = 'doing' AND EXISTS (
          SELECT FROM damagemap.procrastinate_workers w
          WHERE w.id = j.worker_id AND last_heartbeat > now() - make_interval(secs => :stalled)
      ))
    RETURNING status = 'succeeded' AS succeeded, args
""")
DROP_ABANDONED = text(
    "DELETE FROM damagemap.procrastinate_jobs WHERE args -> 'order' ->> 'event' = :event"
)
ANALYZED_SINCE = text("""
    SELECT v.name, count(*) FROM damagemap.analyses a
    JOIN damagemap.analyzers v ON v.id = a.analyzer_id
    WHERE a.analyzed_at >= :start GROUP BY v.name
""")


def dispatch_batches(
    pipeline: Pipeline,
    batches: Iterable[Sequence[int]],
    analyzers: Sequence[str],
    profile: str | None,
    offline: bool,
) -> Iterator[int]:
    """Yield the size of each batch as it ends. One that fails is split, and retried."""
    database = pipeline.database
    order = JobSpec(
        run=uuid4().hex,
        event=pipeline.event.name,
        fingerprint=pipeline.fingerprint,
        analyzers=list(analyzers),
        profile=profile,
        offline=offline,
    )
    with open_queue(database).open() as queue:
        with database.connect() as connection:
            start = connection.scalar(text("SELECT now()"))
        _change_jobs(database, DROP_ABANDONED, event=order.event)
        waiting = 0

        def send(post_ids: Sequence[int], attempt: int = 1) -> None:
            nonlocal waiting
            waiting += 1
            job = queue.configure_task(TASK)
            job.defer(order=order.model_dump(), post_ids=list(post_ids), attempt=attempt)

        for batch in batches:
            # Other machines cannot see this one's files until they are in the store.
            pipeline.links.resolve(batch, files_only=True)
            send(batch)
        while waiting:
            time.sleep(POLL_S)
            for job in _change_jobs(database, TAKE_ENDED, run=order.run, stalled=STALLED_AFTER_S):
                waiting -= 1
                post_ids, attempt = job.args["post_ids"], job.args["attempt"]
                if job.succeeded:
                    yield len(post_ids)
                elif half := len(post_ids) // 2:
                    send(post_ids[:half])
                    send(post_ids[half:])
                elif attempt < MAX_ATTEMPTS:
                    send(post_ids, attempt + 1)
                else:
                    pipeline.fail(post_ids, f"{attempt} workers in a row failed or died on it")
                    yield 1
    with database.connect() as connection:
        for name, count in connection.execute(ANALYZED_SINCE, {"start": start}):
            pipeline.work.analyzed[name] = count


@retry_on_disconnect
def _change_jobs(
    database: sqlalchemy.Engine, statement: sqlalchemy.TextClause, **parameters: object
) -> list[sqlalchemy.Row]:
    with database.begin() as connection:
        connection.execute(text(FIND_QUEUE))
        result = connection.execute(statement, parameters)
        return list(result) if result.returns_rows else []
