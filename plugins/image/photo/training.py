"""Trains the whole default path, from nothing or on top of the shipped weights."""

import shutil
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from damagemap.engine import (
    DamagemapError,
    Example,
    Hazard,
    ModelCard,
    Photo,
    Settings,
    Training,
)

from . import maps, storage
from .cascade import SHIPPED
from .gate_training import fit_gate
from .judge_training import fit_judge
from .memory import Memory, labelled
from .severity import LEVELS

FEWEST_OF_EACH = 20
FEWEST_MASKS = 20
MOST_REMEMBERED = 12_000
"""The gate's training takes memory with the square of this, and time with its cube."""
MAP_EXAMPLES_PER_CLASS = 20

METHOD = """\
A cascade on two frozen backbones, both run in int8 on a CPU.

- **Gate.** Kernel ridge regression on DINOv2 small at 112 pixels. A second regression predicts
  the strong backbone's embedding, so that a new hazard's sentences work on the gate's features.
- **Damage, hazard and severity.** Linear heads on SigLIP 2 base and the gate's features, which
  correct the scores of each hazard's sentences. {studied:,} photos trained them.
- **Calibration, and the gate's threshold,** come from cross-validation that holds out whole events
  where it can. The gate passes 98% of the damaged photos so held out.
- **Damage map.** Two layers on SigLIP's patch tokens, fitted to masks, and to whole-photo labels
  for the hazards that have none.

`memory.safetensors` holds the feature vectors and labels of {remembered:,} photos, and no pixels.
Both backbones are under the Apache 2.0 licence.
"""
LIMITS = """\
Probabilities are calibrated for photos of which about half show damage, so they run high on a raw
feed. A severity with too few labels of each level is graded by sentences alone. The map is
measured only for hazards that have masks. A photo's date and place are not checked.
"""


class Options(Settings):
    start: Literal["shipped", "nothing"] = "shipped"
    """Whether the shipped weights' photos count as examples too."""
    per_class: PositiveInt = 1000
    """The most photos of each class in each event that the strong backbone sees. It also sees all
    that have a severity or a mask."""


def train_cascade(training: Training[Photo], hazards: Sequence[Hazard]) -> ModelCard:
    options = training.options_as(Options)
    examples = labelled(training.examples)
    earlier = Memory.read(SHIPPED) if options.start == "shipped" else None
    _check_size(examples, earlier)
    ranks = _ranks(examples)
    _train_map(examples, ranks < min(MAP_EXAMPLES_PER_CLASS, options.per_class), training)
    memory = Memory.of(examples, (ranks < options.per_class) | _has_scarce_label(examples))
    memory = earlier + memory if earlier else memory
    fit_cascade(memory, hazards, training.folder)
    return ModelCard(METHOD.format(studied=memory.studied.sum(), remembered=len(memory)), LIMITS)


def fit_cascade(memory: Memory, hazards: Sequence[Hazard], folder: Path) -> None:
    """Writes everything but the map. A hazard without examples gets no class."""
    gate, scores = fit_gate(memory)
    judge = fit_judge(memory, [each for each in hazards if each.name in memory.causes], scores)
    for part in (memory, gate, judge):
        part.write(folder)


def _check_size(examples: Sequence[Example[Photo]], earlier: Memory | None) -> None:
    room = MOST_REMEMBERED - len(earlier or ())
    if len(examples) > room:
        raise DamagemapError(f"At most {room:,} photos can be trained on. Choose them by --sample.")
    damaged = sum(bool(example.labels.damage) for example in examples)
    if not earlier and min(damaged, len(examples) - damaged) < FEWEST_OF_EACH:
        raise DamagemapError(
            f"Starting from nothing takes {FEWEST_OF_EACH} photos with damage and as many without."
        )


def _has_scarce_label(examples: Sequence[Example[Photo]]) -> np.ndarray:
    return np.array([bool(each.labels.mask or each.labels.severity in LEVELS) for each in examples])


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
    examples: Sequence[Example[Photo]], chosen: np.ndarray, training: Training[Photo]
) -> None:
    masked = [example for example in examples if example.labels.mask]
    if len(masked) < FEWEST_MASKS:
        shutil.copyfile(SHIPPED / maps.FILE, training.folder / maps.FILE)
        return
    from .map_training import fit_map

    unmasked = [example for example in compress(examples, chosen) if not example.labels.mask]
    storage.write(training.folder / maps.FILE, fit_map(masked, unmasked, training.seed))
