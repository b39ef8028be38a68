"""Sentences as points in the strong backbone's space, each computed once on a computer."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from damagemap.engine import fingerprint_of
from damagemap.engine.util import cached

from .backbones import SIGLIP, SIGLIP_SIZE, unit


def embed(sentences: Sequence[str]) -> np.ndarray:
    rows = [_embedding(sentence.lower()) for sentence in sentences]
    _text_tower.cache_clear()
    return np.array(rows, np.float32).reshape(len(rows), SIGLIP_SIZE)


def _embedding(sentence: str) -> np.ndarray:
    folder = cached(
        f"sentences/{fingerprint_of(SIGLIP, sentence)}",
        lambda draft: np.save(draft / "embedding.npy", unit(_text_tower()(sentence))),
    )
    return np.load(folder / "embedding.npy")


@cache
def _text_tower() -> Any:
    from .modules import TextTower

    return TextTower(*SIGLIP)
