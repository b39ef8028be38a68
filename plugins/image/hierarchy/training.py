"""Trains the five stages in order, each with the false positives of the one before."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import FilePath
from threadpoolctl import threadpool_limits

from damagemap.engine import DamagemapError, ModelCard, Photo, Settings, Training

from . import fitting
from .backbone import BACKBONE_FILE, IMAGENET, Backbone, read_resnet18
from .classifiers import GRADED_HAZARDS, OUTDOOR, PRESENCE, TYPE, Classifiers, severity_stage
from .fitting import FOLDS, FittedStage
from .labels import StageLabels, stage_labels
from .traversal import THRESHOLD

LIMITS = (
    "As in the paper, it dismisses indoor photos, flooded rooms included, and grades only wind "
    "and flood. Its hazard stage has an output for each hazard in the training labels, where "
    "the paper has only those two."
)


class Options(Settings):
    start: FilePath | None = None
    """A ResNet18 checkpoint, such as the paper's `resnet18_places365.pth.tar`."""
    labels: FilePath | None = None
    """A CSV of `path`, `outdoor` and `severity` that fills the labels that the data lacks."""


def train(training: Training[Photo]) -> ModelCard:
    options = training.options_as(Options)
    examples = [example for example in training.examples if example.labels.damage is not None]
    truth = stage_labels([example.labels for example in examples], options.labels)
    _write_backbone(options.start, training.folder / BACKBONE_FILE)
    features = Backbone(training.folder).features([example.subject for example in examples])
    stages = fit_hierarchy(features, truth, training.seed)
    Classifiers({name: each.classifier for name, each in stages.items()}).write(training.folder)
    return ModelCard(_method(options, stages), LIMITS)


def _write_backbone(checkpoint: Path | None, file: Path) -> None:
    if checkpoint is None:
        file.unlink(missing_ok=True)
        return
    from safetensors.torch import save_file

    save_file(read_resnet18(checkpoint).half().state_dict(), file)


# The matrices are small, so threads would only wait for one another.
@threadpool_limits.wrap(limits=1)
def fit_hierarchy(features: np.ndarray, truth: StageLabels, seed: int) -> dict[str, FittedStage]:
    stages: dict[str, FittedStage] = {}

    def fit(
        name: str,
        method: fitting.Fit,
        chosen: np.ndarray,
        labels: np.ndarray,
        classes: Sequence[str],
    ) -> np.ndarray:
        table = labels[:, None] == np.array(classes)
        stages[name] = fitting.fit_stage(method, features, chosen, table, list(classes), seed)
        return stages[name].probabilities

    reaching = np.ones(len(features), bool)
    if _enough(truth.outdoor, truth.not_outdoor):
        known = truth.outdoor | truth.not_outdoor
        outdoor = fit(
            OUTDOOR, fitting.linear_svm, known, np.where(truth.outdoor, OUTDOOR, ""), [OUTDOOR]
        )
        reaching = truth.outdoor | (outdoor[:, 0] >= THRESHOLD)

    if not _enough(reaching & truth.damage, reaching & ~truth.damage):
        raise DamagemapError(
            f"Training hierarchy takes {FOLDS} outdoor photos with damage and {FOLDS} without."
        )
    present = fit(
        PRESENCE,
        fitting.binary_regression,
        reaching,
        np.where(truth.damage, PRESENCE, ""),
        [PRESENCE],
    )[:, 0]
    undamaged = reaching & ~truth.damage

    hazards = _frequent(truth.hazard[reaching & truth.damage])
    if not hazards:
        return stages
    mistaken = _false_positives(present, undamaged, at_least=FOLDS)
    chosen = (reaching & np.isin(truth.hazard, hazards)) | mistaken
    types = fit(TYPE, fitting.neural_network, chosen, truth.hazard, hazards)

    levels = np.where(truth.damage, truth.severity, "none")
    for hazard in (each for each in GRADED_HAZARDS if each in hazards):
        graded = reaching & (truth.hazard == hazard) & (levels != "")
        if {"minor", "severe"} <= set(_frequent(levels[graded])):
            score = present * types[:, hazards.index(hazard)]
            chosen = graded | _false_positives(score, undamaged, at_least=graded.sum() // 10)
            fit(
                severity_stage(hazard),
                fitting.multinomial_regression,
                chosen,
                levels,
                ["none", "minor", "severe"],
            )
    return stages


def _enough(*classes: np.ndarray) -> bool:
    return all(members.sum() >= FOLDS for members in classes)


def _frequent(labels: np.ndarray) -> list[str]:
    return [name for name in np.unique(labels).tolist() if name and _enough(labels == name)]


def _false_positives(scores: np.ndarray, undamaged: np.ndarray, at_least: int) -> np.ndarray:
    """The undamaged photos that a stage lets through and, if those are few, its nearest misses."""
    nearest = np.sort(scores[undamaged])[-max(at_least, FOLDS) :][0]
    return undamaged & (scores >= min(THRESHOLD, nearest))


def _method(options: Options, stages: dict[str, FittedStage]) -> str:
    backbone = (
        f"`{options.start.name}`"
        if options.start
        else f"ImageNet (`{IMAGENET}`; the paper uses Places365)"
    )
    filled = (
        f" Labels that the data lacks come from `{options.labels.name}`." if options.labels else ""
    )
    rows = "\n".join(
        f"| {name} | {', '.join(each.classifier.classes)} | {each.photos:,} | {each.accuracy:.3f} |"
        for name, each in stages.items()
    )
    return (
        f"The image module of Hao and Wang (2020), on a frozen ResNet18 from {backbone}: a linear "
        "SVM for outdoor scenes, logistic regression for the presence of a hazard, a multi-label "
        "neural network for its type, and multinomial regressions for severity. Each stage also "
        'trains on the cross-validated false positives of the stage before. The level "little to '
        f'none" also takes the undamaged photos that came nearest to passing.{filled}\n\n'
        f"Each stage alone, by stratified {FOLDS}-fold cross-validation on its own training "
        "photos:\n\n| Stage | Classes | Photos | Accuracy |\n|---|---|---|---|\n" + rows
    )
