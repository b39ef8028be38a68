"""A batch of photos as one array."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .photo import Photo

DECODING_THREADS = 4


def pixels_of(photos: Sequence[Photo], side: int) -> np.ndarray:
    """Each photo's `pixels`, decoded side by side so that a fast network is not kept waiting."""
    with ThreadPoolExecutor(DECODING_THREADS) as pool:
        return np.stack(list(pool.map(lambda photo: photo.pixels(side), photos)))
