"""Attaches photo links to posts."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, text

from ..db.results import merge, reopen
from ..util.links import is_link, split_frame
from .identity import digest, link_hash, photo_name
from .post_rows import PostRow, StoredRow, ids_of
from .purge import discard_unused_links

# Fills the places that are empty, or whose link led nowhere.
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
LINKED = text("""
    SELECT pp.post_id, l.id, l.link, l.link_hash, l.photo_id
    FROM unnest(CAST(:ids AS int[])) wanted,
         LATERAL (SELECT * FROM damagemap.post_photos WHERE post_id = wanted OFFSET 0) pp,
         LATERAL (SELECT * FROM damagemap.photo_links WHERE id = pp.link_id OFFSET 0) l
""")
UNLINK = text("""
    DELETE FROM damagemap.post_photos WHERE post_id = ANY (CAST(:ids AS int[])) RETURNING link_id
""")

NAMED_WHILE_MISSING = text("""
    SELECT pp.post_id, pp.position, l.link, l.id
    FROM unnest(CAST(:hashes AS bytea[])) wanted,
         LATERAL (SELECT * FROM damagemap.photo_links WHERE link_hash = wanted OFFSET 0) l,
         LATERAL (SELECT * FROM damagemap.post_photos WHERE link_id = l.id OFFSET 0) pp
    WHERE l.photo_id IS NULL
""")
UNLINK_PLACES = text("""
    DELETE FROM damagemap.post_photos
    WHERE post_id = ANY (CAST(:ids AS int[])) AND link_id = ANY (CAST(:links AS int[]))
""")

Link = tuple[str, bytes]


def link_new_posts(connection: Connection, rows: Sequence[PostRow]) -> None:
    rows = [row for row in rows if row.photos]
    add_photos(connection, zip(ids_of(connection, rows), rows, strict=True))


def add_photos(connection: Connection, rows: Iterable[tuple[int, PostRow]]) -> set[int]:
    """Give posts the photos that they lack, and return the ids of those that got any."""
    return _link(connection, {id: [(p, link_hash(p)) for p in row.photos] for id, row in rows})


def link_arrived_files(connection: Connection, paths: Sequence[str]) -> None:
    """Give these files to the posts that named them before they were there."""
    named = connection.execute(NAMED_WHILE_MISSING, {"hashes": list(map(digest, paths))}).all()
    if named:
        ids, links = [each.post_id for each in named], [each.id for each in named]
        connection.execute(UNLINK_PLACES, {"ids": ids, "links": links})
        _fill(connection, [(id, place, link, link_hash(link)) for id, place, link, _ in named])
        discard_unused_links(connection, links)
        merge(connection, reopen(connection, ids))


def unlink_photos(connection: Connection, post_ids: list[int]) -> Sequence[int]:
    """Take all photos from the posts, and return the ids of their links."""
    return connection.scalars(UNLINK, {"ids": post_ids}).all() if post_ids else []


def relink(connection: Connection, pairs: Sequence[tuple[StoredRow, PostRow]]) -> dict[int, bool]:
    """Give posts exactly their rows' photos.

    Returns the ids of those whose links changed, each with whether it names other photos now.
    """
    if not pairs:
        return {}
    stored = connection.execute(LINKED, {"ids": [old.id for old, _ in pairs]}).all()
    by_name = {(link.post_id, photo_name(link.link)): link for link in stored}
    by_path = {(link.post_id, link.link): link for link in stored}
    wanted, changed = {}, {}
    for old, row in pairs:
        links = []
        for path in row.photos:
            had = by_path.get((old.id, path)) or by_name.get((old.id, photo_name(path)))
            stays = had and _is_same_photo(had, path, old.digest == row.digest)
            links.append((had.link, had.link_hash) if had and stays else (path, link_hash(path)))
        if links != [(path, by_path[old.id, path].link_hash) for path in old.photos]:
            wanted[old.id] = links
            changed[old.id] = [*map(photo_name, old.photos)] != [*map(photo_name, row.photos)]
    if wanted:
        unlinked = unlink_photos(connection, list(wanted))
        _link(connection, wanted)
        discard_unused_links(connection, unlinked)
    return changed


def _is_same_photo(had: StoredRow, path: str, is_same_row: bool) -> bool:
    """A sheet may be sent again without its photos, or with copies of them in another folder."""
    with suppress(OSError):
        if not is_link(path) and Path(split_frame(path)[0]).is_file():
            return is_same_row and had.photo_id is not None and had.link != path
    return True


def _link(connection: Connection, links: dict[int, list[Link]]) -> set[int]:
    wanted = [(id, n, *link) for id, own in links.items() for n, link in enumerate(own)]
    return _fill(connection, wanted) if wanted else set()


def _fill(connection: Connection, wanted: list[tuple[int, int, str, bytes]]) -> set[int]:
    names = ("post_ids", "positions", "links", "hashes")
    columns = dict(zip(names, map(list, zip(*wanted, strict=True)), strict=True))
    return set(connection.scalars(LINK_PHOTOS, columns))
