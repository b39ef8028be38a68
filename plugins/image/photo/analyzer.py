"""The default analyzer of photos: a cheap gate, then SigLIP for what it lets through."""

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

from .backbones import SIGLIP_KEY, dino_features, head_inputs, run_siglip, siglip_features
from .cascade import SHIPPED, Cascade, load_backbones
from .maps import map_key
from .sentences import download_text_tower, embed_in_memory

TRAINED_HAZARDS = ("wind", "flood", "wildfire", "earthquake")


class PhotoSettings(Settings):
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """The probability from which a photo is damage. By default, the one stored with the weights."""


class PhotoAnalyzer(ImageAnalyzer):
    """Finds damage, its hazard, type and severity, and where in the photo it is."""

    name = "photo"
    version = "2"
    settings: PhotoSettings = PhotoSettings()
    weights: Path = SHIPPED

    def __init__(self, hazards: Sequence[Hazard]) -> None:
        self._hazards = [hazard for hazard in hazards if hazard.name in TRAINED_HAZARDS]

    @cached_property
    def _cascade(self) -> Cascade:
        return Cascade(self.weights)

    @cached_property
    def _map_key(self) -> str:
        return map_key(self.weights)

    def load(self) -> None:
        _ = self._cascade
        load_backbones()

    def prepare(self) -> None:
        self.load()
        download_text_tower()

    def analyze(self, batch: Sequence[Photo]) -> list[list[Finding]]:
        gate, classifier, dino = self._cascade.gate, self._cascade.classifier, dino_features(batch)
        scores = gate.scores(self._cascade.kernel(dino))
        answers = [
            [Finding(severity="none", probability=probability, evidence={"stage": "gate"})]
            for probability in gate.probabilities(scores)
        ]
        passed = [
            n for n, photo in enumerate(batch) if photo.reported or scores[n] >= gate.threshold
        ]
        siglip = siglip_features([batch[n] for n in passed], self._keep_maps)
        threshold = self.settings.threshold or classifier.threshold
        for n, row in zip(passed, head_inputs(siglip, dino[passed]), strict=True):
            first, *rest = classifier.findings(row, scores[n], threshold)
            answers[n] = [self._with_map(first, batch[n]) if first.is_damage else first, *rest]
        return answers

    def reconsiders(self, photo: Photo) -> bool:
        """A photo that passed the gate has a map."""
        return self._map_key not in photo.features

    def _keep_maps(self, photos: Sequence[Photo], tokens: np.ndarray) -> None:
        for photo, cells in zip(photos, self._cascade.segmenter(tokens), strict=True):
            photo.features[self._map_key] = cells

    def _with_map(self, finding: Finding, photo: Photo) -> Finding:
        segmenter = self._cascade.segmenter
        [cells] = features_of(
            [photo], self._map_key, lambda photos: segmenter(run_siglip(photos)[1])
        )
        return finding.model_copy(update={"heatmap": (cells / 255).round(3).tolist()})

    def embed_description(self, description: str) -> Embedding:
        return Embedding(SIGLIP_KEY, embed_in_memory(f"this is a photo of {description}."))

    def train(self, training: Training[Photo]) -> ModelCard:
        from .training import train_cascade

        return train_cascade(training, self._hazards)
