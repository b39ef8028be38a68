"""Widens the gate, which was trained on other hazards, so that it does not hide a new one."""

import numpy as np

from .cascade import Cascade
from .heads import Head
from .judge import CAUSE, features

SECOND_LOOK_SHARE = 0.03
"""Of the ordinary photos that the gate dismisses, those most like the hazard are studied."""


class Search:
    """Chooses, from stored features alone, the photos to study for one hazard."""

    def __init__(
        self, cascade: Cascade, heads: dict[str, Head], examples: np.ndarray | None = None
    ) -> None:
        self.heads = heads
        self._cascade = cascade
        self._studied = cascade.memory.studied
        self._examples = None if examples is None else cascade.likeness.of(examples)
        memory = cascade.memory[cascade.gate.dismissed > 0]
        ordinary = heads[CAUSE].odds(features(memory.embeddings, memory.glances)) < 0
        hints = self._hints(cascade.gate.imitated[ordinary], memory.glances[ordinary])
        # A hazard so broad that nothing is ordinary has every photo studied.
        self._least = (
            np.quantile(hints, 1 - SECOND_LOOK_SHARE / hints.shape[1], axis=0)
            if len(hints)
            else -np.inf
        )

    def candidates(self, glanced: np.ndarray) -> np.ndarray:
        gate, likeness = self._cascade.gate, self._cascade.likeness(glanced)
        hints = self._hints(likeness[:, self._studied] @ gate.imitation, glanced)
        return (gate.scores(likeness) >= gate.threshold) | (hints >= self._least).any(axis=1)

    def _hints(self, imitated: np.ndarray, glanced: np.ndarray) -> np.ndarray:
        """The odds on the predicted embedding, and the likeness to the nearest example."""
        rows = features(self._cascade.gate.embeddings(imitated), glanced)
        hints = [self.heads[CAUSE].odds(rows)]
        if self._examples:
            hints.append(self._examples(glanced).max(axis=1))
        return np.column_stack(hints)
