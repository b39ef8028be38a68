"""Fine-tunes the encoder. An interrupted run goes on from its last checkpoint."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch.nn import functional

from damagemap.engine import cached, fingerprint_of

from ..backbone import backbone_file, padded, pruned_tokenizer, tokenize
from ..network import Classifier
from .lessons import Lesson

_BATCH = 24
_BATCHES_SORTED_TOGETHER = 20
_LEARNING_RATE = 1e-3
_WARM_SHARE = 0.06
_DETAILS_WEIGHT = 0.25
_STEPS_PER_CHECKPOINT = 20
_COMMONEST_PIECES = 25_000

log = logging.getLogger(__name__)


def tune(passes: Sequence[Sequence[Lesson]], known: Sequence[str], seed: int, file: Path) -> None:
    """Learns each pass's lessons in turn, with a vocabulary that spells the `known` texts."""
    torch.manual_seed(seed)
    vocabulary = _vocabulary(known)
    tokenizer, chance = pruned_tokenizer(vocabulary), random.Random(seed)
    batches = [batch for lessons in passes for batch in _batches(lessons, chance)]
    classifier = Classifier(torch.tensor(vocabulary))
    key = fingerprint_of(batches, vocabulary, seed)
    checkpoint = cached(f"training/text-{key}", lambda _: None) / "checkpoint.pt"
    _learn(classifier, tokenizer, batches, checkpoint)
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


def _learn(
    classifier: Classifier, tokenizer: Tokenizer, batches: list[list[Lesson]], checkpoint: Path
) -> None:
    parameters = classifier.trained()
    optimizer = torch.optim.AdamW(parameters.values(), weight_decay=0, fused=True)
    done = 0
    if checkpoint.exists():
        done, saved, state = torch.load(checkpoint, weights_only=True)
        classifier.load_state_dict(saved, strict=False)
        optimizer.load_state_dict(state)
    for step, batch in enumerate(batches[done:], done + 1):
        share = step / len(batches)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(share / _WARM_SHARE, 1.02 - share)
        tokens = torch.from_numpy(padded(tokenize(tokenizer, [each.text for each in batch])))
        loss = _loss(classifier(tokens), torch.tensor([each.targets for each in batch]))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1)
        optimizer.step()
        if step % _STEPS_PER_CHECKPOINT == 0 or step == len(batches):
            log.info("Step %d of %d, loss %.3f.", step, len(batches), loss.item())
            torch.save((step, parameters, optimizer.state_dict()), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), ~targets.isnan() * 1.0, reduction="none"
    )
    return (losses[:, 0] + _DETAILS_WEIGHT * losses[:, 1:].sum(1)).mean()
