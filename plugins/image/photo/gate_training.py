"""Fits the gate to imitate SigLIP: its view of damage, and its embeddings."""

import numpy as np
from scipy.linalg import inv, solve
from sklearn.linear_model import LogisticRegression

from .gate import Gate, Kernel
from .heads import Head
from .training_features import TrainingFeatures

RIDGE = 0.1
LABEL_WEIGHT = 0.15
UNDECIDED = 0.4
"""The sentences' vote that becomes a target of zero, which is also an unfamiliar photo's score."""
RECALL = 0.98
"""Of damaged photos from events that the gate has not seen: of all, and of the feeds' alone."""
MAX_THRESHOLD = -0.2
"""Well under the score of an unfamiliar photo, however easy the training photos were."""
COMPONENTS = 192
PREVALENCE = 0.05
"""The share of a raw feed's photos that show damage."""


def fit_gate(data: TrainingFeatures, prior: Head, added: int = 0) -> tuple[Gate, np.ndarray]:
    """The gate, and the score that each photo gets when its fold is held out.

    The last `added` photos correct earlier weights, so their labels overrule the sentences.
    """
    kernel = Kernel.to(data.dino)(data.dino)
    damaged, has_siglip, folds = data.damaged, data.has_siglip, data.folds
    targets = _targets(data, prior, added)
    dual_coef, scores = _regress(kernel, targets, RIDGE / data.sample_weight, folds)
    feed = data.calibration_set
    cuts = [np.quantile(scores[k], 1 - RECALL, method="lower") for k in (damaged, damaged & feed)]
    # Rounded down, so that storing it in half precision loses no further photo.
    threshold = np.floor(100 * min(*cuts, MAX_THRESHOLD)) / 100

    mean_embedding = data.siglip[has_siglip].mean(axis=0)
    centred = data.siglip[has_siglip] - mean_embedding
    components = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -COMPONENTS:].T
    embedding_regressor, predicted = _regress(
        kernel[np.ix_(has_siglip, has_siglip)], centred @ components.T, RIDGE, folds[has_siglip]
    )
    dismissed = has_siglip & ~damaged & (scores < threshold)
    calibration = calibrate(scores[feed, None], damaged[feed])
    parts = (
        embedding_regressor,
        components,
        mean_embedding,
        dismissed,
        predicted[dismissed[has_siglip]],
    )
    return Gate(dual_coef, np.array(threshold), calibration, *parts), scores


def _targets(data: TrainingFeatures, prior: Head, added: int) -> np.ndarray:
    """Mostly the sentences' vote, which carries over to new sources better than labels do."""
    votes = np.tanh(1 - prior.zero_shot_odds(data.siglip) / 2)
    for kind in (data.damaged, ~data.damaged):
        votes[kind & ~data.has_siglip] = votes[kind & data.has_siglip].mean()
    labels = 2.0 * data.damaged - 1
    is_added = np.arange(len(data)) >= len(data) - added
    return np.where(is_added, labels, votes - UNDECIDED + LABEL_WEIGHT * labels)


def calibrate(scores: np.ndarray, damaged: np.ndarray) -> np.ndarray:
    """Platt scaling for a raw feed: a slope for each column, then the offset."""
    weights = np.where(damaged, PREVALENCE / damaged.mean(), (1 - PREVALENCE) / (~damaged).mean())
    model = LogisticRegression(C=10).fit(scores, damaged, weights)
    return np.append(model.coef_, model.intercept_)


def _regress(
    kernel: np.ndarray, targets: np.ndarray, ridge: np.ndarray | float, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge's weights and cross-validated predictions, both from one inverse."""
    noise = np.diag(np.broadcast_to(ridge, len(kernel)).astype(np.float32))
    inverse = inv(kernel + noise, overwrite_a=True)
    weights = inverse @ targets.astype(np.float32)
    held_out = targets.copy()
    for fold in np.unique(folds):
        rows = folds == fold
        held_out[rows] -= solve(inverse[np.ix_(rows, rows)], weights[rows])
    return weights, held_out
