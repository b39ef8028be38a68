"""Fits the word model."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ..outputs import OUTPUTS
from ..word_model import DAMAGE_SLOTS, DETAIL_SLOTS, Tensors, features
from .lessons import Lesson

_PART_VALUE = 0.35
"""A word has many parts, which would otherwise outweigh it."""
_DAMAGE_FREEDOM = 1.0
_DETAIL_FREEDOM = 3.0


def fit_words(lessons: Sequence[Lesson], weights: Sequence[float]) -> Tensors:
    found = [features(each.text) for each in lessons]
    targets, importance = np.array([each.targets for each in lessons]), np.array(weights)
    damage, bias = _fit(_matrix(found, DAMAGE_SLOTS), targets[:, 0], importance, _DAMAGE_FREEDOM)
    rows = np.flatnonzero(~np.isnan(targets[:, 1:]).all(1))
    matrix = _matrix([found[row] for row in rows], DETAIL_SLOTS)
    details, biases = zip(
        *(
            _fit(matrix, targets[rows, output], importance[rows], _DETAIL_FREEDOM)
            for output in range(1, len(OUTPUTS))
        ),
        strict=True,
    )
    tensors = {"damage": damage, "details": np.stack(details, 1), "bias": np.array([bias, *biases])}
    return {name: values.astype(np.float16) for name, values in tensors.items()}


def _matrix(
    found: Sequence[tuple[list[int], list[int], float]], slots: int
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The features, and how much each slot is magnified while fitting: rare ones most."""
    counts = [len(whole) + len(parts) for whole, parts, _ in found]
    columns = np.concatenate([np.array(whole + parts, dtype=int) for whole, parts, _ in found])
    values = np.repeat([scale for *_, scale in found], counts)
    starts = np.cumsum([0, *counts])
    matrix = sparse.csr_matrix((values, columns % slots, starts), (len(found), slots))
    matrix.sum_duplicates()
    magnified = np.log((len(found) + 1) / (matrix.getnnz(0) + 1)) ** 0.5
    part_slots = np.concatenate([np.array(parts, dtype=int) for _, parts, _ in found]) % slots
    is_part = 2 * np.bincount(part_slots, minlength=slots) > np.bincount(
        columns % slots, minlength=slots
    )
    return matrix, magnified * np.where(is_part, _PART_VALUE, 1)


def _fit(
    inputs: tuple[sparse.csr_matrix, np.ndarray],
    targets: np.ndarray,
    weights: np.ndarray,
    freedom: float,
) -> tuple[np.ndarray, float]:
    matrix, magnified = inputs
    # A soft target is a yes and a no, each with its share of the weight.
    yes, no = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    shares = np.concatenate([(weights * targets)[yes], (weights * (1 - targets))[no]])
    model = LogisticRegression(C=freedom, solver="liblinear", dual=True, random_state=0, tol=0.01)
    rows = matrix[np.concatenate([yes, no])] @ sparse.diags(magnified)
    model.fit(rows, [1] * len(yes) + [0] * len(no), shares)
    return model.coef_[0] * magnified, float(model.intercept_[0])
