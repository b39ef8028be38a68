"""A photo as analyzers see it."""

import hashlib
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from .decode import decode
from .media import read_local


@dataclass(eq=False)
class Photo:
    sha256: str
    read: Callable[[], bytes] = field(repr=False)
    features: MutableMapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    """Kept between runs and shared by all analyzers. A key names its backbone and version."""
    decoded: Image.Image | None = field(default=None, repr=False)
    reported: bool = False
    """Whether the text of a post that carries it reports damage. No gate should dismiss it."""

    @classmethod
    def from_file(cls, path: Path) -> Self:
        read = partial(read_local, str(path))
        return cls(hashlib.sha256(read()).hexdigest(), read)

    # Python 3.11's `cached_property` would let only one thread decode at a time.
    @property
    def image(self) -> Image.Image:
        """Upright sRGB pixels at reduced size, decoded on first use."""
        image = self.decoded = self.decoded or decode(self.read())
        return image

    def pixels(self, side: int) -> np.ndarray:
        """The whole photo squeezed into a square, as uint8 rows, columns and channels."""
        return np.asarray(self.image.resize((side, side), Image.Resampling.BILINEAR))

    def release(self) -> None:
        """Free the pixels."""
        self.decoded = None


def features_of(
    photos: Sequence[Photo],
    key: str,
    compute: Callable[[Sequence[Photo]], np.ndarray],
    batch_size: int = 16,
) -> np.ndarray:
    """One row of features for each photo, computing only those that are not stored yet."""
    missing = [photo for photo in photos if key not in photo.features]
    for start in range(0, len(missing), batch_size):
        batch = missing[start : start + batch_size]
        for photo, row in zip(batch, compute(batch), strict=True):
            photo.features[key] = np.array(row)
    return np.array([photo.features[key] for photo in photos])
