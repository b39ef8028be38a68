"""The first layers read every text, and later ones only those that no early exit dismisses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Encoding

from damagemap.engine import Network, file_fingerprint
from damagemap.engine.ml import Precision
from damagemap.models import Flag

from .backbone import embed, passages
from .cleaning import clean
from .evidence import telling_words
from .outputs import EXIT_LAYERS, OUTPUTS

FILE = "classifier.safetensors"
WITNESS_THRESHOLD = 0.25
"""A missed witness costs an analyst more than a glance at a false alarm."""
NEWS_THRESHOLD = 0.5
_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class Reading:
    """What the model makes of a text, from the passage that is likeliest to report damage."""

    probability: float
    stage: str
    details: dict[str, float] = field(default_factory=dict)
    """The probability of each output. Empty unless the text is a report."""
    words: list[str] = field(default_factory=list)

    @property
    def is_damage(self) -> bool:
        return bool(self.details)


def sigmoid(logits: Any) -> Any:
    return (1 + np.tanh(logits / 2)) / 2


def by_length(lengths: Sequence[int], tokens: int = _BATCH_TOKENS) -> Iterator[list[int]]:
    """Batches of indexes, each of about one length, so that little time goes on padding."""
    batch: list[int] = []
    for index in np.argsort(lengths, kind="stable").tolist():
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class Reader:
    def __init__(self, folder: Path, precision: Precision = "float") -> None:
        file = folder / FILE
        with safe_open(file, "np") as tensors:
            self._exit_below = tensors.get_tensor("exit_below")
            self._exit_weights = tensors.get_tensor("exit_weights")
        example, key = embed([[0, 5, 6, 2], [0, 5, 2]]), f"text-3-{file_fingerprint(file)}"
        network = partial(Network, example=example, variable_length=True, precision=precision)
        *self._exits, self._final = stages = [
            network(f"{key}-{stage}", partial(_build, file, stage))
            for stage in range(len(EXIT_LAYERS) + 1)
        ]
        for stage in stages:
            stage.load()

    def read(self, texts: Sequence[str]) -> list[Reading]:
        cleaned = [clean(text) for text in texts]
        alone = len(texts) == 1
        parts = [(text, part) for text in dict.fromkeys(cleaned) for part in passages(text, alone)]
        best: dict[str, Reading] = {}
        for batch in by_length([len(part) for _, part in parts]):
            for text, reading in self._read([parts[index] for index in batch]):
                best[text] = max(reading, best.get(text, reading), key=strength)
        return [best[text] for text in cleaned]

    def _read(self, parts: list[tuple[str, Encoding]]) -> Iterator[tuple[str, Reading]]:
        states, mask = embed([part.ids for _, part in parts])
        left, votes = np.arange(len(parts)), np.zeros(len(parts))
        for stage, below, weight in zip(
            self._exits, self._exit_below, self._exit_weights, strict=True
        ):
            states, token_scores = stage.outputs(states, mask)
            early = np.logaddexp.reduce(token_scores, 1)
            passed = early >= below
            for index, logit in zip(left[~passed], early[~passed], strict=True):
                yield parts[index][0], Reading(float(sigmoid(logit)), "early exit")
            if not passed.any():
                return
            left, votes, states, mask, token_scores = (
                each[passed] for each in (left, votes + weight * early, states, mask, token_scores)
            )
        logits = self._final(states, mask)
        logits[:, 0] += votes
        for index, scores, answers in zip(left, token_scores, sigmoid(logits), strict=True):
            text, part = parts[index]
            details = dict(zip(OUTPUTS, answers.tolist(), strict=True))
            is_news = details[Flag.SECOND_HAND] >= 0.5
            if details["damage"] < (NEWS_THRESHOLD if is_news else WITNESS_THRESHOLD):
                yield text, Reading(details["damage"], "encoder")
            else:
                words = telling_words(text, part.offsets, scores)
                yield text, Reading(details["damage"], "encoder", details, words)


def strength(reading: Reading) -> tuple[bool, float]:
    return reading.is_damage, reading.probability


def _build(file: Path, stage: int) -> Any:
    from .network import Classifier

    classifier = Classifier(file)
    return [*classifier.exits, classifier.final][stage]
