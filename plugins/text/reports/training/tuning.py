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
from ..outputs import OUTPUTS
from ..reader import by_length
from .examples import TrainingExample

_BATCH_TOKENS = 1024
_MIN_BATCHES = 12
_HEAD_RATE = 1e-3
_WARMUP = 0.06
_EXIT_WEIGHT = 0.6
_LOSS_WEIGHTS = torch.tensor(
    [1.0 if name in ("damage", "needs_help") else 0.25 for name in OUTPUTS]
)
_EASY_BELOW = -4.0
"""Most non-reports that an exit scores below this skip the later layers, as they do in use."""
_EASY_SHARE_KEPT = 0.3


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
    states, mask = inputs(batch)
    targets, total = torch.tensor([each.targets for each in batch]), torch.zeros(())
    for stage in classifier.exits:
        states, token_scores = stage(states, mask)
        early, damage = token_scores.logsumexp(1), targets[:, 0]
        total = total + _EXIT_WEIGHT * cross_entropy(early, damage, reduction="sum")
        kept = (damage > 0) | (early > _EASY_BELOW) | (torch.rand(len(early)) < _EASY_SHARE_KEPT)
        states, mask, targets = states[kept], mask[kept], targets[kept]
        if not kept.any():
            return total / len(batch)
    weights = ~targets.isnan() * _LOSS_WEIGHTS
    logits = classifier.final(states, mask)
    total = total + cross_entropy(logits, targets.nan_to_num(), weights, reduction="sum")
    return total / len(batch)
