"""Posts as rows of `posts`, and the stored rows to compare them with."""

from collections import namedtuple
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import combinations, repeat
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, text

from damagemap.models import Event, PostBatch, tables

from ..db.transactions import copy_rows, ewkb_points
from .identity import KeyedHashes, content_digests, digest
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
    assessed: bool
    batch: PostBatch
    position: int
    """Of the post in `batch`."""


COLUMNS = PostRow._fields[: PostRow._fields.index("photos")]
# Each run of lines is hashed, so any further lines are taken as one.
MAX_JOINED_LINES = 6
FLAGS = ("at_scene", "trusted")
StoredRow = Any
"""Has the fields of `PostRow` up to `photos` but for `geom`, and `id`."""
_StoredRow = namedtuple("_StoredRow", ("id", *COLUMNS[:-1], "photos"))  # type: ignore[misc]
STORED = f"""
    SELECT id, {", ".join(COLUMNS[:-1])}, CASE WHEN digest IS NOT NULL THEN ARRAY(
        SELECT (SELECT link FROM damagemap.photo_links WHERE id = link_id)
        FROM damagemap.post_photos WHERE post_id = posts.id ORDER BY position
    ) END AS photos
    FROM damagemap.posts
"""
_stored_values = attrgetter(*COLUMNS[:-1])


def differs(old: StoredRow, row: PostRow) -> bool:
    """In any column. Their photos are not compared."""
    return _stored_values(old) != _stored_values(row)


def rows_of(event: Event, hashes: KeyedHashes, posts: PostBatch) -> list[PostRow]:
    digests: Sequence[bytes | None] = [None] * len(posts)
    ids, nothing = posts.source_id, digests
    if not (all(posts.id_is_global) and all(ids)):
        digests = content_digests(posts)
    if any(posts.id_is_global):
        given = zip(posts.id_is_global, ids, digests, strict=True)
        digests = [None if is_global and id else each for is_global, id, each in given]
    if not all(ids):
        ids = [id or stand_in_id(each) for id, each in zip(ids, digests, strict=True)]
    local_times = [None if not each or each.tzinfo else each for each in posts.created_at]
    columns = zip(
        repeat(event.name),
        posts.source,
        ids,
        digests,
        map(str.strip, posts.text),
        map(event.zoned, posts.created_at) if any(local_times) else posts.created_at,
        local_times,
        map(event.zoned, posts.edited_at) if any(posts.edited_at) else nothing,
        hashes.authors(posts.author),
        posts.url,
        posts.longitude,
        posts.latitude,
        posts.radius_m,
        [place and place.name for place in posts.place],
        [place and place.box and list(place.box.edges) for place in posts.place],
        [positions == "scene" for positions in posts.positions],
        posts.trusted,
        posts.severity,
        posts.fema_grade,
        [kept or None for kept in posts.kept],
        nothing,
        nothing,
        ewkb_points(posts.longitude, posts.latitude),
        [photos and tuple(dict.fromkeys(photos)) for photos in posts.photos],
        posts.assessed,
        repeat(posts),
        range(len(posts)),
    )
    return _rows(columns)


def _rows(values: Iterable[tuple[Any, ...]]) -> list[PostRow]:
    """Three times as fast as `PostRow._make`."""
    return list(map(tuple.__new__, repeat(PostRow), values))


def stand_in_id(content: bytes | None) -> str:
    """The `source_id` of a row that has no id."""
    return (content or b"")[:10].hex()


def identities_of_parts(row: PostRow) -> Iterator[tuple[str, bytes]]:
    """The id and digest that a sheet's row had if only one of its text cells was read."""
    if not row.digest or len(lines := row.text.split("\n", MAX_JOINED_LINES - 1)) == 1:
        return
    spans = combinations(range(len(lines) + 1), 2)
    parts = ["\n".join(lines[start:stop]) for start, stop in spans]
    posts = row.batch.take([row.position] * len(parts)).model_copy(update={"text": parts})
    for id, each in zip(posts.source_id, content_digests(posts), strict=True):
        yield id or stand_in_id(each), each


def with_fields(rows: list[PostRow], **fields: object) -> list[PostRow]:
    """The rows with the same value in some fields. None leaves a field as it is."""
    changes = {
        name: repeat(value)
        for name, value in fields.items()
        if value is not None and not {value}.issuperset(map(attrgetter(name), rows))
    }
    if not changes:
        return rows
    columns = dict(zip(PostRow._fields, zip(*rows, strict=True), strict=True)) | changes
    return _rows(zip(*columns.values(), strict=False))


def with_options(rows: list[PostRow], options: SheetOptions, **fields: object) -> list[PostRow]:
    at_scene = options.positions and options.positions == "scene"
    rows = with_fields(rows, trusted=options.trusted, at_scene=at_scene, **fields)
    if options.trusted:
        return [row if row.assessed else row._replace(trusted=False) for row in rows]
    return rows


def stored_with_ids(connection: Connection, event: str, rows: Sequence[PostRow]) -> list[StoredRow]:
    """The event's posts that have any of these rows' ids, from whatever source."""
    if not (ids := [row.source_id for row in rows]):
        return []
    # Ids that rise, as a platform's do, lie beyond all that are stored. One look settles that.
    query = text(f"""
        SELECT p.* FROM json_array_elements_text(CAST(:ids AS json)) wanted,
            LATERAL ({STORED} WHERE event = :event AND source_id = wanted OFFSET 0) p
        WHERE (
            SELECT source_id FROM damagemap.posts WHERE event = :event AND source_id >= :least
            ORDER BY source_id LIMIT 1
        ) <= :greatest
    """)
    given = {"event": event, "least": min(ids), "greatest": max(ids)}
    given["ids"] = orjson.dumps(list(dict.fromkeys(ids))).decode()
    return as_stored(connection.execute(query, given))


def as_stored(rows: Iterable[Any]) -> list[StoredRow]:
    """The fields of a named tuple are several times quicker to read than a result row's."""
    return list(map(_StoredRow._make, rows))


def has_distinct_ids(rows: Sequence[PostRow]) -> bool:
    return len({row.source_id for row in rows}) == len(rows)


def with_free_keys(rows: list[PostRow], taken: set[tuple[str, str]]) -> list[PostRow]:
    """A row whose id is taken within its source gets a source of its own."""
    if not taken and has_distinct_ids(rows):
        return rows
    free = []
    for row in rows:
        source, mark = row.source, row.digest or b""
        while (row.source_id, source) in taken:
            source, mark = f"{row.source}#{mark[:6].hex()}", digest(mark)
        taken.add((row.source_id, source))
        free.append(row if source == row.source else row._replace(source=source))
    return free


def insert_rows(
    connection: Connection, rows: Sequence[PostRow], sheet_id: int | None = None
) -> None:
    """Columns that hold only their default are not sent."""
    if rows:
        columns = dict(zip(COLUMNS, zip(*rows, strict=True), strict=False))
        columns["sheet_id"] = (sheet_id,) * len(rows)
        sent = {
            name: column
            for name, column in columns.items()
            if column[0] or column.count(False if name in FLAGS else None) < len(rows)
        }
        copy_rows(connection, tables.posts, list(sent), zip(*sent.values(), strict=True))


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
