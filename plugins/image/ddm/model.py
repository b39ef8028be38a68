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


def calibration_batches() -> list[np.ndarray]:
    return [calibration_pictures(SIDE)]


class Model:
    def __init__(self, folder: Path, method: Method, fingerprint: str) -> None:
        self.folder, self.method = folder, method
        self.thresholds = Thresholds(*load_file(folder / THRESHOLDS_FILE)[method].tolist())
        int8 = Int8(calibration_batches, keep_float=(FIRST_CONVOLUTION, "cam_head"), sparse=True)
        self.network = Network(f"vgg19-maps-{fingerprint}", self.build, EXAMPLE, int8)

    def build(self) -> Any:
        from .maps import cam_network
        from .quantization import prepare_for_int8
        from .vgg import load_vgg

        return prepare_for_int8(cam_network(load_vgg(self.folder / NETWORK_FILE), self.method))

    def findings(self, photos: Sequence[Photo]) -> list[Finding]:
        rows = features_of(photos, self.network.key, self._compute)
        return [
            finding_from_map(float(row[0]), row[1:].reshape(GRID, GRID), self.thresholds)
            for row in rows
        ]

    def _compute(self, photos: Sequence[Photo]) -> np.ndarray:
        probabilities, maps = self.network.outputs(pixels_of(photos, SIDE))
        return np.column_stack([probabilities, maps.reshape(len(photos), -1)])


def finding_from_map(probability: float, raw_map: np.ndarray, thresholds: Thresholds) -> Finding:
    dav = float(raw_map.mean())
    heatmap = normalized(raw_map)
    return Finding(
        severity=thresholds.severity(dav),
        probability=probability,
        dav=dav,
        heatmap=heatmap.tolist(),
        evidence={"damaged_share": round(float(np.mean(heatmap >= MASK_CUTOFF)), 3)},
    )


def normalized(raw_map: np.ndarray) -> np.ndarray:
    """The map over its maximum, rounded down so that no cell crosses `MASK_CUTOFF`."""
    return np.floor(1000 * raw_map.astype(float) / (raw_map.max() or 1)) / 1000
