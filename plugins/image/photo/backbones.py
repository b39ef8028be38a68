"""The two pretrained networks, and the features of theirs that are stored for each photo."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from damagemap.engine import Int8, Network, Photo, features_of
from damagemap.engine.photos import calibration_pictures, pixels_of

DINO = ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SIGLIP = ("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2")
SIGLIP_SIZE = 768
SMALL_SIDE = 112
STRONG_SIDE = 224
STRONG_FEATURES = "siglip2-base-224-v1"
"""Apart from the network's key, so that stored features outlast a faster conversion."""
# A few tokens in these three layers are hundreds of times larger than the rest.
STRONG_IN_FLOAT = (r"layers\.(5|9|10)\.mlp\.fc2", r"\.head")


def _small() -> Any:
    from .modules import Small

    return Small(*DINO)


def _strong() -> Any:
    from .modules import Strong

    return Strong(*SIGLIP, STRONG_IN_FLOAT)


def _network(key: str, build: Callable[[], Any], side: int, count: int, *exact: str) -> Network:
    keep_float = ("embeddings", "scaled_dot_product", *exact)
    int8 = Int8(
        lambda: [calibration_pictures(side, count)],
        transformer=True,
        smoothing=0.5,
        keep_float=keep_float,
    )
    return Network(key, build, np.zeros((1, side, side, 3), np.uint8), int8)


SMALL = _network("dinov2-small-112-v1", _small, SMALL_SIDE, 24)
STRONG = _network(f"{STRONG_FEATURES}-linear", _strong, STRONG_SIDE, 12, *STRONG_IN_FLOAT)


def unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float32)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def glances(photos: Sequence[Photo]) -> np.ndarray:
    """The small backbone's features."""

    def compute(batch: Sequence[Photo]) -> np.ndarray:
        return SMALL(pixels_of(batch, SMALL_SIDE)).astype(np.float16)

    return features_of(photos, SMALL.key, compute, batch_size=32).astype(np.float32)


def embeddings(
    photos: Sequence[Photo], also: Callable[[Sequence[Photo], np.ndarray], None] | None = None
) -> np.ndarray:
    """The strong backbone's. Patch tokens are too large to store, so `also` gets any new ones."""

    def compute(batch: Sequence[Photo]) -> np.ndarray:
        rows, tokens = study(batch)
        if also:
            also(batch, tokens)
        return rows

    return features_of(photos, STRONG_FEATURES, compute).astype(np.float32).reshape(-1, SIGLIP_SIZE)


def patch_tokens(photos: Sequence[Photo]) -> np.ndarray:
    """For training only: these take hundreds of kilobytes a photo."""

    def compute(batch: Sequence[Photo]) -> np.ndarray:
        rows, tokens = study(batch)
        for photo, row in zip(batch, rows, strict=True):
            photo.features[STRONG_FEATURES] = row
        return tokens.astype(np.float16)

    return features_of(photos, f"{STRONG_FEATURES}-patches", compute)


def study(photos: Sequence[Photo]) -> tuple[np.ndarray, np.ndarray]:
    """Runs the strong backbone, for the embeddings and the patch tokens."""
    rows, tokens = STRONG.outputs(pixels_of(photos, STRONG_SIDE))
    return unit(rows).astype(np.float16), tokens
