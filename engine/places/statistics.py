"""Counts the locators' clues over a whole event, reading each post only once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
import sqlalchemy
from sqlalchemy import Connection, select, text

from damagemap.models import Event, Post
from damagemap.models.record import storable
from damagemap.models.tables import events, post_clues, surveys

from ..db.posts import post_from
from ..db.transactions import write_transaction
from ..plugin.locators import Locator, Tally
from ..util.errors import PluginError
from .chooser import Conclusions, clues_of, failure

BATCH_POSTS = 5_000
# Keeps memory flat. What falls off is carried by very few posts.
MAX_CLUES = 30_000
UNREAD = text("""
    SELECT id, source, source_id, text, created_at, longitude, latitude, accuracy_m,
           platform_place, platform_box, at_scene, trusted
    FROM damagemap.posts
    WHERE id IN (
        SELECT id FROM damagemap.posts WHERE event = :event
        EXCEPT SELECT post_id FROM damagemap.post_clues WHERE event_id = :event_id
    )
""")
NOTE = text("""
    INSERT INTO damagemap.post_clues (post_id, event_id, author_hash, clues)
    SELECT p.id, :event_id, p.author_hash, noted.clues
    FROM json_to_recordset(CAST(:noted AS json)) noted (id int, clues text[]),
         LATERAL (SELECT id, author_hash FROM damagemap.posts WHERE id = noted.id LIMIT 1) p
    ON CONFLICT DO NOTHING
""")
STATE = text("""
    SELECT concat(count(*), ' ', extract(epoch FROM max(noted_at)))
    FROM damagemap.post_clues WHERE event_id = :event_id
""")
TALLY = text(r"""
    WITH tallies AS (
        SELECT clue, count(*) AS posts,
               count(DISTINCT author_hash) + count(*) - count(author_hash) AS authors
        FROM (SELECT author_hash, unnest(clues) AS clue FROM damagemap.post_clues
              WHERE event_id = :event_id) noted
        GROUP BY clue
    )
    SELECT clue, posts, authors FROM (
        SELECT *, row_number() OVER (
            PARTITION BY split_part(clue, E'\t', 1) ORDER BY posts DESC, clue
        ) AS rank FROM tallies
    ) ranked WHERE rank <= :commonest
""")
REOPEN = text("""
    SELECT count(*) FROM damagemap.reopen_posts(ARRAY(
        SELECT post_id
        FROM (SELECT post_id, unnest(clues) AS clue FROM damagemap.post_clues
              WHERE event_id = :event_id) noted
        WHERE clue IN (SELECT unnest(CAST(:changed AS text[])))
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
        self.suspects: set[Locator] = set()
        """Locators that failed to give the clues of some post."""
        self.error: PluginError | None = None

    def update(self) -> None:
        """Count the new posts, and queue again those whose place that may change."""
        saved = self._open(self._fingerprint)
        self._event_id: int = saved.event_id
        self.conclusions: Conclusions = saved.verdicts
        self._read_new_posts()
        try:
            self._conclude(saved.drawn_from)
        except PluginError as error:
            self.error = error

    def _open(self, fingerprint: str) -> Any:
        """The saved survey, or an empty one if other locators made it."""
        with write_transaction(self._database) as connection:
            event_id = connection.scalar(select(events.c.id).filter_by(name=self._event.name))
            saved = select(surveys).filter_by(event_id=event_id, locators=fingerprint)
            if row := connection.execute(saved).first():
                return row
            for table in (surveys, post_clues):
                connection.execute(table.delete().filter_by(event_id=event_id))
            fresh = surveys.insert().values(event_id=event_id, locators=fingerprint, verdicts={})
            return connection.execute(fresh.returning(surveys)).one()

    def _read_new_posts(self) -> None:
        wanted = {"event": self._event.name, "event_id": self._event_id}
        with self._database.connect() as reader:
            unread = reader.execute(UNREAD.execution_options(yield_per=BATCH_POSTS), wanted)
            for rows in unread.partitions(BATCH_POSTS):
                noted = orjson.dumps(list(self._noted(rows))).decode()
                with write_transaction(self._database) as connection:
                    connection.execute(NOTE, {"event_id": self._event_id, "noted": noted})

    def _noted(self, rows: Iterable[Any]) -> Iterator[dict[str, Any]]:
        for row in rows:
            post, clues = post_from(row), []
            for locator in self._locators:
                try:
                    clues += [f"{locator.name}\t{clue}" for clue in clues_of(locator, post)]
                except PluginError:
                    self.suspects.add(locator)
                    break
            else:
                yield {"id": row.id, "clues": storable(clues)}

    def _conclude(self, drawn_from: str | None) -> None:
        ours = {"event_id": self._event_id}
        with self._database.connect() as connection:
            state = connection.scalar(STATE, ours)
            if state == drawn_from:
                return
            tallies = _tallies(connection, self._event_id)
        conclusions = conclude(self._locators, tallies, self._event)
        changed = list(_changed_clues(self.conclusions, conclusions))
        # One transaction, so that a killed run cannot forget which posts were out of date.
        with write_transaction(self._database) as connection:
            saved = surveys.update().filter_by(**ours)
            connection.execute(saved.values(drawn_from=state, verdicts=conclusions))
            if changed:
                connection.execute(REOPEN, ours | {"changed": changed})
        self.conclusions = conclusions


def _with_clues(locators: Iterable[Locator]) -> list[Locator]:
    return [each for each in locators if type(each).clues is not Locator.clues]


def _tallies(connection: Connection, event_id: int) -> dict[str, dict[str, Tally]]:
    tallies: dict[str, dict[str, Tally]] = defaultdict(dict)
    wanted = {"event_id": event_id, "commonest": MAX_CLUES}
    for labelled, posts, authors in connection.execute(TALLY, wanted):
        locator, _, clue = labelled.partition("\t")
        tallies[locator][clue] = Tally(posts, authors)
    return tallies


def statistics_in_memory(
    locators: Sequence[Locator], posts: Sequence[Post], event: Event
) -> Conclusions:
    """The conclusions on a few posts that have no authors and are not stored."""
    locators, tallies = _with_clues(locators), {}
    for locator in locators:
        counts = Counter(chain.from_iterable(clues_of(locator, post) for post in posts))
        tallies[locator.name] = {clue: Tally(count, count) for clue, count in counts.items()}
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


def _changed_clues(old: Conclusions, new: Conclusions) -> Iterator[str]:
    for locator, conclusions in new.items():
        for clue, _ in conclusions.items() ^ old.get(locator, {}).items():
            yield f"{locator}\t{clue}"
