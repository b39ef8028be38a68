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
from .backbones import embeddings, glances
from .cascade import SHIPPED, Cascade, load_backbones
from .hazard_heads import described, trained
from .heads import read_heads, sigmoid, write_heads
from .judge import CAUSE, SEVERITY, features, grade
from .memory import Memory, labelled
from .search import Search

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
        _ = self._search
        load_backbones()

    @cached_property
    def _search(self) -> Search:
        cascade = Cascade(self._base)
        if self.weights is None:
            return Search(cascade, described(self._hazard, cascade))
        examples = storage.read_arrays(self.weights / EXAMPLES_FILE)["glances"]
        return Search(cascade, read_heads(self.weights / FILE), examples)

    def analyze(self, batch: Sequence[Photo]) -> list[list[Finding]]:
        glanced = glances(batch)
        findings = [Finding(severity="none", evidence={"stage": "gate"})] * len(batch)
        passed = np.flatnonzero(self._search.candidates(glanced)).tolist()
        rows = features(embeddings([batch[n] for n in passed]), glanced[passed])
        for n, row, odds in zip(passed, rows, self._search.heads[CAUSE].odds(rows), strict=True):
            findings[n] = Finding(
                hazard=self._hazard.name if odds > 0 else None,
                severity=grade(self._search.heads.get(SEVERITY), row) if odds > 0 else "none",
                probability=sigmoid(odds),
                evidence={"stage": "strong"},
            )
        return [[finding] for finding in findings]

    def train(self, training: Training[Photo]) -> ModelCard:
        if training.options:
            raise DamagemapError(f"{self.name} takes no options.")
        examples = labelled(training.examples)
        if not any(example.labels.hazard == self._hazard.name for example in examples):
            raise DamagemapError(f"No example is labelled {self._hazard.name}.")
        memory = Memory.of(examples, np.ones(len(examples), bool))
        write_heads(training.folder / FILE, trained(self._hazard, Cascade(self._base), memory))
        own = memory.glances[memory.causes == self._hazard.name]
        storage.write(training.folder / EXAMPLES_FILE, {"glances": own})
        return ModelCard(METHOD, LIMITS)
