"""The default analyzer of photos: a cheap gate, then a strong backbone for what it lets through."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import Field

from damagemap.engine import (
    Embedding,
    Hazard,
    ImageAnalyzer,
    ModelCard,
    Photo,
    Settings,
    Training,
    features_of,
)
from damagemap.models import Finding

from .backbones import SIGLIP_KEY, dino_features, run_siglip, siglip_features
from .cascade import SHIPPED, Cascade, load_backbones
from .classifier import head_inputs
from .sentences import embed_in_memory

TRAINED_HAZARDS = ("wind", "flood", "wildfire", "earthquake")


class PhotoSettings(Settings):
    threshold: float = Field(default=0.6, gt=0, lt=1)
    """The probability from which a photo is damage. The default keeps false alarms under 1%."""


class PhotoAnalyzer(ImageAnalyzer):
    """Finds damage, its hazard, its severity and where in the photo it is."""

    name = "photo"
    settings: PhotoSettings = PhotoSettings()
    weights: Path = SHIPPED

    def __init__(self, hazards: Sequence[Hazard]) -> None:
        self._hazards = [hazard for hazard in hazards if hazard.name in TRAINED_HAZARDS]

    @cached_property
    def _cascade(self) -> Cascade:
        return Cascade(self.weights)

    def load(self) -> None:
        _ = self._cascade
        load_backbones()

    def analyze(self, batch: Sequence[Photo]) -> list[list[Finding]]:
        gate, dino = self._cascade.gate, dino_features(batch)
        scores = gate.scores(self._cascade.kernel(dino))
        findings = [
            Finding(severity="none", probability=probability, evidence={"stage": "gate"})
            for probability in gate.probabilities(scores)
        ]
        passed = np.flatnonzero(scores >= gate.threshold).tolist()
        rows = head_inputs(
            siglip_features([batch[n] for n in passed], self._keep_maps), dino[passed]
        )
        classified = self._cascade.classifier.findings(
            rows, scores[passed], self.settings.threshold
        )
        for n, finding in zip(passed, classified, strict=True):
            findings[n] = self._with_map(finding, batch[n]) if finding.is_damage else finding
        return [[finding] for finding in findings]

    def _keep_maps(self, photos: Sequence[Photo], tokens: np.ndarray) -> None:
        segmenter = self._cascade.segmenter
        for photo, cells in zip(photos, segmenter(tokens), strict=True):
            photo.features[segmenter.key] = cells

    def _with_map(self, finding: Finding, photo: Photo) -> Finding:
        segmenter = self._cascade.segmenter
        [cells] = features_of(
            [photo], segmenter.key, lambda photos: segmenter(run_siglip(photos)[1])
        )
        return finding.model_copy(update={"heatmap": (cells / 255).round(3).tolist()})

    def embed_description(self, description: str) -> Embedding:
        return Embedding(SIGLIP_KEY, embed_in_memory(f"this is a photo of {description}."))

    def train(self, training: Training[Photo]) -> ModelCard:
        from .training import train_cascade

        return train_cascade(training, self._hazards)
