"""A photo that no post carries is a post of its own, known by its content."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from sqlalchemy import Connection, text

from ..util.links import is_link, split_frame
from .history import apply_updates, inherit, withdraw
from .identity import link_hash
from .intake import Intake
from .photo_links import link_arrived_files, link_new_posts
from .platform_posts import complete
from .post_rows import STORED, PostRow, StoredRow, insert_rows, stored_with_ids, with_free_keys
from .tombstones import Tombstones

ANY_LOOSE = text("""
    SELECT true FROM damagemap.posts WHERE event = :event AND photo_sha256 IS NOT NULL
    ORDER BY photo_sha256 LIMIT 1
""")
WITH_CONTENT = text(f"""
    SELECT p.* FROM unnest(CAST(:hashes AS text[])) wanted,
        LATERAL ({STORED} WHERE event = :event AND photo_sha256 = wanted OFFSET 0) p
""")
CARRIED = text("""
    SELECT w.sha256 FROM unnest(CAST(:hashes AS text[]), CAST(:links AS bytea[])) w (sha256, link)
    WHERE (
        SELECT true FROM (
            SELECT id FROM damagemap.photo_links WHERE link_hash = w.link
            UNION ALL
            SELECT id FROM damagemap.photo_links
            WHERE photo_id = (SELECT id FROM damagemap.photos WHERE sha256 = w.sha256)
        ) l, LATERAL (SELECT post_id FROM damagemap.post_photos WHERE link_id = l.id OFFSET 0) pp
        WHERE (SELECT event FROM damagemap.posts WHERE id = pp.post_id) = :event LIMIT 1
    )
""")


def sha256_of(path: str) -> str | None:
    with suppress(OSError, ValueError), Path(split_frame(path)[0]).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
    return None


def store_loose_photos(
    connection: Connection, tombstones: Tombstones, rows: Sequence[PostRow]
) -> Intake:
    distinct = list({row.photo_sha256: row for row in reversed(rows)}.values())[::-1]
    allowed = tombstones.allowed(distinct)
    event, hashes = tombstones.event, [row.photo_sha256 for row in allowed]
    by_content = {old.photo_sha256: old for old in _with_content(connection, event, hashes)}
    link_arrived_files(connection, [row.photos[0] for row in allowed])
    links = [link_hash(row.photos[0]) for row in allowed]
    carried = set(connection.scalars(CARRIED, {"event": event, "hashes": hashes, "links": links}))
    same_ids = stored_with_ids(connection, event, allowed)
    by_path = {(old.source_id, old.source): old for old in same_ids}
    by_digest = {(old.source_id, old.digest): old for old in same_ids if not old.photo_sha256}
    copies, edited, new = [], [], []
    for row in allowed:
        if old := by_content.get(row.photo_sha256) or by_digest.get((row.source_id, row.digest)):
            copies.append((old, row))
        elif _is_edit(row, old := by_path.get((row.source_id, row.source))):
            edited.append((old, row))
        elif row.photo_sha256 not in carried:
            new.append(row)
    complete(connection, copies)
    updated = apply_updates(connection, edited)
    new = with_free_keys(new, set(by_path))
    insert_rows(connection, new)
    link_new_posts(connection, new)
    return Intake(
        stored=len(new),
        updated=len(updated),
        purged=len(distinct) - len(allowed),
        zoneless=sum(row.local_time is not None for row in new),
    )


def _is_edit(row: PostRow, old: StoredRow | None) -> bool:
    """Whether it is the stored photo, rotated or geotagged, and not another IMG_0001.JPG."""
    if not (old and old.photo_sha256 and row.created_at):
        return False
    return bool(row.created_at == old.created_at)


def absorb_loose_photos(connection: Connection, rows: Sequence[PostRow]) -> None:
    """A photo that came before its sheet stops being a post, and its review goes to its row."""
    files = {split_frame(path)[0]: row for row in rows for path in row.photos if not is_link(path)}
    if not (files and connection.scalar(ANY_LOOSE, {"event": rows[0].event})):
        return
    carriers = {sha256_of(path): row for path, row in files.items()}
    loose = _with_content(connection, rows[0].event, carriers)
    withdraw(connection, [old.id for old in loose])
    inherit(connection, {old.id: carriers[old.photo_sha256] for old in loose})


def _with_content(
    connection: Connection, event: str, hashes: Iterable[str | None]
) -> Sequence[StoredRow]:
    return connection.execute(WITH_CONTENT, {"event": event, "hashes": list(hashes)}).all()
