"""Fits the probabilities and the early exit's threshold to posts that were not trained on."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from ..network import Classifier
from .examples import TrainingExample
from .tuning import inputs

_MIN_OF_EACH_CLASS = 100
_EXIT_RECALL = 0.98
_BATCH = 64


@torch.no_grad()
def calibrate(
    classifier: Classifier, validation: Sequence[TrainingExample]
) -> dict[str, float] | None:
    """Platt-scales the damage output in place, with the exit's logit as a second input.

    Gives that logit's threshold and weight, or None with too few posts.
    """
    examples = sorted(validation, key=lambda each: len(each.text))
    truth = np.array([each.targets[0] == 1 for each in examples], dtype=bool)
    if min(truth.sum(), (~truth).sum()) < _MIN_OF_EACH_CLASS:
        return None
    classifier.eval()
    logits = []
    for start in range(0, len(examples), _BATCH):
        embedded, mask = inputs(examples[start : start + _BATCH])
        states, token_scores = classifier.lower(embedded, mask)
        logits.append(
            torch.stack([token_scores.logsumexp(1), classifier.upper(states, mask)[:, 0]])
        )
    early, final = torch.cat(logits, 1).numpy()
    exit_below = float(np.quantile(early[truth], 1 - _EXIT_RECALL))
    passed = early >= exit_below
    platt = LogisticRegression().fit(np.c_[final, early][passed], truth[passed])
    slope, head = float(platt.coef_[0, 0]), classifier.upper.head
    head.weight[0] *= slope
    head.bias[0] = head.bias[0] * slope + float(platt.intercept_[0])
    return {"exit_below": exit_below, "exit_weight": float(platt.coef_[0, 1])}
