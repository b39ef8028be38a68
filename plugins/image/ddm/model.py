"""Runs the trained network and reads its maps, without torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from damagemap.engine import Int8, Network, Photo, features_of
from damagemap.engine.photos import calibration_pictures, pixels_of
from damagemap.models import Finding

from .settings import MASK_CUTOFF, Method
from .severity import Thresholds

SIDE = 224
GRID = 14
NETWORK_FILE = "network.safetensors"
THRESHOLDS_FILE = "thresholds.safetensors"
FIRST_CONVOLUTION = r"trunk\.1/"
EXAMPLE = np.zeros((1, SIDE, SIDE, 3), np.uint8)


def pictures() -> list[np.ndarray]:
    return [calibration_pictures(SIDE)]


class Model:
    def __init__(self, folder: Path, method: Method, fingerprint: str) -> None:
        self.folder, self.method = folder, method
        self.thresholds = Thresholds(*load_file(folder / THRESHOLDS_FILE)[method].tolist())
        int8 = Int8(pictures, keep_float=(FIRST_CONVOLUTION, "mapper"), sparse=True)
        self.network = Network(f"vgg19-maps-{fingerprint}", self.build, EXAMPLE, int8)

    def build(self) -> Any:
        from .compact import compact
        from .maps import whole_network
        from .vgg import load_vgg

        return compact(whole_network(load_vgg(self.folder / NETWORK_FILE), self.method))

    def findings(self, photos: Sequence[Photo]) -> list[Finding]:
        rows = features_of(photos, self.network.key, self._compute)
        return [
            describe(float(row[0]), row[1:].reshape(GRID, GRID), self.thresholds) for row in rows
        ]

    def _compute(self, photos: Sequence[Photo]) -> np.ndarray:
        probabilities, maps = self.network.outputs(pixels_of(photos, SIDE))
        return np.column_stack([probabilities, maps.reshape(len(photos), -1)])


def describe(probability: float, raw_map: np.ndarray, thresholds: Thresholds) -> Finding:
    dav = float(raw_map.mean())
    heatmap = for_display(raw_map, thresholds)
    return Finding(
        severity=thresholds.severity(dav),
        probability=probability,
        dav=dav,
        heatmap=heatmap.tolist(),
        evidence={"damaged_share": round(float(np.mean(heatmap >= MASK_CUTOFF)), 3)},
    )


def for_display(raw_map: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    """The map over its maximum, dimmed if its DAV means no damage so that faint stays faint."""
    peak, dav = raw_map.max(), raw_map.mean()
    if peak == 0:
        return np.zeros(raw_map.shape)
    strength = 1 if dav >= thresholds.minor else dav / thresholds.minor
    return (raw_map.astype(float) / peak * strength).round(3)
