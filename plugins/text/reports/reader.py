"""The lower layers read every text, and the upper ones those that the early exit lets through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Encoding

from damagemap.engine import Network, file_fingerprint
from damagemap.models import Flag

from .backbone import embed, passages
from .cleaning import clean
from .evidence import telling_words
from .outputs import OUTPUTS

FILE = "classifier.safetensors"
WITNESS_THRESHOLD = 0.4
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
    def __init__(self, folder: Path) -> None:
        file = folder / FILE
        with safe_open(file, "np") as tensors:
            self._exit_below = float(tensors.get_tensor("exit_below"))
            self._exit_weight = float(tensors.get_tensor("exit_weight"))
        example, key = embed([[0, 5, 6, 2], [0, 5, 2]]), f"text-2-{file_fingerprint(file)}"
        # Without VNNI, 8-bit arithmetic is little faster for this network, and it is less exact.
        self._lower, self._upper = (
            Network(f"{key}-{part}", partial(_build, file, part), example, variable_length=True)
            for part in ("lower", "upper")
        )
        self._lower.load()
        self._upper.load()

    def read(self, texts: Sequence[str]) -> list[Reading]:
        cleaned = [clean(text) for text in texts]
        parts = [(text, part) for text in dict.fromkeys(cleaned) for part in passages(text)]
        best: dict[str, Reading] = {}
        for batch in by_length([len(part) for _, part in parts]):
            for text, reading in self._read([parts[index] for index in batch]):
                best[text] = max(reading, best.get(text, reading), key=strength)
        return [best[text] for text in cleaned]

    def _read(self, parts: list[tuple[str, Encoding]]) -> Iterator[tuple[str, Reading]]:
        embedded, mask = embed([part.ids for _, part in parts])
        states, token_scores = self._lower.outputs(embedded, mask)
        early = np.logaddexp.reduce(token_scores, 1)
        passed = early >= self._exit_below
        logits = np.zeros((len(parts), len(OUTPUTS)))
        if passed.any():
            logits[passed] = self._upper(states[passed], mask[passed])
        # The upper layers train on few plain non-reports, so the exit keeps a say.
        logits[:, 0] += self._exit_weight * early
        rows = zip(parts, token_scores, early, sigmoid(logits).tolist(), strict=True)
        for (text, part), scores, logit, answers in rows:
            if logit < self._exit_below:
                yield text, Reading(float(sigmoid(logit)), "early exit")
                continue
            details = dict(zip(OUTPUTS, answers, strict=True))
            is_news = details[Flag.SECOND_HAND] >= 0.5
            if details["damage"] < (NEWS_THRESHOLD if is_news else WITNESS_THRESHOLD):
                yield text, Reading(details["damage"], "encoder")
            else:
                words = telling_words(text, part.offsets, scores)
                yield text, Reading(details["damage"], "encoder", details, words)


def strength(reading: Reading) -> tuple[bool, float]:
    return reading.is_damage, reading.probability


def _build(file: Path, part: str) -> Any:
    from .network import Classifier

    return getattr(Classifier(file), part)
