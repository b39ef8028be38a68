"""Runs the fine-tuned encoder, which needs torch only the first time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from damagemap.engine import Network, file_fingerprint
from damagemap.engine.util import cached

from .backbone import padded, pruned_tokenizer, tokenize
from .outputs import OUTPUTS

FILE = "encoder.safetensors"
_BATCH = 16


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE
        key = f"text-1-{file_fingerprint(self._file)}"
        tokenizer = cached(f"tokenizers/{key}", self._save_tokenizer) / "tokenizer.json"
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        example = padded([[0, 5, 6, 2], [0, 5, 2]])
        # Without VNNI, 8-bit arithmetic is little faster for this network, and it is less exact.
        self._network = Network(key, self._build, example, variable_length=True)
        self._network.load()

    def logits(self, passages: Sequence[str]) -> np.ndarray:
        rows = tokenize(self._tokenizer, passages)
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        logits = np.empty((len(rows), len(OUTPUTS)), dtype=np.float32)
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            logits[batch] = self._network(padded([rows[index] for index in batch]))
        return logits

    def _save_tokenizer(self, folder: Path) -> None:
        vocabulary = load_file(self._file)["vocabulary"].tolist()
        pruned_tokenizer(vocabulary).save(str(folder / "tokenizer.json"))

    def _build(self) -> Any:
        from safetensors.torch import load_file as load_tensors

        from .network import restored

        return restored(load_tensors(self._file))
