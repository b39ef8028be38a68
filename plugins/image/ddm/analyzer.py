"""The analyzer: a photo's Damage Detection Map, its mean (DAV), and the severity that follows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from damagemap.engine import ImageAnalyzer, ModelCard, Training, fingerprint_of
from damagemap.models import Finding

from .settings import MASK_CUTOFF, MapSettings

if TYPE_CHECKING:
    from damagemap.engine import Photo

    from .model import Model


class DamageDetectionMap(ImageAnalyzer):
    name = "ddm"
    description = "A network that maps where in the photo the damage is."
    version = "2"
    rank = 10
    runs = "on_damage"
    profiles = ("paper",)
    settings: MapSettings = MapSettings()
    weights: Path = Path(__file__).parent / "weights"
    heatmap_threshold = MASK_CUTOFF

    @cached_property
    def model(self) -> Model:
        from .model import Model

        # The maps depend on the weights and the method alone, so they outlast a new `version`.
        key = fingerprint_of(self.name, "1", self.weights_hash, self.settings.model_dump_json())
        return Model(self.weights, self.settings.method, key)

    def load(self) -> None:
        self.model.network.load()

    def analyze(self, batch: Sequence[Photo]) -> list[list[Finding]]:
        return [[finding] for finding in self.model.findings(batch)]

    def train(self, training: Training[Photo]) -> ModelCard:
        from .training import train

        return train(training)
