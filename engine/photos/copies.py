"""Recognises a photo that was resized, recompressed or lightly cropped."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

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


def perceptual_hashes(image: Image.Image) -> np.ndarray:
    """A frequency hash and a gradient hash of each view, as a flat array of int64."""
    import imagehash

    side = 96
    grey = image.convert("L").resize((side, side), Image.Resampling.BILINEAR)
    bits = []
    for left, top, right, bottom in VIEWS:
        box = (left * side, top * side, (1 - right) * side, (1 - bottom) * side)
        view = grey.resize((32, 32), Image.Resampling.BILINEAR, box)
        bits += [imagehash.phash(view).hash, imagehash.dhash(view).hash]
    return np.packbits(bits).view("<i8")


class CopyIndex:
    """The hashes of photos seen so far, each with its group."""

    def __init__(self) -> None:
        self._groups: list[int] = []
        # Kind of hash, view, photo: each search reads whole rows.
        self._hashes = np.empty((2, len(VIEWS), 1024), np.uint64)

    def add(self, hashes: Sequence[int] | np.ndarray, group: int) -> None:
        if len(self._groups) == self._hashes.shape[2]:
            self._hashes = np.concatenate([self._hashes, np.empty_like(self._hashes)], axis=2)
        self._hashes[:, :, len(self._groups)] = _by_kind(hashes)
        self._groups.append(group)

    def group_of(self, hashes: Sequence[int] | np.ndarray) -> int | None:
        """The group of the nearest copy, whichever of the two is the cropped one."""
        own, known = _by_kind(hashes)[:, :, None], self._hashes[:, :, : len(self._groups)]
        matches: list[tuple[int, int]] = []
        for whole, views in ((own[:, :1], known), (known[:, :1], own)):
            frequency = np.bitwise_count(whole[0] ^ views[0])
            near = np.nonzero(frequency <= MAX_FREQUENCY_DISTANCE)
            first, second = (gradient[near] for gradient in np.broadcast_arrays(whole[1], views[1]))
            matches += zip(frequency[near] + np.bitwise_count(first ^ second), near[1], strict=True)
        distance, nearest = min(matches, default=(MAX_TOTAL_DISTANCE + 1, 0))
        return self._groups[nearest] if distance <= MAX_TOTAL_DISTANCE else None


def _by_kind(hashes: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.asarray(hashes, np.int64).view(np.uint64).reshape(-1, 2).T


def group_copies(hashes: Iterable[np.ndarray]) -> list[int]:
    """For each photo's hashes, the position of the first photo in its group."""
    index, groups = CopyIndex(), []
    for position, own in enumerate(hashes):
        group = index.group_of(own)
        groups.append(position if group is None else group)
        index.add(own, groups[-1])
    return groups
