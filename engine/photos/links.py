"""Turns posts' photo links into stored, hashed and grouped photos."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import sqlalchemy
from geoalchemy2 import WKBElement
from sqlalchemy import Connection, select

from damagemap.models import Event
from damagemap.models.record import storable
from damagemap.models.tables import photo_links, photos, post_photos

from ..db.connection import retry_on_disconnect
from ..db.queue import MAX_ATTEMPTS
from ..db.transactions import any_of, point_ewkb, write_transaction
from ..util.errors import PhotoError
from ..util.links import is_link
from .backoff import LinkBackoff
from .decode import decode
from .download import Fetcher, TransientPhotoError
from .exif import Exif
from .media import read_local, read_metadata
from .near_duplicates import CopyIndex, perceptual_hashes
from .photo import Photo
from .store import PhotoStore

DOWNLOADS_AT_ONCE = 8


@dataclass(frozen=True)
class FetchedPhoto:
    photo: Photo
    size_bytes: int
    hashes: np.ndarray
    exif: Exif


class LinkResolver:
    def __init__(
        self,
        database: sqlalchemy.Engine,
        store: PhotoStore,
        event: Event,
        offline: bool,
        allow_private_hosts: bool,
    ) -> None:
        self._database, self.store, self._event = database, store, event
        self._fetcher = None if offline else Fetcher(allow_private_hosts)
        self._downloads = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
        # A 100-megapixel PNG takes 400 MB to decode, so photos take turns.
        self._decoding = Lock()
        self._copies, self._last_indexed = CopyIndex(), 0
        self._failed_now: set[int] = set()
        self.backoff: LinkBackoff | None = None

    def resume(self, earlier: "LinkResolver | None", backoff: LinkBackoff) -> None:
        """Go on from a watch's last round, whose index of all stored photos is slow to build."""
        self.backoff = backoff
        if earlier:
            self._copies, self._last_indexed = earlier._copies, earlier._last_indexed

    def close(self) -> None:
        self._downloads.shutdown(cancel_futures=True)
        if self._fetcher:
            self._fetcher.close()

    @retry_on_disconnect
    def resolve(self, post_ids: Sequence[int], files_only: bool = False) -> dict[str, Photo]:
        """Get these posts' missing photos. They come back decoded, by hash, for analysis."""
        carried = select(post_photos.c.link_id).where(any_of(post_photos.c.post_id, post_ids))
        with self._database.connect() as connection:
            missing = connection.execute(
                select(photo_links.c.id, photo_links.c.link, photo_links.c.attempts)
                .where(photo_links.c.id.in_(carried), photo_links.c.photo_id.is_(None))
                .where(photo_links.c.attempts < MAX_ATTEMPTS)
                .order_by(photo_links.c.id)
            ).all()
        fetches = self._fetcher is not None and not files_only
        due = [
            link
            for link in missing
            if link.id not in self._failed_now and (fetches or not is_link(link.link))
            if not (self.backoff and self.backoff.is_waiting(link.id))
        ]
        if not due:
            return {}
        downloads = list(self._downloads.map(self._get, [link.link for link in due]))
        try:
            with write_transaction(self._database) as connection:
                self._index_stored_photos(connection)
                for link, fetched in zip(due, downloads, strict=True):
                    self._record(connection, link, fetched)
        except Exception:
            # They speak of rows that were rolled back.
            self._copies, self._last_indexed, self._failed_now = CopyIndex(), 0, set()
            raise
        return {
            each.photo.sha256: each.photo for each in downloads if isinstance(each, FetchedPhoto)
        }

    def stored_photo(self, sha256: str, link: str) -> Photo:
        """A photo that is read when an analyzer needs its pixels: from its link, if evicted."""

        def read() -> bytes:
            with suppress(PhotoError):
                return self.store.read(sha256)
            data = self._read(link)
            if hashlib.sha256(data).hexdigest() != sha256:
                raise PhotoError("no longer in the photo store, and its link has changed")
            return data

        return Photo(sha256, read)

    def _read(self, link: str) -> bytes:
        if not is_link(link):
            return read_local(link)
        if self._fetcher is None:
            raise PhotoError("no longer in the photo store, and the run is offline")
        return self._fetcher.fetch(link)

    def _get(self, link: str) -> FetchedPhoto | PhotoError:
        try:
            data = self._read(link)
            sha256 = hashlib.sha256(data).hexdigest()
            photo = self.stored_photo(sha256, link)
            with self._decoding:
                photo.decoded = decode(data)
                fetched = FetchedPhoto(
                    photo, len(data), perceptual_hashes(photo.image), read_metadata(link, data)
                )
        except PhotoError as error:
            return error
        self.store.write(sha256, data)
        return fetched

    def _record(
        self, connection: Connection, link: Any, fetched: FetchedPhoto | PhotoError
    ) -> None:
        values: dict[str, Any]
        if isinstance(fetched, PhotoError):
            self._failed_now.add(link.id)
            attempts = link.attempts + 1
            if not isinstance(fetched, TransientPhotoError):
                attempts = MAX_ATTEMPTS
            elif self.backoff:
                self.backoff.failed(link.id)
                attempts = link.attempts
            values = {"error": storable(str(fetched)), "attempts": attempts}
        else:
            values = {"error": None, "photo_id": self._photo_id(connection, fetched)}
        unresolved = (photo_links.c.id == link.id) & photo_links.c.photo_id.is_(None)
        connection.execute(photo_links.update().where(unresolved).values(values))

    def _photo_id(self, connection: Connection, fetched: FetchedPhoto) -> int:
        same = photos.update().where(photos.c.sha256 == fetched.photo.sha256).values(evicted=False)
        if known := connection.scalar(same.returning(photos.c.id)):
            return known
        point = fetched.exif.point
        photo_id = connection.execute(
            photos.insert().returning(photos.c.id),
            {
                "sha256": fetched.photo.sha256,
                "size_bytes": fetched.size_bytes,
                "perceptual_hashes": fetched.hashes.tolist(),
                "taken_at": self._event.zoned(fetched.exif.taken_at),
                "geom": point and WKBElement(point_ewkb(point), extended=True),
                "accuracy_m": point and point.radius_m and min(round(point.radius_m), 10**8),
            },
        ).scalar_one()
        group = self._copies.group_of(fetched.hashes) or photo_id
        connection.execute(photos.update().where(photos.c.id == photo_id).values(copy_group=group))
        self._copies.add(fetched.hashes, group)
        self._last_indexed = photo_id
        return photo_id

    def _index_stored_photos(self, connection: Connection) -> None:
        """Catch up with earlier runs and with other workers."""
        newer = select(photos.c.id, photos.c.perceptual_hashes, photos.c.copy_group).where(
            photos.c.id > self._last_indexed
        )
        for row in connection.execute(
            newer.order_by(photos.c.id).execution_options(yield_per=5000)
        ):
            self._copies.add(row.perceptual_hashes, row.copy_group)
            self._last_indexed = row.id
