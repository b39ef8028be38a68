"""Sentences as points in SigLIP's space, each computed once on a computer."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from damagemap.engine import fingerprint_of
from damagemap.engine.util import cached

from .backbones import SIGLIP_MODEL, SIGLIP_SIZE, l2_normalize
from .heads import Head


def embed(sentences: Sequence[str]) -> np.ndarray:
    rows = [_embedding(sentence.lower()) for sentence in sentences]
    _text_tower.cache_clear()
    return np.array(rows, np.float32).reshape(len(rows), SIGLIP_SIZE)


def zero_shot(sentences: Mapping[str, Sequence[str]], temperature: float = 1) -> Head:
    return Head.from_sentences({name: embed(each) for name, each in sentences.items()}, temperature)


@lru_cache(16)
def embed_in_memory(sentence: str) -> np.ndarray:
    """For searches: it leaves nothing on disk, and keeps the model loaded for the next."""
    return l2_normalize(_text_tower()(sentence.lower()))


def download_text_tower() -> None:
    """Only searches and added hazards need it, so a run does not wait for it."""
    from damagemap.engine.ml import hub_file, hub_model

    hub_model(*SIGLIP_MODEL, "text_model")
    hub_file(*SIGLIP_MODEL, "tokenizer.json")


def _embedding(sentence: str) -> np.ndarray:
    folder = cached(
        f"sentences/{fingerprint_of(SIGLIP_MODEL, sentence)}",
        lambda draft: np.save(draft / "embedding.npy", embed_in_memory(sentence)),
    )
    return np.load(folder / "embedding.npy")


@cache
def _text_tower() -> Any:
    from .modules import TextTower

    return TextTower(*SIGLIP_MODEL)
