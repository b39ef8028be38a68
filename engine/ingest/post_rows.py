"""Posts as rows of `posts`, and the stored rows to compare them with."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from damagemap.models import Event, Post, tables

from ..db.transactions import copy_rows, point_ewkb
from .identity import KeyedHashes, content_digest, digest
from .options import SheetOptions


class PostRow(NamedTuple):
    event: str
    source: str
    source_id: str
    digest: bytes | None
    """None for a platform's post."""
    text: str
    created_at: datetime | None
    local_time: datetime | None
    edited_at: datetime | None
    author_hash: bytes | None
    url: str | None
    longitude: float | None
    latitude: float | None
    accuracy_m: float | None
    platform_place: str | None
    platform_box: list[float] | None
    at_scene: bool
    trusted: bool
    own_severity: str | None
    own_grade: str | None
    kept: dict[str, str] | None
    sheet_id: int | None
    photo_sha256: str | None
    geom: bytes | None
    photos: tuple[str, ...]


COLUMNS = PostRow._fields[:-1]
StoredRow = Any
"""Has the fields of `PostRow` but for `geom`, and `id`."""
STORED = f"""
    SELECT id, {", ".join(COLUMNS[:-1])}, CASE WHEN digest IS NOT NULL THEN ARRAY(
        SELECT (SELECT link FROM damagemap.photo_links WHERE id = link_id)
        FROM damagemap.post_photos WHERE post_id = posts.id ORDER BY position
    ) END AS photos
    FROM damagemap.posts
"""


def row_of(event: Event, hashes: KeyedHashes, post: Post) -> PostRow:
    content = None if post.id_is_global and post.source_id else content_digest(post)
    point, place, moment = post.point, post.place, post.created_at
    return PostRow(
        event.name,
        post.source,
        post.source_id or stand_in_id(content),
        content,
        post.text.strip(),
        event.zoned(moment),
        None if moment is None or moment.tzinfo else moment,
        event.zoned(post.edited_at),
        hashes.author(post.author) if post.author else None,
        post.url,
        point.longitude if point else None,
        point.latitude if point else None,
        point.radius_m if point else None,
        place.name if place else None,
        list(place.box.edges) if place and place.box else None,
        post.positions == "scene",
        post.trusted,
        post.severity,
        post.fema_grade,
        post.kept or None,
        None,
        None,
        point_ewkb(point) if point else None,
        tuple(dict.fromkeys(post.photos)) if post.photos else (),
    )


def stand_in_id(content: bytes | None) -> str:
    """The `source_id` of a row that has no id."""
    return (content or b"")[:10].hex()


def with_options(row: PostRow, options: SheetOptions) -> PostRow:
    if options.trusted is not None:
        row = row._replace(trusted=options.trusted)
    if options.positions is not None:
        row = row._replace(at_scene=options.positions == "scene")
    return row


def stored_with_ids(connection: Connection, event: str, ids: Iterable[str]) -> Sequence[StoredRow]:
    """The event's posts that have any of these ids, from whatever source."""
    query = text(f"""
        SELECT p.* FROM unnest(CAST(:ids AS text[])) wanted,
            LATERAL ({STORED} WHERE event = :event AND source_id = wanted OFFSET 0) p
    """)
    return connection.execute(query, {"event": event, "ids": list(set(ids))}).all()


def with_free_keys(rows: Iterable[PostRow], taken: set[tuple[str, str]]) -> Iterator[PostRow]:
    """A row whose id is taken within its source gets a source of its own."""
    for row in rows:
        source, mark = row.source, row.digest or b""
        while (row.source_id, source) in taken:
            source, mark = f"{row.source}#{mark[:6].hex()}", digest(mark)
        taken.add((row.source_id, source))
        yield row if source == row.source else row._replace(source=source)


def insert_rows(connection: Connection, rows: Sequence[PostRow]) -> None:
    if rows:
        copy_rows(connection, tables.posts, COLUMNS, (row[:-1] for row in rows))


def ids_of(connection: Connection, rows: Sequence[PostRow]) -> Sequence[int]:
    """The ids in `posts` of rows of one event, in their order."""
    if not rows:
        return []
    query = text("""
        SELECT (SELECT id FROM damagemap.posts
                WHERE (event, source_id, source) = (:event, w.source_id, w.source))
        FROM unnest(CAST(:ids AS text[]), CAST(:sources AS text[]))
            WITH ORDINALITY w (source_id, source, n)
        ORDER BY n
    """)
    ids, sources = [row.source_id for row in rows], [row.source for row in rows]
    return connection.scalars(query, {"event": rows[0].event, "ids": ids, "sources": sources}).all()
