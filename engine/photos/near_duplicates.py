"""Recognises a photo that was resized, recompressed or lightly cropped."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from .hamming import HammingIndex

# The share cut from the left, top, right and bottom. The first view is the whole photo.
VIEWS = [
    (0, 0, 0, 0),
    *((cut, cut, cut, cut) for cut in (0.025, 0.05, 0.075, 0.1)),
    *(view for cut in (0.05, 0.1) for view in ((cut, 0, cut, 0), (0, cut, 0, cut))),
    *(tuple(cut * (np.arange(4) == edge)) for cut in (0.05, 0.1) for edge in range(4)),
    *(tuple(0.07 * np.roll((1, 1, 0, 0), corner)) for corner in range(4)),
]
# Of 64 bits each. Both kinds of hash must agree, which keeps chance matches away.
MAX_FREQUENCY_DISTANCE = 10
MAX_TOTAL_DISTANCE = 18
_NO_MATCH = 128
# The index cannot grow, so it is made anew once enough photos have come after it.
MIN_TO_INDEX = 1000
UNINDEXED_SHARE = 0.02


def perceptual_hashes(image: Image.Image) -> np.ndarray:
    """A frequency hash (pHash) and a gradient hash (dHash) of each view, as flat int64."""
    from scipy.fft import dct

    side = 96
    grey = image.convert("L").resize((side, side), Image.Resampling.BILINEAR)
    boxes = [
        (left * side, top * side, (1 - right) * side, (1 - bottom) * side)
        for left, top, right, bottom in VIEWS
    ]
    views = [grey.resize((32, 32), Image.Resampling.BILINEAR, box) for box in boxes]
    low = dct(dct(np.array(views), axis=1)[:, :8], axis=2)[:, :, :8]
    small = np.array([view.resize((9, 8), Image.Resampling.LANCZOS) for view in views])
    bits = low > np.median(low, axis=(1, 2), keepdims=True), small[..., 1:] > small[..., :-1]
    return np.packbits(np.stack(bits, axis=1)).view("<i8")


class CopyIndex:
    """The hashes of photos seen so far, each with its group."""

    def __init__(self) -> None:
        self._groups: list[int] = []
        self._hashes = np.empty((1024, len(VIEWS), 2), np.uint64)
        self._index(0)

    def add(self, hashes: Sequence[int] | np.ndarray, group: int) -> None:
        if len(self._groups) == len(self._hashes):
            self._hashes = np.concatenate([self._hashes, np.empty_like(self._hashes)])
        self._hashes[len(self._groups)] = _by_view(hashes)
        self._groups.append(group)

    def group_of(self, hashes: Sequence[int] | np.ndarray) -> int | None:
        """The group of the nearest copy, whichever of the two is the cropped one."""
        own = _by_view(hashes)
        photos = self._candidates(own[:, 0])
        known = self._hashes[photos]
        distances = np.minimum(_distances(own[:1], known), _distances(known[:, :1], own))
        if distances.min(initial=_NO_MATCH) > MAX_TOTAL_DISTANCE:
            return None
        return self._groups[photos[distances.argmin()]]

    def _candidates(self, frequency_hashes: np.ndarray) -> np.ndarray:
        """The indexed photos that may be copies, and all that came after them."""
        count = len(self._groups)
        if count - self._indexed > max(MIN_TO_INDEX, UNINDEXED_SHARE * count):
            self._index(count)
        cropped = self._views.near(frequency_hashes[:1], MAX_FREQUENCY_DISTANCE) // len(VIEWS)
        whole = self._wholes.near(frequency_hashes, MAX_FREQUENCY_DISTANCE)
        return np.concatenate([np.union1d(cropped, whole), np.arange(self._indexed, count)])

    def _index(self, count: int) -> None:
        self._indexed = count
        self._views = HammingIndex(self._hashes[:count, :, 0])
        self._wholes = HammingIndex(self._hashes[:count, 0, 0])


def _distances(whole: np.ndarray, views: np.ndarray) -> np.ndarray:
    """For each photo, the total distance of its nearest view."""
    bits = np.bitwise_count(whole ^ views)
    frequency, gradient = bits[..., 0], bits[..., 1]
    return np.where(frequency <= MAX_FREQUENCY_DISTANCE, frequency + gradient, _NO_MATCH).min(
        axis=1
    )


def _by_view(hashes: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.asarray(hashes, np.int64).view(np.uint64).reshape(-1, 2)


def group_copies(hashes: Iterable[np.ndarray]) -> list[int]:
    """For each photo's hashes, the position of the first photo in its group."""
    index, groups = CopyIndex(), []
    for position, own in enumerate(hashes):
        group = index.group_of(own)
        groups.append(position if group is None else group)
        index.add(own, groups[-1])
    return groups
