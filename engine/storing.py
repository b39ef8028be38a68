"""Stores posts exactly once, and accounts for every record that was read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import sqlalchemy
from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion, Event, Post, Rejected, tables

from .database.connection import survives_restart
from .database.writing import any_of, copy_rows, lock, point_ewkb, writing
from .hashing import KeyedHashes, content_digest, link_hash
from .merging import merge
from .overlap import overlapped
from .progress import Progress, silent
from .purging import delete_posts

BATCH_RECORDS = 5000
BATCH_CHARACTERS = 20_000_000
COLUMNS = (
    "event", "source", "source_id", "digest", "text", "created_at", "author_hash", "url",
    "longitude", "latitude", "accuracy_m", "geom", "platform_place", "platform_box",
)  # fmt: skip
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

# A post's id, and its platform or, for a row of a sheet, the digest of its content.
Identity = tuple[str, str | bytes]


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


def store(
    database: sqlalchemy.Engine,
    event: Event,
    records: Iterable[Post | Rejected | Deletion],
    progress: Progress = silent,
) -> Intake:
    """Store in batches, each written while the next is read."""

    @survives_restart
    def commit(batch: Sequence[Post | Rejected | Deletion]) -> Intake:
        with writing(database) as connection:
            return store_batch(connection, event, batch)

    intake = Intake()
    for part in overlapped(commit, _batches(records)):
        intake += part
        progress("Reading", intake.read, None)
    return intake


def forget_rejected(database: sqlalchemy.Engine, event: Event) -> None:
    """Clear the last import's rejected records, which a new import may have put right."""
    with writing(database) as connection:
        rejected = tables.rejected_records
        connection.execute(rejected.delete().where(rejected.c.event == event.name))


def _batches(records: Iterable[Any]) -> Iterable[list[Any]]:
    batch, characters = [], 0
    for record in records:
        batch.append(record)
        characters += len(getattr(record, "text", ""))
        if len(batch) == BATCH_RECORDS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def store_batch(
    connection: Connection, event: Event, records: Sequence[Post | Rejected | Deletion]
) -> Intake:
    """Store within the caller's transaction, which then excludes other writers."""
    lock(connection)
    intake = _store_posts(connection, event, [each for each in records if type(each) is Post])
    rejected = [each for each in records if type(each) is Rejected]
    if rejected:
        rows = [{"event": event.name, **dict(each)} for each in rejected]
        connection.execute(insert(tables.rejected_records).on_conflict_do_nothing(), rows)
    deletions = [each for each in records if type(each) is Deletion]
    deleted = delete_posts(connection, deletions) if deletions else 0
    return intake + Intake(rejected=len(rejected), deleted=deleted)


def _store_posts(connection: Connection, event: Event, posts: Sequence[Post]) -> Intake:
    hashes = KeyedHashes(connection)
    unique: dict[Identity, Post] = {}
    for post in posts:
        identity = _identity(post)
        unique[identity] = _fuller(unique[identity], post) if identity in unique else post
    purged = _purged(connection, hashes, event, unique)
    stored = _stored(connection, event, unique)
    new = {key: post for key, post in unique.items() if key not in stored and key not in purged}

    taken = {(row.source_id, row.source) for row in stored.values()}
    rows = [_row(event, hashes, identity, post, taken) for identity, post in new.items()]
    copy_rows(connection, tables.posts, COLUMNS, rows)
    for identity, row in stored.items():
        if identity in unique and row.digest is None:
            _complete(connection, row, _row(event, hashes, identity, unique[identity], set()))
    _link_photos(connection, event, {key: post for key, post in unique.items() if post.photos})
    return Intake(
        stored=len(new),
        duplicate=len(posts) - len(new),
        purged=len(purged),
        zoneless=sum(1 for p in new.values() if p.created_at and not p.created_at.tzinfo),
    )


def _identity(post: Post) -> Identity:
    if post.id_is_global and post.source_id:
        return post.source_id, post.source
    digest = content_digest(post)
    return post.source_id or digest[:10].hex(), digest


def _fuller(first: Post, second: Post) -> Post:
    """One export cuts the text short, and another leaves out the place or the photos."""
    filled = {name: value or getattr(second, name) for name, value in first}
    filled["text"] = max(first.text, second.text, key=len)
    filled["photos"] = max(first.photos, second.photos, key=len)
    return first.model_copy(update=filled)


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


def _row(
    event: Event, hashes: KeyedHashes, identity: Identity, post: Post, taken: set[tuple[str, str]]
) -> tuple[Any, ...]:
    """The post's values for `COLUMNS`. A row whose id is taken gets a source of its own."""
    source_id, origin = identity
    digest = origin if isinstance(origin, bytes) else None
    source = post.source
    if digest and (source_id, source) in taken:
        source = f"{source}#{digest[:6].hex()}"
    taken.add((source_id, source))
    point, place = post.point, post.place
    return (
        event.name,
        source,
        source_id,
        digest,
        post.text.strip(),
        event.zoned(post.created_at),
        hashes.author(post.author) if post.author else None,
        post.url,
        point and point.longitude,
        point and point.latitude,
        point and point.radius_m,
        point and point_ewkb(point),
        place and place.name,
        place and place.box and list(place.box.edges),
    )


def _complete(connection: Connection, stored: Any, row: tuple[Any, ...]) -> None:
    """Add what a later copy of a platform's post has and the stored one lacks."""
    given = dict(zip(COLUMNS, row, strict=True))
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
        _reopen(connection, [stored.id])


def _link_photos(connection: Connection, event: Event, posts: dict[Identity, Post]) -> None:
    """Attach photos that a post lacks, and replace links that led nowhere."""
    if not posts:
        return
    stored = _stored(connection, event, posts)
    wanted = [
        (stored[identity].id, position, link, link_hash(link))
        for identity, post in posts.items()
        if identity in stored
        for position, link in enumerate(dict.fromkeys(post.photos))
    ]
    if wanted:
        names = ("post_ids", "positions", "links", "hashes")
        columns = dict(zip(names, map(list, zip(*wanted, strict=True)), strict=True))
        _reopen(connection, connection.scalars(LINK_PHOTOS, columns).all())


def _reopen(connection: Connection, post_ids: Sequence[int]) -> None:
    """Make finished posts pending again."""
    outcomes = tables.outcomes
    reopened = outcomes.update().where(any_of(outcomes.c.post_id, post_ids))
    reopened = reopened.values(plan=None, located_with=None).returning(outcomes.c.post_id)
    merge(connection, connection.scalars(reopened).all())
