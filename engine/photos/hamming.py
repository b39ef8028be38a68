"""Finds, among millions of 64-bit hashes, those that differ from a given one in few bits.

Two hashes that differ in at most 11 bits differ in at most two bits of one of their four
quarters. So only the hashes with such a quarter are compared: about one in a hundred.
"""

import numpy as np

MAX_BITS = 11
_QUARTER_VALUES = 2**16
_FLIPS = np.flatnonzero(np.bitwise_count(np.arange(_QUARTER_VALUES)) <= MAX_BITS // 4)


class HammingIndex:
    def __init__(self, hashes: np.ndarray) -> None:
        self._hashes = np.array(hashes, np.uint64).ravel()
        quarters = _quarters(self._hashes)
        self._orders = [np.argsort(each, kind="stable").astype(np.uint32) for each in quarters]
        self._counts = [np.bincount(each, minlength=_QUARTER_VALUES) for each in quarters]
        self._ends = [each.cumsum() for each in self._counts]

    def near(self, wanted: np.ndarray, max_bits: int) -> np.ndarray:
        """The positions of the hashes within `max_bits` of any wanted one, some repeated."""
        found = []
        tables = zip(_quarters(wanted), self._orders, self._counts, self._ends, strict=True)
        for quarter, order, counts, ends in tables:
            values = (quarter[:, None] ^ _FLIPS).ravel()
            sizes = counts[values]
            # Each value's hashes are one run of `order`; this lists all those runs in a row.
            places = np.arange(sizes.sum()) + np.repeat(ends[values] - sizes.cumsum(), sizes)
            positions = order[places]
            others = np.repeat(np.repeat(wanted, len(_FLIPS)), sizes)
            found.append(positions[np.bitwise_count(self._hashes[positions] ^ others) <= max_bits])
        return np.concatenate(found)


def _quarters(hashes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(hashes).view(np.uint16).reshape(-1, 4).T
