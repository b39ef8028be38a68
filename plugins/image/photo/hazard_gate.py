"""Widens the gate, which was trained on other hazards, so that it does not hide a new one."""

import numpy as np

from .backbones import head_inputs
from .cascade import Cascade
from .classifier import CAUSE
from .heads import Head

EXTRA_PASS_RATE = 0.05
"""Of the ordinary photos that the gate dismisses, those most like the hazard are passed."""


class HazardGate:
    """Chooses, from stored features alone, the photos that SigLIP sees for one hazard."""

    def __init__(
        self, cascade: Cascade, heads: dict[str, Head], examples: np.ndarray | None = None
    ) -> None:
        self.heads = heads
        self._cascade = cascade
        self._has_siglip = cascade.data.has_siglip
        data = cascade.data[cascade.gate.dismissed > 0]
        ordinary = heads[CAUSE].odds(data.inputs) < 0
        if examples is None:
            # The gate was taught to dismiss these, though they fit the hazard's sentences.
            known = cascade.data[self._has_siglip & ~cascade.data.damaged]
            examples = known.dino[heads[CAUSE].odds(known.inputs) > 0]
        self._examples = cascade.kernel.of(examples) if len(examples) else None
        scores = self._scores(cascade.gate.predicted[ordinary], data.dino[ordinary])
        # A hazard so broad that nothing is ordinary passes every photo.
        self._thresholds = (
            np.quantile(scores, 1 - EXTRA_PASS_RATE / scores.shape[1], axis=0)
            if len(scores)
            else -np.inf
        )

    def candidates(self, dino: np.ndarray) -> np.ndarray:
        gate, kernel = self._cascade.gate, self._cascade.kernel(dino)
        scores = self._scores(kernel[:, self._has_siglip] @ gate.embedding_regressor, dino)
        return (gate.scores(kernel) >= gate.threshold) | (scores >= self._thresholds).any(axis=1)

    def _scores(self, predicted: np.ndarray, dino: np.ndarray) -> np.ndarray:
        """The odds on the predicted embedding, and the similarity to the nearest example."""
        rows = head_inputs(self._cascade.gate.embeddings(predicted), dino)
        scores = [self.heads[CAUSE].odds(rows)]
        if self._examples:
            scores.append(self._examples(dino).max(axis=1))
        return np.column_stack(scores)
