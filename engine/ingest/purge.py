"""Removes posts for good, with all that was derived from them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy
from sqlalchemy import Connection, Select, exists, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion
from damagemap.models.tables import (
    discarded_photos,
    photo_links,
    photos,
    post_photos,
    posts,
    purged,
)

from ..db.transactions import any_of, notify_gis, write_transaction
from ..util.errors import DamagemapError
from .containers import remove_if_unpacked
from .identity import KeyedHashes

BATCH_POSTS = 10_000


def purge(
    database: sqlalchemy.Engine,
    ids: Sequence[str],
    source: str | None,
    author: str | None,
    event: str | None,
    before: datetime | None,
) -> int:
    """Delete the posts that meet all that is given, and bar them from the event, or from all."""
    if not (ids or author or event or before):
        raise DamagemapError("Say which posts to purge: by id, author, event or age.")
    if "" in (source, author, event):
        raise DamagemapError("An empty source, author or event selects nothing to purge.")
    with database.connect() as connection:
        given: dict[str, object] = {"source": source, "event": event}
        given["author_hash"] = author and KeyedHashes(connection).author(author)
        chosen = select(*posts.c["id", "event", "source", "source_id", "digest"]).filter_by(
            **{column: value for column, value in given.items() if value}
        )
        if before:
            chosen = chosen.where(posts.c.created_at < before)
        if ids:
            chosen = chosen.where(any_of(posts.c.source_id, ids))
            _refuse_shared_ids(connection.execute(chosen))
    return sum(iter(lambda: _purge_batch(database, chosen, event), 0))


def _purge_batch(database: sqlalchemy.Engine, chosen: Select[Any], event: str | None) -> int:
    with write_transaction(database) as connection:
        batch = connection.execute(chosen.limit(BATCH_POSTS)).all()
        _add_tombstones(
            connection, event, [(row.source_id, row.digest or row.source) for row in batch]
        )
        _delete(connection, [row.id for row in batch])
    return len(batch)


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
        SELECT DISTINCT p.id
        FROM unnest(CAST(:ids AS text[]), CAST(:sources AS text[])) d (id, source),
             damagemap.events e,
             LATERAL (SELECT id FROM damagemap.posts
                      WHERE (event, source_id, source) = (e.name, d.id, d.source) OFFSET 0) p
    """)
    ids, sources = [each.source_id for each in deletions], [each.source for each in deletions]
    found = connection.scalars(query, {"ids": ids, "sources": sources}).all()
    _add_tombstones(connection, None, list(zip(ids, sources, strict=True)))
    _delete(connection, found)
    return len(found)


def _add_tombstones(
    connection: Connection, event: str | None, identities: Sequence[tuple[str, str | bytes]]
) -> None:
    if identities:
        hashes = KeyedHashes(connection)
        rows = [{"hash": hashes.tombstone(event, *identity)} for identity in identities]
        connection.execute(insert(purged).on_conflict_do_nothing(), rows)


def _delete(connection: Connection, post_ids: Sequence[int]) -> None:
    """Findings and features go by cascade. The store removes the files after the commit."""
    carried = select(post_photos.c.link_id).where(any_of(post_photos.c.post_id, post_ids))
    link_ids = connection.scalars(carried).all()
    connection.execute(posts.delete().where(any_of(posts.c.id, post_ids)))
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
    notify_gis(connection)
