"""The hashes that stand in for an author, a row of a sheet, and a purged post."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, select

from damagemap.models import PostBatch
from damagemap.models.tables import secrets

from ..util.links import is_link, split_frame

MINUTE = timedelta(minutes=1)


def digest(*parts: object, key: bytes = b"") -> bytes:
    return _digests([repr(parts)], key)[0]


def _digests(written: Iterable[str], key: bytes = b"") -> list[bytes]:
    """Of many tuples, each given as its `repr`."""
    start, found = blake2b(digest_size=16, key=key).copy, []
    for parts in written:
        hasher = start()
        hasher.update(parts.encode())
        found.append(hasher.digest())
    return found


def content_digests(posts: PostBatch) -> list[bytes]:
    """The same for a row wherever its file is moved to, and whatever the file is called."""
    columns = zip(
        posts.text,
        _iso_times(posts.created_at),
        posts.author,
        posts.url,
        _float_reprs(posts.longitude),
        _float_reprs(posts.latitude),
        posts.place,
        posts.photos,
        strict=True,
    )
    return _digests([
        f"({text!r}, {moment!r}, {author!r}, {url!r}, {x if x == 'None' else f'({x}, {y})'}, "
        f"{place and place.name!r}, {_photo_keys(photos, text) if photos else '[]'})"
        for text, moment, author, url, x, y, place, photos in columns
    ])  # fmt: skip


def _iso_times(moments: list[datetime | None]) -> list[str | None]:
    """orjson is much faster than `isoformat`, and agrees with it on offsets of whole minutes."""
    zones = {moment.tzinfo for moment in moments if moment} - {None}
    if all(type(zone) is timezone and not zone.utcoffset(None) % MINUTE for zone in zones):
        return orjson.loads(orjson.dumps(moments, default=lambda moment: moment.isoformat()))
    return [moment.isoformat() if moment else None for moment in moments]


def _float_reprs(numbers: list[float | None]) -> list[str]:
    """orjson is much faster than `repr`, and agrees with it but on very small numbers."""
    written = orjson.dumps(numbers).decode()
    if not numbers or "e" in written or "0.0000" in written:
        return list(map(repr, numbers))
    return written[1:-1].replace("null", "None").split(",")


def _photo_keys(photos: Sequence[str], text: str) -> list[object]:
    files = dict.fromkeys(link if is_link(link) else split_frame(link)[0] for link in photos)
    # Unrelated folders both hold IMG_0001.JPG, and only the size tells them apart.
    return [
        link if is_link(link) else (Path(link).name, None if text else _size(link))
        for link in files
    ]


def photo_name(link: str) -> str:
    """A URL, or a file's name without its folder."""
    return link if is_link(link) else Path(link).name


def link_hash(link: str) -> bytes:
    """A URL is fetched once. A file that was replaced is a new link."""
    if not is_link(link):
        with suppress(OSError, ValueError):
            status = Path(split_frame(link)[0]).stat()
            return digest(link, status.st_size, status.st_mtime_ns)
    return digest(link)


def _size(path: str) -> int | None:
    with suppress(OSError, ValueError):
        return Path(path).stat().st_size
    return None


class Handle(NamedTuple):
    """A row of `handles`."""

    handle_hash: bytes
    author_hash: bytes


class KeyedHashes:
    """Cannot be made, or tested against a guess, without the database's own key."""

    def __init__(self, connection: Connection) -> None:
        query = select(secrets.c.value).where(secrets.c.name == "hash_key")
        self._key: bytes = connection.execute(query).scalar_one()

    def author(self, handle: str | None) -> bytes | None:
        return self.authors([handle])[0]

    def authors(self, handles: Sequence[str | None]) -> Sequence[bytes | None]:
        plain = [f"({each.strip().removeprefix('@').casefold()!r},)" for each in handles if each]
        found = iter(_digests(plain, self._key))
        return [next(found) if each else None for each in handles]

    def handles(self, handles: Sequence[str | None], authors: Sequence[str | None]) -> set[Handle]:
        if not any(handles):
            return set()
        pairs = zip(self.authors(handles), self.authors(authors), strict=True)
        return {Handle(handle, author) for handle, author in pairs if handle and author}

    def tombstone(self, scope: str | None, *key: object) -> bytes:
        """`scope` is an event's `purge_scope`, or None for every event."""
        return digest(scope, *key, key=self._key)
