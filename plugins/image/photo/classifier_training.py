"""Fits the heads on SigLIP, and their calibration."""

from collections.abc import Sequence

import numpy as np

from damagemap.engine import Hazard

from . import prompts
from .classifier import CAUSE, OTHER, WRECKAGE, DamageClassifier, head_inputs, severity_key
from .gate_training import log_odds_fit
from .heads import Head
from .sentences import embed
from .severity import fit_severity, severity_head
from .training_features import NONE, UNKNOWN, TrainingFeatures

CAUSE_PENALTY = 2e-4
CAUSE_PRIOR_WEIGHT = 0.5
MAX_FOLDS = 12


def fit_classifier(
    data: TrainingFeatures, hazards: Sequence[Hazard], scores: np.ndarray
) -> DamageClassifier:
    """`scores` are the gate's with each photo's fold held out."""
    harmless = [*prompts.ORDINARY, *(each for hazard in hazards for each in hazard.lookalikes)]
    named = {hazard.name: embed(hazard.photos) for hazard in hazards}
    prior = Head.from_sentences(
        {NONE: embed(harmless), **named, OTHER: embed(prompts.DAMAGE_OF_ANY_CAUSE)}
    )
    has_siglip = data.has_siglip
    folds, data, scores = data.folds[has_siglip], data[has_siglip], scores[has_siglip]
    both = np.column_stack([_held_out_odds(prior, data, folds), scores])
    calibration = log_odds_fit(both, data.damaged)
    wreckage = Head.from_sentences(
        {"yes": embed(prompts.WRECKAGE), "no": embed(prompts.NO_WRECKAGE)}
    )
    heads = {CAUSE: _fit_cause(prior, data), WRECKAGE: wreckage}
    return DamageClassifier(heads | _severity_heads(data, hazards), calibration)


def _held_out_odds(prior: Head, data: TrainingFeatures, folds: np.ndarray) -> np.ndarray:
    odds, folds = np.zeros(len(data)), folds % MAX_FOLDS
    for fold in np.unique(folds):
        head, held = _fit_cause(prior, data[folds != fold]), data[folds == fold]
        odds[folds == fold] = -head.odds(head_inputs(held.siglip, held.dino))
    return odds


def _fit_cause(prior: Head, data: TrainingFeatures) -> Head:
    causes = np.where(np.isin(data.causes, prior.classes), data.causes, OTHER)
    allowed = causes[:, None] == np.array(prior.classes)
    allowed[data.causes == UNKNOWN, 1:] = True
    rows = head_inputs(data.siglip, data.dino)
    return prior.fitted(rows, allowed, data.sample_weight, CAUSE_PENALTY, CAUSE_PRIOR_WEIGHT)


def _severity_heads(data: TrainingFeatures, hazards: Sequence[Hazard]) -> dict[str, Head]:
    priors = {hazard.name: severity_head(hazard.severities) for hazard in hazards}
    priors[OTHER] = severity_head(prompts.SEVERITIES)
    return {
        severity_key(name): fit_severity(
            prior, data[data.causes == (UNKNOWN if name == OTHER else name)]
        )
        for name, prior in priors.items()
        if prior
    }
