"""Fits the damage map to masks, and to whole-photo labels for the hazards that have none."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, dropout, softplus

from damagemap.engine import DamagemapError, Example, Photo

from .backbones import patch_tokens
from .maps import SIDE, SPLIT, map_logits
from .storage import Arrays

HIDDEN = 48
EPOCHS = 24
BATCH = 8
DROPOUT = 0.3
MARKED_SHARE = 0.3
"""Of a damaged photo without a mask, this share is taken to show damage, and as much not to."""
UNMASKED_WEIGHT = 0.1


def fit_map(
    masked: Sequence[Example[Photo]], unmasked: Sequence[Example[Photo]], seed: int
) -> Arrays:
    masks = np.stack([_read_mask(each.labels.mask) for each in masked if each.labels.mask])
    tokens = patch_tokens([example.subject for example in [*masked, *unmasked]])
    damaged = np.array([bool(example.labels.damage) for example in unmasked], bool)
    return fit_tokens(torch.from_numpy(tokens), torch.tensor(masks), torch.tensor(damaged), seed)


def fit_tokens(tokens: Tensor, masks: Tensor, damaged: Tensor, seed: int) -> Arrays:
    """The first tokens go with `masks`, and the rest with `damaged`."""
    torch.manual_seed(seed)
    weights = _initial_weights(tokens.shape[-1])
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.3)
    steps = EPOCHS * -(-len(masks) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=steps)

    def logits(rows: Tensor) -> Tensor:
        kept = dropout(torch.ones(len(rows), 1, tokens.shape[-1]), DROPOUT)
        return map_logits(weights, tokens[rows] * kept)

    for _ in range(EPOCHS):
        for rows in torch.randperm(len(masks)).split(BATCH):
            loss = _mask_loss(logits(rows), masks[rows])
            if len(others := torch.randperm(len(damaged))[: BATCH // 2]):
                loss += UNMASKED_WEIGHT * _label_loss(logits(len(masks) + others), damaged[others])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    return {name: values.detach().numpy() for name, values in weights.items()}


def _initial_weights(token_size: int) -> dict[str, Tensor]:
    weights = {
        "patch": torch.randn(token_size, HIDDEN) * 0.3 / token_size**0.5,
        "patch_bias": torch.zeros(HIDDEN),
        "cells": torch.randn(9 * HIDDEN, SPLIT**2) * 0.02,
        "cells_bias": torch.zeros(SPLIT**2),
    }
    return {name: values.requires_grad_() for name, values in weights.items()}


def _mask_loss(logits: Tensor, masks: Tensor) -> Tensor:
    marked = logits.sigmoid()
    overlap = (marked * masks).sum((1, 2))
    iou = overlap / ((marked + masks).sum((1, 2)) - overlap + 1)
    return binary_cross_entropy_with_logits(logits, masks) + 1 - iou.mean()


def _label_loss(logits: Tensor, damaged: Tensor) -> Tensor:
    # Left free, the cells of a patch would meet both shares with a checkerboard.
    patches = avg_pool2d(logits, SPLIT)
    roughness = (avg_pool2d(logits**2, SPLIT) - patches**2).mean()
    ordered = patches.flatten(1).sort().values
    count = round(MARKED_SHARE * ordered.shape[1])
    partly = softplus(ordered[:, :count]).mean(1) + softplus(-ordered[:, -count:]).mean(1)
    return torch.where(damaged, partly, softplus(ordered).mean(1)).mean() + roughness / 4


def _read_mask(file: Path) -> np.ndarray:
    try:
        with Image.open(file) as image:
            marked = image.convert("L").point(lambda level: 255 * (level > 127))
    except OSError as error:
        raise DamagemapError(f"The mask {file} cannot be read: {error}") from error
    return np.asarray(marked.resize((SIDE, SIDE), Image.Resampling.BOX), np.float32) / 255
