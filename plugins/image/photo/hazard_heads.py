"""The heads for a hazard that the default weights do not know."""

from dataclasses import replace

import numpy as np

from damagemap.engine import Hazard

from .cascade import Cascade
from .heads import Head
from .judge import CAUSE, OTHER, SEVERITY, features
from .memory import NONE, UNKNOWN, Memory
from .sentences import embed
from .severity import fit_severity, severity_head

PARAPHRASE = 0.89
"""A known sentence with this cosine to one of the hazard's says the same, and is no rival."""
HEAD_START = 0.75
"""In log odds: the hazard's few sentences compete with more than a hundred."""
PENALTY = 1e-4
TRUST = 0.5
EXAMPLES_SHARE = 0.3
"""The weight of the hazard's own examples among all."""


def described(hazard: Hazard, cascade: Cascade) -> dict[str, Head]:
    """The hazard's sentences against its lookalikes, ordinary scenes and the known hazards."""
    own, known = embed(hazard.photos), cascade.judge.heads[CAUSE].sentences
    rivals = np.vstack([rows for name, rows in known.items() if name not in (NONE, hazard.name)])
    sentences = {
        hazard.name: own,
        NONE: np.vstack([embed(hazard.lookalikes), known[NONE]]),
        OTHER: rivals[(rivals @ own.T).max(axis=1) < PARAPHRASE],
    }
    heads = {CAUSE: replace(Head.from_sentences(sentences), bias=np.array([HEAD_START, 0, 0]))}
    if severity := severity_head(hazard.severities):
        heads[SEVERITY] = severity
    return heads


def trained(hazard: Hazard, cascade: Cascade, examples: Memory) -> dict[str, Head]:
    heads = described(hazard, cascade)
    both = examples[examples.causes != UNKNOWN] + _counterexamples(hazard, cascade, heads[CAUSE])
    own = both.causes == hazard.name
    importance = both.importance
    importance[own] = EXAMPLES_SHARE / (1 - EXAMPLES_SHARE) * importance[~own].sum() / own.sum()
    rows, allowed = (
        features(both.embeddings, both.glances),
        np.column_stack([own, ~both.damaged, both.damaged & ~own]),
    )
    heads[CAUSE] = heads[CAUSE].fitted(rows, allowed, importance, PENALTY, TRUST)
    if SEVERITY in heads:
        heads[SEVERITY] = fit_severity(heads[SEVERITY], both[own])
    return heads


def _counterexamples(hazard: Hazard, cascade: Cascade, head: Head) -> Memory:
    """The remembered photos, less those that may show the hazard: nobody was looking for it."""
    memory = cascade.memory
    memory = memory[memory.studied & ~np.isin(memory.causes, [UNKNOWN, hazard.name])]
    matches = head.odds(memory.embeddings) > 0
    alike = [cause for cause in set(memory.causes) if matches[memory.causes == cause].mean() > 0.5]
    return memory[~np.isin(memory.causes, alike) & (memory.damaged | ~matches)]
