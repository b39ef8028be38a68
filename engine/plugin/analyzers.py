"""Analyzers turn a batch of photos or texts into findings."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from damagemap.models import Finding

from ..util.errors import PluginError
from ..util.hashing import fingerprint_of
from .base import Plugin
from .training import ModelCard, Training

Subject = TypeVar("Subject")
Medium = Literal["image", "text"]


class Analyzer(Plugin, ABC, Generic[Subject]):
    medium: ClassVar[Medium]
    description: str = ""
    """One plain sentence on how it judges, shown beside its findings."""
    rank: int = 50
    """For each medium, the enabled analyzers of highest rank decide; the rest add evidence."""
    runs: Literal["always", "on_damage", "on_request"] = "always"
    """When the user names no analyzer: on everything, where a decider found damage, or not."""
    profiles: tuple[str, ...] = ()
    """The values of `--profile` that select it."""
    weights: Path | None = None
    """The folder of its safetensors. A model that the user trained gets its own."""
    heatmap_threshold: float = 0.5
    """The value from which a heatmap marks damage, when it is compared with a mask."""
    languages: tuple[str, ...] | None = None
    """The ISO 639-1 codes that a text analyzer reads, or None for any. A post in another
    language is `unread` unless damage is found in it."""

    def load(self) -> None:
        """Get ready to analyze. If this raises, posts stay pending instead of failing."""

    @abstractmethod
    def analyze(self, batch: Sequence[Subject]) -> Sequence[Sequence[Finding]]:
        """The findings for each subject, in order."""

    def train(self, training: Training[Subject]) -> ModelCard:
        """Fit to the examples, and write safetensors into `training.folder`."""
        raise PluginError(f"The analyzer {self.name} cannot be trained.")

    def prepare(self) -> None:
        self.load()

    @cached_property
    def weights_hash(self) -> str | None:
        if self.weights is None:
            return None
        digest = hashlib.sha256()
        for file in sorted(self.weights.glob("*.safetensors")):
            digest.update(file.read_bytes())
        return digest.hexdigest()

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes results, which makes old results pending."""
        settings = self.settings.model_dump_json()
        return fingerprint_of(self.name, self.version, self.weights_hash, settings)


class Embedding(NamedTuple):
    """A vector whose dot product with a photo's stored feature says how well they match."""

    feature: str
    """The key in `Photo.features`."""
    vector: Any


class ImageAnalyzer(Analyzer[Any]):
    """Its subjects are `Photo` objects."""

    medium = "image"

    def reconsiders(self, photo: Any) -> bool:
        """Whether to analyze a finished photo again, now that it is `reported`."""
        return False

    def embed_description(self, description: str) -> Embedding | None:
        """Lets the map search photos by description. None if this analyzer cannot."""
        return None


class TextAnalyzer(Analyzer[str]):
    medium = "text"
