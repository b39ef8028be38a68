"""The hashes that stand in for an author, a row of a sheet, and a purged post."""

from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from sqlalchemy import Connection, select

from damagemap.models import Post
from damagemap.models.tables import secrets

from ..util.links import is_link, split_frame


def digest(*parts: object, key: bytes = b"") -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16, key=key).digest()


def content_digest(post: Post) -> bytes:
    """The same for a row wherever its file is moved to, and whatever the file is called."""
    point = post.point and (post.point.longitude, post.point.latitude)
    created_at = post.created_at and post.created_at.isoformat()
    files = dict.fromkeys(link if is_link(link) else split_frame(link)[0] for link in post.photos)
    # Unrelated folders both hold IMG_0001.JPG, and only the size tells them apart.
    photos = [
        link if is_link(link) else (Path(link).name, None if post.text else _size(link))
        for link in files
    ]
    place = post.place and post.place.name
    return digest(post.text, created_at, post.author, post.url, point, place, photos)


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


class KeyedHashes:
    """Cannot be made, or tested against a guess, without the database's own key."""

    def __init__(self, connection: Connection) -> None:
        query = select(secrets.c.value).where(secrets.c.name == "hash_key")
        self._key: bytes = connection.execute(query).scalar_one()

    def author(self, handle: str) -> bytes:
        return digest(handle.strip().removeprefix("@").casefold(), key=self._key)

    def tombstone(self, scope: str | None, *key: object) -> bytes:
        """`scope` is an event's `purge_scope`, or None for every event."""
        return digest(scope, *key, key=self._key)
