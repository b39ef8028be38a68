"""Chooses what the classifier learns from, and fits it."""

import random
from pathlib import Path
from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveFloat

from damagemap.engine import ModelCard, Settings, Training, file_fingerprint

from ..backbone import BACKBONE
from ..network import Classifier
from ..outputs import EXIT_LAYERS
from ..reader import FILE
from .calibration import calibrate
from .examples import augmented, with_targets, written_examples
from .tuning import tune

_SHIPPED = Path(__file__).parents[1] / "weights" / FILE
_UNCALIBRATED = {"exit_below": [-5.0, -5.0], "exit_weights": [0.0, 0.0]}


class Options(Settings):
    start: Literal["shipped", "backbone"] = "shipped"
    """The weights to go on from."""
    passes: NonNegativeInt = 3
    """Over the examples. With 0, only the heads are fitted, in one quick pass."""
    rate: PositiveFloat = 1e-4
    """The peak learning rate."""


def train(training: Training[str]) -> ModelCard:
    options, rng = training.options_as(Options), random.Random(training.seed)
    given, validation = (
        [with_targets(each) for each in examples if each.labels.damage is not None]
        for examples in (training.examples, training.validation)
    )
    torch.manual_seed(training.seed)
    start, written = _SHIPPED if options.start == "shipped" else None, written_examples()
    # The shipped weights know the written posts, and need only enough of them not to forget.
    count = min(len(given), len(written)) if start else len(written)
    passes = [
        given + augmented(rng.sample(written, count), rng) for _ in range(options.passes or 1)
    ]
    classifier, rate = Classifier(start), options.rate if options.passes else 0
    tune(classifier, passes, rate, training.seed, file_fingerprint(start) if start else BACKBONE)
    fitted = calibrate(classifier, validation)
    extra = {name: torch.tensor(value) for name, value in (fitted or _UNCALIBRATED).items()}
    classifier.save(training.folder / FILE, extra)
    return _card(options, count, calibrated=fitted is not None)


def _card(options: Options, written: int, calibrated: bool) -> ModelCard:
    tuned = (
        f"All twelve layers were tuned in {options.passes} passes"
        if options.passes
        else "Only the heads were fitted"
    )
    method = (
        f"`{BACKBONE}` (Apache-2.0) with its whole vocabulary, early exits after layers "
        f"{EXIT_LAYERS[0]} and {EXIT_LAYERS[1]}, and an output for damage and for each hazard, "
        "damage type, severity and flag. "
        f"{tuned}, from the {options.start} weights. Besides the data below, each pass read "
        f"{written:,} invented, model-written posts (`data/written.csv`). The labels in "
        "`data/labels.csv` are model-labelled, not the work of human annotators."
    )
    if calibrated:
        method += " The probabilities and the exits' thresholds are fitted to the validation posts."
    limits = (
        "It judges what a text claims, not whether that is true. Sarcasm and rare figures of "
        "speech can pass. `needs_help` is a hint for sorting: this is no dispatch tool."
    )
    return ModelCard(method, limits)
