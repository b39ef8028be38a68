"""The cheap model reads every text, and the encoder those that it cannot dismiss."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .cleaning import clean, passages
from .encoder import FILE as ENCODER_FILE
from .encoder import Encoder
from .outputs import OUTPUTS
from .word_model import WordModel

DISMISSED_BELOW = -1.4
"""The encoder is not asked about a passage in which no stretch of words reaches this logit."""
ENCODER_SHARE = 0.8
"""Of each logit. The word model has the rest of the vote."""


@dataclass(frozen=True)
class Reading:
    """What the models make of a text, from the passage that is likeliest to report damage."""

    probability: float
    stage: str
    details: dict[str, float] = field(default_factory=dict)
    """The probability of each of `OUTPUTS`, unless the text was dismissed."""
    words: list[str] = field(default_factory=list)

    @property
    def is_damage(self) -> bool:
        return self.probability >= 0.5


class Reader:
    def __init__(self, folder: Path) -> None:
        self._words = WordModel.load(folder)
        self._encoder = Encoder(folder) if (folder / ENCODER_FILE).exists() else None

    def read(self, texts: Sequence[str]) -> list[Reading]:
        split = [passages(clean(text)) for text in texts]
        distinct = dict.fromkeys(passage for each in split for passage in each)
        logits = {passage: self._words.damage_logits(passage) for passage in distinct}
        readings = self._read_closely(
            [passage for passage, (_, best) in logits.items() if best >= DISMISSED_BELOW]
        )
        for passage, (logit, _) in logits.items():
            if passage not in readings:
                readings[passage] = Reading(1 / (1 + math.exp(min(-logit, 50))), "word model")
        return [max(map(readings.__getitem__, each), key=_probability) for each in split]

    def _read_closely(self, doubtful: list[str]) -> dict[str, Reading]:
        logits = np.array([self._words.logits(passage) for passage in doubtful])
        if self._encoder and doubtful:
            logits += ENCODER_SHARE * (self._encoder.logits(doubtful) - logits)
        stage = "encoder" if self._encoder else "word model"
        readings = {}
        for passage, row in zip(doubtful, (1 / (1 + np.exp(-logits))).tolist(), strict=True):
            words = self._words.telling_words(passage) if row[0] >= 0.5 else []
            readings[passage] = Reading(row[0], stage, dict(zip(OUTPUTS, row, strict=True)), words)
        return readings


def _probability(reading: Reading) -> float:
    return reading.probability
