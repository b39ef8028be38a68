"""Photos' stored features, of which only those that an analyzer asks for are read."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from io import BytesIO
from typing import Any, cast

import numpy as np
import sqlalchemy
from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models.tables import photo_features

from ..db.connection import retry_on_disconnect
from ..db.transactions import any_of
from ..photos.photo import Photo
from ..util.devices import own_key, stored_key

Features = dict[str, np.ndarray]


class _StoredFeatures(Mapping[str, np.ndarray]):
    def __init__(
        self, photo_id: int, keys: Collection[str], read: Callable[[str], Mapping[int, np.ndarray]]
    ) -> None:
        self._photo_id, self._keys, self._read = photo_id, keys, read

    def __getitem__(self, key: str) -> np.ndarray:
        return self._read(key)[self._photo_id]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def attach_features(
    database: sqlalchemy.Engine, photos: Mapping[int, Photo]
) -> dict[int, Features]:
    """Give each photo its stored features, and return where the new ones will gather."""
    stored = photo_features.c
    of_photos = any_of(stored.photo_id, photos)

    @cache
    @retry_on_disconnect
    def read(key: str) -> dict[int, np.ndarray]:
        wanted = select(stored.photo_id, stored.npy).where(of_photos, stored.key == stored_key(key))
        with database.connect() as connection:
            return {id: np.load(BytesIO(npy)) for id, npy in connection.execute(wanted)}

    keys: dict[int, set[str]] = defaultdict(set)
    if photos:
        with database.connect() as connection:
            for row in connection.execute(select(stored.photo_id, stored.key).where(of_photos)):
                if key := own_key(row.key):
                    keys[row.photo_id].add(key)
    new: dict[int, Features] = {id: {} for id in photos}
    for id, photo in photos.items():
        photo.features = ChainMap(new[id], cast(Any, _StoredFeatures(id, keys[id], read)))
    return new


def store_features(connection: Connection, features: Mapping[int, Features]) -> None:
    if rows := [
        {"photo_id": id, "key": stored_key(key), "npy": _npy(values)}
        for id, by_key in features.items()
        for key, values in by_key.items()
    ]:
        connection.execute(insert(photo_features).on_conflict_do_nothing(), rows)


def _npy(values: np.ndarray) -> bytes:
    encoded = BytesIO()
    np.save(encoded, values, allow_pickle=False)
    return encoded.getvalue()
