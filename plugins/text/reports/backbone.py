"""The pretrained encoder's files, tokenizer and token embeddings, none of which needs torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Encoding, Tokenizer

from damagemap.engine.util import cached

BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
PADDING = 1
PASSAGE_TOKENS = 96
"""Longer texts are read in overlapping passages, so that a report cannot be diluted or cut off."""
_OVERLAP_TOKENS = 24


def backbone_file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(BACKBONE, name, revision=REVISION))


@cache
def _local_copy() -> Path:
    """Spares each start a request to the hub, and lets the embeddings be memory-mapped."""

    def save(folder: Path) -> None:
        with safe_open(backbone_file("model.safetensors"), "np") as file:
            table = file.get_tensor("embeddings.word_embeddings.weight")
        np.save(folder / "embeddings.npy", table.astype(np.float16))
        (folder / "tokenizer.json").write_bytes(backbone_file("tokenizer.json").read_bytes())

    return cached(f"backbones/minilm-{REVISION}", save)


@cache
def _tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(_local_copy() / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(PASSAGE_TOKENS, stride=_OVERLAP_TOKENS)
    # "<pad>" in a post is read as the letters that it is.
    tokenizer.encode_special_tokens = True
    return tokenizer


@cache
def _embeddings() -> np.ndarray:
    return np.load(_local_copy() / "embeddings.npy", mmap_mode="r")


def passages(cleaned: str) -> list[Encoding]:
    first = _tokenizer().encode(cleaned)
    return [first, *first.overflowing]


def embed(rows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' embeddings, padded to one length, and a mask that is 0 on the padding."""
    tokens = np.full((len(rows), max(map(len, rows))), PADDING)
    for padded, row in zip(tokens, rows, strict=True):
        padded[: len(row)] = row
    return _embeddings()[tokens].astype(np.float32), (tokens != PADDING).astype(np.float32)
