"""Heads that grade damage as minor or severe."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from .heads import Head
from .sentences import zero_shot
from .training_features import TrainingFeatures

LEVELS: tuple[Literal["severe", "minor"], ...] = ("severe", "minor")
PENALTY = 3e-4
PRIOR_WEIGHT = 0.5
MIN_PER_LEVEL = 5


def severity_head(severities: Mapping[Any, Sequence[str]]) -> Head | None:
    """None unless both levels are described."""
    if not all(map(severities.get, LEVELS)):
        return None
    return zero_shot({level: severities[level] for level in LEVELS})


def fit_severity(prior: Head, data: TrainingFeatures) -> Head:
    """Without a few photos of each level, the sentences grade alone."""
    allowed = data.severities[:, None] == np.array(prior.classes)
    counts, graded = allowed.sum(axis=0), allowed.any(axis=1)
    if counts.min() < MIN_PER_LEVEL:
        return prior
    sample_weight = allowed[graded] @ counts**-0.5
    return prior.fitted(data[graded].inputs, allowed[graded], sample_weight, PENALTY, PRIOR_WEIGHT)
