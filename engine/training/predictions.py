"""Runs analyzers over labelled rows, and reduces their findings to what is scored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from ..photos.decode import opened, read_file
from ..pipeline.merge import merge_findings
from ..plugin.analyzers import Analyzer
from ..plugin.validation import Answer, analyze_checked, load_checked
from ..util.errors import DamagemapError, PhotoError, PluginError, describe
from ..util.progress import Progress
from .datasets import Row

BATCH_SIZES = {"image": 32, "text": 2048}


@dataclass(frozen=True)
class Prediction:
    damage: bool = False
    probability: float | None = None
    hazard: str | None = None
    severity: str | None = None
    stage: str | None = None
    iou: float | None = None
    """Of the heatmap with the row's mask, where there are both."""
    error: str | None = None

    @property
    def score(self) -> float:
        return float(self.damage) if self.probability is None else self.probability


def answers_of(analyzer: Analyzer[Any], rows: Sequence[Row], progress: Progress) -> list[Answer]:
    load_checked(analyzer)
    size = BATCH_SIZES[analyzer.medium]
    answers: list[Answer] = []
    for start in range(0, len(rows), size):
        answers += _batch(analyzer, rows[start : start + size])
        progress(f"Scoring {analyzer.name}", len(answers), len(rows))
    return answers


def _batch(analyzer: Analyzer[Any], rows: Sequence[Row]) -> list[Answer]:
    subjects = {}
    answers: dict[Row, Answer] = {}
    for row in rows:
        try:
            subjects[row] = row.example.subject
        except PhotoError as error:
            answers[row] = PluginError(str(error))
    answers.update(zip(subjects, analyze_checked(analyzer, list(subjects.values())), strict=True))
    return [answers[row] for row in rows]


def predict(
    answers: Mapping[Analyzer[Any], Sequence[Answer]], rows: Sequence[Row]
) -> list[Prediction]:
    """Each row's answers, merged as a run would merge them."""
    return [
        _prediction({analyzer: given[index] for analyzer, given in answers.items()}, row)
        for index, row in enumerate(rows)
    ]


def _prediction(answers: Mapping[Analyzer[Any], Answer], row: Row) -> Prediction:
    found = {each: answer for each, answer in answers.items() if isinstance(answer, list)}
    error = _first(answer for answer in answers.values() if isinstance(answer, PluginError))
    merged = merge_findings({each.name: answer for each, answer in found.items()}, bool(error))
    if merged.status == "failed":
        return Prediction(error=describe(error))
    ranked = sorted(
        ((finding, each.heatmap_threshold) for each in found for finding in found[each]),
        key=lambda pair: (not pair[0].is_damage, -(pair[0].probability or 0)),
    )
    stage = _first(finding.evidence.get("stage") for finding, _ in ranked)
    ious = (_iou(f.heatmap, row, cut) for f, cut in ranked if f.heatmap and row.labels.mask)
    return Prediction(
        damage=merged.status == "damage",
        probability=merged.probability,
        hazard=merged.hazard,
        severity=merged.severity,
        stage=None if stage is None else str(stage),
        iou=_first(ious),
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
