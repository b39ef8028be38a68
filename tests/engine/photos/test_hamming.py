import numpy as np
import pytest

from damagemap.engine.photos.hamming import MAX_BITS, HammingIndex


@pytest.mark.parametrize("max_bits", [0, 7, MAX_BITS])
def test_the_index_finds_what_comparing_with_all_finds(max_bits):
    chance = np.random.default_rng(0)
    wanted = chance.integers(2**64, size=3, dtype=np.uint64)
    flipped = np.packbits(chance.random((5000, 64)) < chance.uniform(0, 0.3, (5000, 1)))
    hashes = chance.choice(wanted, 5000) ^ flipped.view(np.uint64)
    near = np.bitwise_count(hashes[:, None] ^ wanted).min(axis=1) <= max_bits

    found = HammingIndex(hashes).near(wanted, max_bits)

    assert 0 < near.sum() < len(hashes)
    assert np.unique(found).tolist() == np.flatnonzero(near).tolist()
