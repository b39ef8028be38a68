"""Fits the probabilities and the early exits' thresholds to posts that were not trained on."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from ..network import Classifier
from .examples import TrainingExample
from .tuning import inputs

_MIN_OF_EACH_CLASS = 100
_EXIT_RECALL = 0.99
_BATCH = 64


@torch.no_grad()
def calibrate(
    classifier: Classifier, validation: Sequence[TrainingExample]
) -> dict[str, list[float]] | None:
    """Platt-scales the damage output in place, with the exits' logits as further inputs.

    Gives those logits' thresholds and weights, or None with too few posts.
    """
    examples = sorted(validation, key=lambda each: len(each.text))
    truth = np.array([each.targets[0] == 1 for each in examples], dtype=bool)
    if min(truth.sum(), (~truth).sum()) < _MIN_OF_EACH_CLASS:
        return None
    classifier.eval()
    batches = (examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH))
    final, early = (
        torch.cat(each).numpy()
        for each in zip(*(classifier(*inputs(batch)) for batch in batches), strict=True)
    )
    exit_below = np.quantile(early[truth], 1 - _EXIT_RECALL, axis=0)
    platt = LogisticRegression().fit(np.c_[final[:, 0], early], truth)
    (slope, *exit_weights), head = platt.coef_[0].tolist(), classifier.final.head
    head.weight[0] *= slope
    head.bias[0] = head.bias[0] * slope + float(platt.intercept_[0])
    return {"exit_below": exit_below.tolist(), "exit_weights": exit_weights}
