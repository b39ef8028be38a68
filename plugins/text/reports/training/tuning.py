"""Fine-tunes the classifier. An interrupted run goes on from its last checkpoint."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from damagemap.engine import fingerprint_of
from damagemap.engine.ml import Trainer

from ..backbone import embed, passages
from ..network import Classifier
from ..reader import by_length
from .examples import TrainingExample

_BATCH_TOKENS = 1024
_MIN_BATCHES = 12
_HEAD_RATE = 1e-3
_WARMUP = 0.06
_DETAILS_WEIGHT = 0.25
_EASY_BELOW = -3.0
"""Most non-reports that the exit scores below this skip the upper layers, as they do in use."""
_EASY_SHARE_KEPT = 0.1


def tune(
    classifier: Classifier,
    passes: Sequence[Sequence[TrainingExample]],
    rate: float,
    seed: int,
    start: str,
) -> None:
    """With a `rate` of 0, only the heads learn. `start` names the classifier's present weights."""
    rng = random.Random(seed)
    batches = [batch for examples in passes for batch in _batches(examples, rng)]
    groups = []
    for is_head, lr in ((True, _HEAD_RATE), (False, rate)):
        named = classifier.named_parameters()
        params = [
            each.requires_grad_(lr > 0) for name, each in named if (".head." in name) == is_head
        ]
        groups.append({"params": params, "lr": lr})
    optimizer = torch.optim.AdamW(groups, weight_decay=0, fused=True)
    trainer = Trainer(
        classifier,
        optimizer,
        lambda batch: _loss(classifier, batch),
        lambda x: min(x / _WARMUP, 1.02 - x),
        1,
    )
    trainer.run(batches, f"text-{fingerprint_of(batches, rate, seed, start)}")


def inputs(examples: Sequence[TrainingExample]) -> tuple[Tensor, Tensor]:
    embedded, mask = embed([passages(each.text)[0].ids for each in examples])
    return torch.from_numpy(embedded), torch.from_numpy(mask)


def _batches(
    examples: Sequence[TrainingExample], rng: random.Random
) -> list[list[TrainingExample]]:
    shuffled = rng.sample(examples, len(examples))
    lengths = [len(passages(each.text)[0]) for each in shuffled]
    # A few examples still need several steps.
    batches = list(by_length(lengths, min(_BATCH_TOKENS, sum(lengths) // _MIN_BATCHES)))
    return [[shuffled[index] for index in batch] for batch in rng.sample(batches, len(batches))]


def _loss(classifier: Classifier, batch: Sequence[TrainingExample]) -> Tensor:
    embedded, mask = inputs(batch)
    targets = torch.tensor([each.targets for each in batch])
    states, token_scores = classifier.lower(embedded, mask)
    early = token_scores.logsumexp(1)
    total = cross_entropy(early, targets[:, 0], reduction="sum")
    kept = (targets[:, 0] > 0) | (early > _EASY_BELOW) | (torch.rand(len(batch)) < _EASY_SHARE_KEPT)
    if kept.any():
        logits, targets = classifier.upper(states[kept], mask[kept]), targets[kept]
        losses = cross_entropy(
            logits, targets.nan_to_num(), ~targets.isnan() * 1.0, reduction="none"
        )
        total = total + losses[:, 0].sum() + _DETAILS_WEIGHT * losses[:, 1:].sum()
    return total / len(batch)
