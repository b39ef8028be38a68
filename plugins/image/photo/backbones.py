"""The two pretrained networks, and the features of theirs that are stored for each photo."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from damagemap.engine import Int8, Network, Photo, features_of
from damagemap.engine.photos import calibration_pictures, pixels_of

DINO_MODEL = ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SIGLIP_MODEL = ("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2")
SIGLIP_SIZE = 768
DINO_WEIGHT = 0.4
DINO_SIDE = 112
SIGLIP_SIDE = 224
SIGLIP_KEY = "siglip2-base-224-v1"
"""Apart from the network's key, so that stored features outlast a faster conversion."""
# A few tokens in these three layers are hundreds of times larger than the rest.
SIGLIP_FLOAT_LAYERS = (r"layers\.(5|9|10)\.mlp\.fc2", r"\.head")


def _dino() -> Any:
    from .modules import DinoEncoder

    return DinoEncoder(*DINO_MODEL)


def _siglip() -> Any:
    from .modules import SiglipEncoder

    return SiglipEncoder(*SIGLIP_MODEL, SIGLIP_FLOAT_LAYERS)


def _network(key: str, build: Callable[[], Any], side: int, count: int, *exact: str) -> Network:
    keep_float = ("embeddings", "scaled_dot_product", *exact)
    int8 = Int8(
        lambda: [calibration_pictures(side, count)],
        transformer=True,
        smoothing=0.5,
        keep_float=keep_float,
    )
    return Network(key, build, np.zeros((1, side, side, 3), np.uint8), int8)


DINO = _network("dinov2-small-112-v1", _dino, DINO_SIDE, 24)
SIGLIP = _network(f"{SIGLIP_KEY}-linear", _siglip, SIGLIP_SIDE, 12, *SIGLIP_FLOAT_LAYERS)


def l2_normalize(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float32)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def head_inputs(siglip: np.ndarray, dino: np.ndarray) -> np.ndarray:
    return np.hstack([siglip, DINO_WEIGHT * l2_normalize(dino)])


def dino_features(photos: Sequence[Photo]) -> np.ndarray:
    def compute(batch: Sequence[Photo]) -> np.ndarray:
        return DINO(pixels_of(batch, DINO_SIDE)).astype(np.float16)

    return features_of(photos, DINO.key, compute, batch_size=32).astype(np.float32)


def siglip_features(
    photos: Sequence[Photo], also: Callable[[Sequence[Photo], np.ndarray], None] | None = None
) -> np.ndarray:
    """SigLIP's embeddings. Patch tokens are too large to store, so `also` gets any new ones."""

    def compute(batch: Sequence[Photo]) -> np.ndarray:
        rows, tokens = run_siglip(batch)
        if also:
            also(batch, tokens)
        return rows

    return features_of(photos, SIGLIP_KEY, compute).astype(np.float32).reshape(-1, SIGLIP_SIZE)


def patch_tokens(photos: Sequence[Photo]) -> np.ndarray:
    """For training only: these take hundreds of kilobytes a photo."""

    def compute(batch: Sequence[Photo]) -> np.ndarray:
        rows, tokens = run_siglip(batch)
        for photo, row in zip(batch, rows, strict=True):
            photo.features[SIGLIP_KEY] = row
        return tokens.astype(np.float16)

    return features_of(photos, f"{SIGLIP_KEY}-patches", compute)


def run_siglip(photos: Sequence[Photo]) -> tuple[np.ndarray, np.ndarray]:
    """Runs SigLIP, for the embeddings and the patch tokens."""
    rows, tokens = SIGLIP.outputs(pixels_of(photos, SIGLIP_SIDE))
    return l2_normalize(rows).astype(np.float16), tokens
