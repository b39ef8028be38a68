"""The cheap first look: kernel regression from the small backbone's features.

Far from every remembered photo its score falls to zero, which is above its threshold, so it
dismisses only what resembles photos known to be undamaged.
"""

import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from . import storage
from .backbones import unit
from .heads import sigmoid

FILE = "gate.safetensors"
KERNEL_SHARPNESS = 2


@dataclass(frozen=True)
class Likeness:
    """How alike photos look to the small backbone: 0 if unrelated, 1 if the same."""

    centre: np.ndarray
    spread: np.ndarray
    known: np.ndarray

    @classmethod
    def to(cls, glances: np.ndarray) -> Self:
        return cls(glances.mean(axis=0), glances.std(axis=0) + 1e-6, glances).of(glances)

    def of(self, glances: np.ndarray) -> Self:
        """The same measure, to other photos."""
        return replace(self, known=self._directions(glances))

    def __call__(self, glances: np.ndarray) -> np.ndarray:
        cosines = self._directions(glances) @ self.known.T
        return np.expm1(KERNEL_SHARPNESS * cosines) / math.expm1(KERNEL_SHARPNESS)

    def _directions(self, glances: np.ndarray) -> np.ndarray:
        return unit((glances - self.centre) / self.spread)


@dataclass(frozen=True)
class Gate:
    votes: np.ndarray
    """Each remembered photo's weight in the score."""
    threshold: np.ndarray
    calibration: np.ndarray
    """The slope and offset that turn a score into log odds."""
    imitation: np.ndarray
    """With `directions` and `typical`, predicts the strong backbone's embedding."""
    directions: np.ndarray
    typical: np.ndarray
    dismissed: np.ndarray
    """Marks the studied, undamaged photos that it dismisses when it has not seen their event."""
    imitated: np.ndarray
    """What it predicts for each of those, along `directions`."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**storage.read_arrays(folder / FILE))

    def write(self, folder: Path) -> None:
        storage.write(folder / FILE, {each.name: getattr(self, each.name) for each in fields(self)})

    def scores(self, likeness: np.ndarray) -> np.ndarray:
        return likeness @ self.votes

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(self.calibration[0] * scores + self.calibration[1])

    def embeddings(self, coordinates: np.ndarray) -> np.ndarray:
        return unit(self.typical + coordinates @ self.directions)
