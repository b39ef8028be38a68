"""The cheap first look: kernel regression from DINOv2's features.

Far from every training photo its score falls to zero, which is above its threshold, so it
dismisses only what resembles photos known to be undamaged.
"""

import math
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from . import storage
from .backbones import l2_normalize
from .heads import sigmoid

FILE = "gate.safetensors"
KERNEL_GAMMA = 2
TENSORS = (
    "votes", "threshold", "calibration", "imitation", "directions", "typical", "dismissed",
    "imitated",
)  # fmt: skip
"""The file's names for the fields of `Gate`, in order."""


@dataclass(frozen=True)
class Kernel:
    """How alike photos look to DINOv2: 0 if unrelated, 1 if the same."""

    mean: np.ndarray
    std: np.ndarray
    known: np.ndarray

    @classmethod
    def to(cls, dino: np.ndarray) -> Self:
        return cls(dino.mean(axis=0), dino.std(axis=0) + 1e-6, dino).of(dino)

    def of(self, dino: np.ndarray) -> Self:
        """The same measure, to other photos."""
        return replace(self, known=self._standardised(dino))

    def __call__(self, dino: np.ndarray) -> np.ndarray:
        cosines = self._standardised(dino) @ self.known.T
        return np.expm1(KERNEL_GAMMA * cosines) / math.expm1(KERNEL_GAMMA)

    def _standardised(self, dino: np.ndarray) -> np.ndarray:
        return l2_normalize((dino - self.mean) / self.std)


@dataclass(frozen=True)
class Gate:
    dual_coef: np.ndarray
    """Each training photo's weight in the score."""
    threshold: np.ndarray
    calibration: np.ndarray
    """The slope and offset that turn a score into log odds."""
    embedding_regressor: np.ndarray
    """With `components` and `mean_embedding`, predicts SigLIP's embedding."""
    components: np.ndarray
    mean_embedding: np.ndarray
    dismissed: np.ndarray
    """Marks the embedded, undamaged photos that it dismisses with their event held out."""
    predicted: np.ndarray
    """What it predicts for each of those, along `components`."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        arrays = storage.read_arrays(folder / FILE)
        return cls(*(arrays[name] for name in TENSORS))

    def write(self, folder: Path) -> None:
        storage.write(folder / FILE, dict(zip(TENSORS, astuple(self), strict=True)))

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        return kernel @ self.dual_coef

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(self.calibration[0] * scores + self.calibration[1])

    def embeddings(self, coordinates: np.ndarray) -> np.ndarray:
        return l2_normalize(self.mean_embedding + coordinates @ self.components)
