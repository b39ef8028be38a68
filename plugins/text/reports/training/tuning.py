"""Fine-tunes the encoder. An interrupted run goes on from its last checkpoint."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch.nn import functional

from damagemap.engine import fingerprint_of
from damagemap.engine.ml import Trainer

from ..backbone import backbone_file, padded, pruned_tokenizer, tokenize
from ..network import Classifier
from .lessons import Lesson

_BATCH = 24
_BATCHES_SORTED_TOGETHER = 20
_LEARNING_RATE = 1e-3
_WARM_SHARE = 0.06
_DETAILS_WEIGHT = 0.25
_COMMONEST_PIECES = 25_000


def tune(passes: Sequence[Sequence[Lesson]], known: Sequence[str], seed: int, file: Path) -> None:
    """Learns each pass's lessons in turn, with a vocabulary that spells the `known` texts."""
    torch.manual_seed(seed)
    vocabulary = _vocabulary(known)
    tokenizer, chance = pruned_tokenizer(vocabulary), random.Random(seed)
    batches = [batch for lessons in passes for batch in _batches(lessons, chance)]
    classifier = Classifier(torch.tensor(vocabulary))
    key = fingerprint_of(batches, vocabulary, seed)

    def loss(batch: list[Lesson]) -> torch.Tensor:
        tokens = torch.from_numpy(padded(tokenize(tokenizer, [each.text for each in batch])))
        return _loss(classifier(tokens), torch.tensor([each.targets for each in batch]))

    optimizer = torch.optim.AdamW(classifier.trained().values(), _LEARNING_RATE, weight_decay=0)
    trainer = Trainer(classifier, optimizer, loss, lambda x: min(x / _WARM_SHARE, 1.02 - x), 1)
    trainer.run(batches, f"text-{key}")
    tensors = {name: value.detach().half() for name, value in classifier.trained().items()}
    save_file(tensors | {"vocabulary": torch.tensor(vocabulary, dtype=torch.int32)}, file)


def _vocabulary(texts: Sequence[str]) -> list[int]:
    """The commonest pieces, the single letters and whatever the texts use."""
    tokenizer = Tokenizer.from_file(str(backbone_file("tokenizer.json")))
    used = {number for row in tokenizer.encode_batch_fast(list(texts)) for number in row.ids}
    letters = {number for piece, number in tokenizer.get_vocab().items() if len(piece) == 1}
    return sorted({*range(_COMMONEST_PIECES), *letters, *used})


def _batches(lessons: Sequence[Lesson], chance: random.Random) -> list[list[Lesson]]:
    """Each of texts of about one length, so that little time goes on padding."""
    shuffled, size = chance.sample(lessons, len(lessons)), _BATCH * _BATCHES_SORTED_TOGETHER
    ordered = [
        lesson
        for start in range(0, len(shuffled), size)
        for lesson in sorted(shuffled[start : start + size], key=lambda each: len(each.text))
    ]
    batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
    return chance.sample(batches, len(batches))


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), ~targets.isnan() * 1.0, reduction="none"
    )
    return (losses[:, 0] + _DETAILS_WEIGHT * losses[:, 1:].sum(1)).mean()
