"""Finds a hazard that the default weights do not know, from its sentences or a few examples."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from damagemap.engine import (
    DamagemapError,
    Hazard,
    ImageAnalyzer,
    ModelCard,
    Photo,
    Training,
    file_fingerprint,
    fingerprint_of,
)
from damagemap.models import Finding

from . import gate, storage
from .backbones import SIGLIP_KEY, dino_features, head_inputs, siglip_features
from .cascade import SHIPPED, Cascade, load_backbones
from .classifier import CAUSE, GRAPHIC_PROBABILITY, NOT_A_SCENE, SEVERITY, grade
from .hazard_gate import HazardGate
from .hazard_heads import few_shot_heads, zero_shot_heads
from .heads import read_heads, sigmoid, write_heads
from .prompts import GRAPHIC
from .training_features import TrainingFeatures, labelled

FILE = "heads.safetensors"
EXAMPLES_FILE = "examples.safetensors"

METHOD = """\
A linear head on SigLIP 2 base that corrects the scores of the hazard's sentences. The photos
that trained the default analyzer serve as further examples of what the hazard is not.
"""
LIMITS = "Its probabilities are not calibrated, and it draws no damage map."


class NewHazardAnalyzer(ImageAnalyzer):
    """Finds one hazard in photos, from its sentences and any examples that it was trained on."""

    def __init__(self, hazard: Hazard, base: Path = SHIPPED) -> None:
        self.name = f"photo:{hazard.name}"
        self._hazard = hazard
        self._base = base

    @cached_property
    def fingerprint(self) -> str:
        hazard, levels = self._hazard, sorted(self._hazard.severities.items())
        wording = [hazard.photos, hazard.lookalikes, *(sentences for _, sentences in levels)]
        base = file_fingerprint(self._base / gate.FILE)
        return fingerprint_of(super().fingerprint, *map(list, wording), base)

    def load(self) -> None:
        _ = self._gate
        load_backbones()

    @cached_property
    def _cascade(self) -> Cascade:
        return Cascade(self._base)

    @cached_property
    def _gate(self) -> HazardGate:
        cascade = self._cascade
        if self.weights is None:
            return HazardGate(cascade, zero_shot_heads(self._hazard, cascade))
        examples = storage.read_arrays(self.weights / EXAMPLES_FILE)["glances"]
        return HazardGate(cascade, read_heads(self.weights / FILE), examples)

    def analyze(self, batch: Sequence[Photo]) -> list[list[Finding]]:
        dino = dino_features(batch)
        findings = [Finding(severity="none", evidence={"stage": "gate"})] * len(batch)
        passed = np.flatnonzero(self._gate.candidates(dino) | [p.reported for p in batch]).tolist()
        rows = head_inputs(siglip_features([batch[n] for n in passed]), dino[passed])
        for n, row, odds in zip(passed, rows, self._gate.heads[CAUSE].odds(rows), strict=True):
            if self._cascade.classifier.tag(GRAPHIC, row) >= GRAPHIC_PROBABILITY:
                findings[n] = Finding(severity="none", evidence={"stage": "strong", **NOT_A_SCENE})
                continue
            findings[n] = Finding(
                hazard=self._hazard.name if odds > 0 else None,
                severity=grade(self._gate.heads.get(SEVERITY), row) if odds > 0 else "none",
                probability=sigmoid(odds),
                evidence={"stage": "strong"},
            )
        return [[finding] for finding in findings]

    def reconsiders(self, photo: Photo) -> bool:
        return SIGLIP_KEY not in photo.features

    def train(self, training: Training[Photo]) -> ModelCard:
        if training.options:
            raise DamagemapError(f"{self.name} takes no options.")
        examples = labelled(training.examples)
        if not any(example.labels.hazard == self._hazard.name for example in examples):
            raise DamagemapError(f"No example is labelled {self._hazard.name}.")
        data = TrainingFeatures.of(examples, np.ones(len(examples), bool))
        write_heads(training.folder / FILE, few_shot_heads(self._hazard, self._cascade, data))
        own = data.dino[data.causes == self._hazard.name]
        storage.write(training.folder / EXAMPLES_FILE, {"glances": own})
        return ModelCard(METHOD, LIMITS)
