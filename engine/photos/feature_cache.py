"""Features kept as files, for training and scoring without a database."""

from collections import deque
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote, unquote

import numpy as np
from PIL import Image

from ..util.atomic import atomic_path
from ..util.cache import cache_folder
from ..util.devices import own_key, stored_key
from .photo import Photo

DECODED_AT_ONCE = 64


class FeatureFiles(MutableMapping[str, np.ndarray]):
    def __init__(self, sha256: str) -> None:
        self._folder = cache_folder() / "features"
        self._name = f"{sha256}.npy"

    def _path(self, key: str) -> Path:
        return self._folder / quote(stored_key(key), safe="") / self._name

    def __contains__(self, key: object) -> bool:
        return self._path(str(key)).exists()

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self:
            raise KeyError(key)
        return np.load(self._path(key))

    def __setitem__(self, key: str, value: np.ndarray) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path, tidy=False) as draft:
            np.save(draft, value, allow_pickle=False)

    def __delitem__(self, key: str) -> None:
        self._path(key).unlink()

    def __iter__(self) -> Iterator[str]:
        stored = (unquote(path.parent.name) for path in self._folder.glob(f"*/{self._name}"))
        return filter(None, map(own_key, stored))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _CollectionPhoto(Photo):
    """Only the most recently decoded ones keep their pixels, however many an analyzer is given."""

    _decoded: ClassVar[deque[Photo]] = deque()

    @property
    def image(self) -> Image.Image:
        if self not in self._decoded:
            self._decoded.append(self)
        if len(self._decoded) > DECODED_AT_ONCE:
            self._decoded.popleft().release()
        return super().image


def with_cached_features(photo: Photo) -> Photo:
    """The same photo, with features that outlast the process."""
    return _CollectionPhoto(photo.sha256, photo.read, FeatureFiles(photo.sha256))


def cached_photo(path: Path) -> Photo:
    return with_cached_features(Photo.from_file(path))
