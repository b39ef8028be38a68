"""The heads for a hazard that the default weights do not know."""

from dataclasses import replace

import numpy as np

from damagemap.engine import Hazard

from .cascade import Cascade
from .classifier import CAUSE, OTHER, SEVERITY
from .heads import DAMAGE_TEMPERATURE, Head
from .sentences import embed
from .severity import fit_severity, severity_head
from .training_features import NONE, UNKNOWN, TrainingFeatures

PARAPHRASE_COSINE = 0.89
"""A known sentence with this cosine to one of the hazard's says the same, and is no negative."""
BIAS = 2.75
"""In log odds, for a hazard with one sentence, which competes with more than a hundred. Each
further sentence adds to the hazard's score by itself, so the bias falls with their number."""
PENALTY = 1e-4
PRIOR_WEIGHT = 1
EXAMPLES_SHARE = 0.3
"""The weight of the hazard's own examples among all."""


def zero_shot_heads(hazard: Hazard, cascade: Cascade) -> dict[str, Head]:
    """The hazard's sentences against its lookalikes, ordinary scenes and the known hazards."""
    own, known = embed(hazard.photos), cascade.classifier.heads[CAUSE].sentences
    negatives = np.vstack([rows for name, rows in known.items() if name not in (NONE, hazard.name)])
    sentences = {
        hazard.name: own,
        NONE: np.vstack([embed(hazard.lookalikes), known[NONE]]),
        OTHER: negatives[(negatives @ own.T).max(axis=1) < PARAPHRASE_COSINE],
    }
    bias = np.array([BIAS - np.log(len(own)) / DAMAGE_TEMPERATURE, 0, 0])
    heads = {CAUSE: replace(Head.from_sentences(sentences, DAMAGE_TEMPERATURE), bias=bias)}
    if severity := severity_head(hazard.severities):
        heads[SEVERITY] = severity
    return heads


def few_shot_heads(hazard: Hazard, cascade: Cascade, examples: TrainingFeatures) -> dict[str, Head]:
    heads = zero_shot_heads(hazard, cascade)
    both = examples[examples.causes != UNKNOWN] + _counterexamples(hazard, cascade, heads[CAUSE])
    own = both.causes == hazard.name
    sample_weight = both.sample_weight
    sample_weight[own] = (
        EXAMPLES_SHARE / (1 - EXAMPLES_SHARE) * sample_weight[~own].sum() / own.sum()
    )
    allowed = np.column_stack([own, ~both.damaged, both.damaged & ~own])
    heads[CAUSE] = heads[CAUSE].fitted(both.inputs, allowed, sample_weight, PENALTY, PRIOR_WEIGHT)
    if SEVERITY in heads:
        heads[SEVERITY] = fit_severity(heads[SEVERITY], both[own])
    return heads


def _counterexamples(hazard: Hazard, cascade: Cascade, head: Head) -> TrainingFeatures:
    """The training photos, less those that may show the hazard: nobody was looking for it."""
    data = cascade.data
    data = data[data.has_siglip & ~np.isin(data.causes, [UNKNOWN, hazard.name])]
    matches = head.odds(data.siglip) > 0
    alike = [cause for cause in set(data.causes) if matches[data.causes == cause].mean() > 0.5]
    return data[~np.isin(data.causes, alike) & (data.damaged | ~matches)]
