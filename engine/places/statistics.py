"""Keeps running tallies of the locators' clues over an event, reading each post only once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
import sqlalchemy
from sqlalchemy import Connection, func, select, text

from damagemap.models import Event, Post
from damagemap.models.record import storable
from damagemap.models.tables import clue_tallies, events, post_clues, post_queue, surveys

from ..db.posts import POST_COLUMNS, post_from
from ..db.queue import in_batches, queue_all
from ..db.transactions import any_of, session_lock, write_transaction
from ..plugin.locators import Locator, Tally
from ..util.errors import PluginError
from ..util.prefetch import prefetch
from .chooser import Conclusions, clues_of, failure

BATCH_POSTS = 5_000
# Keeps memory flat. What falls off is carried by very few posts.
MAX_CLUES = 30_000
POSTS = text(f"""
    SELECT p.*
    FROM (SELECT DISTINCT unnest(post_ids) FROM damagemap.post_queue
          WHERE id = ANY (CAST(:entries AS int[])) ORDER BY 1) queued (post_id),
         LATERAL (SELECT {POST_COLUMNS} FROM damagemap.posts WHERE id = post_id OFFSET 0) p
""")
# The statement does not see the rows that it adds, so an author without a row is new to the clue.
ADD_CLUES = text("""
    WITH found AS MATERIALIZED (
        SELECT post_id, locator, clue, damagemap.clue_key(locator, clue) AS clue_key, (
            SELECT coalesce(author_hash, int4send(id)) FROM damagemap.posts WHERE id = post_id
        ) AS author
        FROM json_to_recordset(CAST(:clues AS json)) c (post_id int, locator text, clue text)
    ), added AS (
        INSERT INTO damagemap.post_clues
        SELECT :event_id, post_id, clue_key, author FROM found WHERE author IS NOT NULL
    )
    INSERT INTO damagemap.clue_tallies AS stored
    SELECT clue_key, :event_id, min(locator), min(clue COLLATE "C"), count(*),
           count(DISTINCT author) FILTER (WHERE NOT EXISTS (
               SELECT FROM damagemap.post_clues
               WHERE (clue_key, event_id, author) = (f.clue_key, :event_id, f.author) OFFSET 0
           ))
    FROM found f WHERE author IS NOT NULL GROUP BY clue_key
    ON CONFLICT (clue_key, event_id) DO UPDATE
    SET (posts, authors) = (stored.posts + excluded.posts, stored.authors + excluded.authors)
""")
REMOVE_CLUES = text("SELECT damagemap.remove_clues(CAST(:ids AS int[]))")
TALLIES = text("""
    SELECT clue, posts, authors FROM damagemap.clue_tallies
    WHERE event_id = :event_id AND locator = :locator AND posts >= :least
    ORDER BY posts DESC, clue_key DESC LIMIT :commonest
""")
REOPEN = text("""
    SELECT count(*) FROM damagemap.reopen_posts(ARRAY(
        SELECT DISTINCT post_id FROM unnest(CAST(:clues AS text[])) changed, LATERAL (
            SELECT post_id FROM damagemap.post_clues
            WHERE clue_key = damagemap.clue_key(:locator, changed) AND event_id = :event_id OFFSET 0
        ) carriers
    ))
