"""Removes posts for good, with all that was derived from them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, Table, exists, func, select, text, true
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion
from damagemap.models.tables import (
    discarded_photos,
    events,
    photo_links,
    photos,
    post_photos,
    post_versions,
    posts,
    rejected_records,
)

from ..db.transactions import any_of, notify_gis
from ..util.errors import DamagemapError
from .containers import remove_if_unpacked
from .handles import hashes_of
from .identity import KeyedHashes
from .tombstones import Key, Tombstones, account_key, author_key, post_keys, sheet_row_keys

BATCH_POSTS = 10_000
IDENTIFYING = (
    "id", "event", "source", "source_id", "digest", "sheet_id", "photo_sha256", "created_at",
    "longitude", "latitude",
)  # fmt: skip
WITHHELD = "withheld after a purge; import the file again to see it"


@dataclass(frozen=True)
class Purge:
    """Selects the posts that meet all that is given."""

    ids: Sequence[str] = ()
    source: str | None = None
    author: str | None = None
    event: str | None = None
    before: datetime | None = None
    author_of: str | None = None
    """The id or link of one of the author's posts, for sources that store no handle."""

    def __post_init__(self) -> None:
        if isinstance(self.ids, str):
            raise DamagemapError("Give the ids to purge as a list.")
        if not (self.ids or self.author or self.author_of or self.event or self.before):
            raise DamagemapError("Say which posts to purge: by id, author, event or age.")
        if "" in (self.source, self.author, self.author_of, self.event):
            raise DamagemapError("An empty source, author or event selects nothing to purge.")
        if self.author and self.author_of:
            raise DamagemapError("Give an author or one of their posts, not both.")

    def count(self, connection: Connection) -> int:
        chosen = self._chosen(posts, self._authors(connection)).subquery()
        return connection.execute(select(func.count()).select_from(chosen)).scalar_one()

    def apply(self, connection: Connection) -> tuple[int, set[str]]:
        """Delete them, and bar them from the event or from all. Gives their count and events."""
        hashes = KeyedHashes(connection)
        authors = self._authors(connection)
        tombstones = Tombstones(connection, hashes, self.event or "")
        chosen = self._chosen(posts, authors)
        if self.ids:
            _refuse_shared_ids(connection.execute(chosen))
        count, touched, last_id = 0, set(), 0
        chosen = chosen.order_by(posts.c.id).limit(BATCH_POSTS)
        while batch := connection.execute(chosen.where(posts.c.id > last_id)).all():
            ids = [row.id for row in batch]
            earlier = post_versions.delete().where(any_of(post_versions.c.post_id, ids))
            versions = connection.execute(earlier.returning(*post_versions.c[IDENTIFYING])).all()
            tombstones.add(self._keys([*batch, *versions]))
            delete_rows(connection, ids)
            count, last_id = count + len(batch), ids[-1]
            touched |= {row.event for row in batch}
        touched |= self._purge_versions(connection, tombstones, authors)
        if authors and not (self.ids or self.source or self.before):
            tombstones.add(map(author_key, authors))
        self._purge_rejected(connection, authors, touched)
        return count, touched

    def _authors(self, connection: Connection) -> list[bytes]:
        if not self.author_of:
            return hashes_of(connection, self.author) if self.author else []
        given = {"source": self.source, "event": self.event}
        authors = connection.scalars(
            select(posts.c.author_hash)
            .filter_by(**{k: v for k, v in given.items() if v})
            .where((posts.c.source_id == self.author_of) | (posts.c.url == self.author_of))
            .distinct()
        ).all()
        if len(authors) > 1:
            raise DamagemapError(
                f"{self.author_of} names posts by different authors: add --source or --event."
            )
        if not (authors and authors[0]):
            raise DamagemapError(f"No post with an author has the id or link {self.author_of}.")
        return list(authors)

    def _chosen(self, table: Table, authors: list[bytes]) -> Select[Any]:
        given = {"source": self.source, "event": self.event}
        chosen = select(*table.c[IDENTIFYING]).filter_by(**{k: v for k, v in given.items() if v})
        if authors:
            chosen = chosen.where(any_of(table.c.author_hash, authors))
        if self.before:
            chosen = chosen.where(table.c.created_at < self.before)
        return chosen.where(any_of(table.c.source_id, self.ids)) if self.ids else chosen

    def _keys(self, rows: Iterable[Any]) -> Iterator[Key]:
        for row in rows:
            yield from post_keys(row)
            # Purged for its age, a row leaves its id free for a new one.
            if row.sheet_id and (self.ids or self.author or self.author_of):
                yield from sheet_row_keys(row.sheet_id, row)

    def _purge_versions(
        self, connection: Connection, tombstones: Tombstones, authors: list[bytes]
    ) -> set[str]:
        """Withdrawn rows go with all their versions. A post that stays loses only those chosen."""
        versions = post_versions.c
        chosen = self._chosen(post_versions, authors)
        withdrawn = chosen.with_only_columns(versions.post_id).where(versions.change == "withdrawn")
        is_withdrawn = versions.post_id.in_(withdrawn.correlate(None))
        deleting = post_versions.delete().returning(*versions[IDENTIFYING])
        rows = connection.execute(deleting.where(is_withdrawn)).all()
        tombstones.add(self._keys(rows))
        connection.execute(deleting.where(chosen.whereclause))  # type: ignore[arg-type]
        return {row.event for row in rows}

    def _purge_rejected(
        self, connection: Connection, authors: list[bytes], touched: Collection[str]
    ) -> None:
        """A cause quotes its record, and an unreadable record may be anyone's."""
        rejected = rejected_records.c
        if self.event:
            scope = rejected.event == self.event
        else:
            scope = true() if authors else any_of(rejected.event, touched)
        if authors:
            theirs = any_of(rejected.author_hash, authors)
            connection.execute(rejected_records.delete().where(scope, theirs))
            scope &= rejected.author_hash.is_(None)
        connection.execute(rejected_records.update().where(scope).values(cause=WITHHELD))


