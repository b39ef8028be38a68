"""Runs analyzers over labelled rows, and reduces their findings to what is scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from damagemap.models import Finding

from ..analysis.checking import analyze_checked, load_checked
from ..contracts.analyzers import Analyzer
from ..errors import DamagemapError, PhotoError, describe
from ..photos.decoding import opened, read_file
from ..progress import Progress
from .labelled import Row

BATCH_SIZES = {"image": 32, "text": 2048}


@dataclass(frozen=True)
class Prediction:
    damage: bool = False
    probability: float | None = None
    hazard: str | None = None
    own_hazard: bool = False
    """Whether `hazard` was found by the analyzer named after it."""
    severity: str | None = None
    stage: str | None = None
    iou: float | None = None
    """Of the heatmap with the row's mask, where there are both."""
    error: str | None = None

    @property
    def score(self) -> float:
        return float(self.damage) if self.probability is None else self.probability


def predict(analyzer: Analyzer[Any], rows: Sequence[Row], progress: Progress) -> list[Prediction]:
    load_checked(analyzer)
    size = BATCH_SIZES[analyzer.medium]
    predictions: list[Prediction] = []
    for start in range(0, len(rows), size):
        predictions += _batch(analyzer, rows[start : start + size])
        progress(f"Scoring {analyzer.name}", len(predictions), len(rows))
    return predictions


def merge(predictions: Sequence[Prediction]) -> Prediction:
    """As for a post: any damage is damage, and a failure is never read as none."""
    best = max(predictions, key=lambda each: (each.damage, bool(each.error), each.score))
    # A general analyzer has not weighed a hazard that needs an analyzer of its own.
    own = [each for each in predictions if each.own_hazard]
    return replace(best, hazard=max(own, key=lambda each: each.score).hazard) if own else best


def _batch(analyzer: Analyzer[Any], rows: Sequence[Row]) -> list[Prediction]:
    subjects, predictions = {}, {}
    for row in rows:
        try:
            subjects[row] = row.example.subject
        except PhotoError as error:
            predictions[row] = Prediction(error=str(error))
    results = analyze_checked(analyzer, list(subjects.values()))
    for row, result in zip(subjects, results, strict=True):
        if isinstance(result, Exception):
            predictions[row] = Prediction(error=describe(result))
        else:
            predictions[row] = _reduce(result, row, analyzer)
    return [predictions[row] for row in rows]


def _reduce(findings: Sequence[Finding], row: Row, analyzer: Analyzer[Any]) -> Prediction:
    ranked = sorted(findings, key=lambda each: (not each.is_damage, -(each.probability or 0)))
    if not ranked:
        return Prediction()
    damage = [finding for finding in ranked if finding.is_damage]
    hazard = _first(finding.hazard for finding in damage)
    heatmap = _first(finding.heatmap for finding in ranked)
    stage = _first(finding.evidence.get("stage") for finding in ranked)
    return Prediction(
        damage=bool(damage),
        probability=ranked[0].probability,
        hazard=hazard,
        own_hazard=analyzer.name.endswith(f":{hazard}"),
        severity=_first(finding.severity for finding in damage),
        stage=None if stage is None else str(stage),
        iou=_iou(heatmap, row, analyzer.heatmap_threshold) if heatmap and row.labels.mask else None,
    )


def _first(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _iou(heatmap: list[list[float]], row: Row, threshold: float) -> float:
    assert row.labels.mask
    try:
        with opened(read_file(row.labels.mask)) as image:
            mask = np.asarray(image.convert("L")) > 127
    except PhotoError as error:
        raise DamagemapError(f"{row.place}: the mask {row.labels.mask}: {error}") from error
    grid = Image.fromarray(np.array(heatmap, dtype=np.float32))
    marked = np.asarray(grid.resize(mask.shape[::-1], Image.Resampling.BILINEAR)) >= threshold
    union = (marked | mask).sum()
    return float((marked & mask).sum() / union) if union else 1.0
