"""Reads the models that users trained in format 1: a logistic regression on hashed words and,
optionally, eight encoder layers with low-rank adapters. Its constants are part of the format."""

import json
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from .backbone import backbone_file, embed
from .cleaning import clean
from .evidence import telling_words
from .network import Final, pretrained
from .outputs import DAMAGE_TYPES, FLAGS, HAZARDS, SEVERITIES
from .reader import Reading, sigmoid, strength

_OUTPUTS = ("damage", *HAZARDS, *DAMAGE_TYPES[:6], *SEVERITIES, *FLAGS[:2])
_WORD = re.compile(r"\w+(?:'\w+)*|\?")
_ADAPTED = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
    "mixed_norm": ("attention.output.LayerNorm",),
    "norm": ("output.LayerNorm",),
}


class Format1Reader:
    def __init__(self, folder: Path) -> None:
        words, encoder = load_file(folder / "words.safetensors"), folder / "encoder.safetensors"
        self._damage, self._details, self._bias = (
            words[name].float().numpy() for name in ("damage", "details", "bias")
        )
        self._encoder = _Encoder(encoder) if encoder.exists() else None

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return [max(map(self._read, _passages(clean(text))), key=strength) for text in texts]

    def _read(self, passage: str) -> Reading:
        words = list(_WORD.finditer(passage))
        slots = [[each % len(self._damage) for each in _hashes(word[0])] for word in words]
        for before, own in pairwise(slots):
            own.append((before[0] * 40_503 + own[0] + 1) % len(self._damage))
        weights, scale = (
            np.array([self._damage[each].sum() for each in slots]),
            (len(words) + 4) ** -0.5,
        )
        details = self._details[[slot % len(self._details) for each in slots for slot in each]]
        logits = self._bias + np.array([weights.sum(), *details.sum(0)]) * scale
        stretch = np.convolve(weights, np.ones(7), "valid").max() if len(words) >= 7 else -np.inf
        if max(logits[0], self._bias[0] + stretch * 11**-0.5) < -1.4:
            return Reading(float(sigmoid(logits[0])), "word model")
        if self._encoder:
            logits += 0.8 * (self._encoder(passage) - logits)
        answers, stage = sigmoid(logits).tolist(), "encoder" if self._encoder else "word model"
        if answers[0] < 0.5:
            return Reading(answers[0], stage)
        shown = telling_words(passage, [word.span() for word in words], weights)
        return Reading(answers[0], stage, dict(zip(_OUTPUTS, answers, strict=True)), shown)


def _passages(cleaned: str) -> list[str]:
    words = cleaned.split()
    return [" ".join(words[at : at + 60]) for at in range(0, max(len(words) - 15, 1), 45)]


def _hashes(word: str) -> list[int]:
    """Of the word, then of each run of four letters in it."""
    plain = unicodedata.normalize("NFD", word[:30])
    plain = "".join("0" if each.isdigit() else each for each in plain if each.isalnum())
    parts = [f"<{plain}>"[at : at + 4] for at in range(len(plain) - 1)]
    return [crc32(each.encode()) for each in (f" {plain}", *parts)]


class _Encoder:
    @torch.no_grad()
    def __init__(self, file: Path) -> None:
        saved, bert = load_file(file), pretrained()
        self._vocabulary = saved.pop("vocabulary").tolist()
        saved = {name: tensor.float() for name, tensor in saved.items()}
        bert.encoder.layer = bert.encoder.layer[:8]
        for number in range(1, 8):
            for name, paths in _ADAPTED.items():
                key, modules = (
                    f"layers.{number}.{name}",
                    list(map(bert.encoder.layer[number].get_submodule, paths)),
                )
                weight = saved.get(f"{key}.weight")
                if weight is None:
                    weight = (
                        torch.cat([each.weight for each in modules])
                        + saved[f"{key}.up"] @ saved[f"{key}.down"]
                    )
                parts = (each.chunk(len(modules)) for each in (weight, saved[f"{key}.bias"]))
                for module, *values in zip(modules, *parts, strict=True):
                    module.weight.data, module.bias.data = values
        self._network = Final(bert, 0, len(_OUTPUTS)).eval()
        self._network.head.load_state_dict(
            {name: saved[f"head.{name}"] for name in ("weight", "bias")}
        )
        described = json.loads(backbone_file("tokenizer.json").read_bytes()) | {"added_tokens": []}
        described["model"]["vocab"] = [described["model"]["vocab"][n] for n in self._vocabulary]
        self._tokenizer = Tokenizer.from_str(json.dumps(described))
        self._tokenizer.enable_truncation(128)

    @torch.no_grad()
    def __call__(self, passage: str) -> np.ndarray:
        tokens = [self._vocabulary[number] for number in self._tokenizer.encode(passage).ids]
        embedded, mask = map(torch.from_numpy, embed([tokens]))
        return self._network(embedded, mask)[0].numpy()
