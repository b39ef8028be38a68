"""Heads that grade one hazard's damage as minor or severe."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .heads import Head
from .judge import features
from .memory import Memory
from .sentences import embed

LEVELS = ("severe", "minor")
PENALTY = 1e-4
TRUST = 0.7
FEWEST_OF_A_LEVEL = 5


def severity_head(severities: Mapping[Any, Sequence[str]]) -> Head | None:
    """None unless both levels are described."""
    if not all(map(severities.get, LEVELS)):
        return None
    return Head.from_sentences({level: embed(severities[level]) for level in LEVELS})


def fit_severity(prior: Head, memory: Memory) -> Head:
    """Without a few photos of each level, the sentences grade alone."""
    allowed = memory.severities[:, None] == np.array(prior.classes)
    counts, graded = allowed.sum(axis=0), allowed.any(axis=1)
    if counts.min() < FEWEST_OF_A_LEVEL:
        return prior
    rows = features(memory.embeddings[graded], memory.glances[graded])
    importance = allowed[graded] @ counts**-0.5
    return prior.fitted(rows, allowed[graded], importance, PENALTY, TRUST)
