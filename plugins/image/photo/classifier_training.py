"""Fits the heads on SigLIP, and their calibration."""

from collections.abc import Callable, Sequence

import numpy as np

from damagemap.engine import Hazard

from . import prompts
from .classifier import CAUSE, DEPTH, OTHER, SEVERITY, DamageClassifier, damage_score
from .gate_training import calibrate
from .heads import DAMAGE_TEMPERATURE, Head
from .sentences import zero_shot
from .severity import LEVELS, fit_severity
from .training_features import NONE, UNKNOWN, TrainingFeatures

CAUSE_PENALTY = 1e-3
CAUSE_PRIOR_WEIGHT = 1.5
ZERO_SHOT_WEIGHT = 4
DETAIL_PENALTY = 2e-4
DETAIL_PRIOR_WEIGHT = 0.4
MIN_LABELLED = 50
MAX_FOLDS = 6
THRESHOLD = 0.05
"""The cheapest for calibrated probabilities, if a miss costs about twenty false alarms."""


def cause_prior(hazards: Sequence[Hazard]) -> Head:
    """No damage against each hazard and other damage, by sentences alone."""
    harmless = [*prompts.ORDINARY, *(each for hazard in hazards for each in hazard.lookalikes)]
    named = {h.name: [*h.photos, *prompts.SAME_LOOK.get(h.name, ())] for h in hazards}
    sentences = {NONE: harmless, **named, OTHER: prompts.DAMAGE_OF_ANY_CAUSE}
    return zero_shot(sentences, DAMAGE_TEMPERATURE)


def fit_classifier(
    data: TrainingFeatures, hazards: Sequence[Hazard], prior: Head, scores: np.ndarray
) -> DamageClassifier:
    """`prior` is `cause_prior`'s head. `scores` are the gate's with each photo's fold held out."""

    def damage(fitted: TrainingFeatures, rows: np.ndarray) -> np.ndarray:
        return damage_score(_fit_cause(prior, fitted), rows, ZERO_SHOT_WEIGHT)

    def graphic(fitted: TrainingFeatures, rows: np.ndarray) -> np.ndarray:
        return _fit_tag(prompts.GRAPHIC, fitted).odds(rows)

    has_siglip = data.has_siglip
    feed = data.calibration_set[has_siglip]
    folds, data, scores = data.folds[has_siglip], data[has_siglip], scores[has_siglip]
    both = np.column_stack([_held_out(damage, data, folds), scores])
    # What is taken for a graphic is refused whatever its score.
    scenes = _held_out(graphic, data, folds) < 0
    calibration = calibrate(both[scenes & feed], data.damaged[scenes & feed])
    severities: dict[str, list[str]] = {
        level: [
            *prompts.SEVERITIES[level],
            *(s for h in hazards for s in h.severities.get(level, ())),
        ]
        for level in LEVELS
    }
    heads = {
        CAUSE: _fit_cause(prior, data),
        SEVERITY: fit_severity(zero_shot(severities), data),
        DEPTH: _fit_depth(data),
        **{tag: _fit_tag(tag, data) for tag in prompts.TAGS},
    }
    return DamageClassifier(heads, calibration, THRESHOLD, ZERO_SHOT_WEIGHT)


def _held_out(
    predict: Callable[[TrainingFeatures, np.ndarray], np.ndarray],
    data: TrainingFeatures,
    folds: np.ndarray,
) -> np.ndarray:
    scores, folds = np.zeros(len(data)), folds % MAX_FOLDS
    for fold in np.unique(folds):
        held = folds == fold
        scores[held] = predict(data[~held], data[held].inputs)
    return scores


def _fit_cause(prior: Head, data: TrainingFeatures) -> Head:
    # A poster of a flood would teach that floods are no damage. Another head refuses it.
    data = data[~data.tagged(prompts.GRAPHIC)]
    causes = np.where(np.isin(data.causes, prior.classes), data.causes, OTHER)
    allowed = causes[:, None] == np.array(prior.classes)
    allowed[data.causes == UNKNOWN, 1:] = True
    return prior.fitted(data.inputs, allowed, data.sample_weight, CAUSE_PENALTY, CAUSE_PRIOR_WEIGHT)


def _fit_tag(tag: str, data: TrainingFeatures) -> Head:
    yes, no = prompts.TAGS[tag]
    data = data[(data.shows != UNKNOWN) & (data.damaged | (tag == prompts.GRAPHIC))]
    shown = data.tagged(tag)
    return _fit_detail(zero_shot({"yes": yes, "no": no}), data, np.column_stack([shown, ~shown]))


def _fit_depth(data: TrainingFeatures) -> Head:
    prior = zero_shot(prompts.DEPTHS)
    data = data[(data.causes == "flood") & ((data.shows != UNKNOWN) | ~np.isnan(data.depths))]
    depths = np.array(prior.classes[:-1], float)
    nearest = abs(np.sqrt(data.depths[:, None]) - np.sqrt(depths)).argmin(axis=1)
    classes = np.where(np.isnan(data.depths), len(depths), nearest)
    return _fit_detail(prior, data, np.eye(len(prior.classes), dtype=bool)[classes])


def _fit_detail(prior: Head, data: TrainingFeatures, allowed: np.ndarray) -> Head:
    """Without enough labels, the sentences decide alone."""
    if len(data) < MIN_LABELLED:
        return prior
    return prior.fitted(
        data.inputs, allowed, np.ones(len(data)), DETAIL_PENALTY, DETAIL_PRIOR_WEIGHT
    )
