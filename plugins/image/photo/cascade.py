"""The parts of a folder of weights, read once."""

from pathlib import Path

from .backbones import SMALL, STRONG
from .gate import Gate, Likeness
from .judge import Judge
from .maps import Mapper
from .memory import Memory

SHIPPED = Path(__file__).parent / "weights"


class Cascade:
    def __init__(self, folder: Path) -> None:
        self.memory = Memory.read(folder)
        self.gate = Gate.read(folder)
        self.judge = Judge.read(folder)
        self.mapper = Mapper(folder)
        self.likeness = Likeness.to(self.memory.glances)


def load_backbones() -> None:
    SMALL.load()
    STRONG.load()
