"""The analyzer, which loads its parts on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from damagemap.engine import ImageAnalyzer, ModelCard, Training
from damagemap.models import Finding

if TYPE_CHECKING:
    from damagemap.engine import Photo

    from .backbone import Backbone
    from .classifiers import Classifiers


class Hierarchy(ImageAnalyzer):
    name = "hierarchy"
    description = "A chain of classifiers, from the scene to the kind of damage."
    rank = 20
    runs = "on_request"
    profiles = ("paper",)
    weights: Path = Path(__file__).parent / "weights"

    @cached_property
    def backbone(self) -> Backbone:
        from .backbone import Backbone

        return Backbone(self.weights)

    @cached_property
    def classifiers(self) -> Classifiers:
        from .classifiers import Classifiers

        return Classifiers.read(self.weights)

    def load(self) -> None:
        _ = self.classifiers
        self.backbone.network.load()

    def analyze(self, batch: Sequence[Photo]) -> list[list[Finding]]:
        from .traversal import traverse

        return [
            traverse(answers) for answers in self.classifiers.answers(self.backbone.features(batch))
        ]

    def train(self, training: Training[Photo]) -> ModelCard:
        from .training import train

        return train(training)
