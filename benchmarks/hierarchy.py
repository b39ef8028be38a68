"""The five-classifier hierarchy, against torchvision and scikit-learn with the same weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier

from damagemap.models import Finding
from damagemap.plugins.image.hierarchy.analyzer import Hierarchy
from damagemap.plugins.image.hierarchy.classifiers import Classifier, scores_by_photo
from damagemap.plugins.image.hierarchy.traversal import traverse

from .harness import Row, timed
from .photo_files import analyze_files, held_out, torch_batches

PHOTOS = 1000


def _estimator(classifier: Classifier) -> Any:
    """The shipped arrays, put back into scikit-learn."""
    weights = [layer[:-1] for layer in classifier.layers]
    biases = [layer[-1] for layer in classifier.layers]
    if len(weights) == 1:
        model = LogisticRegression()
        model.coef_, model.intercept_ = weights[0].T, biases[0]
        model.classes_ = np.arange(max(2, len(classifier.classes)))
        return model
    model = MLPClassifier()
    model.coefs_, model.intercepts_, model.n_layers_ = weights, biases, len(weights) + 1
    model.n_outputs_, model.out_activation_ = len(classifier.classes), "logistic"
    return model


class PlainHierarchy:
    def __init__(self) -> None:
        analyzer = Hierarchy()
        self._resnet = analyzer.backbone.build()[-1]
        self._stages = analyzer.classifiers.stages
        self._estimators = {name: _estimator(each) for name, each in self._stages.items()}

    def __call__(self, paths: Sequence[Path]) -> list[list[Finding]]:
        with torch.inference_mode():
            features = torch.cat([self._resnet(batch) for batch in torch_batches(paths)]).numpy()
        tables = {
            name: self._estimators[name].predict_proba(features)[:, -len(stage.classes) :]
            for name, stage in self._stages.items()
        }
        return [traverse(answers) for answers in scores_by_photo(self._stages, tables)]


def measure(data: Path, scale: float) -> list[Row]:
    truth = held_out(data, max(32, round(PHOTOS * scale)))
    paths, analyzer, peer = list(truth), Hierarchy(), PlainHierarchy()
    analyze_files(analyzer, paths[:8])
    our_seconds, ours = timed(lambda: analyze_files(analyzer, paths))
    peer(paths[:8])
    peer_seconds, theirs = timed(lambda: peer(paths))

    def f1(results: Sequence[Sequence[Finding]]) -> float:
        said = [any(finding.is_damage for finding in findings) for findings in results]
        return float(f1_score(list(truth.values()), said))

    work = f"Five-classifier hierarchy, {len(paths):,} photos"
    note = f"damage F1 {f1(ours):.3f} against {f1(theirs):.3f}"
    return [Row(work, "torchvision and scikit-learn", peer_seconds, our_seconds, note)]
