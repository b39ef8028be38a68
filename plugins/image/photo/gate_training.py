"""Fits the gate to the labels, and to the strong backbone's embeddings."""

import numpy as np
from scipy.linalg import inv, solve
from sklearn.linear_model import LogisticRegression

from .gate import Gate, Likeness
from .memory import Memory

RIDGE = 0.1
RECALL = 0.98
"""Of damaged photos from events that the gate has not seen."""
HIGHEST_THRESHOLD = -0.2
"""Well under the score of an unfamiliar photo, however easy the training photos were."""
DIRECTIONS = 192


def fit_gate(memory: Memory) -> tuple[Gate, np.ndarray]:
    """The gate, and the score that each photo gets when its fold is held out."""
    kernel = Likeness.to(memory.glances)(memory.glances)
    damaged, studied, folds = memory.damaged, memory.studied, memory.folds
    votes, scores = _regress(kernel, 2.0 * damaged - 1, RIDGE / memory.importance, folds)
    threshold = min(np.quantile(scores[damaged], 1 - RECALL), HIGHEST_THRESHOLD)

    typical = memory.embeddings[studied].mean(axis=0)
    centred = memory.embeddings[studied] - typical
    directions = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -DIRECTIONS:].T
    imitation, imitated = _regress(
        kernel[np.ix_(studied, studied)], centred @ directions.T, RIDGE, folds[studied]
    )
    dismissed = studied & ~damaged & (scores < threshold)
    calibration = log_odds_fit(scores[:, None], damaged)
    parts = imitation, directions, typical, dismissed, imitated[dismissed[studied]]
    return Gate(votes, np.array(threshold), calibration, *parts), scores


def log_odds_fit(scores: np.ndarray, damaged: np.ndarray) -> np.ndarray:
    """A slope for each column, then the offset."""
    model = LogisticRegression(C=10).fit(scores, damaged)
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
