"""Fits the heads on the strong backbone, and their calibration."""

from collections.abc import Sequence

import numpy as np

from damagemap.engine import Hazard

from . import scenes
from .gate_training import log_odds_fit
from .heads import Head
from .judge import CAUSE, OTHER, WRECKAGE, Judge, features, severity_key
from .memory import NONE, UNKNOWN, Memory
from .sentences import embed
from .severity import fit_severity, severity_head

CAUSE_PENALTY = 2e-4
CAUSE_TRUST = 0.5
MOST_FOLDS = 12


def fit_judge(memory: Memory, hazards: Sequence[Hazard], scores: np.ndarray) -> Judge:
    """`scores` are the gate's with each photo's fold held out."""
    harmless = [*scenes.ORDINARY, *(each for hazard in hazards for each in hazard.lookalikes)]
    named = {hazard.name: embed(hazard.photos) for hazard in hazards}
    prior = Head.from_sentences(
        {NONE: embed(harmless), **named, OTHER: embed(scenes.DAMAGE_OF_ANY_CAUSE)}
    )
    studied = memory.studied
    folds, memory, scores = memory.folds[studied], memory[studied], scores[studied]
    both = np.column_stack([_held_out_odds(prior, memory, folds), scores])
    calibration = log_odds_fit(both, memory.damaged)
    wreckage = Head.from_sentences({"yes": embed(scenes.WRECKAGE), "no": embed(scenes.NO_WRECKAGE)})
    heads = {CAUSE: _fit_cause(prior, memory), WRECKAGE: wreckage}
    return Judge(heads | _severity_heads(memory, hazards), calibration)


def _held_out_odds(prior: Head, memory: Memory, folds: np.ndarray) -> np.ndarray:
    odds, folds = np.zeros(len(memory)), folds % MOST_FOLDS
    for fold in np.unique(folds):
        head, held = _fit_cause(prior, memory[folds != fold]), memory[folds == fold]
        odds[folds == fold] = -head.odds(features(held.embeddings, held.glances))
    return odds


def _fit_cause(prior: Head, memory: Memory) -> Head:
    causes = np.where(np.isin(memory.causes, prior.classes), memory.causes, OTHER)
    allowed = causes[:, None] == np.array(prior.classes)
    allowed[memory.causes == UNKNOWN, 1:] = True
    rows = features(memory.embeddings, memory.glances)
    return prior.fitted(rows, allowed, memory.importance, CAUSE_PENALTY, CAUSE_TRUST)


def _severity_heads(memory: Memory, hazards: Sequence[Hazard]) -> dict[str, Head]:
    priors = {hazard.name: severity_head(hazard.severities) for hazard in hazards}
    priors[OTHER] = severity_head(scenes.SEVERITIES)
    return {
        severity_key(name): fit_severity(
            prior, memory[memory.causes == (UNKNOWN if name == OTHER else name)]
        )
        for name, prior in priors.items()
        if prior
    }
