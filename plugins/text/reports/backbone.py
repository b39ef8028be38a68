"""The pretrained encoder's files, tokenizer and token embeddings, none of which needs torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import orjson
from safetensors import safe_open
from tokenizers import Encoding, Tokenizer
from tokenizers.models import Unigram

from damagemap.engine.util import cached

BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
PADDING = 1
PASSAGE_TOKENS = 96
"""Longer texts are read in overlapping passages, so that a report cannot be diluted or cut off."""
_OVERLAP_TOKENS = 24
_UNKNOWN = 3
_SHORT_CHARACTERS = 1000


def backbone_file(name: str) -> Path:
    from damagemap.engine.ml import hub_file

    return hub_file(BACKBONE, REVISION, name)


@cache
def _local_copy() -> Path:
    """Spares each start a request to the hub, and lets the embeddings be memory-mapped."""

    def save(folder: Path) -> None:
        with safe_open(backbone_file("model.safetensors"), "np") as file:
            table = file.get_tensor("embeddings.word_embeddings.weight")
        np.save(folder / "embeddings.npy", table.astype(np.float16))
        described = orjson.loads(backbone_file("tokenizer.json").read_bytes())
        vocabulary = described["model"]["vocab"]
        described["model"]["vocab"] = vocabulary[: _UNKNOWN + 1]
        parts = orjson.dumps(described).decode(), *zip(*vocabulary, strict=True)
        (folder / "tokenizer_parts.json").write_bytes(orjson.dumps(parts))

    return cached(f"backbones/minilm-2-{REVISION}", save)


@cache
def _tokenizer_parts() -> tuple[str, list[str], list[float]]:
    """The tokenizer without its vocabulary, then the vocabulary's pieces and their scores."""
    return orjson.loads((_local_copy() / "tokenizer_parts.json").read_bytes())


@cache
def _tokenizer(only_for: str | None = None) -> Tokenizer:
    """Indexing all 250,000 pieces takes a second, and one text needs only those that it holds."""
    described, pieces, scores = _tokenizer_parts()
    tokenizer = Tokenizer.from_str(described)
    if only_for is not None:
        words = tokenizer.pre_tokenizer.pre_tokenize_str(
            tokenizer.normalizer.normalize_str(only_for)
        )
        text = "".join(word for word, _ in words)
        pieces = [piece if piece in text else "" for piece in pieces]
    tokenizer.model = Unigram(list(zip(pieces, scores, strict=True)), _UNKNOWN, False)
    tokenizer.no_padding()
    tokenizer.enable_truncation(PASSAGE_TOKENS, stride=_OVERLAP_TOKENS)
    # "<pad>" in a post is read as the letters that it is.
    tokenizer.encode_special_tokens = True
    return tokenizer


@cache
def _embeddings() -> np.ndarray:
    return np.load(_local_copy() / "embeddings.npy", mmap_mode="r")


def passages(cleaned: str, alone: bool = False) -> list[Encoding]:
    """A first text that comes `alone` may be the process's only one."""
    is_only = alone and len(cleaned) < _SHORT_CHARACTERS and not _tokenizer.cache_info().currsize
    first = _tokenizer(cleaned if is_only else None).encode(cleaned)
    return [first, *first.overflowing]


def embed(rows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' embeddings, padded to one length, and a mask that is 0 on the padding."""
    tokens = np.full((len(rows), max(map(len, rows))), PADDING)
    for padded, row in zip(tokens, rows, strict=True):
        padded[: len(row)] = row
    return _embeddings()[tokens].astype(np.float32), (tokens != PADDING).astype(np.float32)
