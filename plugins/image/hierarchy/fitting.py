"""Fits one scikit-learn classifier of the paper's Table 2, and reduces it to arrays."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from .classifiers import Classifier
from .traversal import THRESHOLD

FOLDS = 5
HIDDEN_UNITS = 64

Fit = Callable[[np.ndarray, np.ndarray, list[str], int], Classifier]
"""From features, a table of which photo has which class, the classes and a seed."""


def linear_svm(
    features: np.ndarray, truth: np.ndarray, classes: list[str], seed: int
) -> Classifier:
    svm = LinearSVC(C=0.002, random_state=seed).fit(features, truth[:, 0])
    # Platt scaling turns the margin into a probability. With no intercept it moves no decision.
    margins = svm.decision_function(features)[:, None]
    slope = LogisticRegression(fit_intercept=False).fit(margins, truth[:, 0]).coef_.item()
    return Classifier(classes, [slope * _layer(svm.coef_.T, svm.intercept_)], exclusive=False)


def binary_regression(
    features: np.ndarray, truth: np.ndarray, classes: list[str], seed: int
) -> Classifier:
    model = LogisticRegression(C=0.01, max_iter=500, random_state=seed).fit(features, truth[:, 0])
    return Classifier(classes, [_layer(model.coef_.T, model.intercept_)], exclusive=False)


def multinomial_regression(
    features: np.ndarray, truth: np.ndarray, classes: list[str], seed: int
) -> Classifier:
    model = LogisticRegression(C=0.01, max_iter=500, random_state=seed)
    model.fit(features, truth.argmax(axis=1))
    layer = _layer(model.coef_.T, model.intercept_)
    if len(classes) == 2:  # scikit-learn then keeps only the second class's score.
        layer = np.hstack([np.zeros_like(layer), layer])
    return Classifier(classes, [layer], exclusive=True)


def neural_network(
    features: np.ndarray, truth: np.ndarray, classes: list[str], seed: int
) -> Classifier:
    model = MLPClassifier(
        (HIDDEN_UNITS,), alpha=0.3, batch_size=min(64, len(truth)), max_iter=40, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(features, truth.squeeze(axis=1) if len(classes) == 1 else truth)
    return Classifier(classes, list(map(_layer, model.coefs_, model.intercepts_)), exclusive=False)


def _layer(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.vstack([weights, bias])


@dataclass(frozen=True)
class FittedStage:
    classifier: Classifier
    probabilities: np.ndarray
    """For every photo, from a classifier that was not trained on that photo."""
    accuracy: float
    """Cross-validated. A photo counts only if all its classes are right."""
    photos: int


def fit_stage(
    fit: Fit,
    features: np.ndarray,
    chosen: np.ndarray,
    truth: np.ndarray,
    classes: list[str],
    seed: int,
) -> FittedStage:
    """Fit to the `chosen` rows, in which each class must occur at least `FOLDS` times."""
    rows = np.flatnonzero(chosen)
    mean, std = features[rows].mean(axis=0), features[rows].std() + 1e-6

    def fit_to(part: np.ndarray) -> Classifier:
        scaled = fit((features[part] - mean) / std, truth[part], classes, seed)
        first, *rest = scaled.layers
        weights = first[:-1] / std
        return replace(scaled, layers=[_layer(weights, first[-1] - mean @ weights), *rest])

    classifier = fit_to(rows)
    # A classifier makes few mistakes on its own training photos, and the next stage needs them.
    probabilities = classifier.probabilities(features)
    kinds = np.unique(truth[rows], axis=0, return_inverse=True)[1].ravel()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare combinations
        folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(rows, kinds))
    for kept, held in folds:
        probabilities[rows[held]] = fit_to(rows[kept]).probabilities(features[rows[held]])
    cutoff = probabilities.max(axis=1, keepdims=True) if classifier.exclusive else THRESHOLD
    right = ((probabilities >= cutoff) == truth).all(axis=1)
    return FittedStage(classifier, probabilities, float(right[rows].mean()), len(rows))
