"""The parts of a folder of weights, read once."""

from functools import cached_property
from pathlib import Path

from .backbones import DINO, SIGLIP
from .classifier import DamageClassifier
from .gate import Gate, Kernel
from .maps import Segmenter
from .training_features import TrainingFeatures, read_dino

SHIPPED = Path(__file__).parent / "weights"


class Cascade:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.gate = Gate.read(folder)
        self.classifier = DamageClassifier.read(folder)
        self.segmenter = Segmenter(folder)
        self.kernel = Kernel.to(read_dino(folder))

    @cached_property
    def data(self) -> TrainingFeatures:
        return TrainingFeatures.read(self._folder)


def load_backbones() -> None:
    DINO.load()
    SIGLIP.load()
