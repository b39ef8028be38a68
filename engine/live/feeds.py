"""Follows one query of one feed, with its cursor and budget in the database."""

import logging
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy
from sqlalchemy import func, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion, Event, Post
from damagemap.models.tables import feed_cursors

from ..db.connection import retry_on_disconnect
from ..db.transactions import write_transaction
from ..ingest.intake import Intake
from ..ingest.store import store_batch
from ..plugin.feeds import Cursor, Feed, FeedError, Page, Search
from ..plugin.ingestors import Incoming
from ..util.errors import DamagemapError
from ..util.links import is_link

DEFAULT_LOOK_BACK = timedelta(days=1)
MAX_QUERY_BYTES = 2048
# Services limit look-ups, so each round asks about a sample, in which reports are likeliest.
TO_RECHECK = text("""
    SELECT source_id FROM damagemap.post_results WHERE event = :event AND source = :source
    ORDER BY random() * CASE status WHEN 'damage' THEN 0.02 ELSE 1 END LIMIT 10000
""")
# Within one round, which for a stream never ends.
RECHECK_INTERVAL_S = 300

log = logging.getLogger(__name__)


class BudgetSpent(FeedError):
    """The feed can bring no more posts."""


class FollowedFeed:
    """Also the feed's `Budget`."""

    def __init__(
        self,
        database: sqlalchemy.Engine,
        event: Event,
        feed: Feed,
        query: str,
        *,
        since: datetime | None,
        budget: int,
        once: bool,
    ) -> None:
        self._database, self._event, self._feed, self._budget = database, event, feed, budget
        self._key = {"event": event.name, "feed": feed.name, "query": query}
        if len(query.encode()) > MAX_QUERY_BYTES:
            raise FeedError(f"A query may have at most {MAX_QUERY_BYTES} bytes.")
        start, self._cursor = self._resume(event.zoned(since) or event.starts_at)
        self._search = Search(query, event, start, self, once)
        feed.check(self._search)

    def __str__(self) -> str:
        return f"{self._feed.name} {self._search.query}".strip()

    def round(self) -> Iterator[Intake]:
        """Store what is new, page by page, and then remove what was deleted."""
        checked_at = time.monotonic()
        try:
            for page in self._feed.pages(self._search, self._cursor):
                yield self._store(page)
                if time.monotonic() - checked_at > RECHECK_INTERVAL_S:
                    yield from self._remove_deleted()
                    checked_at = time.monotonic()
        except BudgetSpent:
            try:
                yield from self._remove_deleted()
            except DamagemapError as error:
                log.warning("%s: %s", self, error)
            raise
        yield from self._remove_deleted()

    def _remove_deleted(self) -> Iterator[Intake]:
        if self._feed.source:
            with self._database.connect() as connection:
                given = {"event": self._event.name, "source": self._feed.source}
                held = connection.scalars(TO_RECHECK, given).all()
            for source_id in self._feed.deleted(held, self._cursor):
                notice = Deletion(source=self._feed.source, source_id=source_id)
                yield self._store(Page([notice], self._cursor))

    def take(self, wanted: int, at_least: int = 1) -> int:
        spent_in_event = select(func.sum(feed_cursors.c.paid_reads)).filter_by(
            event=self._event.name
        )
        with write_transaction(self._database) as connection:
            spent = connection.execute(spent_in_event).scalar_one()
            if (granted := min(wanted, self._budget - spent)) < at_least:
                raise BudgetSpent(
                    f"the event has used {spent:,} of its {self._budget:,} paid reads; "
                    "raise --budget to go on from here"
                )
            connection.execute(self._update(paid_reads=feed_cursors.c.paid_reads + granted))
        return granted

    def give_back(self, unused: int) -> None:
        with write_transaction(self._database) as connection:
            connection.execute(self._update(paid_reads=feed_cursors.c.paid_reads - unused))

    def _resume(self, since: datetime | None) -> tuple[datetime, Cursor]:
        """Where the feed starts, and its cursor. Asking for an earlier start begins anew."""
        start = since or datetime.now(UTC) - DEFAULT_LOOK_BACK
        with write_transaction(self._database) as connection:
            new = insert(feed_cursors).values(**self._key, since=start)
            connection.execute(new.on_conflict_do_nothing())
            if since:
                earlier = self._update(since=since, cursor={}).where(feed_cursors.c.since > since)
                connection.execute(earlier)
            row = connection.execute(select(feed_cursors).filter_by(**self._key)).one()
        return since or row.since, row.cursor

    @retry_on_disconnect
    def _store(self, page: Page) -> Intake:
        if not page.records and page.cursor == self._cursor:
            return Intake()
        with write_transaction(self._database) as connection:
            intake = store_batch(connection, self._event, _without_local_photos(page.records))
            connection.execute(self._update(cursor=dict(page.cursor)))
        self._cursor = dict(page.cursor)
        return intake

    def _update(self, **values: Any) -> sqlalchemy.Update:
        return feed_cursors.update().filter_by(**self._key).values(values)


def _without_local_photos(records: Sequence[Incoming]) -> list[Incoming]:
    """A stranger's post must never name a file on this machine."""
    return [
        record.model_copy(update={"photos": tuple(filter(is_link, record.photos))})
        if isinstance(record, Post)
        else record
        for record in records
    ]
