"""Where in the photo the damage is, read from SigLIP's patch tokens."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from damagemap.engine import file_fingerprint

from . import storage
from .heads import sigmoid

FILE = "map.safetensors"
PATCHES = 14
SPLIT = 2
"""Each patch gives this many cells of the map along each side."""
SIDE = PATCHES * SPLIT


def _neighbours() -> np.ndarray:
    grid = np.pad(np.arange(PATCHES**2).reshape(PATCHES, PATCHES), 1, "edge")
    return np.lib.stride_tricks.sliding_window_view(grid, (3, 3)).reshape(PATCHES**2, 9)


NEIGHBOURS = _neighbours()


def map_logits(weights: Mapping[str, Any], tokens: Any) -> Any:
    """Two layers: one on each patch, one on its 3x3 neighbourhood. For numpy and torch alike."""
    hidden = (tokens @ weights["patch"] + weights["patch_bias"]).clip(min=0)
    around = hidden[:, NEIGHBOURS].reshape(len(tokens), PATCHES**2, -1)
    cells = around @ weights["cells"] + weights["cells_bias"]
    return cells.reshape(-1, PATCHES, PATCHES, SPLIT, SPLIT).swapaxes(2, 3).reshape(-1, SIDE, SIDE)


def map_key(folder: Path) -> str:
    return f"damage-map-{file_fingerprint(folder / FILE)[:12]}"


class Segmenter:
    def __init__(self, folder: Path) -> None:
        self._weights = storage.read_arrays(folder / FILE)

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """For each cell, the probability that it shows damage, in 255ths."""
        return np.rint(255 * sigmoid(map_logits(self._weights, tokens))).astype(np.uint8)
