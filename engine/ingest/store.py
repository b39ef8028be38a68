"""Stores posts exactly once, and accounts for every record that was read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import sqlalchemy
from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion, Event, Post, Rejected, tables

from ..db.connection import retry_on_disconnect
from ..db.results import merge, reopen
from ..db.transactions import any_of, copy_rows, lock, write_transaction
from ..plugin.ingestors import Incoming
from ..util.gc_tuning import infrequent_gc
from ..util.prefetch import prefetch
from ..util.progress import Progress, silent
from .identity import KeyedHashes, link_hash
from .post_rows import Identity, PostRow, PostRows
from .purge import delete_posts

BATCH_RECORDS = 20_000
BATCH_CHARACTERS = 20_000_000
# Columns that a later copy of a post fills together, when the first of them is empty.
FILLABLE = (
    ("created_at",),
    ("author_hash",),
    ("url",),
    ("longitude", "latitude", "accuracy_m"),
    ("platform_place",),
    ("platform_box",),
)
LINK_PHOTOS = text("""
    WITH wanted AS (
        SELECT w.*, (SELECT id FROM damagemap.photo_links WHERE link_hash = w.hash) AS link_id
        FROM unnest(CAST(:post_ids AS int[]), CAST(:positions AS int[]),
                    CAST(:links AS text[]), CAST(:hashes AS bytea[])) w (post_id, place, link, hash)
        WHERE coalesce((
            SELECT l.error IS NOT NULL AND l.link_hash <> w.hash
            FROM damagemap.post_photos p JOIN damagemap.photo_links l ON l.id = p.link_id
            WHERE (p.post_id, p.position) = (w.post_id, w.place)
        ), true)
    ), added AS (
        INSERT INTO damagemap.photo_links (link_hash, link)
        SELECT hash, link FROM wanted WHERE link_id IS NULL
        GROUP BY hash, link ORDER BY min(post_id), min(place)
        RETURNING id, link_hash AS hash
    )
    INSERT INTO damagemap.post_photos (post_id, position, link_id)
    SELECT post_id, place, coalesce(link_id, added.id) FROM wanted FULL JOIN added USING (hash)
    ON CONFLICT (post_id, position) DO UPDATE SET link_id = excluded.link_id
    RETURNING post_id
""")


@dataclass(frozen=True)
class Intake:
    """What became of the records. `read` is always stored + duplicate + rejected."""

    stored: int = 0
    duplicate: int = 0
    """Seen before: already stored, or purged."""
    rejected: int = 0
    purged: int = 0
    """The duplicates that were purged, and stay out."""
    zoneless: int = 0
    """Stored with a time that was read in the event's zone."""
    deleted: int = 0
    """Removed on a platform's notice."""

    @property
    def read(self) -> int:
        return self.stored + self.duplicate + self.rejected

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


@infrequent_gc()
def store(
    database: sqlalchemy.Engine,
    event: Event,
    records: Iterable[Incoming],
    progress: Progress = silent,
) -> Intake:
    """Store in batches, each written while the next is read and hashed."""

    @retry_on_disconnect
    def commit(batch: _Batch) -> Intake:
        with write_transaction(database) as connection:
            return batch.store(connection)

    with database.connect() as connection:
        hashes = KeyedHashes(connection)
    intake = Intake()
    for part in prefetch(commit, (_Batch(event, hashes, each) for each in _batches(records))):
        intake += part
        progress("Reading", intake.read, None)
    return intake


def store_batch(connection: Connection, event: Event, records: Sequence[Incoming]) -> Intake:
    """Store within the caller's transaction, which then excludes other writers."""
    lock(connection)
    return _Batch(event, KeyedHashes(connection), records).store(connection)


def forget_rejected(database: sqlalchemy.Engine, event: Event) -> None:
    """Clear the last import's rejected records, which a new import may have put right."""
    with write_transaction(database) as connection:
        rejected = tables.rejected_records
        connection.execute(rejected.delete().where(rejected.c.event == event.name))


def _batches(records: Iterable[Incoming]) -> Iterator[list[Incoming]]:
    batch, characters = [], 0
    for record in records:
        batch.append(record)
        characters += len(getattr(record, "text", ""))
        if len(batch) == BATCH_RECORDS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


