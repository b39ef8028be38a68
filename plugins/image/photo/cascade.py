"""The parts of a folder of weights, read once."""

from pathlib import Path

from .backbones import DINO, SIGLIP
from .classifier import DamageClassifier
from .gate import Gate, Kernel
from .maps import Segmenter
from .training_features import TrainingFeatures

SHIPPED = Path(__file__).parent / "weights"


class Cascade:
    def __init__(self, folder: Path) -> None:
        self.data = TrainingFeatures.read(folder)
        self.gate = Gate.read(folder)
        self.classifier = DamageClassifier.read(folder)
        self.segmenter = Segmenter(folder)
        self.kernel = Kernel.to(self.data.dino)


def load_backbones() -> None:
    DINO.load()
    SIGLIP.load()
