"""What the backbones made of the labelled photos. The gate and all later training build on it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from damagemap.engine import Example, Photo

from . import storage
from .backbones import SIGLIP_SIZE, dino_features, head_inputs, siglip_features
from .labels import details_of

FILE = "memory.safetensors"
NONE = "none"
UNKNOWN = ""
MAX_CAUSE_SHARE = 0.3
"""An event with a larger share of some cause's photos is held out in `PARTS`, not whole."""
PARTS = 4
MIN_CLASS_SIZE = 50
"""A photo of a smaller class weighs no more than one of a class of this size."""


@dataclass(frozen=True)
class TrainingFeatures:
    """One row for each photo."""

    dino: np.ndarray
    siglip: np.ndarray
    """Zero for a photo that only DINOv2 saw."""
    causes: np.ndarray
    """`NONE` for no damage, a hazard's name, or `UNKNOWN`."""
    severities: np.ndarray
    events: np.ndarray
    shows: np.ndarray
    """As in `Details`."""
    depths: np.ndarray
    """In metres, or NaN."""
    from_feed: np.ndarray
    """Marks the photos of the events that come from social media."""

    @classmethod
    def of(
        cls, examples: Sequence[Example[Photo]], has_siglip: np.ndarray, feeds: Collection[str] = ()
    ) -> Self:
        """`has_siglip` marks the examples that SigLIP is to see."""
        photos = [example.subject for example in examples]
        labels = [example.labels for example in examples]
        details = list(map(details_of, labels))
        return cls(
            dino_features(photos),
            _scatter(siglip_features(list(compress(photos, has_siglip))), has_siglip),
            np.array([(each.hazard or UNKNOWN) if each.damage else NONE for each in labels], str),
            np.array([each.severity or UNKNOWN for each in labels], str),
            np.array([each.event for each in labels], str),
            np.array([each.shows for each in details], str),
            np.array([each.water_depth_m for each in details], float),
            np.array([each.event in feeds for each in labels], bool),
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        arrays = storage.read_arrays(folder / FILE)
        causes, severities, events, shows = map(np.array, storage.read_names(folder / FILE))
        rest = arrays["depths"], arrays["from_feed"] > 0
        siglip = _scatter(arrays["embeddings"], arrays["studied"] > 0)
        return cls(arrays["glances"], siglip, causes, severities, events, shows, *rest)

    def write(self, folder: Path) -> None:
        has_siglip = self.has_siglip
        arrays = {"glances": self.dino, "embeddings": self.siglip[has_siglip]}
        labels = [each.tolist() for each in (self.causes, self.severities, self.events, self.shows)]
        arrays |= {"studied": has_siglip, "depths": self.depths, "from_feed": self.from_feed}
        storage.write(folder / FILE, arrays, labels)

    def __len__(self) -> int:
        return len(self.causes)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self._columns()))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    def _columns(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)]

    @property
    def damaged(self) -> np.ndarray:
        return self.causes != NONE

    @property
    def has_siglip(self) -> np.ndarray:
        return np.count_nonzero(self.siglip, axis=1) > 0

    @property
    def inputs(self) -> np.ndarray:
        return head_inputs(self.siglip, self.dino)

    def tagged(self, tag: str) -> np.ndarray:
        return np.array([tag in cell.split() for cell in self.shows], bool)

    @property
    def calibration_set(self) -> np.ndarray:
        """Marks the feeds' photos, or all if the feeds have too few with damage or without."""
        counts = np.bincount(self.damaged[self.from_feed], minlength=2)
        return self.from_feed | (counts.min() < MIN_CLASS_SIZE)

    @property
    def sample_weight(self) -> np.ndarray:
        """Evens out the events' classes, so that a large collection's style is not learned."""
        weights = self._class_sizes().clip(MIN_CLASS_SIZE) ** -0.5
        return weights / weights.mean()

    @property
    def folds(self) -> np.ndarray:
        """An event each, where possible: a model flatters itself on its own events' photos."""
        totals = {**Counter(self.causes), UNKNOWN: self.damaged.sum()}
        shares = self._class_sizes() / np.array([totals[cause] for cause in self.causes])
        indispensable = self.events[shares > MAX_CAUSE_SHARE]
        _, event = np.unique(self.events, return_inverse=True)
        split = np.isin(self.events, indispensable)
        return np.where(split, np.arange(len(self)) % PARTS, PARTS + event)

    def _class_sizes(self) -> np.ndarray:
        classes = list(zip(self.events, self.causes, strict=True))
        sizes = Counter(classes)
        return np.array([sizes[each] for each in classes])


def read_dino(folder: Path) -> np.ndarray:
    return storage.read_arrays(folder / FILE, "glances")["glances"]


def _scatter(rows: np.ndarray, present: np.ndarray) -> np.ndarray:
    result = np.zeros((len(present), SIGLIP_SIZE), np.float32)
    result[present] = rows
    return result


def labelled(examples: Sequence[Example[Photo]]) -> list[Example[Photo]]:
    """In the order of their content, so that the order of a sheet's rows changes no weight."""
    known = [example for example in examples if example.labels.damage is not None]
    return sorted(known, key=lambda example: example.subject.sha256)
