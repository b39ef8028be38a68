"""Trains the whole default path, from nothing or on top of the shipped weights."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import FilePath, PositiveInt

from damagemap.engine import (
    DamagemapError,
    Example,
    Hazard,
    ModelCard,
    Photo,
    Settings,
    Training,
)
from damagemap.models import Labels

from . import maps, storage
from .cascade import SHIPPED
from .classifier_training import cause_prior, fit_classifier
from .gate_training import fit_gate
from .labels import relabelled
from .severity import LEVELS
from .training_features import TrainingFeatures, labelled

MIN_PER_CLASS = 20
MIN_MASKS = 20
MAX_EXAMPLES = 12_000
"""The gate's training takes memory with the square of this, and time with its cube."""
MAP_EXAMPLES_PER_CLASS = 20

METHOD = """\
A cascade on two frozen backbones, both run in int8 on a CPU.

- **Gate.** Kernel ridge regression on DINOv2 small at 112 pixels, fitted to SigLIP's zero-shot
  score of damage and, with less weight, to the labels. A second regression predicts SigLIP's
  embedding, so that a new hazard's sentences work on the gate's features.
- **Heads.** Linear heads on SigLIP 2 base and the gate's features correct the scores of sentences:
  for damage and its hazard, severity, each type of damage, water depth, scenes that do not show
  their cause, and graphics. {embedded:,} photos trained them. The score of damage adds the
  zero-shot score to the head's, within a bound.
- **Calibration, and the gate's threshold,** come from cross-validation that holds out whole events
  where it can. The gate passes 98% of the damaged photos so held out, and 98% of those in the
  events named as `feeds`. Those events alone set the calibration, if they have enough photos.
- **Damage map.** Two layers on SigLIP's patch tokens, fitted to masks, and to whole-photo labels
  for the hazards that have none. `--option map=shipped` keeps the shipped one; leave it out to fit
  the map too.

`memory.safetensors` holds the feature vectors and labels of {photos:,} photos, and no pixels.
Both backbones are under the Apache 2.0 licence.
"""
LIMITS = """\
Probabilities are calibrated for a feed in which 5 photos in 100 show damage. Wreckage and burning
buildings get no hazard until their event settles it, so they count as misses in a hazard's scores
here. Water depth is rough. The map is measured only for hazards that have masks. A photo's date and
place are not checked.
"""


class Options(Settings):
    start: Literal["shipped", "nothing"] = "shipped"
    """Whether the shipped weights' photos count as examples too."""
    per_class: PositiveInt = 1000
    """The most photos of each class in each event that SigLIP sees. It also sees all that have a
    severity, a mask or a `shows` label."""
    labels: FilePath | None = None
    """A sheet whose rows replace the labels of the photos with their `path`."""
    feeds: str = ""
    """The events that come from social media, with commas between. SigLIP sees all of them."""
    map: Literal["fit", "shipped"] = "fit"
    """With too few masks, the shipped map is kept anyway."""


def train_cascade(training: Training[Photo], hazards: Sequence[Hazard]) -> ModelCard:
    options = training.options_as(Options)
    given = labelled(training.examples)
    ranks = dict(zip((example.subject for example in given), _ranks(given), strict=True))
    examples = labelled(relabelled(training.examples, options.labels)) if options.labels else given
    earlier = TrainingFeatures.read(SHIPPED) if options.start == "shipped" else None
    _check_size(examples, earlier)
    feeds = {name.strip() for name in options.feeds.split(",")} - {""}
    if unknown := feeds - {example.labels.event for example in examples}:
        raise DamagemapError(f"feeds: no training photo is from the event {min(unknown)!r}.")
    chosen = [
        ranks.get(e.subject, 0) < options.per_class
        or e.labels.event in feeds
        or _is_scarce(e.labels)
        for e in examples
    ]
    data = TrainingFeatures.of(examples, np.array(chosen, bool), feeds)
    data = earlier + data if earlier else data
    _train_map(given, options, training)
    fit_cascade(data, hazards, training.folder, added=len(examples) if earlier else 0)
    return ModelCard(METHOD.format(embedded=data.has_siglip.sum(), photos=len(data)), LIMITS)


def fit_cascade(
    data: TrainingFeatures, hazards: Sequence[Hazard], folder: Path, added: int = 0
) -> None:
    """Writes everything but the map. A hazard without examples gets no class."""
    hazards = [each for each in hazards if each.name in data.causes]
    prior = cause_prior(hazards)
    gate, scores = fit_gate(data, prior, added)
    classifier = fit_classifier(data, hazards, prior, scores)
    for part in (data, gate, classifier):
        part.write(folder)


def _check_size(examples: Sequence[Example[Photo]], earlier: TrainingFeatures | None) -> None:
    room = MAX_EXAMPLES - len(earlier or ())
    if len(examples) > room:
        raise DamagemapError(f"At most {room:,} photos can be trained on. Choose them by --sample.")
    damaged = sum(bool(example.labels.damage) for example in examples)
    if not earlier and min(damaged, len(examples) - damaged) < MIN_PER_CLASS:
        raise DamagemapError(
            f"Starting from nothing takes {MIN_PER_CLASS} photos with damage and as many without."
        )


def _is_scarce(labels: Labels) -> bool:
    return bool(labels.mask or labels.severity in LEVELS or labels.columns.get("shows"))


def _ranks(examples: Sequence[Example[Photo]]) -> np.ndarray:
    """Each example's place among those of its class and event."""
    seen: Counter[object] = Counter()
    ranks = []
    for labels in (example.labels for example in examples):
        kind = labels.event, labels.damage, labels.hazard, labels.severity
        ranks.append(seen[kind])
        seen[kind] += 1
    return np.array(ranks)


def _train_map(
    examples: Sequence[Example[Photo]], options: Options, training: Training[Photo]
) -> None:
    masked = [example for example in examples if example.labels.mask]
    if options.map == "shipped" or len(masked) < MIN_MASKS:
        (training.folder / maps.FILE).write_bytes((SHIPPED / maps.FILE).read_bytes())
        return
    from .map_training import fit_map

    chosen = _ranks(examples) < min(MAP_EXAMPLES_PER_CLASS, options.per_class)
    unmasked = [example for example in compress(examples, chosen) if not example.labels.mask]
    storage.write(training.folder / maps.FILE, fit_map(masked, unmasked, training.seed))