def _refuse_shared_ids(rows: Iterable[Any]) -> None:
    """Row 7 of one sheet is not row 7 of another."""
    seen: dict[str, tuple[str | bytes, str]] = {}
    for row in rows:
        origin, label = row.digest or row.source, f"{row.source} in {row.event}"
        first_origin, first_label = seen.setdefault(row.source_id, (origin, label))
        if origin != first_origin:
            raise DamagemapError(
                f"The id {row.source_id} names different posts, of {first_label} and of {label}: "
                "add --source or --event."
            )


def delete_posts(connection: Connection, deletions: Sequence[Deletion]) -> int:
    """Obey platforms' notices in every event, even for posts that have yet to arrive."""
    query = text("""
        SELECT p.id
        FROM unnest(CAST(:ids AS text[]), CAST(:sources AS text[])) d (id, source),
             damagemap.events e,
             LATERAL (SELECT id FROM damagemap.posts
                      WHERE (event, source_id, source) = (e.name, d.id, d.source) OFFSET 0) p
        UNION
        SELECT p.id
        FROM unnest(CAST(:sources AS text[]), CAST(:authors AS bytea[])) d (source, author),
             LATERAL (SELECT id FROM damagemap.posts
                      WHERE author_hash = d.author AND source = d.source OFFSET 0) p
    """)
    ids, sources = [each.source_id for each in deletions], [each.source for each in deletions]
    hashes = KeyedHashes(connection)
    authors = hashes.authors([each.author for each in deletions])
    found = connection.scalars(query, {"ids": ids, "sources": sources, "authors": authors}).all()
    Tombstones(connection, hashes).add(
        account_key(source, author) if author else (id, source)
        for id, source, author in zip(ids, sources, authors, strict=True)
    )
    delete_rows(connection, found)
    return len(found)


def delete_rows(connection: Connection, post_ids: Collection[int]) -> None:
    """Findings and features go by cascade. The store removes the files after the commit."""
    carried = select(post_photos.c.link_id).where(any_of(post_photos.c.post_id, post_ids))
    link_ids = connection.scalars(carried).all()
    connection.execute(posts.delete().where(any_of(posts.c.id, post_ids)))
    discard_unused_links(connection, link_ids)
    notify_gis(connection)


def delete_event(connection: Connection, event: str) -> int:
    ids = connection.scalars(select(posts.c.id).filter_by(event=event)).all()
    for start in range(0, len(ids), BATCH_POSTS):
        delete_rows(connection, ids[start : start + BATCH_POSTS])
    connection.execute(events.delete().filter_by(name=event))
    return len(ids)


def discard_unused_links(connection: Connection, link_ids: Collection[int]) -> None:
    unused_links = photo_links.delete().where(
        any_of(photo_links.c.id, link_ids),
        ~exists().where(post_photos.c.link_id == photo_links.c.id),
    )
    removed = connection.execute(unused_links.returning(photo_links)).all()
    for link in removed:
        remove_if_unpacked(link.link)
    unused_photos = photos.delete().where(
        any_of(photos.c.id, [link.photo_id for link in removed if link.photo_id]),
        ~exists().where(photo_links.c.photo_id == photos.c.id),
    )
    if files := connection.scalars(unused_photos.returning(photos.c.sha256)).all():
        rows = [{"sha256": sha256} for sha256 in files]
        connection.execute(insert(discarded_photos).on_conflict_do_nothing(), rows)
