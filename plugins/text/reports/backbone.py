"""The pretrained sentence encoder's files and its tokenizer."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PADDING = 1
_MOST_TOKENS = 128


def backbone_file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(BACKBONE, name))


def pruned_tokenizer(vocabulary: Sequence[int]) -> Tokenizer:
    """Knows only these pieces, since loading all 250,000 takes most of a second."""
    description = json.loads(backbone_file("tokenizer.json").read_bytes())
    pieces = description["model"]["vocab"]
    description["model"]["vocab"] = [pieces[number] for number in vocabulary]
    # Without these, "<pad>" in a post is read as the letters that it is.
    description["added_tokens"] = []
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer


def tokenize(tokenizer: Tokenizer, passages: Sequence[str]) -> list[list[int]]:
    return [tokenizer.encode(passage).ids for passage in passages]


def padded(rows: Sequence[list[int]]) -> np.ndarray:
    length = max(map(len, rows))
    return np.array([row + [PADDING] * (length - len(row)) for row in rows], dtype=np.int64)