""")


class PlaceStatistics:
    def __init__(
        self,
        database: sqlalchemy.Engine,
        event: Event,
        locators: Sequence[Locator],
        fingerprint: str,
    ) -> None:
        self._database, self._event, self._fingerprint = database, event, fingerprint
        self._locators = _with_clues(locators)

    def update(self) -> None:
        """Count the new and changed posts, and queue again those whose place that may change."""
        self.suspects: set[Locator] = set()
        """Locators that failed to give the clues of some post."""
        self.error: PluginError | None = None
        with session_lock(self._database, f"place statistics {self._event.name}"):
            self._open()
            for _ in prefetch(self._add, map(self._read, self._queued())):
                pass
            try:
                self._conclude()
            except PluginError as error:
                self.error = error

    def _open(self) -> None:
        """Load the saved survey, or start again if other locators made it."""
        with write_transaction(self._database) as connection:
            event_id = connection.scalar(select(events.c.id).filter_by(name=self._event.name))
            self._ours = {"event_id": event_id}
            survey = self._ours | {"locators": self._fingerprint}
            saved = connection.scalar(select(surveys.c.verdicts).filter_by(**survey))
            self.conclusions: Conclusions = saved or {}
            if saved is None:
                if connection.execute(surveys.delete().filter_by(**self._ours)).rowcount:
                    for table in (post_clues, clue_tallies):
                        connection.execute(table.delete().filter_by(**self._ours))
                connection.execute(surveys.insert().values(**survey, verdicts={}))
                queue_all(connection, self._event, "clues")

    def _queued(self) -> Iterator[list[int]]:
        """The ids of the queue's entries, in batches, oldest first."""
        sizes = select(post_queue.c.id, func.cardinality(post_queue.c.post_ids))
        with self._database.connect() as connection:
            entries = connection.execute(sizes.filter_by(**self._ours, step="clues").order_by("id"))
            return in_batches(entries.all(), BATCH_POSTS)

    def _read(self, entries: list[int]) -> tuple[list[int], dict[int, list[Any] | None]]:
        with self._database.connect() as connection:
            rows = connection.execute(POSTS, {"entries": entries}).all()
        return entries, {row.id: self._clues(row) for row in rows}

    def _clues(self, row: Any) -> list[dict[str, Any]] | None:
        post, found = post_from(row), []
        for locator in self._locators:
            try:
                clues = clues_of(locator, post)
            except PluginError:
                self.suspects.add(locator)
                return None
            found += [
                {"post_id": row.id, "locator": locator.name, "clue": storable(clue)}
                for clue in clues
            ]
        return found

    def _add(self, read: tuple[list[int], dict[int, list[Any] | None]]) -> None:
        """A post that has changed since it was read has a later entry in the queue."""
        entries, by_post = read
        clues = orjson.dumps([each for found in by_post.values() for each in found or ()])
        with write_transaction(self._database) as connection:
            connection.execute(post_queue.delete().where(any_of(post_queue.c.id, entries)))
            connection.execute(REMOVE_CLUES, {"ids": list(by_post)})
            connection.execute(ADD_CLUES, self._ours | {"clues": clues.decode()})
            connection.execute(self._count_changes(1))
            if failed := [id for id, found in by_post.items() if found is None]:
                again = self._ours | {"step": "clues", "post_ids": failed}
                connection.execute(post_queue.insert().values(again))

    def _conclude(self) -> None:
        with self._database.connect() as connection:
            if not (
                changes := connection.scalar(select(surveys.c.changes).filter_by(**self._ours))
            ):
                return
            tallies = {each.name: self._tallies(connection, each) for each in self._locators}
        conclusions = conclude(self._locators, tallies, self._event)
        # One transaction, so that a killed run cannot forget which posts were out of date.
        with write_transaction(self._database) as connection:
            connection.execute(self._count_changes(-changes).values(verdicts=conclusions))
            for locator, drawn in conclusions.items():
                if changed := dict(drawn.items() ^ self.conclusions.get(locator, {}).items()):
                    connection.execute(
                        REOPEN, self._ours | {"locator": locator, "clues": [*changed]}
                    )
        self.conclusions = conclusions

    def _tallies(self, connection: Connection, locator: Locator) -> dict[str, Tally]:
        wanted = {"locator": locator.name, "least": locator.min_posts, "commonest": MAX_CLUES}
        rows = connection.execute(TALLIES, self._ours | wanted)
        return {clue: Tally(posts, authors) for clue, posts, authors in rows}

    def _count_changes(self, more: int) -> sqlalchemy.Update:
        return surveys.update().filter_by(**self._ours).values(changes=surveys.c.changes + more)


def _with_clues(locators: Iterable[Locator]) -> list[Locator]:
    return [each for each in locators if type(each).clues is not Locator.clues]


def statistics_in_memory(
    locators: Sequence[Locator], posts: Sequence[Post], event: Event
) -> Conclusions:
    """The conclusions on a few posts that have no authors and are not stored."""
    locators, tallies = _with_clues(locators), {}
    for locator in locators:
        counts = Counter(chain.from_iterable(clues_of(locator, post) for post in posts))
        tallies[locator.name] = {
            clue: Tally(count, count)
            for clue, count in counts.items()
            if count >= locator.min_posts
        }
    return conclude(locators, tallies, event)


def conclude(
    locators: Iterable[Locator], tallies: Mapping[str, Mapping[str, Tally]], event: Event
) -> Conclusions:
    conclusions = {}
    for locator in locators:
        try:
            drawn = dict(locator.conclude(tallies.get(locator.name, {}), event))
            if not all(isinstance(each, str) for pair in drawn.items() for each in pair):
                raise PluginError("its clues and conclusions must be text")
        except Exception as error:
            raise failure(locator, error) from error
        conclusions[locator.name] = drawn
    return conclusions
