"""Photo files by content, in any fsspec location, within a size limit."""

from uuid import uuid4

import fsspec
import sqlalchemy
from sqlalchemy import Connection, text

from ..db.transactions import write_transaction
from ..util.errors import PhotoError

# Undamaged photos go first, then those not yet analyzed, then damage; the oldest first in each.
EVICT = text("""
    WITH ranked AS (
        SELECT id, sum(size_bytes) OVER (ORDER BY worth, id) - size_bytes AS freed_before
        FROM damagemap.photos p, LATERAL (
            SELECT coalesce(max(CASE o.status WHEN 'no_damage' THEN 0 WHEN 'damage' THEN 2
                                              ELSE 1 END), 1) AS worth
            FROM damagemap.photo_links l
            JOIN damagemap.post_photos pp ON pp.link_id = l.id
            LEFT JOIN damagemap.outcomes o ON o.post_id = pp.post_id
            WHERE l.photo_id = p.id
        ) w
        WHERE NOT evicted
    )
    UPDATE damagemap.photos p SET evicted = true
    FROM ranked r WHERE r.id = p.id AND r.freed_before < :excess
    RETURNING p.sha256
""")
USED = text("SELECT coalesce(sum(size_bytes), 0) FROM damagemap.photos WHERE NOT evicted")
DISCARDED = text("""
    WITH taken AS (DELETE FROM damagemap.discarded_photos RETURNING sha256)
    SELECT sha256 FROM taken t
    WHERE NOT EXISTS (SELECT FROM damagemap.photos p WHERE p.sha256 = t.sha256)
""")
# Freeing a little extra keeps a full store from being ranked again after every batch.
FILL_AFTER_EVICTION = 0.9


class PhotoStore:
    def __init__(self, url: str, limit_bytes: int) -> None:
        self._files, self._root = fsspec.url_to_fs(url)
        self._limit_bytes = limit_bytes

    def read(self, sha256: str) -> bytes:
        try:
            return self._files.cat_file(self._path(sha256))
        except FileNotFoundError as error:
            raise PhotoError("no longer in the photo store") from error

    def write(self, sha256: str, data: bytes) -> None:
        path = self._path(sha256)
        if not self._files.exists(path):
            self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            # A crash must not leave half a photo under a name that vouches for its content.
            draft = f"{path}.{uuid4().hex}.draft"
            try:
                self._files.pipe_file(draft, data)
                self._files.mv(draft, path)
            except OSError:
                self._remove(draft)
                raise

    def evict(self, connection: Connection) -> None:
        """Get back under the limit. Findings and features stay."""
        used = connection.execute(USED).scalar_one()
        if used > self._limit_bytes:
            excess = used - FILL_AFTER_EVICTION * self._limit_bytes
            for sha256 in connection.scalars(EVICT, {"excess": excess}):
                self._remove(self._path(sha256))

    def remove_discarded(self, database: sqlalchemy.Engine) -> None:
        """Remove the files of purged photos."""
        with write_transaction(database) as connection:
            for sha256 in connection.scalars(DISCARDED):
                self._remove(self._path(sha256))

    def _remove(self, path: str) -> None:
        if self._files.exists(path):
            self._files.rm_file(path)

    def _path(self, sha256: str) -> str:
        return f"{self._root}/{sha256[:2]}/{sha256}"