class _Batch:
    def __init__(self, event: Event, hashes: KeyedHashes, records: Sequence[Incoming]) -> None:
        self._event, self._hashes = event, hashes
        self._posts = PostRows(event, hashes, [each for each in records if type(each) is Post])
        self._rejected = [each for each in records if type(each) is Rejected]
        self._deletions = [each for each in records if type(each) is Deletion]

    def store(self, connection: Connection) -> Intake:
        intake = _store_posts(connection, self._event, self._hashes, self._posts)
        if self._rejected:
            told = (each.model_dump(include={"file", "place", "cause"}) for each in self._rejected)
            rows = [{"event": self._event.name, **each} for each in told]
            connection.execute(insert(tables.rejected_records).on_conflict_do_nothing(), rows)
        deleted = delete_posts(connection, self._deletions) if self._deletions else 0
        return intake + Intake(rejected=len(self._rejected), deleted=deleted)


def _store_posts(
    connection: Connection, event: Event, hashes: KeyedHashes, posts: PostRows
) -> Intake:
    purged = _purged(connection, hashes, event, posts.rows)
    stored = _stored(connection, event, posts.rows)
    new = {key: row for key, row in posts.rows.items() if key not in stored and key not in purged}
    taken = {(row.source_id, row.source) for row in stored.values()}
    copy_rows(connection, tables.posts, PostRow._fields, _with_free_keys(new.values(), taken))
    for identity, row in stored.items():
        if identity in posts.rows and row.digest is None:
            _complete(connection, row, posts.rows[identity])
    _link_photos(connection, event, posts.photos)
    return Intake(
        stored=len(new),
        duplicate=posts.read - len(new),
        purged=len(purged),
        zoneless=len(posts.zoneless & new.keys()),
    )


def _with_free_keys(rows: Iterable[PostRow], taken: set[tuple[str, str]]) -> Iterator[PostRow]:
    """A sheet's row whose id is taken by another gets a source of its own."""
    for row in rows:
        if row.digest and (row.source_id, row.source) in taken:
            row = row._replace(source=f"{row.source}#{row.digest[:6].hex()}")
        taken.add((row.source_id, row.source))
        yield row


def _purged(
    connection: Connection, hashes: KeyedHashes, event: Event, identities: Iterable[Identity]
) -> set[Identity]:
    if connection.scalar(select(tables.purged).limit(1)) is None:
        return set()
    tombstones = {
        hashes.tombstone(scope, *identity): identity
        for identity in identities
        for scope in (event.name, None)
    }
    found = select(tables.purged).where(any_of(tables.purged.c.hash, tombstones))
    return {tombstones[tombstone] for tombstone in connection.scalars(found)}


def _stored(
    connection: Connection, event: Event, identities: Iterable[Identity]
) -> dict[Identity, Any]:
    """The stored posts that have any of these ids, from whatever source."""
    query = text("""
        SELECT p.* FROM unnest(CAST(:ids AS text[])) wanted, LATERAL (
            SELECT id, source, source_id, digest, length(text) AS length,
                   created_at, author_hash, url, longitude, platform_place, platform_box
            FROM damagemap.posts WHERE event = :event AND source_id = wanted OFFSET 0
        ) p
    """)
    ids = list({source_id for source_id, _ in identities})
    rows = connection.execute(query, {"event": event.name, "ids": ids})
    return {(row.source_id, row.digest or row.source): row for row in rows}


def _complete(connection: Connection, stored: Any, row: PostRow) -> None:
    """Add what a later copy of a platform's post has and the stored one lacks."""
    given = row._asdict()
    changes = {
        name: given[name]
        for names in FILLABLE
        if getattr(stored, names[0]) is None and given[names[0]] is not None
        for name in names
    }
    if len(given["text"]) > stored.length:
        changes["text"] = given["text"]
        for table in (tables.analyses, tables.findings):
            connection.execute(table.delete().where(table.c.post_id == stored.id))
    if changes:
        posts = tables.posts
        connection.execute(posts.update().where(posts.c.id == stored.id).values(changes))
        merge(connection, reopen(connection, [stored.id]))


def _link_photos(
    connection: Connection, event: Event, photos: Mapping[Identity, Sequence[str]]
) -> None:
    """Attach photos that a post lacks, and replace links that led nowhere."""
    if not photos:
        return
    stored = _stored(connection, event, photos)
    wanted = [
        (stored[identity].id, position, link, link_hash(link))
        for identity, links in photos.items()
        if identity in stored
        for position, link in enumerate(dict.fromkeys(links))
    ]
    if wanted:
        names = ("post_ids", "positions", "links", "hashes")
        columns = dict(zip(names, map(list, zip(*wanted, strict=True)), strict=True))
        merge(connection, reopen(connection, connection.scalars(LINK_PHOTOS, columns).all()))
