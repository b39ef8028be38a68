"""Corrects and withdraws posts, keeping what they were in `post_versions`."""

from collections.abc import Collection, Sequence

import orjson
from sqlalchemy import Connection, func, select, text

from damagemap.models.tables import VERSIONED, analyses, findings

from ..db.results import merge, refresh_first_seen, reopen
from ..db.transactions import any_of
from .matching import details
from .photo_links import relink
from .post_rows import COLUMNS, PostRow, StoredRow, differs, ids_of
from .purge import delete_rows

ARCHIVED = ", ".join(("event", *VERSIONED))
ARCHIVE = text(f"""
    INSERT INTO damagemap.post_versions
        (post_id, change, {ARCHIVED}, photos, review, review_history)
    SELECT id, :change, {ARCHIVED},
           ARRAY(SELECT (SELECT link FROM damagemap.photo_links WHERE id = link_id)
                 FROM damagemap.post_photos WHERE post_id = p.id ORDER BY position),
           (SELECT to_jsonb(r) FROM damagemap.reviews r WHERE post_id = p.id AND :withdrawing),
           (SELECT jsonb_agg(h) FROM damagemap.review_history h
            WHERE post_id = p.id AND :withdrawing)
    FROM unnest(CAST(:ids AS int[])) wanted,
         LATERAL (SELECT * FROM damagemap.posts WHERE id = wanted OFFSET 0) p
""")
GIVEN = COLUMNS[1:-1]
# Until the locators have seen a moved post, it lies where its row says.
# Each post looks its row up by id, since a join could be planned as a loop over both.
UPDATE = text(f"""
    UPDATE damagemap.posts p
    SET revision = p.revision + 1, ({", ".join(GIVEN)}, geom) = (
        SELECT {", ".join(f"n.{name}" for name in GIVEN)},
            CASE WHEN p.location_method IS DISTINCT FROM 'review'
                  AND (p.longitude, p.latitude) IS DISTINCT FROM (n.longitude, n.latitude)
                 THEN coalesce(ST_Point(n.longitude, n.latitude, 4326), p.geom)
                 ELSE p.geom END
        FROM jsonb_populate_record(NULL::damagemap.posts, CAST(:rows AS jsonb) -> p.id::text) n
    )
    WHERE p.id = ANY (CAST(:ids AS int[]))
""")
WITHDRAWN = text("""
    SELECT post_id, source_id, digest, text FROM damagemap.post_versions
    WHERE sheet_id = ANY (CAST(:sheets AS int[])) AND change = 'withdrawn' ORDER BY id
""")
MOVE_VERSIONS = text("""
    UPDATE damagemap.post_versions SET post_id = new_id, change = 'updated'
    FROM unnest(CAST(:old AS int[]), CAST(:new AS int[])) h (old_id, new_id)
    WHERE post_id = old_id AND post_id = ANY (CAST(:old AS int[]))
    RETURNING id, coalesce(review, review_history) IS NOT NULL AS was_reviewed
""")


def apply_updates(
    connection: Connection, pairs: Sequence[tuple[StoredRow, PostRow]]
) -> list[PostRow]:
    """Make each stored post what its row now says, and give the rows whose content changed."""
    corrected = {old.id: row for old, row in pairs if _content(old) != _content(row)}
    if corrected:
        given = {"ids": list(corrected), "change": "updated", "withdrawing": False}
        connection.execute(ARCHIVE, given)
    relinked = relink(connection, [(old, row) for old, row in pairs if old.photos or row.photos])
    corrected |= {old.id: row for old, row in pairs if relinked.get(old.id)}
    due = [(old, row) for old, row in pairs if old.id in relinked or differs(old, row)]
    if due:
        update_rows(connection, due)
    return list(corrected.values())


def update_rows(connection: Connection, pairs: Sequence[tuple[StoredRow, PostRow]]) -> None:
    """Write the rows over the stored posts, and queue those for analysis."""
    ids = [old.id for old, _ in pairs]
    rows = {str(old.id): dict(zip(GIVEN, row[1:], strict=False)) for old, row in pairs}
    encoded = orjson.dumps(rows, default=lambda value: rf"\x{value.hex()}").decode()
    connection.execute(UPDATE, {"rows": encoded, "ids": ids})
    if reworded := [old.id for old, row in pairs if old.text != row.text]:
        for table in (analyses, findings):
            connection.execute(table.delete().where(any_of(table.c.post_id, reworded)))
    retimed = [old.id for old, row in pairs if old.created_at != row.created_at]
    merge(connection, {*reopen(connection, ids), *refresh_first_seen(connection, retimed)})


def _content(row: PostRow | StoredRow) -> tuple[object, ...]:
    return row.source_id, row.digest, row.accuracy_m, row.trusted, details(row)


def withdraw(connection: Connection, post_ids: Collection[int]) -> None:
    """Take posts off the map. Unlike a purge, this keeps their rows and reviews on record."""
    if post_ids:
        given = {"ids": list(post_ids), "change": "withdrawn", "withdrawing": True}
        connection.execute(ARCHIVE, given)
        delete_rows(connection, post_ids)


def restore_reviews(
    connection: Connection, sheet_ids: Sequence[int], new: Sequence[PostRow]
) -> None:
    """A withdrawn row that comes back gets its review and earlier versions again."""
    if not new:
        return
    withdrawn: dict[object, int] = {}
    for old in connection.execute(WITHDRAWN, {"sheets": list(sheet_ids)}):
        withdrawn[old.source_id, old.text or old.digest] = old.post_id
    if withdrawn:
        found = ((withdrawn.get((row.source_id, row.text or row.digest)), row) for row in new)
        inherit(connection, {old_id: row for old_id, row in found if old_id})


def inherit(connection: Connection, heirs: dict[int, PostRow]) -> None:
    """Give stored rows the versions of withdrawn posts, and their reviews if they never had one."""
    if heirs:
        new_ids = ids_of(connection, list(heirs.values()))
        moved = connection.execute(MOVE_VERSIONS, {"old": list(heirs), "new": list(new_ids)})
        for id in sorted((id for id, was_reviewed in moved if was_reviewed), reverse=True):
            connection.execute(select(func.damagemap.restore_review(id)))
