"""Stores posts whose ids are a platform's. A fuller copy or an edit updates the stored one."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from .history import update_rows
from .intake import Intake
from .photo_links import add_photos, link_new_posts, unlink_photos
from .post_rows import PostRow, StoredRow, differs, insert_rows, stored_with_ids
from .purge import discard_unused_links
from .tombstones import Tombstones

# Columns that a later copy fills together, when the first of them is empty.
FILLABLE = (
    ("created_at", "local_time"),
    ("author_hash",),
    ("url",),
    ("longitude", "latitude", "accuracy_m", "geom"),
    ("platform_place",),
    ("platform_box",),
    ("own_severity",),
    ("own_grade",),
)


def distinct_posts(rows: Iterable[PostRow]) -> list[PostRow]:
    found: dict[tuple[str, str], PostRow] = {}
    for row in rows:
        if (first := found.setdefault((row.source_id, row.source), row)) is not row:
            found[row.source_id, row.source] = fuller(first, row)
    return list(found.values())


def fuller(first: PostRow, second: PostRow) -> PostRow:
    """One export cuts the text short, and another leaves out the place or the photos."""
    empty = [names for names in FILLABLE if getattr(first, names[0]) is None]
    # What an edit took out must not come back with an earlier version.
    latest = [a for a, b in ((first, second), (second, first)) if not _is_edit_of(b, a)]
    return first._replace(
        **{name: getattr(second, name) for names in empty for name in names},
        edited_at=latest[0].edited_at,
        text=max((row.text for row in latest), key=len),
        photos=max((row.photos for row in latest), key=len),
        at_scene=first.at_scene or second.at_scene,
        trusted=first.trusted or second.trusted,
        kept=(first.kept or {}) | (second.kept or {}) or None,
    )


def _is_edit_of(later: PostRow | StoredRow, earlier: PostRow | StoredRow) -> bool:
    if not (later.edited_at and earlier.edited_at):
        return later.edited_at is not None
    return later.edited_at > earlier.edited_at


def store_platform_posts(
    connection: Connection, tombstones: Tombstones, rows: Sequence[PostRow]
) -> Intake:
    allowed = tombstones.allowed(rows)
    same_ids = stored_with_ids(connection, tombstones.event, allowed)
    stored = {(old.source_id, old.source): old for old in same_ids if old.digest is None}
    new = [row for row in allowed if (row.source_id, row.source) not in stored]
    insert_rows(connection, new)
    link_new_posts(connection, new)
    copies = [(old, row) for row in allowed if (old := stored.get((row.source_id, row.source)))]
    complete(connection, copies)
    zoneless = sum(row.local_time is not None for row in new)
    return Intake(stored=len(new), purged=len(rows) - len(allowed), zoneless=zoneless)


def complete(connection: Connection, copies: Sequence[tuple[StoredRow, PostRow]]) -> None:
    """Add to stored posts what their later copies have and they lack."""
    unlinked = unlink_photos(connection, [old.id for old, row in copies if _is_edit_of(row, old)])
    linked = add_photos(
        connection, ((old.id, row) for old, row in copies if not _is_edit_of(old, row))
    )
    if unlinked:
        discard_unused_links(connection, unlinked)
    changed = []
    for old, row in copies:
        if old.id in linked or differs(old, row):
            stored = PostRow._make((*old[1:-1], None, (), True, row.batch, row.position))
            whole = fuller(stored, row)
            if old.id in linked or differs(old, whole):
                changed.append((old, whole))
    if changed:
        update_rows(connection, changed)
